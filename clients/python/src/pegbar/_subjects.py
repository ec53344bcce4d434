"""The rule by which an address means a subject, for the calls that look one up themselves."""

from __future__ import annotations

from contextlib import suppress
from typing import Callable, TypeVar

from pegbar.errors import AmbiguousError, NotFoundError

Found = TypeVar("Found")


def find_subject(find: Callable[[str | None], Found]) -> Found:
    """As in evaluation, a name that several types have means the Animation, or else the Object.

    `find` looks the address up as a data-block of one type, or with None of any.
    """
    try:
        return find(None)
    except AmbiguousError:
        for type in ("animation", "object"):
            with suppress(NotFoundError):
                return find(type)
        raise
