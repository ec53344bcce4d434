"""Decides whether a failed call is tried again, and when."""

from __future__ import annotations

import math
import random
import threading
import time

from pegbar.errors import (
    BusyError,
    CancelledError,
    InternalError,
    PegbarError,
    PermissionDeniedError,
    UnauthenticatedError,
    UnavailableError,
    UnreachableError,
)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0
# For this long after a failure to connect, a transport may report it again without having tried.
_RECONNECT_SECONDS = 0.7
# A stream that has lasted this long has recovered, even if it had nothing more to say.
_STEADY_SECONDS = 1.0
# A change may have been made in spite of these.
_DOUBTFUL = (UnavailableError, CancelledError, InternalError)
# These come before the server looks for the request id, so say nothing of an earlier try.
_TURNED_AWAY = (
    UnreachableError,
    BusyError,
    UnauthenticatedError,
    PermissionDeniedError,
)


class Contact:
    """What the clients over one connection know of it."""

    def __init__(self, retry_for: float) -> None:
        self.retry_for = retry_for
        self.was_reached = False
        self.was_missed = False
        self.closed = threading.Event()

    def patience(self) -> float:
        """Seconds to go on trying. A server that was never there is more likely a wrong address."""
        if self.was_reached:
            return self.retry_for
        was_missed, self.was_missed = self.was_missed, True
        return min(self.retry_for, _RECONNECT_SECONDS) if was_missed else 0

    def note(self, error: PegbarError) -> None:
        """Learns from a failure whether there is a server."""
        if error.connected if isinstance(error, UnreachableError) else error.reason:
            self.was_reached = True


class Attempts:
    """The tries of one call or stream. Setting `stop` cuts a pause short."""

    def __init__(
        self, contact: Contact, timeout: float | None = None, stop: threading.Event | None = None
    ) -> None:
        self._contact = contact
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self._stop = stop or contact.closed
        self._give_up: float | None = None
        self._pause = _FIRST_PAUSE
        self._first_reply: float | None = None

    def time_left(self) -> float | None:
        """Of the timeout, which all tries share."""
        return None if self._deadline == math.inf else max(self._deadline - time.monotonic(), 0)

    def replied(self) -> None:
        """Notes a stream's reply. One that fails right after each first reply has not recovered."""
        self._contact.was_reached = True
        if self._first_reply is None:
            self._first_reply = time.monotonic()
        else:
            self._first_reply = -math.inf

    def wait_or_raise(self, error: PegbarError) -> None:
        """Returns when it is time for the next try, or raises if there is to be none."""
        self._contact.note(error)
        if not isinstance(error, (UnreachableError, UnavailableError, BusyError)):
            raise error
        now = time.monotonic()
        first_reply, self._first_reply = self._first_reply, None
        has_recovered = first_reply is not None and now - first_reply >= _STEADY_SECONDS
        if self._give_up is None or has_recovered:
            self._give_up, self._pause = now + self._contact.patience(), _FIRST_PAUSE
        pause = min(self._pause * random.uniform(0.5, 1), self._give_up - now)
        if pause <= 0 or now + pause + _FIRST_PAUSE >= self._deadline:
            raise error
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        if self._stop.wait(pause):
            raise CancelledError(f"the call was cancelled while it waited to try again: {error}")


def leaves_doubt(error: PegbarError, was_in_doubt: bool) -> bool:
    """Whether a change may have been made, after one more try of it has failed."""
    if isinstance(error, UnreachableError) and error.connected:
        return True
    # From gRPC itself or a proxy, these may come after the server's work.
    if error.code in ("UNKNOWN", "INTERNAL"):
        return True
    if isinstance(error, _DOUBTFUL):
        # Without a code, the client refused to send it.
        return was_in_doubt or bool(error.code)
    return was_in_doubt and isinstance(error, _TURNED_AWAY)
