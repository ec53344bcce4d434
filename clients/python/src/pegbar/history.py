"""Commits, and what they changed, as plain values."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Union

from pegbar._arrays import Float64Array, Int64Array
from pegbar.keys import Keys
from pegbar.library import DataBlockName, Library, TrashItem, Version
from pegbar.records import Channel, ChannelSet, DataBlock, Layer, Slot
from pegbar.strips import Strip
from pegbar.timeline import Event, NamedRange

Part = Union[
    DataBlock,
    Slot,
    Layer,
    Strip,
    Channel,
    ChannelSet,
    NamedRange,
    Event,
    Version,
    Library,
    TrashItem,
]


@dataclass(frozen=True)
class ChangedDataBlock:
    """A data-block as it was called then. `kind` is "created", "updated" or "deleted"."""

    data_block: DataBlockName
    kind: str


@dataclass(frozen=True)
class HistoryEntry:
    """One commit, as far as the caller may see it.

    Attributes:
        revision: The one that it made.
        author: Whose it is.
        message: An undo or redo has that of the commit that it takes back.
        commit_time: When it was made.
        kind: "edit", "undo" or "redo".
        reverted_revision: What an undo or redo takes back, or 0.
        data_blocks: The first 100 that it changed.
        data_block_count: How many there were.
        libraries: The first 100 in which it changed anything.
    """

    revision: int
    author: str
    message: str
    commit_time: datetime | None
    kind: str
    reverted_revision: int
    data_blocks: tuple[ChangedDataBlock, ...]
    data_block_count: int
    libraries: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Blame:
    """For each key of a channel its frame, and the revision that last changed it.

    `entries` has those revisions' commits, without their data-blocks.
    """

    revision: int
    frames: Float64Array
    revisions: Int64Array
    entries: dict[int, HistoryEntry]


@dataclass(frozen=True)
class UndoState:
    """What the caller's `undo` and `redo` would take back, if anything."""

    revision: int
    undo: HistoryEntry | None
    redo: HistoryEntry | None


@dataclass(frozen=True)
class KeyPatch:
    """The keys that take the place of a channel's keys from (first, last), both included.

    `keys` is None if they were too many to send. Read them at the commit's revision.
    """

    range: tuple[float, float]
    keys: Keys | None


@dataclass(frozen=True)
class Change:
    """How one part of a data-block, or a library or an item of its trash, differs.

    Attributes:
        kind: "created", "updated" or "deleted".
        data_block: The id of what it is a part of, or "".
        part: "settings", "slot", "layer", "strip", "channel", "channel_set", "named_range",
            "event", "version", "library" or "trash_item"; "unknown" from a newer server.
        value: As it now is, or as it last was if it is deleted. "settings" is a `DataBlock`.
        rank: Slots, and layers among their siblings, are in the order of this and their ids.
        key_patches: For a channel, all that differs in its keys, in frame order.
        joints_changed: For a Skeleton, that its joints are new.
    """

    kind: str
    data_block: str
    part: str
    value: Part | None
    rank: float
    key_patches: tuple[KeyPatch, ...]
    joints_changed: bool


@dataclass(frozen=True)
class Commit:
    """One whole commit of a watch."""

    revision: int
    entry: HistoryEntry
    changes: tuple[Change, ...]


@dataclass(frozen=True)
class ProgressMark:
    """A watch has given all its commits up to `revision`."""

    revision: int
    head_revision: int


@dataclass(frozen=True)
class PruneResult:
    """What was pruned, or would be.

    Attributes:
        oldest_revision: From this one on, every revision can be read.
        kept_revision_count: Earlier ones that stay, for a pin or a call in progress.
        record_count: Old versions of records that went.
        chunk_count: Chunks of keys and the like that went.
        byte_count: The size of both.
    """

    oldest_revision: int
    kept_revision_count: int
    record_count: int
    chunk_count: int
    byte_count: int
