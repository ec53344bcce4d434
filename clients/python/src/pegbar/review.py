"""What changed, what would change, and why a value is what it is, as plain values.

A property's value is a tuple of numbers, or a name, which is "" for none.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Union

from pegbar.drafts import Edits
from pegbar.history import HistoryEntry
from pegbar.library import DataBlockName
from pegbar.records import Reference
from pegbar.selector import Names

PropertyValue = Union[tuple[float, ...], str]
# Each is (first, last). They ascend, and the 64th takes in all later ones.
Runs = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class DiffSide:
    """One side of a diff: an address or a reference, and edits over it.

    On the earlier side, an address of "" means the other's. `slot`, `solo` and `mute` are as in
    `Reader.evaluate`, and bear only on the motion.
    """

    source: str | Reference = ""
    slot: str = ""
    solo: Names = ()
    mute: Names = ()
    draft: Edits | None = None


@dataclass(frozen=True)
class Peak:
    """The largest value that a difference takes, and the first frame that has it."""

    value: float
    frame: float


@dataclass(frozen=True)
class MotionSummary:
    """How the results of two sides differ, on the frames that were sampled.

    Attributes:
        range: (first, last) of those frames.
        step: Between them.
        meters_per_unit: The length of the unit of distances, or 0 if it is not known.
        target_count: How many joints and objects differ, or are on one side only.
        property_count: Likewise for other properties.
        frames: Where any does.
        distance: The largest of all the targets'.
        degrees: Likewise.
        farthest_target: Whose `distance` is.
        most_turned_target: Whose `degrees` is.
    """

    range: tuple[float, float]
    step: float
    meters_per_unit: float
    target_count: int
    property_count: int
    frames: Runs
    distance: Peak
    degrees: Peak
    farthest_target: str
    most_turned_target: str


@dataclass(frozen=True)
class TargetDifference:
    """How a joint or object differs in the world.

    Attributes:
        target: Its name.
        kind: "updated", or "created" or "deleted" if only one side has it. The rest is then empty.
        frames: Where it differs.
        distance: In the later side's unit.
        degrees: How far it is turned.
        scale: The change in the length of an axis, as a fraction of the longer.
        changed_itself: Its own location, rotation or scale differs. Otherwise it is carried along.
    """

    target: str
    kind: str
    frames: Runs
    distance: Peak
    degrees: Peak
    scale: Peak
    changed_itself: bool


@dataclass(frozen=True)
class PropertyDifference:
    """How an animated property differs that is no joint's or object's transform.

    `change` is that of any component, or 1 for another name. `before` and `after` are the values
    on its frame. The rest is as in `TargetDifference`.
    """

    path: str
    kind: str
    frames: Runs
    change: Peak
    before: PropertyValue | None
    after: PropertyValue | None


@dataclass(frozen=True)
class FieldDifference:
    """One setting that differs. Its values are text for people, and "" where it is unset."""

    field: str
    before: str
    after: str


@dataclass(frozen=True)
class PartDifference:
    """How one part of a data-block differs.

    Attributes:
        data_block: What it is a part of.
        kind: "created", "updated" or "deleted".
        part: "settings", "slot", "layer", "strip", "channel", "channel_set", "named_range" or
            "event".
        name: Its name, label or path. "" for the settings.
        layer: The name of where it lies, or "".
        strip: Likewise.
        slot: Likewise.
        fields: Its settings that differ.
        keys_added: For a channel.
        keys_removed: Likewise.
        keys_changed: Likewise.
        key_frames: Where those keys are, in the frames of their strip's source.
        authors: Who changed it, the latest first.
        revision: That of the latest change, or 0.
        description: All this in a phrase.
    """

    data_block: DataBlockName
    kind: str
    part: str
    name: str
    layer: str
    strip: str
    slot: str
    fields: tuple[FieldDifference, ...]
    keys_added: int
    keys_removed: int
    keys_changed: int
    key_frames: Runs
    authors: tuple[str, ...]
    revision: int
    description: str


@dataclass(frozen=True)
class Diff:
    """All that differs between two sides.

    Attributes:
        revision: At which both were looked up.
        before: What the earlier side is.
        after: What the later side is.
        motion: None if it was not compared.
        parts: Those of the two, and of all that they play unpinned.
        targets: Only those that differ.
        properties: Likewise.
        entries: The newest 100 of the commits that `parts` name, without their data-blocks.
        warnings: For people.
    """

    revision: int
    before: DataBlockName
    after: DataBlockName
    motion: MotionSummary | None
    parts: tuple[PartDifference, ...]
    targets: tuple[TargetDifference, ...]
    properties: tuple[PropertyDifference, ...]
    entries: tuple[HistoryEntry, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Impact:
    """What a change to a data-block would do to one that plays it.

    Attributes:
        data_block: The one that plays it.
        depth: 1 if it refers to it directly, 2 if to one that does, and so on.
        references: Those of its own that would play something else, as they are now.
        moves: Whether any target or property would differ.
        motion: None if it could not be measured.
        problems: For people: new warnings, or why it could not be measured.
    """

    data_block: DataBlockName
    depth: int
    references: tuple[Reference, ...]
    moves: bool
    motion: MotionSummary | None
    problems: tuple[str, ...]


@dataclass(frozen=True)
class ExplanationStep:
    """What one layer or strip does to a property on one frame.

    Attributes:
        depth: 0 for a layer at the top, and one more within each layer or strip.
        animation: What holds it.
        layer: An id.
        layer_name: For people.
        strip: An id, or "" in a layer's step.
        strip_name: For people.
        frame: In the frames of its own Animation.
        source_frame: For a strip that plays, the frame of its source.
        repeat: How many whole repeats lie before that.
        held: The strip has ended or not begun, and holds that frame.
        mix_mode: By which it is mixed.
        influence: Its own.
        mask: For a layer, its mask's weight for the property.
        fade: For a strip, how far it has faded in.
        weight: By which it is mixed, all told.
        value: What it mixes in, or None if it gives nothing of its own.
        result: The running value after it.
        silence: "", or why it gives nothing, such as "muted" or "out_of_range".
        reason: The same for people, with the particulars.
        author: Who last changed the keys around `source_frame`, or else its settings.
        revision: When they did, or 0.
        key_frames: The frames of those keys.
    """

    depth: int
    animation: DataBlockName
    layer: str
    layer_name: str
    strip: str
    strip_name: str
    frame: float
    source_frame: float | None
    repeat: int
    held: bool
    mix_mode: str
    influence: float
    mask: float
    fade: float
    weight: float
    value: PropertyValue | None
    result: PropertyValue | None
    silence: str
    reason: str
    author: str
    revision: int
    key_frames: tuple[float, ...]


@dataclass(frozen=True)
class Explanation:
    """From `rest` to `value`, which is what evaluation gives.

    The steps go from the bottom layer up, each followed by its strips and children.
    """

    revision: int
    rest: PropertyValue
    steps: tuple[ExplanationStep, ...]
    value: PropertyValue
    warnings: tuple[str, ...]
