"""What stands in for NumPy's arrays where NumPy cannot be imported."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from pegbar._arrays.presence import needs_numpy

_DTYPES = {"f": "float32", "d": "float64", "B": "uint8", "i": "int32", "q": "int64", "?": "bool"}


class PlainArray:
    """A read-only array. It does no arithmetic, and what it does do means the same as in NumPy.

    Index it by ints, slices and `...`, as in `poses.values[0, :, :, 3]`, or iterate over its rows.

    Attributes:
        shape: Its length along each axis.
        items: All its values, last axis fastest: a memoryview of numbers, or a tuple of names.
    """

    __slots__ = ("items", "shape")

    def __init__(self, items: Sequence[Any], shape: tuple[int, ...]) -> None:
        if len(items) != math.prod(shape):
            raise ValueError(f"{len(items)} values do not fill the shape {shape}")
        self.items: Sequence[Any] = items.toreadonly() if isinstance(items, memoryview) else items
        self.shape = shape

    @property
    def dtype(self) -> str:
        """Such as "float32" or "bool". Names are of the type "object"."""
        return _DTYPES[self.items.format] if isinstance(self.items, memoryview) else "object"

    @property
    def ndim(self) -> int:
        """Its count of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """Its count of values."""
        return len(self.items)

    @property
    def data(self) -> memoryview[Any]:
        """Its numbers as one flat buffer, without a copy."""
        if not isinstance(self.items, memoryview):
            raise TypeError("an array of names has no buffer")
        return self.items[:]

    def tobytes(self) -> bytes:
        """A copy of its buffer."""
        return self.data.tobytes()

    def tolist(self) -> Any:
        """Nested lists of Python's own values."""
        nested: list[Any] = list(self.items)
        for axis in range(self.ndim - 1, 0, -1):
            length, count = self.shape[axis], math.prod(self.shape[:axis])
            nested = [nested[row * length : (row + 1) * length] for row in range(count)]
        return nested if self.shape else nested[0]

    def ravel(self) -> PlainArray:
        """The same values along one axis."""
        return PlainArray(self.items, (self.size,))

    def reshape(self, *shape: Any) -> PlainArray:
        """The same values in another shape, in which one length may be -1 for what is left."""
        lengths = tuple(shape[0] if isinstance(shape[0], (tuple, list)) else shape)
        if lengths.count(-1) == 1 and 0 not in lengths:
            left = self.size // -math.prod(lengths)
            lengths = tuple(left if length == -1 else length for length in lengths)
        if any(length < 0 for length in lengths):
            raise ValueError(f"{self.size} values do not fill the shape {lengths}")
        return PlainArray(self.items, lengths)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array without axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items) if self.ndim == 1 else map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        indices = self._indices(index)
        # What is chosen so far: runs of `run` neighbouring values, from each of `starts`.
        starts, run, shape = [0], self.size, []
        for axis, chosen in enumerate(indices):
            length, run = self.shape[axis], math.prod(self.shape[axis + 1 :])
            if isinstance(chosen, slice):
                rows = range(length)[chosen]
                shape.append(len(rows))
            elif -length <= chosen < length:
                rows = range(chosen % length, chosen % length + 1)
            else:
                raise IndexError(f"there is no {chosen} along axis {axis}, of length {length}")
            if axis == len(indices) - 1 and rows.step == 1:
                starts, run = [start + rows.start * run for start in starts], run * len(rows)
            else:
                starts = [start + row * run for start in starts for row in rows]
        shape += self.shape[len(indices) :]
        if not shape:
            return self.items[starts[0]]
        runs = [self.items[start : start + run] for start in starts]
        return PlainArray(join_items(runs, like=self.items), tuple(shape))

    def _indices(self, index: Any) -> list[Any]:
        """An int or a slice for each of the first axes."""
        given = index if isinstance(index, tuple) else (index,)
        indices: list[Any] = []
        for each in given:
            if each is ...:
                indices += [slice(None)] * (self.ndim - len(given) + 1)
            elif isinstance(each, slice):
                indices.append(each)
            elif hasattr(type(each), "__index__") and not isinstance(each, bool):
                indices.append(operator.index(each))
            else:
                raise needs_numpy("an index other than an int, a slice or ...")
        if len(indices) > self.ndim:
            raise IndexError(f"{len(indices)} indices are too many for the shape {self.shape}")
        return indices

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError("an array is neither true nor false; use len(), any() or all()")
        return bool(self.items[0])

    def __buffer__(self, flags: int) -> memoryview[Any]:
        return self.data

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self.items, memoryview):
            return _unpickle, (self.tobytes(), self.items.format, self.shape)
        return PlainArray, (self.items, self.shape)

    def __repr__(self) -> str:
        shown = f"shape={self.shape}" if self.size > 1000 else self.tolist()
        return f"PlainArray({shown}, dtype={self.dtype})"

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(str(needs_numpy(f'"{name}" of an array')))

    def _refuse(self, *operands: object) -> NoReturn:
        raise needs_numpy("computing with arrays or comparing them, other than by tolist(),")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = __abs__ = _refuse
    __truediv__ = __rtruediv__ = __matmul__ = __rmatmul__ = __pow__ = __invert__ = _refuse
    # Python's own answer to == would be False, without a word.
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __hash__ = None  # type: ignore[assignment]


def join_items(parts: Sequence[Any], *, like: Sequence[Any]) -> Sequence[Any]:
    """The `items` of several arrays as those of one, which is of the same type as `like`."""
    if len(parts) == 1:
        only: Sequence[Any] = parts[0]
        return only
    if isinstance(like, memoryview):
        return _cast(b"".join(parts), like.format)
    return tuple(itertools.chain.from_iterable(parts))


def _cast(data: bytes, format: Any) -> memoryview[Any]:
    return memoryview(data).cast(format)


def _unpickle(data: bytes, format: str, shape: tuple[int, ...]) -> PlainArray:
    return PlainArray(_cast(data, format), shape)
