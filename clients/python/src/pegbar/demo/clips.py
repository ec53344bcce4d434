"""The humanoid's clips. Lengths are in metres and angles in degrees."""

from __future__ import annotations

import numpy as np

from pegbar.demo.curves import GRAVITY, Array, smooth
from pegbar.demo.gait import Gait, cycle
from pegbar.demo.humanoid import HIPS_HEIGHT, SIDES, Motion, rolled_ankle

_STANDING = HIPS_HEIGHT - 0.006  # With the knees unlocked.


def walk() -> Motion:
    """A cycle at 1.1 metres a second."""
    gait = Gait(
        frames=32,
        stride=1.2,
        toe_off=19 / 32,
        track=0.07,
        reach=0.27,
        pitch={0: -16, 4 / 32: 0, 10 / 32: 0, 0.5: 14, 19 / 32: 43, 0.68: 63, 0.8: 25, 0.9: 0},
        swing_ahead={0.75: -0.205, 0.875: 0.19},
        swing_height={0.7: 0.23, 0.875: 0.12},
        height=0.957,
        bob=0.011,
        sway=0.02,
        lowest=0.02,
        twist=5,
        lean=3,
        arm_swing=17,
        elbow=22,
    )
    return cycle(gait)


def run() -> Motion:
    """A cycle at 3.1 metres a second, with both feet off the floor between steps."""
    gait = Gait(
        frames=22,
        stride=2.3,
        toe_off=7 / 22,
        track=0.05,
        reach=0.215,
        pitch={0: -6, 1 / 22: 0, 3 / 22: 0, 7 / 22: 56, 0.52: 114, 0.75: 54, 0.9: 6},
        swing_ahead={0.44: -0.5, 0.62: -0.345, 0.78: 0.05, 0.91: 0.265},
        swing_height={0.56: 0.43, 0.78: 0.26, 0.91: 0.145},
        height=0.925,
        bob=0.028,
        sway=0.01,
        lowest=0.15,
        twist=8,
        lean=11,
        arm_swing=34,
        elbow=88,
    )
    return cycle(gait)


def jump() -> Motion:
    """A standing jump forward: crouch, push, a ballistic flight, land and rise."""
    motion = Motion(60)
    frames = motion.frames
    off, down, distance = 21, 35, 0.8
    rise, speed = GRAVITY * (down - off) / 2, 0.036
    # With these slopes, the cubic from take-off to landing is the parabola.
    height = smooth(
        {0: _STANDING, 3: _STANDING, 14: 0.7, off: 1.03, down: 1.03 - 0.07, 41: 0.7, 56: _STANDING},
        {off: rise - 0.07 / (down - off), down: -rise - 0.07 / (down - off)},
    )(frames)
    ahead = smooth(
        {3: 0, 13: -0.07, off: 0.13, down: 0.13 + speed * (down - off), 42: 0.74, 56: distance},
        {off: speed, down: speed},
    )(frames)
    motion.hips = motion.vector(0, height, ahead)
    bend = smooth({2: 0, 14: 52, 22: 10, 28: 12, down: 18, 42: 44, 58: 0})(frames)
    motion.turn("hips", 0.6 * bend)
    motion.turn("spine", 0.25 * bend)
    motion.turn("chest", 0.15 * bend)
    motion.turn("neck", -0.3 * bend)
    motion.turn("head", smooth({2: 0, 14: -18, 24: -8, down: 4, 44: -4, 60: 0})(frames))

    pitch = smooth({17: 0, off: 42, 23: 52, 29: 26, down: 18, 37: 0})(frames)
    # In the air the feet trail, tuck, and then reach ahead of the hips.
    lift = smooth({off: 0, 28.5: 0.47, down: 0}, {off: 0.045, down: -0.075})(frames)
    travel = smooth({off: 0, 28: 0.33, down: distance}, {off: 0.01, down: 0.02})(frames)
    toes = pitch * smooth({off: 1, 24: 0, 32: 0, down: 1})(frames)
    swing = smooth({1: 0, 13: 45, 23: -135, 29: -110, down: -55, 43: -62, 58: 0})(frames)
    elbow = smooth({1: -10, 13: -14, 19: -45, 25: -20, down: -35, 45: -48, 60: -10})(frames)
    spread = smooth({1: 6, 13: 10, 23: -8, down: 10, 58: 6})(frames)
    for side, sign in SIDES.items():
        ankle = rolled_ankle(pitch) + motion.vector(sign * 0.11, lift, travel)
        motion.place_foot(side, ankle, pitch, toes)
        motion.turn(f"upper_arm.{side}", swing, 0, sign * spread)
        motion.turn(f"forearm.{side}", elbow)
    return motion


def wave() -> Motion:
    """The right hand goes up, waves three times and comes down, as the weight shifts."""
    motion = Motion(80)
    frames = motion.frames
    raised = smooth({2: 0, 17: 1, 60: 1, 78: 0})(frames)
    shifted = smooth({0: 0, 20: 1, 58: 1, 80: 0})(frames)
    waving = smooth({11: 0, 20: 1, 54: 1, 64: 0})(frames)

    def beat(delay: float) -> Array:
        return np.asarray(waving * np.sin(2 * np.pi * (frames - 17 - delay) / 14))

    motion.hips = motion.vector(0.035 * shifted, _STANDING - 0.005 * shifted)
    motion.turn("hips", z=2.5 * shifted)
    motion.turn("spine", z=-3 * shifted)
    motion.turn("chest", y=-5 * raised, z=-3 * raised + 0.8 * beat(1))
    motion.turn("head", y=-6 * shifted, z=8 * shifted)
    # The elbow leads, so that the hand passes in front of the body instead of sweeping wide.
    elbow = smooth({0: 10, 11: 100, 18: 84, 60: 84, 68: 92, 80: 10})(frames)
    motion.turn("shoulder.R", z=-10 * raised)
    motion.turn("upper_arm.R", -18 * raised, -80 * raised, -6 - 45 * raised - 4 * beat(-1))
    motion.turn("forearm.R", -elbow - 19 * beat(0))
    motion.turn("hand.R", -16 * beat(2))
    motion.turn("upper_arm.L", z=6 + 4 * shifted)
    motion.turn("forearm.L", -10 - 5 * shifted)
    flat = np.zeros_like(frames)
    for side, sign in SIDES.items():
        motion.place_foot(side, rolled_ankle(flat) + motion.vector(sign * 0.11), flat, flat)
    return motion
