"""Sends an Object's animation to the server. It works on plain values, off the main thread."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

import pegbar
from pegbar import blender

from . import fitting, snapshots, transforms
from .wording import RefusedError


@dataclass(frozen=True)
class Outgoing:
    """What is pushed. `name` is the Object's, and `skeleton_name` its armature's."""

    name: str
    skeleton_name: str
    stack: blender.Stack
    rate: Fraction
    meters_per_unit: float


@dataclass(frozen=True)
class Share:
    """The part of an Animation that stands for an Object's own Action or NLA stack.

    Attributes:
        parts: The ids of the layers and key groups.
        revision: The last at which they were known to be as in Blender.
    """

    animation: str
    slot: str
    parts: tuple[str, ...]
    revision: int


def push_new(client: pegbar.Client, outgoing: Outgoing, name: str) -> tuple[Share, list[str]]:
    """Creates an Animation, and returns it with the server's warnings."""
    try:
        with client.edit(f"Push {name} from Blender") as edit:
            skeleton = _skeleton(client, edit, outgoing) if outgoing.stack.bones else None
            animation = edit.create_animation(name, rate=outgoing.rate)
            slot = edit.create_slot(animation, outgoing.name, skeleton=skeleton)
            made = _add(edit, animation, slot, outgoing.stack, ())
    except pegbar.AlreadyExistsError as error:
        raise RefusedError(f"{error}. Push under another name") from error
    share = Share(animation, slot, (*made.layers, *made.key_groups), edit.result.revision)
    return share, list(edit.result.warnings)


def push_again(
    client: pegbar.Client, outgoing: Outgoing, old: Share, overwrite: bool
) -> tuple[Share, list[str]]:
    """Replaces the share, in its place in the stack, and leaves all other layers alone.

    Unless told to `overwrite`, it is refused if anyone has changed the share since.
    """
    reader = client.snapshot()
    animation = reader.get_data_block(old.animation, "animation")
    _check_fit(reader, animation, old.slot, outgoing)
    layers, strips = list(reader.list_layers(animation.id)), list(reader.list_strips(animation.id))
    names = {each.id: each.name for each in layers} | {each.id: each.name for each in strips}
    if not overwrite and set(old.parts) - set(names):
        raise _conflict("A layer from the last push is no longer on the server")
    gone = _within(old.parts, layers, strips)
    if any(
        each.layer in gone and each.slot not in ("", old.slot)
        for each in reader.list_channels(animation.id)
    ):
        raise RefusedError("Its layers also animate another slot; push it as a new clip")
    top = [layer.id for layer in layers if not layer.parent]
    place = next((position for position, each in enumerate(top) if each in gone), len(top))
    taken = [name for id, name in names.items() if id not in gone]
    base = reader.revision() if overwrite or not old.parts else old.revision
    try:
        with client.edit(f"Update {animation.name} from Blender", base_revision=base) as edit:
            for layer in layers:
                if layer.id in old.parts and layer.parent not in gone:
                    edit.delete_layer(animation.id, layer.id)
            for strip in strips:
                if strip.id in old.parts:
                    edit.delete_strip(animation.id, strip.id)
            made = _add(edit, animation.id, old.slot, outgoing.stack, taken)
            for position, each in enumerate(made.layers, place):
                edit.move_layer(animation.id, each, position)
    except (pegbar.ConflictError, pegbar.RevisionUnavailableError) as error:
        raise _conflict(str(error)) from error
    warnings = list(edit.result.warnings)
    if top and not gone:
        warnings.append("It went on top of the clip's layers, and covers what it animates")
    share = Share(animation.id, old.slot, (*made.layers, *made.key_groups), edit.result.revision)
    return share, warnings


def _conflict(cause: str) -> RefusedError:
    return RefusedError(f"{cause}. Nothing was pushed: push a new clip, or choose Overwrite")


def _within(
    parts: Collection[str], layers: Sequence[pegbar.Layer], strips: Sequence[pegbar.Strip]
) -> set[str]:
    """Those that are still there, and all that they hold."""
    holders = {each.id: each.parent for each in layers} | {each.id: each.layer for each in strips}

    def goes(part: str) -> bool:
        return part in parts or (bool(holders.get(part)) and goes(holders[part]))

    return set(filter(goes, holders))


def _add(
    edit: pegbar.Edit, animation: str, slot: str, stack: blender.Stack, taken: Collection[str]
) -> blender.StackLayers:
    made = blender.add_stack(edit, animation, stack, slot=slot, taken_names=taken)
    _, member, _ = transforms.members(stack.rotation_mode or "XYZ")
    if member != "rotation_euler" and member in stack.stored:
        # A slot's own transform poses by Euler angles, so only a shortest-arc layer can turn it.
        channels = stack.active_action.action.channels if stack.active_action else ()
        keyed = [each.path for each in channels if each.path.endswith(("quaternion", "axis_angle"))]
        if stack.tracks or any(keyed.count(path) < 4 for path in keyed):
            raise RefusedError(
                "An Object that itself turns by a quaternion or an axis can be pushed only as an "
                "Action with whole rotations keyed; give it an Euler rotation mode"
            )
        for layer in made.layers:
            edit.update_layer(animation, layer, rotation_blend="shortest_arc")
    return made


def _check_fit(
    reader: pegbar.Reader, animation: pegbar.DataBlock, slot: str, outgoing: Outgoing
) -> None:
    if snapshots.standard_rate(animation.rate or outgoing.rate) != outgoing.rate:
        raise RefusedError(
            f'"{animation.name}" has {float(animation.rate or 0):g} frames a second, and the scene '
            f"{float(outgoing.rate):g}; push a new clip"
        )
    joints = snapshots.read_joints(reader, snapshots.find_slot(reader, animation.id, slot))
    if not _plays_on(joints, outgoing.stack.bones):
        raise RefusedError(
            f'The bones, rest pose or rotation modes differ from those of "{animation.name}"; '
            "push a new clip, or key poses into a layer"
        )


def _plays_on(joints: Sequence[pegbar.Joint], bones: Sequence[blender.Bone]) -> bool:
    """Whether the bones' channels pose the joints as they are."""
    modes = {bone.name: bone.rotation_mode.lower() for bone in bones}
    if modes != {joint.name: joint.rotation_mode for joint in joints}:
        return False
    fit = fitting.Fit(joints, bones, np.eye(3))
    return all(map(fit.is_direct, fit.pairs)) and all(
        np.allclose(fitting.rest_transform(joint), transforms.NEUTRAL) for joint in joints
    )


def _skeleton(client: pegbar.Client, edit: pegbar.Edit, outgoing: Outgoing) -> str:
    """One that an earlier push of the same armature made, or else a new one."""
    bones, wanted, unit = outgoing.stack.bones, outgoing.skeleton_name, outgoing.meters_per_unit
    names = set()
    for each in client.list_data_blocks("skeleton"):
        names.add(each.name)
        if (
            each.name.startswith(wanted)
            and (each.joint_count, each.up_axis) == (len(bones), "z")
            and np.isclose(each.meters_per_unit or 0, unit)
            and _plays_on(list(client.list_joints(each.id)), bones)
        ):
            return each.id
    numbered = (f"{wanted}.{number:03}" for number in itertools.count(1))
    name = next(each for each in itertools.chain([wanted], numbered) if each not in names)
    return edit.create_skeleton(name, blender.joints(bones), meters_per_unit=unit, up_axis="z")
