"""What reading a property gives: plain values that also make `+=` and `.x =` work."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from pegbar.errors import InvalidValueError
from pegbar.script._easing import Array
from pegbar.script._properties import Property
from pegbar.script._recording import Recording, Write
from pegbar.script._tables import table


@dataclass(frozen=True)
class Components:
    """Some components of a property, or all."""

    recording: Recording
    owner: Property
    indices: tuple[int, ...]

    def pick(self, index: int | slice) -> Components:
        picked = self.indices[index]
        indices = picked if isinstance(picked, tuple) else (picked,)
        return Components(self.recording, self.owner, indices)

    def numbers(self, value: object) -> Array:
        """Checks a value for them, and gives it as [time, component]."""
        values = table(self.owner.path, value, self.recording.count)
        return self.owner.numbers(values, len(self.indices))

    def read(self) -> object:
        tracks = self.owner.tracks
        numbers = np.concatenate([self.recording.read(track) for track in tracks])
        if self.owner.is_discrete:
            return self.owner.discrete_values(numbers.tolist())[0]
        reading = Reading(self, self.recording.stamp)
        if len(self.indices) == 1:
            return Number(numbers[self.indices[0]], reading)
        return Vector(numbers[list(self.indices)], reading)

    def write(self, value: object) -> None:
        self.recording.check_current("an assignment")
        reading = value.reading if isinstance(value, (Number, Vector)) else None
        shift = reading.shift if reading and reading.is_still_of(self) else None
        if self.owner.kind == "rotation":
            if self.indices != (0, 1, 2, 3) or shift is not None:
                raise InvalidValueError("assign a quaternion whole, or use turn")
            writes = [Write(self.owner.tracks[0], False, self.numbers(value))]
        else:
            amounts = self.numbers(value) if shift is None else shift
            writes = [
                Write(self.owner.tracks[index], shift is not None, amounts[:, place : place + 1])
                for place, index in enumerate(self.indices)
            ]
        self.recording.write(writes, is_instant=self.owner.is_discrete)


@dataclass(frozen=True, eq=False)
class Reading:
    """Where and when a value was read, and what `+=` has added since, as [time, component]."""

    source: Components
    stamp: object
    shift: Array | None = None

    def is_still_of(self, components: Components) -> bool:
        return self.source == components and self.stamp == components.recording.stamp


def _shifted(value: Number | Vector, other: object, sign: int) -> Any:
    """Python assigns the outcome of `+=` back, and the shift tells that it is a relative move."""
    reading = value.reading
    if reading is None or reading.shift is not None or not reading.is_still_of(reading.source):
        return value + sign * np.asarray(other)
    if reading.source.owner.kind == "rotation":
        raise InvalidValueError("quaternions do not add; use turn")
    shift = sign * reading.source.numbers(other)
    total = np.asarray(value) + (shift[0] if len(shift) == 1 else shift)
    after = Reading(reading.source, reading.stamp, shift)
    if isinstance(value, Vector):
        return Vector(total, after)
    return Number(total[0], after) if len(shift) == 1 else Vector(total[:, 0], after)


class Number(float):
    """A float."""

    reading: Reading | None

    def __new__(cls, value: float, reading: Reading | None = None) -> Number:
        number = super().__new__(cls, value)
        number.reading = reading
        return number

    def __iadd__(self, other: object) -> Any:
        return _shifted(self, other, 1)

    def __isub__(self, other: object) -> Any:
        return _shifted(self, other, -1)

    def __reduce__(self) -> tuple[Any, ...]:
        return float, (float(self),)


class _Axis:
    """`x`, `y` or `z`."""

    def __init__(self, index: int) -> None:
        self._index = index

    def __get__(self, vector: Vector, kind: object) -> Any:
        return self if vector is None else vector[self._place(vector)]

    def __set__(self, vector: Vector, value: Any) -> None:
        vector[self._place(vector)] = value

    def _place(self, vector: Vector) -> int:
        is_quaternion = vector.reading and vector.reading.source.owner.kind == "rotation"
        return self._index + bool(is_quaternion)


class Vector(NDArrayOperatorsMixin):
    """Numbers as they were when they were read. Arithmetic on them gives NumPy arrays.

    Assigning to a component records a move of that component alone.
    """

    __slots__ = ("_numbers", "reading")

    x, y, z = _Axis(0), _Axis(1), _Axis(2)

    def __init__(self, numbers: Array, reading: Reading | None) -> None:
        self._numbers = numbers
        self.reading = reading

    def __repr__(self) -> str:
        return f"Vector({self.tolist()})"

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[float]:
        return iter(self.tolist())

    def __array__(self, dtype: Any = None, copy: object = None) -> Array:
        return np.array(self._numbers, dtype)

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **settings: Any) -> Any:
        if any(isinstance(each, Vector) for each in settings.get("out", ())):
            del settings["out"]
        arrays = [np.asarray(each) if isinstance(each, Vector) else each for each in inputs]
        return getattr(ufunc, method)(*arrays, **settings)

    def __iadd__(self, other: object) -> Any:  # type: ignore[misc]
        return _shifted(self, other, 1)

    def __isub__(self, other: object) -> Any:  # type: ignore[misc]
        return _shifted(self, other, -1)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (self.tolist(),)

    def __getitem__(self, index: Any) -> Any:
        numbers, reading = self._numbers[index], self.reading
        if not (reading and reading.shift is None and isinstance(index, (int, np.integer, slice))):
            return numbers.copy()
        part = Reading(reading.source.pick(index), reading.stamp)  # type: ignore[arg-type]
        return Vector(numbers.copy(), part) if isinstance(index, slice) else Number(numbers, part)

    def __setitem__(self, index: int | slice, value: Any) -> None:
        if self.reading is None or self.reading.shift is not None:
            self._numbers[index], self.reading = value, None
            return
        source = self.reading.source
        source.pick(index).write(value)
        if source.recording.count is None:
            self._numbers[index] = value

    def tolist(self) -> list[float]:
        """Plain floats."""
        numbers: list[float] = self._numbers.tolist()
        return numbers

    def copy(self) -> Array:
        """An array, whose changes move nothing."""
        return self._numbers.copy()
