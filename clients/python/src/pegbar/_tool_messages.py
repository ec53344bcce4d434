"""Between what the tools share and its messages."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pegbar import _encode, _enums
from pegbar._encode import Span
from pegbar._suggest import check_keywords
from pegbar.errors import InvalidValueError
from pegbar.keys import Values
from pegbar.poses import TransformChange
from pegbar.selector import names
from pegbar.tools import Contact, ContactSettings, Falloff, ToolScope
from pegbar.v1 import tool_pb2, tool_scope_pb2


def scope(animation: str, given: ToolScope) -> tool_scope_pb2.ToolScope:
    check_keywords("this tool", given, ToolScope.__annotations__)
    overwrite, span = given.get("overwrite", False), given.get("range")
    to_layer, to_animation = given.get("to_layer"), given.get("to_animation")
    if (to_layer is not None) + (to_animation is not None) + bool(overwrite) > 1:
        raise InvalidValueError("give only one of to_layer, to_animation and overwrite")
    layer = overwrite if isinstance(overwrite, str) else ""
    return tool_scope_pb2.ToolScope(
        channels=_encode.selector(
            animation, given.get("channels", ()), layer, slot=given.get("slot", "")
        ),
        range=None if isinstance(span, str) else _encode.span(span),
        named_range=span if isinstance(span, str) else "",
        to_layer=to_layer,
        to_animation=to_animation,
        overwrite=True if overwrite else None,  # type: ignore[arg-type]  # None leaves it unset.
    )


def falloff(value: Falloff | float | None) -> tool_scope_pb2.Falloff:
    given = value if isinstance(value, Falloff) else Falloff(value, value)
    return tool_scope_pb2.Falloff(
        before=given.before, after=given.after, shape=_enums.FALLOFF_SHAPE.number(given.shape)
    )


def contact_settings(value: ContactSettings | None) -> tool_scope_pb2.ContactSettings:
    given = value or ContactSettings()
    return tool_scope_pb2.ContactSettings(
        joints=names(given.joints),
        floor=given.floor,
        max_height=given.max_height,
        max_speed=given.max_speed,
        min_seconds=given.min_seconds,
    )


def contacts(values: Iterable[Contact]) -> list[tool_scope_pb2.Contact]:
    return [tool_scope_pb2.Contact(joint=v.joint, range=_encode.span(v.range)) for v in values]


def joint_pairs(pairs: Mapping[str, str | None] | None) -> list[tool_scope_pb2.JointPair]:
    return [tool_scope_pb2.JointPair(source=s, target=t) for s, t in (pairs or {}).items()]


def sampling(range: Span | None, step: float, tolerance: float) -> tool_pb2.Sampling:
    return tool_pb2.Sampling(
        range=_encode.span(range), step=step, tolerance=_encode.nonzero("tolerance", tolerance)
    )


def visible_value(path: str, value: Values) -> tool_pb2.VisibleValue:
    if value is None or isinstance(value, str):
        return tool_pb2.VisibleValue(path=path, name=value or "")
    return tool_pb2.VisibleValue(path=path, numbers=_encode.numbers(value))


def transform_change(change: TransformChange) -> tool_pb2.TransformChange:
    return tool_pb2.TransformChange(
        joint=change.joint,
        move=_encode.numbers(change.move),
        turn=_encode.numbers(change.turn),
        scale=_encode.numbers(change.scale),
        in_world=change.in_world,
    )
