"""Keeps one link up to date with the server."""

from __future__ import annotations

import time
from concurrent.futures import Future
from typing import Any

import bpy

import pegbar

from . import actions, armatures, mirroring, snapshots, tracks
from .connection import Connection
from .settings import Link
from .snapshots import Request, Rig, Snapshot
from .tracks import Component, Track
from .wording import RefusedError, explain

Reading = tuple[Snapshot, dict[Component, Track]]
# A slider that has stood still for this long has been let go.
_SETTLE_SECONDS = 0.5
_RETRY_SECONDS = 2.0


class Follower:
    """What is known of a link while Blender runs. It holds none of Blender's data.

    Attributes:
        snapshot: The latest that was read.
        problem: Why it is not up to date, or "".
        warnings: What the Object lacks for it.
        chosen_layer: The one that is keyed.
        solo: The layers that this artist plays alone.
        changes: Layers' settings, by (layer, setting), that are previewed until they are committed.
        seen: The revision that was shown when the first of them was made.
    """

    def __init__(self) -> None:
        self.snapshot: Snapshot | None = None
        self.problem = ""
        self.warnings: list[str] = []
        self.chosen_layer = ""
        self.solo: set[str] = set()
        self.changes: dict[tuple[str, str], Any] = {}
        self.seen = 0
        self._due: float | None = None
        self._rig: tuple[object, Rig] | None = None
        # The bones by whose names the Object's own animation goes, while it is set aside.
        self._own_rig: Rig | None = None
        self._asked: tuple[Request, int] | None = None
        self._retry_at: float | None = None
        self._reading: Future[Reading] | None = None
        self._tracks: dict[Component, Track] = {}
        self._is_shown = False

    @property
    def is_busy(self) -> bool:
        """Whether a reading is on its way."""
        return self._reading is not None

    def layer(self, id: str) -> pegbar.Layer | None:
        """As last read."""
        layers = self.snapshot.layers if self.snapshot else []
        return next((each for each in layers if each.id == id), None)

    def request(self, link: Link, with_motion: bool = False) -> Request:
        """For all that the link shows at present."""
        scene, shown = link.id_data, with_motion or link.follow or link.show_ghosts
        return Request(
            link.animation,
            link.slot,
            self._rig_of(link.object),
            tuple(link.space),
            armatures.scene_rate(scene),
            (scene.frame_start, scene.frame_end) if shown else None,
            tuple(sorted(self.solo)),
            tuple((*key, value) for key, value in self.changes.items()),
            link.show_ghosts and link.keys_only,
            tuple((each.frame, int(each.revision)) for each in link.locks if link.show_ghosts),
        )

    def change_layer(self, layer: str, setting: str, value: Any) -> None:
        """Previews a setting. `due_changes` gives it once the artist has stopped changing it."""
        if not self.changes and self.snapshot:
            self.seen = self.snapshot.revision
        self.changes[layer, setting] = value
        self._due = time.monotonic() + (_SETTLE_SECONDS if setting == "influence" else 0)

    def due_changes(self, at_once: bool) -> dict[tuple[str, str], Any]:
        """The changes to commit now, if any."""
        if self._due is None or not (at_once or time.monotonic() >= self._due):
            return {}
        self._due = None
        return dict(self.changes)

    def end_preview(self, changes: dict[tuple[str, str], Any]) -> None:
        """Forgets changes that were committed or refused, unless they have changed again."""
        self.changes = {
            key: value for key, value in self.changes.items() if (key, value) not in changes.items()
        }

    def distrust_mirror(self) -> None:
        """Has it compared with the snapshot again, as after an undo."""
        self._is_shown = False

    def forget_requests(self) -> None:
        """For a new connection."""
        self._asked = self._reading = None

    def update(self, link: Link, connection: Connection | None) -> tuple[bool, list[str]]:
        """Does what is due. Returns whether anything changed, and what to tell the artist."""
        try:
            actions.require_settled(link.object)
        except RefusedError:
            return False, []
        changed, notes = self._receive(link), []
        if mirroring.is_mirrored(link):
            self._follow_renames(link)
        if link.follow and mirroring.was_replaced(link):
            link.follow = False
            notes.append(f'"{link.object.name}" was given another Action, so it stopped following')
        if not link.follow and mirroring.is_mirrored(link):
            notes += mirroring.withdraw(link)
            changed = True
        if connection and connection.status == "CONNECTED" and self._reading is None:
            self._ask(link, connection)
        if not link.follow:
            self._is_shown, self.warnings = False, []
        elif not self._is_shown and self._fits(link):
            self._is_shown = changed = True
            actions.require_editable(link.object)
            kept, self.warnings = mirroring.show(link, self._tracks)
            notes += kept
            self._own_rig = self._rig_of(link.object)
        return changed, notes

    def _follow_renames(self, link: Link) -> None:
        was, self._own_rig = self._own_rig, self._rig_of(link.object)
        if was and was is not self._own_rig:
            mirroring.rename_bones(link, was.bones, self._own_rig.bones)

    def _fits(self, link: Link) -> bool:
        """Whether there is motion to show, made for the Object as it now is."""
        snapshot = self.snapshot
        return bool(
            snapshot and snapshot.motion and snapshot.request.rig is self._rig_of(link.object)
        )

    def _receive(self, link: Link) -> bool:
        if self._reading is None or not self._reading.done():
            return False
        reading, self._reading = self._reading, None
        if error := reading.exception():
            self.problem = explain(error)
            passing = pegbar.UnreachableError, pegbar.UnavailableError, pegbar.BusyError
            if isinstance(error, (*passing, pegbar.CancelledError)):
                self._retry_at = time.monotonic() + _RETRY_SECONDS
            return True
        self.snapshot, self._tracks = reading.result()
        self.problem, self._is_shown = "", False
        self.solo &= {layer.id for layer in self.snapshot.layers}
        if link.name != self.snapshot.name:
            link.name = self.snapshot.name
        return True

    def _ask(self, link: Link, connection: Connection) -> None:
        stamps = connection.stamps
        if link.animation not in stamps:
            return
        composite = self.snapshot and self.snapshot.plays_others
        stamp = max(stamps.values()) if composite else stamps[link.animation]
        request = self.request(link)
        retry = self._retry_at is not None and time.monotonic() >= self._retry_at
        if (request, stamp) != self._asked or retry:
            self._asked, self._retry_at = (request, stamp), None
            self._reading = connection.refreshes.submit(lambda client: read(client, request))

    def _rig_of(self, obj: bpy.types.Object) -> Rig:
        signature = armatures.rig_signature(obj)
        if self._rig is None or self._rig[0] != signature:
            self._rig = signature, armatures.read_rig(obj)
        return self._rig[1]


def read(client: pegbar.Client, request: Request) -> Reading:
    """A snapshot of the head, and its samples. It is for a worker."""
    snapshot = snapshots.take(client, request)
    return snapshot, tracks.sampled(snapshot)
