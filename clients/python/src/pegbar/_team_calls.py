"""The calls for working beside others."""

from __future__ import annotations

import uuid
from typing import Callable

from pegbar import _methods, _sharing_messages
from pegbar.errors import InvalidValueError, LockLostError
from pegbar.locks import HeldLock
from pegbar.presence import OwnPresence
from pegbar.reader._state import State
from pegbar.selector import Names, names
from pegbar.team import Caller, Lock, Team
from pegbar.v1 import history_service_pb2, team_pb2, team_service_pb2
from pegbar.watch import Watch


class TeamCalls(State):
    """The methods of `Client` for watching, locks and presence."""

    def whoami(self) -> Caller:
        """Who the server takes this client for, with what roles, and the server's version."""
        reply = self._session.call(_methods.GET_CALLER, team_service_pb2.GetCallerRequest())
        grants = tuple(map(_sharing_messages.grant, reply.grants))
        return Caller(reply.user, grants, reply.token, reply.server_version)

    def get_team(self, data_block: str = "") -> Team:
        """Who is present and what is locked: on one data-block, or on all that may be read."""
        request = team_service_pb2.GetTeamRequest(
            data_block=self._id_of(data_block), library=self._session.library
        )
        reply = self._session.call(_methods.GET_TEAM, request)
        return _sharing_messages.team(reply.team, reply.revision)

    def watch(
        self,
        data_blocks: Names = (),
        *,
        libraries: Names = (),
        after_revision: int | None = None,
        history_id: str | None = None,
        without_dependencies: bool = False,
        without_changes: bool = False,
        with_team: bool = False,
        progress_seconds: float | None = None,
        max_lag: int = 0,
    ) -> Watch:
        """Follows commits. It returns once the watch stands, so none made after that is missed.

        Args:
            data_blocks: Only changes to these and all that they use.
            libraries: Only changes in these. With neither, all that the caller may read.
            after_revision: The last one that is known. None means the head.
            history_id: That of the watch that `after_revision` is from.
            without_dependencies: Leaves out what `data_blocks` use.
            without_changes: Each `Commit` has only its entry.
            with_team: Also gives a `Team`, at first and whenever it changes.
            progress_seconds: Also gives a `ProgressMark` when no commit came for this long.
            max_lag: Ends with `FellBehindError` when the head is more revisions ahead than this.
        """
        request = history_service_pb2.WatchRequest(
            data_blocks=names(data_blocks),
            libraries=names(libraries),
            after_revision=after_revision,
            history_id=history_id,
            without_dependencies=without_dependencies,
            without_changes=without_changes,
            with_team=with_team,
            progress_seconds=progress_seconds,
            max_lag=max_lag,
            library=self._session.library,
        )
        return Watch(self._session, request, with_marks=progress_seconds is not None)

    def lock(
        self,
        data_block: str,
        *,
        layer: str = "",
        slot: str = "",
        note: str = "",
        seconds: float = 60,
        on_lost: Callable[[LockLostError], object] | None = None,
    ) -> HeldLock:
        """Takes a lock, and renews it until it is released. Another's raises `LockedError`.

        Args:
            data_block: An address.
            layer: Only this layer, with its children.
            slot: Only this slot.
            note: For those whom it bars.
            seconds: How long it would outlast this program.
            on_lost: Called once, on any thread, if it is broken or cannot be renewed in time.
        """
        request = self._lock_request(data_block, layer, slot, note, _lease(seconds))
        return HeldLock(self._session, request, on_lost)

    def acquire_lock(
        self,
        data_block: str,
        *,
        layer: str = "",
        slot: str = "",
        note: str = "",
        seconds: float = 900,
    ) -> Lock:
        """Takes a lock that lasts for `seconds`, or renews this user's on the same thing."""
        request = self._lock_request(data_block, layer, slot, note, _lease(seconds))
        return _sharing_messages.lock(self._session.call(_methods.ACQUIRE_LOCK, request).lock)

    def release_lock(self, lock: Lock | str, *, force: bool = False) -> Lock | None:
        """Ends a lock, or returns None if it had ended. An admin may `force` another user's."""
        id = lock if isinstance(lock, str) else lock.id
        request = team_service_pb2.ReleaseLockRequest(lock=id, force=force)
        reply = self._session.call(_methods.RELEASE_LOCK, request)
        return _sharing_messages.lock(reply.lock) if reply.HasField("lock") else None

    def presence(
        self,
        data_block: str,
        *,
        program: str = "",
        playhead: float | None = None,
        selection: Names = (),
        seconds: float = 30,
    ) -> OwnPresence:
        """Shows others that this user has a data-block open, until it is closed.

        `selection` has paths or names of joints. `seconds` is how long it outlasts this program.
        """
        presence = team_pb2.Presence(
            id=uuid.uuid4().hex,
            data_block=data_block,
            program=program,
            playhead=playhead,
            selection=names(selection),
            library=self._session.library,
        )
        request = team_service_pb2.SetPresenceRequest(presence=presence, seconds=_lease(seconds))
        return OwnPresence(self._session, request)

    def _lock_request(
        self, data_block: str, layer: str, slot: str, note: str, seconds: float
    ) -> team_service_pb2.AcquireLockRequest:
        return team_service_pb2.AcquireLockRequest(
            data_block=data_block,
            layer=layer,
            slot=slot,
            note=note,
            seconds=seconds,
            library=self._session.library,
        )


def _lease(seconds: float) -> float:
    if not seconds > 0:
        raise InvalidValueError("a lock or a presence lasts for a time that is above 0")
    return seconds
