"""One two-way call."""

from __future__ import annotations

import queue
from typing import Any, Generic

from google.protobuf.message import Message

from pegbar._session import Session
from pegbar.transport import Method, Response


class Conversation(Generic[Response]):
    """Takes requests from any thread without waiting, and has the call's `replies`."""

    def __init__(self, session: Session, method: Method[Response], first: Message) -> None:
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._requests.put(first)
        self.replies = session.converse(method, iter(self._requests.get, None))

    def send(self, request: Message) -> None:
        """Queues a request."""
        self._requests.put(request)

    def end(self) -> None:
        """Cancels the call, and frees the thread that waits for requests."""
        self.replies.cancel()
        self._requests.put(None)
