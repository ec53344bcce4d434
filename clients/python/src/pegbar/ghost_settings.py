"""Which ghosts to show, as plain values. Sequences become tuples, so equal settings are equal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Union

from pegbar import _arrays, _spans
from pegbar._arrays import ArrayLike
from pegbar.records import Reference
from pegbar.selector import Names, names


def _numbers(values: ArrayLike) -> tuple[float, ...]:
    return tuple(_arrays.numbers(values))


@dataclass(frozen=True)
class View:
    """Layers to solo and to mute, as in `Reader.evaluate`. With neither, all play as stored."""

    solo: Names = ()
    mute: Names = ()

    def __post_init__(self) -> None:
        vars(self).update(solo=names(self.solo), mute=names(self.mute))


@dataclass(frozen=True)
class SharedDraft:
    """Whose draft. `presence` is an id, and "" means their latest presence that has a draft."""

    user: str
    presence: str = ""


@dataclass(frozen=True)
class GhostOffset:
    """How far from their poses to draw ghosts.

    Attributes:
        world: (x, y, z), in the pose's units.
        screen: (right, up), as fractions of the viewport's width and height.
    """

    world: Sequence[float] = ()
    screen: Sequence[float] = ()

    def __post_init__(self) -> None:
        vars(self).update(world=_numbers(self.world), screen=_numbers(self.screen))


@dataclass(frozen=True)
class GhostSpread:
    """Moves ghosts apart in frame order, about the playhead's pose.

    Attributes:
        world: As in `GhostOffset`, from each frame that has ghosts to the next.
        screen: Likewise.
        automatic: They give only directions, and the server chooses how far.
    """

    world: Sequence[float] = ()
    screen: Sequence[float] = ()
    automatic: bool = False

    def __post_init__(self) -> None:
        vars(self).update(world=_numbers(self.world), screen=_numbers(self.screen))


@dataclass(frozen=True)
class GhostSeries:
    """Ghosts that show one state of the subject, on all the frames that its fields give.

    Attributes:
        name: "", or unique among the series.
        before: How many ghosts before the playhead.
        after: How many after it.
        range: Ghosts from (first, last), wherever the playhead is.
        step: Between the ghosts of those three: frames, or with `keys_only` keys.
        on_multiples: Keeps them to multiples of `step`, so that they stand still in a scrub.
        keys_only: Keeps them to frames on which a key plays, so there may be fewer.
        key_types: Likewise, and only keys of these types count, such as "extreme".
        frames: Single frames, which no filter removes.
        relative_frames: Likewise, counted from the playhead. 0 is its own frame.
        locked_revision: The ghosts keep to this revision, and say when they are stale.
        compare_with: Shows a data-block at another revision or version. An address of "" means
            the subject. Another, such as a clip that it plays, is swapped in.
        view: Takes the place of the call's `solo` and `mute`.
        without_draft: Leaves out the draft of the call or stream.
        shared_draft: Shows a colleague's draft. It goes with neither a lock nor `compare_with`.
        offset: Moves the whole series.
    """

    name: str = ""
    before: int = 0
    after: int = 0
    range: tuple[float, float] | None = None
    step: float = 1
    on_multiples: bool = False
    keys_only: bool = False
    key_types: Names = ()
    frames: Sequence[float] = ()
    relative_frames: Sequence[float] = ()
    locked_revision: int | None = None
    compare_with: Reference | None = None
    view: View | None = None
    without_draft: bool = False
    shared_draft: SharedDraft | None = None
    offset: GhostOffset | None = None

    def __post_init__(self) -> None:
        _spans.refuse_as_frames(self.frames, "give it as range=span")
        vars(self).update(
            range=None if self.range is None else _numbers(self.range),
            key_types=names(self.key_types),
            frames=_numbers(self.frames),
            relative_frames=_numbers(self.relative_frames),
        )


@dataclass(frozen=True, init=False)
class GhostSettings:
    """Which ghosts to show around a playhead, and where. At most 1,024, in at most 64 series.

    Attributes:
        series: May be given as one.
        name: Needed to save them with a Scene.
        subtrees: Joins those of the call, as in `Reader.evaluate`.
        spread: Moves the ghosts apart.
        values: The property values that come with each pose: "discrete", "all" or "none".
    """

    series: tuple[GhostSeries, ...]
    name: str
    subtrees: tuple[str, ...]
    spread: GhostSpread | None
    values: str

    def __init__(
        self,
        series: GhostSeries | Iterable[GhostSeries] = (),
        *,
        name: str = "",
        subtrees: Names = (),
        spread: GhostSpread | None = None,
        values: str = "discrete",
    ) -> None:
        vars(self).update(
            series=(series,) if isinstance(series, GhostSeries) else tuple(series),
            name=name,
            subtrees=names(subtrees),
            spread=spread,
            values=values,
        )


# Settings, just their series, or the name of settings that are saved with a Scene.
GhostChoice = Union[GhostSettings, GhostSeries, Iterable[GhostSeries], str]
