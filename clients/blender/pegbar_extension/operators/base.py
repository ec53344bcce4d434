"""What the operators share."""

from __future__ import annotations

from typing import Any

import bpy

import pegbar

from .. import settings
from ..session import session
from ..wording import RefusedError

# Blender would otherwise repeat the last call's value.
FRESH: dict[str, Any] = {"options": {"SKIP_SAVE"}}


class Command(bpy.types.Operator):
    """Says why it is unavailable, and reports a refusal as an error."""

    needs_server = True
    needs_link = False

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        """Blender shows the reason in the tooltip."""
        try:
            cls.check_context(context)
        except RefusedError as error:
            cls.poll_message_set(str(error))
            return False
        return True

    @classmethod
    def check_context(cls, context: bpy.types.Context) -> None:
        """Raises `RefusedError` if it cannot run now."""
        if cls.needs_server:
            session.require_connection()
        if cls.needs_link:
            require_link(context)

    def execute(self, context: bpy.types.Context) -> set[str]:
        """Calls `run`."""
        try:
            self.run(context)
        except (RefusedError, pegbar.PegbarError, OSError) as error:
            session.tell([str(error)], failed=True)
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}

    def run(self, context: bpy.types.Context) -> None:
        """The operator's work."""
        raise NotImplementedError


def require_object(context: bpy.types.Context) -> bpy.types.Object:
    """The active one."""
    if context.view_layer.objects.active is None:
        raise RefusedError("There is no active Object")
    return context.view_layer.objects.active


def require_link(context: bpy.types.Context) -> settings.Link:
    """That of the active Object."""
    link = settings.active_link(context)
    if link is None:
        raise RefusedError(f'"{require_object(context).name}" has no clip; pull or push one first')
    return link


class Remembered:
    """A scene or an Object, to find again when the server answers. An undo may come between."""

    def __init__(self, block: bpy.types.ID) -> None:
        self._uid, self._name = block.session_uid, block.name

    def find(self) -> Any:
        """Raises `RefusedError` if it is gone."""
        for each in (*bpy.data.scenes, *bpy.data.objects):
            if each.session_uid == self._uid:
                return each
        raise RefusedError(f'"{self._name}" was deleted before the server had answered')
