"""The caller's own files: how they are written, hashed, and read as certificates."""

from __future__ import annotations

import hashlib
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Union

from pegbar.errors import InvalidFileError

FilePath = Union[str, "os.PathLike[str]"]


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Gives a temporary file, which takes the place of `path` unless the block raises."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InvalidFileError(f'"{path}" is not a regular file')
    temporary = target.with_name(f".pegbar-{uuid.uuid4().hex}.part")
    try:
        with temporary.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        if error.filename == str(temporary):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        if temporary.exists():
            temporary.unlink()


def is_same(first: FilePath, second: FilePath) -> bool:
    """Whether both exist and are one file, however they are spelt or linked."""
    try:
        return Path(first).samefile(second)
    except (OSError, ValueError):
        return False


def digest(paths: Iterable[FilePath]) -> str:
    """The SHA-256 of their bytes, one file after another, in hexadecimal."""
    hashed = hashlib.sha256()
    for path in paths:
        with Path(path).open("rb") as file:
            while piece := file.read(1 << 20):
                hashed.update(piece)
    return hashed.hexdigest()


def read_certificates(file: FilePath) -> bytes:
    """The contents of a PEM file."""
    certificates = Path(file).read_bytes()
    if b"-----BEGIN CERTIFICATE-----" not in certificates:
        raise InvalidFileError(f'"{file}" holds no certificate in the PEM form')
    return certificates
