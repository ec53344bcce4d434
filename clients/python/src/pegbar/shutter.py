"""Weighted poses around a frame, for motion blur."""

from __future__ import annotations

from dataclasses import dataclass

from pegbar import _enums
from pegbar._arrays import Float32Array, Float64Array
from pegbar.poses import Poses
from pegbar.v1 import pose_pb2


@dataclass(frozen=True)
class Shutter:
    """When a camera takes in light around a frame, and how much.

    Attributes:
        angle_degrees: How long it is open. 360 is a whole frame.
        phase_degrees: Where the middle of that time lies. Half the angle opens it on the frame.
        shape: How the light rises and falls: "box", "triangle", "trapezoid" or "cosine".
        sample_count: At most 256.
    """

    angle_degrees: float = 180
    phase_degrees: float = 0
    shape: str = "box"
    sample_count: int = 8


@dataclass(frozen=True, eq=False)
class ShutterSamples(Poses):
    """All the samples of the first time, then those of the next.

    Attributes:
        offsets: For each sample of a time, how many frames after that time it lies.
        weights: Likewise, its share of the light. They add up to 1.
    """

    offsets: Float64Array
    weights: Float64Array

    def by_time(self) -> Float32Array:
        """`values` as [time, sample, ...]."""
        count = len(self.weights)
        return self.values.reshape(len(self) // max(count, 1), count, *self.layout.shape)


def encode_shutter(value: Shutter) -> pose_pb2.Shutter:
    """The message for a shutter."""
    return pose_pb2.Shutter(
        angle_degrees=value.angle_degrees,
        phase_degrees=value.phase_degrees,
        shape=_enums.SHUTTER_SHAPE.number(value.shape),
        sample_count=value.sample_count,
    )
