"""Walks a composed USD stage, and makes an object of each prim that has a transform."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from pxr import Usd, UsdGeom, UsdSkel

from pegbar.convert import _usd_skel, _usd_xform
from pegbar.convert._baking import Baker, Pose
from pegbar.convert._curves import Curve
from pegbar.convert._report import Report
from pegbar.convert._stage import Item, Stage
from pegbar.convert._timeline import Timeline, frame_rate, union
from pegbar.convert._tracks import Track, hiding_tracks
from pegbar.convert._usd_curves import Attributes
from pegbar.errors import InvalidFileError
from pegbar.paths import custom_path
from pegbar.v1 import converted_file_pb2, data_block_pb2

_TOLERANCE = 2e-5
# Baking may add so many keys, shared among the prims that move.
_ALLOWANCE = 200_000
# More time codes a second than this are ticks, and not frames.
_HIGHEST_RATE = 240
# Every camera has these. Its other numbers are kept where the file sets them.
_LENS = ("focalLength", "horizontalAperture", "verticalAperture")
_FRACTIONS = ("half", "float", "double", "GfHalf", "GfVec2", "GfVec3", "GfVec4", "pxr_half::half")
# These are read on their own, or follow from others.
_KNOWN = ("visibility", "extent", "extentsHint")


class _Above(NamedTuple):
    """What a prim hands down."""

    item: Item | None = None
    hidden: Curve | None = None


def convert(source: Any, report: Report) -> converted_file_pb2.ConvertedFile:
    """With every payload loaded, and each instance as if it were a copy."""
    timeline = _timeline(source)
    prims = list(source.Traverse(Usd.TraverseInstanceProxies()))
    moving = sum(
        prim.IsA(UsdGeom.Xformable) and UsdGeom.Xformable(prim).TransformMightBeTimeVarying()
        for prim in prims
    )
    baker = Baker(timeline, report, _TOLERANCE, _ALLOWANCE // max(moving, 1))
    span = [source.GetStartTimeCode(), source.GetEndTimeCode()]
    attributes = Attributes(baker, np.unique(span if source.HasAuthoredTimeCodeRange() else []))
    reader = _Reader(attributes)
    for prim in source.TraverseAll():
        if not prim.IsActive():
            report.note("Inactive prims are left out", str(prim.GetPath()))
    for prim in prims:
        reader.read(prim)
    for prim in prims:
        if prim.IsA(UsdSkel.Animation) and prim.GetPath() not in reader.played:
            report.note("SkelAnimations that no skeleton plays are left out", str(prim.GetPath()))

    units = UsdGeom.GetStageMetersPerUnit(source)
    is_z_up = UsdGeom.GetStageUpAxis(source) == UsdGeom.Tokens.z
    up_axis = data_block_pb2.UP_AXIS_Z if is_z_up else data_block_pb2.UP_AXIS_Y
    file = reader.stage.message(timeline, span[0])
    file.stage.meters_per_unit, file.stage.up_axis = units, up_axis
    for made in file.stage.objects:
        if made.HasField("skeleton"):
            made.skeleton.meters_per_unit, made.skeleton.up_axis = units, up_axis
    return file


def _timeline(source: Any) -> Timeline:
    codes = source.GetTimeCodesPerSecond()
    if not 0 < codes < np.inf:
        raise InvalidFileError(f"its timeCodesPerSecond is {codes:g}")
    frames = source.GetFramesPerSecond()
    if not source.GetRootLayer().HasFramesPerSecond() and codes <= _HIGHEST_RATE:
        frames = codes
    return Timeline(frame_rate(frames), frames / codes)


class _Reader:
    def __init__(self, attributes: Attributes) -> None:
        self._attributes = attributes
        self._report = attributes.baker.report
        self._above: dict[Any, _Above] = {}
        self.stage = Stage(self._report)
        self.played: set[Any] = set()

    def read(self, prim: Any) -> None:
        """Its parent must have been read."""
        path = prim.GetPath()
        parent, hidden = self._above.get(path.GetParentPath(), _Above())
        hidden = self._hidden(prim, hidden)
        if not prim.IsA(UsdGeom.Xformable):
            self._above[path] = _Above(parent, hidden)
            if not prim.IsA(UsdSkel.Animation):
                self._read_properties(prim, None)
            return
        xformable = UsdGeom.Xformable(prim)
        pose = _usd_xform.pose(xformable, self._attributes)
        item = self.stage.add(str(path), None if xformable.GetResetXformStack() else parent, pose)
        self._above[path] = _Above(item, hidden)
        item.tracks += hiding_tracks(hidden)
        self._read_properties(prim, item)
        if prim.IsA(UsdSkel.Skeleton):
            self._read_skeleton(prim, item)
        if prim.IsA(UsdGeom.PointInstancer):
            self._report.note("The instances of point instancers are left out", str(path))

    def _hidden(self, prim: Any, above: Curve | None) -> Curve | None:
        """An invisible prim hides all beneath it."""
        attribute = prim.GetAttribute("visibility")
        if not prim.IsA(UsdGeom.Imageable) or not attribute.HasAuthoredValue():
            return above
        own = self._attributes.curve(
            attribute, "inherited", lambda token: np.array([float(token == "invisible")])
        )
        if own is None:
            return above
        above = above or Curve.fixed(0)
        times = union([own.times, above.times])
        at = times if len(times) else np.zeros(1)
        return Curve(times, np.maximum(own.held_at(at), above.held_at(at)))

    def _read_properties(self, prim: Any, item: Item | None) -> None:
        """A camera's numbers go to its Camera, and other animated ones are custom properties."""
        lens: list[str] = []
        if item is not None and prim.IsA(UsdGeom.Camera):
            item.camera = self._camera(prim)
            lens = UsdGeom.Camera.GetSchemaAttributeNames(False)
        for attribute in prim.GetAuthoredAttributes():
            name = attribute.GetName()
            if name in _KNOWN or not attribute.ValueMightBeTimeVarying():
                continue
            if item is not None and name.startswith("xformOp:"):
                continue
            if item is None or not _is_fractional(attribute):
                self._report.note(
                    "Deforming geometry and other animated attributes are left out",
                    str(attribute.GetPath()),
                )
            elif name not in lens and (curve := self._attributes.curve(attribute)):
                item.tracks.append(Track(custom_path(name), curve))

    def _camera(self, prim: Any) -> list[Track]:
        tracks = []
        for name in UsdGeom.Camera.GetSchemaAttributeNames(False):
            attribute = prim.GetAttribute(name)
            is_wanted = _is_fractional(attribute) and (name in _LENS or attribute.IsAuthored())
            if is_wanted and (curve := self._attributes.curve(attribute)):
                tracks.append(Track(name if name.isidentifier() else custom_path(name), curve))
        return tracks

    def _read_skeleton(self, prim: Any, item: Item) -> None:
        """An object with a skeleton shows only its joints, so they get one of their own."""
        animation = _usd_skel.animation_of(prim)
        if animation:
            self.played.add(animation.GetPath())
            item.tracks += _usd_skel.blend_shape_tracks(animation, self._attributes)
        skeleton, tracks = _usd_skel.joints(prim, animation, self._attributes)
        if skeleton.joints:
            self.stage.add(f"{item.name}:", item, Pose(tracks)).skeleton = skeleton


def _is_fractional(attribute: Any) -> bool:
    """Whether it is a number or a vector that USD interpolates."""
    name = attribute.GetTypeName().cppTypeName
    return name.startswith(_FRACTIONS) and not name.endswith("i")
