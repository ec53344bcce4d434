"""What all of a client's calls share: the transport, the caller and library, and paging."""

from __future__ import annotations

import copy
import re
import threading
from collections.abc import Iterator
from typing import Any

from google.protobuf.message import Message

from pegbar import errors
from pegbar._retry import Attempts, Contact, leaves_doubt
from pegbar.transport import Method, Replies, Response, Transport
from pegbar.v1.read_pb2 import ReadOptions


class Session:
    """Makes calls for one caller, and repeats those that are safe to repeat."""

    def __init__(
        self,
        transport: Transport,
        *,
        author: str,
        token: str,
        library: str,
        timeout: float | None,
        retry_for: float,
    ) -> None:
        """A `library` of "" is the server's default."""
        if not re.fullmatch(r"[!-~]*", token):
            raise errors.InvalidValueError("the token has characters that no token has")
        if not retry_for >= 0:
            raise errors.InvalidValueError("retry_for is a count of seconds, or 0 for no retries")
        self.transport = transport
        self.library = library
        self.contact = Contact(retry_for)
        # Tells callers apart. It may be a secret.
        self.identity = token or author
        self._timeout = timeout
        self._metadata = [("pegbar-author-bin", author.encode())] if author else []
        if token:
            self._metadata.append(("authorization", f"Bearer {token}".encode()))

    def in_library(self, library: str) -> Session:
        """The same caller and connection, with another working library."""
        other = copy.copy(self)
        other.library = library
        return other

    def close(self) -> None:
        """Cancels all calls, and the pauses between their tries."""
        self.contact.closed.set()
        self.transport.close()

    def head(self) -> ReadOptions | None:
        """What reads the head, in the working library."""
        return ReadOptions(library=self.library) if self.library else None

    def call(
        self,
        method: Method[Response],
        request: Message,
        *,
        timeout: float | None = None,
        stop: threading.Event | None = None,
    ) -> Response:
        """Makes a unary call. `timeout` can only shorten the client's."""
        limit = min((each for each in (timeout, self._timeout) if each is not None), default=None)
        attempts = Attempts(self.contact, limit, stop)
        request_id: str = getattr(request, "request_id", "")
        is_in_doubt = False
        try:
            while True:
                try:
                    reply = self.transport.call(
                        method, request, self._metadata, attempts.time_left()
                    )
                except errors.PegbarError as error:
                    is_in_doubt = leaves_doubt(error, is_in_doubt)
                    if not (request_id or method.is_idempotent):
                        raise
                    attempts.wait_or_raise(error)
                else:
                    self.contact.was_reached = True
                    return reply
        except errors.PegbarError as error:
            if request_id and is_in_doubt:
                error.request_id = request_id
            raise

    def pages(self, method: Method[Response], request: Any) -> Iterator[Response]:
        """Yields each page of a list as it is needed. Takes over `request`."""
        while True:
            page: Any = self.call(method, request)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def stream(self, method: Method[Response], request: Message) -> Replies[Response]:
        """Starts a stream of replies, once."""
        return self.transport.stream(method, request, self._metadata)

    def converse(self, method: Method[Response], requests: Iterator[Message]) -> Replies[Response]:
        """Starts a two-way stream, once."""
        return self.transport.converse(method, requests, self._metadata)
