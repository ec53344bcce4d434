"""What F-curves are to hold: a snapshot's samples, or the very keys that an artist set."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import pegbar

from . import transforms
from .snapshots import Snapshot
from .transforms import NEUTRAL, Array

# A property's path, and the index of one of its numbers.
Component = tuple[str, int]

_NOISE = 1e-6
# The layer that a push puts beneath an Action.
_HELD_POSE = "Unkeyed pose"


@dataclass(frozen=True, eq=False)
class Track:
    """One F-curve to be.

    Attributes:
        group: The bone that it moves, or "".
        discrete: It jumps between its points.
        at_rest: It holds a bone's neutral value throughout.
        keys: If it is a copy of a channel, that channel, of which it is the `column`.
        ratio: The channel's frames in one of the scene's.
    """

    frames: Array
    values: Array
    group: str = ""
    discrete: bool = False
    at_rest: bool = False
    keys: pegbar.Keys | None = None
    column: int = 0
    ratio: float = 1


def sampled(snapshot: Snapshot) -> dict[Component, Track]:
    """A linear key a frame, except where nothing moves."""
    motion, rig = snapshot.motion, snapshot.request.rig
    if motion is None:
        return {}
    tracks: dict[Component, Track] = {}

    def add(path: str, values: Array, group: str = "", rest: Array | None = None) -> None:
        at_rest = rest is not None and bool(np.abs(values - rest).max() <= _NOISE)
        for index, column in enumerate(values.T):
            kept = _needed(column)
            discrete = path in snapshot.discrete
            tracks[path, index] = Track(motion.frames[kept], column[kept], group, discrete, at_rest)

    for member, values in () if motion.own is None else _properties(motion.own, rig.rotation_mode):
        if member.partition("_")[0] in snapshot.own_parts:
            add(member, values)
    for b in snapshot.fit.pairs:
        bone = rig.bones[b]
        rests = dict(_properties(NEUTRAL[None], bone.rotation_mode))
        for member, values in _properties(motion.bones[:, b], bone.rotation_mode):
            if not (member == "location" and bone.connected):
                add(pegbar.joint_path(bone.name, member), values, bone.name, rests[member])
    for path, values in snapshot.properties.items():
        add(path, values)
    return tracks


def editable(reader: pegbar.Reader, snapshot: Snapshot) -> tuple[dict[Component, Track], list[str]]:
    """The artist's own keys for each property that plays them as they are, and else samples.

    If the tracks are all keys, and all that one Action's layers held, they can stand for those
    layers, whose ids then come with them.
    """
    tracks, request = sampled(snapshot), snapshot.request
    layers = _playing(snapshot.layers)
    strips = [each for each in reader.list_strips(request.animation) if each.layer in layers]
    if any(each.type != "keyframe" for each in strips):
        return tracks, []
    plain = {each.layer for each in strips if _is_plain(layers[each.layer], each)}
    plain -= snapshot.keyed_influences
    plain -= {each.layer for each in strips if not _is_plain(layers[each.layer], each)}
    by_property: dict[str, list[pegbar.Channel]] = {}
    for channel in reader.list_channels(request.animation):
        if channel.layer in layers and channel.slot == request.slot:
            by_property.setdefault(_split(channel.path)[0], []).append(channel)
        elif not channel.slot:
            plain.discard(channel.layer)

    animated = [each for each in layers.values() if not each.name.startswith(_HELD_POSE)]
    orders, whole = _euler_orders(snapshot), plain == set(layers) and len(animated) == 1
    # A layer that is replaced takes its children with it, and muted ones have not been pulled.
    whole &= not any(each.parent in layers for each in snapshot.layers)
    writers = [path.rpartition("rotation_")[0] for path in by_property if "rotation_" in path]
    for path, channels in by_property.items():
        owner, is_rotation, _ = path.rpartition("rotation_")
        # Shortest-arc layers fill in a partly keyed rotation in a way of their own.
        arcs = any(layers[each.layer].rotation_blend == "shortest_arc" for each in channels)
        partial = sum(each.width for each in channels if each.layer == channels[-1].layer) < 4
        if (
            (path, 0) in tracks
            and path in orders
            and all(
                each.layer in plain and _fits(each, orders[path], snapshot) for each in channels
            )
            and not (is_rotation and writers.count(owner) > 1)
            and not (arcs and partial and (path, 3) in tracks)
        ):
            _copy_keys(reader, snapshot, path, channels, tracks)
        else:
            whole = False
    return tracks, list(layers) if whole else []


def _copy_keys(
    reader: pegbar.Reader,
    snapshot: Snapshot,
    path: str,
    channels: list[pegbar.Channel],
    tracks: dict[Component, Track],
) -> None:
    animation, ratio = snapshot.request.animation, snapshot.ratio
    group = tracks[path, 0].group
    assert snapshot.motion is not None
    first = snapshot.motion.frames[:1]
    # Samples of a rotation may be other numbers for the same pose, so take none of them.
    rest = reader.evaluate(
        animation, first * ratio, format="property_values", targets=path, slot=snapshot.request.slot
    )
    for index, value in enumerate(rest[path][0].tolist()):
        tracks[path, index] = Track(first, np.array([value]), group)
    for channel in channels:
        keys = reader.get_keys(animation, channel.path, strip=channel.strip, slot=channel.slot)
        for column in range(channel.width):
            values = np.asarray(keys.values[:, column], float)
            track = Track(keys.frames / ratio, values, group, keys=keys, column=column, ratio=ratio)
            tracks[path, _split(channel.path)[1] + column] = track


def _properties(poses: Array, rotation_mode: str) -> Iterator[tuple[str, Array]]:
    for member, part in transforms.members(rotation_mode).items():
        turns = part == transforms.ROTATION
        yield member, transforms.in_mode(poses[:, part], rotation_mode) if turns else poses[:, part]


def _needed(values: Array) -> NDArray[np.intp]:
    """The positions of those that linear keys need."""
    if np.ptp(values) <= _NOISE:
        return np.zeros(1, int)
    steps = values[1:] != values[:-1]
    return np.flatnonzero(np.append(steps, False) | np.append(False, steps))


def _split(channel: str) -> Component:
    indexed = re.fullmatch(r"(.*)\[(\d+)\]", channel, re.DOTALL)
    return (indexed[1], int(indexed[2])) if indexed else (channel, 0)


def _playing(layers: list[pegbar.Layer]) -> dict[str, pegbar.Layer]:
    return {layer.id: layer for layer in layers if not layer.mute}


def _is_plain(layer: pegbar.Layer, strip: pegbar.Strip) -> bool:
    """Whether the strip's keys replace what lies beneath, on the frames that they name."""
    mixing = (layer.mix_mode, strip.mix_mode or "replace", layer.influence, strip.influence)
    timing = (strip.start, strip.end, strip.source_range, strip.offset, strip.speed)
    placement = strip.placement
    return (
        mixing == ("replace", "replace", 1, 1)
        and timing == (None, None, None, 0, 1)
        and not (layer.mask or layer.parent or strip.mute or strip.reverse)
        and not (placement.location or placement.rotation or placement.heading)
        and not (placement.from_origin or placement.travel)
    )


