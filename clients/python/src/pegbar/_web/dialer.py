"""Opens connections to a server's HTTP port, and finds out why one cannot be had."""

from __future__ import annotations

import contextlib
import math
import socket
import ssl
import threading
import time
from http.client import HTTPException, IncompleteRead, RemoteDisconnected
from typing import Any

from pegbar import _connection_errors as sentences
from pegbar import _methods
from pegbar._addresses import HttpAddress, Proxy
from pegbar._files import FilePath, read_certificates
from pegbar._web import wire
from pegbar._web.line import Line, Patience
from pegbar.errors import InvalidFileError

_CONNECT_SECONDS = 20
# OpenSSL's codes for a certificate that is for another name, and for another IP address.
_WRONG_HOST = (62, 64)


class DialError(Exception):
    """No connection was made. Its argument is the sentence that says why."""


class Dialer:
    """Thread-safe. With `is_guess`, nobody named the port, and it must show that it is Pegbar's.

    Attributes:
        is_greeted: The port is known to speak HTTP. Until then, each new connection first asks for
            a page. So a port that does not gets no call, and leaves no change in doubt.
    """

    def __init__(
        self, address: HttpAddress, proxy: Proxy | None, ca_file: FilePath | None, *, is_guess: bool
    ) -> None:
        self.is_greeted = False
        self._is_guess = is_guess
        self._address = address
        self._proxy = proxy
        self._ca_file = ca_file
        self._tls = _tls_context(ca_file, "http/1.1") if address.uses_tls else None
        # Of a name's addresses, the one to try first. Windows takes seconds to give up on another.
        self._last_peer: Any = None

    def dial(self, patience: Patience) -> Line:
        """A line that is ready for a request."""
        patience.step_deadline = time.monotonic() + _CONNECT_SECONDS
        try:
            line = self._open(patience)
            if not self.is_greeted and not self._greet(line, patience):
                line.close()
                line = self._open(patience)
            return line
        finally:
            patience.step_deadline = math.inf

    def _open(self, patience: Patience) -> Line:
        try:
            line = self._reach(patience)
        except (OSError, HTTPException) as error:
            through = f"the proxy at {self._proxy.address}: " if self._proxy else ""
            cause = through + describe(error)
            raise DialError(sentences.unreachable(str(self._address), cause)) from None
        if self._tls is not None:
            try:
                line.secure(self._tls, self._address.host, patience)
            except OSError as error:
                line.close()
                raise DialError(self._explain_handshake(error, patience)) from None
        return line

    def _reach(self, patience: Patience) -> Line:
        """Connects to the server, or through the proxy."""
        if self._proxy is None:
            return self._connect(self._address, patience)
        line = self._connect(self._proxy.address, patience)
        headers = {"Host": self._address.authority}
        if self._proxy.authorization:
            headers["Proxy-Authorization"] = self._proxy.authorization
        line.send(wire.head("CONNECT", self._address.authority, headers), patience)
        with wire.await_response(line, patience) as response:
            if response.status // 100 != 2:
                raise HTTPException(f"it answered {response.status} {response.reason}")
        return line

    def _connect(self, address: HttpAddress, patience: Patience) -> Line:
        failure = OSError("the name has no address")
        found = sorted(_resolve(address, patience), key=lambda each: each[4] != self._last_peer)
        for tried, (family, _, _, _, peer) in enumerate(found):
            # An address that is silent leaves time for the others.
            end, now = patience.step_deadline, time.monotonic()
            patience.step_deadline = now + (end - now) / (len(found) - tried)
            try:
                patience.line = line = Line(family)
                line.connect(peer, patience)
            except OSError as error:
                failure = error
            else:
                self._last_peer = peer
                return line
            finally:
                patience.step_deadline = end
        raise failure

    def _greet(self, line: Line, patience: Patience) -> bool:
        """Returns whether the line can be used again."""
        try:
            line.send(self._greeting(), patience)
            with wire.await_response(line, patience) as response:
                body = response.read(1024)
                is_reusable = response.isclosed() and not response.will_close
        except (OSError, HTTPException) as error:
            line.close()
            raise DialError(self._explain_greeting(error, line.heard, patience)) from None
        # Another program on that port must get neither the token nor the work.
        if self._is_guess and wire.REASON.encode() not in body:
            cause = f"no gRPC-Web of Pegbar's there, but {wire.summary(response, body)}"
            raise DialError(sentences.unreachable(str(self._address), cause))
        self.is_greeted = True
        return is_reusable

    def _greeting(self) -> bytes:
        headers = {"Host": self._address.authority}
        if not self._is_guess:
            return wire.head("GET", "/healthz", headers)
        # A call without a message, which the server refuses with a reason before it runs.
        headers |= {"Content-Type": wire.CONTENT_TYPE, "Content-Length": "0"}
        return wire.head("POST", _methods.GET_CALLER.path, headers)

    def _explain_handshake(self, error: OSError, patience: Patience) -> str:
        address = str(self._address)
        if isinstance(error, ssl.SSLCertVerificationError):
            if error.verify_code in _WRONG_HOST:
                return sentences.wrong_host(address)
            return sentences.not_trusted(address, error.verify_message)
        if isinstance(error, TimeoutError):
            return sentences.unreachable(address, describe(error))
        if self._speaks_http2(patience):
            return sentences.is_grpc_port(address)
        return sentences.no_tls(self._address.authority, "write http:// and leave out")

    def _explain_greeting(self, error: Exception, heard: bytes, patience: Patience) -> str:
        address = str(self._address)
        # A gRPC server opens with HTTP/2's frame of settings.
        if heard[3:9] == b"\4\0\0\0\0\0" or self._speaks_http2(patience):
            return sentences.is_grpc_port(address)
        if isinstance(error, TimeoutError):
            return sentences.unreachable(address, describe(error))
        if self._tls is None and heard[:1] in (b"", b"\x15"):  # Nothing, or an alert of TLS.
            return sentences.hung_up(address, f"https://{self._address.authority}")
        return sentences.unreachable(address, "it does not answer in HTTP")

    def _speaks_http2(self, patience: Patience) -> bool:
        """Whether the same port, which has refused HTTP/1.1, agrees to HTTP/2 in TLS."""
        if self._tls is None:
            return False
        context = _tls_context(self._ca_file, "h2")
        try:
            with contextlib.closing(self._reach(patience)) as line:
                return line.secure(context, self._address.host, patience) == "h2"
        except (OSError, HTTPException):
            return False


