"""The moves of one number or rotation, and the value that they give together."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from pegbar.script import _quaternions
from pegbar.script._easing import Array, Ease
from pegbar.script._timing import Step

_END = np.ones(1)


@dataclass(frozen=True, eq=False)
class Move:
    """One change of a track. Values are arrays of one number, or of four for a rotation.

    Attributes:
        serial: Its place among all the statements of the script.
        step: When it plays.
        easing: Gives its progress.
        is_relative: It adds to the other moves. Otherwise it takes over from them.
        amount: Where it goes, or how far; a relative rotation is an axis as long as its angle. For
            a function, what gives those as [time, component] for an array of progress.
    """

    serial: int
    step: Step
    easing: Ease
    is_relative: bool
    amount: Array | Callable[[Array], Array]


class Track:
    """One component of a property, or a whole quaternion. Names are held as numbers."""

    def __init__(self, path: str, first: Array, *, is_rotation: bool = False) -> None:
        self.path = path
        self.first = first
        self.is_rotation = is_rotation
        self.moves: list[Move] = []
        # Where the moves end, for as long as they are sure to start in the order of the list.
        self._last: Array | None = first

    def add(self, move: Move) -> None:
        latest = self.moves[-1] if self.moves else None
        if latest and not (move.serial >= latest.serial and move.step.surely_follows(latest.step)):
            self._last = None
        self.moves.append(move)
        if self._last is not None:
            self._last = self.after(self._last, [move])

    def last(self, before: float) -> Array:
        """Where the moves end whose serials are lower than `before`."""
        if self._last is not None and (not self.moves or self.moves[-1].serial < before):
            return self._last
        moves = [move for move in self.moves if move.serial < before]
        moves.sort(key=lambda move: (round(move.step.span()[0], 9), move.serial))
        return self.after(self.first, moves)

    def after(self, value: Array, moves: Iterable[Move]) -> Array:
        """What whole moves make of a value."""
        for move in moves:
            value = self.apply(value[None], move, _END)[0]
        return value

    def apply(self, values: Array, move: Move, progress: Array) -> Array:
        """What a move makes of [time, component] values, which are still unless it is relative."""
        if callable(move.amount):
            amounts = move.amount(progress)
            if not move.is_relative:
                return amounts
        elif move.is_relative:
            amounts = np.outer(progress, move.amount)
        elif self.is_rotation:
            return _quaternions.slerp(values[0], move.amount, progress)
        else:
            return np.asarray(np.outer(1 - progress, values[0]) + np.outer(progress, move.amount))
        if self.is_rotation:
            return _quaternions.product(values, _quaternions.from_turn(amounts))
        return np.asarray(values + amounts)
