"""What lies where in an Animation's frames: named ranges, events and a dope sheet's rows."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class NamedRange:
    """Some frames of an Animation with a name."""

    id: str
    name: str
    range: tuple[float, float]


@dataclass(frozen=True)
class Event:
    """Something that happens on a frame of an Animation. `payload` is any text."""

    id: str
    name: str
    frame: float
    payload: str


@dataclass(frozen=True)
class Occurrence:
    """One time that an event happens.

    Attributes:
        frame: In the frames of the Animation that was asked.
        event: As it is stored.
        animation: The id of the Animation that holds it.
        strip: The id of the outermost strip that plays it, or "" for the Animation's own.
    """

    frame: float
    event: Event
    animation: str
    strip: str


@dataclass(frozen=True)
class KeyMark:
    """The keys in one bucket: the frames of the first and last, and their foremost type."""

    range: tuple[float, float]
    key_count: int
    type: str


@dataclass(frozen=True)
class ValueBar:
    """The frames over which a discrete channel holds a value. None means none.

    If `mixed`, it stands for several bars that start in one bucket, and has the first one's value.
    """

    path: str
    kind: str
    range: tuple[float, float]
    value: bool | int | str | None
    mixed: bool


@dataclass(frozen=True)
class SummaryRow:
    """One row of a dope sheet. `layer` and `slot` are ids. What the grouping joins is ""."""

    layer: str
    slot: str
    path: str
    marks: tuple[KeyMark, ...]
    bars: tuple[ValueBar, ...]
