"""What inverse kinematics is told: goals and limits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Effector:
    """A joint, and where it is to be.

    Attributes:
        joint: Its name.
        target: (x, y, z), or several points that it follows over the range on a smooth spline.
        chain: How many of its ancestors may turn: at least 1. None means 2.
        target_frames: The frame of each point. The default is an even speed.
        rotation: (w, x, y, z) in the world.
        keep_rotation: Instead, it keeps the rotation that it has in the world.
        pole: A point towards which the middle of the chain bends.
        tip: The goal is for the tip of its bone, and the joint counts as one of the chain.
        weight: Against the other effectors.
    """

    joint: str
    target: Sequence[float] | Sequence[Sequence[float]] = ()
    chain: int | None = None
    target_frames: Sequence[float] = ()
    rotation: Sequence[float] = ()
    keep_rotation: bool = False
    pole: Sequence[float] = ()
    tip: bool = False
    weight: float = 1


@dataclass(frozen=True)
class JointLimit:
    """How far a joint may turn from rest, as Euler angles (x, y, z) in radians.

    They are in the joint's own order, or else XYZ. Equal ends lock an axis.
    """

    joint: str
    min: Sequence[float]
    max: Sequence[float]
