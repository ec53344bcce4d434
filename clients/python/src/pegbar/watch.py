"""Follows the commits to a store as they are made."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Union

from pegbar import _methods, _sharing_messages
from pegbar._feed import Feed
from pegbar._resuming import Resuming
from pegbar._session import Session
from pegbar.history import Commit, ProgressMark
from pegbar.team import Team
from pegbar.v1.history_service_pb2 import WatchRequest, WatchResponse

Update = Union[Commit, Team, ProgressMark]


class Watch(Feed[Update]):
    """Whole commits in order and each once, and on request the team and progress marks.

    It resumes by itself, and reads ahead only a little, so a slow reader just falls behind. One
    thread may read while another closes. Close it, or use a `with` block.

    Attributes:
        revision: All commits up to this one have been read. A later watch goes on after it.
        history_id: Give it to that watch, which then notices a store restored from a backup.
        data_blocks: The ids of those that are watched, for the same use.
    """

    def __init__(self, session: Session, request: WatchRequest, *, with_marks: bool) -> None:
        super().__init__("watch")
        self._request = request
        self._with_marks = with_marks
        self._waiting: Update | None = None
        self._replies = Resuming(session, _methods.WATCH, request)
        try:
            self._first = next(self._replies)
        except BaseException:
            self._replies.cancel()
            raise
        self.revision = self._first.revision
        self.history_id = request.history_id = self._first.history_id
        self.data_blocks = tuple(self._first.data_blocks)
        request.data_blocks[:] = self.data_blocks
        self._start()

    def next(self, timeout: float | None = None) -> Update | None:
        """The next update, or None after `timeout` seconds or once closed. A timeout of 0 polls.

        Raises what ended the watch, after all that came before it.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._has_ended(), timeout)
            if self._closed.is_set():
                return None
            update, self._waiting = self._waiting, None
            if update is not None:
                self.revision = update.revision
                self._changed.notify_all()
            elif self._failure is not None:
                raise self._failure
            return update

    def _hang_up(self) -> None:
        self._replies.cancel()

    def _take_in_replies(self) -> None:
        for update in self._updates():
            with self._changed:
                self._changed.wait_for(lambda: self._waiting is None or self._closed.is_set())
                if self._closed.is_set():
                    return
                if self._with_marks or not isinstance(update, ProgressMark):
                    self._waiting = update
                    self._changed.notify_all()
                else:
                    self.revision = update.revision

    def _updates(self) -> Iterator[Update]:
        parts: list[WatchResponse] = []
        for reply in itertools.chain([self._first], self._replies):
            if self._replies.is_first:
                parts = []  # A commit that was cut off comes again from its start.
            self._request.after_revision = reply.revision
            if reply.HasField("team"):
                yield _sharing_messages.team(reply.team, reply.revision)
            elif parts or reply.HasField("entry"):
                parts.append(reply)
                if not reply.continued:
                    yield _commit(parts)
                    parts = []
            else:
                yield ProgressMark(reply.revision, reply.head_revision)


def _commit(parts: list[WatchResponse]) -> Commit:
    entry = _sharing_messages.entry(parts[0].entry)
    changes = (change for part in parts for change in part.changes)
    decoded = tuple(_sharing_messages.change(change, entry.revision) for change in changes)
    return Commit(entry.revision, entry, decoded)
