"""The Pegbar tab of the 3D viewport's sidebar."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import Any

import bpy

from . import ghosts, lists, settings
from .session import default_address, session

_STATUSES = {
    "CONNECTING": ("Connecting…", "SORTTIME"),
    "CONNECTED": ("Connected", "LINKED"),
    "LOST": ("No connection. Trying again…", "ERROR"),
    "REFUSED": ("Refused", "CANCEL"),
}


class _Tab(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Pegbar"


class _LinkedTab(_Tab):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return settings.active_link(context) is not None


class ServerPanel(_Tab):
    """The connection, and what came of the last command."""

    bl_idname = "PEGBAR_PT_server"
    bl_label = "Server"

    def draw(self, context: bpy.types.Context) -> None:
        """Settings while there is no connection, and else its state."""
        layout, connection = self.layout, session.connection
        if connection is None or connection.status == "REFUSED":
            column, given = layout.column(), settings.preferences()
            column.prop(given, "address", placeholder=default_address())
            column.prop(given, "token")
            layout.operator("pegbar.connect", icon="LINKED")
        if connection:
            status, detail = connection.status, connection.detail
            text, icon = _STATUSES[status]
            row = layout.row()
            row.alert = status in ("LOST", "REFUSED")
            row.label(
                text=f"{text} as {detail}" if status == "CONNECTED" else text,
                icon=icon,
                translate=False,
            )
            row.operator("pegbar.disconnect", text="", icon="X")
            _write(layout, context, [detail] if row.alert else [], alert=True)
        # Ordinary news keeps to one line, so that the buttons beneath stay under the mouse.
        news, rest = session.messages[:1], session.messages[1:]
        if session.activity:
            layout.label(text=f"{session.activity}…", icon="SORTTIME")
        elif not session.failed:
            layout.label(text="".join(news), translate=False)
        _write(layout, context, session.messages if session.failed else rest, alert=session.failed)


class LibraryPanel(_Tab):
    """Search, and pull."""

    bl_idname = "PEGBAR_PT_library"
    bl_label = "Library"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        """Only with a connection."""
        return session.status in ("CONNECTED", "LOST")

    def draw(self, context: bpy.types.Context) -> None:
        """The results, with details of the chosen one."""
        layout, rows = self.layout, context.window_manager.pegbar
        layout.enabled = session.status == "CONNECTED"
        row = layout.row(align=True)
        row.prop(rows, "query", text="", icon="VIEWZOOM")
        row.operator("pegbar.search", text="", icon="FILE_REFRESH").text = rows.query
        layout.template_list("PEGBAR_UL_clips", "", rows, "clips", rows, "clip_index", rows=4)
        if session.result_count > len(session.results):
            layout.label(text=f"The first {len(session.results)} of {session.result_count}")
        if found := session.results.get(lists.chosen(rows.clips, rows.clip_index)):
            place = "/".join(filter(None, [found.data_block.library, found.info.catalogue]))
            facts = [place, f"{float(found.rate or 0):g} fps", *found.info.tags]
            _write(layout, context, [", ".join(facts)])
        layout.prop(rows, "fit_scene")
        row = layout.row(align=True)
        row.enabled = found is not None
        for text, icon, target in (("Pull", "IMPORT", "ACTIVE"), ("Pull as New", "ADD", "NEW")):
            pull = row.operator("pegbar.pull", text=text, icon=icon)
            pull.target, pull.fit_scene = target, rows.fit_scene


class ObjectPanel(_Tab):
    """The active Object and its clip."""

    bl_idname = "PEGBAR_PT_object"
    bl_label = "Object"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        """Only with an active Object."""
        return context.view_layer.objects.active is not None

    def draw(self, context: bpy.types.Context) -> None:
        """Follow and bake need a link, and a push makes one."""
        layout, link = self.layout, settings.active_link(context)
        if link:
            row = layout.row()
            row.label(text=link.name, icon="ACTION", translate=False)
            row.operator("pegbar.unlink", text="", icon="X")
            row = layout.row(align=True)
            row.prop(link, "follow", toggle=True, icon="UV_SYNC_SELECT")
            row.operator("pegbar.bake", icon="KEYFRAME_HLT")
            follower = session.follower(link)
            if link.follow and session.status != "CONNECTED":
                _write(layout, context, ["It plays the clip as last seen"], alert=True)
            _write(layout, context, filter(None, [follower.problem]), alert=True)
            found = follower.snapshot.warnings if follower.snapshot else []
            _write(layout, context, [*found, *follower.warnings])
        row = layout.row(align=True)
        row.operator("pegbar.push", icon="EXPORT")
        if link:
            row.operator("pegbar.update", icon="FILE_REFRESH")


class LayersPanel(_LinkedTab):
    """The clip's layers, and keying into one."""

    bl_idname = "PEGBAR_PT_layers"
    bl_label = "Layers"

    def draw(self, context: bpy.types.Context) -> None:
        """The top layer comes first."""
        layout, rows = self.layout, context.window_manager.pegbar
        layout.enabled = session.status == "CONNECTED"
        layout.template_list("PEGBAR_UL_layers", "", rows, "layers", rows, "layer_index", rows=3)
        row = layout.row(align=True)
        row.operator("pegbar.add_layer", icon="ADD")
        row.operator("pegbar.undo", icon="LOOP_BACK")
        row = layout.row(align=True)
        row.operator("pegbar.key_pose", text="Key Changes", icon="KEY_HLT").scope = "CHANGES"
        posing = context.mode == "POSE"
        key = row.operator("pegbar.key_pose", text="Key Selected" if posing else "Key All")
        key.scope = "SELECTED" if posing else "ALL"


