"""Shows others what this program has open."""

from __future__ import annotations

import threading
from contextlib import suppress

from pegbar import _methods
from pegbar._session import Session
from pegbar.drafts import Edits, encode_draft
from pegbar.errors import PegbarError
from pegbar.selector import Names, names
from pegbar.v1.team_service_pb2 import ClearPresenceRequest, GetTeamRequest, SetPresenceRequest

_RENEWALS_IN_LEASE = 3
# A presence that cannot be cleared expires, so closing does not wait long.
_CLOSING_SECONDS = 5


class OwnPresence:
    """A presence that a thread keeps alive until it is closed. Made by `Client.presence`.

    Changes never wait: the thread sends the latest state, and leaves out those between. Any thread
    may make them. Close it, or use a `with` block.

    Attributes:
        id: That of the `Presence` that others see.
        error: Why the last state could not be shown, or None. The thread goes on trying.
    """

    def __init__(self, session: Session, request: SetPresenceRequest) -> None:
        self._session = session
        self._request = request
        self._changed = threading.Condition()
        self._is_stale = False
        self._closed = threading.Event()
        self.id = request.presence.id
        self.error: PegbarError | None = None
        session.call(_methods.SET_PRESENCE, request)
        self._follow_renames()
        self._thread = threading.Thread(target=self._keep, name="pegbar presence", daemon=True)
        self._thread.start()

    def __enter__(self) -> OwnPresence:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def update(self, *, playhead: float | None = None, selection: Names | None = None) -> None:
        """Changes what is not None."""
        with self._changed:
            if playhead is not None:
                self._request.presence.playhead = playhead
            if selection is not None:
                self._request.presence.selection[:] = names(selection)
            self._is_stale = True
            self._changed.notify()

    def preview(self, draft: Edits | None) -> None:
        """Shares edits as they stand now, or with None stops that."""
        edits = encode_draft(draft).edits
        with self._changed:
            self._request.presence.ClearField("draft")
            self._request.presence.draft.extend(edits)
            self._is_stale = True
            self._changed.notify()

    def close(self) -> None:
        """Takes the presence away."""
        with self._changed:
            self._closed.set()
            self._changed.notify()
        self._thread.join(_CLOSING_SECONDS)

    def _follow_renames(self) -> None:
        own = self._request.presence
        request = GetTeamRequest(data_block=own.data_block, library=own.library)
        for shown in self._session.call(_methods.GET_TEAM, request).team.presences:
            if shown.id == self.id:
                own.data_block = shown.data_block

    def _keep(self) -> None:
        while (request := self._next_request()) is not None:
            try:
                self._session.call(
                    _methods.SET_PRESENCE, request, timeout=request.seconds, stop=self._closed
                )
                self.error = None
            except PegbarError as error:
                self.error = error
        with suppress(PegbarError):
            clear = ClearPresenceRequest(presence=self.id)
            self._session.call(_methods.CLEAR_PRESENCE, clear, timeout=_CLOSING_SECONDS)

    def _next_request(self) -> SetPresenceRequest | None:
        with self._changed:
            self._changed.wait_for(
                lambda: self._is_stale or self._closed.is_set(),
                self._request.seconds / _RENEWALS_IN_LEASE,
            )
            if self._closed.is_set() or self._session.contact.closed.is_set():
                return None
            self._is_stale = False
            request = SetPresenceRequest()
            request.CopyFrom(self._request)
            return request
