"""Offers the nearest name for one that the client does not know."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterable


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


def check_keywords(what: str, given: Iterable[str], known: Collection[str]) -> None:
    """Raises `TypeError` for an unknown one, as Python would if it were not taken by `**`."""
    for word in given:
        if word not in known:
            raise TypeError(f'{what} takes no argument "{word}"{did_you_mean(word, known)}')