def _euler_orders(snapshot: Snapshot) -> dict[str, tuple[str, str]]:
    """The properties whose numbers mean the same on both sides, with the modes there and here."""
    fit, rig = snapshot.fit, snapshot.request.rig
    orders = dict.fromkeys(snapshot.properties, ("", ""))
    if np.allclose(fit.space, np.eye(4)):
        for member in transforms.members(rig.rotation_mode):
            orders[member] = ("xyz", rig.rotation_mode.lower())
    for b, j in fit.pairs.items():
        bone, joint = rig.bones[b], fit.joints[j]
        carried = snapshot.motion is not None and snapshot.motion.carrier is not None
        if fit.is_direct(b) and not carried and joint.rotation_mode == bone.rotation_mode.lower():
            for member in transforms.members(bone.rotation_mode):
                orders[pegbar.joint_path(bone.name, member)] = (joint.rotation_mode,) * 2
    return orders


def _fits(channel: pegbar.Channel, orders: tuple[str, str], snapshot: Snapshot) -> bool:
    """Whether an F-curve with its keys plays as it does."""
    there, here = orders
    is_euler = _split(channel.path)[0].endswith("rotation_euler")
    untimed = all(isinstance(each, pegbar.Cycles) and not each.range for each in channel.modifiers)
    return (
        channel.kind in ("fcurve", "vector")
        and (not is_euler or (channel.euler_order or there) == here)
        and (untimed or snapshot.ratio == 1)
    )
