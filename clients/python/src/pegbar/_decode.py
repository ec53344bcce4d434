"""Messages to records."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from google.protobuf.message import Message

from pegbar import _enums
from pegbar.modifiers import Cycles, Limits, Modifier, ModifierRange, Stepped
from pegbar.records import Channel, ChannelSet, DataBlock, Joint, Layer, Reference, Slot, Strip
from pegbar.selector import MaskEntry, Selector
from pegbar.v1 import channel_pb2, data_block_pb2, layer_pb2, modifier_pb2, time_pb2


def data_block(message: data_block_pb2.DataBlock) -> DataBlock:
    block = DataBlock(
        id=message.id,
        library=message.library or "main",
        type=message.WhichOneof("data") or "unknown",
        name=message.name,
        properties={
            path: _floats(value.numbers) for path, value in sorted(message.properties.items())
        },
        animation=_reference(message.assignment.animation),
        slot=message.assignment.slot or None,
    )
    if block.type == "animation":
        keyed = message.animation.HasField("key_range")
        return replace(
            block,
            rate=rate(message.animation.rate),
            key_range=_range(message.animation.key_range) if keyed else None,
        )
    if block.type == "skeleton":
        return replace(
            block,
            joint_count=message.skeleton.joint_count,
            meters_per_unit=message.skeleton.meters_per_unit,
            up_axis=_enums.UP_AXIS.name(message.skeleton.up_axis),
        )
    if block.type == "object":
        return replace(
            block,
            skeleton=_reference(message.object.skeleton),
            rotation_mode=_enums.ROTATION_MODE.name(message.object.rotation_mode) or "xyz",
        )
    return block


def joint(message: data_block_pb2.Joint) -> Joint:
    return Joint(
        name=message.name,
        parent=message.parent if message.HasField("parent") else None,
        location=_floats(message.location),
        rotation=_floats(message.rotation),
        scale=_floats(message.scale),
        rotation_mode=_enums.ROTATION_MODE.name(message.rotation_mode),
        offset=_floats(message.offset),
        tip=_floats(message.tip),
    )


def slot(message: layer_pb2.Slot) -> Slot:
    return Slot(
        id=message.id,
        label=message.label,
        type=_enums.DATA_BLOCK_TYPE.name(message.type),
        skeleton=_reference(message.skeleton),
    )


def layer(message: layer_pb2.Layer) -> Layer:
    return Layer(
        id=message.id,
        name=message.name,
        mix_mode=_enums.MIX_MODE.name(message.mix_mode),
        influence=_weight(message, "influence"),
        mute=message.mute,
        protect=message.protect,
        mask=tuple(
            MaskEntry(_selector(entry.channels), _weight(entry, "weight")) for entry in message.mask
        ),
        parent=message.parent,
        child_mode=_enums.CHILD_MODE.name(message.child_mode) or "mix",
        chosen_child=message.chosen_child,
    )


def strip(message: layer_pb2.Strip) -> Strip:
    return Strip(message.id, message.layer, message.WhichOneof("content") or "unknown")


def channel(message: channel_pb2.Channel) -> Channel:
    return Channel(
        path=message.path,
        kind=_enums.CHANNEL_KIND.name(message.kind),
        width=message.width,
        extrapolation=_enums.EXTRAPOLATION.name(message.extrapolation) or "constant",
        smoothing=_enums.SMOOTHING.name(message.smoothing) or "continuous_acceleration",
        euler_order=_enums.ROTATION_MODE.name(message.euler_order),
        modifiers=tuple(filter(None, map(_modifier, message.modifiers))),
        round_to_integer=message.round_to_integer,
        layer=message.layer,
        strip=message.strip,
        slot=message.slot,
        key_count=message.key_count,
        key_range=_range(message.key_range),
    )


def channel_set(message: channel_pb2.ChannelSet) -> ChannelSet:
    return ChannelSet(message.id, message.name, _selector(message.channels))


def rate(message: time_pb2.FrameRate) -> Fraction:
    return Fraction(message.numerator, message.denominator) if message.denominator else Fraction(24)


def _selector(message: channel_pb2.ChannelSelector) -> Selector:
    return Selector(
        message.paths,
        subtrees=message.subtrees,
        patterns=message.patterns,
        sets=message.sets,
        slot=message.slot,
    )


def _modifier(message: modifier_pb2.CurveModifier) -> Modifier | None:
    """None for a kind that only a newer server has."""
    frames = message.range
    shared: dict[str, Any] = {"mute": message.mute, "influence": _weight(message, "influence")}
    if message.HasField("range"):
        shared["range"] = ModifierRange(frames.start, frames.end, frames.blend_in, frames.blend_out)
    if message.HasField("cycles"):
        return Cycles(
            _enums.CYCLE_MODE.name(message.cycles.mode_before) or "repeat",
            _enums.CYCLE_MODE.name(message.cycles.mode_after) or "repeat",
            message.cycles.count_before,
            message.cycles.count_after,
            **shared,
        )
    if message.HasField("stepped"):
        return Stepped(**_present(message.stepped), **shared)
    if message.HasField("limits"):
        return Limits(**_present(message.limits), **shared)
    return None


def _present(message: Message) -> dict[str, Any]:
    return {field.name: value for field, value in message.ListFields()}


def _weight(message: Message, field: str) -> float:
    return _float(getattr(message, field)) if message.HasField(field) else 1.0


def _reference(message: data_block_pb2.Reference) -> Reference | None:
    if not message.data_block:
        return None
    return Reference(message.data_block, message.revision if message.HasField("revision") else None)


def _range(message: time_pb2.FrameRange) -> tuple[float, float]:
    return message.start, message.end


def _float(value: float) -> float:
    """The shortest decimal for the same float32, so that 0.3 comes back as 0.3."""
    return float(str(np.float32(value)))


def _floats(values: Iterable[float]) -> tuple[float, ...]:
    return tuple(map(_float, values))
