"""UsdSkel's skeletons, and the joints and blend shapes of their animations."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from pxr import UsdSkel

from pegbar.convert import _matrices
from pegbar.convert._baking import is_sheared
from pegbar.convert._curves import Curve
from pegbar.convert._names import unique_names
from pegbar.convert._report import Report
from pegbar.convert._timeline import Floats
from pegbar.convert._tracks import Track, checked, of_joint, rotation_track
from pegbar.convert._usd_curves import Attributes, numbers
from pegbar.errors import InvalidFileError
from pegbar.paths import custom_path
from pegbar.v1 import data_block_pb2


def animation_of(prim: Any) -> Any:
    """The SkelAnimation that a Skeleton plays, or None."""
    source = UsdSkel.BindingAPI(prim).GetInheritedAnimationSource()
    return UsdSkel.Animation(source) if source and source.IsA(UsdSkel.Animation) else None


def blend_shape_tracks(animation: Any, attributes: Attributes) -> list[Track]:
    """The weight of each, under its name."""
    names = list(animation.GetBlendShapesAttr().Get() or [])
    weights = attributes.curve(animation.GetBlendShapeWeightsAttr())
    if not names or weights is None:
        return []
    if weights.values.shape[1] != len(names):
        raise InvalidFileError(
            f'"{animation.GetPath()}" has {len(names)} blend shapes and '
            f"{weights.values.shape[1]} weights"
        )
    return [
        Track(f"key_blocks{custom_path(name)}.value", weights.columns(index))
        for index, name in enumerate(unique_names(names, attributes.baker.report))
    ]


def joints(
    prim: Any, animation: Any, attributes: Attributes
) -> tuple[data_block_pb2.Skeleton, list[Track]]:
    """A Skeleton prim's joints, which may be none, and their tracks."""
    source, report = UsdSkel.Skeleton(prim), attributes.baker.report
    skeleton = data_block_pb2.Skeleton()
    paths = list(source.GetJointsAttr().Get() or [])
    if not paths:
        return skeleton, []
    parents = list(UsdSkel.Topology(paths).GetParentIndices())
    for index, parent in enumerate(parents):
        if parent >= index:
            raise InvalidFileError(f'"{prim.GetPath()}" lists "{paths[index]}" before its parent')
    moving = _joint_tracks(animation, attributes) if animation else {}
    for path in sorted(moving.keys() - set(paths)):
        report.note("Animated joints that their skeleton lacks are left out", path)
    tracks = []
    rests = _rest_matrices(source, parents, report)
    for path, name, parent, rest in zip(paths, unique_names(paths, report), parents, rests):
        joint = skeleton.joints.add(name=name, parent=parent if parent >= 0 else None)
        if path not in moving and is_sheared(rest[None, :3, :3]):
            joint.offset.extend(rest[:3].ravel().tolist())
            continue
        parts = _matrices.split(rest[None, :3, :3])
        joint.location.extend(rest[:3, 3].tolist())
        joint.rotation.extend(parts.rotation[0].tolist())
        joint.scale.extend(parts.scale[0].tolist())
        tracks += of_joint(name, moving.get(path, []))
    return skeleton, tracks


def _rest_matrices(source: Any, parents: list[int], report: Report) -> Floats:
    """Each in its parent's space, acting on column vectors."""
    name = str(source.GetPath())

    def matrices(attribute: Any) -> Floats | None:
        values = attribute.Get()
        if values is None or len(values) != len(parents):
            return None
        checked(numbers(values), str(attribute.GetPath()))
        return numbers(values).reshape(-1, 4, 4).transpose(0, 2, 1)

    if (rests := matrices(source.GetRestTransformsAttr())) is not None:
        return rests
    if (binds := matrices(source.GetBindTransformsAttr())) is None:
        report.note("These have no pose for each joint to rest in, so joints rest at zero", name)
        return np.tile(np.eye(4), (len(parents), 1, 1))
    report.note("These lack rest transforms, so their joints rest in the bind pose", name)
    above = np.array([binds[parent] if parent >= 0 else np.eye(4) for parent in parents])
    local: Floats = np.linalg.pinv(above) @ binds
    return local


def _joint_tracks(animation: Any, attributes: Attributes) -> dict[str, list[Track]]:
    """By joint path. An animation may have only some joints, and in any order."""
    paths = list(animation.GetJointsAttr().Get() or [])
    if not paths:
        return {}
    curves: list[Curve] = []
    for name, width in (("translations", 3), ("rotations", 4), ("scales", 3)):
        curve = attributes.curve(animation.GetPrim().GetAttribute(name))
        if curve is None or curve.values.shape[1] != width * len(paths):
            attributes.baker.report.note(
                f"These lack {name} for each of their joints, so they move none, as in OpenUSD",
                str(animation.GetPath()),
            )
            return {}
        curves.append(curve)
    locations, rotations, scales = curves
    return {
        path: [
            Track("location", locations.columns(3 * index, 3)),
            rotation_track(_normalised(rotations.columns(4 * index, 4), path, animation)),
            Track("scale", scales.columns(3 * index, 3)),
        ]
        for index, path in enumerate(paths)
    }


def _normalised(curve: Curve, joint: str, animation: Any) -> Curve:
    size = _matrices.lengths(curve.values)[:, None]
    if (size == 0).any():
        raise InvalidFileError(f'"{animation.GetPath()}" gives "{joint}" a rotation of zero length')
    return replace(curve, values=curve.values / size)
