"""What `Reader.check_motion` finds."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    """One thing that is wrong with motion.

    Attributes:
        kind: "flip", "spike", "loop_seam", "foot_slide", "floor_penetration" or "unbound_channel".
        frame: Where it is worst.
        range: The first and last that it takes in.
        size: In `unit`.
        unit: "units" of the skeleton, "units a frame", "radians", or "" for a count.
        slot: Its label.
        joint: Empty for the slot's own transform.
        path: The property, if it lies in one.
        description: A sentence for people, with the remedy.
    """

    kind: str
    frame: float
    range: tuple[float, float]
    size: float
    unit: str
    slot: str
    joint: str
    path: str
    description: str


@dataclass(frozen=True)
class MotionCheck:
    """The first 1,000 faults by frame, how many there are, and which checks could not be made."""

    revision: int
    faults: tuple[Fault, ...]
    fault_count: int
    warnings: tuple[str, ...]
