"""The constraints that `Edit.solve_trajectory` and `Edit.adapt_motion` take."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Waypoint:
    """What must hold on one frame. What is None is free.

    Attributes:
        frame: Within the tool's range.
        position: (x, y, z), in the world.
        velocity: In units a second.
        joint: For a figure, whose they are. The default is the centre of mass.
    """

    frame: float
    position: Sequence[float] | None = None
    velocity: Sequence[float] | None = None
    joint: str = ""


@dataclass(frozen=True)
class Obstacle:
    """A box along the world's axes, or without a size a ball, to keep out of.

    Attributes:
        center: (x, y, z).
        size: A box's whole extent along each axis.
        radius: A ball's, or how far around a box to stay.
        name: For messages. The default is its number, from 1.
    """

    center: Sequence[float]
    size: Sequence[float] | None = None
    radius: float = 0
    name: str = ""


@dataclass(frozen=True)
class Load:
    """So many kilograms, carried at a joint."""

    joint: str
    mass: float
