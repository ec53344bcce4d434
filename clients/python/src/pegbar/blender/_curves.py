"""F-curves as channels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pegbar.edit import Edit
from pegbar.modifiers import Limits, Modifier

Point = tuple[float, float]

_PLAIN_KEY_TYPES = ("KEYFRAME", "GENERATED")


@dataclass(frozen=True)
class Key:
    """A keyframe. Its handles are absolute (frame, value) pairs, and None is the key itself.

    Free handles stay where Blender put them. The server recalculates those of other types.
    `type` is what it means to the animator, such as "BREAKDOWN".
    """

    frame: float
    value: float
    interpolation: str = "LINEAR"
    left: Point | None = None
    right: Point | None = None
    left_type: str = "FREE"
    right_type: str = "FREE"
    easing: str = "AUTO"
    back: float = 1.70158
    amplitude: float = 0.8
    period: float = 4.1
    type: str = "KEYFRAME"


@dataclass(frozen=True)
class Curve:
    """An F-curve.

    Attributes:
        keys: In time order.
        samples: Instead of keys, a (frame, value) pair for each whole frame.
        extrapolation: "CONSTANT" or "LINEAR".
        smoothing: "CONT_ACCEL" or "NONE".
        modifiers: In Blender's order.
        value_kind: "FLOAT", "INTEGER" for an int property, or "DISCRETE" for a bool or enum.
    """

    keys: Sequence[Key] = ()
    samples: Sequence[Point] = ()
    extrapolation: str = "CONSTANT"
    smoothing: str = "CONT_ACCEL"
    modifiers: Sequence[Modifier] = ()
    value_kind: str = "FLOAT"

    @property
    def frames(self) -> list[float]:
        """Those of its keys or samples."""
        return [key.frame for key in self.keys] or [frame for frame, _ in self.samples]

    def key_columns(self) -> dict[str, Any]:
        """The arguments of `Edit.set_keys` for its keys."""
        keys, stepped = self.keys, self.value_kind == "DISCRETE"
        return {
            "frames": self.frames,
            "values": [key.value for key in keys],
            "interpolations": "constant" if stepped else [k.interpolation.lower() for k in keys],
            "types": ["key" if k.type in _PLAIN_KEY_TYPES else k.type.lower() for k in keys],
            "easings": [key.easing.removeprefix("EASE_").lower() for key in keys],
            "backs": [key.back for key in keys],
            "amplitudes": [key.amplitude for key in keys],
            "periods": [key.period for key in keys],
            "left_types": [key.left_type.lower() for key in keys],
            "right_types": [key.right_type.lower() for key in keys],
            "left_handles": [_distance(key, key.left) for key in keys],
            "right_handles": [_distance(key, key.right) for key in keys],
        }

    def settings(self) -> dict[str, Any]:
        """The arguments of `Edit.update_channels` for its channel."""
        level = not self.keys or self.value_kind == "DISCRETE"
        return {
            "extrapolation": "constant" if level else self.extrapolation.lower(),
            "smoothing": self.smoothing.replace("CONT_ACCEL", "continuous_acceleration").lower(),
            "modifiers": list(self.modifiers),
            "round_to_integer": self.value_kind != "FLOAT",
        }

    def write(self, edit: Edit, animation: str, path: str, **place: Any) -> None:
        """Adds it as a new channel, in the `layer`, `strip` and `slot` that `place` names."""
        if self.keys:
            edit.set_keys(animation, path, kind="fcurve", **self.key_columns(), **place)
        else:
            values = [value for _, value in self.samples]
            edit.set_samples(animation, path, self.frames[0], values, kind="fcurve", **place)
        if self.settings() != Curve().settings():
            edit.update_channels(animation, path, **self.settings(), **place)


def polyline(*points: Point) -> Curve:
    """Linear keys."""
    return Curve([Key(*point, left_type="VECTOR", right_type="VECTOR") for point in points])


def rescaled(curve: Curve, factor: float, shift: float = 0) -> Curve:
    """The curve times a positive factor, plus a shift, before any rounding to whole numbers."""

    def moved(value: float) -> float:
        return value * factor + shift

    def handle(point: Point | None) -> Point | None:
        return None if point is None else (point[0], moved(point[1]))

    def modifier(old: Modifier) -> Modifier:
        if not isinstance(old, Limits):
            return old
        low, high = (None if v is None else moved(v) for v in (old.min_value, old.max_value))
        return replace(old, min_value=low, max_value=high)

    keys = [
        replace(
            key,
            value=moved(key.value),
            left=handle(key.left),
            right=handle(key.right),
            amplitude=key.amplitude * factor,
        )
        for key in curve.keys
    ]
    samples = [(frame, moved(value)) for frame, value in curve.samples]
    return replace(curve, keys=keys, samples=samples, modifiers=[*map(modifier, curve.modifiers)])


def _distance(key: Key, handle: Point | None) -> Point:
    return (0, 0) if handle is None else (handle[0] - key.frame, handle[1] - key.value)
