"""Uploads sources and imports them, with the settings that all the files of an import share."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from pegbar import _decode, _encode, _enums, _library_messages, _methods, _sources, _units, _upload
from pegbar._session import Session
from pegbar._sources import Source
from pegbar._units import Unit
from pegbar.errors import InvalidFileError
from pegbar.files import ImportedFile, ImportResult
from pegbar.poses import Progress
from pegbar.records import Info
from pegbar.v1.file_service_pb2 import ImportFilesRequest

# The server names only what it reads itself. The client has ruled out what it converts.
_NOT_SERVERS_FORMATS = "is not BVH, glTF or GLB"
_NOT_ANY_FORMAT = "is not BVH, glTF, GLB, FBX, USD or Alembic"


class Importer:
    """Checks its settings at once, before any file is read."""

    def __init__(
        self,
        session: Session,
        *,
        unit: Unit | None,
        up_axis: str | None,
        rate: _encode.Rate | None,
        without_models: bool,
        skip_duplicates: bool,
    ) -> None:
        self._session = session
        self._settings = ImportFilesRequest(
            library=session.library,
            meters_per_unit=_units.meters(unit),
            up_axis=_enums.UP_AXIS.number(up_axis),
            rate=None if rate is None else _encode.rate(rate),
            without_models=without_models,
            skip_duplicates=skip_duplicates,
        )

    def prepare(self, path: Path) -> Source:
        """What `send` takes."""
        return _sources.prepare(path, with_images=not self._settings.without_models)

    def send(
        self,
        sources: Sequence[Source],
        info: Info | None,
        *,
        request_id: str,
        refresh: str = "",
        message: str | None = None,
        progress: Progress | None = None,
    ) -> ImportResult:
        """Imports them as one revision."""
        if message is None:
            count = len(sources)
            message = (
                f"Import {_sources.label(sources[0].path) if count == 1 else f'{count} files'}"
            )
        request = ImportFilesRequest(
            info=_encode.info(info), message=message, request_id=request_id
        )
        request.MergeFrom(self._settings)
        request.sources.extend(_upload.upload(self._session, sources, progress))
        if refresh:
            request.sources[0].refresh = refresh
        try:
            reply = self._session.call(_methods.IMPORT_FILES, request)
        except InvalidFileError as error:
            error.args = (error.args[0].replace(_NOT_SERVERS_FORMATS, _NOT_ANY_FORMAT),)
            raise
        return ImportResult(
            revision=reply.revision,
            animations=tuple(map(_decode.data_block, reply.animations)),
            skeletons=tuple(map(_decode.data_block, reply.skeletons)),
            warnings=tuple(reply.warnings),
            files=tuple(
                ImportedFile(
                    source.path,
                    _enums.IMPORT_OUTCOME.name(file.outcome),
                    tuple(map(_library_messages.name, file.data_blocks)),
                )
                for source, file in zip(sources, reply.files)
            ),
        )
