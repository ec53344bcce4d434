"""Libraries, versions, users, links and the trash, as plain values."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from pegbar.records import Reference


@dataclass(frozen=True)
class Library:
    """A named set of data-blocks. An `absent` one holds nothing but placeholders."""

    name: str
    description: str
    absent: bool


@dataclass(frozen=True)
class DataBlockName:
    """Enough of a data-block to show it and to ask for it."""

    id: str
    library: str
    type: str
    name: str

    @property
    def address(self) -> str:
        """`library/type/name`."""
        return f"{self.library}/{self.type}/{self.name}"


@dataclass(frozen=True)
class Version:
    """A data-block, and all beneath it, as it was published.

    `status` is "work_in_progress", "approved" or "retired". Versions with one `state` play alike.
    """

    number: int
    name: str
    note: str
    status: str
    author: str
    publish_time: datetime | None
    state: str


@dataclass(frozen=True)
class User:
    """One part of a data-block that uses another. What does not apply is "" or 0.

    Attributes:
        data_block: The one that it is part of.
        kind: Such as "strip_source", "assignment", "chosen" or "version".
        reference: What it uses, and when.
        slot: An id.
        layer: An id.
        strip: An id.
        slot_label: For people.
        layer_name: For people.
        strip_name: For people.
        path: That of an ID chooser.
        version: The number of the version that uses it.
        depth: 1 for a direct user, 2 for a user of that one, and so on.
        description: All this in a phrase.
    """

    data_block: DataBlockName
    kind: str
    reference: Reference | None
    slot: str
    layer: str
    strip: str
    slot_label: str
    layer_name: str
    strip_name: str
    path: str
    version: int
    depth: int
    description: str


@dataclass(frozen=True)
class Link:
    """A reference that leaves its library or does not follow the head.

    Attributes:
        user: What holds it.
        target: What it refers to.
        indirect: The user is itself linked.
        missing: The target is a placeholder.
        outdated: It is a pin that `Edit.update_links` would move.
        version: The number of the version that it plays, or 0.
        status: That version's, or "".
        newer_version: The number of the version that it would be updated to, or 0.
    """

    user: User
    target: DataBlockName
    indirect: bool
    missing: bool
    outdated: bool
    version: int
    status: str
    newer_version: int


@dataclass(frozen=True)
class TrashItem:
    """A deleted data-block, and the commit that deleted it."""

    data_block: DataBlockName
    revision: int
    author: str
    delete_time: datetime | None


@dataclass(frozen=True)
class Preview:
    """A preview image. `media_type` is such as "image/png"."""

    image: bytes
    media_type: str


@dataclass(frozen=True)
class BundleExportResult:
    """The revision that a bundle was written from, and its size in bytes."""

    revision: int
    size: int
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class BundleImportResult:
    """What the import of a bundle did. The counts are of data-blocks.

    `data_blocks` has up to 1,000 of those that the export asked for, as they are now called.
    """

    revision: int
    data_blocks: tuple[DataBlockName, ...]
    created_count: int
    replaced_count: int
    unchanged_count: int
    placeholder_count: int
    warnings: tuple[str, ...]
