"""The frame cache as its users see it."""

from __future__ import annotations

from pegbar.errors import InvalidValueError, PegbarError
from pegbar.frame_cache._fetcher import Fetcher
from pegbar.frame_cache._store import LAST_FRAME
from pegbar.poses import Poses
from pegbar.selector import Names, names


class FrameCache:
    """The poses of one subject around a playhead, from `Client.frame_cache`. Thread-safe.

    Each read moves the playhead, and a thread fetches batches in the direction in which it goes.
    Commits to the subject or to what it uses replace the poses. Once a commit of the same client
    has returned, no read gives a pose that lacks it. Close it, or use a `with` block.
    """

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher

    def __enter__(self) -> FrameCache:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def subject(self) -> str:
        """The id of what it holds the poses of."""
        return self._fetcher.subject

    @property
    def byte_count(self) -> int:
        """The memory that its poses take."""
        return self._fetcher.byte_count

    @property
    def error(self) -> PegbarError | None:
        """Why it cannot fetch poses or follow commits at present. It goes on trying."""
        return self._fetcher.error

    def get(self, frame: float) -> Poses:
        """What `evaluate` returns for one frame. It waits for the server if it has to."""
        return self._fetcher.get(_checked(frame))

    def peek(self, frame: float) -> Poses | None:
        """What `get` returns, or None if that is not at hand. It never waits for the server.

        After None, `on_update` is called when the pose is there. After another client's commit,
        the old pose is given until the new one has come.
        """
        return self._fetcher.peek(_checked(frame))

    def set_view(self, *, solo: Names = (), mute: Names = ()) -> None:
        """Replaces both `solo` and `mute`. From now on, reads give only poses of this view."""
        self._fetcher.change_query({"solo": names(solo), "mute": names(mute)})

    def wait(self, timeout: float | None = None) -> bool:
        """Waits until all around the playhead is fetched, or returns False after `timeout` seconds.

        Raises `error` if there is one.
        """
        return self._fetcher.wait(timeout)

    def close(self) -> None:
        """Frees the poses and ends its threads. A call of `on_update` that has begun goes on."""
        self._fetcher.close()


def _checked(frame: float) -> float:
    if not abs(frame) <= LAST_FRAME:
        raise InvalidValueError(f"the frame is {frame}; it must be a number within ±1e9")
    return float(frame)
