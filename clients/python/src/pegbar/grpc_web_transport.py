"""The transport over gRPC-Web, which needs only the standard library and protobuf."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import threading
import weakref
from collections.abc import Iterator
from typing import Any, TypeVar

from google.protobuf.message import Message

from pegbar import _methods
from pegbar._addresses import find_proxy, parse_http
from pegbar._connection_errors import malformed
from pegbar._files import FilePath
from pegbar._web.call import Call, Route
from pegbar._web.commits import Commits
from pegbar._web.dialer import Dialer
from pegbar._web.ghosts import GhostDialogue
from pegbar._web.playback import PlaybackDialogue
from pegbar._web.pool import Pool
from pegbar.errors import CancelledError, InvalidValueError
from pegbar.transport import Metadata, Method, Replies, Response

__all__ = ["GrpcWebTransport"]

_Open = TypeVar("_Open", bound=Replies[Any])

_DIALOGUES: dict[str, Any] = {
    _methods.STREAM_GHOSTS.path: GhostDialogue,
    _methods.STREAM_PLAYBACK.path: PlaybackDialogue,
}


class GrpcWebTransport:
    """Calls a server's HTTP port, over a connection for each call or stream that is under way.

    gRPC-Web has no two-way streams, so those are made of unary calls and a watch.

    Args:
        address: http://HOST:PORT or https://HOST:PORT.
        timeout: For the calls that bring none.
        use_proxy: As in `Client`.
        ca_file: As in `Client`. It implies TLS.
    """

    def __init__(
        self,
        address: str,
        *,
        timeout: float | None = None,
        use_proxy: bool = False,
        ca_file: FilePath | None = None,
        _guess: str = "",
    ) -> None:
        """`_guess` is the client's own: a sentence on how it came to a port that nobody named."""
        place = parse_http(address)
        if place is None:
            raise InvalidValueError(malformed(address))
        if ca_file:
            place = dataclasses.replace(place, uses_tls=True)
        proxy = find_proxy(place.host) if use_proxy else None
        dialer = Dialer(place, proxy, ca_file, is_guess=bool(_guess))
        self._route = Route(place, dialer, Pool(), _guess)
        self._timeout = timeout
        self._commits = Commits()
        self._lock = threading.RLock()
        self._closed = False
        # Weak, so that dropping a stream ends it.
        self._open: weakref.WeakSet[Replies[Any]] = weakref.WeakSet()

    def call(
        self,
        method: Method[Response],
        request: Message,
        metadata: Metadata,
        timeout: float | None = None,
    ) -> Response:
        """Makes a unary call."""
        timeout = self._timeout if timeout is None else timeout
        call = self._track(Call(self._route, method, request, metadata, timeout))
        is_commit = method.path == _methods.COMMIT.path
        with self._commits.sending(request, metadata) if is_commit else contextlib.nullcontext():
            return call.only_reply()

    def stream(
        self, method: Method[Response], request: Message, metadata: Metadata
    ) -> Replies[Response]:
        """Starts a call with a stream of replies."""
        return self._start(method, request, metadata)

    def converse(
        self, method: Method[Response], requests: Iterator[Message], metadata: Metadata
    ) -> Replies[Response]:
        """Starts what behaves as a two-way stream."""
        if method.path not in _DIALOGUES:
            raise InvalidValueError(f"{method.path} cannot be called over gRPC-Web")
        start = functools.partial(self._start, metadata=metadata)
        fate = functools.partial(self._commits.fate, metadata=metadata)
        dialogue = self._track(_DIALOGUES[method.path](start, fate))
        dialogue.listen(requests)
        replies: Replies[Response] = dialogue
        return replies

    def close(self) -> None:
        """Cancels all calls and disconnects."""
        with self._lock:
            self._closed = True
            under_way = list(self._open)
        for replies in under_way:
            replies.cancel()
        self._route.pool.close()

    def _start(
        self, method: Method[Response], request: Message, metadata: Metadata
    ) -> Call[Response]:
        return self._track(Call(self._route, method, request, metadata, None))

    def _track(self, replies: _Open) -> _Open:
        with self._lock:
            if self._closed:
                raise CancelledError("the client is closed")
            self._open.add(replies)
        return replies
