"""Errors for names that the client looks up itself."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The end of a sentence that offers the nearest name, or ""."""
    nearest = difflib.get_close_matches(name, list(known), 1)
    return f'; did you mean "{nearest[0]}"?' if nearest else ""
