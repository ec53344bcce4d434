"""The API's enums as lower-case strings."""

from __future__ import annotations

from typing import Any

from pegbar.errors import InvalidValueError
from pegbar.v1 import (
    access_pb2,
    channel_pb2,
    data_block_pb2,
    diff_pb2,
    explanation_pb2,
    export_pb2,
    file_service_pb2,
    ghost_pb2,
    ghost_settings_pb2,
    history_pb2,
    key_type_pb2,
    layer_pb2,
    library_pb2,
    modifier_pb2,
    pose_pb2,
    reference_pb2,
    rig_pb2,
    search_service_pb2,
    strip_pb2,
    timeline_service_pb2,
    tool_scope_pb2,
    tool_service_pb2,
)


class Enum:
    """One enum. Its unspecified value is None going in, and "" coming out."""

    def __init__(self, wrapper: Any) -> None:
        values = wrapper.DESCRIPTOR.values
        prefix = values[0].name.removesuffix("UNSPECIFIED")
        self._noun = prefix.replace("_", " ").strip().lower()
        self._names: dict[int, str] = {
            value.number: value.name.removeprefix(prefix).lower() for value in values[1:]
        }
        self._numbers = {name: number for number, name in self._names.items()}
        self.choices = tuple(self._numbers)

    def number(self, name: str | None) -> Any:
        """The value for a message's field."""
        if not name:
            return 0
        if name not in self._numbers:
            raise InvalidValueError(
                f'there is no {self._noun} "{name}"; use one of {", ".join(self.choices)}'
            )
        return self._numbers[name]

    def name(self, number: int) -> str:
        """The name of a value, or "unknown" for one that only a newer server has."""
        return self._names.get(number, "unknown") if number else ""


AXIS = Enum(tool_scope_pb2.Axis)
FAULT_KIND = Enum(tool_service_pb2.FaultKind)
FALLOFF_SHAPE = Enum(tool_scope_pb2.FalloffShape)
BUNDLE_CONFLICT = Enum(file_service_pb2.BundleConflict)
CHANGE_KIND = Enum(history_pb2.ChangeKind)
CHANNEL_KIND = Enum(channel_pb2.ChannelKind)
CHILD_MODE = Enum(layer_pb2.ChildMode)
COMMIT_KIND = Enum(history_pb2.CommitKind)
CYCLE_MODE = Enum(modifier_pb2.CycleMode)
DATA_BLOCK_TYPE = Enum(data_block_pb2.DataBlockType)
EASING = Enum(channel_pb2.Easing)
EXTRAPOLATION = Enum(channel_pb2.Extrapolation)
FACET = Enum(search_service_pb2.Facet)
FADE_SHAPE = Enum(strip_pb2.FadeShape)
FILE_FORMAT = Enum(export_pb2.FileFormat)
GHOST_SIDE = Enum(ghost_pb2.GhostSide)
GHOST_VALUES = Enum(ghost_settings_pb2.GhostValues)
GROUPING = Enum(timeline_service_pb2.Grouping)
HANDLE_TYPE = Enum(channel_pb2.HandleType)
HOLD = Enum(strip_pb2.Hold)
IMPORT_OUTCOME = Enum(file_service_pb2.ImportOutcome)
INTERPOLATION = Enum(channel_pb2.Interpolation)
KEY_TYPE = Enum(key_type_pb2.KeyType)
LATEST = Enum(reference_pb2.Latest)
MIX_MODE = Enum(layer_pb2.MixMode)
MOTION_KIND = Enum(data_block_pb2.MotionKind)
PART_KIND = Enum(diff_pb2.PartKind)
POSE_FORMAT = Enum(pose_pb2.PoseFormat)
ROLE = Enum(access_pb2.Role)
RIG_NODE_KIND = Enum(rig_pb2.RigNodeKind)
ROTATION_BLEND = Enum(layer_pb2.RotationBlend)
ROTATION_MODE = Enum(data_block_pb2.RotationMode)
SEARCH_ORDER = Enum(search_service_pb2.SearchOrder)
SHUTTER_SHAPE = Enum(pose_pb2.ShutterShape)
SILENCE = Enum(explanation_pb2.Silence)
SMOOTHING = Enum(channel_pb2.Smoothing)
UP_AXIS = Enum(data_block_pb2.UpAxis)
USE_KIND = Enum(library_pb2.UseKind)
VERSION_STATUS = Enum(library_pb2.VersionStatus)

# The kinds of channel whose values are names.
NAMED_KINDS = ("enum", "cel", "id_chooser")
