"""Turns a file's own times, such as seconds or time codes, into frames."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from pegbar._rates import ntsc_rate
from pegbar.errors import InvalidFileError
from pegbar.v1 import time_pb2

Floats = NDArray[np.float64]

LAST_FRAME = 1e9
# In frames: a time this near to a whole frame is on it.
SNAP = 1e-4
# In frames: how long a baked jump takes, and the least room between baked keys.
INSTANT = 1e-3
_SAME_FRAME = 1e-6
_MOST_BAKED_FRAMES = 1_000_000


def frame_rate(frames_per_second: float) -> Fraction:
    """The exact rate that a number such as 23.976 or 29.97 stands for."""
    if not 1e-3 <= frames_per_second <= 1e6:
        raise InvalidFileError(f"its rate of {frames_per_second:g} frames a second is out of range")
    return ntsc_rate(frames_per_second) or Fraction(frames_per_second).limit_denominator(1001)


def union(runs: Iterable[Floats]) -> Floats:
    """All their times, ascending and each once."""
    return np.unique(np.concatenate([np.empty(0), *runs]))


@dataclass(frozen=True)
class Timeline:
    """A file's rate, and how many frames one unit of its time is."""

    rate: Fraction
    frames_per_unit: float

    @property
    def instant(self) -> float:
        """`INSTANT`, in the file's time."""
        return INSTANT / self.frames_per_unit

    def rate_message(self) -> time_pb2.FrameRate:
        """The rate as the API has it."""
        return time_pb2.FrameRate(numerator=self.rate.numerator, denominator=self.rate.denominator)

    def frames(self, times: Floats) -> Floats:
        """For ascending times. Rounding keeps no key off its whole frame, and parts no jump."""
        frames = times * self.frames_per_unit
        whole = np.round(frames)
        frames = np.where(np.abs(frames - whole) <= SNAP, whole, frames)
        is_apart = np.abs(np.diff(frames, prepend=-np.inf)) > _SAME_FRAME
        return frames[np.maximum.accumulate(np.arange(len(frames)) * is_apart)]

    def with_whole_frames(self, times: Floats) -> Floats:
        """Ascending times, and that of each whole frame between them that they lack."""
        frames = self.frames(times)
        if not frames[-1] - frames[0] <= _MOST_BAKED_FRAMES:
            raise InvalidFileError(
                f"frames {frames[0]:g} to {frames[-1]:g} would have to be baked, "
                f"which is more than {_MOST_BAKED_FRAMES:,}"
            )
        whole = np.arange(math.ceil(frames[0]), math.floor(frames[-1]) + 1, dtype=float)
        return union([times, np.setdiff1d(whole, frames) / self.frames_per_unit])
