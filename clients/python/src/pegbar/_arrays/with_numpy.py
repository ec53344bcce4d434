"""The client's work on arrays, in NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

import numpy as np
from numpy.typing import ArrayLike as ArrayLike  # noqa: PLC0414 - exported
from numpy.typing import NDArray

AnyArray = NDArray[Any]
BoolArray = NDArray[np.bool_]
Float32Array = NDArray[np.float32]
Float64Array = NDArray[np.float64]
Int32Array = NDArray[np.int32]
Int64Array = NDArray[np.int64]


def is_array(value: object) -> bool:
    """Whether it is of the kind that these functions make."""
    return isinstance(value, np.ndarray)


def as_array(values: object, dtype: str | None = None) -> AnyArray:
    """Without a `dtype`, it holds objects if any value is text or None."""
    array = np.asarray(values, dtype)
    # From the argument again, as NumPy turns the numbers among strings into text.
    return np.asarray(values, object) if array.dtype.kind == "U" else array


def from_bytes(data: bytes | memoryview, dtype: str) -> AnyArray:
    """A flat, read-only view."""
    return np.frombuffer(data, dtype)


def to_bytes(values: object, dtype: str) -> bytes:
    """The values, flattened. One that is too large becomes infinite."""
    with np.errstate(over="ignore"):
        return np.asarray(values, dtype).tobytes()


def read_only(array: AnyArray) -> AnyArray:
    """The same array, which can no longer be written to."""
    array.flags.writeable = False
    return array


def empty(shape: tuple[int, ...], dtype: str) -> AnyArray:
    """An array for `put_rows` to fill."""
    return np.empty(shape, dtype)


def put_rows(array: AnyArray, start: int, rows: AnyArray) -> None:
    """Copies rows into an array that `empty` made."""
    array[start : start + len(rows)] = rows


def concatenate(parts: Sequence[AnyArray]) -> AnyArray:
    """A copy of the rows of one or more arrays."""
    return np.concatenate(parts)


def take_rows(array: AnyArray, positions: list[int]) -> AnyArray:
    """A copy of some rows."""
    return array[positions]


def mix_rows(new: AnyArray, old: AnyArray, positions: list[int]) -> AnyArray:
    """For each position that row of `old`, or for -1 the next row of `new`."""
    chosen = np.array(positions, int)
    is_new = chosen < 0
    mixed = np.empty((len(chosen), *new.shape[1:]), new.dtype)
    mixed[is_new] = new
    mixed[~is_new] = old[chosen[~is_new]]
    return mixed


def spread(flat: AnyArray, shape: tuple[int, ...]) -> AnyArray:
    """Fills a shape from a value for each place, one for all, or none for zeros."""
    if flat.size > 1:
        return flat.reshape(shape)
    return np.broadcast_to(flat if flat.size else np.zeros(1, flat.dtype), shape)


def names_of(codes: AnyArray, name: Callable[[int], str]) -> AnyArray:
    """The name for each of some small numbers, or if there are none that for 0."""
    # Shared objects take 8 bytes a key, where fixed-width text would take up to 48.
    names = np.array([name(code) for code in range(int(codes.max(initial=0)) + 1)], object)
    return names[codes] if codes.size else names


def codes_of(names: object, number: Callable[[str], int]) -> AnyArray:
    """The number for one name, or for each of several."""
    distinct, positions = np.unique(np.asarray(names, str), return_inverse=True)
    return np.array([number(str(name)) for name in distinct])[positions]


def with_last_rows(matrices: AnyArray) -> AnyArray:
    """From [time, target, 3, 4], a copy as [time, target, 4, 4]."""
    full = np.empty((*matrices.shape[:2], 4, 4), np.float32)
    full[:, :, :3] = matrices
    full[:, :, 3] = (0, 0, 0, 1)
    return full


def translated(poses: AnyArray, offsets: AnyArray) -> AnyArray:
    """A copy of world matrices or positions, with each pose moved by its (x, y, z)."""
    moved = poses.copy()
    positions = moved[..., 3] if moved.ndim == 4 else moved
    positions += offsets[:, np.newaxis]
    return moved


def shortest_float32(value: float) -> float:
    """The shortest decimal for the same float32, so that 0.3 comes back as 0.3."""
    return float(str(np.float32(value)))
