"""What the library holds and what changes to it did, as plain values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from pegbar.modifiers import Modifier
from pegbar.selector import MaskEntry, Selector


@dataclass(frozen=True)
class Reference:
    """A use of a data-block: at the head, or pinned at `revision`."""

    data_block: str
    revision: int | None = None


@dataclass(frozen=True)
class DataBlock:
    """A named thing in a library. Fields that its `type` lacks are None."""

    id: str
    library: str
    type: str
    name: str
    properties: dict[str, tuple[float, ...]]
    # Animations. `key_range` is None without keys.
    rate: Fraction | None = None
    key_range: tuple[float, float] | None = None
    # Skeletons. 0 and "" mean unknown.
    joint_count: int | None = None
    meters_per_unit: float | None = None
    up_axis: str | None = None
    # Objects. `animation` and `slot` are what it plays.
    skeleton: Reference | None = None
    rotation_mode: str | None = None
    animation: Reference | None = None
    slot: str | None = None


@dataclass(frozen=True)
class Joint:
    """One joint. Its local matrix is offset · T · R · S, and what is empty is neutral.

    Attributes:
        name: Unique within the skeleton.
        parent: The position of an earlier joint, or None for a root.
        location: Rest T.
        rotation: Rest R, as (w, x, y, z).
        scale: Rest S.
        rotation_mode: An Euler order such as "xyz", "quaternion" or "axis_angle".
        offset: The top three rows of a fixed matrix, as 12 numbers.
        tip: Where the bone ends, in the joint's own space.
    """

    name: str
    parent: int | None = None
    location: Sequence[float] = ()
    rotation: Sequence[float] = ()
    scale: Sequence[float] = ()
    rotation_mode: str = ""
    offset: Sequence[float] = ()
    tip: Sequence[float] = ()


@dataclass(frozen=True)
class Slot:
    """One thing that an Animation animates."""

    id: str
    label: str
    type: str
    skeleton: Reference | None


@dataclass(frozen=True)
class Layer:
    """One sheet of an Animation's stack.

    `parent` and `chosen_child` are ids, as are the slots and sets in `mask`. No `parent` means the
    top level, and no `chosen_child` the lowest.
    """

    id: str
    name: str
    mix_mode: str
    influence: float
    mute: bool
    protect: bool
    mask: tuple[MaskEntry, ...]
    parent: str
    child_mode: str
    chosen_child: str


@dataclass(frozen=True)
class Strip:
    """What a layer plays. `layer` is an id."""

    id: str
    layer: str
    type: str


@dataclass(frozen=True)
class Channel:
    """One channel, without its keys. `layer`, `strip` and `slot` are ids.

    A layer's own channel, its influence, has "" for `strip` and `slot`.
    """

    path: str
    kind: str
    width: int
    extrapolation: str
    smoothing: str
    euler_order: str
    modifiers: tuple[Modifier, ...]
    round_to_integer: bool
    layer: str
    strip: str
    slot: str
    key_count: int
    key_range: tuple[float, float]


@dataclass(frozen=True)
class ChannelSet:
    """A selector with a name, kept in an Animation. Its slot is an id."""

    id: str
    name: str
    channels: Selector


@dataclass(frozen=True)
class EditResult:
    """The id that one edit created, if any, and how many keys it set, changed or deleted."""

    id: str
    key_count: int


@dataclass(frozen=True)
class CommitResult:
    """A new revision, with a result for each edit."""

    revision: int
    results: tuple[EditResult, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class UndoResult:
    """A new revision, and the commit that it took back."""

    revision: int
    undone_revision: int
    message: str


@dataclass(frozen=True)
class RedoResult:
    """A new revision, and the message of the commit that is back."""

    revision: int
    message: str


@dataclass(frozen=True)
class ImportResult:
    """The Animations in file order, and a Skeleton for each file, whether new or shared."""

    revision: int
    animations: tuple[DataBlock, ...]
    skeletons: tuple[DataBlock, ...]
    warnings: tuple[str, ...]
