"""Easings: how far a move has come, for how much of its time has passed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pegbar._suggest import did_you_mean
from pegbar.errors import InvalidValueError

Array = NDArray[np.float64]
Shape = Callable[[Array], Array]
# A name, or a function of an array of times that goes from 0 to 1 as they do.
Easing = Union[str, Callable[[Array], ArrayLike]]

_BACK = 1.70158
# An elastic move's period, as a share of its length.
ELASTIC_PERIODS = {"in": 0.3, "out": 0.3, "in_out": 0.45}


@dataclass(frozen=True)
class Ease:
    """An easing that has been checked.

    Attributes:
        shape: From times between 0 and 1.
        interpolation: That of a key which moves the same way, if there is one.
        end: That key's easing, such as "in_out".
    """

    shape: Shape
    interpolation: str = ""
    end: str = ""

    def __call__(self, times: Array) -> Array:
        """Exactly 0 up to time 0, and 1 from time 1 on."""
        inside = self.shape(np.clip(times, 0, 1))
        return np.where(times <= 0, 0, np.where(times >= 1, 1, inside))

    def never_goes_back(self) -> bool:
        """Whether it could be the running of a clock."""
        return bool((np.diff(self(np.linspace(0, 1, 1025))) >= -1e-12).all())

    def time_of(self, progress: float) -> float:
        """The first time at which one that never goes back has come so far."""
        if not 1e-12 < progress < 1 - 1e-12:
            return float(round(progress))
        low, high = 0.0, 1.0
        for _ in range(7):
            times = np.linspace(low, high, 129)
            reached = int(np.clip(np.searchsorted(self(times), progress), 1, 128))
            low, high = float(times[reached - 1]), float(times[reached])
        return high


def _bounce(times: Array) -> Array:
    """Four parabolas, each a quarter as high as the next."""
    left = 1 - times
    arc = np.searchsorted([4 / 11, 8 / 11, 10 / 11], left, side="right")
    middle = np.array([0, 6 / 11, 9 / 11, 21 / 22])[arc]
    return np.asarray(0.25**arc - (2.75 * (left - middle)) ** 2)


def _starts(end: str) -> dict[str, Shape]:
    """How each interpolation of a key starts. Back and elastic differ if both ends are eased."""
    back = _BACK * (1.525 if end == "in_out" else 1)
    turn = 2 * np.pi / ELASTIC_PERIODS[end]
    return {
        "sine": lambda t: 1 - np.cos(np.pi / 2 * t),
        "quad": lambda t: t**2,
        "cubic": lambda t: t**3,
        "quart": lambda t: t**4,
        "quint": lambda t: t**5,
        "expo": lambda t: (np.exp2(10 * t) - 1) / 1023,
        "circ": lambda t: 1 - np.sqrt(1 - t**2),
        "back": lambda t: t**2 * ((back + 1) * t - back),
        "bounce": _bounce,
        "elastic": lambda t: np.exp2(10 * (t - 1)) * np.cos(turn * (t - 1)),
    }


def _at_end(start: Shape, end: str) -> Shape:
    def both(times: Array) -> Array:
        half = start(1 - abs(2 * times - 1)) / 2
        return np.where(times < 0.5, half, 1 - half)

    shapes: dict[str, Shape] = {"in": start, "out": lambda t: 1 - start(1 - t), "in_out": both}
    return shapes[end]


LINEAR = Ease(lambda t: t, "linear")
# A Bézier key with flat handles, a third of the way to its neighbours.
SMOOTH = Ease(lambda t: t * t * (3 - 2 * t))
_NAMED = {
    "smooth": SMOOTH,
    "linear": LINEAR,
    **{
        f"{family}_{end}": Ease(_at_end(start, end), family, end)
        for end in ELASTIC_PERIODS
        for family, start in _starts(end).items()
    },
}
EASINGS = tuple(_NAMED)


def ease(easing: Easing | None) -> Ease | None:
    """Looks a name up, or checks a function."""
    if easing is None:
        return None
    if callable(easing):
        return _own(easing)
    if easing not in _NAMED:
        hint = did_you_mean(str(easing), EASINGS) or "; pegbar.script.EASINGS has their names"
        raise InvalidValueError(f'there is no easing "{easing}"{hint}')
    return _NAMED[easing]


def _own(function: Callable[[Array], ArrayLike]) -> Ease:
    def shape(times: Array) -> Array:
        progress = np.asarray(function(times.copy()), float)
        if progress.shape != times.shape or not np.isfinite(progress).all():
            raise InvalidValueError("an easing must give a finite number for each time of an array")
        return progress

    first, last = shape(np.array([0.0, 1.0]))
    if abs(first) > 1e-6 or abs(last - 1) > 1e-6:
        raise InvalidValueError(f"an easing must go from 0 to 1, not from {first:g} to {last:g}")
    return Ease(shape)
