"""Reads one state of the library."""

from __future__ import annotations

from pegbar import _encode, _methods, _versions
from pegbar.drafts import Draft, Edits
from pegbar.reader._bundles import BundleReads
from pegbar.reader._checks import CheckReads
from pegbar.reader._contents import ContentReads
from pegbar.reader._exports import ExportReads
from pegbar.reader._ghosts import GhostReads
from pegbar.reader._history import HistoryReads
from pegbar.reader._joint_maps import JointMapReads
from pegbar.reader._library import LibraryReads
from pegbar.reader._poses import PoseReads
from pegbar.reader._review import ReviewReads
from pegbar.reader._search import SearchReads
from pegbar.reader._timeline import TimelineReads
from pegbar.reader._transitions import TransitionReads
from pegbar.records import Reference
from pegbar.v1 import library_service_pb2, read_pb2

MAIN_LIBRARY = "main"


class Reader(
    ContentReads,
    TimelineReads,
    TransitionReads,
    PoseReads,
    GhostReads,
    ReviewReads,
    CheckReads,
    LibraryReads,
    SearchReads,
    JointMapReads,
    HistoryReads,
    BundleReads,
    ExportReads,
):
    """All the reading calls. A `Client` reads the head, and `at` gives any other state.

    Data-blocks are named by address: an id, a name, `type/name`, `library/name` or
    `library/type/name`. The `list_` methods fetch pages as they are iterated, all at the revision
    of the first; `page_size` 0 is the default.
    """

    @property
    def library(self) -> str:
        """The working library: where addresses are looked up first, and changes are made."""
        return self._session.library or MAIN_LIBRARY

    def at(
        self, revision: int | None = None, *, draft: Edits | None = None, min_revision: int = 0
    ) -> Reader:
        """Reads another state of the library. Makes no call itself.

        Args:
            revision: The library as it was after this commit. None means the head.
            draft: Edits to apply for each read, as they stand now. Nothing is stored. The
                `Draft` of a presence also brings its working library.
            min_revision: Reads fail unless the head has reached this.
        """
        session = self._session
        if isinstance(draft, Draft):
            session = session.in_library(draft.library)
        read = read_pb2.ReadOptions(
            revision=revision,
            min_revision=min_revision,
            draft=draft.messages if draft else (),
            library=session.library,
        )
        return Reader(session, self._layouts, read)

    def snapshot(self) -> Reader:
        """Goes on reading what this reads now, with its draft, whatever is committed later."""
        read = read_pb2.ReadOptions(library=self._session.library)
        if self._read is not None:
            read.CopyFrom(self._read)
        read.revision = self.revision()
        return Reader(self._session, self._layouts, read)

    def within(self, reference: Reference) -> Reader:
        """Reads what a reference sees, such as a published version.

        That holds only its data-block and what lies beneath, under the names that they had then.
        """
        read = read_pb2.ReadOptions()
        if self._read is not None:
            read.CopyFrom(self._read)
            read.ClearField("within")
        within = _encode.reference(_versions.numbered(self._session, read, reference, None))
        read.MergeFrom(read_pb2.ReadOptions(within=within))
        return Reader(self._session, self._layouts, read)

    def revision(self) -> int:
        """The revision that this reads now."""
        request = library_service_pb2.ListDataBlocksRequest(read=self._read, page_size=1)
        return self._session.call(_methods.LIST_DATA_BLOCKS, request).revision
