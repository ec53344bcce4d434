"""The demo's figure, and how to pose it.

Y is up, it faces +Z, and its left is +X. At rest it stands on the floor with its arms down. Every
joint turns by Euler XYZ, so a positive X angle swings a limb back and tips the trunk forward.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from pegbar.demo.curves import Array, Curve, fit
from pegbar.paths import joint_path
from pegbar.records import Joint

SIDES = {"L": 1, "R": -1}
HIPS_HEIGHT = 0.98
_LEG_BONE = 0.43
_HIP = (0.09, -0.04, 0.0)
# From the ankle.
_HEEL = np.array([0, -0.08, -0.06])
_BALL = np.array([0, -0.07, 0.14])

# Name, parent and location. Limbs are given for the left side.
_TRUNK = (
    ("hips", None, (0, HIPS_HEIGHT, 0)),
    ("spine", "hips", (0, 0.1, 0)),
    ("chest", "spine", (0, 0.18, 0)),
    ("neck", "chest", (0, 0.23, 0)),
    ("head", "neck", (0, 0.09, 0)),
)
_LIMBS = (
    ("shoulder", "chest", (0.03, 0.19, 0)),
    ("upper_arm", "shoulder", (0.16, -0.01, 0)),
    ("forearm", "upper_arm", (0, -0.29, 0)),
    ("hand", "forearm", (0, -0.26, 0)),
    ("thigh", "hips", _HIP),
    ("shin", "thigh", (0, -_LEG_BONE, 0)),
    ("foot", "shin", (0, -_LEG_BONE, 0)),
    ("toe", "foot", tuple(_BALL.tolist())),
)
# Any other bone ends at its first child.
_TIPS = {"head": (0, 0.2, 0), "hand": (0, -0.16, 0), "toe": (0, -0.01, 0.06)}

_SAMPLES_PER_FRAME = 4
# In radians. An error in the pelvis or legs shows as a sliding foot.
_LEG_TOLERANCE, _TOLERANCE = 0.004, 0.01


def joints() -> list[Joint]:
    """The skeleton, parents first."""
    trunk = [name for name, _, _ in _TRUNK]
    rows: list[tuple[str, str | None, tuple[float, ...]]] = list(_TRUNK)
    for side, sign in SIDES.items():
        for name, parent, (x, y, z) in _LIMBS:
            owner = parent if parent in trunk else f"{parent}.{side}"
            rows.append((f"{name}.{side}", owner, (sign * x, y, z)))
    positions = {name: position for position, (name, _, _) in enumerate(rows)}
    first_child = {above: location for _, above, location in reversed(rows)}
    return [
        Joint(
            name,
            None if above is None else positions[above],
            location,
            rotation_mode="xyz",
            tip=_TIPS.get(name.partition(".")[0]) or first_child[name],
        )
        for name, above, location in rows
    ]


@dataclass
class Motion:
    """A clip being authored: the hips' location and joints' angles, densely sampled."""

    length: int
    frames: Array = field(init=False)
    hips: Array = field(init=False)
    angles: dict[str, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.frames = np.arange(-1, self.length * _SAMPLES_PER_FRAME + 2) / _SAMPLES_PER_FRAME

    def vector(self, x: ArrayLike = 0, y: ArrayLike = 0, z: ArrayLike = 0) -> Array:
        """[frame, 3] from constants or samples."""
        return np.stack(np.broadcast_arrays(x, y, z, self.frames)[:3], -1).astype(float)

    def turn(self, joint: str, x: ArrayLike = 0, y: ArrayLike = 0, z: ArrayLike = 0) -> None:
        """Sets a joint's angles, in degrees."""
        self.angles[joint] = np.radians(self.vector(x, y, z))

    def place_foot(self, side: str, ankle: Array, pitch: Array, toe_bend: Array) -> None:
        """Bends a leg to reach `ankle` with its knee forward. The hips must be posed first.

        `pitch` lifts the heel and `toe_bend` the toes, in degrees.
        """
        pelvis = _matrices(self.angles["hips"])
        reach = ankle - self.hips - pelvis @ (np.array(_HIP) * (SIDES[side], 1, 1))
        distance = np.linalg.norm(reach, axis=1)
        knee = 2 * np.arccos(np.minimum(distance / (2 * _LEG_BONE), 1))
        up = -reach / distance[:, None]
        across = np.cross(up, (0, 0, 1))
        across /= np.linalg.norm(across, axis=1, keepdims=True)
        straight_leg = np.stack([across, up, np.cross(across, up)], -1)
        thigh = straight_leg @ _matrices(self.vector(-knee / 2))
        shin = straight_leg @ _matrices(self.vector(knee / 2))
        foot = _matrices(self.vector(np.radians(pitch)))
        self.angles[f"thigh.{side}"] = _angles_between(pelvis, thigh)
        self.angles[f"shin.{side}"] = self.vector(knee)
        self.angles[f"foot.{side}"] = _angles_between(shin, foot)
        self.turn(f"toe.{side}", -toe_bend)


def rolled_ankle(pitch: ArrayLike) -> Array:
    """[frame, 3]: the ankle of a foot planted at the origin, rolled onto its ball or its heel."""
    radians = np.radians(np.asarray(pitch, float))
    pivot = np.where(radians[:, None] > 0, _BALL, _HEEL)
    turned = np.einsum("tij,tj->ti", _matrices(np.outer(radians, (1, 0, 0))), pivot)
    return np.asarray(pivot - turned + (0, -_HEEL[1], 0))


def curves(motion: Motion) -> dict[str, Curve]:
    """Sparse curves by channel path. An angle that stays at zero gets none."""
    fitted = {joint_path("hips", "location"): fit(motion.frames, motion.hips, 0.001)}
    for joint, angles in motion.angles.items():
        bears_weight = joint.startswith(("hips", "thigh", "shin", "foot"))
        for axis in np.flatnonzero(abs(angles).max(axis=0) > 1e-6):
            fitted[joint_path(joint, f"rotation_euler[{axis}]")] = fit(
                motion.frames, angles[:, [axis]], _LEG_TOLERANCE if bears_weight else _TOLERANCE
            )
    return fitted


def _matrices(angles: Array) -> Array:
    """Rz · Ry · Rx for each row of angles."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(angles.T), np.sin(angles.T)
    rows = [
        [cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz],
        [cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz],
        [-sy, sx * cy, cx * cy],
    ]
    return np.moveaxis(np.array(rows), -1, 0)


def _angles_between(parent: Array, child: Array) -> Array:
    local = parent.transpose(0, 2, 1) @ child
    x = np.arctan2(local[:, 2, 1], local[:, 2, 2])
    z = np.arctan2(local[:, 1, 0], local[:, 0, 0])
    return np.stack([x, -np.arcsin(local[:, 2, 0]), z], -1)
