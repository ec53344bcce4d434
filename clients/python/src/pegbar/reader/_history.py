"""Reads of who changed what."""

from __future__ import annotations

from collections.abc import Iterator

from pegbar import _arrays, _encode, _methods, _sharing_messages
from pegbar._encode import Span
from pegbar.history import Blame, HistoryEntry
from pegbar.reader._state import State
from pegbar.v1 import history_service_pb2


class HistoryReads(State):
    """The methods of `Reader` for commits up to its revision. They take no draft."""

    def list_history(
        self,
        data_block: str = "",
        *,
        all_libraries: bool = False,
        author: str = "",
        page_size: int = 0,
    ) -> Iterator[HistoryEntry]:
        """Commits, the newest first: to a data-block, even in the trash, or the working library."""
        request = history_service_pb2.ListHistoryRequest(
            data_block=self._id_of(data_block),
            all_libraries=all_libraries,
            author=author,
            read=self._read,
            page_size=page_size,
        )
        for page in self._session.pages(_methods.LIST_HISTORY, request):
            yield from map(_sharing_messages.entry, page.entries)

    def oldest_revision(self) -> int:
        """The revisions before this one are pruned, and can be read only where pinned."""
        request = history_service_pb2.ListHistoryRequest(all_libraries=True, page_size=1)
        return self._session.call(_methods.LIST_HISTORY, request).oldest_revision

    def blame_keys(
        self,
        animation: str,
        path: str,
        *,
        range: Span | None = None,
        layer: str = "",
        strip: str = "",
        slot: str = "",
        page_size: int = 0,
    ) -> Blame:
        """Which commit last changed each of the keys that `get_keys` returns."""
        request = history_service_pb2.BlameKeysRequest(
            channel=_encode.address(animation, path, layer, strip, slot),
            range=_encode.span(range),
            read=self._read,
            page_size=page_size,
        )
        pages = list(self._session.pages(_methods.BLAME_KEYS, request))
        entries = {entry.revision: entry for page in pages for entry in page.entries}
        return Blame(
            revision=pages[0].revision,
            frames=_arrays.column([each for page in pages for each in page.frames], "<f8"),
            revisions=_arrays.column([each for page in pages for each in page.revisions], "i8"),
            entries={number: _sharing_messages.entry(entry) for number, entry in entries.items()},
        )
