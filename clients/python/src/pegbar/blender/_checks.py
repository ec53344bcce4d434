"""Refuses the strips that Pegbar could not play as Blender does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pegbar.blender._curves import Curve
from pegbar.blender._nla import ActiveAction, Stack, Strip
from pegbar.errors import InvalidValueError

_TYPES = ("CLIP", "TRANSITION", "META")
_BLEND_MODES = ("REPLACE", "COMBINE", "ADD", "SUBTRACT", "MULTIPLY")
_EXTRAPOLATIONS = ("HOLD", "HOLD_FORWARD", "NOTHING")
_MAX_META_DEPTH = 30
# A few steps of the float32 in which Blender works out a strip's end.
_ROUNDING = 1e-6


def check(stack: Stack) -> None:
    """Raises `InvalidValueError`, naming the first thing that is refused."""
    soloed = [f'"{track.name}"' for track in stack.tracks if track.solo]
    if len(soloed) > 1:
        raise InvalidValueError(f"the tracks {' and '.join(soloed)} are soloed; solo at most one")
    if stack.active_action:
        _refuse("the active action", _setting_faults(stack.active_action))
    for track in stack.tracks:
        _check_strips(track.strips, f'the track "{track.name}"', 0)


def neighbours(strips: Sequence[Strip]) -> Iterator[tuple[Strip | None, Strip, Strip | None]]:
    """Each strip, between the one before it and the one after."""
    return zip([None, *strips], strips, [*strips[1:], None])


def _check_strips(strips: Sequence[Strip], track: str, depth: int) -> None:
    if depth > _MAX_META_DEPTH:
        raise InvalidValueError(f"{track} nests meta strips more than {_MAX_META_DEPTH} deep")
    for before, strip, after in neighbours(strips):
        subject = f'the strip "{strip.name}" of {track}'
        _refuse(subject, _strip_faults(before, strip))
        if strip.type == "CLIP":
            _refuse(subject, _clip_faults(strip))
        elif strip.type == "TRANSITION":
            _refuse(subject, _transition_faults(before, strip, after))
        else:
            _check_strips(strip.strips, track, depth + 1)


def _refuse(subject: str, faults: Iterator[str]) -> None:
    for fault in faults:
        raise InvalidValueError(f"{subject} {fault}")


def _setting_faults(owner: Strip | ActiveAction) -> Iterator[str]:
    if owner.blend_mode not in _BLEND_MODES:
        yield f"has the blend mode {owner.blend_mode}; use one of {', '.join(_BLEND_MODES)}"
    if owner.extrapolation not in _EXTRAPOLATIONS:
        choices = ", ".join(_EXTRAPOLATIONS)
        yield f"has the extrapolation {owner.extrapolation}; use one of {choices}"


def _strip_faults(before: Strip | None, strip: Strip) -> Iterator[str]:
    if strip.type not in _TYPES:
        yield f"is a {strip.type} strip; only {', '.join(_TYPES)} can be converted"
    yield from _setting_faults(strip)
    if not strip.start < strip.end:
        yield "does not end after it starts"
    if before and strip.start < before.end:
        yield f'starts before "{before.name}" ends; list strips in time order, without overlaps'
    if min(strip.blend_in, strip.blend_out) < 0:
        yield "blends in or out over a negative length"
    if strip.time_curve and strip.type != "CLIP":
        yield "has a time curve, which is converted only on a clip"
    for curve in (strip.influence, strip.time_curve):
        if isinstance(curve, Curve) and not curve.keys:
            yield "has an influence or time curve without keys"


def _clip_faults(strip: Strip) -> Iterator[str]:
    length = strip.action_end - strip.action_start
    if length < 0:
        yield "has an action range that ends before it starts"
    if not (strip.scale > 0 and strip.repeat > 0):
        yield "needs a scale and a repeat above 0"
    span, actual = (length or 1) * strip.scale * strip.repeat, strip.end - strip.start
    slack = _ROUNDING * max(1, abs(strip.start), abs(strip.end), span)
    if strip.action and not strip.time_curve and not abs(actual - span) <= slack:
        yield f"spans {actual:g} frames, but its action range, scale and repeat make {span:g}"


def _transition_faults(before: Strip | None, strip: Strip, after: Strip | None) -> Iterator[str]:
    if not before or not after or (before.end, after.start) != (strip.start, strip.end):
        yield "is a transition that does not fill the gap between two strips"
    elif "TRANSITION" in (before.type, after.type):
        yield "is a transition beside another"
    elif not strip.muted and (before.muted or after.muted):
        yield "is a transition beside a muted strip; mute it too"
    if isinstance(strip.influence, Curve) or (strip.influence is None and strip.blend_out):
        yield "is a transition with an influence curve or a blend out, which may switch it off"
