"""Reads one state of the library."""

from __future__ import annotations

from pegbar import _methods
from pegbar.edit import Edit
from pegbar.reader._contents import ContentReads
from pegbar.reader._poses import PoseReads
from pegbar.reader._timeline import TimelineReads
from pegbar.v1 import library_service_pb2, read_pb2


class Reader(ContentReads, TimelineReads, PoseReads):
    """All the reading calls. A `Client` reads the head, and `at` gives any other state.

    Data-blocks are named by address: an id, a name, or `type/name`. The `list_` methods fetch
    pages as they are iterated, all at the revision of the first; `page_size` 0 is the default.
    """

    def at(
        self, revision: int | None = None, *, draft: Edit | None = None, min_revision: int = 0
    ) -> Reader:
        """Reads another state of the library. Makes no call itself.

        Args:
            revision: The library as it was after this commit. None means the head.
            draft: Edits to apply for each read, as they stand now. Nothing is stored.
            min_revision: Reads fail unless the head has reached this.
        """
        read = read_pb2.ReadOptions(
            revision=revision, min_revision=min_revision, draft=draft.messages if draft else ()
        )
        return Reader(self._session, self._layouts, read)

    def revision(self) -> int:
        """The revision that this reads now."""
        request = library_service_pb2.ListDataBlocksRequest(read=self._read, page_size=1)
        return self._session.call(_methods.LIST_DATA_BLOCKS, request).revision
