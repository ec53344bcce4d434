"""Walks and runs. Feet are planted and the legs follow, so that nothing slides.

A phase is a fraction of the cycle, from one touch of a foot's heel to the next.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pegbar.demo.curves import Array, smooth
from pegbar.demo.humanoid import SIDES, Motion, rolled_ankle


@dataclass(frozen=True)
class Gait:
    """One cycle of two steps, left foot first. Lengths are in metres and angles in degrees."""

    frames: int
    stride: float
    # The phase at which a foot leaves the floor.
    toe_off: float
    # Where a foot is planted: to the side, and ahead of the hips as it lands.
    track: float
    reach: float
    # By phase: how far the heel is lifted, and where the swinging ankle is from hips and floor.
    pitch: Mapping[float, float]
    swing_ahead: Mapping[float, float]
    swing_height: Mapping[float, float]
    # The hips' mean height, their travel each way, and the phase at which they are lowest.
    height: float
    bob: float
    sway: float
    lowest: float
    twist: float
    lean: float
    arm_swing: float
    elbow: float


def cycle(gait: Gait) -> Motion:
    """The motion, whose last frame is its first moved on by one stride."""
    motion = Motion(gait.frames)
    phase = motion.frames / gait.frames

    def swing(peak: float, beats: int = 1) -> Array:
        return np.asarray(np.cos(2 * np.pi * beats * (phase - peak)))

    over_left_foot = swing(gait.toe_off / 2)
    dip = swing(gait.lowest, 2)
    motion.hips = motion.vector(
        gait.sway * over_left_foot, gait.height - gait.bob * dip, gait.stride * phase
    )
    # The pelvis turns with the leading leg and the chest against it, while the head stays level.
    twist, drop = gait.twist * swing(0), 3 * swing(0.17)
    nod = swing(gait.lowest + 0.08, 2)
    motion.turn("hips", gait.lean / 2, -twist, drop)
    motion.turn("spine", gait.lean / 2 + nod, twist, -drop)
    motion.turn("chest", 0, twist, -drop / 3)
    motion.turn("neck", -gait.lean / 3, -twist / 2, drop / 3)
    motion.turn("head", -gait.lean / 3 - nod / 2, -twist / 2)
    for side, sign in SIDES.items():
        start = 0 if side == "L" else 0.5
        _step(motion, gait, side, start)
        # Each part of the arm trails the one above it.
        back = gait.arm_swing * (swing(start) + 0.25)
        motion.turn(f"shoulder.{side}", 0, sign * 3 * swing(start))
        motion.turn(f"upper_arm.{side}", back, -sign * gait.elbow / 6, sign * 7)
        motion.turn(f"forearm.{side}", -gait.elbow + 12 * swing(start + 0.05))
        motion.turn(f"hand.{side}", -4 + 7 * swing(start + 0.12))
    return motion


def _step(motion: Motion, gait: Gait, side: str, start: float) -> None:
    cycles, phase = np.divmod(motion.frames / gait.frames - start, 1)
    pitch = smooth({**gait.pitch, 1: gait.pitch[0]})
    ankle = rolled_ankle(pitch(phase))

    # The swing leaves from the rolling foot at its speed, and arrives one stride on.
    instant = 1e-4
    before, leaving, landing = rolled_ankle(
        pitch(np.array([gait.toe_off - instant, gait.toe_off, 0]))
    )
    speed = (leaving - before) / instant
    ahead = {at: z + gait.stride * at - gait.reach for at, z in gait.swing_ahead.items()}
    path_y = smooth(
        {gait.toe_off: leaving[1], **gait.swing_height, 1: landing[1]}, {gait.toe_off: speed[1]}
    )
    path_z = smooth(
        {gait.toe_off: leaving[2], **ahead, 1: landing[2] + gait.stride}, {gait.toe_off: speed[2]}
    )
    swinging = phase > gait.toe_off
    ankle[swinging] = motion.vector(0, path_y(phase), path_z(phase))[swinging]
    ankle += motion.vector(SIDES[side] * gait.track, 0, gait.reach + gait.stride * (cycles + start))

    # The toes lie flat while the heel rises, and straighten in the air.
    flat = smooth({gait.toe_off: 1, gait.toe_off + 0.14: 0})(phase)
    motion.place_foot(side, ankle, pitch(phase), flat * np.maximum(pitch(phase), 0))
