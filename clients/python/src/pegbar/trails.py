"""Motion trails as NumPy arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pegbar import _arrays, _enums, _packed
from pegbar._arrays import AnyArray, BoolArray, Float32Array, Float64Array
from pegbar.errors import NotFoundError
from pegbar.poses import Layout, decode_layout
from pegbar.v1 import ghost_pb2, ghost_service_pb2


@dataclass(frozen=True, eq=False)
class Trail:
    """The path of one joint or object through the world. Its arrays are read-only.

    Attributes:
        target: Its name.
        frames: Where it is sampled.
        positions: [frame, 3].
        speeds: For each frame, in units a second.
        key_frames: Where a key of it, or of what it hangs from, plays. They ascend.
        key_positions: [key, 3].
        key_types: For each key, such as "key" or "extreme".
        own_keys: For each key, whether the target itself has one there.
    """

    target: str
    frames: Float64Array
    positions: Float32Array
    speeds: Float32Array
    key_frames: Float64Array
    key_positions: Float32Array
    key_types: AnyArray
    own_keys: BoolArray


@dataclass(frozen=True, eq=False)
class Trails:
    """A trail for each target. Iterate over them, or take one with `trails[name]`.

    `meters_per_unit` is 0 if the subject's unit is not known.
    """

    revision: int
    layout: Layout
    meters_per_unit: float
    frames: Float64Array
    trails: tuple[Trail, ...]

    def __iter__(self) -> Iterator[Trail]:
        return iter(self.trails)

    def __len__(self) -> int:
        return len(self.trails)

    def __getitem__(self, target: str) -> Trail:
        if target not in self.layout.places:
            raise NotFoundError(f'there is no trail of "{target}" among these')
        return self.trails[self.layout.targets.index(target)]


def decode_trails(pages: Sequence[ghost_service_pb2.GetTrailsResponse]) -> Trails:
    """Joins the pages."""
    first = pages[0]
    layout = decode_layout(first.layout)
    frames = _arrays.column([each for page in pages for each in page.frames], "<f8")
    trails = tuple(
        _trail(target, frames, [page.trails[position] for page in pages])
        for position, target in enumerate(layout.targets)
    )
    return Trails(first.revision, layout, first.meters_per_unit, frames, trails)


def _trail(target: str, frames: Float64Array, parts: Sequence[ghost_pb2.Trail]) -> Trail:
    columns = [_packed.Fields(part) for part in parts]

    def joined(name: str, dtype: str) -> AnyArray:
        return _arrays.read_only(_arrays.concatenate([each.read(name, dtype) for each in columns]))

    types = [_enums.KEY_TYPE.name(each) or "key" for part in parts for each in part.key_types]
    own = [each for part in parts for each in part.own_keys]
    return Trail(
        target=target,
        frames=frames,
        positions=joined("positions", "<f4").reshape(-1, 3),
        speeds=joined("speeds", "<f4"),
        key_frames=joined("key_frames", "<f8"),
        key_positions=joined("key_positions", "<f4").reshape(-1, 3),
        key_types=_arrays.column(types, "O"),
        own_keys=_arrays.column(own, "?"),
    )
