"""One animated property, and its tracks."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from pegbar.errors import InvalidValueError
from pegbar.script._easing import Array
from pegbar.script._tables import Table
from pegbar.script._tracks import Track

# The properties that mix as transforms, each with the value that changes nothing.
_NEUTRAL = {
    "location": (0, 0, 0),
    "scale": (1, 1, 1),
    "rotation_euler": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
}


def neutral(path: str, like: Table | None) -> Table | None:
    """One row: that of a transform, or else nothing of the kind and width of `like`."""
    if numbers := _NEUTRAL.get(path.rpartition(".")[2]):
        return np.array([numbers], float)
    if like is None:
        return None
    return np.full_like(like[:1], None if like.dtype == object else 0)


def rotated(path: str) -> str | None:
    """The path of the transform whose rotation this is, if it is one."""
    match = re.fullmatch(r"(|.*\.)rotation_(euler|quaternion|axis_angle)", path, re.DOTALL)
    return match[1] if match else None


class Property:
    """A path of one actor.

    Attributes:
        kind: "numbers", "rotation", or one of the discrete "bool", "int" and "name".
        tracks: One for each component, but one for a whole rotation.
    """

    def __init__(self, path: str, first: Table, *, is_int: bool = False) -> None:
        """`first` is the one row at which it starts."""
        self.path = path
        self.width = first.shape[1]
        self.kind = "int" if is_int else {"b": "bool", "O": "name"}.get(first.dtype.kind, "numbers")
        if path.rpartition(".")[2] == "rotation_quaternion":
            self.kind = "rotation"
        self._places: dict[str | None, int] = {}
        start = self.numbers(first, self.width)[0]
        if self.kind == "rotation" or self.width == 1:
            self.tracks = [Track(path, start, is_rotation=self.kind == "rotation")]
        else:
            self.tracks = [Track(f"{path}[{i}]", start[i : i + 1]) for i in range(self.width)]

    @property
    def is_discrete(self) -> bool:
        return self.kind not in ("numbers", "rotation")

    def numbers(self, values: Table, width: int) -> Array:
        """Checks values for `width` of its components, and gives them as tracks hold them."""
        if (values.dtype == object) != (self.kind == "name"):
            holds, given = ("names", "numbers") if self.kind == "name" else ("numbers", "a name")
            raise InvalidValueError(f"{self.path} holds {holds}, not {given}")
        if values.shape[1] != width and (values.shape[1] != 1 or self.kind == "rotation"):
            raise InvalidValueError(
                f"{self.path} takes {width} here, not {values.shape[1]} numbers"
            )
        if self.kind == "name":
            places = [self._places.setdefault(x or None, len(self._places)) for x in values.flat]
            return np.array(places, float)[:, None]
        numbers = np.broadcast_to(values.astype(float), (len(values), width))
        if self.kind == "bool" and not np.isin(numbers, (0, 1)).all():
            raise InvalidValueError(f"{self.path} holds a bool, not other numbers")
        if self.kind == "rotation":
            lengths = np.linalg.norm(numbers, axis=-1, keepdims=True)
            if lengths.min() < 1e-9:
                raise InvalidValueError(f"the quaternion for {self.path} is all zeros")
            return np.asarray(numbers / lengths)
        return np.floor(numbers + 0.5) if self.kind == "int" else numbers

    def discrete_values(self, numbers: Sequence[float]) -> list[object]:
        """The bools, ints or names that a track's numbers stand for."""
        if self.kind == "name":
            names = list(self._places)
            return [names[int(each)] for each in numbers]
        return [bool(each) if self.kind == "bool" else int(each) for each in numbers]
