"""Where one Animation passes smoothly into another."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Transition:
    """Two frames around which two Animations are alike.

    Attributes:
        source_frame: The middle of the window in the one.
        target_frame: Likewise in the other.
        distance: The root mean square between their joints, in the source's units, once floor
            position and heading are matched.
    """

    source_frame: float
    target_frame: float
    distance: float
