"""Arguments to messages."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sized
from fractions import Fraction
from numbers import Real
from typing import Union

from google.protobuf.field_mask_pb2 import FieldMask

from pegbar import _arrays, _enums, _rates
from pegbar._arrays import ArrayLike
from pegbar.errors import InvalidValueError
from pegbar.modifiers import Cycles, Modifier, Stepped
from pegbar.records import DataBlock, Info, Joint, Reference
from pegbar.selector import Channels, Mask, MaskEntry, Names, Selector, names
from pegbar.v1 import (
    channel_pb2,
    data_block_pb2,
    layer_pb2,
    modifier_pb2,
    reference_pb2,
    time_pb2,
    view_pb2,
)

# A Fraction or text such as "30000/1001" is exact. A number counts as its decimal digits, except
# that one such as 29.97 means the NTSC rate that it is a rounding of.
Rate = Union[float, Fraction, str]
# One frame, or (first, last) with both included.
Span = Union[float, tuple[float, float]]
# Likewise, or () for none.
OptionalSpan = Union[Span, tuple[()]]
# One data-block or several, each by address or as a Reference.
References = Union[str, Reference, Iterable[Union[str, Reference]]]
# By path: numbers, or the name of an enum's item or of a drawing.
Properties = Mapping[str, Union[ArrayLike, str]]


def named(value: object) -> str:
    """An address. Protobuf would refuse anything else without saying what or why."""
    if isinstance(value, str):
        return value
    remedy = "; give its `id`" if isinstance(value, DataBlock) else ""
    raise InvalidValueError(
        f"a data-block is named by an id or a name, not by a {type(value).__name__}{remedy}"
    )


def rate(value: Rate) -> time_pb2.FrameRate:
    try:
        exact = Fraction(str(value))
        if "/" not in str(value):
            exact = _rates.ntsc_rate(exact) or exact
        return time_pb2.FrameRate(numerator=exact.numerator, denominator=exact.denominator)
    except (ValueError, ZeroDivisionError):
        raise InvalidValueError(
            f'"{value}" is not a frame rate; write it as 24 or "30000/1001"'
        ) from None


def span(value: Span | None) -> time_pb2.FrameRange | None:
    if value is None:
        return None
    ends = numbers(value)
    if len(ends) not in (1, 2):
        raise InvalidValueError(f"give one frame or (first, last), not {len(ends)} numbers")
    # A list reads as single frames, yet all between them would be taken too.
    if not isinstance(value, (tuple, Real)):
        raise InvalidValueError(
            f"a range is one frame or the tuple (first, last), not a {type(value).__name__}"
        )
    return time_pb2.FrameRange(start=ends[0], end=ends[-1])


def optional_span(value: OptionalSpan | None) -> time_pb2.FrameRange | None:
    return None if isinstance(value, Sized) and len(value) == 0 else span(value)


def nonzero(what: str, value: float | None) -> float:
    """For a field in which 0 asks for the default. Here None does, and 0 is refused."""
    if value == 0:
        raise InvalidValueError(f"the {what} must be above 0")
    return value or 0


def reference(value: str | Reference | None) -> reference_pb2.Reference | None:
    if not value:
        return None
    if isinstance(value, str):
        return reference_pb2.Reference(data_block=value)
    if isinstance(value.version, str):
        raise InvalidValueError(f'give the number of the version "{value.version}" here')
    return reference_pb2.Reference(
        data_block=value.data_block,
        revision=value.revision,
        version=value.version,
        latest=None if value.latest is None else _enums.LATEST.number(value.latest),
        state=value.state,
    )


def view(solo: Names, mute: Names) -> view_pb2.View:
    return view_pb2.View(solo_layers=names(solo), muted_layers=names(mute))


def numbers(values: object) -> list[float]:
    return _arrays.numbers(values)


def info(value: Info | None) -> data_block_pb2.Info | None:
    if value is None:
        return None
    return data_block_pb2.Info(
        catalogue=value.catalogue,
        tags=names(value.tags),
        description=value.description,
        author=value.author,
        kind=_enums.MOTION_KIND.number(value.kind),
        preview_frame=value.preview_frame,
    )


def assignment(
    animation: reference_pb2.Reference | None, slot: str, joint_namespace: str
) -> data_block_pb2.Assignment | None:
    if animation is None:
        if slot:
            raise InvalidValueError(f'the slot "{slot}" needs the Animation that it belongs to')
        if joint_namespace:
            raise InvalidValueError("a joint namespace needs an Animation to bind")
        return None
    return data_block_pb2.Assignment(
        animation=animation, slot=slot, joint_namespace=joint_namespace
    )


def properties(values: Properties | None) -> dict[str, data_block_pb2.PropertyValue]:
    return {path: _property_value(value) for path, value in (values or {}).items()}


def skeleton(
    joints: Iterable[Joint], meters_per_unit: float | None, up_axis: str | None
) -> data_block_pb2.Skeleton:
    return data_block_pb2.Skeleton(
        joints=[_joint(joint) for joint in joints],
        meters_per_unit=meters_per_unit,
        up_axis=_enums.UP_AXIS.number(up_axis),
    )


def selector(
    animation: str, channels: Channels, layer: str = "", strip: str = "", slot: str = ""
) -> channel_pb2.ChannelSelector:
    """A `layer`, `strip` or `slot` that is given takes the place of the selector's."""
    chosen = channels if isinstance(channels, Selector) else Selector(channels)
    return channel_pb2.ChannelSelector(
        animation=named(animation),
        layer=layer or chosen.layer,
        strip=strip or chosen.strip,
        slot=slot or chosen.slot,
        paths=chosen.paths,
        subtrees=chosen.subtrees,
        patterns=chosen.patterns,
        sets=chosen.sets,
    )


