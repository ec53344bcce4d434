"""Curve modifiers, which change how a channel plays without changing its keys.

Time passes through a channel's modifiers from the last to the first, and then the value from the
first to the last. Each has `mute`, an `influence` from 0 to 1, and a `range`, where None means all
frames.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Union


@dataclass(frozen=True)
class ModifierRange:
    """The frames on which a modifier acts, and how many of them it takes to fade in and out."""

    start: float
    end: float
    blend_in: float = 0
    blend_out: float = 0


@dataclass(frozen=True)
class Cycles:
    """Repeats the keys beyond the curve's ends. It must be the first modifier.

    The modes are "none", "repeat", "repeat_offset" and "mirror". A count of 0 means without end.
    """

    type: str = field(default="cycles", init=False, repr=False)
    mode_before: str = "repeat"
    mode_after: str = "repeat"
    count_before: int = 0
    count_after: int = 0
    mute: bool = False
    influence: float = 1
    range: ModifierRange | None = None


@dataclass(frozen=True)
class Stepped:
    """Holds each value for `step` frames, counted from `offset`, between `start` and `end`."""

    type: str = field(default="stepped", init=False, repr=False)
    step: float = 2
    offset: float = 0
    start: float | None = None
    end: float | None = None
    mute: bool = False
    influence: float = 1
    range: ModifierRange | None = None


@dataclass(frozen=True)
class Limits:
    """Clamps time and value to the bounds that are not None."""

    type: str = field(default="limits", init=False, repr=False)
    min_frame: float | None = None
    max_frame: float | None = None
    min_value: float | None = None
    max_value: float | None = None
    mute: bool = False
    influence: float = 1
    range: ModifierRange | None = None


Modifier = Union[Cycles, Stepped, Limits]
