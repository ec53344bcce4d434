"""The calls that import motion files."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Callable

from pegbar import _folder_walk, _methods, _sources
from pegbar._encode import Rate
from pegbar._files import FilePath
from pegbar._folder_import import FolderImport
from pegbar._importer import Importer
from pegbar._units import Unit
from pegbar.errors import InvalidFileError, InvalidValueError
from pegbar.files import ImportedFile, ImportResult
from pegbar.poses import Progress
from pegbar.reader import Reader
from pegbar.records import Info
from pegbar.v1 import file_service_pb2


class ImportCalls(Reader):
    """The methods of `Client` for files and folders."""

    def import_files(
        self,
        files: FilePath | Iterable[FilePath],
        *,
        info: Info | None = None,
        refresh: str = "",
        skip_duplicates: bool = False,
        unit: Unit | None = None,
        up_axis: str | None = None,
        rate: Rate | None = None,
        without_models: bool = False,
        message: str | None = None,
        request_id: str | None = None,
        progress: Progress | None = None,
    ) -> ImportResult:
        """Imports BVH, glTF, GLB, FBX, USD and Alembic files as one revision: all, or none.

        A USD or Alembic stage refreshes the cache that came from the same path, if there is one.

        Args:
            files: A glTF file's buffers and images go with it if they lie within its folder. A
                file that cannot be opened raises `OSError`.
            info: What each Animation is filed under.
            refresh: For one stage at a new path: the address of the cache that it replaces, or of
                the Animation or Collection that came with that.
            skip_duplicates: Passes over files that the library has already.
            unit: What files that do not say, such as BVH, are in: a name such as "cm", or a length
                in meters. Nothing is converted.
            up_axis: Likewise, "x", "y" or "z".
            rate: Likewise, for glTF. Keys keep their times in seconds. The default suits the keys.
            without_models: Keeps no glTF meshes with the Skeletons.
            message: As in `edit`.
            request_id: As in `edit`.
            progress: Told the count of bytes sent.
        """
        paths = _paths(files)
        if refresh and len(paths) != 1:
            raise InvalidValueError(f"a cache is refreshed from one file, not {len(paths)}")
        importer = Importer(
            self._session,
            unit=unit,
            up_axis=up_axis,
            rate=rate,
            without_models=without_models,
            skip_duplicates=skip_duplicates,
        )
        for path in paths:  # Before any slow conversion.
            if path.is_dir():
                raise InvalidFileError(f'"{_sources.text(path)}" is a folder; use import_folder')
            _sources.regular_size(path)
        return importer.send(
            [importer.prepare(path) for path in paths],
            info,
            refresh=refresh,
            message=message,
            request_id=request_id or uuid.uuid4().hex,
            progress=progress,
        )

    def import_folder(
        self,
        folder: FilePath | Iterable[FilePath],
        *,
        info: Info | None = None,
        unit: Unit | None = None,
        up_axis: str | None = None,
        rate: Rate | None = None,
        without_models: bool = False,
        message: str | None = None,
        progress: Progress | None = None,
        on_file: Callable[[ImportedFile], None] | None = None,
    ) -> ImportResult:
        """Imports each motion file in and below a folder as a revision of its own.

        A bad file stops nothing, and is among the result's `failures`. A file that the library has
        is not sent, so after a lost server or an interruption the same call goes on from there.

        Args:
            folder: Or several, and files among them. Each folder's own name is then part of the
                catalogues too.
            info: The names of the subfolders are added to its catalogue.
            unit: As in `import_files`.
            up_axis: As in `import_files`.
            rate: As in `import_files`.
            without_models: As in `import_files`.
            message: That of each commit. The default names the file.
            progress: Told the count of files done.
            on_file: Told what became of each file, at once.
        """
        importer = Importer(
            self._session,
            unit=unit,
            up_axis=up_axis,
            rate=rate,
            without_models=without_models,
            skip_duplicates=True,
        )
        roots = _paths(folder)
        for root in roots:
            root.stat()  # One that is missing is a typo, and no bad file.
        request = file_service_pb2.FindImportsRequest(read=self._read)
        revision = self._session.call(_methods.FIND_IMPORTS, request).revision
        found = _folder_walk.walk(roots)
        results: list[ImportResult] = []
        if progress:
            progress(0, len(found))
        for result in FolderImport(importer, self.find_imports, info or Info(), message).run(found):
            results.append(result)
            if on_file:
                on_file(result.files[0])
            if progress:
                progress(len(results), len(found))
        return ImportResult(
            revision=max([revision, *(each.revision for each in results)]),
            animations=tuple(block for each in results for block in each.animations),
            skeletons=tuple(block for each in results for block in each.skeletons),
            warnings=tuple(warning for each in results for warning in each.warnings),
            files=tuple(each.files[0] for each in results),
        )


def _paths(files: FilePath | Iterable[FilePath]) -> list[Path]:
    return [Path(files)] if isinstance(files, (str, os.PathLike)) else list(map(Path, files))
