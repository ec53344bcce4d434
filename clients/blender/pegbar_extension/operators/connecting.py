# mypy: disable-error-code="valid-type"
"""Operators for the connection and the search."""

from __future__ import annotations

import bpy
from bpy.props import FloatProperty, StringProperty

from .. import lists
from ..session import session
from .base import FRESH, Command


class Connect(Command):
    """Connects as the preferences say."""

    bl_idname = "pegbar.connect"
    bl_label = "Connect"
    bl_description = (
        "Connect to the server, and keep connected. More settings are in the preferences"
    )
    needs_server = False

    def run(self, context: bpy.types.Context) -> None:
        """Ends any connection that there is."""
        session.connect()


class Disconnect(Command):
    """Ends the connection."""

    bl_idname = "pegbar.disconnect"
    bl_label = "Disconnect"
    bl_description = "Disconnect from the server. Objects go on playing what they have"
    needs_server = False

    def run(self, context: bpy.types.Context) -> None:
        """Does not wait."""
        session.disconnect()


class Search(Command):
    """Fills the list of clips."""

    bl_idname = "pegbar.search"
    bl_label = "Search"
    bl_description = "Find clips in all the libraries that you may read"

    text: StringProperty(name="Words", **FRESH)

    def run(self, context: bpy.types.Context) -> None:
        """Setting the search field searches."""
        context.window_manager.pegbar.query = self.text


class Wait(Command):
    """For scripts, during which Blender runs no timers."""

    bl_idname = "pegbar.wait"
    bl_label = "Wait for Pegbar"
    bl_description = "Block until all commands are done, and Objects show the server's latest state"
    bl_options = {"INTERNAL"}
    needs_server = False

    seconds: FloatProperty(name="At Most", default=60, min=0, **FRESH)

    def run(self, context: bpy.types.Context) -> None:
        """Fails with the first failure among them."""
        try:
            session.wait(self.seconds)
        finally:
            lists.refresh()


CLASSES = (Connect, Disconnect, Search, Wait)
