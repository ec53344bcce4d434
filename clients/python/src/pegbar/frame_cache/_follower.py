"""Keeps a watch on a frame cache's subject, whatever happens to the server."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Protocol

from pegbar._subjects import find_subject
from pegbar.errors import PegbarError, RevisionUnavailableError
from pegbar.history import Commit
from pegbar.watch import Watch

if TYPE_CHECKING:  # A client makes frame caches.
    from pegbar.client import Client

RETRY_SECONDS = 0.5
# A watch says nothing of other subjects' commits, so only a progress mark shows that one of the
# client's own has left this subject alone. Marks are asked for often while it is committing.
_USUAL_MARK_SECONDS, _QUICK_MARK_SECONDS = 5.0, 0.05
_QUICK_MARK_COUNT = 40


class Audience(Protocol):
    """Told on the follower's thread."""

    def note_progress(self, revision: int, *, touched: bool) -> None:
        """All commits up to `revision` are known. `touched`: that one changed the subject."""

    def note_lost_history(self) -> None:
        """The watch cannot be resumed, as the store was pruned or restored from a backup."""

    def note_new_history(self, revision: int) -> None:
        """After `start_anew`: commits are followed from `revision` on."""

    def note_watch_error(self, error: PegbarError | None) -> None:
        """Why commits are not being followed, or None once they are again."""


class Follower:
    """Resumes the watch for as long as it takes, and starts anew where it cannot be resumed.

    Attributes:
        subject: The id of what is watched.
        first_revision: The head when the watch began.
    """

    def __init__(self, client: Client, subject: str, audience: Audience) -> None:
        self._client = client
        self._audience = audience
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._quick_marks_left = 0
        self._must_start_anew = False
        self._watch = self._open_first(subject)
        self.subject = self._watch.data_blocks[0]
        self.first_revision = self._watch.revision

    def start(self) -> None:
        threading.Thread(target=self._follow, name="pegbar frame cache watch", daemon=True).start()

    def hurry(self) -> None:
        """Finds out soon how far the head has moved."""
        with self._lock:
            was_quick, self._quick_marks_left = self._quick_marks_left > 0, _QUICK_MARK_COUNT
            if not was_quick:
                self._watch.close()

    def start_anew(self) -> None:
        """Leads to a call of `note_new_history`."""
        with self._lock:
            self._must_start_anew = True
            self._watch.close()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            self._watch.close()

    def _follow(self) -> None:
        watch: Watch | None = self._watch
        while not self._closed.is_set():
            try:
                self._pass_on(watch or self._reopen())
            except RevisionUnavailableError:
                self._audience.note_lost_history()
            except PegbarError as error:
                self._audience.note_watch_error(error)
                self._closed.wait(RETRY_SECONDS)
            watch = None

    def _pass_on(self, watch: Watch) -> None:
        with watch:
            for update in watch:
                self._audience.note_progress(update.revision, touched=isinstance(update, Commit))
                with self._lock:
                    if self._quick_marks_left and not isinstance(update, Commit):
                        self._quick_marks_left -= 1
                        if not self._quick_marks_left:
                            return

    def _reopen(self) -> Watch:
        with self._lock:
            is_anew, self._must_start_anew = self._must_start_anew, False
            is_quick = self._quick_marks_left > 0
        try:
            watch = self._open(self.subject, None if is_anew else self._watch, is_quick=is_quick)
        except PegbarError:
            with self._lock:
                self._must_start_anew |= is_anew
            raise
        if is_anew:
            self._audience.note_new_history(watch.revision)
        self._audience.note_watch_error(None)
        with self._lock:
            self._watch = watch
            is_too_slow = self._quick_marks_left > 0 and not is_quick
            if self._closed.is_set() or self._must_start_anew or is_too_slow:
                watch.close()
        return watch

    def _open_first(self, subject: str) -> Watch:
        def open_as(type: str | None) -> Watch:
            address = self._client.get_data_block(subject, type).id if type else subject
            return self._open(address, None, is_quick=False)

        return find_subject(open_as)

    def _open(self, subject: str, before: Watch | None, *, is_quick: bool) -> Watch:
        return self._client.watch(
            subject,
            after_revision=before.revision if before else None,
            history_id=before.history_id if before else None,
            without_changes=True,
            progress_seconds=_QUICK_MARK_SECONDS if is_quick else _USUAL_MARK_SECONDS,
        )
