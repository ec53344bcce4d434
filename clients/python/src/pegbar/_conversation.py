"""What the two-way streams have in common."""

from __future__ import annotations

import abc
import queue
import threading
from typing import Any, Generic, TypeVar

from google.protobuf.message import Message

from pegbar._session import Session
from pegbar.errors import CancelledError
from pegbar.transport import Method

Item = TypeVar("Item")
Stream = TypeVar("Stream", bound="Conversation[Any]")


class Conversation(abc.ABC, Generic[Item]):
    """A two-way stream whose replies are taken in by a thread of its own.

    That thread starts here, so a subclass sets its own state first.
    """

    def __init__(
        self, session: Session, method: Method[Any], first_request: Message, subject: str
    ) -> None:
        self._subject = subject
        self._changed = threading.Condition()
        self._failure: Exception | None = None
        self._closed = False
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._requests.put(first_request)
        self._replies = session.converse(method, iter(self._requests.get, None))
        threading.Thread(target=self._receive, name=f"pegbar {subject}", daemon=True).start()

    def __enter__(self: Stream) -> Stream:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self: Stream) -> Stream:
        return self

    def __next__(self) -> Item:
        item = self.next()
        if item is None:
            raise StopIteration
        return item

    @abc.abstractmethod
    def next(self, timeout: float | None = None) -> Item | None:
        """The next item, or None after `timeout` seconds or once closed."""

    def close(self) -> None:
        """Ends the stream, and wakes a reader that waits."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._replies.cancel()

    @abc.abstractmethod
    def _take_in_replies(self) -> None:
        """Runs on the stream's thread until the replies end."""

    def _receive(self) -> None:
        failure: Exception = CancelledError(f"the server ended the {self._subject}")
        try:
            self._take_in_replies()
        except Exception as error:  # noqa: BLE001 - raised again on the reader's thread
            failure = error
        self._requests.put(None)
        with self._changed:
            self._failure = failure
            self._changed.notify_all()
