"""The tree of groups and steps, and when each of them plays."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pegbar.errors import InvalidValueError
from pegbar.script._easing import LINEAR, Array, Ease


def seconds(what: str, value: float) -> float:
    """Checks a length of time, or a ratio of two."""
    if not 0 <= value < math.inf:
        raise InvalidValueError(f"{what} is {value}; it must be finite, and 0 or more")
    return float(value)


@dataclass(frozen=True)
class Settings:
    """What a group is asked to do. None means as the group around it, or for a time as it comes.

    Attributes:
        lag: How much of each step plays before the next starts.
        run_time: Seconds that the whole takes.
        move_time: Seconds that each move takes, before any scaling.
        easing: Of each move.
        group_easing: Of the group's own clock.
    """

    lag: float
    run_time: float | None = None
    move_time: float | None = None
    easing: Ease | None = None
    group_easing: Ease | None = None


class Step:
    """Something that takes time.

    Attributes:
        offset: Its start among the contents of its parent, in seconds before they are scaled.
        length: Likewise.
    """

    def __init__(self, parent: Group | None, length: float) -> None:
        self.parent = parent
        self.offset = parent.next_offset if parent else 0.0
        self.length = length

    def ancestors(self) -> Iterator[Group]:
        """From the inside out."""
        group = self.parent
        while group:
            yield group
            group = group.parent

    def span(self) -> tuple[float, float]:
        """Its start and end in seconds of the script, as if all groups ended now."""
        start, end = self.offset, self.offset + self.length
        for group in self.ancestors():
            start, end = group.outward(start), group.outward(end)
        return start, end

    def share(self, times: Array) -> Array:
        """How much of it has played, at seconds of the script. It must take some time."""
        for group in reversed(list(self.ancestors())):
            times = group.inward(times)
        return np.clip((times - self.offset) / self.length, 0, 1)

    def with_group_easings(self, own: Ease) -> Ease | None:
        """The one easing that it plays with in the end, if there is such a one."""
        fills = True
        step = self
        for group in self.ancestors():
            fills &= step.offset == 0 and math.isclose(step.length, group.content_length)
            if clock := group.settings.group_easing:
                if not fills or own is not LINEAR:
                    return None
                own = clock
            step = group
        return own

    def surely_follows(self, earlier: Step) -> bool:
        """Whether it cannot start before a step that was recorded earlier."""
        around = set(self.ancestors())
        common = next(group for group in earlier.ancestors() if group in around)
        return earlier is self or common is earlier.parent or common.settings.lag >= 1


class Group(Step):
    """Steps in a row, at once or staggered."""

    def __init__(self, parent: Group | None, settings: Settings) -> None:
        super().__init__(parent, settings.run_time or 0)
        self.settings = settings
        self.next_offset = 0.0
        self.content_length = 0.0
        self.move_time: float = parent.move_time if parent else 1
        if settings.move_time is not None:
            self.move_time = settings.move_time
        # Moves that were eased too would each stop on the way.
        inherited = LINEAR if settings.group_easing else parent.easing if parent else None
        self.easing: Ease | None = settings.easing or inherited
        if parent:
            parent.stretch_to(self)

    def add(self, length: float) -> Step:
        """Appends a step that holds no others."""
        step = Step(self, length)
        self.place(step)
        return step

    def place(self, step: Step) -> None:
        """Moves on from the last step, once its length is final."""
        self.next_offset = step.offset + self.settings.lag * step.length
        self.stretch_to(step)

    def stretch_to(self, step: Step) -> None:
        """Makes it, and the groups around it, long enough for a step."""
        group: Group | None = self
        while group:
            group.content_length = max(group.content_length, step.offset + step.length)
            if group.settings.run_time is None:
                group.length = group.content_length
            step, group = group, group.parent

    def outward(self, time: float) -> float:
        """From a time of its contents to one of its parent's."""
        if not self.content_length:
            return self.offset
        share = time / self.content_length
        if clock := self.settings.group_easing:
            share = clock.time_of(share)
        return self.offset + share * self.length

    def inward(self, times: Array) -> Array:
        """The other way."""
        shares = np.clip((times - self.offset) / self.length, 0, 1)
        return (self.settings.group_easing or LINEAR)(shares) * self.content_length
