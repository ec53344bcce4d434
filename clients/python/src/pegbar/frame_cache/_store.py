"""The poses that a frame cache holds, within a bound on memory."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pegbar.errors import InvalidValueError
from pegbar.poses import Poses

LAST_FRAME = 1e9
_SMALLEST_STEP = 0.001
_BATCH_POSES = 32
_BATCH_BYTES = 1 << 20
# What Python spends on a run besides its numbers.
_RUN_OVERHEAD = 600
# A frame this near to a multiple of the step, in steps, is taken for it. Sums of steps drift.
_ON_STEP = 1e-9


class Run(NamedTuple):
    """What one call fetches: `length` frames from step number `first`, or the one frame `first`."""

    first: float
    length: int
    is_batch: bool


@dataclass(frozen=True)
class Reach:
    """Which frames are fetched in advance: the multiples of `step`, so many frames each way."""

    step: float
    ahead: float
    behind: float

    def __post_init__(self) -> None:
        if not _SMALLEST_STEP <= self.step <= LAST_FRAME:
            raise InvalidValueError(f"the step is {self.step}; it must be from 0.001 to 1e9 frames")
        if not (0 <= self.ahead <= LAST_FRAME and 0 <= self.behind <= LAST_FRAME):
            raise InvalidValueError("ahead and behind are counts of frames, from 0 to 1e9")


class Store:
    """Aligned batches of frames a step apart, and single frames. Not thread-safe."""

    def __init__(self, reach: Reach, max_bytes: int) -> None:
        if not 0 < max_bytes < math.inf:
            raise InvalidValueError(f"max_bytes is {max_bytes}; it must be a count above 0")
        self._reach = reach
        self._max_bytes = int(max_bytes)
        self._runs: dict[Run, Poses] = {}
        # 0 until a pose has shown how large they are.
        self._pose_bytes = 0
        self._batch = 0
        # No run is from an earlier revision.
        self._oldest = math.inf
        self.byte_count = 0

    def single(self, frame: float) -> Run:
        """The run of this frame alone."""
        index = self._index(frame)
        return Run(frame if index is None else index * self._reach.step, 1, False)

    def batch(self, frame: float) -> Run | None:
        """The batch that has this frame, if one does."""
        index = self._index(frame)
        return None if index is None else self._batch_of(index)

    def frames(self, run: Run) -> list[float]:
        """What to evaluate for a run."""
        if not run.is_batch:
            return [run.first]
        return [(run.first + place) * self._reach.step for place in range(run.length)]

    def revision(self, run: Run | None) -> int:
        """The revision at which a run was evaluated, or -1 if it is not held."""
        return self._runs[run].revision if run in self._runs else -1

    def find(self, frame: float) -> Poses | None:
        """The newest pose that is held for a frame."""
        run = max(self.batch(frame), self.single(frame), key=self.revision)
        return self.pick(run, self._runs[run], frame) if run in self._runs else None

    def pick(self, run: Run, poses: Poses, frame: float) -> Poses:
        """One frame's pose, which shares the memory of its run."""
        if not run.is_batch:
            return poses
        place = round(frame / self._reach.step - run.first)
        rows = slice(place, place + 1)
        return Poses(poses.revision, poses.layout, poses.frames[rows], poses.values[rows])

    def window(self, playhead: float, direction: int) -> Iterator[Run]:
        """The batches to hold, the most urgent first. They take about half of the memory."""
        room = self._max_bytes // 2 // self._size(self._batch)
        if not (self._batch and room):
            return
        span = self._batch * self._reach.step
        ahead, behind = (math.ceil(each / span) for each in (self._reach.ahead, self._reach.behind))
        if ahead + behind >= room:
            behind = (room - 1) * behind // (ahead + behind)
            ahead = room - 1 - behind
        here = math.floor(playhead / self._reach.step + _ON_STEP)
        for first, last, sense in ((0, ahead, direction), (1, behind, -direction)):
            for distance in range(first, last + 1):
                if run := self._batch_of(here + sense * distance * self._batch):
                    yield run

    def add(self, run: Run, poses: Poses, playhead: float, direction: int) -> None:
        """Keeps a run, and makes room by dropping those that are least likely to be asked for."""
        self._measure(poses)
        if run.is_batch and run.length != self._batch:
            return
        self._drop(run)
        self._runs[run] = poses
        self._oldest = min(self._oldest, poses.revision)
        self.byte_count += self._size(run.length)
        if self.byte_count <= self._max_bytes:
            return
        wanted = set(self.window(playhead, direction))
        shown = max(self.batch(playhead), self.single(playhead), key=self.revision)
        by_worth = sorted(
            (each for each in self._runs if each != shown),
            key=lambda each: (each in wanted, -abs(self._middle(each) - playhead)),
        )
        # Going a little below the bound spares a sort for each of the next runs.
        for each in by_worth:
            if self.byte_count <= self._max_bytes * (1 if each in wanted else 0.9):
                break
            self._drop(each)

    def drop_before(self, revision: float) -> None:
        """Forgets what was evaluated at earlier revisions."""
        if revision <= self._oldest:
            return
        self._oldest = revision
        for run in [run for run, poses in self._runs.items() if poses.revision < revision]:
            self._drop(run)

    def _measure(self, poses: Poses) -> None:
        pose_bytes = 4 * math.prod(poses.layout.shape) + 8
        if pose_bytes != self._pose_bytes:
            self.drop_before(math.inf)
            self._pose_bytes = pose_bytes
            most_bytes = min(self._max_bytes // 8 - _RUN_OVERHEAD, _BATCH_BYTES)
            self._batch = max(min(most_bytes // pose_bytes, _BATCH_POSES), 1)

    def _drop(self, run: Run) -> None:
        if self._runs.pop(run, None) is not None:
            self.byte_count -= self._size(run.length)

    def _size(self, count: int) -> int:
        return count * self._pose_bytes + _RUN_OVERHEAD

    def _middle(self, run: Run) -> float:
        return (run.first + (run.length - 1) / 2) * self._reach.step if run.is_batch else run.first

    def _index(self, frame: float) -> int | None:
        steps = frame / self._reach.step
        return round(steps) if abs(steps - round(steps)) <= _ON_STEP else None

    def _batch_of(self, index: int) -> Run | None:
        if not self._batch:
            return None
        first = index - index % self._batch
        if max(-first, first + self._batch - 1) * self._reach.step > LAST_FRAME:
            return None
        return Run(first, self._batch, True)
