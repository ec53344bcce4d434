"""Poses as tables and as JSON."""

from __future__ import annotations

from typing import Any

import numpy as np

from pegbar.cli.output import number, padded, printable, width
from pegbar.poses import Layout, Poses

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


def nested(poses: Poses) -> list[Any]:
    """Lists indexed [time][target]..., with matrices 4 by 4."""
    layout = poses.layout
    values = poses.matrices() if layout.format == "world_matrices" else poses.values
    rows: list[Any] = values.tolist()
    if layout.format == "property_values":
        places = [layout.places[target] for target in layout.targets]
        return [[row[place] for place in places] for row in rows]
    return rows


class PoseTable:
    """A line for each frame and target. Its columns are fixed, so rows can print as they come."""

    def __init__(self, layout: Layout) -> None:
        names = [printable(name) for name in ("TARGET", *layout.targets)]
        cells = max(map(width, names))
        heading, *self._names = [padded(name, cells) for name in names]
        self._places = [layout.places[target] for target in layout.targets]
        print(f"{'FRAME':>9}  {heading}", *(f"{name:>10}" for name in _COLUMNS[layout.format]))

    def add(self, poses: Poses) -> None:
        """Prints the rows of some poses."""
        for frame, pose in zip(poses.frames.tolist(), poses.values):
            # Adding zero turns -0 into 0.
            rounded = np.round(pose.astype(float), 4) + 0.0
            for name, place in zip(self._names, self._places):
                cells = (f"{value:10.4f}" for value in rounded[place].ravel().tolist())
                print(f"{number(frame):>9}  {name} {' '.join(cells)}")
