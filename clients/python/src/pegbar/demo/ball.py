"""A ball that drops and bounces to rest along +X. Its location is its centre."""

from __future__ import annotations

import numpy as np

from pegbar.demo.curves import GRAVITY, Array, Curve

_RADIUS = 0.12
_DROP = 15  # Frames of the first fall.
_FLIGHTS = (22, 16, 12, 8, 6)
_SPEED = 0.03  # Metres a frame.
_ROLL = 24  # Frames from the last touch to rest.


def curves() -> dict[str, Curve]:
    """Curves by channel path. Each arc is exactly the parabola of free fall."""
    # Each height is (frame, value, slope in, slope out).
    heights: list[tuple[float, float, float, float]] = []
    tallness: list[tuple[float, float]] = [(0, 1)]
    frame, speed = _DROP, GRAVITY * _DROP
    heights.append((0, _RADIUS * _stretch(speed) + speed * _DROP / 2, 0, 0))
    for flight in (*_FLIGHTS, 0):
        # A touch lasts two frames: arrive stretched, squash, and leave as it will next arrive.
        rebound = GRAVITY * flight / 2
        arriving, squashed, leaving = _stretch(speed), 1 - 2.4 * speed, _stretch(rebound)
        tallness += [(frame, arriving), (frame + 1, squashed), (frame + 2, leaving)]
        heights.append((frame, _RADIUS * arriving, -speed, 0))
        heights.append((frame + 1, _RADIUS * squashed, 0, 0))
        heights.append((frame + 2, _RADIUS * leaving, 0, rebound))
        if flight:
            apex = frame + 2 + flight / 2
            heights.append((apex, _RADIUS * leaving + rebound * flight / 4, 0, 0))
            tallness.append((apex, 1))
        frame, speed = frame + 2 + flight, rebound

    frames, tall = np.array(tallness).T
    # The same keys and flat handles as the height keep the ball on the floor during a touch.
    scale = np.stack([tall**-0.5, tall, tall**-0.5], -1)
    travel = [(0, 0, _SPEED, _SPEED), (frame, _SPEED * frame, _SPEED, _SPEED)]
    travel.append((frame + _ROLL, _SPEED * (frame + _ROLL / 2), 0, 0))
    return {
        "location[0]": _scalar(np.array(travel)),
        "location[1]": _scalar(np.array(heights)),
        "scale": Curve(frames, scale, np.zeros_like(scale), np.zeros_like(scale)),
    }


def _stretch(speed: float) -> float:
    return 1 + 1.6 * speed


def _scalar(rows: Array) -> Curve:
    return Curve(rows[:, 0], rows[:, [1]], rows[:, [2]], rows[:, [3]])
