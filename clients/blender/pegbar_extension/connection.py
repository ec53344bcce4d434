"""All that waits for the network. It runs on threads of its own, and never touches `bpy`."""

from __future__ import annotations

import ipaddress
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar
from urllib.parse import urlsplit

import pegbar

Result = TypeVar("Result")

_HEARTBEAT_SECONDS = 2.0
# A server that says nothing for this long counts as lost.
_SILENCE_SECONDS = 10.0
_RETRY_SECONDS = 0.5


def is_loopback(address: str) -> bool:
    """Whether it names this computer. No name is looked up."""
    try:
        host = urlsplit(address if "://" in address else f"//{address}").hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Worker:
    """Runs jobs in order. Its thread does not keep Blender from quitting."""

    def __init__(self, client: pegbar.Client, name: str) -> None:
        self._client = client
        self._jobs: queue.SimpleQueue[tuple[Callable[..., Any], Future[Any]] | None]
        self._jobs = queue.SimpleQueue()
        threading.Thread(target=self._run, name=f"pegbar {name}", daemon=True).start()

    def submit(self, job: Callable[[pegbar.Client], Result]) -> Future[Result]:
        """Returns at once."""
        future: Future[Result] = Future()
        self._jobs.put((job, future))
        return future

    def close(self) -> None:
        """Ends the thread after the jobs that wait."""
        self._jobs.put(None)

    def _run(self) -> None:
        for job, future in iter(self._jobs.get, None):
            try:
                future.set_result(job(self._client))
            except Exception as error:  # noqa: BLE001 - shown by the main thread
                future.set_exception(error)


class Connection:
    """Keeps in touch with a server until it is closed, and notes which Animations change.

    Attributes:
        status: "CONNECTING", "CONNECTED", "LOST" while it goes on trying, or "REFUSED" for good.
        detail: Who is connected, or else why not.
        animations: The ids to watch. The main thread sets this.
        stamps: For each of those, once it is watched, a number that grows when it may have changed.
        commands: For what the artist asks for.
        refreshes: For keeping up with the server, so that no command waits for that.
    """

    def __init__(self, address: str, **settings: Any) -> None:
        self.address = address
        self.status, self.detail = "CONNECTING", ""
        self.animations: frozenset[str] = frozenset()
        self.stamps: dict[str, int] = {}
        self._closed = threading.Event()
        self._own_revisions: set[int] = set()
        # The watch's client does not retry, so that a break shows at once.
        self._watcher = pegbar.Client(address, retry_for=0, timeout=_SILENCE_SECONDS, **settings)
        self._client = pegbar.Client(address, retry_for=10, timeout=300, **settings)
        self.commands = Worker(self._client, "commands")
        self.refreshes = Worker(self._client, "refreshes")
        threading.Thread(target=self._keep_watching, name="pegbar connection", daemon=True).start()

    def close(self) -> None:
        """Cancels all calls, without waiting."""
        self._closed.set()
        self.commands.close()
        self.refreshes.close()
        threading.Thread(target=self._hang_up, name="pegbar hang-up", daemon=True).start()

    def commit(self, message: str, seen: int, build: Callable[[pegbar.Edit], object]) -> list[str]:
        """Makes one commit, unless someone changed the same thing after the revision `seen`.

        It is for a job of `commands`, and returns the server's warnings.
        """
        while seen + 1 in self._own_revisions:
            seen += 1
        with self._client.edit(message, base_revision=seen) as edit:
            build(edit)
        self._own_revisions.add(edit.result.revision)
        return list(edit.result.warnings)

    def _hang_up(self) -> None:
        self._watcher.close()
        self._client.close()

    def _keep_watching(self) -> None:
        while not self._closed.is_set():
            try:
                self._watch()
            except (pegbar.UnauthenticatedError, pegbar.InvalidValueError) as error:
                self.detail, self.status = str(error), "REFUSED"
                return
            except Exception as error:  # noqa: BLE001 - whatever it is, show it and try again
                # The client's advice to start a server is for the command line.
                self.detail, self.status = str(error).partition("; start one")[0], "LOST"
                self._own_revisions = set()
                self._closed.wait(_RETRY_SECONDS)

    def _watch(self) -> None:
        """Returns when there are other Animations to watch."""
        user = self._watcher.whoami().user
        wanted = self.animations
        absent = {each for each in wanted if not self._exists(each)}
        with self._watcher.watch(
            sorted(wanted - absent), without_changes=True, progress_seconds=_HEARTBEAT_SECONDS
        ) as watch:
            self._stamp(wanted)
            self.detail, self.status = user, "CONNECTED"
            heard = time.monotonic()
            while wanted == self.animations and not self._closed.is_set():
                update = watch.next(0.05)
                if update is None:
                    if time.monotonic() - heard > _SILENCE_SECONDS:
                        raise pegbar.UnreachableError(f"{self.address} has stopped answering")
                    continue
                heard = time.monotonic()
                if any(map(self._exists, absent)):
                    return
                if isinstance(update, pegbar.Commit) and wanted - absent:
                    changed = frozenset(each.data_block.id for each in update.entry.data_blocks)
                    # Anything else is a Skeleton or a source, which any of them may use.
                    known = changed <= wanted and len(changed) == update.entry.data_block_count
                    self._stamp(changed if known else wanted)

    def _exists(self, animation: str) -> bool:
        try:
            self._watcher.get_data_block(animation)
        except (pegbar.NotFoundError, pegbar.PermissionDeniedError):
            return False
        return True

    def _stamp(self, animations: frozenset[str]) -> None:
        stamp = max(self.stamps.values(), default=0) + 1
        self.stamps = {**self.stamps, **dict.fromkeys(animations, stamp)}
