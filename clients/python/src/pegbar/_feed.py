"""What the streams that can be polled have in common."""

from __future__ import annotations

import abc
import threading
from typing import Any, Generic, TypeVar

from pegbar.errors import CancelledError

Item = TypeVar("Item")
Stream = TypeVar("Stream", bound="Feed[Any]")


class Feed(abc.ABC, Generic[Item]):
    """A stream whose replies are taken in by a thread of its own, from `_start` on."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._changed = threading.Condition()
        self._failure: Exception | None = None
        self._closed = threading.Event()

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
            self._closed.set()
            self._changed.notify_all()
        self._hang_up()

    @abc.abstractmethod
    def _take_in_replies(self) -> None:
        """Runs on the stream's thread until the replies end."""

    @abc.abstractmethod
    def _hang_up(self) -> None:
        """Cancels the call."""

    def _has_ended(self) -> bool:
        return self._failure is not None or self._closed.is_set()

    def _start(self) -> None:
        threading.Thread(target=self._receive, name=f"pegbar {self._subject}", daemon=True).start()

    def _receive(self) -> None:
        failure: Exception = CancelledError(f"the server ended the {self._subject}")
        try:
            self._take_in_replies()
        except Exception as error:  # noqa: BLE001 - raised again on the reader's thread
            failure = error
        self._hang_up()
        with self._changed:
            self._failure = failure
            self._changed.notify_all()
