"""The frame rates that people write rounded."""

from __future__ import annotations

from fractions import Fraction

_NTSC_RATES = tuple(Fraction(whole * 1000, 1001) for whole in (24, 30, 48, 60, 120))
# As far as rounding to two decimals can move a number.
_ROUNDING = 0.005


def ntsc_rate(number: float | Fraction) -> Fraction | None:
    """The rate that a number such as 23.98 or 29.97 is a rounding of, if any."""
    return next((rate for rate in _NTSC_RATES if -_ROUNDING < number - rate < _ROUNDING), None)
