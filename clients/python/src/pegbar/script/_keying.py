"""Turns a track into keys."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pegbar.script import _quaternions
from pegbar.script._easing import ELASTIC_PERIODS, LINEAR, SMOOTH, Array
from pegbar.script._fitting import Segment, fit, sample_frames
from pegbar.script._stretches import Clock, Stretch, stretches
from pegbar.script._tracks import Track

# A move that ends in a jump stops this many frames early. With two keys on the frame, either
# might be the one that shows there.
_JUMP_GAP = 0.001
# Of the tolerance. The rest is for what happens between samples.
_AT_SAMPLES = 0.8
# Keys of a rotation take the shortest arc, so they stay well short of half a turn.
_LONGEST_ARC = 0.75 * math.pi


@dataclass
class Key:
    """A key, with the segments that meet at it. `leaving` is None where it holds."""

    frame: float
    value: Array
    arriving: Segment | None = None
    leaving: Segment | None = None


def discrete_keys(track: Track, clock: Clock) -> tuple[list[float], list[float]]:
    """Frames and values: one for the start, and one for each change."""
    by_frame = {clock.start: float(track.first[0])}
    for stretch in stretches(track, clock):
        end = stretch.start if stretch.is_still else stretch.end
        inner = sample_frames(stretch.start, end)[1:-1]
        frames = [stretch.start, *inner[inner % 1 == 0].tolist()]
        by_frame.update(zip(frames, stretch.values(np.array(frames, float))[:, 0].tolist()))
    changes = [next(run) for _, run in itertools.groupby(by_frame.items(), lambda pair: pair[1])]
    return [frame for frame, _ in changes], [value for _, value in changes]


def curve_keys(track: Track, clock: Clock, tolerance: float) -> list[Key]:
    """Keys that play as the moves do, from the script's start on."""
    keys: list[Key] = []
    for stretch in stretches(track, clock):
        if not keys and stretch.start > clock.start:
            keys.append(Key(clock.start, track.first))
        before = keys[-1].value if keys else track.first
        if stretch.is_still:
            _arrive(keys, stretch.start, _signed(track, stretch.base[None], before)[0])
            continue
        for segment in _segments(stretch, before, tolerance):
            _arrive(keys, segment.start, segment.first)
            if segment.slopes or not _is_same(segment.first, segment.last):
                _go_on(keys, segment)
    # Before its first key a curve holds that key's value anyway.
    if len(keys) > 1 and not keys[0].leaving and _is_same(keys[0].value, keys[1].value):
        del keys[0]
    return keys


def columns(keys: list[Key]) -> dict[str, Any]:
    """The arguments of `set_keys` besides frames and values."""
    ways = [key.leaving for key in keys]
    names = [way.interpolation if way else "constant" for way in ways]
    # The last key shapes nothing. Like its neighbour, it suits a key that is added after it.
    names[-1] = names[-2] if len(names) > 1 else "linear"
    given: dict[str, Any] = {"interpolations": names}
    if any(way and way.easing != "auto" for way in ways):
        given["easings"] = [way.easing if way else "auto" for way in ways]
    if "elastic" in names:
        given["amplitudes"], given["periods"] = zip(*map(_elastic, ways))
    if "bezier" in names:
        left, right, types = zip(*map(_handles, keys))
        given.update(left_handles=left, right_handles=right, left_types=types, right_types=types)
    return given


def _segments(stretch: Stretch, before: Array, tolerance: float) -> Iterator[Segment]:
    easing = stretch.sole_easing()
    start, end, track = stretch.start, stretch.end, stretch.track
    if easing and not track.is_rotation and (easing is SMOOTH or easing.interpolation):
        first, last = stretch.values(np.array([start, end]))
        if easing is SMOOTH and not _is_same(first, last):
            yield Segment(start, end, first, last, "bezier", slopes=(0 * first, 0 * last))
        else:
            yield Segment(start, end, first, last, easing.interpolation, easing.end or "auto")
        return
    frames = sample_frames(start, end)
    values = _signed(track, stretch.values(frames), before)
    # A rotation's angle is twice the distance between its quaternions.
    yield from fit(frames, values, tolerance * _AT_SAMPLES / (2 if track.is_rotation else 1))


