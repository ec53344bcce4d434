"""Tells frame caches of a client's own commits, before the call that made one returns."""

from __future__ import annotations

import threading
from typing import Any, Protocol

from google.protobuf.message import Message

from pegbar._session import Session
from pegbar.transport import Method, Response


class Listener(Protocol):
    """What must not show the library as it was before the client's own commits."""

    def note_own_commit(self, revision: int, *, went_back: bool) -> None:
        """`went_back` means that this revision had been passed, as by a store since restored."""

    def close(self) -> None:
        """Called when the client closes."""


class OwnCommits:
    """Shared by all the clients over one connection. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listeners: list[Listener] = []
        self.newest_known = 0

    def add(self, listener: Listener) -> None:
        with self._lock:
            self._listeners.append(listener)

    def remove(self, listener: Listener) -> None:
        with self._lock:
            self._listeners = [each for each in self._listeners if each is not listener]

    def listeners(self) -> tuple[Listener, ...]:
        with self._lock:
            return tuple(self._listeners)

    def note_revision(self, revision: int) -> None:
        """Learns that the store has reached this revision."""
        with self._lock:
            self.newest_known = max(self.newest_known, revision)

    def announce(self, revision: int, known_before: int) -> None:
        """`known_before` is `newest_known` from before the commit was sent."""
        went_back = revision <= known_before
        with self._lock:
            self.newest_known = revision if went_back else max(self.newest_known, revision)
        for listener in self.listeners():
            listener.note_own_commit(revision, went_back=went_back)


class AnnouncingSession(Session):
    """A session that announces each revision that one of its calls makes."""

    own_commits: OwnCommits

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.own_commits = OwnCommits()

    def call(self, method: Method[Response], request: Message, **limits: Any) -> Response:
        # The calls that commit are those with a request id.
        if not hasattr(request, "request_id"):
            return super().call(method, request, **limits)
        known_before = self.own_commits.newest_known
        reply = super().call(method, request, **limits)
        if revision := getattr(reply, "revision", 0):
            self.own_commits.announce(revision, known_before)
        return reply

    def close(self) -> None:
        for listener in self.own_commits.listeners():
            listener.close()
        super().close()
