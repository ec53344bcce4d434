"""How channels are chosen: for calls, masks and channel sets."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Union

Names = Union[str, Iterable[str]]


def names(value: Names) -> tuple[str, ...]:
    """One name or several, as a tuple."""
    return (value,) if isinstance(value, str) else tuple(value)


@dataclass(frozen=True, init=False)
class Selector:
    """Any number of an Animation's channels.

    `layer`, `strip` and `slot` narrow the choice. Within that, it is the channels that any entry of
    the other four takes in, or all if those are empty. Each of them may be given as one string.

    Attributes:
        paths: Each takes in all beneath it, so `joint_path("arm")` is every channel of that joint.
        subtrees: Joint names. Each takes in that joint and all that hang from it.
        patterns: Whole paths, in which `*` stands for any text and `?` for any one character.
        sets: The ids or names of the Animation's channel sets.
        layer: That layer's own channels, without its children's. A mask or set ignores it.
        strip: Likewise, that strip's own channels.
        slot: An id or label.
    """

    paths: tuple[str, ...]
    subtrees: tuple[str, ...]
    patterns: tuple[str, ...]
    sets: tuple[str, ...]
    layer: str
    strip: str
    slot: str

    def __init__(
        self,
        paths: Names = (),
        *,
        subtrees: Names = (),
        patterns: Names = (),
        sets: Names = (),
        layer: str = "",
        strip: str = "",
        slot: str = "",
    ) -> None:
        vars(self).update(
            paths=names(paths),
            subtrees=names(subtrees),
            patterns=names(patterns),
            sets=names(sets),
            layer=layer,
            strip=strip,
            slot=slot,
        )


# A path, or several, stands for `Selector(paths)`.
Channels = Union[Selector, Names]


@dataclass(frozen=True)
class MaskEntry:
    """Some channels, and how much a layer acts on them, from 0 to 1."""

    channels: Selector
    weight: float = 1


# One entry or several. A bare selector has weight 1.
Mask = Union[Selector, MaskEntry, Iterable[Union[Selector, MaskEntry]]]
