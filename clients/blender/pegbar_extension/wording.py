"""Sentences for the artist."""

from __future__ import annotations

import traceback
from collections.abc import Iterable

import pegbar

_MOST_LISTED = 4


class RefusedError(Exception):
    """Something cannot be done. The message says why, and what to do instead."""


def listed(names: Iterable[str]) -> str:
    """The first few, and a count of the rest."""
    unique = list(dict.fromkeys(names))
    rest = len(unique) - _MOST_LISTED
    return ", ".join(unique[:_MOST_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def explain(error: BaseException) -> str:
    """What to show. A fault of the add-on's own also goes to the console in full."""
    if isinstance(error, (RefusedError, pegbar.PegbarError, OSError)):
        return str(error)
    traceback.print_exception(type(error), error, error.__traceback__)
    return f"Unexpected {type(error).__name__}: {error}"
