"""Pegbar for Blender: pull, push, layer and follow the clips of a Pegbar server.

Operators read Blender's data into plain values, a thread of `connection` does the calls, and the
timer here hands the results back to Blender. Nothing that a thread runs touches `bpy`.
"""

from __future__ import annotations

import bpy

from . import drawing, lists, operators, panels, settings
from .session import session

_CLASSES = (*settings.CLASSES, *lists.CLASSES, *operators.CLASSES, *panels.CLASSES)
_CONNECTED_SECONDS, _IDLE_SECONDS = 0.03, 0.2


def tick() -> float:
    """The timer. It returns the seconds until it is next due."""
    if session.tick() | lists.refresh():
        for window in bpy.context.window_manager.windows:
            for area in window.screen.areas:
                area.tag_redraw()
    return _CONNECTED_SECONDS if session.connection else _IDLE_SECONDS


def _before_load(*_: object) -> None:
    session.forget_file()


def _after_undo(*_: object) -> None:
    session.distrust_mirrors()


_HANDLERS = (
    (bpy.app.handlers.load_pre, _before_load),
    (bpy.app.handlers.undo_post, _after_undo),
    (bpy.app.handlers.redo_post, _after_undo),
)


def register() -> None:
    """Blender calls this to enable the extension. It does not connect."""
    for each in _CLASSES:
        bpy.utils.register_class(each)
    bpy.types.Scene.pegbar_links = bpy.props.CollectionProperty(type=settings.Link)
    bpy.types.WindowManager.pegbar = bpy.props.PointerProperty(type=lists.Lists)
    for handlers, handler in _HANDLERS:
        handlers.append(bpy.app.handlers.persistent(handler))
    bpy.app.timers.register(tick, persistent=True)
    drawing.start()


def unregister() -> None:
    """Blender calls this to disable it, and on quitting."""
    session.disconnect()
    session.forget_file()
    drawing.stop()
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
    for handlers, handler in _HANDLERS:
        handlers.remove(handler)
    del bpy.types.WindowManager.pegbar, bpy.types.Scene.pegbar_links
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
