"""The call that starts a frame cache."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from pegbar.frame_cache._cache import FrameCache
from pegbar.frame_cache._fetcher import Fetcher
from pegbar.frame_cache._store import Reach, Store
from pegbar.selector import Names, names

if TYPE_CHECKING:  # It is a base of the client.
    from pegbar.client import Client


class FrameCacheCalls:
    """The method of `Client` for frame caches."""

    def frame_cache(
        self,
        subject: str,
        *,
        format: str = "world_matrices",
        targets: Names = (),
        subtrees: Names = (),
        slot: str = "",
        solo: Names = (),
        mute: Names = (),
        step: float = 1,
        ahead: float = 120,
        behind: float = 30,
        max_bytes: int = 64 << 20,
        on_update: Callable[[], object] | None = None,
    ) -> FrameCache:
        """Keeps what `evaluate` returns at hand around a playhead, and follows commits.

        Args:
            subject: An address. The cache keeps to that data-block if it is renamed.
            format: As in `evaluate`.
            targets: Likewise.
            subtrees: Likewise.
            slot: Likewise.
            solo: Likewise.
            mute: Likewise.
            step: Its multiples are fetched in advance. Any other frame takes a call of its own.
            ahead: How many frames to fetch in the direction of travel, as memory allows.
            behind: How many in the other direction.
            max_bytes: The most that its poses take, unless one pose alone is larger.
            on_update: Called on the cache's thread when a host should redraw: the playhead has a
                pose that `peek` lacked or that a commit has replaced, or `error` has changed.
        """
        query = {
            "format": format,
            "targets": names(targets),
            "subtrees": names(subtrees),
            "slot": slot,
            "solo": names(solo),
            "mute": names(mute),
        }
        store = Store(Reach(step, ahead, behind), max_bytes)
        return FrameCache(Fetcher(cast("Client", self), subject, query, store, on_update))
