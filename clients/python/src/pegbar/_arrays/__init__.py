"""Makes and reads arrays: NumPy's, or where NumPy cannot be imported `PlainArray`s.

The rest of the client uses only these functions, and the members that `PlainArray` has. A `dtype`
is one of "<f4", "<f8", "u1", "i4", "i8", "?" and "O", as in NumPy.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pegbar._arrays.presence import HAS_NUMPY, require_numpy

if TYPE_CHECKING or HAS_NUMPY:
    from pegbar._arrays import with_numpy as _chosen
else:
    from pegbar._arrays import without_numpy as _chosen

ArrayLike = _chosen.ArrayLike
AnyArray = _chosen.AnyArray
BoolArray = _chosen.BoolArray
Float32Array = _chosen.Float32Array
Float64Array = _chosen.Float64Array
Int32Array = _chosen.Int32Array
Int64Array = _chosen.Int64Array

as_array = _chosen.as_array
codes_of = _chosen.codes_of
concatenate = _chosen.concatenate
empty = _chosen.empty
from_bytes = _chosen.from_bytes
is_array = _chosen.is_array
mix_rows = _chosen.mix_rows
names_of = _chosen.names_of
put_rows = _chosen.put_rows
read_only = _chosen.read_only
shortest_float32 = _chosen.shortest_float32
spread = _chosen.spread
take_rows = _chosen.take_rows
to_bytes = _chosen.to_bytes
translated = _chosen.translated
with_last_rows = _chosen.with_last_rows

__all__ = ["HAS_NUMPY", "require_numpy"]


def column(values: object, dtype: str) -> AnyArray:
    """A read-only array of a list's values."""
    return read_only(as_array(values, dtype))


def numbers(values: object) -> list[float]:
    """One number, or nested sequences of them, as a flat list."""
    flat: list[float] = as_array(values, "<f8").ravel().tolist()
    return flat
