"""Blender's NLA stacks as Objects that play an Animation."""

from pegbar import blender

from . import curves
from .cases import pick

_STRIP_FIELDS = (
    *("type", "start", "end", "extrapolation", "reverse", "muted"),
    *("action_start", "action_end", "scale", "repeat", "time_cyclic"),
    *("blend_mode", "blend_in", "blend_out", "influence"),
)


def replay(client, name, static, actions, tracks, active_action, frames):
    """Creates data-blocks called `name`, and returns each property's value at each frame."""
    with client.edit() as edit:
        subject, _ = create(edit, name, static, convert(actions, tracks, active_action))
    return read(client, subject, static, frames)


def create(edit, name, static, stack):
    """Returns the id of an Object that plays the stack, and those of its layers."""
    animation = edit.create_animation(name)
    edit.create_slot(animation)
    layers = blender.add_stack(edit, animation, stack)
    return edit.create_object(name, animation=animation, properties=static), layers


def read(reader, subject, paths, frames):
    """The values of properties, as {path: [frame][component]}. One without keys is as stored."""
    poses = reader.evaluate(subject, frames, format="property_values")
    stored = reader.get_data_block(subject).properties
    return {
        path: poses[path].tolist() if path in poses.targets else [stored[path]] * len(frames)
        for path in paths
    }


def convert(actions, tracks, active_action):
    """The `blender.Stack` for those fields of a case."""
    actions = [_action(f"Action {number}", each) for number, each in enumerate(actions)]
    if active_action:
        settings = {**active_action, "action": actions[active_action["action"]]}
        active_action = blender.ActiveAction(**settings)
    converted = [
        blender.Track(
            f"Track {number}",
            _strips(f"Strip {number}", track["strips"], actions),
            **pick(track, ("muted", "solo")),
        )
        for number, track in enumerate(tracks)
    ]
    return blender.Stack(converted, active_action)


def _action(name, channels):
    converted = [blender.Channel(c["path"], c["index"], curves.convert(c)) for c in channels]
    return blender.Action(name, converted)


def _strips(prefix, strips, actions):
    return [_strip(f"{prefix}.{number}", each, actions) for number, each in enumerate(strips)]


def _strip(name, strip, actions):
    fields = pick(strip, _STRIP_FIELDS)
    if "action" in strip:
        fields["action"] = actions[strip["action"]]
    if "influence_curve" in strip:
        fields["influence"] = curves.convert(strip["influence_curve"])
    if "time_curve" in strip:
        fields["time_curve"] = curves.convert(strip["time_curve"])
    return blender.Strip(name, strips=_strips(name, strip.get("strips", ()), actions), **fields)
