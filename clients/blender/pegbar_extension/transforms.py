"""Rotations and transforms, many at once.

A transform is ten numbers, as the server gives them: location, rotation (w, x, y, z) and scale.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

NEUTRAL = np.array([0.0, 0, 0, 1, 0, 0, 0, 1, 1, 1])
LOCATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
_ROTATION_MEMBERS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


def members(rotation_mode: str) -> dict[str, slice]:
    """The properties that pose a bone or an Object, each with its part of a transform."""
    rotation = _ROTATION_MEMBERS.get(rotation_mode, "rotation_euler")
    return {"location": LOCATION, rotation: ROTATION, "scale": SCALE}


def matrices(transforms: ArrayLike) -> Array:
    """[..., 10] as [..., 4, 4]."""
    numbers = np.asarray(transforms, float)
    result = np.zeros((*numbers.shape[:-1], 4, 4))
    result[..., :3, :3] = rotation_matrices(numbers[..., ROTATION]) * numbers[..., None, SCALE]
    result[..., :3, 3] = numbers[..., LOCATION]
    result[..., 3, 3] = 1
    return result


def square(rows: ArrayLike) -> Array:
    """The top three rows of matrices, with or without a translation, as [..., 4, 4]."""
    top = np.asarray(rows, float)
    result = np.tile(np.eye(4), (*top.shape[:-2], 1, 1))
    result[..., :3, : top.shape[-1]] = top
    return result


def inverse(matrix: Array) -> Array:
    """Or the nearest thing to one, where a scale is zero."""
    return np.asarray(np.linalg.pinv(matrix), float)


def between(lead: Array, transforms: Array, trail: Array) -> tuple[Array, float]:
    """The transforms nearest to lead · transform · trail, and the largest shear that they lack.

    The rotation is carried over by itself, so scales of zero and below survive.
    """
    wanted = lead @ matrices(transforms) @ trail
    turned = nearest_rotation(lead) @ rotation_matrices(transforms[..., ROTATION])
    turned = turned @ nearest_rotation(trail)
    stretch = np.swapaxes(turned, -1, -2) @ wanted[..., :3, :3]
    scale = np.diagonal(stretch, axis1=-2, axis2=-1)
    shear = float(np.abs(stretch * (1 - np.eye(3))).max(initial=0))
    return np.concatenate([wanted[..., :3, 3], _quaternions(turned), scale], axis=-1), shear


def nearest_rotation(matrix: Array) -> Array:
    """The [..., 3, 3] that is left without scale. A mirror counts as a scale of -1 on all axes."""
    left, _, right = np.linalg.svd(matrix[..., :3, :3])
    turn: Array = left @ right
    return turn * np.where(np.linalg.det(turn) < 0, -1.0, 1.0)[..., None, None]


def rotation_matrices(quaternions: Array) -> Array:
    """[..., 4] of any length as [..., 3, 3]. Zero is no rotation."""
    length = np.linalg.norm(quaternions, axis=-1, keepdims=True)
    w, x, y, z = np.moveaxis(quaternions / np.where(length > 0, length, 1), -1, 0)
    entries = [
        *(0.5 - y * y - z * z, x * y - w * z, x * z + w * y),
        *(x * y + w * z, 0.5 - x * x - z * z, y * z - w * x),
        *(x * z - w * y, y * z + w * x, 0.5 - x * x - y * y),
    ]
    return np.asarray(2 * np.stack(entries, axis=-1).reshape((*quaternions.shape[:-1], 3, 3)))


def in_mode(quaternions: Array, rotation_mode: str) -> Array:
    """Rotations in time order as the property of a rotation mode holds them, without flips."""
    if rotation_mode not in _ROTATION_MEMBERS:
        return _euler_angles(rotation_matrices(quaternions), rotation_mode)
    flips = np.cumsum(np.sum(quaternions[1:] * quaternions[:-1], axis=1) < 0) % 2
    signs = np.where(np.append(0, flips), -1.0, 1.0) * (-1 if quaternions[0, 0] < 0 else 1)
    smooth: Array = quaternions * signs[:, None]
    if rotation_mode == "QUATERNION":
        return smooth
    sine = np.linalg.norm(smooth[:, 1:], axis=1, keepdims=True)
    axes = np.where(sine > 1e-9, smooth[:, 1:] / np.maximum(sine, 1e-9), (0.0, 1.0, 0.0))
    return np.hstack([2 * np.arctan2(sine, smooth[:, :1]), axes])


def in_mode_near(quaternion: Array, rotation_mode: str, near: Array | None) -> Array:
    """Of all the numbers that mean one rotation in a mode, those nearest to `near`."""
    numbers: Array = in_mode(quaternion[None], rotation_mode)[0]
    if near is None:
        return numbers
    if rotation_mode == "QUATERNION":
        return numbers if numbers @ near >= 0 else -numbers
    if rotation_mode == "AXIS_ANGLE":
        choices, angles = np.array([numbers, -numbers]), slice(0, 1)
    else:
        choices, angles = np.array([numbers, numbers + np.pi]), slice(0, 3)
        middle = "XYZ".index(rotation_mode[1])
        choices[1, middle] = np.pi - numbers[middle]
    choices[:, angles] += 2 * np.pi * np.round((near - choices)[:, angles] / (2 * np.pi))
    return np.asarray(choices[np.argmin(np.abs(choices - near).sum(axis=1))])


def _quaternions(rotations: Array) -> Array:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(rotations, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its components. The longest is the most precise.
    rows = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    rows = np.moveaxis(rows, (0, 1), (-2, -1))
    longest = np.argmax(np.diagonal(rows, axis1=-2, axis2=-1), axis=-1)
    best = np.take_along_axis(rows, np.asarray(longest)[..., None, None], axis=-2)[..., 0, :]
    return np.asarray(best / np.linalg.norm(best, axis=-1, keepdims=True))


def _euler_angles(rotations: Array, order: str) -> Array:
    i, j, k = ("XYZ".index(axis) for axis in order)
    sign = 1 if (j - i) % 3 == 1 else -1
    r = np.moveaxis(rotations, 0, -1)
    cosine = np.hypot(r[i, i], r[j, i])
    locked = cosine < 1e-8
    angles = np.empty((len(rotations), 3))
    angles[:, i] = np.where(
        locked, np.arctan2(-sign * r[j, k], r[j, j]), np.arctan2(sign * r[k, j], r[k, k])
    )
    angles[:, j] = np.arctan2(-sign * r[k, i], cosine)
    angles[:, k] = np.where(locked, 0, np.arctan2(sign * r[j, i], r[i, i]))
    # Every rotation has a second set of angles. Change over wherever that one lies nearer.
    others = angles + np.pi
    others[:, j] = np.pi - angles[:, j]
    stay, change = (np.cos(each[1:] - angles[:-1]).sum(axis=1) for each in (angles, others))
    changed = np.append(0, np.cumsum(change > stay) % 2)
    return np.unwrap(np.where(changed[:, None], others, angles), axis=0)
