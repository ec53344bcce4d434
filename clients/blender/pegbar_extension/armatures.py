"""Reads and builds armatures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

import bpy
import numpy as np
from mathutils import Matrix

from pegbar.blender import Bone

from .snapshots import Rig, standard_rate
from .wording import listed


def scene_rate(scene: bpy.types.Scene) -> Fraction:
    """Frames a second, such as 30000/1001."""
    base = Fraction(scene.render.fps_base).limit_denominator(10_000)
    return standard_rate(int(scene.render.fps) / base)


def fit_scene(scene: bpy.types.Scene, rate: Fraction, frames: tuple[int, int]) -> None:
    """Sets its rate and range."""
    scene.render.fps = max(1, round(rate))
    scene.render.fps_base = float(scene.render.fps / rate)
    scene.frame_start, scene.frame_end = frames


def meters_per_unit(scene: bpy.types.Scene) -> float:
    """Of the scene."""
    return 1.0 if scene.unit_settings.system == "NONE" else float(scene.unit_settings.scale_length)


def read_rig(obj: bpy.types.Object) -> Rig:
    """Its bones come parents first."""
    bones = [
        Bone(
            bone.name,
            bone.parent.name if bone.parent else None,
            np.array(bone.matrix_local),
            obj.pose.bones[bone.name].rotation_mode,
            bone.use_connect and bone.parent is not None,
            bone.length,
        )
        for bone in (obj.data.bones if obj.pose else ())
    ]
    return Rig(tuple(bones), obj.rotation_mode)


def rig_signature(obj: bpy.types.Object) -> tuple[object, ...]:
    """Differs when `read_rig` would, and is quicker."""
    if not obj.pose:
        return (obj.rotation_mode,)
    bones = obj.data.bones
    rests = np.empty(16 * len(bones), "f4")
    bones.foreach_get("matrix_local", rests)
    settings = [
        (each.name, each.rotation_mode, each.parent and each.parent.name, each.bone.use_connect)
        for each in obj.pose.bones
    ]
    return obj.rotation_mode, rests.tobytes(), settings


def unplayed(obj: bpy.types.Object) -> Iterator[str]:
    """Warnings of what moves the Object in Blender, and would not on the server."""
    bones = list(obj.pose.bones) if obj.pose else []
    constrained = [
        owner.name for owner in (obj, *bones) if any(each.enabled for each in owner.constraints)
    ]
    if constrained:
        yield f"The server does not play the constraints of {listed(constrained)}"
    if obj.animation_data and obj.animation_data.drivers:
        yield "The server does not play drivers"
    yield from inheritance_warnings(obj)


def inheritance_warnings(obj: bpy.types.Object) -> Iterator[str]:
    """Of the bones that the same numbers pose in another way than joints."""
    partial = [
        each.name
        for each in (obj.data.bones if obj.pose else ())
        if not each.use_local_location
        or (each.parent and not (each.use_inherit_rotation and each.inherit_scale == "FULL"))
    ]
    if partial:
        yield f"On the server, these bones inherit their parents' whole pose: {listed(partial)}"


def create_object(name: str, bones: Sequence[Bone]) -> bpy.types.Object:
    """An armature, or without bones an Empty, which becomes the active Object."""
    context = bpy.context
    if context.view_layer.objects.active and context.view_layer.objects.active.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    obj = bpy.data.objects.new(name, bpy.data.armatures.new(name) if bones else None)
    # The active collection may be hidden, where no Object can be edited.
    visible = context.view_layer.active_layer_collection.is_visible
    usable = visible and context.collection.library is None
    (context.collection if usable else context.scene.collection).objects.link(obj)
    for other in context.view_layer.objects.selected:
        other.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj
    if bones:
        _add_bones(obj, bones)
    return obj


def _add_bones(obj: bpy.types.Object, bones: Sequence[Bone]) -> None:
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in bones:
        added = obj.data.edit_bones.new(bone.name)
        added.tail = (0, bone.length, 0)
        added.matrix = Matrix(np.asarray(bone.rest_matrix).tolist())
        added.parent = obj.data.edit_bones.get(bone.parent or "")
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in bones:
        if bone.name in obj.pose.bones:
            obj.pose.bones[bone.name].rotation_mode = bone.rotation_mode
