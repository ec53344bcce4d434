"""Carries poses between a Skeleton's joints and an armature's bones.

Each bone turns from its rest as its joint does, whichever way their axes point. A *space* is the
scaled rotation, [3, 3], that takes the Skeleton's up axis and unit to the armature's.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pegbar import Joint
from pegbar.blender import Bone

from . import transforms
from .transforms import NEUTRAL, Array, inverse

UPRIGHT = {
    "x": np.array([[0.0, 1, 0], [0, 0, 1], [1, 0, 0]]),
    "y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "z": np.eye(3),
}
_SIGNED_AXES = (
    np.array(axes) * signs
    for axes in itertools.permutations(np.eye(3))
    for signs in itertools.product((1, -1), repeat=3)
)
_QUARTER_TURNS = [turn for turn in _SIGNED_AXES if np.linalg.det(turn) > 0]
# Blender stores a bone as its ends and a roll, in float32, and so gives its axes back this well.
_SAME_AXES = 5e-5
_NAME_BYTES = 63


def bone_names(joints: Sequence[Joint]) -> list[str]:
    """Their names, within the length that Blender keeps, and all different.

    A path that is too long, as USD's often are, keeps its last part.
    """
    taken = {joint.name for joint in joints}
    names = []
    for j, joint in enumerate(joints):
        name = joint.name
        if name != _cut(name):
            last = name.rpartition("/")[2] or name
            choices = (_cut(last, f"#{number}") for number in itertools.count(j))
            name = next(
                each for each in itertools.chain([_cut(last)], choices) if each not in taken
            )
            taken.add(name)
        names.append(name)
    return names


def _cut(name: str, suffix: str = "") -> str:
    return name.encode()[: _NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix


def _bare(name: str) -> str:
    """Without its namespace or path."""
    return name.rpartition("/")[2].rpartition(":")[2]


def pair_up(joints: Sequence[Joint], bones: Sequence[Bone]) -> dict[int, int]:
    """For bones, the joint of the same name, or the only one that differs in namespace or path."""
    exact = {name: j for j, name in enumerate(bone_names(joints))}
    pairs = {b: exact[bone.name] for b, bone in enumerate(bones) if bone.name in exact}
    spare: dict[str, list[int]] = {}
    for j in sorted(set(range(len(joints))) - set(pairs.values())):
        spare.setdefault(_bare(joints[j].name), []).append(j)
    for b, bone in enumerate(bones):
        fitting = spare.get(_bare(bone.name), [])
        if b not in pairs and len(fitting) == 1:
            pairs[b] = fitting.pop()
    return dict(sorted(pairs.items()))


def rest_transform(joint: Joint) -> Array:
    """A scale of zero, which hides a joint but gives it no axes, counts as one."""
    scale = [each or 1 for each in joint.scale or (1, 1, 1)]
    return np.array([*(joint.location or (0, 0, 0)), *(joint.rotation or (1, 0, 0, 0)), *scale])


def rest_matrices(joints: Sequence[Joint]) -> Array:
    """[joint, 4, 4], in the Skeleton's space."""
    result = np.empty((len(joints), 4, 4))
    for j, joint in enumerate(joints):
        local = offset(joint) @ transforms.matrices(rest_transform(joint))
        result[j] = local if joint.parent is None else result[joint.parent] @ local
    return result


def offset(joint: Joint) -> Array:
    """Its fixed matrix."""
    return transforms.square(np.reshape(joint.offset, (3, 4))) if joint.offset else np.eye(4)


def measure_space(
    joints: Sequence[Joint], bones: Sequence[Bone], turn: Array, scale: float
) -> tuple[Array, float]:
    """The quarter turn and the scale that lay the joints on the bones, or else those given."""
    pairs = pair_up(joints, bones)
    if len(pairs) < 2:
        return turn, scale
    source = rest_matrices(joints)[list(pairs.values()), :3, 3]
    target = np.array([np.asarray(bones[b].rest_matrix)[:3, 3] for b in pairs])
    source, target = source - source.mean(axis=0), target - target.mean(axis=0)
    sizes = float(np.linalg.norm(source)), float(np.linalg.norm(target))
    if not all(sizes):
        return turn, scale

    def agreement(each: Array) -> float:
        return float(np.sum(source @ each.T * target)) / (sizes[0] * sizes[1])

    best = max(_QUARTER_TURNS, key=agreement)
    measured = sizes[1] / sizes[0]
    known = [each for each in (scale, 1.0) if abs(measured / each - 1) < _SAME_AXES]
    return best if agreement(best) > agreement(turn) + 0.05 else turn, [*known, measured][0]


