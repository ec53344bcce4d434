"""Poses as tables and as JSON, and the options that say in what form."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from pegbar import _enums
from pegbar.cli import arguments, subject
from pegbar.cli.arguments import Parser
from pegbar.cli.lookup import ChosenNames
from pegbar.cli.output import number, padded, printable, width
from pegbar.poses import Layout, Poses
from pegbar.reader import Reader

# By the word that names a format on the command line, and its values in JSON.
FORMATS = {
    "matrices": "world_matrices",
    "positions": "world_positions",
    "transforms": "local_transforms",
    "values": "property_values",
}

_COLUMNS = {
    "world_matrices": [f"M{row}{column}" for row in range(3) for column in range(4)],
    "world_positions": ["X", "Y", "Z"],
    "local_transforms": ["X", "Y", "Z", "QW", "QX", "QY", "QZ", "SX", "SY", "SZ"],
    "property_values": ["VALUES"],
}


def add_format(parser: Parser) -> None:
    """Takes the form of the poses, and their targets."""
    parser.add_argument(
        "--format",
        choices=FORMATS,
        help="world matrices (the default with --json), world positions (the default without), "
        "local transforms, or property values",
    )
    parser.add_argument(
        "--joints",
        type=arguments.names,
        default=(),
        metavar="LIST",
        help="only these joints, or with --format values these paths",
    )
    subject.add_subtrees(parser)
    parser.add_argument("--slot", default="", help="only this slot")


def format_word(args: Namespace) -> str:
    """One of `FORMATS`."""
    return str(args.format or ("matrices" if args.json else "positions"))


def pose_query(args: Namespace) -> dict[str, Any]:
    """What `add_format` took, as arguments of the client's calls."""
    return {
        "format": FORMATS[format_word(args)],
        "targets": args.joints,
        "subtrees": args.subtrees,
        "slot": args.slot,
    }


def nested(poses: Poses) -> list[Any]:
    """Lists indexed [time][target]..., with matrices 4 by 4, and names or None for names."""
    layout = poses.layout
    values = poses.matrices() if layout.format == "world_matrices" else poses.values
    rows: list[Any] = values.tolist()
    if layout.format == "property_values":
        places = [layout.places[target] for target in layout.targets]
        rows = [[row[place] for place in places] for row in rows]
        for position, names in _named_targets(poses).items():
            for row, name in zip(rows, names):
                row[position] = [name]
    return rows


def _named_targets(poses: Poses) -> dict[int, list[str | None]]:
    """The values of the targets that hold names, by their position."""
    return {
        position: poses.names(target)
        for position, target in enumerate(poses.targets)
        if poses.layout.kinds.get(target) in _enums.NAMED_KINDS
    }


class PoseTable:
    """A line for each frame and target. Its columns are fixed, so rows can print as they come."""

    def __init__(
        self,
        reader: Reader,
        layout: Layout,
        unit: str = "FRAME",
        notes: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """`reader` has the names of what ID choosers hold.

        `notes` are more columns by their headings, with a cell for each pose that will be added.
        """
        self._chosen = ChosenNames(reader)
        heading, *self._names = _aligned(["TARGET", *layout.targets])
        columns = [_aligned([name, *cells]) for name, cells in (notes or {}).items()]
        self._notes = ("".join(f"{cell}  " for cell in row) for row in zip(*columns))
        heading = next(self._notes, "") + heading
        self._places = [layout.places[target] for target in layout.targets]
        print(f"{unit:>9}  {heading}", *(f"{name:>10}" for name in _COLUMNS[layout.format]))

    def add(self, poses: Poses, times: Sequence[float] | None = None) -> None:
        """Prints the rows of some poses, at their frames unless `times` are given."""
        named = _named_targets(poses)
        for position, ids in named.items():
            if poses.layout.kinds[poses.targets[position]] == "id_chooser":
                named[position] = [id and self._chosen.name(id) for id in ids]
        for index, (time, pose) in enumerate(zip(times or poses.frames.tolist(), poses.values)):
            notes = next(self._notes, "")
            for position, (name, place) in enumerate(zip(self._names, self._places)):
                if position in named:
                    text = f"{printable(named[position][index] or '-'):>10}"
                else:
                    text = " ".join(f"{value:10.4f}" for value in pose[place].ravel().tolist())
                    text = text.replace("-0.0000", " 0.0000")
                print(f"{number(time):>9}  {notes}{name} {text}")


def _aligned(texts: Sequence[str]) -> list[str]:
    cells = [printable(text) for text in texts]
    widest = max(map(width, cells))
    return [padded(cell, widest) for cell in cells]
