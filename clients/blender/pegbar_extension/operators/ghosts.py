# mypy: disable-error-code="valid-type"
"""Operators for ghosts."""

from __future__ import annotations

import math

import bpy
from bpy.props import FloatProperty

from ..session import session
from ..settings import Link
from ..wording import RefusedError
from .base import FRESH, Command, require_link


class _GhostCommand(Command):
    bl_options = {"UNDO", "INTERNAL"}
    needs_server = False
    needs_link = True

    frame: FloatProperty(name="Frame", **FRESH)

    def position(self, link: Link) -> int | None:
        """That of the lock on the frame."""
        return next((i for i, each in enumerate(link.locks) if each.frame == self.frame), None)


class LockGhost(_GhostCommand):
    """Locks a ghost at the revision that is shown."""

    bl_idname = "pegbar.lock_ghost"
    bl_label = "Lock This Frame"
    bl_description = "Keep a ghost of this frame as the clip has it now, whatever changes later"
    needs_server = True

    def run(self, context: bpy.types.Context) -> None:
        """One that is locked already is refreshed."""
        link = require_link(context)
        snapshot = session.follower(link).snapshot
        if snapshot is None:
            raise RefusedError(f'"{link.name}" has not been read from the server yet')
        position = self.position(link)
        lock = link.locks.add() if position is None else link.locks[position]
        lock.frame, lock.revision = self.frame, str(snapshot.revision)
        link.show_ghosts = True


class UnlockGhost(_GhostCommand):
    """Removes a locked ghost."""

    bl_idname = "pegbar.unlock_ghost"
    bl_label = "Unlock"
    bl_description = "Remove this locked ghost"

    def run(self, context: bpy.types.Context) -> None:
        """It must be there."""
        link = require_link(context)
        position = self.position(link)
        if position is None:
            raise RefusedError(f"No ghost is locked on frame {self.frame:g}")
        link.locks.remove(position)


class JumpToGhost(_GhostCommand):
    """Moves the playhead."""

    bl_idname = "pegbar.jump_to_ghost"
    bl_label = "Jump to Ghost"
    bl_description = "Go to this ghost's frame"

    def run(self, context: bpy.types.Context) -> None:
        """A key may lie between frames."""
        whole = math.floor(self.frame)
        context.scene.frame_set(whole, subframe=self.frame - whole)


CLASSES = (LockGhost, UnlockGhost, JumpToGhost)
