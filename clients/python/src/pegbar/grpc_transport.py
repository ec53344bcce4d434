"""The transport over grpcio."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Callable, Generic

import grpc
from google.protobuf.message import Message

from pegbar._connection_errors import TLS_SCHEME
from pegbar._files import FilePath, read_certificates
from pegbar.errors import CancelledError, PegbarError, from_status
from pegbar.transport import Metadata, Method, Replies, Response

__all__ = ["GrpcTransport"]

_CUT_OFF = ("Stream removed", "RST_STREAM")
# Seconds. gRPC takes a deadline that overflows its clock for one that has passed.
_LONGEST_TIMEOUT = 1e8


class GrpcTransport:
    """One gRPC channel, which connects on first use and again after a loss.

    It uses TLS if the address starts with "tls://" or there is a `ca_file`. `timeout` is for the
    calls that bring none.
    """

    def __init__(
        self,
        address: str,
        *,
        timeout: float | None = None,
        use_proxy: bool = False,
        ca_file: FilePath | None = None,
    ) -> None:
        target = address.removeprefix(TLS_SCHEME)
        uses_tls = bool(ca_file) or target != address
        self._address = TLS_SCHEME + target if uses_tls else target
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
            # A call notices a server that has gone without a word.
            ("grpc.keepalive_time_ms", 20_000),
            ("grpc.keepalive_timeout_ms", 20_000),
            ("grpc.http2.max_pings_without_data", 0),
        ]
        if uses_tls:
            credentials = grpc.ssl_channel_credentials(
                read_certificates(ca_file) if ca_file else None
            )
            self._channel = grpc.secure_channel(target, credentials, options)
        else:
            self._channel = grpc.insecure_channel(target, options)

    def call(
        self,
        method: Method[Response],
        request: Message,
        metadata: Metadata,
        timeout: float | None = None,
    ) -> Response:
        """Makes a unary call."""
        timeout = self._timeout if timeout is None else timeout
        if timeout is not None:
            timeout = min(timeout, _LONGEST_TIMEOUT)
        reply: Response = self._invoke(
            method, self._channel.unary_unary, request, metadata=metadata, timeout=timeout
        )
        return reply

    def stream(
        self, method: Method[Response], request: Message, metadata: Metadata
    ) -> Replies[Response]:
        """Starts a call with a stream of replies."""
        call = self._invoke(method, self._channel.unary_stream, request, metadata=metadata)
        return _Replies(call, self._translate)

    def converse(
        self, method: Method[Response], requests: Iterator[Message], metadata: Metadata
    ) -> Replies[Response]:
        """Starts a two-way stream."""
        call = self._invoke(method, self._channel.stream_stream, requests, metadata=metadata)
        return _Replies(call, self._translate)

    def close(self) -> None:
        """Cancels all calls and disconnects."""
        self._closed = True
        self._channel.close()

    def _invoke(
        self, method: Method[Response], make: Callable[..., Any], request: object, **options: Any
    ) -> Any:
        try:
            if not self._closed:
                if method not in self._callables:
                    parse = method.response.FromString
                    self._callables[method] = make(method.path, _serialize, parse)
                return self._callables[method](request, **options)
        except grpc.RpcError as error:
            raise self._translate(error, False) from None
        except ValueError:  # How gRPC refuses a channel that another thread has just closed.
            if not self._closed:
                raise
        raise CancelledError("the client is closed")

    def _translate(self, error: Any, was_cancelled: bool) -> PegbarError:
        reason = dict(error.trailing_metadata() or ()).get("pegbar-reason", "")
        code, details = error.code().name, error.details() or ""
        # A server that stops may also cancel a call or just drop it, and a proxy may reset it.
        was_dropped = code == "CANCELLED" or (
            code in ("UNKNOWN", "INTERNAL") and any(words in details for words in _CUT_OFF)
        )
        if was_dropped and not reason:
            code = "CANCELLED" if was_cancelled or self._closed else "UNAVAILABLE"
        return from_status(code, reason, details, self._address)


class _Replies(Generic[Response]):
    def __init__(self, call: Any, translate: Callable[[Any, bool], PegbarError]) -> None:
        self._call = call
        self._translate = translate
        self._was_cancelled = False

    def __iter__(self) -> Iterator[Response]:
        return self

    def __next__(self) -> Response:
        try:
            reply: Response = next(self._call)
        except grpc.RpcError as error:
            raise self._translate(error, self._was_cancelled) from None
        return reply

    def cancel(self) -> None:
        self._was_cancelled = True
        self._call.cancel()


def _serialize(message: Message) -> bytes:
    return message.SerializeToString()
