"""What all of a client's calls share: the transport, author and library, retries and paging."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any, Callable, TypeVar

from google.protobuf.message import Message

from pegbar.errors import UnreachableError
from pegbar.transport import Method, Replies, Response, Transport
from pegbar.v1.read_pb2 import ReadOptions

_Result = TypeVar("_Result")
_RETRY_PAUSE = 0.05


class Session:
    """Makes calls for one author. Every call is a read or has a request id, so may be repeated."""

    def __init__(self, transport: Transport, author: str, library: str, retry_for: float) -> None:
        """A `library` of "" is the server's default."""
        self.transport = transport
        self.author = author
        self.library = library
        self.retry_for = retry_for
        self._metadata = (("pegbar-author-bin", author.encode()),) if author else ()

    def head(self) -> ReadOptions | None:
        """What reads the head, in the working library."""
        return ReadOptions(library=self.library) if self.library else None

    def call(self, method: Method[Response], request: Message) -> Response:
        """Makes a unary call."""
        return self._retry(lambda: self.transport.call(method, request, self._metadata))

    def pages(self, method: Method[Response], request: Any) -> Iterator[Response]:
        """Yields each page of a list as it is needed. Takes over `request`."""
        while True:
            page: Any = self.call(method, request)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def stream(
        self, method: Method[Response], request: Message
    ) -> tuple[Response, Replies[Response]]:
        """Starts a stream, and returns its first reply and the rest."""

        def start() -> tuple[Response, Replies[Response]]:
            replies = self.transport.stream(method, request, self._metadata)
            return next(replies), replies

        return self._retry(start)

    def converse(self, method: Method[Response], requests: Iterator[Message]) -> Replies[Response]:
        """Starts a two-way stream."""
        return self.transport.converse(method, requests, self._metadata)

    def _retry(self, attempt: Callable[[], _Result]) -> _Result:
        deadline = None
        while True:
            try:
                return attempt()
            except UnreachableError:
                if deadline is None:
                    deadline = time.monotonic() + self.retry_for
                if time.monotonic() >= deadline:
                    raise
            time.sleep(_RETRY_PAUSE)
