"""The `with` blocks that say when a script's moves play."""

from __future__ import annotations

from typing import TypeVar

from pegbar.errors import InvalidValueError
from pegbar.script._easing import Easing, ease
from pegbar.script._recording import current
from pegbar.script._timing import Group, Settings, seconds

Same = TypeVar("Same", bound="_Block")


class _Block:
    """A group. It is one step of the group around it."""

    def __init__(
        self,
        lag: float,
        run_time: float | None,
        move_time: float | None,
        easing: Easing | None,
        group_easing: Easing | None,
    ) -> None:
        clock = ease(group_easing)
        if clock and not clock.never_goes_back():
            raise InvalidValueError(
                "a group_easing must not overshoot or bounce, as time would run back; "
                "give it as the easing of the moves"
            )
        self._settings = Settings(
            lag,
            None if run_time is None else seconds("run_time", run_time),
            None if move_time is None else seconds("move_time", move_time),
            ease(easing),
            clock,
        )
        self._group: Group | None = None
        self._entered: list[Group] = []

    def __enter__(self: Same) -> Same:
        name = type(self).__name__
        self._group = current(name).enter(name, self._settings)
        self._entered.append(self._group)
        return self

    def __exit__(self, *exception: object) -> None:
        self._group = self._entered.pop()
        current(type(self).__name__).leave(self._group)

    @property
    def start(self) -> float:
        """In seconds of the script. It is final once the groups around it have ended."""
        return self._span()[0]

    @property
    def end(self) -> float:
        """Likewise."""
        return self._span()[1]

    def _span(self) -> tuple[float, float]:
        if self._group is None:
            raise InvalidValueError("a group has no times before its `with` block")
        return self._group.span()


class Seq(_Block):
    """Plays its steps one after another.

    Args:
        run_time: Seconds that the whole takes. Its contents are scaled to fit.
        move_time: Seconds that each move within takes before any scaling. The default is that of
            the group around it, or 1.
        easing: Of each move within: one of `EASINGS`, or a function of an array that goes from 0
            to 1. The default is that of the group around it, or else "smooth" for an assignment and
            "linear" for a function.
        group_easing: Of the group as a whole. Its moves are then linear, unless `easing` is given.
    """

    def __init__(
        self,
        *,
        run_time: float | None = None,
        move_time: float | None = None,
        easing: Easing | None = None,
        group_easing: Easing | None = None,
    ) -> None:
        super().__init__(1, run_time, move_time, easing, group_easing)


class Sync(_Block):
    """Starts its steps together, and ends with the longest. The arguments are as for `Seq`."""

    def __init__(
        self,
        *,
        run_time: float | None = None,
        move_time: float | None = None,
        easing: Easing | None = None,
        group_easing: Easing | None = None,
    ) -> None:
        super().__init__(0, run_time, move_time, easing, group_easing)


class Lag(_Block):
    """Starts each step when the share `ratio` of the one before has played.

    0 is `Sync` and 1 is `Seq`, whose other arguments it has. More leaves pauses.
    """

    def __init__(
        self,
        ratio: float,
        *,
        run_time: float | None = None,
        move_time: float | None = None,
        easing: Easing | None = None,
        group_easing: Easing | None = None,
    ) -> None:
        super().__init__(seconds("ratio", ratio), run_time, move_time, easing, group_easing)


class Off(_Block):
    """Takes no time: all within it happens at once, as a cut."""

    def __init__(self) -> None:
        super().__init__(1, 0, None, None, None)
