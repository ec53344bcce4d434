# mypy: disable-error-code="valid-type"
"""Operators that change a clip's layers on the server."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

import pegbar

from .. import actions, keying, lists, mirroring, properties, transforms
from ..session import session
from ..settings import Link
from ..wording import RefusedError
from .base import FRESH, Command, require_link

_MIX_MODES = (
    ("COMBINE", "Combine", "Its keys are offsets from the layers beneath"),
    ("REPLACE", "Replace", "Its keys take the place of the layers beneath"),
)
_SCOPES = (
    ("CHANGES", "Changes", "What you have posed differently from the clip"),
    ("SELECTED", "Selected", "The selected bones, changed or not"),
    ("ALL", "All", "The whole pose"),
)


class AddLayer(Command):
    """Adds an empty layer."""

    bl_idname = "pegbar.add_layer"
    bl_label = "Add Layer"
    bl_description = "Add a layer on top of the clip"
    needs_link = True

    name: StringProperty(name="Name", default="Tweak", **FRESH)
    mix_mode: EnumProperty(name="Mix", items=_MIX_MODES)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        """Asks for its name."""
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: bpy.types.Context) -> None:
        """It becomes the chosen layer."""
        link = require_link(context)
        follower, animation = session.follower(link), link.animation
        name, mix_mode = self.name, self.mix_mode.lower()

        def add(client: pegbar.Client) -> str:
            with client.edit(f'Add the layer "{name}"') as edit:
                return edit.create_layer(animation, name, mix_mode=mix_mode)

        def choose(layer: str) -> list[str]:
            follower.chosen_layer = layer
            return [f'Added the layer "{name}"']

        session.submit("Saving", add, choose)


class KeyPose(Command):
    """Keys the visible pose."""

    bl_idname = "pegbar.key_pose"
    bl_label = "Key Pose"
    bl_description = "Key the chosen layer so that the whole clip shows this pose on this frame"
    needs_link = True

    layer: StringProperty(name="Layer", description="If empty, the chosen one", **FRESH)
    scope: EnumProperty(name="Key", items=_SCOPES, **FRESH)

    def run(self, context: bpy.types.Context) -> None:
        """The server works out what the layer must store."""
        link, rows = require_link(context), context.window_manager.pegbar
        actions.require_settled(link.object)
        follower = session.follower(link)
        if follower.solo:
            raise RefusedError("A pose is keyed against all the layers; turn Solo off first")
        lists.refresh()
        layer = self.layer or lists.chosen(rows.layers, rows.layer_index)
        if not layer:
            raise RefusedError(f'Choose a layer of "{link.name}" first')
        # The snapshot lists the clip's properties only while Follow or Ghosts is on.
        listed = follower.snapshot.properties if follower.snapshot else ()
        others = list(dict.fromkeys([*listed, *_keyed_properties(link.object)]))
        request, pose = follower.request(link), _visible_pose(link, self.scope, others)
        session.commit_layer_changes(at_once=True)
        session.submit("Keying", lambda client: keying.key(client, request, pose, layer), list)


class Undo(Command):
    """Undoes on the server."""

    bl_idname = "pegbar.undo"
    bl_label = "Undo on Server"
    bl_description = "Take back your latest change on the server, which Blender's undo cannot reach"

    def run(self, context: bpy.types.Context) -> None:
        """Other people's changes stay."""
        session.commit_layer_changes(at_once=True)
        session.submit("Undoing", pegbar.Client.undo, lambda undone: [f"Undone: {undone.message}"])


def _keyed_properties(obj: bpy.types.Object) -> list[str]:
    """The paths, besides transforms, that its Action and its NLA strips animate."""
    data = obj.animation_data
    players = [data, *(each for track in data.nla_tracks for each in track.strips)] if data else []
    paths = (curve.data_path for each in players for curve in actions.curves_of(each))
    posing = {*properties.bone_paths(obj), *transforms.members(obj.rotation_mode)}
    return [path for path in paths if path not in posing]


def _visible_pose(link: Link, scope: str, others: list[str]) -> keying.VisiblePose:
    """`others` has the paths that the clip animates besides transforms."""
    obj = link.object
    bpy.context.view_layer.update()
    bones = [obj.pose.bones[each.name] for each in obj.data.bones] if obj.pose else []
    paths = [*properties.bone_paths(obj), *transforms.members(obj.rotation_mode), *others]
    if scope == "SELECTED":
        # Blender 5 moved the selection from the bone to the pose bone.
        selected = [
            each for each in bones if (each if hasattr(each, "select") else each.bone).select
        ]
        if not selected:
            raise RefusedError("No bone is selected")
        prefixes = tuple(pegbar.joint_path(each.name) for each in selected)
        paths = [path for path in paths if path.startswith(prefixes)]
    elif scope == "CHANGES" and mirroring.is_mirrored(link):
        # What a colleague has changed since it was shown is not the artist's change.
        played = {curve.data_path for curve in actions.curves_of(obj.animation_data)}
        paths = list(set(paths) - (played - mirroring.unkeyed(link).keys()))
    return keying.VisiblePose(
        link.id_data.frame_float,
        {b: properties.transform(bone) for b, bone in enumerate(bones)},
        properties.transform(obj),
        properties.read(obj, others),
        frozenset(paths),
        scope == "CHANGES",
    )


CLASSES = (AddLayer, KeyPose, Undo)
