"""The colours of a picture."""

from __future__ import annotations

Color = tuple[int, int, int]

PAPER = (252, 252, 252)
INK = (40, 44, 52)
FAINT_INK = (112, 118, 128)
GRID = (205, 208, 214)
# The figure's centre, left and right.
BODY = ((78, 84, 98), (28, 108, 232), (228, 52, 48))
BEFORE = (16, 150, 104)
AFTER = (138, 78, 214)
# For the series after the first, in turn.
SERIES = ((232, 40, 168), (0, 172, 204), (140, 160, 0), (150, 92, 48), (24, 44, 140))
SLOW, FAST = (250, 200, 40), (224, 104, 0)


def mix(first: Color, second: Color, share: float) -> Color:
    """`share` of the way from the first to the second."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second))
    return red, green, blue


def of_ghost(series: int, side: str) -> Color:
    """The first series has a tint for each side, and every other a colour of its own."""
    if series:
        return SERIES[(series - 1) % len(SERIES)]
    return {"before": BEFORE, "after": AFTER}.get(side, FAINT_INK)
