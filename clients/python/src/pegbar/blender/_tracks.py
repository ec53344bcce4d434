"""A track's strips as a layer's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pegbar.blender._actions import Actions
from pegbar.blender._checks import neighbours
from pegbar.blender._curves import Curve, polyline, rescaled
from pegbar.blender._nla import Strip
from pegbar.blender._plan import KeyGroup, PlannedLayer, PlannedStrip
from pegbar.modifiers import Limits
from pegbar.paths import STRIP_INFLUENCE, STRIP_TIME

# In frames. Moving a boundary by this much gives the frame that is on it to the other side.
_JUST = 2.0**-20
# Once clamped, an influence that is scaled by this is 0 or 1.
_SWITCH_GAIN = 2.0**24


def plan_layer(name: str, strips: Sequence[Strip], actions: Actions) -> PlannedLayer:
    """The layer has its strips' mix mode if they agree. The strips must have been checked."""
    planned = []
    for before, strip, after in neighbours(strips):
        if strip.type == "META":
            each = _plan_meta(strip, actions)
        elif strip.type == "CLIP" and strip.action:
            each = _plan_clip(strip, actions.group(strip.action, strip.blend_mode))
        else:
            continue
        _place(each, before, strip, after, actions)
        planned.append(each)
    layer = PlannedLayer(name, planned)
    if len({each.settings["mix_mode"] for each in planned}) == 1:
        for each in planned:
            layer.settings["mix_mode"] = each.settings.pop("mix_mode")
    return layer


def _plan_clip(strip: Strip, keys: KeyGroup) -> PlannedStrip:
    planned = PlannedStrip(strip.name, keys, {"mix_mode": strip.blend_mode.lower()})
    length = strip.action_end - strip.action_start or 1
    if strip.time_curve:
        planned.controls[STRIP_TIME] = strip.time_curve
        if strip.time_cyclic:
            planned.content = _plan_wrap(strip, keys, length)
    else:
        first = strip.action_end - length if strip.reverse else strip.action_start
        planned.settings.update(
            offset=strip.start,
            speed=1 / strip.scale,
            source_range=(first, first + length),
            repeat=strip.repeat,
            reverse=strip.reverse,
        )
    _set_influence(planned, _influence(strip))
    return planned


def _plan_wrap(strip: Strip, keys: KeyGroup, length: float) -> PlannedLayer:
    """Plays the action at fmod(t - action_start, length), which has the sign of the former."""
    zero = strip.action_start
    below = {"end": zero, "offset": zero + _JUST, "source_range": (_JUST - length, _JUST)}
    above = {"start": zero, "offset": zero, "source_range": (0, length)}
    loops = [
        PlannedStrip(f"{strip.name} ({side})", keys, {**timing, "loop": True})
        for side, timing in (("below", below), ("above", above))
    ]
    return PlannedLayer(strip.name, loops)


def _plan_meta(strip: Strip, actions: Actions) -> PlannedStrip:
    """Blender ignores its mode, and any influence above 0 counts as 1."""
    settings = {
        "mix_mode": "replace",
        "offset": strip.start,
        "source_range": (strip.start, strip.end),
        "reverse": strip.reverse,
    }
    planned = PlannedStrip(strip.name, plan_layer(strip.name, strip.strips, actions), settings)
    weight = _influence(strip)
    switch = rescaled(weight, _SWITCH_GAIN) if isinstance(weight, Curve) else float(weight > 0)
    _set_influence(planned, switch)
    return planned


def _influence(strip: Strip) -> float | Curve:
    if strip.influence is not None:
        return strip.influence
    risen, falling = strip.start + strip.blend_in, strip.end - strip.blend_out
    rise = [(strip.start, 0.0), (risen, 1.0)] if strip.blend_in else []
    if not strip.blend_out or (rise and risen >= strip.end):
        return polyline(*rise) if rise else 1
    if not rise or risen <= falling:
        return polyline(*dict.fromkeys([*rise, (falling, 1.0), (strip.end, 0.0)]))
    # The ramps overlap, so there is a jump. On its frame the middle one of five keys counts.
    lower = (strip.end - risen) / strip.blend_out
    return polyline((strip.start - 1, 0), *rise, (risen, lower), (strip.end, 0))


def _set_influence(planned: PlannedStrip, influence: float | Curve) -> None:
    if isinstance(influence, Curve):
        planned.controls[STRIP_INFLUENCE] = influence
    else:
        planned.settings["influence"] = min(max(influence, 0), 1)


def _place(
    planned: PlannedStrip, before: Strip | None, strip: Strip, after: Strip | None, actions: Actions
) -> None:
    """Sets its ends, holds and fades. Beyond Blender's ends, it stays as it is on them."""
    start: float | None = strip.start
    end = strip.end
    backward = before is None and strip.extrapolation == "HOLD"
    forward = strip.extrapolation != "NOTHING"

    if before and _is_crossfade(before):
        start = before.start
        planned.settings["fade_in"] = before.end - before.start
    elif before and before.end == strip.start:
        start = strip.start + _JUST

    if after and _is_crossfade(after):
        end = after.end
        planned.settings["fade_out"] = after.end - after.start
    elif after and after.start == strip.end:
        end = strip.end + _JUST
    elif after and forward and _is_silent(after, actions):
        end = after.start - _JUST

    # Blender ends a hold at the next strip, but here a hold would pass one that takes no part.
    if after and _is_silent(after, actions):
        start = None if backward else start
        backward = forward = False

    hold = "both" if backward else "forward" if forward else "none"
    planned.settings.update(start=start, end=end, hold=hold, mute=strip.muted)
    if start is None or start < strip.start or end > strip.end + _JUST:
        still = Limits(strip.start, strip.end)
        for path, curve in planned.controls.items():
            planned.controls[path] = replace(curve, modifiers=[*curve.modifiers, still])


def _is_crossfade(strip: Strip) -> bool:
    off = strip.muted or (isinstance(strip.influence, (int, float)) and strip.influence <= 0)
    return strip.type == "TRANSITION" and not off


def _is_silent(strip: Strip, actions: Actions) -> bool:
    """Whether nothing that takes part in mixing will stand in its place."""
    if strip.type == "TRANSITION":
        return not _is_crossfade(strip)
    if strip.type == "META":
        held = (each for each in strip.strips if each.type != "TRANSITION")
        return strip.muted or all(_is_silent(each, actions) for each in held)
    return strip.muted or strip.action is None or actions.is_empty(strip.action)
