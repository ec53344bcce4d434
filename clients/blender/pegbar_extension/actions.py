"""Writes tracks into slotted Actions."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

import pegbar

from . import properties
from .tracks import Component, Track
from .wording import RefusedError, listed

# The settings of a Limits modifier, in the order of `pegbar.Limits`.
LIMITS = ("min_x", "max_x", "min_y", "max_y")
# Samples have no handles. These are what the server gives them once they need some.
_HANDLES = {"none": "auto_clamped"}


def require_settled(obj: bpy.types.Object) -> None:
    """Refuses an Object whose bones or Action are not what they seem at present."""
    if obj.mode == "EDIT" and obj.type == "ARMATURE":
        raise RefusedError(f'"{obj.name}" is in Edit Mode; leave it first')
    if obj.animation_data and obj.animation_data.use_tweak_mode:
        raise RefusedError(f'A strip of "{obj.name}" is being tweaked; leave Tweak Mode first')


def require_editable(obj: bpy.types.Object) -> None:
    """Refuses an Object that cannot be given an Action."""
    require_settled(obj)
    if obj.library:
        raise RefusedError(f'"{obj.name}" is linked from another file; make a library override')


def curves_of(player: Any) -> list[bpy.types.FCurve]:
    """Those that animation data or an NLA strip plays."""
    bag = channelbag(player.action, player.action_slot) if player.action_slot else None
    return list(bag.fcurves) if bag else []


def channelbag(action: bpy.types.Action, slot: bpy.types.ActionSlot) -> Any:
    """Where a slot's curves are kept, or None."""
    strips = [strip for layer in action.layers for strip in layer.strips]
    return strips[0].channelbag(slot) if strips else None


def assign_new_slot(obj: bpy.types.Object, action: bpy.types.Action) -> Any:
    """Has the Object play a new slot of the Action, and returns its channelbag."""
    slot = action.slots.new("OBJECT", obj.name)
    if not action.layers:
        action.layers.new("Layer").strips.new(type="KEYFRAME")
    data = obj.animation_data or obj.animation_data_create()
    data.action = action
    data.action_slot = slot
    return action.layers[0].strips[0].channelbag(slot, ensure=True)


def write(obj: bpy.types.Object, bag: Any, tracks: Mapping[Component, Track]) -> list[str]:
    """Makes the curves those of the tracks, touching only what differs. Returns warnings."""
    old = {(curve.data_path, curve.array_index): curve for curve in bag.fcurves}
    sizes = {path: len(each) for path, each in properties.read(obj, paths(tracks)).items()}
    unbound = []
    for (path, index), track in tracks.items():
        if index >= sizes.get(path, 0):
            unbound.append(path)
            continue
        points = np.column_stack([track.frames, track.values]).astype("f4").ravel()
        curve = old.pop((path, index), None)
        if curve is None:
            curve = bag.fcurves.new(path, index=index)
            if track.group:
                curve.group = bag.groups.get(track.group) or bag.groups.new(track.group)
        elif np.array_equal(column(curve, "co", 2, "f4"), points):
            continue
        _fill(curve, points, track)
    for curve in old.values():
        bag.fcurves.remove(curve)
    bag.id_data.update_tag()
    return [f'"{obj.name}" has no {listed(unbound)}'] if unbound else []


def paths(components: Iterable[Component]) -> list[str]:
    """Each once."""
    return list(dict.fromkeys(path for path, _ in components))


def digest(action: bpy.types.Action) -> str:
    """Changes with any edit that an artist could make to its curves."""
    hashed = hashlib.blake2b(digest_size=16)
    for slot in action.slots:
        bag = channelbag(action, slot)
        # Renaming a bone changes paths, and is no edit of the Action.
        for curve in bag.fcurves if bag else ():
            settings = curve.array_index, curve.mute, curve.extrapolation, len(curve.modifiers)
            hashed.update(repr(settings).encode())
            hashed.update(column(curve, "co", 2, "f4").tobytes())
            hashed.update(column(curve, "interpolation", 1, "i4").tobytes())
    return hashed.hexdigest()


