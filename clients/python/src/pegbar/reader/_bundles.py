"""The export of bundles."""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

from pegbar import _files, _methods
from pegbar._files import FilePath
from pegbar._retry import Attempts
from pegbar.errors import PegbarError
from pegbar.library import BundleExportResult
from pegbar.reader._state import State
from pegbar.selector import Names, names
from pegbar.v1 import file_service_pb2


class BundleReads(State):
    """The method of `Reader` that writes a bundle."""

    def export_bundle(
        self,
        file: FilePath,
        data_blocks: Names = (),
        *,
        libraries: Names = (),
        json: bool | None = None,
        without_links: bool = False,
    ) -> BundleExportResult:
        """Writes data-blocks, with their versions and all that they depend on, to a bundle.

        The file appears whole or not at all. One that cannot be written raises `OSError`.

        Args:
            file: By custom it ends in ".pegbar", or for the JSON form in ".json".
            data_blocks: Addresses.
            libraries: Each stands for all its data-blocks.
            json: Whether to write the JSON form. By default the file's name decides.
            without_links: Leaves out what lies in other libraries than those asked for.
        """
        request = file_service_pb2.ExportBundleRequest(
            data_blocks=names(data_blocks),
            libraries=names(libraries),
            json=Path(file).suffix.lower() == ".json" if json is None else json,
            without_links=without_links,
            read=self._read,
        )
        attempts = Attempts(self._session.contact)
        with _files.replacing(file) as output:
            while True:
                try:
                    return self._download(request, output)
                except PegbarError as error:
                    attempts.wait_or_raise(error)

    def _download(
        self, request: file_service_pb2.ExportBundleRequest, output: BinaryIO
    ) -> BundleExportResult:
        """Writes from the start, and fixes the request's revision for any further try."""
        output.seek(0)
        output.truncate()
        warnings: list[str] = []
        replies = self._session.stream(_methods.EXPORT_BUNDLE, request)
        try:
            for reply in replies:
                if not output.tell():
                    self._session.contact.was_reached = True
                    request.read.revision = reply.revision
                warnings += reply.warnings
                output.write(reply.data)
        finally:
            replies.cancel()
        return BundleExportResult(request.read.revision, output.tell(), tuple(warnings))
