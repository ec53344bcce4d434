"""One call over gRPC-Web, from its request to its status."""

from __future__ import annotations

import contextlib
import threading
import time
from dataclasses import dataclass
from http.client import HTTPException, HTTPResponse
from typing import Generic

from google.protobuf.message import DecodeError, Message

from pegbar import _connection_errors as sentences
from pegbar import errors
from pegbar._addresses import HttpAddress
from pegbar._web import wire
from pegbar._web.dialer import Dialer, DialError, describe
from pegbar._web.line import AbandonedError, Line, Patience
from pegbar._web.pool import Pool
from pegbar.transport import Metadata, Method, Response

_BROKEN = (OSError, HTTPException, DecodeError)
# For an HTTP status in the place of gRPC's: that code, and Pegbar's reason.
_REFUSALS = {
    401: ("UNAUTHENTICATED", "UNAUTHENTICATED"),
    403: ("PERMISSION_DENIED", "PERMISSION_DENIED"),
    413: ("RESOURCE_EXHAUSTED", "LIMIT_EXCEEDED"),
    429: ("RESOURCE_EXHAUSTED", "BUSY"),
}


@dataclass(frozen=True)
class Route:
    """What the calls to one server share. `advice` is added when no server is found."""

    address: HttpAddress
    dialer: Dialer
    pool: Pool
    advice: str


class Call(Generic[Response]):
    """The replies of one call, which is sent when the first is asked for."""

    def __init__(
        self,
        route: Route,
        method: Method[Response],
        request: Message,
        metadata: Metadata,
        timeout: float | None,
    ) -> None:
        self._route = route
        self._method = method
        self._message = request.SerializeToString()
        self._metadata = metadata
        self._patience = Patience(timeout)
        # Keeps a late cancellation from a line that has gone to another call.
        self._handing_over = threading.RLock()
        self._response: HTTPResponse | None = None
        self._is_over = False
        self._failure: errors.PegbarError | None = None

    def __iter__(self) -> Call[Response]:
        return self

    def __next__(self) -> Response:
        reply = None if self._is_over else self._advance()
        if reply is not None:
            return reply
        raise self._failure or StopIteration

    def only_reply(self) -> Response:
        """Makes a unary call."""
        replies = list(self)
        if len(replies) != 1:
            raise self._lost(f"it sent {len(replies)} replies to one request")
        return replies[0]

    def cancel(self) -> None:
        """Ends the call, and wakes any thread that waits for a reply."""
        with self._handing_over:
            self._patience.cancel()

    def _advance(self) -> Response | None:
        """The next reply, or None once the call is over."""
        try:
            self._patience.check()
            self._response = self._response or self._start()
            frame = wire.read_frame(self._response)
            if isinstance(frame, bytes):
                return self._method.response.FromString(frame)
            self._release_line(self._response)
            self._end(self._outcome(frame))
        except (errors.PegbarError, AbandonedError, DialError, *_BROKEN) as error:
            self._end(self._explain(error))
        except BaseException:  # Such as Ctrl-C, perhaps within a frame.
            self._end(self._lost("the call was interrupted"))
            raise
        return None

    def _start(self) -> HTTPResponse:
        line = self._route.pool.take()
        response = None if line is None else self._try_used(line)
        if response is None:
            response = self._exchange(self._route.dialer.dial(self._patience))
        self._message = b""
        is_grpc = response.getheader("Content-Type", "").startswith(wire.CONTENT_TYPE)
        if "grpc-status" in response.headers or (response.status == 200 and is_grpc):
            return response
        raise self._refusal(response)

    def _try_used(self, line: Line) -> HTTPResponse | None:
        """None if the server has just dropped the line, and a second try can do no harm."""
        try:
            return self._exchange(line)
        except _BROKEN:
            only_reads = self._method.is_idempotent or self._method.descriptor.server_streaming
            if line.heard or not only_reads:
                raise
        line.close()
        return None

    def _exchange(self, line: Line) -> HTTPResponse:
        self._patience.line = line
        host, seconds = self._route.address.authority, self._patience.deadline - time.monotonic()
        request = wire.request(host, self._method.path, self._message, self._metadata, seconds)
        # A server that hangs up on a request may have said why.
        with contextlib.suppress(OSError):
            line.send(request, self._patience)
        return wire.await_response(line, self._patience)

    def _release_line(self, response: HTTPResponse) -> None:
        """The outcome is known, whatever becomes of the end of the reply."""
        with contextlib.suppress(AbandonedError, *_BROKEN):
            is_whole = not response.read(1) and response.isclosed()
            with self._handing_over:
                if is_whole and self._patience.line and not self._patience.is_cancelled:
                    self._route.pool.put(self._patience.line, response)
                    self._patience.line = None

    def _end(self, failure: errors.PegbarError | None) -> None:
        self._is_over, self._failure = True, failure
        with self._handing_over:
            line, self._patience.line = self._patience.line, None
        if line is not None:
            line.close()

    def _outcome(self, status: wire.Status) -> errors.PegbarError | None:
        if status.code == "OK":
            return None
        # A server that stops may also cancel a call.
        if status.code in ("CANCELLED", "UNAVAILABLE") and not status.reason:
            return self._lost(status.message or "it is stopping")
        return errors.from_status(*status, str(self._route.address))

    def _explain(self, error: Exception) -> errors.PegbarError:
        if isinstance(error, errors.PegbarError):
            return error
        if isinstance(error, AbandonedError) or self._patience.is_cancelled:
            code = "CANCELLED" if self._patience.is_cancelled else error.args[0]
            return errors.from_status(code, "", "", str(self._route.address))
        if isinstance(error, DialError):
            return self._never_sent(str(error))
        # What answers next may be a relay with nothing behind it.
        self._route.dialer.is_greeted = False
        return self._lost(describe(error))

    def _refusal(self, response: HTTPResponse) -> errors.PegbarError:
        """For an answer in plain HTTP, from the server, a gateway before it or something else."""
        body = b""
        with contextlib.suppress(*_BROKEN):
            body = response.read(1024)
        address, cause = str(self._route.address), wire.summary(response, body)
        if response.status in _REFUSALS:
            message = f"the server at {address} refused the call ({cause})"
            return errors.from_status(*_REFUSALS[response.status], message, address)
        if response.status >= 500:
            return self._lost(cause)
        return self._never_sent(sentences.unreachable(address, f"no gRPC-Web there, but {cause}"))

    def _lost(self, cause: str) -> errors.UnreachableError:
        sentence = sentences.lost(str(self._route.address), cause)
        return errors.UnreachableError(sentence, "UNAVAILABLE")

    def _never_sent(self, sentence: str) -> errors.UnreachableError:
        advice = self._route.advice
        error = errors.UnreachableError(sentence + (advice and f". {advice}"), "UNAVAILABLE")
        error.connected = False
        return error
