"""Reads the replies of StreamPoses in place. Protobuf would copy each one's poses twice."""

from __future__ import annotations

from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from pegbar import _methods, _packed
from pegbar.transport import Method
from pegbar.v1.evaluation_service_pb2 import StreamPosesResponse
from pegbar.v1.pose_pb2 import Poses


class Run(NamedTuple):
    """The bytes of some poses, as views of a reply. They need not be aligned."""

    frames: memoryview
    values: memoryview

    @property
    def length(self) -> int:
        """Its count of poses."""
        return len(self.frames) // 8

    def last(self, count: int) -> Run:
        """Its last `count` poses, of which there is at least one."""
        size = len(self.values) // self.length
        return Run(self.frames[-8 * count :], self.values[len(self.values) - size * count :])


class _Reply:
    @staticmethod
    def FromString(data: bytes) -> Run | StreamPosesResponse:  # noqa: N802 - as a message's
        try:
            poses = _packed.spans(data).get(StreamPosesResponse.POSES_FIELD_NUMBER)
            if poses is None:
                return StreamPosesResponse.FromString(data)
            spans, none = _packed.spans(poses), poses[:0]
        except IndexError:
            raise DecodeError("a run of poses is cut short") from None
        frames = spans.get(Poses.FRAMES_FIELD_NUMBER, none)
        return Run(frames, spans.get(Poses.VALUES_FIELD_NUMBER, none))


# Its first reply is a StreamPosesResponse, and each other is a `Run`.
STREAM_RUNS: Method[Any] = Method(_methods.STREAM_POSES.descriptor, _Reply)
