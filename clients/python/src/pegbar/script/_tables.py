"""Brings whatever is assigned into one form: an array of [time, component]."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pegbar.errors import InvalidValueError

# Floats, bools, or objects that are names or None.
Table = NDArray[Any]

_LARGEST = float(np.finfo(np.float32).max)


def table(path: str, value: object, count: int | None) -> Table:
    """A copy with one row, or within a function perhaps a row for each of its `count` times."""
    try:
        if count and isinstance(value, (tuple, list)) and len(value) != count:
            array = np.stack([np.broadcast_to(each, count) for each in value], -1)
        else:
            array = np.array(value)
    except ValueError:
        raise InvalidValueError(f"the parts of the value for {path} differ in shape") from None
    if array.ndim in (1, 2) and len(array) == count:
        array = array.reshape(len(array), array.size // len(array))
    elif array.ndim <= 1:
        array = array.reshape(1, array.size)
    else:
        wanted = "[time], [component] or [time, component]" if count else "[component]"
        raise InvalidValueError(f"the value for {path} is shaped {list(array.shape)}, not {wanted}")
    if not array.size:
        raise InvalidValueError(f"the value for {path} is empty")
    return _typed(path, array)


def _typed(path: str, array: Table) -> Table:
    if array.dtype.kind in "iuf":
        if not (abs(array) <= _LARGEST).all():
            raise InvalidValueError(f"the value for {path} is NaN, infinite or beyond a float32")
        return array.astype(float)
    array = array if array.dtype == bool else array.astype(object)
    are_names = array.dtype == object and all(x is None or isinstance(x, str) for x in array.flat)
    if array.shape[1] != 1 or not (array.dtype == bool or are_names):
        raise InvalidValueError(f"the value for {path} must be numbers, one bool, or one name")
    return array
