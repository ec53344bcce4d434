"""The shapes that stand for a subject's joints and objects."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from pegbar.poses import Layout
from pegbar.preview._subject import Array

CENTER, LEFT, RIGHT = range(3)

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z](?![a-z])")
_SIDE_WORDS = {"l": LEFT, "left": LEFT, "r": RIGHT, "right": RIGHT}


@dataclass(frozen=True)
class Bone:
    """Joins two of `Figure.points`. A radius of 0 makes a link, which is drawn as a hairline."""

    start: int
    end: int
    radius: float
    side: int
    is_head: bool = False


class Figure:
    """Bones and balls, chosen from sample poses of shape [frame, target, 3, 4].

    Attributes:
        bones: Between joints, and from joints to their tips.
        balls: The targets that have no bones, such as props.
        solid: Those of `points` that must be in the picture.
        bodies: For each hierarchy that has bones, the joints that those join, parents first.
        size: The diagonal of the largest body, or 0 without one.
    """

    def __init__(self, layout: Layout, tips: Array, samples: Array) -> None:
        self.targets = layout.targets
        self.words = [_words(name) for name in self.targets]
        self.sides = np.array([_side(words) for words in self.words])
        self._parents = layout.parents
        self._tips = tips
        points = self.points(samples)
        cameras = self._cameras(samples)
        roots: list[int] = []
        self._children: list[list[int]] = [[] for _ in self.targets]
        for joint, parent in enumerate(self._parents):
            if joint not in cameras:
                (self._children[parent] if parent >= 0 else roots).append(joint)
        self.bones: list[Bone] = []
        self.bodies: list[list[int]] = []
        self.size = 0.0
        loose: list[int] = []
        for root in roots:
            tree = self._tree(root)
            if not self._add_body(tree, points):
                loose += [joint for joint in tree if not self._children[joint]]
        # A skeleton from glTF also has the nodes of its meshes, which stand still at the origin.
        owners = {_owner(self.targets[body[0]]) for body in self.bodies}
        self.balls = [
            joint
            for joint in loose
            if _owner(self.targets[joint]) not in owners or np.ptp(points[:, joint], axis=0).any()
        ]
        ends = [end for bone in self.bones if bone.radius for end in (bone.start, bone.end)]
        self.solid = np.unique([*ends, *self.balls]).astype(int)

    def points(self, poses: Array) -> Array:
        """The origins of all targets and then their tips, as [..., 2 * target, 3]."""
        origins = poses[..., 3]
        tips = origins + np.einsum("...jab,jb->...ja", poses[..., :3], self._tips)
        return np.concatenate([origins, tips], axis=-2)

    def _cameras(self, samples: Array) -> set[int]:
        """Those to leave out, as they stand far off. Only its name tells a camera in a Skeleton.

        There are none if nothing else moves.
        """
        cameras = {joint for joint, name in enumerate(self.targets) if _is_camera(name)}
        others = sorted(set(range(len(self.targets))) - cameras)
        if not np.ptp(samples[:, others], axis=0).any():
            return set()
        # One that carries anything else is a part of the figure.
        for joint in others:
            parent = self._parents[joint]
            while parent in cameras:
                cameras.remove(parent)
                parent = self._parents[parent]
        return cameras

    def _tree(self, root: int) -> list[int]:
        tree = [root]
        for joint in tree:
            tree.extend(self._children[joint])
        return tree

    def _add_body(self, tree: list[int], points: Array) -> bool:
        """Adds the bones of one hierarchy, if it has any."""
        count = len(self.targets)
        everything = points[:, tree + [joint + count for joint in tree]]
        size = float(np.median(np.linalg.norm(np.ptp(everything, axis=1), axis=-1)))
        carriers = self._carriers(tree, points, size)
        pairs = [(self._parents[joint], joint) for joint in tree[1:]]
        pairs += [
            (joint, joint + count)
            for joint in tree
            if not any(
                _lengths(points, joint + count, child).min() <= size / 100
                for child in self._children[joint]
            )
        ]
        rigid: list[tuple[int, int]] = []
        links: list[tuple[int, int]] = []
        for start, end in pairs:
            lengths = _lengths(points, start, end)
            if lengths.max() > size / 1000:
                slides = lengths.min() < lengths.max() / 2 and end < count
                (links if slides or start in carriers else rigid).append((start, end))
        if not rigid:
            return False
        ends = {end for pair in rigid for end in pair}
        size = float(np.median(np.linalg.norm(np.ptp(points[:, list(ends)], axis=1), axis=-1)))
        self.bones += [Bone(start, end, 0, CENTER) for start, end in links]
        self.bones += [self._bone(start, end, points, size) for start, end in rigid]
        # A capture's hips may have no bone of their own, only joints in the same place.
        ends |= {self._parents[joint] for joint in tree[1:] if joint in ends} - carriers
        self.bodies.append([joint for joint in tree if joint in ends])
        self.size = max(self.size, size)
        return True

    def _bone(self, start: int, end: int, points: Array, size: float) -> Bone:
        length = float(np.median(_lengths(points, start, end)))
        side = int(self.sides[start])
        is_last = end >= len(self.targets) or not self._children[end]
        if is_last and self.sides[end % len(self.targets)] == CENTER and self._is_head(start, end):
            return Bone(start, end, min(max(0.4 * length, size / 28), size / 18), side, True)
        return Bone(start, end, min(max(0.2 * length, size / 200), size / 56), side)

    def _is_head(self, start: int, end: int) -> bool:
        """The bone of a head joint, or the one that leads to a head joint that has none."""
        if end < len(self.targets) and not self._tips[end].round(4).any():
            start = end if self.words[end][-1:] == ["head"] else start
        return self.words[start][-1:] == ["head"]

    def _carriers(self, tree: list[int], points: Array, size: float) -> set[int]:
        """The joints that only place a body: those at its root, above where its limbs branch."""
        above = []
        joint = root = tree[0]
        while len(limbs := [each for each in self._children[joint] if self._children[each]]) == 1:
            above.append(joint)
            joint = limbs[0]
        if not limbs:
            return set()
        # In a rig whose feet are controls, the limbs branch on the floor, far from the body.
        away = np.linalg.norm(points[:, tree].mean(axis=1) - points[:, joint], axis=-1)
        if above and np.median(away) > size / 4:
            above.append(joint)
        return {each for each in above if _lengths(points, root, each).max() <= size / 1000}


def _lengths(points: Array, start: int, end: int) -> Array:
    lengths: Array = np.linalg.norm(points[:, end] - points[:, start], axis=-1)
    return lengths


def _owner(target: str) -> str:
    return target.rpartition(":")[0]


def _words(target: str) -> list[str]:
    """Splits "rig:LeftUpLeg_01", "LHipJoint", "LEFT_HAND" and "hand.L" alike."""
    name = re.sub(r"[A-Z]{3,}(?![a-z])", lambda m: m[0].title(), target.rpartition(":")[2])
    return [word.lower() for word in _WORD.findall(name)]


def _is_camera(target: str) -> bool:
    """Such as "Camera001.Target", "camera1_aim" and "/World/shotCam"."""
    words = _words(target.rpartition("/")[2])
    return "camera" in words or words[-1:] == ["cam"]


def _side(words: list[str]) -> int:
    for word in words:
        for side in ("left", "right"):
            if word.startswith(side):
                return _SIDE_WORDS[side]
    return next((_SIDE_WORDS[word] for word in words if word in _SIDE_WORDS), CENTER)
