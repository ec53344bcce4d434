"""What `with_numpy` does, on `PlainArray`s. The contracts are there."""

from __future__ import annotations

import array as packed
import itertools
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Callable, Union

from pegbar._arrays.plain_array import PlainArray, join_items
from pegbar.errors import InvalidValueError

ArrayLike = Union[PlainArray, Sequence[Any], float, str]
AnyArray = BoolArray = Float32Array = Float64Array = Int32Array = Int64Array = PlainArray

_FORMATS: dict[str, Any] = {"<f4": "f", "<f8": "d", "u1": "B", "i4": "i", "i8": "q", "?": "?"}
_CONVERTERS: dict[str, Any] = {"<f4": float, "<f8": float, "?": bool}


def is_array(value: object) -> bool:
    return isinstance(value, PlainArray)


def as_array(values: object, dtype: str | None = None) -> PlainArray:
    if isinstance(values, PlainArray):
        if dtype is None or _FORMATS.get(dtype) == getattr(values.items, "format", None):
            return values
        return _make(values.items, values.shape, dtype)
    items, shape = _flatten(values)
    if dtype is None:
        if any(each is None or isinstance(each, str) for each in items):
            dtype = "O"
        else:
            dtype = "?" if items and all(isinstance(each, bool) for each in items) else "<f8"
    return _make(items, shape, dtype)


def from_bytes(data: bytes | memoryview, dtype: str) -> PlainArray:
    items = _little_endian(memoryview(data).cast(_FORMATS[dtype]))
    return PlainArray(items, (len(items),))


def to_bytes(values: object, dtype: str) -> bytes:
    return _little_endian(as_array(values, dtype).data).tobytes()


def read_only(array: PlainArray) -> PlainArray:
    return array


def empty(shape: tuple[int, ...], dtype: str) -> PlainArray:
    size = math.prod(shape) * packed.array(_FORMATS[dtype]).itemsize
    return PlainArray(memoryview(bytearray(size)).cast(_FORMATS[dtype]), shape)


def put_rows(array: PlainArray, start: int, rows: PlainArray) -> None:
    data = rows.tobytes()
    at = start * math.prod(array.shape[1:]) * array.data.itemsize
    memoryview(array.data.obj)[at : at + len(data)] = data


def concatenate(parts: Sequence[PlainArray]) -> PlainArray:
    items = join_items([part.items for part in parts], like=parts[0].items)
    return PlainArray(items, (sum(map(len, parts)), *parts[0].shape[1:]))


def take_rows(array: PlainArray, positions: list[int]) -> PlainArray:
    return mix_rows(array, array, positions)


def mix_rows(new: PlainArray, old: PlainArray, positions: list[int]) -> PlainArray:
    unused = itertools.count()
    chosen = ((new, next(unused)) if row < 0 else (old, row) for row in positions)
    items = join_items([array[row : row + 1].items for array, row in chosen], like=new.items)
    return PlainArray(items, (len(positions), *new.shape[1:]))


def spread(flat: PlainArray, shape: tuple[int, ...]) -> PlainArray:
    if flat.size > 1:
        return flat.reshape(shape)
    if flat.dtype == "object":
        return PlainArray(tuple(flat.items) * math.prod(shape), shape)
    one = flat.tobytes() or bytes(flat.data.itemsize)
    format: Any = flat.data.format
    return PlainArray(memoryview(one * math.prod(shape)).cast(format), shape)


def names_of(codes: PlainArray, name: Callable[[int], str]) -> PlainArray:
    given = codes.tolist() or [0]
    names = {code: name(code) for code in set(given)}
    return PlainArray(tuple(map(names.get, given)), (len(given),))


def codes_of(names: object, number: Callable[[str], int]) -> PlainArray:
    given = list(map(str, as_array(names, "O").items))
    codes = {name: number(name) for name in sorted(set(given))}
    return _make(map(codes.get, given), (len(given),), "u1")


def with_last_rows(matrices: PlainArray) -> PlainArray:
    last = packed.array("f", (0, 0, 0, 1)).tobytes()
    data, size = matrices.tobytes(), 3 * len(last)
    full = b"".join([data[at : at + size] + last for at in range(0, len(data), size)])
    return PlainArray(memoryview(full).cast("f"), (*matrices.shape[:2], 4, 4))


def translated(poses: PlainArray, offsets: PlainArray) -> PlainArray:
    moved = packed.array("f", poses.tobytes())
    size = math.prod(poses.shape[1:])
    # A position is the last number of each row of a matrix.
    stride = 4 if poses.ndim == 4 else 1
    for pose, offset in enumerate(offsets.tolist()):
        places = range(pose * size + stride - 1, (pose + 1) * size, stride)
        for place, distance in zip(places, itertools.cycle(offset)):
            moved[place] += distance
    return PlainArray(memoryview(moved), poses.shape)


def shortest_float32(value: float) -> float:
    exact = packed.array("f", [value])
    for digits in range(1, 9):
        short = float(f"{exact[0]:.{digits}g}")
        if packed.array("f", [short]) == exact:
            return short
    return float(f"{exact[0]:.9g}")


def _make(items: Iterable[Any], shape: tuple[int, ...], dtype: str) -> PlainArray:
    if dtype == "O":
        return PlainArray(tuple(items), shape)
    format = _FORMATS[dtype]
    try:
        numbers = packed.array(format.replace("?", "B"), map(_CONVERTERS.get(dtype, int), items))
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidValueError(f"numbers are expected here: {error}") from None
    return PlainArray(memoryview(numbers).cast("B").cast(format), shape)


def _flatten(values: object) -> tuple[list[Any], tuple[int, ...]]:
    """The items of nested sequences, such as a host's own vectors, and their shape."""
    items: list[Any] = [values]
    shape: list[int] = []
    while items:
        lengths = set(map(_length, items))
        if len(lengths) > 1:
            raise InvalidValueError("the rows of an array must all have the same length")
        if (length := lengths.pop()) is None:
            break
        shape.append(length)
        items = [row[position] for row in items for position in range(length)]
    return items, tuple(shape)


def _length(value: Any) -> int | None:
    if isinstance(value, (float, int, str, bytes, Mapping)):
        return None
    return len(value) if hasattr(value, "__len__") and hasattr(value, "__getitem__") else None


def _little_endian(items: memoryview[Any]) -> memoryview[Any]:
    """Converts either way between the wire's order of bytes and this machine's."""
    if sys.byteorder == "little" or items.itemsize == 1:
        return items
    swapped = packed.array(items.format, items.tobytes())
    swapped.byteswap()
    return memoryview(swapped)
