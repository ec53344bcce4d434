"""Finds few segments that follow samples of a motion."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pegbar.errors import LimitExceededError
from pegbar.script._easing import Array

_SAMPLES_PER_FRAME = 8
_FEWEST_SAMPLES = 32
_FINEST_STEP = 1 / 256
_MOST_FRAMES = 1_000_000
# A cubic passes through any four samples, so it takes more to show that it follows them.
_FEWEST_FOR_CUBIC = 6
_ROUNDING = 1e-7


@dataclass(frozen=True)
class Segment:
    """The way from one key to the next.

    Attributes:
        start: A frame.
        end: A later one.
        first: The value at `start`.
        last: The value at `end`.
        interpolation: As of a key.
        easing: Likewise.
        slopes: For a Bézier, its change in a frame at either end. Handles reach a third of the way.
    """

    start: float
    end: float
    first: Array
    last: Array
    interpolation: str
    easing: str = "auto"
    slopes: tuple[Array, Array] | None = None

    def until(self, end: float) -> Segment:
        """Its first part. An easing has no such parts, so it is squeezed instead."""
        length, change = self.end - self.start, self.last - self.first
        share = (end - self.start) / length
        if self.slopes is None:
            last = self.first + share * change if self.interpolation == "linear" else self.last
            return replace(self, end=end, last=last)
        leaving, arriving = (slope * length for slope in self.slopes)
        square, cube = 3 * change - 2 * leaving - arriving, leaving + arriving - 2 * change
        last = self.first + share * (leaving + share * (square + share * cube))
        slope = (leaving + share * (2 * square + 3 * share * cube)) / length
        return replace(self, end=end, last=last, slopes=(self.slopes[0], slope))


def sample_frames(start: float, end: float) -> Array:
    """Both ends, and between them all whole frames and even parts of them."""
    if end - start > _MOST_FRAMES:
        raise LimitExceededError(
            f"a move to be sampled lasts {end - start:g} frames; the most is {_MOST_FRAMES}"
        )
    step = 1 / _SAMPLES_PER_FRAME
    while step > _FINEST_STEP and end - start < _FEWEST_SAMPLES * step:
        step /= 2
    margin = _FINEST_STEP / 2
    inner = np.arange(math.ceil((start + margin) / step), (end - margin) / step) * step
    return np.concatenate([[start], inner, [end]])


def fit(frames: Array, values: Array, tolerance: float) -> Iterator[Segment]:
    """Segments within `tolerance` of [frame, component] values, each as long as can be found.

    They meet on whole frames, except where one frame holds more motion than a segment can.
    """

    def attempt(first: int, last: int) -> Segment | None:
        return _segment(frames[first : last + 1], values[first : last + 1], tolerance)

    final = len(frames) - 1
    if whole := attempt(0, final):
        yield whole
        return
    stops = np.append(np.flatnonzero(frames[:-1] % 1 == 0), final)
    first = 0
    while first < final:
        later = stops[np.searchsorted(stops, first, side="right") :]
        found = _longest(first, later, attempt)
        found = found or _longest(first, np.arange(first + 1, later[0]), attempt)
        assert found, "a line joins any two samples"
        first, segment = found
        yield segment


def _longest(
    first: int, lasts: NDArray[np.intp], attempt: Callable[[int, int], Segment | None]
) -> tuple[int, Segment] | None:
    """Doubles the length until it fails, and then halves the difference."""
    best = None
    good, bad = -1, len(lasts)
    while good + 1 < bad:
        trial = min(2 * good + 2, bad - 1) if bad == len(lasts) else (good + bad) // 2
        if segment := attempt(first, int(lasts[trial])):
            good, best = trial, (int(lasts[trial]), segment)
        else:
            bad = trial
    return best


def _segment(frames: Array, values: Array, tolerance: float) -> Segment | None:
    """A line where that is exact, else the best cubic, else a line that is near enough."""
    start, end, first, last = float(frames[0]), float(frames[-1]), values[0], values[-1]
    shares = (frames - start) / (end - start)
    bulge = values - first - np.outer(shares, last - first)
    # Keys hold float32, so large values cannot be followed as closely.
    allowed = max(tolerance, _ROUNDING * float(abs(values).max()))
    is_line = len(frames) == 2 or abs(bulge).max() <= _ROUNDING * abs(last - first).max() + 1e-12
    if is_line or (len(frames) < _FEWEST_FOR_CUBIC and _size(bulge) <= allowed):
        return Segment(start, end, first, last, "linear")
    if len(frames) < _FEWEST_FOR_CUBIC:
        return None
    # How the slope at each end, beyond the line's, bends the curve.
    bends = np.stack([shares * (1 - shares) ** 2, shares**2 * (shares - 1)], -1)
    extra = np.linalg.solve(bends.T @ bends, bends.T @ bulge)
    if _size(bulge - bends @ extra) > allowed:
        return None
    leaving, arriving = (extra + last - first) / (end - start)
    return Segment(start, end, first, last, "bezier", slopes=(leaving, arriving))


def _size(differences: Array) -> float:
    return float(np.linalg.norm(differences, axis=-1).max())
