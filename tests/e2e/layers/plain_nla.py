"""Blender's NLA rules in the simplest code, for stacks whose curves are linear, and random stacks.

It shares nothing with the conversion but its input classes.
"""

import math

import numpy as np

from pegbar.blender import Action, ActiveAction, Channel, Curve, Key, Stack, Strip, Track

QUATERNION = "rotation_quaternion"
DEFAULTS = {
    "location": (0, 0, 0),
    "rotation_euler": (0, 0, 0),
    QUATERNION: (1, 0, 0, 0),
    "scale": (1, 1, 1),
}
MODES = ("REPLACE", "COMBINE", "ADD", "SUBTRACT", "MULTIPLY")
EXTRAPOLATIONS = ("HOLD", "HOLD_FORWARD", "NOTHING")


def evaluate(stack, static, frame):
    """Each property of `static` at a frame."""
    values = {path: np.array(value, float) for path, value in static.items()}
    soloed = [track for track in stack.tracks if track.solo]
    playing = soloed or [track for track in stack.tracks if not track.muted]
    strips = [strip for track in playing for strip in track.strips]
    active = stack.active_action
    if not strips:
        for channel in active.action.channels if active and not soloed else ():
            values[channel.path][channel.index] = _read(channel.curve, frame)
        return values
    for action in [*_actions(strips), *([active.action] if active else [])]:
        for path, numbers in _sample(action, 0).items():
            for index in numbers:
                values[path][index] = DEFAULTS[path][index]
    for track in playing:
        values = _track(values, track.strips, frame)
    if active and not soloed:
        frames = [key.frame for c in active.action.channels for key in c.curve.keys]
        if active.extrapolation != "NOTHING" or min(frames) <= frame <= max(frames):
            sampled = _sample(active.action, frame)
            values = _blend(values, sampled, active.blend_mode, active.influence)
    return values


def _actions(strips):
    for strip in strips:
        yield from [strip.action] if strip.action else _actions(strip.strips)


def _read(curve, frame):
    frames, values = np.array([(key.frame, key.value) for key in curve.keys], float).T
    if curve.extrapolation == "LINEAR" and len(frames) > 1 and not frames[0] <= frame <= frames[-1]:
        a, b = (0, 1) if frame < frames[0] else (-1, -2)
        return values[a] + (frame - frames[a]) * (values[b] - values[a]) / (frames[b] - frames[a])
    return np.interp(frame, frames, values)


def _sample(action, frame):
    sampled = {}
    for channel in action.channels:
        padding = dict(enumerate(DEFAULTS[QUATERNION])) if channel.path == QUATERNION else {}
        sampled.setdefault(channel.path, padding)[channel.index] = _read(channel.curve, frame)
    return sampled


def _track(lower, strips, frame):
    covering = [i for i, strip in enumerate(strips) if strip.start <= frame <= strip.end]
    passed = [i for i, strip in enumerate(strips) if strip.end < frame]
    if covering:
        return _strip(lower, strips, covering[0], frame)
    if passed and strips[passed[-1]].extrapolation != "NOTHING":
        return _strip(lower, strips, passed[-1], strips[passed[-1]].end)
    if not passed and strips and strips[0].extrapolation == "HOLD":
        return _strip(lower, strips, 0, strips[0].start)
    return lower


def _strip(lower, strips, position, frame):
    strip = strips[position]
    weight = _influence(strip, frame)
    if strip.muted or weight <= 0:
        return lower
    if strip.type == "META":
        mirrored = strip.start + strip.end - frame
        return _track(lower, strip.strips, mirrored if strip.reverse else frame)
    if strip.type == "TRANSITION":
        share = (frame - strip.start) / (strip.end - strip.start)
        old = _strip(lower, strips, position - 1, strip.start)
        new = _strip(lower, strips, position + 1, strip.end)
        return {path: old[path] + share * (new[path] - old[path]) for path in lower}
    sampled = _sample(strip.action, _action_time(strip, frame)) if strip.action else {}
    return _blend(lower, sampled, strip.blend_mode, weight)


def _influence(strip, frame):
    if isinstance(strip.influence, Curve):
        return np.clip(_read(strip.influence, frame), 0, 1)
    if strip.influence is not None:
        return strip.influence
    if strip.blend_in and frame <= strip.start + strip.blend_in:
        return (frame - strip.start) / strip.blend_in
    if strip.blend_out and frame >= strip.end - strip.blend_out:
        return (strip.end - frame) / strip.blend_out
    return 1


def _action_time(strip, frame):
    length = strip.action_end - strip.action_start or 1
    if strip.time_curve:
        time = _read(strip.time_curve, frame)
        return math.fmod(time - strip.action_start, length) if strip.time_cyclic else time
    phase = math.fmod(frame - strip.start, length * strip.scale) / strip.scale
    if frame == strip.end and strip.repeat % 1 == 0:
        phase = length
    return strip.action_end - phase if strip.reverse else strip.action_start + phase