def selector_to_change(
    animation: str, channels: Channels, layer: str, strip: str, slot: str
) -> channel_pb2.ChannelSelector:
    """As `selector`, but a filter that found nothing is not taken for the default, which is all."""
    if not isinstance(channels, (Selector, tuple)):
        channels = names(channels)
        if not channels:
            raise InvalidValueError("the list of channels is empty; to mean all, leave it out")
    return selector(animation, channels, layer, strip, slot)


def address(
    animation: str, path: str, layer: str, strip: str, slot: str
) -> channel_pb2.ChannelAddress:
    return channel_pb2.ChannelAddress(
        animation=named(animation), layer=layer, strip=strip, slot=slot, path=path
    )


def layer_mask(value: Mask) -> list[layer_pb2.MaskEntry]:
    # A string would otherwise be taken apart, as a path for each letter.
    if isinstance(value, str):
        raise InvalidValueError(f"a mask is made of selectors; write Selector({value!r})")
    given = [value] if isinstance(value, (Selector, MaskEntry)) else value
    entries = [each if isinstance(each, MaskEntry) else MaskEntry(each) for each in given]
    return [
        layer_pb2.MaskEntry(channels=selector("", entry.channels), weight=entry.weight)
        for entry in entries
    ]


def modifier(value: Modifier) -> modifier_pb2.CurveModifier:
    message = modifier_pb2.CurveModifier(
        mute=value.mute,
        influence=value.influence,
        range=modifier_pb2.ModifierRange(**vars(value.range)) if value.range else None,
    )
    if isinstance(value, Cycles):
        cycles = modifier_pb2.CyclesModifier(
            mode_before=_enums.CYCLE_MODE.number(value.mode_before),
            mode_after=_enums.CYCLE_MODE.number(value.mode_after),
            count_before=value.count_before,
            count_after=value.count_after,
        )
        message.cycles.CopyFrom(cycles)
    elif isinstance(value, Stepped):
        stepped = modifier_pb2.SteppedModifier(
            step=value.step, offset=value.offset, start=value.start, end=value.end
        )
        message.stepped.CopyFrom(stepped)
    else:
        limits = modifier_pb2.LimitsModifier(
            min_frame=value.min_frame,
            max_frame=value.max_frame,
            min_value=value.min_value,
            max_value=value.max_value,
        )
        message.limits.CopyFrom(limits)
    return message


def mask(fields: Mapping[str, object]) -> FieldMask:
    """Names the fields that are not None."""
    return FieldMask(paths=[path for path, value in fields.items() if value is not None])


def _property_value(value: ArrayLike | str) -> data_block_pb2.PropertyValue:
    if isinstance(value, str):
        return data_block_pb2.PropertyValue(name=value)
    return data_block_pb2.PropertyValue(numbers=numbers(value))


def _joint(joint: Joint) -> data_block_pb2.Joint:
    return data_block_pb2.Joint(
        name=joint.name,
        parent=joint.parent,
        offset=numbers(joint.offset),
        location=joint.location,
        rotation=joint.rotation,
        scale=joint.scale,
        rotation_mode=_enums.ROTATION_MODE.number(joint.rotation_mode),
        tip=joint.tip,
    )
