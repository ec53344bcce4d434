"""A frame cache's shared state, and its thread that fetches ahead."""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pegbar import errors
from pegbar.errors import CancelledError, InvalidValueError, PegbarError, RevisionUnavailableError
from pegbar.frame_cache._follower import RETRY_SECONDS, Follower
from pegbar.frame_cache._freshness import Freshness
from pegbar.frame_cache._store import Run, Store
from pegbar.poses import Poses, encode_query

if TYPE_CHECKING:  # A client makes frame caches.
    from pegbar.client import Client

# Only a commit, or another view, can mend these.
_LASTING = (
    errors.NotFoundError,
    errors.AmbiguousError,
    errors.InvalidValueError,
    errors.InvalidPathError,
    errors.LimitExceededError,
)


class Fetcher:
    """Does what `FrameCache` promises. No call is made, and no callback run, under its lock."""

    def __init__(
        self,
        client: Client,
        subject: str,
        query: Mapping[str, Any],
        store: Store,
        on_update: Callable[[], object] | None,
    ) -> None:
        """`query` has the arguments of `Reader.evaluate` that say what a pose is."""
        encode_query(subject, **query)  # Refuses bad arguments here, and not on the thread.
        self._client = client
        self._query = query
        self._store = store
        self._on_update = on_update
        self._changed = threading.Condition()
        self._is_closed = False
        self._playhead: float | None = None
        self._direction = 1
        # Counts the times that all was dropped. A reply from before one is not kept.
        self._era = 0
        self._under_way: set[tuple[int, Run]] = set()
        # What the host has: the revision of a pose, or None if it lacks one, and an error.
        self._told_revision: float | None = math.inf
        self._told_error = ""
        self._is_telling = False
        self._fetch_error: PegbarError | None = None
        self._failed_revision = -1
        self._watch_error: PegbarError | None = None

        own_commits = client._own_commits
        known = own_commits.newest_known
        self._follower = Follower(client, subject, self)
        self.subject = self._follower.subject
        self._fresh = Freshness(self._follower.first_revision, self._follower.first_revision)
        own_commits.add(self)
        if own_commits.newest_known != known:  # Another thread may have committed meanwhile.
            self.note_own_commit(own_commits.newest_known, went_back=False)
        own_commits.note_revision(self._fresh.seen)
        self._thread = threading.Thread(target=self._work, name="pegbar frame cache", daemon=True)
        self._thread.start()
        self._follower.start()

    @property
    def error(self) -> PegbarError | None:
        return self._fetch_error or self._watch_error

    @property
    def byte_count(self) -> int:
        with self._changed:
            return self._store.byte_count

    def peek(self, frame: float) -> Poses | None:
        with self._changed:
            self._move_to(frame)
            pose = self._find(frame)
            self._told_revision = None if pose is None else pose.revision
            return pose

    def get(self, frame: float) -> Poses:
        with self._changed:
            self._move_to(frame)
            while (run := self._run_for(frame)) and (self._era, run) in self._under_way:
                self._changed.wait()
                self._check_open()
            if run is None and (pose := self._find(frame)) is not None:
                self._told_revision = pose.revision
                return pose
            run = run or self._store.single(frame)
            fetch = self._claim(run)
        pose = self._store.pick(run, fetch(), frame)
        with self._changed:
            if self._playhead == frame:
                self._told_revision = pose.revision
        return pose

    def change_query(self, changes: Mapping[str, Any]) -> None:
        with self._changed:
            self._check_open()
            if (query := {**self._query, **changes}) != self._query:
                encode_query(self.subject, **query)
                self._query = query
                self._drop_all()

    def wait(self, timeout: float | None) -> bool:
        if threading.current_thread() is self._thread:
            raise InvalidValueError("on_update cannot wait for the cache, whose thread it runs on")
        with self._changed:
            is_settled = self._changed.wait_for(self._is_settled, timeout)
            self._check_open()
            if is_settled and (error := self._standing_error()):
                raise error
            return is_settled

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._drop_all()
        self._follower.close()
        self._client._own_commits.remove(self)

    def note_own_commit(self, revision: int, *, went_back: bool) -> None:
        with self._changed:
            if went_back:
                self.note_lost_history()
            self._fresh.own = max(self._fresh.own, revision)
            if self._fresh.seen < revision:
                self._follower.hurry()
            self._changed.notify_all()

    def note_progress(self, revision: int, *, touched: bool) -> None:
        with self._changed:
            if not self._fresh.is_lost:
                self._client._own_commits.note_revision(revision)
                self._fresh.seen = revision
                if touched:
                    self._fresh.touched = revision
                self._changed.notify_all()

    def note_lost_history(self) -> None:
        with self._changed:
            self._fresh = Freshness(0, 0, is_lost=True)
            self._drop_all()
            self._follower.start_anew()

    def note_new_history(self, revision: int) -> None:
        with self._changed:
            self._fresh = Freshness(revision, revision, self._fresh.own)
            self._drop_all()

    def note_watch_error(self, error: PegbarError | None) -> None:
        with self._changed:
            self._watch_error = None if self._is_closed else error
            self._changed.notify_all()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_closed or self._has_work())
                if self._is_closed:
                    return
                run = None if self._has_news() else self._next_run()
                job = self._claim(run) if run else self._take_news()
            try:
                job()
            except PegbarError as error:
                if not isinstance(error, _LASTING):
                    with self._changed:
                        self._changed.wait_for(self._is_pause_over, RETRY_SECONDS)

    def _claim(self, run: Run) -> Callable[[], Poses]:
        """Returns what fetches and keeps a run, to be called without the lock."""
        era, query, frames = self._era, self._query, self._store.frames(run)
        revision = None if self._fresh.is_lost else self._fresh.newest
        self._under_way.add((era, run))

        def fetch() -> Poses:
            outcome: Poses | PegbarError | None = None
            try:
                outcome = self._evaluate(revision, frames, query)
            except PegbarError as error:
                outcome = error
                raise
            finally:
                with self._changed:
                    self._under_way.discard((era, run))
                    if era == self._era and revision is not None and outcome is not None:
                        self._keep(run, revision, outcome)
                    self._changed.notify_all()
            return outcome

        return fetch

    def _evaluate(self, revision: int | None, frames: list[float], query: Any) -> Poses:
        try:
            return self._client.at(revision).evaluate(self.subject, frames, **query)
        except RevisionUnavailableError:
            self.note_lost_history()
            return self._client.evaluate(self.subject, frames, **query)

    def _keep(self, run: Run, revision: int, outcome: Poses | PegbarError) -> None:
        if revision < self._fresh.oldest:
            return
        if isinstance(outcome, Poses):
            self._fetch_error = None
            self._fresh.note_pose(revision)
            self._store.drop_before(self._fresh.oldest)
            self._store.add(run, outcome, self._playhead or 0, self._direction)
            return
        self._fetch_error, self._failed_revision = outcome, revision
        if isinstance(outcome, _LASTING):
            self._store.drop_before(math.inf)

    def _take_news(self) -> Callable[[], None]:
        """Returns what tells the host, to be called without the lock."""
        if (pose := self._new_pose()) is not None:
            self._told_revision = pose.revision
        self._told_error = str(self.error or "")
        self._is_telling = True

        def tell() -> None:
            try:
                if self._on_update:
                    self._on_update()
            except Exception:
                logging.getLogger("pegbar").exception("on_update of a frame cache failed")
            with self._changed:
                self._is_telling = False
                self._changed.notify_all()

        return tell

    def _move_to(self, frame: float) -> None:
        self._check_open()
        if frame != self._playhead:
            if self._playhead is not None:
                self._direction = 1 if frame > self._playhead else -1
            self._playhead = frame
            self._changed.notify_all()

    def _find(self, frame: float) -> Poses | None:
        pose = self._store.find(frame)
        return pose if pose is not None and self._fresh.may_show(pose.revision) else None

    def _run_for(self, frame: float) -> Run | None:
        """What would give a frame its current pose, unless it has that."""
        single, batch = self._store.single(frame), self._store.batch(frame)
        if self._is_current(single) or self._is_current(batch):
            return None
        # A batch that is held may yet prove to be good.
        return batch if batch and self._fresh.is_sure else single

    def _next_run(self) -> Run | None:
        if self._playhead is None or self._fresh.is_lost or self._is_barred():
            return None
        if run := self._run_for(self._playhead):
            return None if (self._era, run) in self._under_way else run
        if self._fresh.is_sure:
            for run in self._store.window(self._playhead, self._direction):
                if not self._is_current(run) and (self._era, run) not in self._under_way:
                    return run
        return None

    def _new_pose(self) -> Poses | None:
        """The pose at the playhead, if the host is to be told of it."""
        pose = None if self._playhead is None else self._find(self._playhead)
        told = self._told_revision
        if pose is None or told is None:
            return pose
        return pose if told < min(self._fresh.touched, pose.revision) else None

    def _standing_error(self) -> PegbarError | None:
        is_outdated = isinstance(self._fetch_error, _LASTING) and not self._is_barred()
        return self._watch_error if is_outdated else self.error

    def _is_barred(self) -> bool:
        is_lasting = isinstance(self._fetch_error, _LASTING)
        return is_lasting and self._fresh.is_current(self._failed_revision)

    def _is_current(self, run: Run | None) -> bool:
        return self._fresh.is_current(self._store.revision(run))

    def _has_news(self) -> bool:
        return self._new_pose() is not None or str(self.error or "") != self._told_error

    def _has_work(self) -> bool:
        return self._has_news() or self._next_run() is not None

    def _is_pause_over(self) -> bool:
        return self._is_closed or self._fetch_error is None

    def _is_settled(self) -> bool:
        if self._is_closed or self._standing_error():
            return True
        is_busy = self._under_way or self._is_telling or self._has_work()
        return self._fresh.is_sure and not is_busy

    def _drop_all(self) -> None:
        self._era += 1
        self._fetch_error = self._told_revision = None
        self._store.drop_before(math.inf)
        self._changed.notify_all()

    def _check_open(self) -> None:
        if self._is_closed:
            raise CancelledError("this frame cache is closed")