def steady_turn_keys(track: Track, clock: Clock) -> list[Key] | None:
    """The keys of a rotation channel, if every move turns at an even speed and alone."""
    keys = [Key(clock.start, track.first)]
    for stretch in stretches(track, clock):
        if stretch.is_still:
            _arrive(keys, stretch.start, _signed(track, stretch.base[None], keys[-1].value)[0])
            continue
        if stretch.sole_easing() is not LINEAR:
            return None
        angle = sum(_angle(each.move.amount) for each in stretch.playing if each.move.is_relative)
        count = max(math.ceil(angle / _LONGEST_ARC), 1)
        frames = np.linspace(stretch.start, stretch.end, count + 1)
        values = _signed(track, stretch.values(frames), keys[-1].value)
        if count == 1 and values[0] @ values[1] < math.cos(_LONGEST_ARC / 2):
            frames = np.linspace(stretch.start, stretch.end, 3)
            values = _signed(track, stretch.values(frames), keys[-1].value)
        _arrive(keys, stretch.start, values[0])
        for start, end, first, last in zip(frames, frames[1:], values, values[1:]):
            _go_on(keys, Segment(start, end, first, last, "linear"))
    return keys


def _angle(turn: object) -> float:
    return float(np.linalg.norm(turn)) if isinstance(turn, np.ndarray) else 0


def _signed(track: Track, values: Array, before: Array) -> Array:
    return _quaternions.continuous(values, before) if track.is_rotation else values


def _arrive(keys: list[Key], frame: float, value: Array) -> None:
    """Has the curve show `value` at `frame`, with a jump if it has another there."""
    if keys and _is_same(keys[-1].value, value):
        return
    if keys and keys[-1].frame == frame:
        if not keys[-1].arriving:
            keys[-1].value = value
            return
        way = keys[-2].leaving = keys[-1].arriving.until(frame - _JUMP_GAP)
        keys[-1] = Key(way.end, way.last, way)
    keys.append(Key(frame, value))


def _go_on(keys: list[Key], segment: Segment) -> None:
    """Appends a segment that starts with the last key's value."""
    if keys[-1].frame < segment.start:
        keys.append(Key(segment.start, segment.first))
    keys[-1].leaving = segment
    keys.append(Key(segment.end, segment.last, segment))


def _is_same(one: Array, other: Array) -> bool:
    return bool((abs(one - other) <= 1e-9 + 1e-8 * abs(one)).all())


def _handles(key: Key) -> tuple[Array, Array, str]:
    """Both as [component, 2], and their type. One that shapes nothing mirrors the other."""
    sides = [
        ((way.end - way.start) / 3, way.slopes[end]) if way and way.slopes else None
        for way, end in ((key.arriving, 1), (key.leaving, 0))
    ]
    flat = (1.0, 0 * key.value)
    (back, slope_in), (on, slope_out) = sides[0] or sides[1] or flat, sides[1] or sides[0] or flat
    left = -back * np.stack([np.ones_like(slope_in), slope_in], -1)
    right = on * np.stack([np.ones_like(slope_out), slope_out], -1)
    return left, right, "aligned" if _is_same(slope_in, slope_out) else "free"


def _elastic(way: Segment | None) -> tuple[float, float]:
    """An amplitude and a period with which an elastic key's shape is the same at any size."""
    if not way or way.interpolation != "elastic":
        return 0.8, 4.1
    # Just short of the change as it is stored, past which the shape depends on their ratio.
    change = abs(float(np.float32(way.last[0])) - float(np.float32(way.first[0])))
    return change * (1 - 1e-6), (way.end - way.start) * ELASTIC_PERIODS[way.easing]
