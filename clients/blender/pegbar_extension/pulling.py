"""Reads a clip for Objects to play. It works on plain values, off the main thread."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

import pegbar

from . import fitting, snapshots, tracks
from .snapshots import Request, Rig, Snapshot
from .tracks import Component, Track
from .transforms import Array
from .wording import RefusedError, listed


@dataclass(frozen=True)
class Order:
    """What to pull, and the scene that it is for.

    Attributes:
        slot: A label. "" means the one that fits the target best, or without a target all.
        target: The Object's name and rig. None asks for new Objects.
        fit_scene: The scene is to take the clip's rate and range, in place of those given here.
    """

    clip: str
    slot: str
    target: tuple[str, Rig] | None
    rate: Fraction
    frames: tuple[int, int]
    meters_per_unit: float
    fit_scene: bool


@dataclass(frozen=True)
class Pulled:
    """One slot. `parts` has the layers that the tracks can stand for."""

    name: str
    snapshot: Snapshot
    tracks: dict[Component, Track]
    parts: list[str]


def pull(client: pegbar.Client, order: Order) -> list[Pulled]:
    """All at one revision."""
    reader = client.snapshot()
    animation = reader.get_data_block(order.clip, "animation")
    rate, frames = order.rate, order.frames
    if order.fit_scene:
        rate = animation.rate or rate
        first, last = animation.key_range or frames
        frames = math.floor(first), math.ceil(last)
    slots = _slots(reader, animation, order.slot)
    joints = {slot.id: snapshots.read_joints(reader, slot) for slot in slots}
    if order.target:
        slots = [_best_slot(animation.name, slots, joints, *order.target)]
    pulled = []
    for slot in slots:
        turn, scale = _convention(reader, slot, order.meters_per_unit)
        if order.target:
            rig = order.target[1]
            turn, scale = fitting.measure_space(joints[slot.id], rig.bones, turn, scale)
        else:
            bones = fitting.design_bones(joints[slot.id], turn * scale) if joints[slot.id] else []
            rig = Rig(tuple(bones), "XYZ")
        # As the link will hold it.
        space = tuple((turn * scale).astype("f4").ravel().tolist())
        snapshot = snapshots.read(reader, Request(animation.id, slot.id, rig, space, rate, frames))
        name = slot.label if len(slots) > 1 else animation.name
        pulled.append(Pulled(name, snapshot, *tracks.editable(reader, snapshot)))
    return pulled


def _slots(reader: pegbar.Reader, animation: pegbar.DataBlock, label: str) -> list[pegbar.Slot]:
    slots = [each for each in reader.list_slots(animation.id) if each.type == "object"]
    if not slots:
        raise RefusedError(f'"{animation.name}" animates no Object')
    chosen = [each for each in slots if label in ("", each.label)]
    if not chosen:
        labels = listed(each.label for each in slots)
        raise RefusedError(f'"{animation.name}" has no slot "{label}", only {labels}')
    return chosen


def _best_slot(
    clip: str,
    slots: Sequence[pegbar.Slot],
    joints: dict[str, list[pegbar.Joint]],
    name: str,
    rig: Rig,
) -> pegbar.Slot:
    """Of those that can move the Object, the one of its name, or else with most of its bones."""
    shared = {each.id: len(fitting.pair_up(joints[each.id], rig.bones)) for each in slots}
    usable = [each for each in slots if shared[each.id] or not joints[each.id]]
    if not usable:
        names = listed(joint.name for joint in joints[slots[0].id])
        raise RefusedError(
            f'No bone of "{name}" is named like a joint of "{clip}" ({names}); '
            "pull it onto a new Object"
        )
    return max(usable, key=lambda each: (each.label == name, shared[each.id]))


def _convention(reader: pegbar.Reader, slot: pegbar.Slot, unit: float) -> tuple[Array, float]:
    """The turn and the scale from a slot's up axis and unit to the scene's."""
    if slot.skeleton is None:
        return np.eye(3), 1
    within = snapshots.skeleton_reader(reader, slot.skeleton)
    skeleton = within.get_data_block(slot.skeleton.data_block)
    # BVH files name no axis, and nearly all have Y up.
    return fitting.UPRIGHT[skeleton.up_axis or "y"], (skeleton.meters_per_unit or unit) / unit