def _blend(lower, sampled, mode, w):
    result = {path: value.copy() for path, value in lower.items()}
    for path, numbers in sampled.items():
        indices = sorted(numbers)
        below, s = lower[path][indices], np.array([numbers[index] for index in indices], float)
        if mode == "COMBINE" and path == QUATERNION:
            result[path] = _combine_quaternions(below, s, w)
        elif mode == "COMBINE" and path == "scale":
            result[path][indices] = below * s**w
        else:
            change = {"REPLACE": s - below, "SUBTRACT": -s, "MULTIPLY": below * (s - 1)}
            result[path][indices] = below + w * change.get(mode, s)
    return result


def _combine_quaternions(below, s, w):
    below, s = (q / np.linalg.norm(q) if q.any() else np.array([0, 1, 0, 0]) for q in (below, s))
    sine = np.linalg.norm(s[1:])
    angle = w * math.atan2(sine, s[0])
    real, vector = math.cos(angle), math.sin(angle) * s[1:] / (sine or 1)
    imaginary = below[0] * vector + real * below[1:] + np.cross(below[1:], vector)
    return np.array([below[0] * real - below[1:] @ vector, *imaginary])


class RandomStacks:
    """Stacks that mix what the reference cases keep apart. All times are multiples of 1/4."""

    def __init__(self, seed):
        self._random = np.random.default_rng(seed)
        self._actions = [self._action() for _ in range(3)]

    def stack(self):
        count = self._one_of(1, 2, 3)
        solo = self._random.integers(5 * count)
        tracks = [
            Track("Track", self._strips(self._one_of(-8, 0, 3), 0), self._chance(0.1), n == solo)
            for n in range(count)
        ]
        settings = self._one_of(*MODES), self._one_of(0.5, 1), self._one_of(*EXTRAPOLATIONS)
        active = ActiveAction(self._one_of(*self._actions), *settings)
        return Stack(tracks, active if self._chance(0.4) else None)

    def _one_of(self, *choices):
        return choices[self._random.integers(len(choices))]

    def _chance(self, share):
        return bool(self._random.random() < share)

    def _curve(self, frames, values):
        return Curve([Key(frame, self._one_of(*values)) for frame in frames])

    def _action(self):
        values = (0.25, 0.5, 0.75, 1, 1.5)
        channels = [
            Channel(path, index, self._curve((-4, 1, 3, 6), values))
            for path, default in DEFAULTS.items()
            for index in range(len(default))
            if self._chance(0.5)
        ]
        return Action("Action", channels)

    def _strips(self, start, depth):
        strips = []
        for _ in range(self._one_of(1, 2, 3)):
            gap = self._one_of(0, 0, 2, 4) if strips else 0
            strip = self._strip(start + gap, depth)
            if gap and not (strip.muted or strips[-1].muted) and self._chance(0.5):
                off = {"muted": self._chance(0.15), "influence": self._one_of(None, None, 0.5, 0)}
                strips.append(Strip("Transition", start, strip.start, "TRANSITION", **off))
            strips.append(strip)
            start = strip.end
        return strips

    def _strip(self, start, depth):
        if depth < 2 and self._chance(0.2):
            held = self._strips(start, depth + 1)
            end, own = held[-1].end, {"type": "META", "strips": held}
        else:
            end, own = self._clip(start)
        # With these, a curve is 0 only on keys and level stretches, so rounding cannot switch it.
        curve = self._curve((start - 1, start + 1, end + 3), (0, 0.5, 1.25))
        return Strip(
            "Strip",
            start,
            end,
            reverse=self._chance(0.3),
            extrapolation=self._one_of(*EXTRAPOLATIONS),
            blend_mode=self._one_of(*MODES),
            blend_in=self._one_of(0, 0, 1, 3),
            blend_out=self._one_of(0, 0, 1, 3),
            influence=self._one_of(None, None, None, None, 0, 0.5, curve, curve),
            muted=self._chance(0.15),
            **own,
        )

    def _clip(self, start):
        first, length = self._one_of(-2, 0, 1), self._one_of(0, 2, 4, 4)
        scale, repeat = self._one_of(0.5, 1, 2), self._one_of(1, 1, 2, 1.5)
        end = start + (length or 1) * scale * repeat
        time_curve = self._curve((start - 2, start + 2, start + 10), range(-9, 10))
        return end, {
            "action": self._one_of(None, Action("Empty", []), *self._actions * 3),
            "action_start": first,
            "action_end": first + length,
            "scale": scale,
            "repeat": repeat,
            "time_curve": time_curve if self._chance(0.3) else None,
            "time_cyclic": self._chance(0.6),
        }
