"""Ghosts: the poses around a playhead, as NumPy arrays."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pegbar import _decode, _enums
from pegbar._packed import read_only
from pegbar.errors import InvalidValueError, NotFoundError
from pegbar.poses import Layout, Poses, decode_layout
from pegbar.v1 import ghost_pb2, pose_pb2


@dataclass(frozen=True)
class SeriesState:
    """What one series shows.

    Attributes:
        name: As in its `GhostSeries`.
        revision: Set if it is locked, or shows the subject at a revision.
        version: The number of the version that it compares with, or 0.
        missing_targets: Those that its state lacks. Their numbers are 0.
        missing_properties: Likewise, among `Ghosts.properties`.
        problem: For people: why it has no ghosts, or may have too few. Otherwise "".
    """

    name: str
    revision: int | None
    version: int
    missing_targets: tuple[str, ...]
    missing_properties: tuple[str, ...]
    problem: str


@dataclass(frozen=True, eq=False)
class Ghosts(Poses):
    """One set of ghosts, by frame and then by series. Every array has an entry for each ghost.

    Attributes:
        playhead: The frame that they lie around.
        series: Positions in `series_states`.
        sides: "before", "at_playhead" or "after".
        weights: For fading. Of n on one side in a series, the nearest has 1 and the farthest 1/n.
        stale: Whether it is locked, and a refresh would change it.
        world_offsets: [ghost, 3]. They are not in `values`; see `placed`.
        screen_offsets: [ghost, 2]: right and up, as fractions of the viewport.
        properties: The property values that the settings ask for, such as cels, by path.
        series_states: One for each series of the settings.
    """

    playhead: float
    series: NDArray[np.int32]
    sides: NDArray[Any]
    weights: NDArray[np.float32]
    stale: NDArray[np.bool_]
    world_offsets: NDArray[np.float32]
    screen_offsets: NDArray[np.float32]
    properties: Poses
    series_states: tuple[SeriesState, ...]

    def of_series(self, series: str | int) -> Ghosts:
        """Only the ghosts of the series with this name or position."""
        kept = self.series == find_series([each.name for each in self.series_states], series)
        properties = dataclasses.replace(self.properties, **_rows(self.properties, kept))
        return dataclasses.replace(self, properties=properties, **_rows(self, kept))

    def placed(self) -> Ghosts:
        """World matrices or positions moved by their world offsets, which are then 0."""
        values = self.values.copy()
        if self.layout.format == "world_matrices":
            values[..., 3] += self.world_offsets[:, np.newaxis]
        elif self.layout.format == "world_positions":
            values += self.world_offsets[:, np.newaxis]
        else:
            raise InvalidValueError(
                f"these ghosts hold {self.layout.format}, not world_matrices or world_positions"
            )
        spent = read_only(np.zeros_like(self.world_offsets))
        return dataclasses.replace(self, values=read_only(values), world_offsets=spent)


def find_series(names: Sequence[str], series: str | int) -> int:
    """The position of a series, which is given by name or by position."""
    if not isinstance(series, str):
        if not 0 <= series < len(names):
            raise NotFoundError(f"there is no series at position {series}, of {len(names)}")
        return series
    if series not in names:
        named = ", ".join(f'"{name}"' for name in names if name)
        others = f"there are {named}" if named else "none has a name"
        raise NotFoundError(f'there is no series "{series}"; {others}')
    return names.index(series)


def decode_ghosts(
    revision: int,
    playhead: float,
    parts: Sequence[ghost_pb2.GhostSet],
    layout: Layout,
    previous: Ghosts | None = None,
) -> Ghosts:
    """One set, from its messages. In a stream, it may refer to the `previous` one."""
    first = parts[0]
    if previous is not None and not first.HasField("value_layout"):
        value_layout = previous.properties.layout
    else:
        value_layout = _value_layout(first.value_layout, layout)
    ghosts = list(first.ghosts)
    same_as = np.array([each.same_as if each.HasField("same_as") else -1 for each in ghosts], int)
    poses = _numbers([part.poses for part in parts], layout, same_as, previous)
    earlier = None if previous is None else previous.properties
    values = _numbers([part.values for part in parts], value_layout, same_as, earlier)
    frames = _column([each.frame for each in ghosts], np.float64)
    return Ghosts(
        revision=revision,
        layout=layout,
        frames=frames,
        values=poses,
        playhead=playhead,
        series=_column([each.series for each in ghosts], np.int32),
        sides=_column([_enums.GHOST_SIDE.name(each.side) for each in ghosts], object),
        weights=_column([each.weight for each in ghosts], np.float32),
        stale=_column([each.stale for each in ghosts], np.bool_),
        world_offsets=_offsets([each.offset.world for each in ghosts], 3),
        screen_offsets=_offsets([each.offset.screen for each in ghosts], 2),
        properties=Poses(revision, value_layout, frames, values),
        series_states=tuple(_state(each, layout, value_layout) for each in first.series),
    )


def _value_layout(message: pose_pb2.PoseLayout, poses: Layout) -> Layout:
    """It may be empty, and is still one of property values."""
    return dataclasses.replace(decode_layout(message), format="property_values", rate=poses.rate)


def _numbers(
    parts: Sequence[bytes], layout: Layout, same_as: NDArray[Any], previous: Poses | None
) -> NDArray[np.float32]:
    """For each ghost, the next that were sent, or where `same_as` is not -1 those from before."""
    is_sent = same_as < 0
    sent = np.frombuffer(b"".join(parts), "<f4").reshape(int(is_sent.sum()), *layout.shape)
    if previous is None or len(sent) == len(same_as):
        return sent
    numbers = np.empty((len(same_as), *layout.shape), np.float32)
    numbers[is_sent] = sent
    numbers[~is_sent] = previous.values[same_as[~is_sent]]
    return read_only(numbers)


def _column(values: Sequence[object], dtype: type) -> NDArray[Any]:
    return read_only(np.array(values, dtype))


def _offsets(rows: Sequence[Sequence[float]], width: int) -> NDArray[np.float32]:
    offsets = np.zeros((len(rows), width), np.float32)
    for position, row in enumerate(rows):
        if row:
            offsets[position] = list(row)
    return read_only(offsets)


def _state(message: ghost_pb2.SeriesState, layout: Layout, value_layout: Layout) -> SeriesState:
    return SeriesState(
        name=message.name,
        revision=_decode.optional(message, "revision"),
        version=message.version,
        missing_targets=tuple(layout.targets[each] for each in message.missing_targets),
        missing_properties=tuple(value_layout.targets[each] for each in message.missing_values),
        problem=message.problem,
    )


def _rows(poses: Poses, kept: NDArray[np.bool_]) -> dict[str, Any]:
    """Some rows of each of its arrays."""
    return {
        name: read_only(value[kept])
        for name, value in vars(poses).items()
        if isinstance(value, np.ndarray)
    }
