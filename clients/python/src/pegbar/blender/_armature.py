"""Armatures as Skeletons."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pegbar.errors import InvalidValueError
from pegbar.paths import joint_path
from pegbar.records import Joint

_ROTATIONS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
_EULER = "rotation_euler"


@dataclass(frozen=True, eq=False)
class Bone:
    """A bone that inherits its parent's whole transform.

    Attributes:
        name: Unique within the armature.
        parent: The name of an earlier bone, or None for a root.
        rest_matrix: Four rows, in armature space: Blender's `matrix_local`.
        rotation_mode: As Blender spells it, such as "XYZ" or "QUATERNION".
        connected: Whether its head is fixed to its parent's tail.
        length: From head to tail, for drawing. 0 means unknown.
    """

    name: str
    parent: str | None
    rest_matrix: ArrayLike
    rotation_mode: str = "QUATERNION"
    connected: bool = False
    length: float = 0


def joints(bones: Iterable[Bone]) -> list[Joint]:
    """A Skeleton's joints, on which the armature's channels play unchanged.

    Each offset is the bone's rest matrix relative to its parent's, and the rest values are neutral.
    """
    converted: list[Joint] = []
    positions: dict[str, int] = {}
    matrices = []
    for bone in bones:
        if bone.parent is not None and bone.parent not in positions:
            raise InvalidValueError(
                f'the bone "{bone.name}" comes before its parent "{bone.parent}"; '
                "list parents first"
            )
        parent = None if bone.parent is None else positions[bone.parent]
        positions[bone.name] = len(converted)
        matrices.append(np.asarray(bone.rest_matrix, float))
        offset = matrices[-1] if parent is None else np.linalg.solve(matrices[parent], matrices[-1])
        converted.append(
            Joint(
                bone.name,
                parent,
                rotation_mode=bone.rotation_mode.lower(),
                offset=tuple(offset[:3].ravel().tolist()),
                tip=(0, bone.length, 0) if bone.length else (),
            )
        )
    return converted


def inactive_rotations(rotation_mode: str) -> set[str]:
    """The rotation properties that do not pose a transform with this mode."""
    return {_EULER, *_ROTATIONS.values()} - {_ROTATIONS.get(rotation_mode, _EULER)}


def ignored_paths(bones: Iterable[Bone]) -> set[str]:
    """The properties that Blender keeps but does not pose with. Pegbar would, so leave them out.

    They are the rotations that do not match a bone's mode, and the location of a connected bone.
    """
    paths: set[str] = set()
    for bone in bones:
        members = inactive_rotations(bone.rotation_mode)
        if bone.connected:
            members.add("location")
        paths.update(joint_path(bone.name, member) for member in members)
    return paths


def rotation_padding(
    keyed: Iterable[tuple[str, int]], stored: Mapping[str, Sequence[float]]
) -> dict[str, float]:
    """Constants to key, by channel path, so that no quaternion or axis and angle is partly keyed.

    Blender takes the missing components from the stored numbers as they are. Pegbar would take them
    from the rotation that those stand for, which has unit length.

    Args:
        keyed: The path and array index of each F-curve.
        stored: The values that the properties hold, by path.
    """
    present = set(keyed)
    return {
        f"{path}[{index}]": value
        for path in sorted({path for path, _ in present})
        if path.rpartition(".")[2] in _ROTATIONS.values()
        for index, value in enumerate(stored.get(path, ()))
        if (path, index) not in present
    }
