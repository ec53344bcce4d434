"""One two-way call."""

from __future__ import annotations

import queue
import threading
from collections.abc import Iterator
from typing import Any, Generic

from google.protobuf.message import Message

from pegbar._session import Session
from pegbar.transport import Method, Response


class Conversation(Generic[Response]):
    """Takes requests from any thread without waiting, and has the call's `replies`."""

    def __init__(self, session: Session, method: Method[Response], first: Message) -> None:
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._requests.put(first)
        self.replies = session.converse(method, _outgoing(self._requests))

    def send(self, request: Message) -> None:
        """Queues a request."""
        self._requests.put(request)

    def flush(self, timeout: float) -> None:
        """Waits until the transport has sent all that is queued, or for `timeout` seconds."""
        sent = threading.Event()
        self._requests.put(sent)
        sent.wait(timeout)

    def end(self) -> None:
        """Cancels the call, and frees the thread that waits for requests."""
        self.replies.cancel()
        self._requests.put(None)


def _outgoing(requests: queue.SimpleQueue[Any]) -> Iterator[Message]:
    """A transport asks for a request once it has sent the one before."""
    for request in iter(requests.get, None):
        if isinstance(request, threading.Event):
            request.set()
        else:
            yield request
