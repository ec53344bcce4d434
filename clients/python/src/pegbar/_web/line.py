"""A socket whose waits end at a deadline, or when another thread says so."""

from __future__ import annotations

import contextlib
import errno
import io
import math
import os
import selectors
import socket
import ssl
import threading
import time
from typing import Any, Callable, TypeVar

Result = TypeVar("Result")

# Not every system wakes a thread whose socket is shut down, or delivers Ctrl-C to one that waits.
LONGEST_WAIT = 0.25

# A call notices a server that has gone without a word. Systems have different ones of these.
_TCP_OPTIONS = {
    "TCP_NODELAY": 1,
    "TCP_KEEPIDLE": 20,
    "TCP_KEEPALIVE": 20,
    "TCP_KEEPINTVL": 5,
    "TCP_KEEPCNT": 4,
    "TCP_USER_TIMEOUT": 40_000,
}


class AbandonedError(Exception):
    """A call has been given up. Its argument is the name of a gRPC status code."""


class Patience:
    """How long one call may wait.

    Attributes:
        deadline: That of the call, by `time.monotonic`.
        step_deadline: That of connecting, which is then a failure of the network.
        line: The one in use, which a cancellation cuts.
    """

    def __init__(self, timeout: float | None) -> None:
        self.deadline = math.inf if timeout is None else time.monotonic() + timeout
        self.step_deadline = math.inf
        self.is_cancelled = False
        self.line: Line | None = None

    def check(self) -> float:
        """Seconds to wait before asking again. Raises if there are none."""
        now = time.monotonic()
        if self.is_cancelled:
            raise AbandonedError("CANCELLED")
        if now >= self.deadline:
            raise AbandonedError("DEADLINE_EXCEEDED")
        if now >= self.step_deadline:
            raise TimeoutError(errno.ETIMEDOUT, "Connection timed out")
        return min(LONGEST_WAIT, self.deadline - now)

    def cancel(self) -> None:
        """Ends the call, from any thread."""
        self.is_cancelled = True
        if (line := self.line) is not None:
            line.cut()


class Line:
    """One TCP connection, for one call at a time. Only `cut` may be called from another thread.

    Attributes:
        heard: The first bytes that have come since the last `send`.
    """

    def __init__(self, family: int) -> None:
        self.heard = b""
        # Closing waits for these, or a thread might use a number that is another file's by then.
        self._in_use = threading.RLock()
        self._closing = threading.RLock()
        self._socket = socket.socket(family, socket.SOCK_STREAM)

    def __del__(self) -> None:
        if hasattr(self, "_socket"):
            self._socket.close()

    def connect(self, address: Any, patience: Patience) -> None:
        """`address` is one that `getaddrinfo` gave."""
        with self._in_use:
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name, value in _TCP_OPTIONS.items():
                with contextlib.suppress(AttributeError, OSError):
                    self._socket.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
            self._socket.setblocking(False)
            with contextlib.suppress(BlockingIOError):
                self._socket.connect(address)
        self._patiently(patience, self._finish_connecting)

    def secure(self, context: ssl.SSLContext, host: str, patience: Patience) -> str | None:
        """Starts TLS. Returns the protocol that the server chose."""
        with self._in_use, self._closing:
            self._socket = secured = context.wrap_socket(
                self._socket, server_hostname=host, do_handshake_on_connect=False
            )
        self._patiently(patience, secured.do_handshake)
        return secured.selected_alpn_protocol()

    def send(self, data: bytes, patience: Patience) -> None:
        """Sends all of it."""
        self.heard = b""
        rest = memoryview(data)
        while rest:
            rest = rest[self._patiently(patience, self._socket.send, rest) :]

    def receive(self, buffer: Any, patience: Patience) -> int:
        """Waits for some bytes, and returns their count, or 0 at the end."""
        count = self._patiently(patience, self._socket.recv_into, buffer)
        self.heard = self.heard or bytes(buffer[: min(count, 16)])
        return count

    def is_quiet(self) -> bool:
        """Whether it is open, and the other end has neither spoken nor hung up."""
        try:
            self._socket.setblocking(False)
            self._socket.recv(1)
        except OSError as error:
            return isinstance(error, (BlockingIOError, ssl.SSLWantReadError))
        return False

    def cut(self) -> None:
        """Wakes a thread that waits, and closes."""
        with self._closing, contextlib.suppress(OSError):
            # That of an SSLSocket would turn TLS off beneath the other thread.
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)
        self.close()

    def close(self) -> None:
        """Closes it in this process."""
        with self._in_use, self._closing:
            self._socket.close()

    def _finish_connecting(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_WRITE)
            if not selector.select(self._socket.gettimeout()):
                raise socket.timeout
        if code := self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise OSError(code, os.strerror(code))

    def _patiently(self, patience: Patience, act: Callable[..., Result], *arguments: Any) -> Result:
        while True:
            with self._in_use:
                self._socket.settimeout(patience.check())
                try:
                    return act(*arguments)
                except socket.timeout as error:
                    if error.errno:  # The system's own, for a peer that has gone.
                        raise


class Incoming(io.RawIOBase):
    """What one call reads of a line, in the form that `http.client` wants. It closes nothing."""

    def __init__(self, line: Line, patience: Patience) -> None:
        self._line = line
        self._patience = patience

    def makefile(self, mode: str) -> io.BufferedReader:
        """As a socket's."""
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._line.receive(buffer, self._patience)
