"""Keys a pose into a layer. It works on plain values, off the main thread."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import pegbar

from . import snapshots, transforms
from .snapshots import Motion, Request, Snapshot
from .transforms import Array
from .wording import RefusedError, listed

# What float32 and the way through an armature's axes may add.
_ROUNDING = 1e-4
_MISS = 1e-3


@dataclass(frozen=True)
class VisiblePose:
    """What an Object shows on a frame of the scene.

    Attributes:
        bones: Transforms by the bone's position in the rig.
        own: The Object's own.
        properties: Other numbers, by path.
        paths: The Object's properties that may be keyed.
        only_changes: Of those, pass over what the clip shows already.
    """

    frame: float
    bones: dict[int, Array]
    own: Array
    properties: dict[str, tuple[float, ...]]
    paths: frozenset[str]
    only_changes: bool


@dataclass(frozen=True)
class _Part:
    """A location, rotation or scale to key. `joint` is None for the slot's own transform."""

    joint: int | None
    columns: slice
    wanted: Array


def key(client: pegbar.Client, request: Request, pose: VisiblePose, layer: str) -> list[str]:
    """Makes the whole stack show the pose, in one commit. Returns what to tell the artist."""
    reader = client.snapshot()
    snapshot = snapshots.read_frame(reader, request, pose.frame)
    chosen = next((each for each in snapshot.layers if layer in (each.id, each.name)), None)
    if chosen is None:
        raise RefusedError(f'"{snapshot.name}" has no layer "{layer}"')
    frame = pose.frame * snapshot.ratio
    shown = reader.evaluate(request.animation, frame, format="property_values", slot=request.slot)
    parts = list(_parts(snapshot, pose))
    values = dict(_value(snapshot, part, shown) for part in parts)
    for path, numbers in pose.properties.items():
        if path in pose.paths and path in snapshot.properties:
            # The clip may animate only the first components.
            played = snapshot.properties[path][0]
            wanted = list(numbers[: len(played)])
            same = np.allclose(played[: len(wanted)], wanted, _ROUNDING, _ROUNDING)
            values.update({} if same and pose.only_changes else {path: wanted})
    if not values:
        raise RefusedError(f'The pose is what "{snapshot.name}" shows already; nothing was keyed')

    edit = client.edit(f'Key frame {pose.frame:g} in "{chosen.name}"')
    edit.key_visible(request.animation, frame, values, layer=chosen.id, slot=request.slot)
    # The server solves for numbers. They might be those of a rotation that poses nothing.
    trial = snapshots.read_frame(reader.at(snapshot.revision, draft=edit), request, pose.frame)
    if missed := [each for each in parts if _differs(trial, each, _MISS)]:
        names = listed(_name(snapshot, each) for each in missed)
        raise RefusedError(f'"{chosen.name}" cannot show the pose of {names}; add a layer for it')
    return [f'Keyed frame {pose.frame:g} in "{chosen.name}"', *edit.commit().warnings]


def _parts(snapshot: Snapshot, pose: VisiblePose) -> Iterator[_Part]:
    fit, rig, motion = snapshot.fit, snapshot.request.rig, _motion(snapshot)
    paired = {b: each for b, each in pose.bones.items() if b in fit.pairs}
    parts = [
        _Part(fit.pairs[b], columns, wanted)
        for b, wanted in fit.to_joints(paired, motion.joints, motion.carrier).items()
        for member, columns in transforms.members(rig.bones[b].rotation_mode).items()
        if pegbar.joint_path(rig.bones[b].name, member) in pose.paths
        and not (member == "location" and rig.bones[b].connected)
    ]
    # Where an armature stands belongs to this scene, unless the clip moves it.
    parts += [
        _Part(None, columns, pose.own)
        for member, columns in transforms.members(rig.rotation_mode).items()
        if member in pose.paths
        and (not fit.joints or member.partition("_")[0] in snapshot.own_parts)
    ]
    return (each for each in parts if not pose.only_changes or _differs(snapshot, each, _ROUNDING))


def _differs(snapshot: Snapshot, part: _Part, tolerance: float) -> bool:
    motion = _motion(snapshot)
    if part.joint is not None:
        shown = motion.joints[0, part.joint]
    else:
        shown = transforms.NEUTRAL if motion.own is None else motion.own[0]
    one, other = shown[part.columns], part.wanted[part.columns]
    if part.columns == transforms.ROTATION and one @ other < 0:
        other = -other
    return bool(np.abs(one - other).max() > tolerance * max(1, np.abs(one).max()))


def _value(snapshot: Snapshot, part: _Part, shown: pegbar.Poses) -> tuple[str, list[float]]:
    """The path to key on the server, and its numbers."""
    if part.joint is None:
        # Other Euler orders are a matter of each channel, which a quaternion need not know.
        prefix, mode = "", "XYZ" if snapshot.request.rig.rotation_mode == "XYZ" else "QUATERNION"
    else:
        joint = snapshot.fit.joints[part.joint]
        prefix, mode = pegbar.joint_path(joint.name) + ".", joint.rotation_mode.upper()
    mode = mode or "QUATERNION"
    members = transforms.members(mode)
    path = prefix + next(name for name in members if members[name] == part.columns)
    numbers = part.wanted[part.columns]
    if part.columns == transforms.ROTATION:
        near = np.asarray(shown[path][0], float) if path in shown.targets else None
        numbers = transforms.in_mode_near(numbers, mode, near)
    return path, numbers.tolist()


def _name(snapshot: Snapshot, part: _Part) -> str:
    return "the Object" if part.joint is None else snapshot.fit.joints[part.joint].name


def _motion(snapshot: Snapshot) -> Motion:
    assert snapshot.motion is not None
    return snapshot.motion
