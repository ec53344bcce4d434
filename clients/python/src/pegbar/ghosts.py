"""Ghosts: the poses around a playhead, as NumPy arrays."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pegbar import _arrays, _decode, _enums
from pegbar._arrays import AnyArray, BoolArray, Float32Array, Int32Array, column, read_only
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
    series: Int32Array
    sides: AnyArray
    weights: Float32Array
    stale: BoolArray
    world_offsets: Float32Array
    screen_offsets: Float32Array
    properties: Poses
    series_states: tuple[SeriesState, ...]

    def of_series(self, series: str | int) -> Ghosts:
        """Only the ghosts of the series with this name or position."""
        wanted = find_series([each.name for each in self.series_states], series)
        kept = [row for row, position in enumerate(self.series.tolist()) if position == wanted]
        properties = dataclasses.replace(self.properties, **_rows(self.properties, kept))
        return dataclasses.replace(self, properties=properties, **_rows(self, kept))

    def placed(self) -> Ghosts:
        """World matrices or positions moved by their world offsets, which are then 0."""
        if self.layout.format not in ("world_matrices", "world_positions"):
            raise InvalidValueError(
                f"these ghosts hold {self.layout.format}, not world_matrices or world_positions"
            )
        values = _arrays.translated(self.values, self.world_offsets)
        spent = _offsets([()] * len(self), 3)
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
    same_as = [each.same_as if each.HasField("same_as") else -1 for each in ghosts]
    poses = _numbers([part.poses for part in parts], layout, same_as, previous)
    earlier = None if previous is None else previous.properties
    values = _numbers([part.values for part in parts], value_layout, same_as, earlier)
    frames = column([each.frame for each in ghosts], "<f8")
    return Ghosts(
        revision=revision,
        layout=layout,
        frames=frames,
        values=poses,
        playhead=playhead,
        series=column([each.series for each in ghosts], "i4"),
        sides=column([_enums.GHOST_SIDE.name(each.side) for each in ghosts], "O"),
        weights=column([each.weight for each in ghosts], "<f4"),
        stale=column([each.stale for each in ghosts], "?"),
        world_offsets=_offsets([each.offset.world for each in ghosts], 3),
        screen_offsets=_offsets([each.offset.screen for each in ghosts], 2),
        properties=Poses(revision, value_layout, frames, values),
        series_states=tuple(_state(each, layout, value_layout) for each in first.series),
    )


def _value_layout(message: pose_pb2.PoseLayout, poses: Layout) -> Layout:
    """It may be empty, and is still one of property values."""
    return dataclasses.replace(decode_layout(message), format="property_values", rate=poses.rate)


def _numbers(
    parts: Sequence[bytes], layout: Layout, same_as: list[int], previous: Poses | None
) -> Float32Array:
    """For each ghost, the next that were sent, or where `same_as` is not -1 those from before."""
    sent = _arrays.from_bytes(b"".join(parts), "<f4").reshape(same_as.count(-1), *layout.shape)
    if previous is None or len(sent) == len(same_as):
        return sent
    return read_only(_arrays.mix_rows(sent, previous.values, same_as))


def _offsets(rows: Sequence[Sequence[float]], width: int) -> Float32Array:
    numbers = [number for row in rows for number in row or (0.0,) * width]
    return column(numbers, "<f4").reshape(len(rows), width)


def _state(message: ghost_pb2.SeriesState, layout: Layout, value_layout: Layout) -> SeriesState:
    return SeriesState(
        name=message.name,
        revision=_decode.optional(message, "revision"),
        version=message.version,
        missing_targets=tuple(layout.targets[each] for each in message.missing_targets),
        missing_properties=tuple(value_layout.targets[each] for each in message.missing_values),
        problem=message.problem,
    )


def _rows(poses: Poses, kept: list[int]) -> dict[str, Any]:
    """Some rows of each of its arrays."""
    return {
        name: read_only(_arrays.take_rows(value, kept))
        for name, value in vars(poses).items()
        if _arrays.is_array(value)
    }
