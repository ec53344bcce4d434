"""Chooses a link's ghosts from its snapshot, and shapes them. So scrubbing makes no call."""

from __future__ import annotations

from dataclasses import dataclass

import bpy
import numpy as np

from . import properties, transforms
from .settings import Link
from .snapshots import Motion, Snapshot
from .transforms import Array

_SAME_FRAME = 1e-3
# A bone of length 1 along Y: its head, its tail, and the ring where it is widest.
_BONE = np.array([[0, 0, 0], [0, 10, 0], [1, 1, 1], [1, 1, -1], [-1, 1, -1], [-1, 1, 1]]) / 10
_RING = [(2, 3), (3, 4), (4, 5), (5, 2)]
_BONE_EDGES = np.ravel([*_RING, *((end, side) for end in (0, 1) for side, _ in _RING)])
_BONE_FACES = np.ravel([(end, *sides) for end in (0, 1) for sides in _RING])
_AXES = np.array([[-1.0, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]])
# The corners of a bounding box go round its two ends.
_BOX_EDGES = np.ravel(
    [(i, (i + 1) % 4, i + 4, (i + 1) % 4 + 4, i, i + 4) for i in range(4)],
)


@dataclass(frozen=True, eq=False)
class Ghost:
    """The pose at position `row` of `motion`.

    Attributes:
        kind: "before", "after" or "locked".
        weight: How strongly to draw it, up to 1.
        stale: It is locked, and the clip has changed there since.
    """

    frame: float
    kind: str
    weight: float
    motion: Motion
    row: int
    stale: bool = False

    @property
    def label(self) -> str:
        """What the viewport writes above it."""
        marks = (" locked" if self.kind == "locked" else "") + (", changed" if self.stale else "")
        return f"{round(self.frame, 2):g}{marks}"


def choose(link: Link, snapshot: Snapshot | None) -> list[Ghost]:
    """Those around the playhead in time order, and then the locked ones."""
    if not (link.show_ghosts and snapshot and snapshot.motion):
        return []
    motion = (link.keys_only and snapshot.key_poses) or snapshot.motion
    distances = motion.frames - link.id_data.frame_current
    wanted = np.abs(distances) > _SAME_FRAME
    if not link.keys_only:
        wanted &= distances % link.step == 0
    sides = {
        "before": np.flatnonzero(wanted & (distances < 0))[::-1][: link.before],
        "after": np.flatnonzero(wanted & (distances > 0))[: link.after],
    }
    near = [
        Ghost(float(motion.frames[row]), kind, 1 - rank / len(rows), motion, int(row))
        for kind, rows in sides.items()
        for rank, row in enumerate(rows)
    ]
    locked = [
        Ghost(each.frame, "locked", 1, each.motion, 0, each.stale)
        for each in snapshot.locked
        if each.motion
    ]
    return sorted(near, key=lambda ghost: ghost.frame) + locked


def shapes(
    obj: bpy.types.Object, snapshot: Snapshot, chosen: list[Ghost]
) -> list[tuple[Array, Array]]:
    """For each, the ends of its edges and the corners of its faces, as [point, 3] in the world."""
    worlds = np.array([_world(obj, snapshot, ghost) for ghost in chosen])
    bones, paired = snapshot.request.rig.bones, list(snapshot.fit.pairs)
    if not paired:
        box = np.array(obj.bound_box)
        outline = box[_BOX_EDGES] if box.any() else _AXES * obj.empty_display_size
        return [(_moved(world, outline), np.empty((0, 3))) for world in worlds]
    lengths = np.array([bones[b].length for b in paired])
    placed = worlds[:, None] @ _bone_matrices(snapshot, chosen)[:, paired]
    points = _moved(placed, lengths[:, None, None] * _BONE)
    return [
        (each[:, _BONE_EDGES].reshape(-1, 3), each[:, _BONE_FACES].reshape(-1, 3))
        for each in points
    ]


def _world(obj: bpy.types.Object, snapshot: Snapshot, ghost: Ghost) -> Array:
    """Where the Object would be. What the clip does not move stays as it is now."""
    if ghost.motion.own is None or not snapshot.own_parts:
        return np.array(obj.matrix_world)
    own = properties.transform(obj)
    above = np.array(obj.matrix_world) @ transforms.inverse(transforms.matrices(own))
    if not own[transforms.SCALE].all():
        above = np.array(
            obj.parent.matrix_world @ obj.matrix_parent_inverse if obj.parent else np.eye(4)
        )
    for member, part in transforms.members(obj.rotation_mode).items():
        if member.partition("_")[0] in snapshot.own_parts:
            own[part] = ghost.motion.own[ghost.row, part]
    return np.asarray(above @ transforms.matrices(own))


def _bone_matrices(snapshot: Snapshot, chosen: list[Ghost]) -> Array:
    """[ghost, bone, 4, 4], in the armature's space."""
    bones = snapshot.request.rig.bones
    poses = np.array([ghost.motion.bones[ghost.row] for ghost in chosen])
    poses[:, [bone.connected for bone in bones], transforms.LOCATION] = 0
    rests = np.array([bone.rest_matrix for bone in bones], float)
    # What each bone does to the armature's space, which its children then inherit.
    changes = rests @ transforms.matrices(poses) @ np.linalg.inv(rests)
    positions = {bone.name: b for b, bone in enumerate(bones)}
    for b, bone in enumerate(bones):
        if bone.parent is not None:
            changes[:, b] = changes[:, positions[bone.parent]] @ changes[:, b]
    return np.asarray(changes @ rests)


def _moved(matrices: Array, points: Array) -> Array:
    turned = points @ np.swapaxes(matrices[..., :3, :3], -1, -2)
    return np.asarray(turned + matrices[..., None, :3, 3])
