"""What a script has recorded so far, and where its next statement goes."""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pegbar.errors import InvalidValueError
from pegbar.script._easing import LINEAR, SMOOTH, Array, Ease
from pegbar.script._timing import Group, Settings, Step
from pegbar.script._tracks import Move, Track

_FIRST_TIMES = np.linspace(0, 1, 17)

_current: ContextVar[Recording | None] = ContextVar("pegbar script", default=None)


class Write(NamedTuple):
    """What a statement does to a track. `amounts` is [time, component], as in `Move`."""

    track: Track
    is_relative: bool
    amounts: Array


@dataclass(eq=False)
class _Call:
    """A recorded call of a function of time.

    Attributes:
        reads: What it found in each track, so that every run finds the same.
        runs: What it wrote, by the bytes of the times. All its tracks share a run.
    """

    name: str
    function: Callable[[Array], object]
    serial: int
    step: Step
    easing: Ease
    reads: dict[Track, Array] = field(default_factory=dict)
    runs: dict[bytes, list[Write]] = field(default_factory=dict)


@dataclass(eq=False)
class _Run:
    call: _Call
    times: Array
    writes: list[Write] = field(default_factory=list)


def current(what: str) -> Recording:
    """That of the script whose block this thread or task is in."""
    recording = _current.get()
    if recording is None or not recording.is_open:
        raise InvalidValueError(f"{what} belongs within a `with Script(...):` block")
    return recording


class Recording:
    """Statements become moves. While a function runs, they become its samples instead.

    Attributes:
        widths: The counts of components that arrays may have. No function gets as many times, so
            an array of components is never taken for one over time.
    """

    def __init__(self) -> None:
        self.root = self._group = Group(None, Settings(lag=1))
        self.is_open = False
        self.widths = {1, 2, 3, 4}
        self._serial = 0
        self._waiting: deque[_Call] = deque()
        self._run: _Run | None = None

    @property
    def count(self) -> int | None:
        """How many times the running function was given, if one is running."""
        return len(self._run.times) if self._run else None

    @property
    def stamp(self) -> object:
        """Equal for as long as nothing is written."""
        return (self._run, len(self._run.writes)) if self._run else self._serial

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Makes it the current one."""
        if (other := _current.get()) and other.is_open:
            raise InvalidValueError("a script cannot be within another")
        token, self.is_open = _current.set(self), True
        try:
            yield
        finally:
            self.is_open = False
            _current.reset(token)

    def check_current(self, what: str) -> None:
        if current(what) is not self:
            raise InvalidValueError(f"{what} is for another script than the one that is open")

    def enter(self, name: str, settings: Settings) -> Group:
        self._check_no_function(name)
        self._group = Group(self._group, settings)
        return self._group

    def leave(self, group: Group) -> None:
        if group is not self._group or not group.parent:
            raise InvalidValueError("a group must end before the group around it does")
        self._group = group.parent
        self._group.place(group)

    def pause(self, what: str, seconds: float) -> Step:
        self._check_no_function(what)
        return self._group.add(seconds)

    def write(self, writes: Sequence[Write], *, is_instant: bool = False) -> None:
        """Records one statement."""
        if self._run:
            self._run.writes.extend(writes)
            return
        self._serial += 1
        step = self._group.add(0 if is_instant else self._group.move_time)
        easing = self._group.easing or SMOOTH
        for track, is_relative, (amount,) in writes:
            if not is_relative or amount.any():
                track.add(Move(self._serial, step, easing, is_relative, amount))

    def read(self, track: Track) -> Array:
        """After `settle`, where a track is left. For a function, that is before its call."""
        if not self._run:
            return track.last(self._serial + 1)
        call = self._run.call
        if track not in call.reads:
            call.reads[track] = track.last(call.serial)
        return call.reads[track]

    def call(self, name: str, function: Callable[[Array], object]) -> None:
        """Records a function of time. Within another, it runs at that one's times."""
        if self._run:
            function(self._run.times.copy())
            return
        self._serial += 1
        step = self._group.add(self._group.move_time)
        easing = self._group.easing or LINEAR
        self._waiting.append(_Call(name, function, self._serial, step, easing))

    def settle(self) -> None:
        """Runs the functions that have not run yet, to learn which tracks they move."""
        while self._waiting and not self._run:
            call = self._waiting[0]
            writes = self._sample(call, _FIRST_TIMES)
            if not writes:
                raise InvalidValueError(f"{call.name} assigns to no actor")
            self._sample(call, np.ones(1))  # So that adding its moves cannot fail half way.
            for place, (track, is_relative, _) in enumerate(writes):
                amount = functools.partial(self._amounts, call, place)
                track.add(Move(call.serial, call.step, call.easing, is_relative, amount))
            self._waiting.popleft()

    def _amounts(self, call: _Call, place: int, times: Array) -> Array:
        amounts = self._sample(call, times)[place].amounts[: len(times)]
        return np.broadcast_to(amounts, (len(times), amounts.shape[1]))

    def _sample(self, call: _Call, times: Array) -> list[Write]:
        key = times.tobytes()
        if key not in call.runs:
            while len(times) in self.widths:
                times = np.append(times, times[-1])
            outer, self._run = self._run, (run := _Run(call, times))
            try:
                call.function(times.copy())
            finally:
                self._run = outer
            first = next(iter(call.runs.values()), run.writes)
            if [each[:2] for each in first] != [each[:2] for each in run.writes]:
                raise InvalidValueError(f"{call.name} must make the same assignments for any t")
            call.runs[key] = run.writes
        return call.runs[key]

    def _check_no_function(self, what: str) -> None:
        if self._run:
            raise InvalidValueError(
                f"{what} cannot be within {self._run.call.name}, which is a function of time"
            )
