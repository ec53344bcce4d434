"""Reads the nodes and takes of an FBX file. It runs in a child process."""

from __future__ import annotations

from typing import Any

import numpy as np
import ufbx

from pegbar.convert._baking import Baker, remembering
from pegbar.convert._fbx_node import TRANSFORM, Node
from pegbar.convert._fbx_scene import Keyed, Take, kept, load
from pegbar.convert._names import unique_names
from pegbar.convert._report import Report
from pegbar.convert._timeline import Timeline, frame_rate
from pegbar.convert._tracks import Track, channel_message, checked, of_joint
from pegbar.errors import InvalidFileError
from pegbar.paths import custom_path
from pegbar.v1 import channel_pb2, converted_file_pb2, data_block_pb2

_TOLERANCE = 1e-4
# How many keys baking may add to one curve.
_ALLOWANCE = 20_000
_MOST_WEIGHTS = 1024
_WEIGHT = "DeformPercent"
_UP_AXES = (data_block_pb2.UP_AXIS_X, data_block_pb2.UP_AXIS_Y, data_block_pb2.UP_AXIS_Z)
_HELPER = " (scale compensation)"
# What ufbx repairs that can bear on motion.
_REPAIRS = ("TRUNCATED_ARRAY", "UNSUPPORTED_VERSION", "DUPLICATE_OBJECT_ID")


def read(path: str) -> tuple[bytes, list[str]]:
    """A ConvertedFile, and the other files that it depends on, which are none."""
    with np.errstate(all="ignore"):
        return _Reader(load(path)).message().SerializeToString(), []


class _Reader:
    def __init__(self, scene: Any) -> None:
        self._scene = scene
        self._report = Report()
        rate = frame_rate(scene.settings.frames_per_second)
        self._timeline = Timeline(rate, float(rate))
        self._baker = Baker(self._timeline, self._report, _TOLERANCE, _ALLOWANCE)
        stacks = kept(scene.anim_stacks)
        self._takes = [Take(each, self._timeline, has_siblings=len(stacks) > 1) for each in stacks]
        # ufbx lists them by depth.
        sources = [node for node in kept(scene.nodes) if not node.is_root]
        if not sources:
            raise InvalidFileError("it holds no nodes")
        nodes: dict[int, Node] = {}
        for source, name in zip(sources, unique_names([n.name for n in sources], self._report)):
            nodes[source.typed_id] = Node(source, name, nodes, self._takes)
            if "\ufffd" in name:
                self._report.note("Bytes that are not UTF-8 are replaced in these names", name)
        self._nodes = list(nodes.values())

    def message(self) -> converted_file_pb2.ConvertedFile:
        file = converted_file_pb2.ConvertedFile()
        self._fill_skeleton(file.takes.skeleton)
        for take in self._takes:
            channels = [
                channel_message(track, take.name, self._timeline, take.span.tolist())
                for track in self._tracks(take)
            ]
            if channels:
                rate = self._timeline.rate_message()
                file.takes.clips.add(name=take.name, rate=rate, channels=channels)
            else:
                self._report.note("Takes that animate no node are left out", take.name)
        for constraint in kept(self._scene.constraints):
            self._report.note("Constraints are not evaluated", constraint.name)
        for warning in kept(self._scene.metadata.warnings):
            if warning.type.name in _REPAIRS:
                self._report.note("The file has faults that ufbx read past", warning.description)
        file.warnings.extend(self._report.sentences())
        return file

    def _fill_skeleton(self, skeleton: data_block_pb2.Skeleton) -> None:
        settings = self._scene.settings
        skeleton.meters_per_unit = settings.unit_meters
        if settings.axes.up != ufbx.CoordinateAxis.UNKNOWN:
            skeleton.up_axis = _UP_AXES[settings.axes.up // 2]
        positions: dict[Node | None, int] = {}
        for node in self._nodes:
            parent = positions.get(node.parent)
            if node.needs_helper:
                self._report.note(
                    f"These do not inherit an uneven scale as joints do, so each has an extra "
                    f'parent, "…{_HELPER}"',
                    node.name,
                )
                helper = skeleton.joints.add(name=node.name + _HELPER, parent=parent)
                helper.scale.extend(checked(node.helper_scale(None, np.zeros(1)), helper.name))
                parent = len(skeleton.joints) - 1
            positions[node] = len(skeleton.joints)
            node.set_rest(skeleton.joints.add(name=node.name, parent=parent))

    def _tracks(self, take: Take) -> list[Track]:
        tracks = []
        unread = {(owner, name) for owner, props in take.keyed.items() for name in props}
        for node in self._nodes:
            if node.needs_helper:
                tracks += of_joint(node.name + _HELPER, node.helper_tracks(take, self._baker))
            own = node.tracks(take, self._baker)
            unread -= {(node.source.element_id, name) for name in TRANSFORM}
            shapes = _blend_channels(node.source)
            if len(shapes) <= _MOST_WEIGHTS:
                own += self._weights(take, node.name, shapes)
                unread -= {(shape.element_id, _WEIGHT) for shape in shapes}
            for name, keyed in take.of(node.source).items():
                if name not in TRANSFORM and (custom := _custom_track(take, name, keyed)):
                    own += custom
                    unread.remove((node.source.element_id, name))
            tracks += of_joint(node.name, own)
        for owner, name in sorted(unread):
            keyed = take.keyed[owner][name]
            if not isinstance(keyed.element, ufbx.AnimLayer) and len(keyed.corners()):
                place = f"{keyed.element.name or type(keyed.element).__name__}.{name}"
                self._report.note("Other animated properties are left out", place)
        return tracks

    def _weights(self, take: Take, name: str, shapes: list[Any]) -> list[Track]:
        sources = [take.of(shape)[_WEIGHT] for shape in shapes if _WEIGHT in take.of(shape)]
        if not sources:
            return []
        sample = remembering(lambda t: [s.evaluate_blend_weight(take.anim, t) for s in shapes])
        curve = self._baker.numbers(name, take.times(sources), sample)
        if curve.moves:
            self._report.note("Blend shape weights are baked", name)
        return [Track("weights", curve, channel_pb2.CHANNEL_KIND_VECTOR)]


def _blend_channels(node: Any) -> list[Any]:
    deformers = kept(node.mesh.blend_deformers) if node.mesh else []
    return [channel for deformer in deformers for channel in kept(deformer.channels)]


def _custom_track(take: Take, name: str, keyed: Keyed) -> list[Track]:
    """A node's other moving property, such as a rig's control, if its curves can be kept."""
    if not keyed.moves or take.why_baked(keyed):
        return []
    curves = keyed.components()
    if not any(keyed.layers[0][1].curves[1:]):
        return [Track(custom_path(name), curves[0])]
    return [Track(f"{custom_path(name)}[{axis}]", curve) for axis, curve in enumerate(curves)]
