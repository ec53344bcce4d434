"""Cubic curves for authoring the demo, and their conversion to Bézier keys."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pegbar.edit import Edit

FRAMES_PER_SECOND = 30
GRAVITY = 9.81 / FRAMES_PER_SECOND**2  # In metres a frame squared.

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Curve:
    """Cubic segments, from values and the slopes into and out of each key, all [key, component]."""

    frames: Array
    values: Array
    slopes_in: Array
    slopes_out: Array

    def __call__(self, frames: ArrayLike) -> Array:
        """The values [frame, component], held beyond the ends."""
        at = np.clip(np.asarray(frames, float), self.frames[0], self.frames[-1])
        key = np.minimum(np.searchsorted(self.frames, at, "right"), len(self.frames) - 1) - 1
        length = np.diff(self.frames)[key, None]
        u = (at - self.frames[key])[:, None] / length
        rise = self.values[key + 1] - self.values[key]
        bend = (1 - u) * (self.slopes_out[key] * length - rise)
        bend -= u * (self.slopes_in[key + 1] * length - rise)
        return np.asarray(self.values[key] + u * rise + u * (1 - u) * bend)

    def write(self, edit: Edit, animation: str, path: str) -> None:
        """Keys it. A Bézier segment whose handles reach a third of the way is the same cubic."""
        gaps = np.diff(self.frames)[:, None] / 3
        left, right = -np.vstack([gaps[:1], gaps]), np.vstack([gaps, gaps[-1:]])
        types = np.where((self.slopes_in == self.slopes_out).all(axis=1), "aligned", "free")
        edit.set_keys(
            animation,
            path,
            self.frames,
            self.values,
            interpolations="bezier",
            left_types=types,
            right_types=types,
            left_handles=np.stack(np.broadcast_arrays(left, left * self.slopes_in), -1),
            right_handles=np.stack(np.broadcast_arrays(right, right * self.slopes_out), -1),
        )


def smooth(
    points: Mapping[float, float], slopes: Mapping[float, float] | None = None
) -> Callable[[Array], Array]:
    """A function through `points` that never overshoots, and is flat at both ends.

    `slopes` overrides the slope at any of the points.
    """
    frames, values = np.array(sorted(points.items()), float).T
    chords = np.diff(values) / np.diff(frames)
    before, after = chords[:-1], chords[1:]
    chosen = np.zeros(len(frames))
    # The harmonic mean of the two chords keeps each segment monotonic.
    np.divide(2 * before * after, before + after, out=chosen[1:-1], where=before * after > 0)
    for frame, slope in (slopes or {}).items():
        chosen[frames == frame] = slope
    curve = Curve(frames, values[:, None], chosen[:, None], chosen[:, None])
    return lambda at: curve(at)[:, 0]


def fit(frames: Array, samples: Array, tolerance: float) -> Curve:
    """Few keys, on whole frames, that follow `samples` [frame, component].

    The samples run one step past each end, so that the end keys get their true slopes.
    """
    slopes = np.gradient(samples, frames, axis=0)[1:-1]
    frames, samples = frames[1:-1], samples[1:-1]
    whole = np.flatnonzero(frames % 1 == 0)

    def through(keys: list[int]) -> Curve:
        return Curve(frames[keys], samples[keys], slopes[keys], slopes[keys])

    def follows(start: int, end: int) -> bool:
        inside = slice(start, end + 1)
        return bool(abs(through([start, end])(frames[inside]) - samples[inside]).max() <= tolerance)

    keys = [0]
    while keys[-1] < whole[-1]:
        later = whole[whole > keys[-1]].tolist()
        keys.append(next((end for end in reversed(later) if follows(keys[-1], end)), later[0]))
    return through(keys)
