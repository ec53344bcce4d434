"""Reads an Object's Action or NLA stack into plain values."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import bpy

import pegbar
from pegbar import blender

from . import actions, armatures, properties, transforms
from .wording import RefusedError, listed


class StackReader:
    """Reads one Object, once.

    Attributes:
        warnings: What the server will not play as Blender does.
    """

    def __init__(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> None:
        self._obj, self._scene = obj, scene
        self._actions: dict[tuple[int, int], blender.Action] = {}
        self._found: dict[str, properties.Property] = {}
        self._unbound: list[str] = []
        self._sampled: list[str] = []
        self.warnings = list(armatures.unplayed(obj))

    def read(self, with_tracks: bool) -> blender.Stack:
        """The active Action, and if asked the NLA tracks beneath it."""
        obj, data = self._obj, self._obj.animation_data
        actions.require_settled(obj)
        active, tracks = None, []
        if data and (action := self._action(data)):
            mixing = data.action_blend_type, data.action_influence, data.action_extrapolation
            active = blender.ActiveAction(action, *mixing)
        if data and with_tracks and data.use_nla:
            tracks = [
                blender.Track(each.name, [*map(self._strip, each.strips)], each.mute, each.is_solo)
                for each in data.nla_tracks
            ]
        if not self._found:
            what = "Action or NLA strip" if with_tracks else "active Action"
            raise RefusedError(f'"{obj.name}" has no {what} with keys to push')
        if self._unbound:
            self.warnings.append(f"Left out, as they animate nothing: {listed(self._unbound)}")
        if self._sampled:
            self.warnings.append(f"Sampled, for their modifiers: {listed(self._sampled)}")
        rig = armatures.read_rig(obj)
        # Where it stands in this scene is part of the clip only if that is animated.
        own = [*transforms.members(obj.rotation_mode)]
        posed = properties.bone_paths(obj) + (own if self._found.keys() & own else [])
        if not any(path.startswith("rotation_") for path in self._found.keys() & own):
            still = properties.transform(obj)[3] ** 2 == 1
            posed = [path for path in posed if not (still and path == own[1])]
        defaults = {path: each.defaults for path, each in self._found.items()} if tracks else {}
        stored = properties.read(obj, posed)
        return blender.Stack(tracks, active, defaults, rig.bones, rig.rotation_mode, stored)

    def _action(self, player: Any) -> blender.Action | None:
        """That of animation data or a strip."""
        if not (player.action and player.action_slot):
            return None
        key = player.action.session_uid, player.action_slot.handle
        if key not in self._actions:
            channels = list(self._channels(actions.curves_of(player)))
            self._actions[key] = blender.Action(player.action.name, channels)
        return self._actions[key]

    def _channels(self, curves: list[bpy.types.FCurve]) -> Iterator[blender.Channel]:
        for curve in curves:
            empty = not (curve.keyframe_points or curve.sampled_points or curve.modifiers)
            if empty or curve.mute or (curve.group and curve.group.mute):
                continue
            found = properties.find(self._obj, curve.data_path)
            if found is None or curve.array_index >= len(found.numbers):
                self._unbound.append(curve.data_path)
                continue
            self._found[curve.data_path] = found
            index = curve.array_index if found.is_array else None
            yield blender.Channel(curve.data_path, index, self._curve(curve, found.kind))

    def _curve(self, curve: bpy.types.FCurve, kind: str = "FLOAT") -> blender.Curve:
        modifiers = [_modifier(each) for each in curve.modifiers]
        foreign = any(not (new or old.mute) for old, new in zip(curve.modifiers, modifiers))
        if foreign or not curve.keyframe_points:
            self._sampled.extend([curve.data_path] if foreign else [])
            first, last = curve.range()
            if curve.modifiers:
                first, last = min(first, self._scene.frame_start), max(last, self._scene.frame_end)
            frames = range(math.floor(first), math.ceil(last) + 1)
            keys = [blender.Key(frame, curve.evaluate(frame)) for frame in frames]
            return blender.Curve(keys, value_kind=kind)
        return blender.Curve(
            _Keys(curve),
            extrapolation=curve.extrapolation,
            smoothing=curve.auto_smoothing,
            modifiers=[each for each in modifiers if each],
            value_kind=kind,
        )

    def _strip(self, strip: bpy.types.NlaStrip) -> blender.Strip:
        if any(not each.mute for each in strip.modifiers):
            raise RefusedError(f'The strip "{strip.name}" has modifiers; move them to its curves')
        influence: float | blender.Curve | None = None
        if strip.use_animated_influence:
            influence = self._control(strip, "influence") or strip.influence
        time = None
        if strip.use_animated_time:
            still = blender.Curve([blender.Key(strip.frame_start, strip.strip_time)])
            time = self._control(strip, "strip_time") or still
        return blender.Strip(
            strip.name,
            strip.frame_start,
            strip.frame_end,
            strip.type,
            self._action(strip) if strip.type == "CLIP" else None,
            strip.action_frame_start,
            strip.action_frame_end,
            strip.scale,
            strip.repeat,
            strip.use_reverse,
            [self._strip(each) for each in strip.strips],
            strip.extrapolation,
            strip.blend_type,
            strip.blend_in,
            strip.blend_out,
            influence,
            time,
            strip.use_animated_time_cyclic,
            strip.mute,
        )

    def _control(self, strip: bpy.types.NlaStrip, path: str) -> blender.Curve | None:
        curve = strip.fcurves.find(path)
        return self._curve(curve) if curve and curve.keyframe_points and not curve.mute else None


class _Keys(Sequence[blender.Key]):
    """A copy of a curve's keys, in time order.

    Motion capture has too many to go through on the main thread. So whole columns are copied
    there, and the thread that sends them makes the keys.
    """

    def __init__(self, curve: bpy.types.FCurve) -> None:
        pairs = "co", "handle_left", "handle_right"
        self._pairs = [actions.column(curve, name, 2, "f4").reshape(-1, 2) for name in pairs]
        self._numbers = [
            actions.column(curve, name, 1, "f4") for name in ("back", "amplitude", "period")
        ]
        enums = "interpolation", "handle_left_type", "handle_right_type", "easing", "type"
        self._enums = [
            (actions.column(curve, name, 1, "i4"), actions.codes(name)) for name in enums
        ]

    def __len__(self) -> int:
        return len(self._pairs[0])

    def __getitem__(self, index: Any) -> Any:
        return self._keys[index]

    def __iter__(self) -> Iterator[blender.Key]:
        return iter(self._keys)

    @functools.cached_property
    def _keys(self) -> list[blender.Key]:
        points, lefts, rights = self._pairs
        named = []
        for numbers, codes in self._enums:
            names = {code: name for name, code in codes.items()}
            named.append([names[each] for each in numbers.tolist()])
        shapes, left_types, right_types, easings, types = named
        columns: list[Any] = [*points.T.tolist(), shapes, map(tuple, lefts.tolist())]
        columns += [map(tuple, rights.tolist()), left_types, right_types, easings]
        columns += [*(each.tolist() for each in self._numbers), types]
        return sorted(map(blender.Key, *columns), key=lambda key: key.frame)


def _modifier(given: bpy.types.FModifier) -> pegbar.Modifier | None:
    """None for a type that the server lacks."""

    def optional(switch: str, name: str) -> Any:
        return getattr(given, name) if getattr(given, switch) else None

    common = {"mute": given.mute, "influence": given.influence if given.use_influence else 1}
    if given.use_restricted_range:
        ends = given.frame_start, given.frame_end
        common["range"] = pegbar.ModifierRange(*ends, given.blend_in, given.blend_out)
    if given.type == "CYCLES":
        modes = given.mode_before.lower(), given.mode_after.lower()
        return pegbar.Cycles(*modes, given.cycles_before, given.cycles_after, **common)
    if given.type == "STEPPED" and not given.use_restricted_range:
        # Its own first and last frames hide those of the range from Python.
        ends = optional("use_frame_start", "frame_start"), optional("use_frame_end", "frame_end")
        return pegbar.Stepped(given.frame_step, given.frame_offset, *ends, **common)
    if given.type == "LIMITS":
        low_x, high_x, low_y, high_y = (optional(f"use_{each}", each) for each in actions.LIMITS)
        return pegbar.Limits(low_x, high_x, low_y, high_y, **common)
    return None
