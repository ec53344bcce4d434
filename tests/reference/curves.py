"""Blender's F-curves as channels."""

import pegbar
from pegbar import blender

from .cases import RefusedError, pick

PATH = '["value"]'

_KEY_FIELDS = (
    *("frame", "value", "interpolation", "left", "right"),
    *("easing", "back", "amplitude", "period"),
)


def replay(client, name, curve, frames):
    """Creates the Animation `name` from a curve, and returns its value at each frame."""
    _refuse_blenders_fault(curve, frames)
    with client.edit() as edit:
        create_animation(edit, name)
        convert(curve).write(edit, name, PATH)
    return client.evaluate(name, frames, format="property_values")[PATH][:, 0].tolist()


def create_animation(edit, name, skeleton=None):
    """Creates an Animation with one slot and one layer, and returns its id."""
    animation = edit.create_animation(name)
    edit.create_slot(animation, skeleton=skeleton)
    edit.create_layer(animation, "Base")
    return animation


def convert(curve):
    """The `blender.Curve`, with the handles that Blender ended up with as free ones."""
    return blender.Curve(
        keys=[blender.Key(**pick(key, _KEY_FIELDS)) for key in curve.get("keys", ())],
        modifiers=[_modifier(each) for each in curve.get("modifiers", ())],
        **pick(curve, ("samples", "extrapolation", "smoothing", "value_kind")),
    )


def _modifier(source):
    shared = {
        "mute": source.get("muted", False),
        "influence": source.get("influence", 1),
        "range": pegbar.ModifierRange(**source["range"]) if source.get("range") else None,
    }
    if source["type"] == "CYCLES":
        modes = source["mode_before"].lower(), source["mode_after"].lower()
        return pegbar.Cycles(*modes, source["cycles_before"], source["cycles_after"], **shared)
    if source["type"] == "STEPPED":
        fields = ("step", "offset", "start", "end")
        return pegbar.Stepped(*(source[field] for field in fields), **shared)
    if source["type"] == "LIMITS":
        fields = ("min_frame", "max_frame", "min_value", "max_value")
        return pegbar.Limits(*(source[field] for field in fields), **shared)
    raise RefusedError(f"Pegbar has no {source['type']} modifier")


def _refuse_blenders_fault(curve, frames):
    if "samples" not in curve:
        return
    first, end = curve["samples"][0][0], min(curve["samples"][-1][0], 0)
    # A modifier may send any frame there.
    if first < end and (curve.get("modifiers") or any(first < t < end and t % 1 for t in frames)):
        raise RefusedError(
            "Blender reads a sampled curve a frame ahead at negative sub-frames, "
            "where Pegbar interpolates normally"
        )
