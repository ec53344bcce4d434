"""A first look at the motion, from which the defaults are chosen."""

from __future__ import annotations

import math

import numpy as np

from pegbar.poses import Range
from pegbar.preview._figure import LEFT, RIGHT, Figure
from pegbar.preview._subject import Array, Subject
from pegbar.preview.options import Options, shown_range

_MOST_SAMPLES, _MOST_MATRICES = 600, 200_000
_MOST_TRAILS = 8
_FEET = {"foot", "ankle", "toe", "toes"}
# The way that figures face by custom, for each up axis.
_FRONTS = ((0.0, 0.0, 1.0), (0.0, 0.0, 1.0), (0.0, -1.0, 0.0))


class Survey:
    """Samples of the whole range, and what they say of the subject.

    Attributes:
        range: What is shown.
        points: The figure's solid points, as [sample, point, 3].
        centers: Their mean, for each sample.
        size: That of the largest body or ball.
        ball_radius: Of a ball at its usual scale, which `ball_scales` has for each.
        floor: Its height along `up`.
        facing: The level direction in which the figure looks.
        heading: That in which it travels, unless it stays about where it is.
        travel: How far it goes along `heading`, in sizes.
    """

    def __init__(self, subject: Subject, options: Options) -> None:
        self.range = shown_range(options) or _without_reference_pose(subject, subject.whole_range())
        start, end = self.range.start, self.range.end
        most = min(_MOST_SAMPLES, max(8, _MOST_MATRICES // len(subject.layout.targets)))
        stride = max(1, math.ceil((end - start) / most))
        subject.poses([start, end])  # So that a range past the limit is refused by its own ends.
        self.frames = np.unique([*np.arange(start, end, stride), end])
        poses = subject.poses(self.frames)
        volumes = np.abs(np.linalg.det(poses[..., :3])).min(axis=1)
        tips = subject.tips(float(self.frames[volumes.argmax()]))
        self.figure = figure = Figure(subject.layout, tips, poses)
        self._origins = poses[..., 3]
        self.points = figure.points(poses)[:, figure.solid]
        self.centers = self.points.mean(axis=1)

        axis = "xyz".index(options.up_axis or subject.up_axis() or self._standing_axis())
        self.up = np.eye(3)[axis]
        self._measure_balls(poses[:, figure.balls], axis)
        self.size = max(figure.size, 2 * self.ball_radius * bool(figure.balls))
        self.floor = self._floor(axis)

        path = self.level(self.centers)
        course = path[np.linalg.norm(path - path[0], axis=1).argmax()] - path[0]
        self.travel = float(np.linalg.norm(course)) / self.size
        front = np.array(_FRONTS[axis])
        self.heading = _direction(course, front) if self.travel > 0.4 else None
        self.facing = _direction(
            self._body_facing(), front if self.heading is None else self.heading
        )

    def level(self, vectors: Array) -> Array:
        """Without their parts along the up axis."""
        flat: Array = vectors * (1 - self.up)
        return flat

    def sways(self) -> bool:
        """Whether the limbs move more from side to side than back and forth."""
        motion = self.points - self.centers[:, np.newaxis]
        sideways = np.cross(self.up, self.facing)
        return bool(
            (motion @ sideways).var(axis=0).sum() > (motion @ self.facing).var(axis=0).sum()
        )

    def key_poses(self, count: int) -> Array:
        """The samples between which straight lines come closest to the motion: its extremes."""
        poses = self.points.reshape(len(self.frames), -1)
        chosen = sorted({0, len(poses) - 1})[:count]
        while len(chosen) < min(count, len(poses)):
            place = np.interp(self.frames, self.frames[chosen], np.arange(len(chosen)))
            before = np.minimum(place.astype(int), len(chosen) - 2)
            share = (place - before)[:, np.newaxis]
            line = poses[chosen][before] * (1 - share) + poses[chosen][before + 1] * share
            # Where the motion is straight, the widest gap is halved.
            gaps = np.abs(self.frames[:, np.newaxis] - self.frames[chosen]).min(axis=1)
            errors = np.linalg.norm(poses - line, axis=1) + self.size / 10 * gaps / gaps.max()
            chosen = sorted([*chosen, int(errors.argmax())])
        return np.array(chosen)

    def highlight(self, samples: Array) -> int:
        """The one of these to draw solid: the top of a leap, or else the middle."""
        outer = (len(samples) + 3) // 6
        inner = samples[outer : len(samples) - outer]
        clearance = (self.points[inner] @ self.up).min(axis=1)
        leaps = np.ptp(clearance) > self.size / 12
        return int(inner[clearance.argmax() if leaps else len(inner) // 2])

    def trail_targets(self) -> list[str]:
        """Each ball, and the root of each body. Of a lone body, also the joint that swings most."""
        chosen = [body[0] for body in self.figure.bodies]
        if len(chosen) == 1:
            (body,) = self.figure.bodies
            swings = (self._origins[:, body] - self._origins[:, body[:1]]).var(axis=0).sum(axis=1)
            # The first that comes close is a wrist, and not a finger.
            chosen.append(body[int((swings >= 0.8 * swings.max()).argmax())])
        moving = [
            self.figure.targets[each]
            for each in dict.fromkeys([*chosen, *self.figure.balls])
            if np.ptp(self._origins[:, each], axis=0).max() > self.size / 20
        ]
        return moving[:_MOST_TRAILS]

    def _standing_axis(self) -> str:
        """For a skeleton that does not say: the axis along which it stands on its feet, or Y."""
        feet = [joint for joint, words in enumerate(self.figure.words) if _FEET & {*words}]
        if not feet:
            return "y"
        rise = np.median(self.centers - self._origins[:, feet].mean(axis=1), axis=0)
        return "z" if rise[2] > 2 * np.abs(rise[:2]).max() else "y"

    def _measure_balls(self, poses: Array, axis: int) -> None:
        """An object has no size, so it gets one to suit the picture, or to touch the floor."""
        reach = float(np.linalg.norm(np.ptp(self.points.reshape(-1, 3), axis=0)))
        self.ball_radius = self.figure.size / 18 or reach / 30 or 0.5
        scales = np.linalg.norm(poses[..., :3], axis=-2).mean(axis=-1)
        usual = np.maximum(np.median(scales, axis=0), scales.max(axis=0) / 2)
        self.ball_scales = np.where(usual > 0, usual, 1)
        if self.figure.balls:
            tallness = np.linalg.norm(poses[..., axis, :3], axis=-1) / self.ball_scales
            touching = float((poses[..., axis, 3] / np.maximum(tallness, 1e-9)).min())
            if self.ball_radius / 2 < touching < self.ball_radius * 2:
                self.ball_radius = touching

    def _floor(self, axis: int) -> float:
        """0, unless the figure sinks through that or never comes near."""
        lowest = float(self.points[..., axis].min())
        reach = max(self.size / 5, float(np.ptp(self.points[..., axis])) / 5)
        if self.figure.bodies:
            return 0 if -self.size / 30 < lowest < reach else lowest
        return 0 if self.ball_radius / 2 < lowest < reach * 3 else lowest - self.ball_radius

    def _body_facing(self) -> Array:
        """From the first body's sides. It is 0 if it has none, or turns all the way round."""
        body = np.array(self.figure.bodies[0] if self.figure.bodies else [], int)
        left, right = (body[self.figure.sides[body] == side] for side in (LEFT, RIGHT))
        if not (len(left) and len(right)):
            return np.zeros(3)
        # Hips and shoulders come first, and keep square to the body.
        across = self._origins[:, left[:3]].mean(axis=1) - self._origins[:, right[:3]].mean(axis=1)
        return np.cross(across.mean(axis=0), self.up)


def _direction(vector: Array, otherwise: Array) -> Array:
    """Within a few degrees of one of the world's axes, it is that axis."""
    length = np.linalg.norm(vector)
    unit: Array = vector / length if length > 1e-9 else otherwise
    return unit.round() if np.abs(unit).max() > 0.995 else unit


def _without_reference_pose(subject: Subject, whole: Range) -> Range:
    """A capture often starts with one frame of T-pose, which is no part of its motion."""
    if whole.end - whole.start < 30:
        return whole
    origins = subject.poses(whole.start + np.arange(6))[..., 3]
    steps = np.linalg.norm(np.diff(origins, axis=0), axis=-1).mean(axis=1)
    size = np.linalg.norm(np.ptp(origins[0], axis=0))
    pops = 0 < 10 * steps[1:].max() < steps[0] and steps[0] > size / 30 > 0
    return Range(whole.start + 1, whole.end) if pops else whole
