# mypy: disable-error-code="valid-type"
"""Operators that bring a clip into Blender, or take one to the server."""

from __future__ import annotations

import functools
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, StringProperty

from .. import (
    actions,
    armatures,
    following,
    lists,
    mirroring,
    properties,
    pulling,
    pushing,
    settings,
)
from ..reading import StackReader
from ..session import in_window, record_undo, session
from ..wording import RefusedError
from .base import FRESH, Command, Remembered, require_link, require_object

_TARGETS = (
    ("ACTIVE", "Active Object", "Onto its bones of the same names"),
    ("NEW", "New Object", "Onto an armature made from the clip's skeleton"),
)
_SOURCES = (
    ("ACTION", "Action", "The active Action, as one layer"),
    ("NLA", "NLA Stack", "Each track as a layer, with the active Action on top"),
)


class Pull(Command):
    """Copies a clip into a new Action."""

    bl_idname = "pegbar.pull"
    bl_label = "Pull"
    bl_description = "Copy the clip into a new Action, for the active Object or a new one"

    clip: StringProperty(name="Clip", description="A name or id. If empty, the chosen one", **FRESH)
    slot: StringProperty(name="Slot", description="If empty, whichever fit", **FRESH)
    target: EnumProperty(name="Onto", items=_TARGETS, **FRESH)
    fit_scene: BoolProperty(name="Fit Scene to Clip", **FRESH)

    def run(self, context: bpy.types.Context) -> None:
        """An Action that the Object had stays in the file."""
        scene, rows = context.scene, context.window_manager.pegbar
        clip = self.clip or lists.chosen(rows.clips, rows.clip_index)
        if not clip:
            raise RefusedError("Choose a clip first")
        obj = require_object(context) if self.target == "ACTIVE" else None
        if obj:
            actions.require_editable(obj)
        order = pulling.Order(
            clip,
            self.slot,
            (obj.name, armatures.read_rig(obj)) if obj else None,
            armatures.scene_rate(scene),
            (scene.frame_start, scene.frame_end),
            armatures.meters_per_unit(scene),
            self.fit_scene,
        )
        finish = functools.partial(_place, Remembered(scene), obj and Remembered(obj), order)
        session.submit("Pulling", lambda client: pulling.pull(client, order), finish)


class _Sending(Command):
    source: EnumProperty(name="From", items=_SOURCES, **FRESH)

    @classmethod
    def check_context(cls, context: bpy.types.Context) -> None:
        super().check_context(context)
        require_object(context)
        link = settings.active_link(context)
        if link and (link.follow or mirroring.is_mirrored(link)):
            raise RefusedError(
                "The Object plays the server's keys; turn Follow off to push its own"
            )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        data = require_object(context).animation_data
        if data and data.use_nla and any(track.strips for track in data.nla_tracks):
            self.source = "NLA"
        return context.window_manager.invoke_props_dialog(self)

    def send(self, context: bpy.types.Context, name: str, push: Any) -> None:
        """`push` takes a client and what is outgoing."""
        obj, scene = require_object(context), context.scene
        reader = StackReader(obj, scene)
        outgoing = pushing.Outgoing(
            obj.name,
            obj.data.name if obj.data else obj.name,
            reader.read(with_tracks=self.source == "NLA"),
            armatures.scene_rate(scene),
            armatures.meters_per_unit(scene),
        )
        finish = functools.partial(_tie, Remembered(scene), Remembered(obj), name, reader.warnings)
        session.submit("Pushing", lambda client: push(client, outgoing), finish)


class Push(_Sending):
    """Makes a new clip."""

    bl_idname = "pegbar.push"
    bl_label = "Push as New"
    bl_description = (
        "Make a new clip of the Object's Action or NLA stack, with its keys as they are"
    )

    name: StringProperty(name="Name", description="If empty, that of the Action", **FRESH)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        """Asks for its name."""
        self.name = self.name or _default_name(require_object(context))
        return super().invoke(context, event)

    def run(self, context: bpy.types.Context) -> None:
        """A name that is taken is refused."""
        name = self.name or _default_name(require_object(context))
        self.send(context, name, functools.partial(pushing.push_new, name=name))


class Update(_Sending):
    """Pushes again."""

    bl_idname = "pegbar.update"
    bl_label = "Update Clip"
    bl_description = "Replace the layers that this Object pushed or pulled. Other layers stay"
    needs_link = True

    overwrite: BoolProperty(
        name="Overwrite", description="Even if they have changed on the server since", **FRESH
    )

    def run(self, context: bpy.types.Context) -> None:
        """One commit, which can be undone."""
        link = require_link(context)
        if session.activity == "Pushing":
            raise RefusedError("The last push has not finished yet")
        again = functools.partial(pushing.push_again, old=link.share(), overwrite=self.overwrite)
        self.send(context, link.name, again)


