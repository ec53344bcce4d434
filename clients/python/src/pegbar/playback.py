"""Plays clips one after another with fades, as a game does. Times are seconds."""

from __future__ import annotations

from dataclasses import dataclass

from pegbar import _encode, _enums, _methods, _strip_messages
from pegbar._conversation import Conversation
from pegbar._feed import Feed
from pegbar._session import Session
from pegbar.drafts import Edits, encode_draft
from pegbar.errors import CancelledError, InvalidValueError
from pegbar.poses import Layout, Poses, decode_arrays, decode_layout
from pegbar.strips import Placement
from pegbar.v1 import playback_service_pb2, pose_pb2
from pegbar.v1.playback_service_pb2 import StreamPlaybackRequest


@dataclass(frozen=True)
class Cue:
    """A clip to play. It fades in over the mix as it stands, so it may interrupt another fade.

    Attributes:
        animation: An address.
        time: When it starts. None means 0 in a list, and in a stream now.
        fade: How long it takes to fade in. 0 is a cut.
        fade_shape: As in `Fade`.
        speed: 2 is twice as fast.
        loop: Otherwise it holds its last pose.
        source_range: The frames to play, as (first, last). None means its key range.
        named_range: Instead of `source_range`.
        placement: Where the motion takes place.
    """

    animation: str
    time: float | None = None
    fade: float = 0
    fade_shape: str = "linear"
    speed: float = 1
    loop: bool = False
    source_range: tuple[float, float] | None = None
    named_range: str = ""
    placement: Placement | None = None


@dataclass(frozen=True, eq=False)
class PlaybackPose(Poses):
    """The one pose of a playback at `time`."""

    time: float


class PlaybackStream(Feed[PlaybackPose]):
    """A playback that takes cues as they come, and follows the head of the library.

    On the caller's clock, ask for each pose with `pose_at`. In real time, iterate or call `next`;
    a slow reader skips to the latest pose. A cue that the server refuses ends the stream, and
    reading then raises the error. So does a lost connection, as the server holds the mix. One
    thread may read while others play or close. Close it, or use a `with` block.
    """

    def __init__(
        self,
        session: Session,
        query: pose_pb2.PoseQuery,
        poses_per_second: float,
        cue: Cue | str | None,
        draft: Edits | None,
    ) -> None:
        super().__init__("playback")
        self._contact = session.contact
        self._is_real_time = poses_per_second != 0
        self._waiting: PlaybackPose | None = None
        self._received = 0
        self._asked = 0
        first = StreamPlaybackRequest(
            query=query,
            poses_per_second=poses_per_second,
            cue=None if cue is None else encode_cue(cue),
            library=session.library,
            draft=None if draft is None else encode_draft(draft),
        )
        self._call = Conversation(session, _methods.STREAM_PLAYBACK, first)
        self._start()

    def play(self, cue: Cue | str) -> None:
        """Starts a cue, or cuts to an Animation, without waiting."""
        self._call.send(StreamPlaybackRequest(cue=encode_cue(cue)))

    def preview(self, draft: Edits | None) -> None:
        """Applies edits, as they stand now, to all later poses, without waiting.

        A draft that cannot be applied ends the stream. None, or its commit, ends the preview.
        """
        self._call.send(StreamPlaybackRequest(draft=encode_draft(draft)))

    def pose_at(self, time: float) -> PlaybackPose:
        """On the caller's clock: the pose at a time that is not before the latest started cue."""
        if self._is_real_time:
            raise InvalidValueError("the server keeps this playback's clock; use next()")
        with self._changed:
            self._call.send(StreamPlaybackRequest(time=time))
            # Counted, so that the reply to an interrupted call is not taken for this one's.
            self._asked += 1
            self._changed.wait_for(lambda: self._received >= self._asked or self._has_ended())
            if self._received < self._asked:
                self._waiting = None
            pose = self._take()
        if pose is None:
            raise CancelledError("the playback is closed")
        return pose

    def next(self, timeout: float | None = None) -> PlaybackPose | None:
        """In real time: the latest unread pose, or None after `timeout` seconds or once closed."""
        if not self._is_real_time:
            raise InvalidValueError("this playback is on your clock; use pose_at()")
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._has_ended(), timeout)
            return self._take()

    def _take(self) -> PlaybackPose | None:
        """The caller holds the lock."""
        if self._closed.is_set():
            return None
        pose, self._waiting = self._waiting, None
        if pose is None and self._failure is not None:
            raise self._failure
        return pose

    def _hang_up(self) -> None:
        self._call.end()

    def _take_in_replies(self) -> None:
        layout: Layout | None = None
        for reply in self._call.replies:
            self._contact.was_reached = True
            if layout is None or reply.HasField("layout"):
                layout = decode_layout(reply.layout)
            arrays = decode_arrays([reply.pose], layout)
            with self._changed:
                self._waiting = PlaybackPose(reply.revision, layout, *arrays, reply.time)
                self._received += 1
                self._changed.notify_all()


def encode_cue(value: Cue | str) -> playback_service_pb2.Cue:
    """The message for a cue, or for a cut to an Animation."""
    cue = Cue(value) if isinstance(value, str) else value
    if cue.source_range is not None and cue.named_range:
        raise InvalidValueError("give a cue either source_range or named_range")
    return playback_service_pb2.Cue(
        animation=cue.animation,
        time=cue.time,
        fade=cue.fade,
        fade_shape=_enums.FADE_SHAPE.number(cue.fade_shape),
        speed=cue.speed,
        loop=cue.loop,
        source_range=_encode.span(cue.source_range),
        named_range=cue.named_range or None,
        placement=_strip_messages.encode_placement(cue.placement),
    )
