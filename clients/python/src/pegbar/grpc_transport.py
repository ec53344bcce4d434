"""The transport over grpcio."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Callable, Generic

import grpc
from google.protobuf.message import Message

from pegbar.errors import CancelledError, PegbarError, from_status
from pegbar.transport import Metadata, Method, Replies, Response


class GrpcTransport:
    """One gRPC channel, which connects on first use and again after a loss."""

    def __init__(self, address: str, *, timeout: float | None, use_proxy: bool) -> None:
        self._address = address
        self._timeout = timeout
        self._closed = False
        self._callables: dict[Method[Any], Any] = {}
        options = [
            # gRPC would otherwise send even loopback calls to the proxy in the environment.
            ("grpc.enable_http_proxy", int(use_proxy)),
            # A restarted server is found promptly, whatever other clients' attempts have met.
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 500),
            ("grpc.use_local_subchannel_pool", 1),
        ]
        self._channel = grpc.insecure_channel(address, options)

    def call(self, method: Method[Response], request: Message, metadata: Metadata) -> Response:
        """Makes a unary call."""
        invoke = self._callable(method, self._channel.unary_unary)
        try:
            reply: Response = invoke(request, metadata=metadata, timeout=self._timeout)
        except grpc.RpcError as error:
            raise _translate(error, self._address) from None
        return reply

    def stream(
        self, method: Method[Response], request: Message, metadata: Metadata
    ) -> Replies[Response]:
        """Starts a call with a stream of replies."""
        invoke = self._callable(method, self._channel.unary_stream)
        return _Replies(invoke(request, metadata=metadata), self._address)

    def converse(
        self, method: Method[Response], requests: Iterator[Message], metadata: Metadata
    ) -> Replies[Response]:
        """Starts a two-way stream."""
        invoke = self._callable(method, self._channel.stream_stream)
        return _Replies(invoke(requests, metadata=metadata), self._address)

    def close(self) -> None:
        """Cancels all calls and disconnects."""
        self._closed = True
        self._channel.close()

    def _callable(self, method: Method[Response], make: Callable[..., Any]) -> Any:
        if self._closed:
            raise CancelledError("the client is closed")
        if method not in self._callables:
            self._callables[method] = make(method.path, _serialize, method.response.FromString)
        return self._callables[method]


class _Replies(Generic[Response]):
    def __init__(self, call: Any, address: str) -> None:
        self._call = call
        self._address = address

    def __iter__(self) -> Iterator[Response]:
        return self

    def __next__(self) -> Response:
        try:
            reply: Response = next(self._call)
        except grpc.RpcError as error:
            raise _translate(error, self._address) from None
        return reply

    def cancel(self) -> None:
        self._call.cancel()


def _serialize(message: Message) -> bytes:
    return message.SerializeToString()


def _translate(error: Any, address: str) -> PegbarError:
    reason = dict(error.trailing_metadata() or ()).get("pegbar-reason", "")
    return from_status(error.code().name, reason, error.details() or "", address)
