"""Reads an Animation at one revision, as all that Blender needs to show it without further calls.

Frames here are the scene's. Frame 0 is the Animation's frame 0, and speed is kept.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

import pegbar
from pegbar._rates import ntsc_rate
from pegbar.blender import Bone

from . import transforms
from .fitting import Fit, offset
from .transforms import NEUTRAL, Array, inverse
from .wording import RefusedError, listed

MAX_FRAMES = 100_000
_TRANSFORM = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


@dataclass(frozen=True)
class Rig:
    """An Object, as far as poses depend on it. Only an armature has bones."""

    bones: tuple[Bone, ...]
    rotation_mode: str


@dataclass(frozen=True)
class Request:
    """What to read.

    Attributes:
        space: The nine numbers of a space, as in `fitting`.
        frames: The scene's range. That of the keys is added to it. None asks for no motion.
        changes: Layers' settings that are not yet committed, as (layer, setting, value).
        locks: Ghosts to keep to a revision, as (frame, revision).
    """

    animation: str
    slot: str
    rig: Rig
    space: tuple[float, ...]
    rate: Fraction
    frames: tuple[int, int] | None
    solo: tuple[str, ...] = ()
    changes: tuple[tuple[str, str, Any], ...] = ()
    with_key_poses: bool = False
    locks: tuple[tuple[float, int], ...] = ()


@dataclass(frozen=True, eq=False)
class Motion:
    """Poses on some frames.

    Attributes:
        bones: [frame, bone, 10].
        own: The Object's own transform, [frame, 10], if the Animation moves it.
        joints, carrier: What `Fit` made `bones` from.
    """

    frames: Array
    bones: Array
    own: Array | None
    joints: Array
    carrier: Array | None


@dataclass(frozen=True, eq=False)
class LockedPose:
    """A locked ghost. Without `motion`, `problem` says why."""

    frame: float
    motion: Motion | None
    stale: bool
    problem: str


@dataclass(eq=False)
class Snapshot:
    """The answer to a `Request`.

    Attributes:
        ratio: The Animation's frames in one of the scene's.
        keyed_influences: The layers whose influence is animated.
        plays_others: Whether a change to another Animation may change this one.
        own_parts: Those of "location", "rotation" and "scale" that move the Object itself.
        properties: The other animated numbers, as [frame, component] by path.
        discrete: The paths among them that jump from value to value.
    """

    request: Request
    revision: int
    name: str
    ratio: float
    fit: Fit
    layers: list[pegbar.Layer]
    keyed_influences: set[str]
    plays_others: bool
    motion: Motion | None = None
    own_parts: set[str] = field(default_factory=set)
    properties: dict[str, Array] = field(default_factory=dict)
    discrete: set[str] = field(default_factory=set)
    key_poses: Motion | None = None
    locked: list[LockedPose] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_joints(reader: pegbar.Reader, slot: pegbar.Slot) -> list[pegbar.Joint]:
    """Those of a slot's Skeleton, as its reference sees it, or none."""
    if slot.skeleton is None:
        return []
    return list(skeleton_reader(reader, slot.skeleton).list_joints(slot.skeleton.data_block))


def skeleton_reader(reader: pegbar.Reader, skeleton: pegbar.Reference) -> pegbar.Reader:
    """One that shows the Skeleton as it is pinned, if it is."""
    return reader if skeleton.follows_head else reader.within(skeleton)


def find_slot(reader: pegbar.Reader, animation: str, slot: str) -> pegbar.Slot:
    """By id."""
    for each in reader.list_slots(animation):
        if each.id == slot:
            return each
    raise RefusedError("Its slot was deleted on the server; pull the clip again")


def take(client: pegbar.Client, request: Request) -> Snapshot:
    """Reads the head, with the request's changes."""
    draft = client.edit()
    for layer, setting, value in request.changes:
        draft.update_layer(request.animation, layer, **{setting: value})
    return read(client.at(draft=draft if request.changes else None).snapshot(), request)


def read(reader: pegbar.Reader, request: Request) -> Snapshot:
    """`reader` is fixed at one revision."""
    snapshot, key_range = _describe(reader, request)
    if request.frames:
        keys = [frame / snapshot.ratio for frame in key_range]
        _Sampler(reader, snapshot).sample(_span(request.frames, keys, snapshot.warnings))
    return snapshot


def read_frame(reader: pegbar.Reader, request: Request, frame: float) -> Snapshot:
    """As `read`, with motion on one frame, and no ghosts."""
    snapshot, _ = _describe(reader, replace(request, with_key_poses=False, locks=()))
    _Sampler(reader, snapshot).sample(np.array([frame], float))
    return snapshot


def standard_rate(rate: Fraction) -> Fraction:
    """Blender holds a rate as a decimal, so here 2997/100 counts as 30000/1001."""
    return ntsc_rate(rate) or rate


def _describe(reader: pegbar.Reader, request: Request) -> tuple[Snapshot, Sequence[float]]:
    """A snapshot without motion, and the first and last frames of the Animation's keys."""
    animation = reader.get_data_block(request.animation, "animation")
    joints = read_joints(reader, find_slot(reader, animation.id, request.slot))
    influences = reader.list_channels(animation.id, pegbar.LAYER_INFLUENCE)
    snapshot = Snapshot(
        request,
        reader.revision(),
        animation.name,
        float(standard_rate(animation.rate or request.rate) / standard_rate(request.rate)),
        Fit(joints, request.rig.bones, np.reshape(request.space, (3, 3))),
        list(reader.list_layers(animation.id)),
        {channel.layer for channel in influences},
        any(strip.source for strip in reader.list_strips(animation.id)),
    )
    return snapshot, animation.key_range or ()


