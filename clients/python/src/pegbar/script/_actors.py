"""The things whose properties a script assigns."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pegbar._suggest import did_you_mean
from pegbar.errors import InvalidValueError, NotFoundError
from pegbar.paths import joint_path
from pegbar.script._recording import Write
from pegbar.script._roles import Role
from pegbar.script._tables import table
from pegbar.script._values import Components

_ATTRIBUTES = ("location", "rotation_euler", "rotation_quaternion", "scale")
_AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1)}


class _Attribute:
    """Stands for the path of its own name."""

    def __set_name__(self, kind: object, name: str) -> None:
        self._path = name

    def __get__(self, transform: Transform, kind: object) -> Any:
        return self if transform is None else transform[self._path]

    def __set__(self, transform: Transform, value: Any) -> None:
        transform[self._path] = value


class Transform:
    """An actor or one of its joints. `transform[path]` is any of its properties.

    `=` records a move to a value, which takes over from those that are playing. `+=` and `-=`
    record one that adds to them. A bool or a name changes at once, and takes no time. Reading gives
    the value at which the moves recorded so far end.

    Attributes:
        location: Like the others it has the components `x`, `y` and `z`, or `[0]` and so on.
        rotation_euler: In radians. Each angle moves on its own.
        rotation_quaternion: (w, x, y, z), assigned whole. It moves by the shortest arc.
        scale: One number stands for all three.
    """

    location = _Attribute()
    rotation_euler = _Attribute()
    rotation_quaternion = _Attribute()
    scale = _Attribute()

    # Without this, Python would iterate by calling __getitem__ with numbers.
    __iter__ = None

    def __init__(self, role: Role, prefix: str) -> None:
        self._role = role
        self._prefix = prefix

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._role.label} {self._prefix}".rstrip() + ">"

    def __setattr__(self, name: str, value: object) -> None:
        if name not in (*_ATTRIBUTES, "_role", "_prefix"):
            hint = did_you_mean(name, _ATTRIBUTES) or f'; for a path of that name, use ["{name}"]'
            raise AttributeError(f'there is no attribute "{name}" to assign{hint}')
        super().__setattr__(name, value)

    def __getitem__(self, path: str) -> Any:
        self._role.recording.settle()
        return self._components(path).read()

    def __setitem__(self, path: str, value: Any) -> None:
        self._role.recording.check_current("an assignment")
        self._components(path, (value,)).write(value)

    def turn(self, axis: str | ArrayLike, angle: ArrayLike) -> None:
        """Records a turn of `rotation_quaternion` that adds to other moves.

        Args:
            axis: One of its own: "x", "y", "z" or a direction.
            angle: In radians, and of any size.
        """
        recording = self._role.recording
        recording.check_current("turn")
        given = _AXES.get(axis, axis) if isinstance(axis, str) else axis
        axes = table("the axis", given, recording.count)
        angles = table("the angle", angle, recording.count)
        if axes.dtype != float or axes.shape[1] != 3 or not axes.any(-1).all():
            raise InvalidValueError('an axis is "x", "y", "z", or three numbers that are not all 0')
        if angles.dtype != float or angles.shape[1] != 1:
            raise InvalidValueError("an angle is one number")
        turns = axes / np.linalg.norm(axes, axis=-1, keepdims=True) * angles
        track = self._components("rotation_quaternion").owner.tracks[0]
        recording.write([Write(track, True, turns)])

    def _components(self, path: str, assigned: tuple[object, ...] = ()) -> Components:
        recording = self._role.recording
        joiner = "." if self._prefix and not path.startswith("[") else ""
        path = f"{self._prefix}{joiner}{path}"
        indexed = re.fullmatch(r"(.+)\[(\d+)\]", path, re.DOTALL)
        like = table(path, assigned[0], recording.count) if assigned and not indexed else None
        owner = self._role.find(indexed[1] if indexed else path, like)
        whole = Components(recording, owner, tuple(range(owner.width)))
        if indexed and int(indexed[2]) >= owner.width:
            raise NotFoundError(f"there is no {path}, as {owner.path} has {owner.width} numbers")
        return whole.pick(int(indexed[2])) if indexed else whole


class Actor(Transform):
    """One slot of the Animation, from `Script.actor`."""

    def joint(self, name: str) -> Transform:
        """A joint of its skeleton."""
        self._role.check_joint(name)
        return Transform(self._role, joint_path(name))

    def spawn(self) -> None:
        """Shows it from here on, and takes no time. It is hidden before its first spawn.

        That is keyed at `hide_viewport` and `hide_render`.
        """
        self._role.set_hidden("spawn", False)

    def despawn(self) -> None:
        """Hides it from here on, and takes no time. It may spawn again."""
        self._role.set_hidden("despawn", True)