def design_bones(joints: Sequence[Joint], space: Array) -> list[Bone]:
    """Bones for a new armature. Each points at its tip or its children, or else as its parent."""
    rests = transforms.square(space) @ rest_matrices(joints)
    heads = rests[:, :3, 3]
    size = float(np.ptp(heads, axis=0).max()) or float(np.linalg.norm(space[0]))
    children: dict[int | None, list[int]] = {}
    for j, joint in enumerate(joints):
        children.setdefault(joint.parent, []).append(j)
    bones: list[Bone] = []
    for j, (joint, name) in enumerate(zip(joints, bone_names(joints))):
        axes = transforms.nearest_rotation(rests[j])
        parent = None if joint.parent is None else bones[joint.parent]
        reach = np.zeros(3)
        if joint.tip:
            reach = rests[j, :3, :3] @ np.array(joint.tip)
        elif j in children:
            reach = heads[children[j]].mean(axis=0) - heads[j]
        if np.linalg.norm(reach) < 1e-4 * size:
            reach = (np.asarray(parent.rest_matrix)[:3, 1] if parent else axes[:, 1]) * size / 25
        length = float(np.linalg.norm(reach))
        x, y, z = axes.T @ reach / length
        kept = y > 0 and np.hypot(x, z) < _SAME_AXES
        if not kept:
            swing = (1 + y, z, 0, -x) if y > 1e-9 - 1 else (0, 0, 0, 1)
            axes = axes @ transforms.rotation_matrices(np.array(swing, float))
        bones.append(
            Bone(
                name,
                parent.name if parent else None,
                transforms.square(np.column_stack([axes, heads[j]])),
                (kept and joint.rotation_mode.upper()) or "QUATERNION",
                length=length,
            )
        )
    return bones


@dataclass(frozen=True, eq=False)
class _Pair:
    """The bone's transform is lead · (what lies between `above` and the joint) · TRS · trail."""

    joint: int
    above: int | None
    lead: Array
    trail: Array


class Fit:
    """One Skeleton on one armature. Joints' transforms are [time, joint, 10].

    A `carrier` is [time, 4, 4]: motion of the whole Skeleton that the root bones are to take on.
    """

    def __init__(self, joints: Sequence[Joint], bones: Sequence[Bone], space: Array) -> None:
        self.joints, self.bones, self.space = joints, bones, transforms.square(space)
        self.pairs = pair_up(joints, bones)
        rests = self.space @ rest_matrices(joints)
        self._size = max(1.0, float(np.abs(rests[:, :3, 3]).max(initial=0)))
        self._pairs: dict[int, _Pair] = {}
        nearest: dict[str | None, int | None] = {None: None}
        for b, bone in enumerate(bones):
            above = nearest[bone.parent]
            nearest[bone.name] = self.pairs.get(b, above)
            if b in self.pairs:
                j, rest = self.pairs[b], np.asarray(bone.rest_matrix, float)
                pivot = rest.copy()
                pivot[:3, 3] = rests[j, :3, 3]
                # A root goes where its joint is. Other bones keep their own proportions.
                start, base = (rest, self.space) if above is None else (pivot, rests[above])
                lead, trail = np.linalg.solve(start, base), np.linalg.solve(rests[j], pivot)
                self._pairs[b] = _Pair(j, above, lead, trail)

    def is_direct(self, b: int) -> bool:
        """Whether the joint's numbers pose the bone as they are."""
        pair = self._pairs[b]
        joint = self.joints[pair.joint]
        slack = _SAME_AXES * np.array([1, 1, 1, self._size])
        return joint.parent == pair.above and all(
            (np.abs(each - np.eye(4)) <= slack).all()
            for each in (pair.lead @ offset(joint), pair.trail)
        )

    def to_bones(self, joints: Array, carrier: Array | None) -> tuple[Array, list[str]]:
        """[time, bone, 10], and the names of the bones that cannot quite take their poses."""
        result = np.tile(NEUTRAL, (len(joints), len(self.bones), 1))
        inexact = []
        for b, lead in self._leads(joints, carrier).items():
            pair, shear = self._pairs[b], 0.0
            if carrier is None and self.is_direct(b):
                result[:, b] = joints[:, pair.joint]
            else:
                result[:, b], shear = transforms.between(lead, joints[:, pair.joint], pair.trail)
            slide = np.abs(result[:, b, :3]).max() / self._size if self.bones[b].connected else 0
            if max(shear, slide) > 1e-3:
                inexact.append(self.bones[b].name)
        return result, inexact

    def to_joints(
        self, poses: dict[int, Array], joints: Array, carrier: Array | None
    ) -> dict[int, Array]:
        """Turns some bones' transforms into their joints', given all joints' at that one time."""
        leads = self._leads(joints, carrier)
        converted = {}
        for b, pose in poses.items():
            lead, trail = inverse(leads[b]), inverse(self._pairs[b].trail)
            (converted[b],), _ = transforms.between(lead, pose[None], trail)
        return converted

    def _leads(self, joints: Array, carrier: Array | None) -> dict[int, Array]:
        worlds: dict[int | None, Array] = {None: np.eye(4) if carrier is None else carrier}

        def world(j: int | None) -> Array:
            chain = []
            while j is not None and j not in worlds:
                chain.append(j)
                j = self.joints[j].parent
            matrix = worlds[j]
            for k in reversed(chain):
                matrix = matrix @ offset(self.joints[k]) @ transforms.matrices(joints[:, k])
                worlds[k] = matrix
            return matrix

        leads = {}
        for b, pair in self._pairs.items():
            joint, lead = self.joints[pair.joint], pair.lead
            if pair.above is None:
                lead = lead @ world(joint.parent)
            elif pair.above != joint.parent:
                lead = lead @ inverse(world(pair.above)) @ world(joint.parent)
            leads[b] = lead @ offset(joint)
        return leads
