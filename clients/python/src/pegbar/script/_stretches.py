"""Cuts a track at the frames on which its moves start and end."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pegbar.script._easing import Array, Ease
from pegbar.script._tracks import Move, Track

# Moments that are fewer frames apart count as one.
_SAME_MOMENT = 0.004


@dataclass(frozen=True)
class Clock:
    """The frame on which a script starts, and its frames a second."""

    start: float
    rate: float

    def frame(self, seconds: float) -> float:
        """Rounded so that sums of run times land on whole frames."""
        return round(self.start + seconds * self.rate, 7)


@dataclass(frozen=True)
class _Playing:
    move: Move
    start: float
    end: float


@dataclass(frozen=True)
class Stretch:
    """Frames in which no move starts or ends. The last of a track has no length."""

    start: float
    end: float
    track: Track
    clock: Clock
    base: Array
    playing: tuple[_Playing, ...]

    @property
    def is_still(self) -> bool:
        return not self.playing

    def values(self, frames: Array) -> Array:
        """[frame, component]. At `end` it is the value before any jump."""
        values = np.broadcast_to(self.base, (len(frames), len(self.base)))
        for each in self.playing:
            values = self.track.apply(values, each.move, self._progress(each, frames))
        return values

    def value(self, frame: float) -> Array:
        return np.array(self.values(np.array([frame]))[0])

    def sole_easing(self) -> Ease | None:
        """Its easing, if it is all of one move from a value to another."""
        moving = [each for each in self.playing if each.end > self.start]
        if len(moving) != 1 or callable((only := moving[0]).move.amount):
            return None
        if (only.start, only.end) != (self.start, self.end):
            return None
        return only.move.step.with_group_easings(only.move.easing)

    def _progress(self, playing: _Playing, frames: Array) -> Array:
        if playing.end <= self.start:
            return np.ones(len(frames))
        shares = playing.move.step.share((frames - self.clock.start) / self.clock.rate)
        shares = np.where(frames >= playing.end, 1, np.where(frames <= playing.start, 0, shares))
        return playing.move.easing(shares)


def stretches(track: Track, clock: Clock) -> Iterator[Stretch]:
    """From the first move's start on. A move that is not relative ends those that are playing."""
    starting, moments = _schedule(track, clock)
    base, playing = track.first, list[_Playing]()
    for moment, following in zip(moments, [*moments[1:], moments[-1]]):
        for each in starting[moment]:
            if not each.move.is_relative:
                base = Stretch(moment, moment, track, clock, base, tuple(playing)).value(moment)
                playing = []
            playing.append(each)
        # Turns do not commute, so a finished one waits for those that began before it.
        while playing and playing[0].end <= moment:
            base = track.after(base, [playing.pop(0).move])
        yield Stretch(moment, following, track, clock, base, tuple(playing))


def _schedule(track: Track, clock: Clock) -> tuple[dict[float, list[_Playing]], list[float]]:
    """The moves that start at each moment, in the script's order, and the moments that matter."""
    times = [(move, move.step.span()) for move in track.moves]
    spans = [(move, clock.frame(start), clock.frame(end)) for move, (start, end) in times]
    snapped: dict[float, float] = {}
    moment = -np.inf
    for frame in sorted({frame for _, start, end in spans for frame in (start, end)}):
        moment = frame if frame - moment >= _SAME_MOMENT else moment
        snapped[frame] = moment
    timed = [_Playing(move, snapped[start], snapped[end]) for move, start, end in spans]
    timed.sort(key=lambda each: (each.start, each.move.serial))

    starting: dict[float, list[_Playing]] = defaultdict(list)
    moments: set[float] = set()
    cut = np.inf
    for each in reversed(timed):
        starting[each.start].insert(0, each)
        moments.update((each.start, min(each.end, cut)))
        cut = cut if each.move.is_relative else each.start
    return starting, sorted(moments)
