"""Strips to and from messages."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from pegbar import _decode, _encode, _enums
from pegbar.errors import InvalidValueError
from pegbar.strips import Fade, Placement, ReferencePose, Strip
from pegbar.v1 import strip_pb2

TYPES = ("keyframe", "animation", "meta", "reference")

# The settings that lie within a strip's content, with their fields there, by type.
_CONTENT_FIELDS = {
    "animation": {
        "source": "source",
        "source_slots": "slots",
        "path_map": "paths",
        "joint_namespace": "joint_namespace",
        "reference_pose": "reference_pose",
    },
    "reference": {"reference": "strip", "source_slots": "slots", "path_map": "paths"},
}
_CONTENT_SETTINGS = {name for fields in _CONTENT_FIELDS.values() for name in fields}


def encode(type: str, settings: Mapping[str, Any]) -> tuple[strip_pb2.Strip, list[str]]:
    """A strip with the settings that are not None, and the paths of their fields."""
    if type not in TYPES:
        raise InvalidValueError(f'there is no strip type "{type}"; use one of {", ".join(TYPES)}')
    fields: dict[str, Any] = {}
    content: dict[str, Any] = {}
    for name, value in settings.items():
        if value is None:
            continue
        encoded = _ENCODERS[name](value) if name in _ENCODERS else value
        if name not in _CONTENT_SETTINGS:
            fields[name] = encoded
        elif name in _CONTENT_FIELDS.get(type, {}):
            content[_CONTENT_FIELDS[type][name]] = encoded
        else:
            raise InvalidValueError(f'a strip of the type "{type}" takes no {name}')
    paths = [*fields, *(f"{type}.{name}" for name in content)]
    fields[type] = content
    return strip_pb2.Strip(**fields), paths


def encode_placement(value: Placement | None) -> strip_pb2.Placement | None:
    """None for one that moves nothing."""
    if value is None:
        return None
    message = strip_pb2.Placement(
        **{**vars(value), "up_axis": _enums.UP_AXIS.number(value.up_axis)}
    )
    return message if message.ByteSize() else None


def decode(message: strip_pb2.Strip) -> Strip:
    type = message.WhichOneof("content") or "unknown"
    instance = message.reference if type == "reference" else message.animation
    path_map: dict[str, str] = {}
    for pair in instance.paths:
        path_map.setdefault(pair.source_path, pair.path)  # The first that fits counts.
    return Strip(
        id=message.id,
        layer=message.layer,
        type=type,
        name=message.name,
        start=message.start if message.HasField("start") else None,
        end=message.end if message.HasField("end") else None,
        offset=message.offset,
        speed=message.speed if message.HasField("speed") else 1.0,
        source_range=_decode.optional_range(message, "source_range"),
        repeat=message.repeat if message.HasField("repeat") else 1.0,
        loop=message.loop,
        reverse=message.reverse,
        hold=_enums.HOLD.name(message.hold) or "none",
        mute=message.mute,
        influence=_decode.weight(message, "influence"),
        mix_mode=_enums.MIX_MODE.name(message.mix_mode),
        fade_in=_decode_fade(message.fade_in),
        fade_out=_decode_fade(message.fade_out),
        placement=_decode_placement(message.placement),
        source=_decode.reference(message.animation.source),
        reference=message.reference.strip,
        source_slots={pair.slot: pair.source_slot for pair in instance.slots},
        path_map=path_map,
        joint_namespace=message.animation.joint_namespace,
        reference_pose=_decode_reference_pose(message.animation),
    )


def _encode_fade(value: float | Fade) -> strip_pb2.Fade | None:
    fade = value if isinstance(value, Fade) else Fade(value)
    message = strip_pb2.Fade(length=fade.length, shape=_enums.FADE_SHAPE.number(fade.shape))
    return message if message.ByteSize() else None


def _encode_reference_pose(value: float | ReferencePose) -> strip_pb2.ReferencePose | None:
    pose = value if isinstance(value, ReferencePose) else ReferencePose(value)
    if pose == ReferencePose():
        return None
    return strip_pb2.ReferencePose(animation=_encode.reference(pose.animation), frame=pose.frame)


_ENCODERS: dict[str, Any] = {
    "start": lambda frame: None if frame == -math.inf else frame,
    "end": lambda frame: None if frame == math.inf else frame,
    "source_range": _encode.optional_span,
    "hold": _enums.HOLD.number,
    "mix_mode": _enums.MIX_MODE.number,
    "fade_in": _encode_fade,
    "fade_out": _encode_fade,
    "placement": encode_placement,
    "source": _encode.reference,
    "source_slots": lambda pairs: [
        strip_pb2.SlotMapping(slot=slot, source_slot=source) for slot, source in pairs.items()
    ],
    "path_map": lambda pairs: [
        strip_pb2.PathMapping(source_path=source, path=path) for source, path in pairs.items()
    ],
    "reference_pose": _encode_reference_pose,
}


def _decode_fade(message: strip_pb2.Fade) -> Fade:
    length = message.length if message.HasField("length") else None
    return Fade(length, _enums.FADE_SHAPE.name(message.shape))


def _decode_placement(message: strip_pb2.Placement) -> Placement:
    return Placement(
        location=_decode.floats(message.location),
        heading=message.heading,
        rotation=_decode.floats(message.rotation),
        travel=message.travel,
        from_origin=message.from_origin,
        joint=message.joint,
        up_axis=_enums.UP_AXIS.name(message.up_axis),
        own_transform=message.own_transform,
    )


def _decode_reference_pose(message: strip_pb2.AnimationStrip) -> ReferencePose:
    if not message.HasField("reference_pose"):
        return ReferencePose()
    pose = message.reference_pose
    return ReferencePose(pose.frame, _decode.reference(pose.animation))
