"""A stream of replies that starts again when it breaks."""

from __future__ import annotations

import threading
from typing import Generic

from google.protobuf.message import Message

from pegbar._retry import Attempts
from pegbar._session import Session
from pegbar.errors import PegbarError
from pegbar.transport import Method, Replies, Response


class Resuming(Generic[Response]):
    """Sends `request` as it then stands, so its owner keeps in it where to go on from.

    Attributes:
        is_first: Whether the latest reply was the first of its call.
    """

    def __init__(self, session: Session, method: Method[Response], request: Message) -> None:
        self._session = session
        self._method = method
        self._request = request
        self._cancelled = threading.Event()
        self._attempts = Attempts(session.contact, stop=self._cancelled)
        self._replies: Replies[Response] | None = None
        self.is_first = True

    def __iter__(self) -> Resuming[Response]:
        return self

    def __next__(self) -> Response:
        while True:
            try:
                self.is_first = self._replies is None
                if self._replies is None:
                    self._replies = self._session.stream(self._method, self._request)
                if self._cancelled.is_set():
                    self._replies.cancel()
                reply = next(self._replies)
            except PegbarError as error:
                self._attempts.wait_or_raise(error)
                self._replies = None
            else:
                self._attempts.replied()
                return reply

    def cancel(self) -> None:
        """Ends it, from any thread."""
        self._cancelled.set()
        if (replies := self._replies) is not None:
            replies.cancel()
