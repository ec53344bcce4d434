"""The add-on's state while Blender runs, and the timer that does its work on the main thread."""

from __future__ import annotations

import contextlib
import functools
import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

import bpy

import pegbar

from . import mirroring, settings
from .connection import Connection, is_loopback
from .following import Follower
from .settings import Link
from .wording import RefusedError, explain

Result = TypeVar("Result")

_MOST_RESULTS = 100
# An Action may not change under these.
_BUSY_JOBS = ("RENDER", "OBJECT_BAKE")
_POSING_OPERATORS = ("TRANSFORM_OT_", "POSE_OT_", "POSELIB_OT_", "GRAPH_OT_", "GIZMOGROUP_OT_")


@dataclass(frozen=True)
class _Task:
    label: str
    future: Future[Any]
    finish: Callable[[Any], Iterable[str] | None]
    always: Callable[[], None] | None


class Session:
    """Only the main thread may use it.

    Attributes:
        messages: What came of the last command: a headline, and then any notes.
        failed: Whether they are errors.
        results: The last search's, and `result_count` how many there were in all.
    """

    def __init__(self) -> None:
        self.connection: Connection | None = None
        self.messages: list[str] = []
        self.failed = False
        self.results: dict[str, pegbar.SearchResult] = {}
        self.result_count = 0
        self._followers: dict[str, Follower] = {}
        self._tasks: list[_Task] = []
        self._query: str | None = None
        self._failure = ""
        self._state: object = None

    @property
    def status(self) -> str:
        """That of the connection, or "OFF"."""
        return self.connection.status if self.connection else "OFF"

    @property
    def activity(self) -> str:
        """What it waits for, or ""."""
        return self._tasks[0].label if self._tasks else ""

    def connect(self) -> None:
        """Starts to connect as the preferences say, without waiting."""
        given = settings.preferences()
        options = {
            name: getattr(given, name).strip() or None for name in ("token", "author", "library")
        }
        ca_file = bpy.path.abspath(given.ca_file) or None
        address = given.address.strip() or default_address()
        if not (bpy.app.online_access or is_loopback(address)):
            raise RefusedError(
                f"{address} is not this computer; turn on Allow Online Access, under System in the "
                "preferences"
            )
        self.tell([])
        self.disconnect()
        self.connection = Connection(address, ca_file=ca_file, **options)
        self.search(bpy.context.window_manager.pegbar.query)

    def disconnect(self) -> None:
        """Objects go on showing what they have."""
        if self.connection:
            self.connection.close()
        if unfinished := [task.label for task in self._tasks]:
            self.tell(
                [f"Disconnected while {unfinished[0].lower()}; the server may have finished"], True
            )
        self.connection, self._tasks = None, []
        self.results, self.result_count = {}, 0
        for follower in self._followers.values():
            follower.forget_requests()
            follower.end_preview(follower.due_changes(at_once=True) or follower.changes)

    def forget_file(self) -> None:
        """Drops all that belongs to the file that was open. Commits on their way are still made."""
        self.commit_layer_changes(at_once=True)
        self._followers, self._tasks = {}, []
        self.tell([])

    def distrust_mirrors(self) -> None:
        """For after an undo, which may have put older keys back."""
        for follower in self._followers.values():
            follower.distrust_mirror()

    def follower(self, link: Link) -> Follower:
        """Made on first use."""
        key = f"{link.id_data.session_uid} {link.key}"
        return self._followers.get(key) or self._followers.setdefault(key, Follower())

    def tell(self, messages: Iterable[str], failed: bool = False) -> None:
        """Shows them in the panel, in place of the last."""
        self.messages, self.failed = list(messages), failed
        if failed and not self._failure:
            self._failure = self.messages[0]

    def submit(
        self,
        label: str,
        job: Callable[[pegbar.Client], Result],
        finish: Callable[[Result], Iterable[str] | None],
        always: Callable[[], None] | None = None,
    ) -> None:
        """Runs `job` off the main thread, and then `finish` on it, which returns what to tell."""
        future = self.require_connection().commands.submit(job)
        self._tasks.append(_Task(label, future, finish, always))

    def search(self, text: str) -> None:
        """Replaces the results. While the artist types, only the latest words count."""
        self._query = text

    def commit_layer_changes(self, at_once: bool) -> None:
        """Submits those that are due, or `at_once` all."""
        for follower in self._followers.values():
            changes, snapshot = follower.due_changes(at_once), follower.snapshot
            if not (changes and snapshot):
                continue
            done = functools.partial(follower.end_preview, changes)
            names = {layer.id: layer.name for layer in snapshot.layers}
            what = ", ".join(f'{setting} of "{names.get(layer)}"' for layer, setting in changes)
            build = functools.partial(_update_layers, snapshot.request.animation, changes)
            try:
                self._commit(what, follower.seen, build, done)
            except RefusedError as error:
                done()
                self.tell([f"{error}, so the {what} is unchanged"], True)

    def require_connection(self) -> Connection:
        """One that is up."""
        if self.connection is None or self.connection.status != "CONNECTED":
            raise RefusedError("Not connected to a server")
        return self.connection

    def tick(self, at_once: bool = False) -> bool:
        """Takes in what has arrived, and asks for what is due. Returns whether anything changed."""
        connection = self.connection
        if connection and not (bpy.app.online_access or is_loopback(connection.address)):
            self.disconnect()
            self.tell(["Disconnected, because online access was turned off"], True)
        if _is_blender_busy():
            return False
        changed = self._finish_tasks()
        self.commit_layer_changes(at_once)
        self._search_if_due()
        scene = bpy.context.scene
        for key in [each.key for each in scene.pegbar_links]:
            link = next(each for each in scene.pegbar_links if each.key == key)
            changed |= self._update(scene, link)
        if self.connection:
            self.connection.animations = frozenset(each.animation for each in scene.pegbar_links)
        was, self._state = (
            self._state,
            (self.status, connection and connection.detail, self.activity),
        )
        return changed or was != self._state

    def wait(self, seconds: float) -> None:
        """Ticks until all that was asked for is done, and links show the server's head.

        Raises `RefusedError` for the first thing that fails meanwhile.
        """
        deadline, self._failure = time.monotonic() + seconds, ""

        def tick_until(done: Callable[[], bool]) -> None:
            self.tick(at_once=True)
            while not done():
                if time.monotonic() > deadline:
                    raise RefusedError(f"The server has not finished after {seconds:g} seconds")
                time.sleep(0.005)
                self.tick(at_once=True)

        def is_idle() -> bool:
            connection = self.connection
            unwatched = (
                connection
                and connection.status == "CONNECTED"
                and (connection.animations - connection.stamps.keys())
            )
            links = bpy.context.scene.pegbar_links
            reading = any(self.follower(each).is_busy for each in links)
            return not (self._tasks or reading or unwatched or self.status == "CONNECTING")

        tick_until(is_idle)
        if self.status == "CONNECTED":
            for follower in self._followers.values():
                follower.forget_requests()
            tick_until(is_idle)
        problems = [self.follower(each).problem for each in bpy.context.scene.pegbar_links]
        if self.connection and self.status != "CONNECTED":
            problems.insert(0, self.connection.detail)
        if problem := self._failure or next(filter(None, problems), ""):
            raise RefusedError(problem)

    def _commit(
        self,
        what: str,
        seen: int,
        build: Callable[[pegbar.Edit], object],
        always: Callable[[], None],
    ) -> None:
        connection = self.require_connection()
        self.submit(
            "Saving",
            lambda _: connection.commit(f"Change the {what}", seen, build),
            lambda warnings: [f"Changed the {what}", *warnings],
            always,
        )

    def _search_if_due(self) -> None:
        text = self._query
        if text is None or self._tasks or self.status != "CONNECTED":
            return

        def show(found: pegbar.SearchResults) -> None:
            self.results = {each.data_block.id: each for each in found.page}
            self.result_count = found.total_count

        self._query, order = None, "relevance" if text.strip() else "name"
        options: dict[str, Any] = {"types": "animation", "order": order, "page_size": _MOST_RESULTS}
        self.submit("Searching", lambda client: client.search(text, **options), show)

    def _update(self, scene: bpy.types.Scene, link: Link) -> bool:
        follower = self.follower(link)
        try:
            # A link keeps a deleted Object in the file, so it must go too.
            if link.object is None or not link.object.users_scene:
                if link.object:
                    mirroring.withdraw(link)
                settings.untie(scene, link)
                return True
            changed, notes = follower.update(link, self.connection)
        except Exception as error:  # noqa: BLE001 - Blender would end the timer
            follower.problem = explain(error)
            return True
        if notes:
            self.tell([f'{"Following" if link.follow else "Not following"} "{link.name}"', *notes])
        return changed

    def _finish_tasks(self) -> bool:
        finished = False
        while self._tasks and self._tasks[0].future.done():
            task, finished = self._tasks.pop(0), True
            try:
                messages = task.finish(task.future.result())
                if messages is not None:
                    self.tell(messages)
            except Exception as error:  # noqa: BLE001 - Blender would end the timer
                self.tell([explain(error)], True)
            if task.always:
                task.always()
        return finished


def default_address() -> str:
    """As the client has it."""
    return os.environ.get("PEGBAR_SERVER") or pegbar.client.DEFAULT_ADDRESS


@contextlib.contextmanager
def in_window() -> Iterator[None]:
    """Lets a timer, which has no window of its own, run operators."""
    window = bpy.context.window or next(iter(bpy.context.window_manager.windows), None)
    with bpy.context.temp_override(window=window):
        yield


def record_undo(message: str) -> None:
    """Makes what a task has just done one step for Blender's undo."""
    if bpy.ops.ed.undo_push.poll():
        bpy.ops.ed.undo_push(message=message)


def _update_layers(animation: str, changes: dict[tuple[str, str], Any], edit: pegbar.Edit) -> None:
    for (layer, setting), value in changes.items():
        edit.update_layer(animation, layer, **{setting: value})


def _is_blender_busy() -> bool:
    windows = bpy.context.window_manager.windows
    running = (each.bl_idname for window in windows for each in window.modal_operators)
    return any(map(bpy.app.is_job_running, _BUSY_JOBS)) or any(
        name.startswith(_POSING_OPERATORS) for name in running
    )


session = Session()
