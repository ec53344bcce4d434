"""What to draw, and from where."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pegbar._encode import Span, span
from pegbar.errors import InvalidValueError
from pegbar.ghost_settings import GhostChoice
from pegbar.poses import Range
from pegbar.selector import Names
from pegbar.shutter import Shutter

# The azimuth and elevation of each view.
VIEWS = {"front": (0.0, 8.0), "side": (90.0, 8.0), "top": (90.0, 90.0)}
_SMALLEST, _LARGEST = 32, 4096


@dataclass(frozen=True)
class Options:
    """How to draw a subject. What is None is chosen to suit its motion.

    Attributes:
        frame: The playhead of a still. Without it, a still sums up all of `range`.
        range: (first, last) of the frames to show, or a `Range`, whose step is that between a
            GIF's pictures.
        speed: How fast a GIF plays. 1 is real time.
        width: In pixels, from 32 to 4,096.
        height: Likewise. By default, it fits what is drawn.
        view: "front", "side" or "top", of the way that the figure faces.
        azimuth: Degrees around the figure: 0 is in front, and at 90 it faces right.
        elevation: Degrees above the floor, from -90 to 90.
        up_axis: "x", "y" or "z". By default, the Skeleton's.
        follow: Whether a GIF's camera travels with the figure.
        ghosts: As in `Reader.ghosts`, or () for none. If no series names any frames, they are
            chosen for all. An automatic spread without a direction goes across the picture.
        trails: The joints or objects that leave one, or () for none.
        trail_tips: They follow the tips of joints.
        shutter: Blurs the figure.
        caption: Whether to write the name, the frames and the legend.
        subtrees: Draws only these parts. Like the rest, it is as in `Reader.evaluate`.
    """

    frame: float | None = None
    range: Range | Span | None = None
    speed: float = 1
    width: int | None = None
    height: int | None = None
    view: str | None = None
    azimuth: float | None = None
    elevation: float | None = None
    up_axis: str | None = None
    follow: bool | None = None
    ghosts: GhostChoice | None = None
    trails: Names | None = None
    trail_tips: bool = False
    shutter: Shutter | None = None
    caption: bool = True
    subtrees: Names = ()
    slot: str = ""
    solo: Names = ()
    mute: Names = ()

    def __post_init__(self) -> None:
        for name in ("frame", "speed", "azimuth", "elevation"):
            if not math.isfinite(vars(self)[name] or 0):
                raise InvalidValueError(f"the {name} must be a finite number")
        for name in ("width", "height"):
            pixels = vars(self)[name]
            if pixels is not None and not (_SMALLEST <= pixels <= _LARGEST and pixels % 1 == 0):
                raise InvalidValueError(
                    f"the {name} must be from {_SMALLEST} to {_LARGEST} pixels, not {pixels}"
                )
        if self.speed <= 0:
            raise InvalidValueError("the speed must be above 0")
        if abs(self.elevation or 0) > 90:
            raise InvalidValueError("the elevation must be from -90 to 90 degrees")
        _check_choice("view", self.view, tuple(VIEWS))
        _check_choice("up axis", self.up_axis, ("x", "y", "z"))
        if shown := shown_range(self):
            _check_range(shown)


def shown_range(options: Options) -> Range | None:
    """Its `range`, in whichever form that was given."""
    if isinstance(options.range, Range):
        return options.range
    ends = span(options.range)
    return None if ends is None else Range(ends.start, ends.end)


def _check_choice(what: str, word: str | None, choices: Sequence[str]) -> None:
    if word is not None and word not in choices:
        raise InvalidValueError(f'the {what} must be one of {", ".join(choices)}, not "{word}"')


def _check_range(frames: Range) -> None:
    if not all(map(math.isfinite, (frames.end - frames.start, frames.step))):
        raise InvalidValueError("the range must be of finite numbers")
    if frames.end < frames.start:
        raise InvalidValueError("the range ends before it starts")
    if frames.step < 0:
        raise InvalidValueError("the range's step must not be negative")
