"""Distances, angles and runs of frames, as people read them."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pegbar.cli import output

_LISTED_RUNS = 4
_METERS_FROM = 20


def figure(value: float) -> str:
    """Three significant digits, or all of the whole part, so that nothing small shows as 0."""
    if not value:
        return "0"
    decimals = max(0, 2 - math.floor(math.log10(abs(value))))
    text = f"{value:.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def distance(value: float, meters_per_unit: float) -> str:
    """If the unit is known, in centimetres, or from 20 m on in metres."""
    if value * meters_per_unit >= _METERS_FROM:
        return f"{figure(value * meters_per_unit)} m"
    if meters_per_unit:
        return f"{figure(value * meters_per_unit * 100)} cm"
    text = figure(value)
    return f"{text} unit" if text == "1" else f"{text} units"


def angle(degrees: float) -> str:
    """Such as "12.5 degrees"."""
    text = figure(degrees)
    return f"{text} degree" if text == "1" else f"{text} degrees"


def runs(spans: Sequence[tuple[float, float]]) -> str:
    """Such as "0:8, 12". Many are summed up."""
    if len(spans) > _LISTED_RUNS:
        return f"{output.frame_range((spans[0][0], spans[-1][1]))} in {len(spans)} runs"
    texts = (output.number(s[0]) if s[0] == s[1] else output.frame_range(s) for s in spans)
    return ", ".join(texts) or "-"