def _span(scene: tuple[int, int], keys: Sequence[float], warnings: list[str]) -> Array:
    first, last = math.floor(min([*scene, *keys])), math.ceil(max([*scene, *keys]))
    if last - first >= MAX_FRAMES:
        first, last = scene[0], min(scene[1], scene[0] + MAX_FRAMES - 1)
        warnings.append(f"The clip is too long to hold whole; frames {first} to {last} are shown")
    return np.arange(first, last + 1.0)


class _Sampler:
    """Fills in a snapshot's motion."""

    def __init__(self, reader: pegbar.Reader, snapshot: Snapshot) -> None:
        self._reader, self._snapshot, self._fit = reader, snapshot, snapshot.fit
        self._subject = snapshot.request.animation
        solo = [layer.id for layer in snapshot.layers if layer.id in snapshot.request.solo]
        self._view: dict[str, Any] = {"slot": snapshot.request.slot, "solo": solo}
        self._moves_whole = False

    def sample(self, frames: Array) -> None:
        snapshot, request = self._snapshot, self._snapshot.request
        evaluate = functools.partial(self._reader.evaluate, self._subject, **self._view)
        layout = evaluate(frames=0, format="property_values").layout
        own = {path.partition("_")[0] for path in layout.targets if path in _TRANSFORM}
        self._moves_whole = bool(own)
        # An armature in another space was placed by the artist, so its root bones take the motion.
        if not self._fit.pairs or np.allclose(self._fit.space, np.eye(4)):
            snapshot.own_parts = own
        evaluate = functools.partial(evaluate, frames=frames * snapshot.ratio)
        snapshot.motion, _ = self._motion(evaluate, snapshot.warnings)
        self._sample_properties(evaluate, layout)
        if request.with_key_poses:
            snapshot.key_poses = self._key_poses(frames) or snapshot.motion
        snapshot.locked = [self._locked(*lock) for lock in request.locks]

    def _sample_properties(
        self, evaluate: Callable[..., pegbar.Poses], layout: pegbar.Layout
    ) -> None:
        snapshot, joints = self._snapshot, self._fit.joints
        moving = {path.rpartition(".")[0] for path in layout.targets}
        paired = set(self._fit.pairs.values())
        boneless = [
            joint.name
            for j, joint in enumerate(joints)
            if j not in paired and pegbar.joint_path(joint.name) in moving
        ]
        if boneless:
            snapshot.warnings.append(f"No bone is named like {listed(boneless)}")
        posed = {pegbar.joint_path(joint.name, each) for joint in joints for each in _TRANSFORM}
        others = [path for path in layout.targets if path not in posed and path not in _TRANSFORM]
        named = [path for path in others if layout.kinds.get(path) not in (None, "bool", "int")]
        if named:
            snapshot.warnings.append(f"Names and cels are not shown: {listed(named)}")
        if numbers := [path for path in others if path not in named]:
            values = evaluate(format="property_values", targets=numbers)
            snapshot.properties = {path: np.asarray(values[path], float) for path in numbers}
            snapshot.discrete = set(layout.kinds)

    def _motion(self, read: Callable[..., Any], warnings: list[str]) -> tuple[Motion, Any]:
        """`read` evaluates, or gets ghosts. Its reply is returned too."""
        fit, poses = self._fit, read(format="local_transforms")
        frames, values = poses.frames / self._snapshot.ratio, np.asarray(poses.values, float)
        own = carrier = None
        if not len(frames):
            return Motion(frames, values, None, values, None), poses
        if self._moves_whole and not fit.joints:
            own = transforms.between(fit.space, values[:, 0], inverse(fit.space))[0]
        elif self._moves_whole:
            root = fit.joints[0]
            world = transforms.square(read(targets=[root.name]).values[:, 0])
            carrier = world @ inverse(offset(root) @ transforms.matrices(values[:, 0]))
            if self._snapshot.own_parts:
                whole = fit.space @ carrier @ inverse(fit.space)
                own, carrier = transforms.between(whole, NEUTRAL[None], np.eye(4))[0], None
        bones, inexact = fit.to_bones(values, carrier)
        if inexact:
            warnings.append(f"These bones cannot slide or shear as in the clip: {listed(inexact)}")
        return Motion(frames, bones, own, values, carrier), poses

    def _ghosts(self, series: pegbar.GhostSeries) -> tuple[Motion, pegbar.Ghosts]:
        settings = pegbar.GhostSettings(series, values="none")
        # The playhead lies beyond all frames, so that none is left out for being on it.
        read = functools.partial(self._reader.ghosts, self._subject, -1e9, settings, **self._view)
        return self._motion(read, [])

    def _key_poses(self, frames: Array) -> Motion | None:
        """None if there are more keys than a set of ghosts holds, as in motion capture."""
        first, last = frames[[0, -1]] * self._snapshot.ratio
        try:
            return self._ghosts(pegbar.GhostSeries(range=(first, last), keys_only=True))[0]
        except pegbar.LimitExceededError:
            return None

    def _locked(self, frame: float, revision: int) -> LockedPose:
        series = pegbar.GhostSeries(frames=[frame * self._snapshot.ratio], locked_revision=revision)
        try:
            motion, ghosts = self._ghosts(series)
        except (pegbar.RevisionUnavailableError, pegbar.NotFoundError) as error:
            return LockedPose(frame, None, True, str(error))
        if not len(ghosts):
            return LockedPose(frame, None, True, ghosts.series_states[0].problem)
        return LockedPose(frame, motion, bool(ghosts.stale[0]), "")
