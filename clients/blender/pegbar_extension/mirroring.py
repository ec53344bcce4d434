"""The Action through which an Object follows the server.

It holds samples of the whole range, so Blender scrubs, plays and renders it without a call. The
Object's own Action, NLA switch and stored pose wait in its link meanwhile.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

import bpy
import numpy as np

from pegbar import joint_path
from pegbar.blender import Bone

from . import actions, properties
from .properties import Pose
from .settings import Link
from .tracks import Component, Track

_SUFFIX = " (Pegbar)"


def is_mirrored(link: Link) -> bool:
    """Whether the Object's own animation is set aside."""
    return bool(link.own_pose)


def was_replaced(link: Link) -> bool:
    """Whether the artist has since given the Object another Action, or none."""
    data = link.object.animation_data
    return is_mirrored(link) and not (data and link.mirror and data.action == link.mirror)


def show(link: Link, tracks: Mapping[Component, Track]) -> tuple[list[str], list[str]]:
    """Brings the mirror up to date, and keeps what is posed but not yet keyed.

    Returns a note if edits of the mirror were set aside, and warnings of what the Object lacks.
    """
    obj, notes = link.object, []
    data = obj.animation_data or obj.animation_data_create()
    posed = unkeyed(link) if is_mirrored(link) else {}
    own_pose = json.loads(link.own_pose or "{}")
    missing = [path for path in actions.paths(tracks) if path not in own_pose]
    if not is_mirrored(link):
        link.own_action, link.own_slot = data.action, data.action_slot_handle
        link.own_use_nla, data.use_nla = data.use_nla, False
    link.own_pose = json.dumps(own_pose | properties.read(obj, missing))
    if link.mirror and (_is_edited(link) or not data.action_slot):
        notes = _release(link)
    if link.mirror:
        bag = actions.channelbag(link.mirror, data.action_slot)
    else:
        link.mirror = bpy.data.actions.new(link.name + _SUFFIX)
        bag = actions.assign_new_slot(obj, link.mirror)
    # What the server has stopped animating goes back to what it was.
    dropped = {curve.data_path for curve in bag.fcurves} - set(actions.paths(tracks))
    warnings = actions.write(obj, bag, tracks)
    properties.write(obj, {path: own_pose[path] for path in dropped if path in own_pose})
    for curve in bag.fcurves:
        curve.lock = True
    link.digest = actions.digest(link.mirror)
    bpy.context.view_layer.update()
    now = properties.read(obj, list(posed))
    properties.write(
        obj,
        {
            path: posed[path]
            for path in now
            if not properties.looks_same(path, posed[path], now[path])
        },
    )
    return notes, warnings


def unkeyed(link: Link) -> Pose:
    """The mirrored properties that the artist has moved since the frame last changed."""
    bpy.context.view_layer.update()
    frame, played = bpy.context.scene.frame_float, {}
    for curve in actions.curves_of(link.object.animation_data):
        played[curve.data_path, curve.array_index] = curve.evaluate(frame)
    moved = {}
    for path, now in properties.read(link.object, actions.paths(played)).items():
        was = tuple(played.get((path, index), each) for index, each in enumerate(now))
        if was != now and not properties.looks_same(path, was, now):
            moved[path] = now
    return moved


def withdraw(link: Link) -> list[str]:
    """Gives the Object its own animation back. Returns what the artist should know."""
    if not is_mirrored(link):
        return []
    obj, data = link.object, link.object.animation_data
    notes = []
    if was_replaced(link):
        notes = keep(link.own_action if data is None or data.action != link.own_action else None)
    else:
        data.action = link.own_action
        if link.own_action:
            data.action_slot_handle = link.own_slot
        properties.write(obj, json.loads(link.own_pose))
    if data:
        data.use_nla = link.own_use_nla
    notes += _release(link)
    link.own_action, link.own_pose = None, ""
    return notes


def rename_bones(link: Link, old: Sequence[Bone], new: Sequence[Bone]) -> None:
    """Gives what is set aside the new names. Blender does so only for Actions that are assigned.

    A renamed bone is known by its rest pose, which has stayed.
    """
    old_names, new_names = ({bone.name for bone in each} for each in (old, new))
    added = [bone for bone in new if bone.name not in old_names]
    names = {}
    for bone in (each for each in old if each.name not in new_names):
        alike = (each for each in added if np.allclose(each.rest_matrix, bone.rest_matrix, 0, 1e-4))
        if found := next(alike, None):
            names[bone.name] = found.name
            added = [each for each in added if each is not found]
    if not names:
        return
    prefixes = {joint_path(was): joint_path(now) for was, now in names.items()}

    def renamed(path: str) -> str:
        was = next((each for each in prefixes if path.startswith(each)), None)
        return path if was is None else prefixes[was] + path.removeprefix(was)

    own_pose = json.loads(link.own_pose)
    link.own_pose = json.dumps({renamed(path): numbers for path, numbers in own_pose.items()})
    action = link.own_action
    slots = action.slots if action and not action.library else ()
    bags = (actions.channelbag(action, each) for each in slots if each.handle == link.own_slot)
    for bag in filter(None, bags):
        for curve in bag.fcurves:
            curve.data_path = renamed(curve.data_path)
        for group in list(bag.groups):
            group.name = names.get(group.name, group.name)


def bake(link: Link) -> list[str]:
    """Makes the mirror an ordinary Action, which the Object goes on playing."""
    link.mirror.name = link.name + " (baked)"
    _unlock(link.mirror)
    data = link.object.animation_data
    data.use_nla = link.own_use_nla
    notes = keep(link.own_action) + silence_tracks(link.object)
    link.mirror, link.own_action, link.own_pose = None, None, ""
    return notes


def keep(action: bpy.types.Action | None) -> list[str]:
    """Keeps an Action that is being displaced from being dropped when the file is saved."""
    if action is None or action.library:
        return []
    action.use_fake_user = True
    return [f'The Action "{action.name}" is kept in the file']


def silence_tracks(obj: bpy.types.Object) -> list[str]:
    """Lets the active Action play alone, without changing any track."""
    data = obj.animation_data
    if data.use_nla and any(
        each.strips and (each.is_solo or not each.mute) for each in data.nla_tracks
    ):
        data.use_nla = False
        return [f'The NLA stack of "{obj.name}" is switched off, and unchanged']
    return []


def _is_edited(link: Link) -> bool:
    return bool(actions.digest(link.mirror) != link.digest)


def _release(link: Link) -> list[str]:
    """Deletes the mirror, unless the artist has edited it or put it to another use."""
    mirror, notes = link.mirror, []
    if mirror is None:
        return []
    if _is_edited(link):
        mirror.name = link.name + " (edited)"
        mirror.use_fake_user = True
        notes = [f'Your changes to the followed keys are kept as the Action "{mirror.name}"']
    link.mirror = None
    if mirror.users:
        _unlock(mirror)
    else:
        bpy.data.actions.remove(mirror)
    return notes


def _unlock(action: bpy.types.Action) -> None:
    for slot in action.slots:
        bag = actions.channelbag(action, slot)
        for curve in bag.fcurves if bag else ():
            curve.lock = False
