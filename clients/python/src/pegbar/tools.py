"""What the tools share: their scope and settings, and what they report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Callable, TypedDict

from pegbar.selector import Channels

# Told a step, such as "fitting curves", and the share of it that is done. What it raises cancels.
ToolProgress = Callable[[str, float], None]


class ToolScope(TypedDict, total=False):
    """The keyword arguments that every tool takes.

    Attributes:
        channels: What the tool may change. The default is everything.
        slot: The default is all, or the only one for a tool that names joints.
        range: (first, last), or the name of a range. The default is the key range.
        to_layer: The name of the new layer. The default is the tool's.
        to_animation: Writes to a new Animation of this name instead.
        overwrite: Replaces keys instead: in the layer of this name, or with True in the only one.
    """

    channels: Channels
    slot: str
    range: float | tuple[float, float] | str | None
    to_layer: str | None
    to_animation: str | None
    overwrite: bool | str


@dataclass(frozen=True)
class Falloff:
    """How a change fades out around a frame. A plain number of frames serves for both sides.

    Attributes:
        before: How many frames away it has gone. None means half a second.
        after: Likewise.
        shape: "smooth", "linear", "sharp", "round" or "constant".
    """

    before: float | None = None
    after: float | None = None
    shape: str = "smooth"


@dataclass(frozen=True)
class ContactSettings:
    """How to tell that a foot is planted. What is not given suits the figure.

    Attributes:
        joints: The feet.
        floor: Its height.
        max_height: Above where the foot stands.
        max_speed: In units a second.
        min_seconds: Shorter contacts and gaps are ignored.
    """

    joints: Sequence[str] = ()
    floor: float | None = None
    max_height: float = 0
    max_speed: float = 0
    min_seconds: float | None = None


@dataclass(frozen=True)
class Contact:
    """The first and last frame on which a joint is planted."""

    joint: str
    range: tuple[float, float]


@dataclass(frozen=True)
class Measurement:
    """A figure that a tool measured, and where if that is in one place."""

    name: str
    value: float
    unit: str = ""
    frame: float | None = None
    joint: str = ""


@dataclass(frozen=True)
class SolverReport:
    """How near a solver came: the largest distance left, and its frame and constraint."""

    converged: bool
    residual: float
    frame: float
    constraint: str
    iterations: int


@dataclass(frozen=True)
class JointPair:
    """Two joints that go together, and which part of a body they are, if any."""

    source: str
    target: str
    body_part: str = ""


@dataclass(frozen=True)
class JointMap:
    """Which joints of two skeletons go together, and those of each that are left out."""

    pairs: tuple[JointPair, ...]
    unmapped_sources: tuple[str, ...]
    unmapped_targets: tuple[str, ...]
