"""Imports the files of a folder one by one, so that a bad one stops nothing."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Callable

from pegbar import _sources, errors
from pegbar._folder_walk import Found
from pegbar._importer import Importer
from pegbar._sources import Source
from pegbar._usd_parts import UsdParts
from pegbar.files import ImportedFile, ImportResult
from pegbar.library import DataBlockName
from pegbar.records import Info

# The server is asked about so many files, or bytes of them, at once.
_BATCH_FILES, _BATCH_BYTES = 200, 64 << 20
_MAX_CATALOGUE_DEPTH, _MAX_CATALOGUE_BYTES = 32, 1024

# The next file would fare no better.
_FATAL = (
    errors.BusyError,
    errors.CancelledError,
    errors.DiskFullError,
    errors.LibraryAbsentError,
    errors.NotFoundError,
    errors.PermissionDeniedError,
    errors.UnauthenticatedError,
    errors.UnavailableError,
    errors.UnreachableError,
)

FindImports = Callable[[Sequence[str]], dict[str, DataBlockName]]


class FolderImport:
    """One run over some files. It keeps nothing between runs: the library knows what it has."""

    def __init__(
        self, importer: Importer, find_imports: FindImports, info: Info, message: str | None
    ) -> None:
        self._importer = importer
        self._find_imports = find_imports
        self._info = info
        self._message = message
        self._known: dict[str, DataBlockName] = {}

    def run(self, files: Sequence[Found]) -> Iterator[ImportResult]:
        """Yields a result for each, in order. Its revision is 0 if nothing was sent."""
        parts = UsdParts([each.path for each in files if not each.error])
        for batch in _batches(files, parts):
            self._known = self._find_imports([digest for _, digest in batch if digest])
            for found, digest in batch:
                try:
                    yield self._import(found, digest, parts.whole_of(found.path))
                except _FATAL:
                    raise
                except (errors.PegbarError, OSError) as error:
                    yield _without_commit(_failure(found.path, error))

    def _import(self, found: Found, digest: str, whole: Path | None) -> ImportResult:
        if found.error:
            raise found.error
        if whole:
            reason = f'"{_sources.text(found.path)}" is a part of "{_sources.text(whole)}"'
            return _without_commit(ImportedFile(found.path, "part", reason=reason))
        if digest not in self._known:
            source = self._importer.prepare(found.path)
            if source.digest not in ("", digest):
                digest = source.digest
                self._known |= self._find_imports([digest])
            if digest not in self._known:
                return self._send(found, source, digest)
        return _without_commit(ImportedFile(found.path, "duplicate", (self._known[digest],)))

    def _send(self, found: Found, source: Source, digest: str) -> ImportResult:
        catalogue, notes = _catalogue(self._info.catalogue, found)
        result = self._importer.send(
            [_sources.named_after_file(source)],
            replace(self._info, catalogue=catalogue),
            message=self._message,
            request_id=uuid.uuid4().hex,
        )
        (file,) = result.files
        if file.outcome == "refreshed":
            # The library no longer has the stage's earlier version, which a later file may hold.
            ids = {block.id for block in file.data_blocks}
            self._known = {key: name for key, name in self._known.items() if name.id not in ids}
        if digest and file.data_blocks:
            self._known[digest] = file.data_blocks[0]
        warnings = (*(_placed(found.path, each) for each in result.warnings), *notes)
        return replace(result, warnings=warnings, files=(replace(file, warnings=warnings),))


def _batches(files: Sequence[Found], parts: UsdParts) -> Iterator[list[tuple[Found, str]]]:
    """Each file with its digest, or "" if that cannot be had without converting it."""
    batch, size = [], 0
    for found in files:
        path, digest = found.path, ""
        # Its import will say what is wrong with it.
        with suppress(OSError, errors.InvalidFileError):
            if _sources.converted_format(path) != "USD" or parts.stands_alone(path):
                size += _sources.regular_size(path)
                digest = _sources.find_digest(path)
        batch.append((found, digest))
        if len(batch) == _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _without_commit(file: ImportedFile) -> ImportResult:
    return ImportResult(0, (), (), (), (file,))


def _failure(path: Path, error: Exception) -> ImportedFile:
    if isinstance(error, OSError) and error.strerror:
        name = _sources.text(error.filename or path)
        return ImportedFile(path, "failed", reason=f'cannot read "{name}": {error.strerror}')
    return ImportedFile(path, "failed", reason=_placed(path, str(error)))


def _placed(path: Path, sentence: str) -> str:
    """Has a sentence about a file give its path, as many folders may hold its name."""
    sentence = sentence.replace(str(path), _sources.text(path))
    whole, name = _sources.text(path), _sources.label(path)
    if f'"{whole}"' in sentence or sentence.startswith(f"{whole}:"):
        return sentence
    for start in (f'"{name}": ', f"{name}: "):
        sentence = sentence.removeprefix(start)
    return f'"{whole}": {sentence}'


def _catalogue(base: str, found: Found) -> tuple[str, list[str]]:
    """As many of the folders' names as a catalogue holds, and a warning if that is not all."""
    below = (os.fsencode(name).decode(errors="replace") for name in found.folders)
    names = [re.sub(r"[\x00-\x1f\x7f]", "_", name) for name in (*base.split("/"), *below)]
    names = [name.strip() for name in names if name.strip()]
    kept = names[:_MAX_CATALOGUE_DEPTH]
    while len("/".join(kept).encode()) > _MAX_CATALOGUE_BYTES:
        kept.pop()
    note = f"A catalogue holds only the first {len(kept)} of its {len(names)} folders."
    return "/".join(kept), [] if kept == names else [_placed(found.path, note)]
