"""The export of bundles."""

from __future__ import annotations

from pathlib import Path

from pegbar import _download, _files, _methods
from pegbar._files import FilePath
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
            data_blocks=[*map(self._id_of, names(data_blocks))],
            libraries=names(libraries),
            json=Path(file).suffix.lower() == ".json" if json is None else json,
            without_links=without_links,
            read=self._read,
        )
        with _files.replacing(file) as output:
            replies = _download.download(self._session, _methods.EXPORT_BUNDLE, request, output)
            warnings = tuple(warning for reply in replies for warning in reply.warnings)
            return BundleExportResult(replies[0].revision, output.tell(), warnings)
