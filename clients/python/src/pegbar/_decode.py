"""Messages to records."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timezone
from fractions import Fraction
from typing import Any

from google.protobuf.message import Message

from pegbar import _enums, _rig_messages
from pegbar._arrays import shortest_float32
from pegbar._spans import ReturnedSpan
from pegbar.ghost_settings import (
    GhostOffset,
    GhostSeries,
    GhostSettings,
    GhostSpread,
    SharedDraft,
    View,
)
from pegbar.modifiers import Cycles, Limits, Modifier, ModifierRange, Stepped
from pegbar.records import (
    BindingReport,
    Channel,
    ChannelSet,
    DataBlock,
    Drawing,
    EditResult,
    Info,
    Joint,
    Layer,
    Model,
    Origin,
    Reference,
    Slot,
    UnboundChannel,
)
from pegbar.selector import MaskEntry, Selector
from pegbar.timeline import Event, KeyMark, NamedRange, Occurrence, SummaryRow, ValueBar
from pegbar.tools import JointMap, JointPair, Measurement, SolverReport
from pegbar.v1 import (
    channel_pb2,
    data_block_pb2,
    edit_pb2,
    ghost_settings_pb2,
    layer_pb2,
    marker_pb2,
    modifier_pb2,
    reference_pb2,
    time_pb2,
    timeline_service_pb2,
    tool_scope_pb2,
)


def data_block(message: data_block_pb2.DataBlock) -> DataBlock:
    type = message.WhichOneof("data")
    return DataBlock(
        id=message.id,
        library=message.library or "main",
        type=type or "unknown",
        name=message.name,
        properties={
            path: property_value(value) for path, value in sorted(message.properties.items())
        },
        info=info(message.info),
        create_time=time(message, "create_time"),
        user_count=message.user_count,
        fake_user=message.fake_user,
        newest_version=message.newest_version,
        placeholder=message.placeholder,
        overrides=reference(message.overrides),
        animation=reference(message.assignment.animation),
        slot=message.assignment.slot or None,
        joint_namespace=message.assignment.joint_namespace or None,
        **(_own_fields(type, getattr(message, type)) if type else {}),
    )


def _own_fields(type: str, data: Any) -> dict[str, Any]:
    if type == "animation":
        return {
            "rate": rate(data.rate),
            "key_range": optional_range(data, "key_range"),
            "additive": data.additive,
        }
    if type == "skeleton":
        return {
            "joint_count": data.joint_count,
            "meters_per_unit": data.meters_per_unit,
            "up_axis": _enums.UP_AXIS.name(data.up_axis),
            "model": Model(data.model.digest, data.model.size) if data.HasField("model") else None,
            "body_parts": dict(sorted(data.body_parts.items())),
        }
    if type == "object":
        return {
            "skeleton": reference(data.skeleton),
            "rotation_mode": _enums.ROTATION_MODE.name(data.rotation_mode) or "xyz",
            "parent": reference(data.parent),
            "parent_joint": data.parent_joint,
            "data": reference(data.data),
            "active_material": reference(data.active_material),
            "rig": reference(data.rig),
        }
    if type == "drawing_set":
        return {"drawings": tuple(Drawing(each.name, each.asset) for each in data.drawings)}
    if type == "collection":
        return {
            "objects": tuple(map(reference, data.objects)),
            "children": tuple(map(reference, data.children)),
            "rig": reference(data.rig),
        }
    if type == "scene":
        return {
            "rate": rate(data.rate),
            "range": optional_range(data, "range"),
            "collections": tuple(map(reference, data.collections)),
            "camera": reference(data.camera),
            "ghosts": tuple(map(ghost_settings, data.ghosts)),
            "rig": reference(data.rig),
        }
    if type == "rig":
        return _rig_messages.decode(data)
    return {"asset": data.asset}


def property_value(message: data_block_pb2.PropertyValue) -> tuple[float, ...] | str:
    return floats(message.numbers) or message.name


def ghost_settings(message: ghost_settings_pb2.GhostSettings) -> GhostSettings:
    step = message.spread.step
    spread = GhostSpread(floats(step.world), floats(step.screen), message.spread.automatic)
    return GhostSettings(
        map(_ghost_series, message.series),
        name=message.name,
        subtrees=message.subtrees,
        spread=spread if message.HasField("spread") else None,
        values=_enums.GHOST_VALUES.name(message.values) or "discrete",
    )


def _ghost_series(message: ghost_settings_pb2.GhostSeries) -> GhostSeries:
    parts: dict[str, Any] = {
        "compare_with": _reference(message.compare_with),
        "view": View(message.view.solo_layers, message.view.muted_layers),
        "shared_draft": SharedDraft(message.shared_draft.user, message.shared_draft.presence),
        "offset": GhostOffset(floats(message.offset.world), floats(message.offset.screen)),
    }
    return GhostSeries(
        name=message.name,
        before=message.before,
        after=message.after,
        range=optional_range(message, "range"),
        step=message.step or 1,
        on_multiples=message.on_multiples,
        keys_only=message.keys_only,
        key_types=[_enums.KEY_TYPE.name(each) for each in message.key_types],
        frames=list(message.frames),
        relative_frames=list(message.relative_frames),
        locked_revision=optional(message, "locked_revision"),
        without_draft=message.without_draft,
        **{field: part for field, part in parts.items() if field in _present(message)},
    )


def info(message: data_block_pb2.Info) -> Info:
    return Info(
        catalogue=message.catalogue,
        tags=tuple(message.tags),
        description=message.description,
        author=message.author,
        kind=_enums.MOTION_KIND.name(message.kind),
        preview_frame=message.preview_frame if message.HasField("preview_frame") else None,
        preview=message.preview,
        origin=_origin(message.origin) if message.HasField("origin") else None,
    )


def _origin(message: data_block_pb2.Origin) -> Origin:
    up_axis = _enums.UP_AXIS.name(message.up_axis)
    return Origin(message.path, message.digest, message.cache, message.meters_per_unit, up_axis)


def time(message: Message, field: str) -> datetime | None:
    if not message.HasField(field):
        return None
    moment: datetime = getattr(message, field).ToDatetime()
    return moment.replace(tzinfo=timezone.utc)


def binding(message: data_block_pb2.BindingReport) -> BindingReport:
    unbound = tuple(UnboundChannel(each.path, each.reason) for each in message.unbound)
    return BindingReport(message.channel_count, message.bound_count, unbound)


def edit_result(message: edit_pb2.EditResult) -> EditResult:
    report = binding(message.binding) if message.HasField("binding") else None
    return EditResult(
        id=message.id,
        key_count=message.key_count,
        binding=report,
        deviation=message.deviation,
        ids=tuple(message.ids),
        id_count=message.id_count,
        version=message.version,
        measurements={each.name: _measurement(each) for each in message.measurements},
        solver=_solver_report(message.solver) if message.HasField("solver") else None,
        joint_map=joint_map(message.joint_map) if message.HasField("joint_map") else None,
    )


def _measurement(message: tool_scope_pb2.Measurement) -> Measurement:
    frame = message.frame if message.HasField("frame") else None
    return Measurement(message.name, message.value, message.unit, frame, message.joint)


def _solver_report(message: tool_scope_pb2.SolverReport) -> SolverReport:
    return SolverReport(
        message.converged, message.residual, message.frame, message.constraint, message.iterations
    )


def joint_map(message: tool_scope_pb2.JointMap) -> JointMap:
    return JointMap(
        tuple(JointPair(each.source, each.target, each.body_part) for each in message.pairs),
        tuple(message.unmapped_sources),
        tuple(message.unmapped_targets),
    )


def joint(message: data_block_pb2.Joint) -> Joint:
    return Joint(
        name=message.name,
        parent=message.parent if message.HasField("parent") else None,
        location=floats(message.location),
        rotation=floats(message.rotation),
        scale=floats(message.scale),
        rotation_mode=_enums.ROTATION_MODE.name(message.rotation_mode),
        offset=floats(message.offset),
        tip=floats(message.tip),
    )


def slot(message: layer_pb2.Slot) -> Slot:
    return Slot(
        id=message.id,
        label=message.label,
        type=_enums.DATA_BLOCK_TYPE.name(message.type),
        skeleton=reference(message.skeleton),
        is_shared=message.is_shared or not message.HasField("is_shared"),
        users=tuple(message.users),
        user_count=message.user_count,
        parent=message.parent,
        rig=reference(message.rig),
    )


def layer(message: layer_pb2.Layer) -> Layer:
    return Layer(
        id=message.id,
        name=message.name,
        mix_mode=_enums.MIX_MODE.name(message.mix_mode),
        influence=weight(message, "influence"),
        mute=message.mute,
        protect=message.protect,
        mask=tuple(
            MaskEntry(_selector(entry.channels), weight(entry, "weight")) for entry in message.mask
        ),
        rotation_blend=_enums.ROTATION_BLEND.name(message.rotation_blend) or "shortest_arc",
        parent=message.parent,
        child_mode=_enums.CHILD_MODE.name(message.child_mode) or "mix",
        chosen_child=message.chosen_child,
    )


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
        id_type=_enums.DATA_BLOCK_TYPE.name(message.id_type),
        layer=message.layer,
        strip=message.strip,
        slot=message.slot,
        key_count=message.key_count,
        key_range=frame_range(message.key_range),
    )


def channel_set(message: channel_pb2.ChannelSet) -> ChannelSet:
    return ChannelSet(message.id, message.name, _selector(message.channels))


def named_range(message: marker_pb2.NamedRange) -> NamedRange:
    return NamedRange(message.id, message.name, frame_range(message.range))


def event(message: marker_pb2.Event) -> Event:
    return Event(message.id, message.name, message.frame, message.payload)


def occurrence(message: timeline_service_pb2.Occurrence) -> Occurrence:
    return Occurrence(message.frame, event(message.event), message.animation, message.strip)


def summary_row(message: timeline_service_pb2.SummaryRow) -> SummaryRow:
    marks = tuple(
        KeyMark(frame_range(mark.frames), mark.key_count, _enums.KEY_TYPE.name(mark.type) or "key")
        for mark in message.marks
    )
    bars = tuple(map(_value_bar, message.bars))
    return SummaryRow(message.layer, message.slot, message.path, marks, bars)


def _value_bar(message: timeline_service_pb2.ValueBar) -> ValueBar:
    kind = _enums.CHANNEL_KIND.name(message.kind)
    numbers = {"bool": bool(message.number), "int": int(message.number)}
    value = numbers.get(kind, message.name or None)
    return ValueBar(message.path, kind, frame_range(message.frames), value, message.mixed)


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
    shared: dict[str, Any] = {"mute": message.mute, "influence": weight(message, "influence")}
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


def optional(message: Message, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


def weight(message: Message, field: str) -> float:
    return shortest_float32(getattr(message, field)) if message.HasField(field) else 1.0


def reference(message: reference_pb2.Reference) -> Reference | None:
    return _reference(message) if message.data_block else None


def _reference(message: reference_pb2.Reference) -> Reference:
    when = message.WhichOneof("when")
    if when == "latest":
        return Reference(message.data_block, latest=_enums.LATEST.name(message.latest))
    return Reference(message.data_block, **({when: getattr(message, when)} if when else {}))


def frame_range(message: time_pb2.FrameRange) -> tuple[float, float]:
    return ReturnedSpan((message.start, message.end))


def optional_range(message: Message, field: str) -> tuple[float, float] | None:
    return frame_range(getattr(message, field)) if message.HasField(field) else None


def floats(values: Iterable[float]) -> tuple[float, ...]:
    return tuple(map(shortest_float32, values))
