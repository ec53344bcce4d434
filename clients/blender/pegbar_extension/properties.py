"""An Object's animatable properties, by path."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Quaternion

from pegbar import joint_path

from . import transforms
from .transforms import Array

# Numbers by path.
Pose = dict[str, tuple[float, ...]]

_LAST_STEP = re.compile(r'(.*?)(?:\.?(\w+)|\["((?:[^"\\]|\\.)*)"\])', re.DOTALL)
_SAME = 2e-5


@dataclass(frozen=True)
class Property:
    """One that an F-curve can animate. `rna` is None for a custom property."""

    owner: Any
    name: str
    rna: Any

    @property
    def value(self) -> Any:
        """As Blender gives it."""
        return getattr(self.owner, self.name) if self.rna else self.owner[self.name]

    @property
    def is_array(self) -> bool:
        """Whether it has components."""
        return hasattr(self.value, "__len__") and not isinstance(self.value, str)

    @property
    def kind(self) -> str:
        """As `pegbar.blender.Curve.value_kind`."""
        first = self.value[0] if self.is_array else self.value
        if isinstance(first, (bool, str)):
            return "DISCRETE"
        return "INTEGER" if isinstance(first, int) else "FLOAT"

    @property
    def numbers(self) -> tuple[float, ...]:
        """What it holds now."""
        return self._as_numbers(self.value)

    @property
    def defaults(self) -> tuple[float, ...]:
        """What the NLA blends it onto."""
        if self.rna and self.rna.subtype == "AXISANGLE":
            # Not the property's own default, whose axis is Y.
            return (0.0,) * len(self.numbers)
        if self.rna:
            return self._as_numbers(self.rna.default_array if self.is_array else self.rna.default)
        default = self._as_numbers(self.owner.id_properties_ui(self.name).as_dict()["default"])
        return default if len(default) > 1 else default * len(self.numbers)

    def assign(self, numbers: tuple[float, ...]) -> None:
        """Sets it, unless it is an enum."""
        if isinstance(self.value, str):
            return
        number = type(self.value[0] if self.is_array else self.value)
        value = [number(each) for each in numbers]
        if self.is_array:
            self.value[:] = value
        elif self.rna:
            setattr(self.owner, self.name, value[0])
        else:
            self.owner[self.name] = value[0]

    def _as_numbers(self, value: Any) -> tuple[float, ...]:
        if isinstance(value, str):
            item = self.rna.enum_items.get(value)
            return (float(item.value if item else 0),)
        return tuple(map(float, value)) if hasattr(value, "__len__") else (float(value),)


def find(obj: bpy.types.Object, path: str) -> Property | None:
    """None if the path leads to nothing that holds numbers."""
    parts = _LAST_STEP.fullmatch(path)
    if not parts:
        return None
    try:
        owner = obj.path_resolve(parts[1]) if parts[1] else obj
        if parts[2]:
            found = Property(owner, parts[2], owner.bl_rna.properties[parts[2]])
            if not found.rna.is_animatable or found.rna.type in ("STRING", "POINTER", "COLLECTION"):
                return None
        else:
            found = Property(owner, bpy.utils.unescape_identifier(parts[3]), None)
        return found if found.numbers else None
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


def read(obj: bpy.types.Object, paths: list[str]) -> Pose:
    """The numbers of those that are there."""
    return {path: found.numbers for path in paths if (found := find(obj, path))}


def write(obj: bpy.types.Object, pose: Pose) -> None:
    """Sets those that are still there."""
    for path, numbers in pose.items():
        found = find(obj, path)
        if found and len(found.numbers) == len(numbers):
            found.assign(numbers)
    obj.update_tag()


def bone_paths(obj: bpy.types.Object) -> list[str]:
    """The properties that pose its bones."""
    return [
        joint_path(bone.name, member)
        for bone in (obj.pose.bones if obj.pose else ())
        for member in transforms.members(bone.rotation_mode)
    ]


def transform(owner: Any) -> Array:
    """The ten numbers of a pose bone or an Object."""
    _, member, _ = transforms.members(owner.rotation_mode)
    rotation = _quaternion(member, tuple(getattr(owner, member)), owner.rotation_mode)
    return np.array([*owner.location, *rotation, *owner.scale])


def looks_same(path: str, one: tuple[float, ...], other: tuple[float, ...]) -> bool:
    """Whether two values of a property show alike, as a quaternion and its negative do."""
    member = path.rpartition(".")[2]
    if len(one) != len(other):
        return False
    if member in ("rotation_quaternion", "rotation_axis_angle", "rotation_euler"):
        first, second = (np.array(_quaternion(member, each, "XYZ")) for each in (one, other))
        return bool(min(np.abs(first - second).max(), np.abs(first + second).max()) <= _SAME)
    return all(abs(a - b) <= _SAME * max(1, abs(a)) for a, b in zip(one, other))


def _quaternion(member: str, numbers: tuple[float, ...], order: str) -> Any:
    if member == "rotation_quaternion":
        return Quaternion(numbers).normalized()
    if member == "rotation_axis_angle":
        return Quaternion(numbers[1:], numbers[0])
    return Euler(numbers, order).to_quaternion()
