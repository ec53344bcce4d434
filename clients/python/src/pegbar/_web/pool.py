"""Keeps connections between calls."""

from __future__ import annotations

import os
import re
import threading
import time
from http.client import HTTPResponse
from typing import NamedTuple

from pegbar._web.line import Line

_MOST_IDLE = 8
# Seconds for which a server keeps an idle connection, unless it says.
_USUAL_KEEP_ALIVE = 2


class _Idle(NamedTuple):
    line: Line
    expiry: float
    process: int


class Pool:
    """Idle lines. One is dropped well before the server would drop it. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Idle] = []
        self._is_closed = False

    def take(self) -> Line | None:
        """The one used last, of those that are still good."""
        while True:
            with self._lock:
                if not self._idle:
                    return None
                line, expiry, process = self._idle.pop()
            # After a fork it is the parent's.
            if process == os.getpid() and time.monotonic() < expiry and line.is_quiet():
                return line
            line.close()

    def put(self, line: Line, response: HTTPResponse) -> None:
        """Keeps a line that has had all of `response`, or closes it."""
        said = re.search(r"timeout=(\d{1,9})", response.getheader("Keep-Alive", ""))
        expiry = time.monotonic() + (int(said[1]) if said else _USUAL_KEEP_ALIVE) / 2
        with self._lock:
            if not (self._is_closed or response.will_close) and len(self._idle) < _MOST_IDLE:
                self._idle.append(_Idle(line, expiry, os.getpid()))
                return
        line.close()

    def close(self) -> None:
        """Closes the lines, and keeps no more."""
        with self._lock:
            self._is_closed = True
            idle, self._idle = self._idle, []
        for each in idle:
            each.line.close()
