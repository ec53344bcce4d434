"""The messages of diffs, impacts and explanations to records."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from google.protobuf.message import Message

from pegbar import _decode, _enums, _library_messages, _sharing_messages
from pegbar.review import (
    Diff,
    Explanation,
    ExplanationStep,
    FieldDifference,
    Impact,
    MotionSummary,
    PartDifference,
    Peak,
    PropertyDifference,
    PropertyValue,
    Runs,
    TargetDifference,
)
from pegbar.v1 import diff_pb2, explanation_pb2, review_service_pb2, time_pb2


def diff(pages: Sequence[review_service_pb2.DiffResponse]) -> Diff:
    first = pages[0]
    return Diff(
        revision=first.revision,
        before=_library_messages.name(first.before),
        after=_library_messages.name(first.after),
        motion=_motion(first.motion) if first.HasField("motion") else None,
        parts=tuple(_part(each) for page in pages for each in page.parts),
        targets=tuple(_target(each) for page in pages for each in page.targets),
        properties=tuple(_property(each) for page in pages for each in page.properties),
        entries=tuple(map(_sharing_messages.entry, first.entries)),
        warnings=tuple(dict.fromkeys(each for page in pages for each in page.warnings)),
    )


def impact(message: diff_pb2.Impact) -> Impact:
    return Impact(
        data_block=_library_messages.name(message.data_block),
        depth=message.depth,
        references=tuple(filter(None, map(_decode.reference, message.references))),
        moves=message.moves,
        motion=_motion(message.motion) if message.HasField("motion") else None,
        problems=tuple(message.problems),
    )


def explanation(message: review_service_pb2.ExplainResponse) -> Explanation:
    return Explanation(
        revision=message.revision,
        rest=_decode.property_value(message.rest),
        steps=tuple(map(_step, message.steps)),
        value=_decode.property_value(message.value),
        warnings=tuple(message.warnings),
    )


def _motion(message: diff_pb2.MotionSummary) -> MotionSummary:
    return MotionSummary(
        range=_decode.frame_range(message.range),
        step=message.step,
        meters_per_unit=message.meters_per_unit,
        target_count=message.target_count,
        property_count=message.property_count,
        frames=_runs(message.frames),
        distance=_peak(message.distance),
        degrees=_peak(message.degrees),
        farthest_target=message.farthest_target,
        most_turned_target=message.most_turned_target,
    )


def _part(message: diff_pb2.PartDifference) -> PartDifference:
    return PartDifference(
        data_block=_library_messages.name(message.data_block),
        kind=_enums.CHANGE_KIND.name(message.kind),
        part=_enums.PART_KIND.name(message.part),
        name=message.name,
        layer=message.layer,
        strip=message.strip,
        slot=message.slot,
        fields=tuple(FieldDifference(f.field, f.before, f.after) for f in message.fields),
        keys_added=message.keys_added,
        keys_removed=message.keys_removed,
        keys_changed=message.keys_changed,
        key_frames=_runs(message.key_frames),
        authors=tuple(message.authors),
        revision=message.revision,
        description=message.description,
    )


def _target(message: diff_pb2.TargetDifference) -> TargetDifference:
    return TargetDifference(
        target=message.target,
        kind=_enums.CHANGE_KIND.name(message.kind),
        frames=_runs(message.frames),
        distance=_peak(message.distance),
        degrees=_peak(message.degrees),
        scale=_peak(message.scale),
        changed_itself=message.changed_itself,
    )


def _property(message: diff_pb2.PropertyDifference) -> PropertyDifference:
    return PropertyDifference(
        path=message.path,
        kind=_enums.CHANGE_KIND.name(message.kind),
        frames=_runs(message.frames),
        change=_peak(message.change),
        before=_value(message, "before"),
        after=_value(message, "after"),
    )


def _step(message: explanation_pb2.ExplanationStep) -> ExplanationStep:
    influence, mask, fade, weight = _decode.floats(
        (message.influence, message.mask, message.fade, message.weight)
    )
    return ExplanationStep(
        depth=message.depth,
        animation=_library_messages.name(message.animation),
        layer=message.layer,
        layer_name=message.layer_name,
        strip=message.strip,
        strip_name=message.strip_name,
        frame=message.frame,
        source_frame=_decode.optional(message, "source_frame"),
        repeat=message.repeat,
        held=message.held,
        mix_mode=_enums.MIX_MODE.name(message.mix_mode),
        influence=influence,
        mask=mask,
        fade=fade,
        weight=weight,
        value=_value(message, "value"),
        result=_value(message, "result"),
        silence=_enums.SILENCE.name(message.silence),
        reason=message.reason,
        author=message.author,
        revision=message.revision,
        key_frames=tuple(message.key_frames),
    )


def _value(message: Message, field: str) -> PropertyValue | None:
    return _decode.property_value(getattr(message, field)) if message.HasField(field) else None


def _peak(message: diff_pb2.Peak) -> Peak:
    return Peak(message.value, message.frame)


def _runs(messages: Iterable[time_pb2.FrameRange]) -> Runs:
    return tuple(map(_decode.frame_range, messages))