def describe(error: Exception) -> str:
    """A few words on a failure of the network."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, (RemoteDisconnected, IncompleteRead)):
        return "it hung up"
    return str(error) if type(error) in (HTTPException, OSError) else "its reply is damaged"


def _tls_context(ca_file: FilePath | None, protocol: str) -> ssl.SSLContext:
    # Not create_default_context, which from Python 3.13 refuses authorities that gRPC takes.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.set_alpn_protocols([protocol])
    if not ca_file:
        context.load_default_certs()
        return context
    try:
        context.load_verify_locations(cadata=read_certificates(ca_file).decode("ascii", "ignore"))
    except ssl.SSLError:
        raise InvalidFileError(f'"{ca_file}" holds a damaged certificate') from None
    return context


def _resolve(address: HttpAddress, patience: Patience) -> list[Any]:
    """A name is looked up on another thread, as nothing can interrupt that."""
    place = address.host, address.port
    with contextlib.suppress(socket.gaierror):
        return socket.getaddrinfo(*place, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
    outcome: list[Any] = []
    is_done = threading.Event()

    def look_up() -> None:
        try:
            outcome.append(socket.getaddrinfo(*place, type=socket.SOCK_STREAM))
        except OSError as error:
            outcome.append(error)
        is_done.set()

    try:
        threading.Thread(target=look_up, name="pegbar name lookup", daemon=True).start()
    except RuntimeError:  # Python starts no thread as it exits.
        look_up()
    while not is_done.wait(patience.check()):
        pass
    if isinstance(outcome[0], OSError):
        raise outcome[0]
    return list(outcome[0])
