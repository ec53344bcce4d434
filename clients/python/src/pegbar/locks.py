"""A lock that is kept for as long as it is needed."""

from __future__ import annotations

import threading
import time
from contextlib import suppress
from typing import Callable

from pegbar import _methods, _sharing_messages
from pegbar._session import Session
from pegbar.errors import (
    LockLostError,
    NotFoundError,
    PegbarError,
    PermissionDeniedError,
    UnauthenticatedError,
)
from pegbar.v1.team_service_pb2 import AcquireLockRequest, ReleaseLockRequest

_RENEWALS_IN_LEASE = 3
# The pause after a failed renewal, and the least time that a call is given.
_MOMENT = 1.0
# Seconds by which this computer's clock may differ from the server's.
_SKEW = 300.0


class HeldLock:
    """A lock that a thread renews until it is released. Made by `Client.lock`.

    As a context manager it releases at the end, and raises `LockLostError` there if the lock did
    not last, unless the block raised.

    Attributes:
        lock: As it was last renewed.
        revision: No other user has changed what it covers since this one, unless it is `lost`.
    """

    def __init__(
        self,
        session: Session,
        request: AcquireLockRequest,
        on_lost: Callable[[LockLostError], object] | None,
    ) -> None:
        self._session = session
        self._seconds = request.seconds
        self._on_lost = on_lost
        self._mutex = threading.Lock()
        self._loss: LockLostError | None = None
        self._released = threading.Event()
        self._expiry = time.monotonic() + self._seconds
        reply = session.call(_methods.ACQUIRE_LOCK, request)
        self.lock = _sharing_messages.lock(reply.lock)
        self.revision = reply.revision
        # The user had it already, for longer than this lease and any doubt about the clocks.
        self._is_borrowed = reply.lock.expire_time.seconds > time.time() + self._seconds + _SKEW
        threading.Thread(target=self._keep, name="pegbar lock", daemon=True).start()

    def __enter__(self) -> HeldLock:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        try:
            if kind is None and not self._released.is_set():
                self.check()
        finally:
            with suppress(PegbarError):  # It then expires.
                self.release()

    @property
    def lost(self) -> bool:
        """Whether it is known to be broken, or could not be renewed in time. Makes no call."""
        return self._loss is not None

    def check(self) -> None:
        """Renews it now, and raises `LockLostError` if it is no longer held."""
        if self._released.is_set():
            raise LockLostError(f"the lock on {self.lock.description} has been released")
        if self._loss is None:
            self._renew()
        if self._loss is not None:
            raise self._loss

    def release(self) -> None:
        """Ends the lock, unless the user already had it for much longer."""
        with self._mutex:
            is_held = not (self._released.is_set() or self.lost)
            self._released.set()
        if is_held and not self._is_borrowed:
            request = ReleaseLockRequest(lock=self.lock.id)
            self._session.call(_methods.RELEASE_LOCK, request, timeout=self._time_left())

    def _time_left(self) -> float:
        return max(self._expiry - time.monotonic(), _MOMENT)

    def _keep(self) -> None:
        pause = interval = self._seconds / _RENEWALS_IN_LEASE
        while not (self._released.wait(pause) or self.lost):
            try:
                self._renew()
                pause = interval
            except PegbarError:
                pause = min(interval, _MOMENT)

    def _renew(self) -> None:
        request = AcquireLockRequest(renew=self.lock.id, seconds=self._seconds)
        start = time.monotonic()
        try:
            reply = self._session.call(
                _methods.ACQUIRE_LOCK, request, timeout=self._time_left(), stop=self._released
            )
        except PegbarError as error:
            is_final = isinstance(
                error, (NotFoundError, UnauthenticatedError, PermissionDeniedError)
            )
            is_late = time.monotonic() >= self._expiry
            if not (is_final or is_late or self._session.contact.closed.is_set()):
                raise
            self._lose(LockLostError(f"lost the lock on {self.lock.description}: {error}"))
        else:
            self._expiry = start + self._seconds
            self.lock = _sharing_messages.lock(reply.lock)

    def _lose(self, loss: LockLostError) -> None:
        with self._mutex:
            if self._released.is_set() or self.lost:
                return
            self._loss = loss
        if self._on_lost:
            self._on_lost(loss)
