"""What imports and exports take and give, as plain values."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from pegbar.library import DataBlockName
from pegbar.records import DataBlock


@dataclass(frozen=True)
class ImportedFile:
    """What became of one file.

    Attributes:
        path: As it was given, or beneath the folder that was given.
        outcome: "created", "refreshed" for a new version of a stage, or "duplicate". In a folder
            also "failed", or "part" for a USD layer that another file there composes.
        data_blocks: Its Animations, and of a stage its cache and Collection. For a duplicate, at
            least one of those that it became before.
        reason: For "failed" and "part", a sentence that names the file.
        warnings: In a folder, those of this file.
    """

    path: Path
    outcome: str
    data_blocks: tuple[DataBlockName, ...] = ()
    reason: str = ""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class ImportResult:
    """The Animations and Skeletons, new or shared, in file order, and what became of each file."""

    revision: int
    animations: tuple[DataBlock, ...]
    skeletons: tuple[DataBlock, ...]
    warnings: tuple[str, ...]
    files: tuple[ImportedFile, ...] = ()

    @property
    def failures(self) -> tuple[ImportedFile, ...]:
        """The files and subfolders that the import of a folder could not read."""
        return tuple(file for file in self.files if file.outcome == "failed")


@dataclass(frozen=True)
class ExportClip:
    """One clip of a file.

    Attributes:
        animation: An address.
        name: "" means that of the named range, or else of the Animation.
        range: The first and the last. With neither this nor `named_range`, it is the key range.
        named_range: An id or name.
    """

    animation: str
    name: str = ""
    range: tuple[float, float] | None = None
    named_range: str = ""


@dataclass(frozen=True)
class WorstError:
    """The largest of some differences, and the target and frame of the Animation where it is."""

    size: float
    target: str
    frame: float


@dataclass(frozen=True)
class ExportedClip:
    """What an export did to one clip.

    Attributes:
        name: As the file has it.
        seconds: Its length.
        kept_count: How many animated properties have their own keys.
        baked_count: How many were sampled.
        dropped_count: How many were left out.
        position_error: The furthest that the file's pose is from the server's, in world space and
            the file's unit.
        angle_error: Likewise the largest angle, in radians.
    """

    name: str
    seconds: float
    kept_count: int
    baked_count: int
    dropped_count: int
    position_error: WorstError
    angle_error: WorstError


@dataclass(frozen=True)
class ExportResult:
    """The revision that was read, the file's size in bytes, and what was baked or dropped."""

    revision: int
    size: int
    clips: tuple[ExportedClip, ...]
    warnings: tuple[str, ...]
