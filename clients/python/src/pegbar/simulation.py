"""What a simulation starts from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class InitialCondition:
    """How one property starts. Times are in seconds.

    A location moves in the world, and a rotation's velocity and acceleration are (x, y, z) about
    the world's axes, in radians.

    Attributes:
        path: Of the property.
        value: As a key would hold it. The default is what the Animation shows there.
        velocity: The default is that with which it arrives there.
        acceleration: Beside gravity.
        drag: It is slowed by this times its velocity.
        bounce: The share of its speed with which it leaves the floor, from 0 to 1.
        radius: It meets the floor this far above it.
        friction: The coefficient of friction on the floor.
    """

    path: str = "location"
    value: float | Sequence[float] = ()
    velocity: float | Sequence[float] = ()
    acceleration: float | Sequence[float] = ()
    drag: float = 0
    bounce: float = 0
    radius: float = 0
    friction: float = 0
