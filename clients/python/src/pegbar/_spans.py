"""Keeps a span that the client returned from passing for a list of two frames."""

from __future__ import annotations

from pegbar.errors import InvalidValueError


class ReturnedSpan(tuple[float, float]):
    """(first, last), with all between. It is a tuple in every other way."""

    __slots__ = ()


def refuse_as_frames(frames: object, remedy: str) -> None:
    """Raises for such a span, or a sequence of them. `remedy` says how to give all its frames."""
    span = frames
    if isinstance(frames, (tuple, list)) and frames and not isinstance(frames, ReturnedSpan):
        span = frames[0]
    if isinstance(span, ReturnedSpan):
        raise InvalidValueError(
            f"{span} is a span, where single frames are wanted; for all its frames {remedy}, "
            "or for its two ends list(span)"
        )
