"""Errors for names that the client looks up itself."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The end of a sentence that offers the nearest name, or ""."""
    by_folded: dict[str, list[str]] = {}
    for each in known:
        by_folded.setdefault(each.casefold(), []).append(each)
    # Letter case counts only among names that differ in nothing else.
    for folded in difflib.get_close_matches(name.casefold(), list(by_folded), 1):
        (nearest,) = difflib.get_close_matches(name, by_folded[folded], 1, cutoff=0)
        return f'; did you mean "{nearest}"?'
    return ""