def column(curve: bpy.types.FCurve, name: str, width: int, kind: str) -> NDArray[Any]:
    """One attribute of all its keys, flat. `kind` is a NumPy type."""
    numbers = np.empty(width * len(curve.keyframe_points), kind)
    curve.keyframe_points.foreach_get(name, numbers)
    return numbers


def _fill(curve: bpy.types.FCurve, points: NDArray[Any], track: Track) -> None:
    keys, count = curve.keyframe_points, len(track.frames)
    if len(keys) != count:
        keys.clear()
        keys.add(count)
    keys.foreach_set("co", points)
    if track.keys is None:
        # A lone key has nothing to lead to, so it gets what keys set beside it will expect.
        shape = "CONSTANT" if track.discrete else "LINEAR" if count > 1 else "BEZIER"
        keys.foreach_set("interpolation", np.full(count, codes("interpolation")[shape], "i4"))
    else:
        _copy_channel(curve, points, track, track.keys)
    curve.update()


def _copy_channel(
    curve: bpy.types.FCurve, points: NDArray[Any], track: Track, given: pegbar.Keys
) -> None:
    keys, stretch = curve.keyframe_points, np.array([1 / track.ratio, 1])
    named: dict[str, Any] = {
        "interpolation": given.interpolations,
        "handle_left_type": [_HANDLES.get(each, each) for each in given.left_types],
        "handle_right_type": [_HANDLES.get(each, each) for each in given.right_types],
        "easing": [each if each == "auto" else f"ease_{each}" for each in given.easings],
        "type": ["keyframe" if each == "key" else each for each in given.types],
    }
    for name, words in named.items():
        keys.foreach_set(name, [codes(name)[each.upper()] for each in words])
    numbers = {
        "handle_left": points + (given.left_handles[:, track.column] * stretch).ravel(),
        "handle_right": points + (given.right_handles[:, track.column] * stretch).ravel(),
        "back": given.backs,
        "amplitude": given.amplitudes,
        "period": given.periods / track.ratio,
    }
    for name, values in numbers.items():
        keys.foreach_set(name, np.array(values, "f4"))
    curve.extrapolation = given.channel.extrapolation.upper()
    curve.auto_smoothing = "NONE" if given.channel.smoothing == "none" else "CONT_ACCEL"
    for modifier in given.channel.modifiers:
        _add_modifier(curve, modifier)


def _add_modifier(curve: bpy.types.FCurve, given: pegbar.Modifier) -> None:
    settings: dict[str, Any] = {"mute": given.mute}
    optional: dict[str, float | None] = {}
    if given.influence != 1:
        optional["influence"] = given.influence
    if span := given.range:
        settings.update(use_restricted_range=True, frame_end=span.end, frame_start=span.start)
        settings.update(blend_in=span.blend_in, blend_out=span.blend_out)
    if isinstance(given, pegbar.Cycles):
        settings.update(mode_before=given.mode_before.upper(), cycles_before=given.count_before)
        settings.update(mode_after=given.mode_after.upper(), cycles_after=given.count_after)
    elif isinstance(given, pegbar.Stepped):
        settings.update(frame_step=given.step, frame_offset=given.offset)
        optional.update(frame_end=given.end, frame_start=given.start)
    else:
        bounds = given.min_frame, given.max_frame, given.min_value, given.max_value
        optional.update(zip(LIMITS, bounds))
    for name, value in optional.items():
        if value is not None:
            settings.update({f"use_{name}": True, name: value})
    added = curve.modifiers.new(given.type.upper())
    # Blender keeps each end of a range from passing the other, so some take only the second time.
    for name, value in [*settings.items()] * 2:
        setattr(added, name, value)


@functools.cache
def codes(setting: str) -> dict[str, int]:
    """The numbers that stand for the choices of a key's enum."""
    items = bpy.types.Keyframe.bl_rna.properties[setting].enum_items
    return {item.identifier: item.value for item in items}
