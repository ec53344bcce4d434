"""Reads that evaluate."""

from __future__ import annotations

from collections.abc import Iterable

from pegbar import _methods, _packed
from pegbar._arrays import ArrayLike
from pegbar.errors import ReplyTooLargeError
from pegbar.playback import Cue, encode_cue
from pegbar.poses import (
    Poses,
    PoseStream,
    Progress,
    Times,
    decode_arrays,
    decode_layout,
    encode_query,
    encode_times,
    gather,
)
from pegbar.reader._state import State
from pegbar.selector import Names
from pegbar.v1 import (
    evaluation_service_pb2,
    playback_service_pb2,
    pose_pb2,
)


class PoseReads(State):
    """The methods of `Reader` for poses."""

    def evaluate(
        self,
        subject: str,
        frames: Times | None = None,
        *,
        seconds: Times | None = None,
        format: str = "world_matrices",
        targets: Names = (),
        subtrees: Names = (),
        slot: str = "",
        solo: Names = (),
        mute: Names = (),
        progress: Progress | None = None,
    ) -> Poses:
        """The poses of an Animation, an Object, a Collection or a Scene, however many.

        Args:
            subject: An address.
            frames: One frame, any sequence of them, or a `Range`.
            seconds: Instead of `frames`.
            format: One of those that `Poses` describes.
            targets: The joints or properties wanted, in this order. With neither these nor
                `subtrees`, it is all.
            subtrees: More that is wanted. Each is a joint or a data-block within the subject, such
                as "hero:hand.L" or "collection/props", with all that it holds or carries.
            slot: One of an Animation's slots, instead of all.
            solo: Play only these layers, with their children and within their parents, even if they
                are muted or not the chosen child. Like `mute`, it is for this call alone.
            mute: Leave out these layers, even if soloed.
            progress: Told the count of poses as they arrive.
        """
        query = encode_query(subject, format, targets, slot, solo, mute, subtrees)
        known = self._layouts.find(query)
        request = evaluation_service_pb2.EvaluateRequest(
            query=query,
            times=encode_times(frames, seconds),
            read=self._read,
            known_layout=known.fingerprint if known else 0,
        )
        try:
            reply = self._session.call(_methods.EVALUATE, request)
        except ReplyTooLargeError:
            stream = self._stream(query, request.times)
            # Without its names, a crowd's pose may fit in one reply.
            self._layouts.remember(query, stream.layout)
            return gather(stream, progress)
        layout = self._layouts.resolve(query, known, reply.layout)
        poses = Poses(reply.revision, layout, *decode_arrays([reply.poses], layout))
        if progress:
            progress(len(poses), len(poses))
        return poses

    def stream_poses(
        self,
        subject: str,
        frames: Times | None = None,
        *,
        seconds: Times | None = None,
        format: str = "world_matrices",
        targets: Names = (),
        subtrees: Names = (),
        slot: str = "",
        solo: Names = (),
        mute: Names = (),
    ) -> PoseStream:
        """What `evaluate` returns, in runs that need not fit in memory together."""
        query = encode_query(subject, format, targets, slot, solo, mute, subtrees)
        return self._stream(query, encode_times(frames, seconds))

    def evaluate_playback(
        self,
        cues: Iterable[Cue],
        seconds: ArrayLike,
        *,
        subject: str = "",
        format: str = "world_matrices",
        targets: Names = (),
        subtrees: Names = (),
        slot: str = "",
    ) -> Poses:
        """The poses at some times of up to 256 cues, which are in time order. Nothing is stored.

        `subject` is the Object to pose, or an Animation whose slots and rate are used: by default
        the first cue's. The other arguments are as in `evaluate`.
        """
        request = playback_service_pb2.EvaluatePlaybackRequest(
            query=encode_query(subject, format, targets, slot, (), (), subtrees),
            cues=map(encode_cue, cues),
            read=self._read,
        )
        _packed.write(request, "times", seconds, "<f8")
        reply = self._session.call(_methods.EVALUATE_PLAYBACK, request)
        layout = decode_layout(reply.layout)
        return Poses(reply.revision, layout, *decode_arrays([reply.poses], layout))

    def _stream(self, query: pose_pb2.PoseQuery, times: pose_pb2.Times) -> PoseStream:
        request = evaluation_service_pb2.StreamPosesRequest(
            query=query, times=times, read=self._read
        )
        return PoseStream(self._session, request)
