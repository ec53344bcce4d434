"""Ghosts: the poses around a playhead, kept up to date by the server."""

from __future__ import annotations

from dataclasses import dataclass

from pegbar import _enums, _methods
from pegbar._conversation import Conversation
from pegbar._feed import Feed
from pegbar._retry import Attempts
from pegbar._session import Session
from pegbar.drafts import Edits, encode_draft
from pegbar.errors import PegbarError
from pegbar.poses import Layout, Poses, decode_arrays, decode_layout
from pegbar.selector import Names, names
from pegbar.v1 import ghost_pb2, pose_pb2, view_pb2
from pegbar.v1.ghost_service_pb2 import StreamGhostsRequest, StreamGhostsResponse


@dataclass(frozen=True, eq=False)
class Ghosts(Poses):
    """One set of ghosts in frame order, without the playhead's own frame."""

    playhead: float


class GhostStream(Feed[Ghosts]):
    """Sets of ghosts: one at first, then one whenever the query or anyone's commit changes them.

    The server is asked for a set only when the reader is, so a slow reader skips to the latest
    state. It resumes by itself, with a set. One thread may read while others steer or close. Close
    it, or use a `with` block.
    """

    def __init__(self, session: Session, query: ghost_pb2.GhostQuery, draft: Edits | None) -> None:
        super().__init__("stream of ghosts")
        self._session = session
        self._query = query
        self._draft = encode_draft(draft)
        self._waiting: tuple[int, Ghosts] | None = None
        self._unacknowledged = 0
        self._call = self._open()
        self._start()

    def next(self, timeout: float | None = None) -> Ghosts | None:
        """The next set, or None after `timeout` seconds or once closed. A timeout of 0 polls.

        Raises what ended the stream, such as `NotFoundError` if its subject was deleted.
        """
        with self._changed:
            if self._unacknowledged:
                self._call.send(StreamGhostsRequest(acknowledged_set=self._unacknowledged))
                self._unacknowledged = 0
            self._changed.wait_for(lambda: self._waiting or self._has_ended(), timeout)
            if self._closed.is_set():
                return None
            if self._waiting is not None:
                (self._unacknowledged, ghosts), self._waiting = self._waiting, None
                return ghosts
            if self._failure is not None:
                raise self._failure
            return None

    def move(self, playhead: float) -> None:
        """Moves the playhead, without waiting."""
        with self._changed:
            self._query.playhead = playhead
            self._call.send(StreamGhostsRequest(playhead=playhead))

    def preview(self, draft: Edits | None) -> None:
        """Applies edits, as they stand now, to all later sets, without waiting. None ends that.

        A draft that cannot be applied ends the stream.
        """
        message = encode_draft(draft)
        with self._changed:
            self._draft = message
            self._call.send(StreamGhostsRequest(draft=message))

    def change(
        self,
        *,
        subject: str | None = None,
        playhead: float | None = None,
        before: int | None = None,
        after: int | None = None,
        step: float | None = None,
        keys_only: bool | None = None,
        format: str | None = None,
        targets: Names | None = None,
        slot: str | None = None,
        solo: Names | None = None,
        mute: Names | None = None,
    ) -> None:
        """Changes the parts of the query that are not None, without waiting."""
        with self._changed:
            old = self._query
            pose = pose_pb2.PoseQuery(
                subject=old.pose.subject if subject is None else subject,
                slot=old.pose.slot if slot is None else slot,
                format=old.pose.format if format is None else _enums.POSE_FORMAT.number(format),
                targets=old.pose.targets if targets is None else names(targets),
                view=view_pb2.View(
                    solo_layers=old.pose.view.solo_layers if solo is None else names(solo),
                    muted_layers=old.pose.view.muted_layers if mute is None else names(mute),
                ),
            )
            self._query = ghost_pb2.GhostQuery(
                pose=pose,
                playhead=old.playhead if playhead is None else playhead,
                before=old.before if before is None else before,
                after=old.after if after is None else after,
                step=old.step if step is None else step,
                keys_only=old.keys_only if keys_only is None else keys_only,
            )
            self._call.send(StreamGhostsRequest(query=self._query))

    def _open(self) -> Conversation[StreamGhostsResponse]:
        first = StreamGhostsRequest(
            query=self._query,
            draft=self._draft if self._draft.edits else None,
            acknowledged_set=0,
            library=self._session.library,
        )
        return Conversation(self._session, _methods.STREAM_GHOSTS, first)

    def _hang_up(self) -> None:
        self._call.end()

    def _take_in_replies(self) -> None:
        attempts = Attempts(self._session.contact, stop=self._closed)
        while True:
            try:
                self._take_in_sets(attempts)
                return
            except PegbarError as error:
                self._call.end()
                attempts.wait_or_raise(error)
            with self._changed:
                if self._closed.is_set():
                    return
                # The new call counts its sets from 1 again.
                self._waiting = self._waiting and (0, self._waiting[1])
                self._unacknowledged = 0
                self._call = self._open()

    def _take_in_sets(self, attempts: Attempts) -> None:
        layout: Layout | None = None
        parts = []
        for reply in self._call.replies:
            attempts.replied()
            if layout is None or reply.HasField("layout"):
                layout = decode_layout(reply.layout)
            parts.append(reply.ghosts)
            if reply.continued:
                continue
            ghosts = Ghosts(reply.revision, layout, *decode_arrays(parts, layout), reply.playhead)
            parts = []
            with self._changed:
                self._waiting = (reply.set_number, ghosts)
                self._changed.notify_all()