class Bake(Command):
    """Ends a link, and keeps its motion."""

    bl_idname = "pegbar.bake"
    bl_label = "Bake"
    bl_description = "Turn all the layers into one ordinary Action, and unlink the Object"
    needs_server = False
    needs_link = True

    def run(self, context: bpy.types.Context) -> None:
        """Without a connection, it bakes what a following Object last saw."""
        link = require_link(context)
        actions.require_editable(link.object)
        bake = functools.partial(
            _bake, Remembered(context.scene), Remembered(link.object), link.key
        )
        if session.status != "CONNECTED" and link.mirror and not mirroring.was_replaced(link):
            session.tell(bake(None))
        else:
            request = session.follower(link).request(link, with_motion=True)
            session.submit("Baking", lambda client: following.read(client, request), bake)


class Unlink(Command):
    """Ends a link."""

    bl_idname = "pegbar.unlink"
    bl_label = "Unlink"
    bl_description = "Part the Object from its clip, and give it its own animation back"
    bl_options = {"UNDO"}
    needs_server = False
    needs_link = True

    def run(self, context: bpy.types.Context) -> None:
        """The clip stays on the server."""
        link = require_link(context)
        actions.require_settled(link.object)
        session.tell([f'Unlinked "{link.object.name}"', *mirroring.withdraw(link)])
        settings.untie(context.scene, link)


def _default_name(obj: bpy.types.Object) -> str:
    action = obj.animation_data and obj.animation_data.action
    return str((action or obj).name)


def _place(
    place: Remembered, target: Remembered | None, order: pulling.Order, pulled: list[pulling.Pulled]
) -> list[str]:
    """Gives each slot to its Object, in one Action."""
    scene, obj, first = place.find(), target and target.find(), pulled[0].snapshot
    if obj:
        actions.require_editable(obj)
    elif scene != bpy.context.scene:
        raise RefusedError("Another scene was opened before the server had answered; pull again")
    if order.fit_scene and first.request.frames:
        armatures.fit_scene(scene, first.request.rate, first.request.frames)
    action, notes = bpy.data.actions.new(first.name), [f'Pulled "{first.name}"']
    for each in pulled:
        with in_window():
            player = obj or armatures.create_object(each.name, each.snapshot.request.rig.bones)
        notes += _assign(scene, player, action, each)
    record_undo(f"Pull {first.name}")
    return notes


def _assign(
    scene: bpy.types.Scene, obj: bpy.types.Object, action: bpy.types.Action, pulled: pulling.Pulled
) -> list[str]:
    notes, snapshot, request = [], pulled.snapshot, pulled.snapshot.request
    if link := settings.link_of(scene, obj):
        link.follow = False
        notes += mirroring.withdraw(link)
    notes += mirroring.keep(obj.animation_data.action if obj.animation_data else None)
    # What rests throughout needs no curve.
    resting: dict[str, tuple[float, ...]] = {}
    for (path, _), track in pulled.tracks.items():
        if track.at_rest:
            resting[path] = (*resting.get(path, ()), float(np.round(track.values[0])))
    moving = {key: track for key, track in pulled.tracks.items() if not track.at_rest}
    lacking = actions.write(obj, actions.assign_new_slot(obj, action), moving)
    properties.write(obj, resting)
    # Keys that the Object has no property for would be lost if it replaced their layers.
    parts = () if lacking else tuple(pulled.parts)
    share = pushing.Share(request.animation, request.slot, parts, snapshot.revision)
    settings.tie(scene, obj, snapshot.name, share, request.space)
    notes += [*mirroring.silence_tracks(obj), *armatures.inheritance_warnings(obj)]
    return [*notes, *snapshot.warnings, *lacking]


def _tie(
    scene: Remembered,
    obj: Remembered,
    name: str,
    warnings: list[str],
    pushed: tuple[pushing.Share, list[str]],
) -> list[str]:
    settings.tie(scene.find(), obj.find(), name, pushed[0], np.eye(3).ravel().tolist())
    record_undo(f"Push {name}")
    return [f'Pushed "{name}"', *warnings, *pushed[1]]


def _bake(
    place: Remembered, target: Remembered, key: str, reading: following.Reading | None
) -> list[str]:
    scene, obj, notes = place.find(), target.find(), []
    link = settings.link_of(scene, obj)
    if link is None or link.key != key:
        raise RefusedError(f'"{obj.name}" was unlinked before the server had answered')
    if reading:
        actions.require_editable(obj)
        notes += mirroring.withdraw(link) if mirroring.was_replaced(link) else []
        kept, lacking = mirroring.show(link, reading[1])
        notes += [*kept, *reading[0].warnings, *lacking]
    notes += mirroring.bake(link)
    settings.untie(scene, link)
    record_undo("Bake")
    return [f'Baked as the Action "{obj.animation_data.action.name}"', *notes]


CLASSES = (Pull, Push, Update, Bake, Unlink)
