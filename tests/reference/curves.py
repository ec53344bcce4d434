"""Blender's F-curves as channels."""

import pegbar

from .cases import RefusedError

PATH = '["value"]'

_SMOOTHING = {"NONE": "none", "CONT_ACCEL": "continuous_acceleration"}


def replay(client, name, curve, frames):
    """Creates the Animation `name` from a curve, and returns its value at each frame."""
    _refuse_blenders_fault(curve, frames)
    with client.edit() as edit:
        create_animation(edit, name)
        write(edit, name, PATH, curve)
    return client.evaluate(name, frames, format="property_values")[PATH][:, 0].tolist()


def create_animation(edit, name, skeleton=None):
    """Creates an Animation with one slot and one layer, and returns its id."""
    animation = edit.create_animation(name)
    edit.create_slot(animation, skeleton=skeleton)
    edit.create_layer(animation, "Base")
    return animation


def write(edit, animation, path, curve):
    """Keys a curve, with the handles that Blender ended up with as free ones."""
    chosen = settings(curve)
    if "samples" in curve:
        frames, values = zip(*curve["samples"])
        edit.set_samples(animation, path, frames[0], values)
        chosen["extrapolation"] = "constant"  # Blender never extrapolates samples.
    else:
        columns = key_columns(curve["keys"], "left", "right")
        if curve.get("value_kind") == "DISCRETE":
            columns["interpolations"] = chosen["extrapolation"] = "constant"
        edit.set_keys(animation, path, left_types="free", right_types="free", **columns)
    edit.update_channels(animation, path, **chosen)


def settings(curve):
    """The arguments of `update_channels`."""
    return {
        "extrapolation": curve.get("extrapolation", "CONSTANT").lower(),
        "smoothing": _SMOOTHING[curve.get("smoothing", "CONT_ACCEL")],
        "modifiers": [_modifier(each) for each in curve.get("modifiers", ())],
        "round_to_integer": curve.get("value_kind", "FLOAT") != "FLOAT",
    }


def key_columns(keys, left, right):
    """The arguments of `set_keys`, with the handles from the fields named `left` and `right`."""
    return {
        "frames": [key["frame"] for key in keys],
        "values": [key["value"] for key in keys],
        "interpolations": [key["interpolation"].lower() for key in keys],
        "easings": [key.get("easing", "AUTO").removeprefix("EASE_").lower() for key in keys],
        "backs": [key.get("back", 1.70158) for key in keys],
        "amplitudes": [key.get("amplitude", 0.8) for key in keys],
        "periods": [key.get("period", 4.1) for key in keys],
        "left_handles": [_offset(key, left) for key in keys],
        "right_handles": [_offset(key, right) for key in keys],
    }


def _offset(key, side):
    """A handle that evaluation does not need may be absent."""
    frame, value = key.get(side) or (key["frame"], key["value"])
    return frame - key["frame"], value - key["value"]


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
