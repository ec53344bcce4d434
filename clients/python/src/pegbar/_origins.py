"""Keeps what is written from replacing the file that it was imported from."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from pegbar import _files, _sources
from pegbar._files import FilePath
from pegbar.errors import AlreadyExistsError
from pegbar.records import DataBlock


def refuse_replacing(file: FilePath, blocks: Iterable[DataBlock], option: str) -> None:
    """Raises if `file` is the origin of one of `blocks`, which are read only if it exists.

    `option` is what the caller gives to replace it all the same.
    """
    if not os.path.exists(file):  # noqa: PTH110 - Path raises what the writing will report
        return
    for block in blocks:
        if block.info.origin and _files.is_same(block.info.origin.path, file):
            raise AlreadyExistsError(
                f'"{block.name}" was imported from "{_sources.text(Path(file))}"; '
                f"write to another file, or give {option} to replace that one"
            )