class GhostsPanel(_LinkedTab):
    """The ghosts' settings, and a button for each."""

    bl_idname = "PEGBAR_PT_ghosts"
    bl_label = "Ghosts"

    def draw_header(self, context: bpy.types.Context) -> None:
        """The switch."""
        self.layout.prop(settings.active_link(context), "show_ghosts", text="")

    def draw(self, context: bpy.types.Context) -> None:
        """A lock that cannot be shown is listed too, with the reason."""
        layout, link = self.layout, settings.active_link(context)
        assert link is not None
        snapshot = session.follower(link).snapshot
        layout.active = link.show_ghosts
        row = layout.row(align=True)
        row.prop(link, "before")
        row.prop(link, "after")
        row = layout.row()
        step = row.row()
        step.active = not link.keys_only
        step.prop(link, "step")
        row.prop(link, "keys_only")
        grid = layout.grid_flow(row_major=True, columns=4, even_columns=True, align=True)
        for ghost in ghosts.choose(link, snapshot):
            if ghost.kind != "locked":
                grid.operator("pegbar.jump_to_ghost", text=ghost.label).frame = ghost.frame
        layout.operator("pegbar.lock_ghost", icon="LOCKED").frame = context.scene.frame_float
        shown = {each.frame: each for each in snapshot.locked} if snapshot else {}
        for lock in link.locks:
            pose, row = shown.get(lock.frame), layout.row(align=True)
            text = f"{round(lock.frame, 2):g}" + (", changed" if pose and pose.stale else "")
            row.operator("pegbar.jump_to_ghost", text=text, icon="LOCKED").frame = lock.frame
            row.operator("pegbar.lock_ghost", text="", icon="FILE_REFRESH").frame = lock.frame
            row.operator("pegbar.unlock_ghost", text="", icon="X").frame = lock.frame
            _write(layout, context, [pose.problem] if pose and pose.problem else [], alert=True)


class ClipList(bpy.types.UIList):
    """The results of a search."""

    bl_idname = "PEGBAR_UL_clips"

    def draw_item(
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, active: Any, name: str
    ) -> None:
        """An approved clip has a tick."""
        if found := session.results.get(item.id):
            mark = "CHECKMARK" if "approved" in found.statuses else "ACTION"
            split = layout.split(factor=0.75)
            split.label(text=item.name, icon=mark, translate=False)
            length = split.row()
            length.alignment = "RIGHT"
            length.label(text=f"{found.seconds:.1f} s")


class LayerList(bpy.types.UIList):
    """A clip's layers."""

    bl_idname = "PEGBAR_UL_layers"

    def draw_item(
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, active: Any, name: str
    ) -> None:
        """What the server would refuse, or a key would override, is greyed out."""
        follower = lists.active_follower()
        layer = follower.layer(item.id) if follower else None
        if not (follower and follower.snapshot and layer):
            return
        split = layout.split(factor=0.5)
        mark = (
            "LOCKED" if layer.protect else "NLA" if layer.mix_mode == "replace" else "SELECT_EXTEND"
        )
        split.label(text="    " * item.depth + item.name, icon=mark, translate=False)
        row = split.row(align=True)
        shared = row.row(align=True)
        shared.enabled = not layer.protect
        if layer.id in follower.snapshot.keyed_influences:
            shared.label(text="Keyed")
        else:
            shared.prop(item, "influence", text="")
        shared.prop(
            item, "mute", text="", icon="HIDE_ON" if item.mute else "HIDE_OFF", emboss=False
        )
        row.prop(item, "solo", text="", icon="SOLO_ON" if item.solo else "SOLO_OFF", emboss=False)


def _write(
    layout: Any, context: bpy.types.Context, sentences: Iterable[str], alert: bool = False
) -> None:
    """Labels do not wrap by themselves."""
    points = context.region.width / (context.preferences.system.ui_scale or 1)
    for sentence in sentences:
        column = layout.column(align=True)
        column.alert, column.scale_y = alert, 0.75
        for line in textwrap.wrap(sentence, max(16, int((points - 50) / 6))):
            column.label(text=line, translate=False)


CLASSES = (ClipList, LayerList, ServerPanel, LibraryPanel, ObjectPanel, LayersPanel, GhostsPanel)
