"""Small Animations, all called "clip", shared by these tests."""

import re

import numpy as np

from pegbar import Joint, joint_path

X, Y = "location[0]", "location[1]"
JOINTS = {"hips": None, "spine": 0, "hand.L": 1, "hand.R": 1, "leg.L": 0}


def create_clip(edit, name="clip", skeleton=None):
    """An Animation with one slot and no layers."""
    edit.create_animation(name)
    edit.create_slot(name, skeleton=skeleton)


def add_layer(edit, name, values=None, **settings):
    """A layer with a constant value at each path of `values`."""
    layer = edit.create_layer("clip", name, **settings)
    for path, value in (values or {}).items():
        edit.set_keys("clip", path, 0, value, layer=layer)
    return layer


def create_source(edit, name, curves, skeleton=None, **settings):
    """An Animation with one layer, "Base", of linear keys given as {path: {frame: value}}."""
    edit.create_animation(name, **settings)
    edit.create_slot(name, skeleton=skeleton)
    edit.create_layer(name, "Base")
    for path, keys in curves.items():
        edit.set_keys(name, path, list(keys), list(keys.values()), interpolations="linear")


def create_stage(client):
    """In "ramp", x = frame from 0 to 10. In "clip", "Base" has x = -1 and "Top" is empty."""
    with client.edit() as edit:
        create_source(edit, "ramp", {X: {0: 0, 10: 10}})
        create_clip(edit)
        add_layer(edit, "Base", {X: -1})
        add_layer(edit, "Top")
    return edit.result.revision


def create_ramp(client):
    """The layer "Base" has linear keys of x = frame on frames 0, 10 and 20."""
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base")
        edit.set_keys("clip", X, [0, 10, 20], [0, 10, 20], interpolations="linear")
    return edit.result.revision


def create_figure(edit, x):
    """The layer "Base" gives each of `JOINTS` this local x."""
    skeleton = edit.create_skeleton("figure", [Joint(*each) for each in JOINTS.items()])
    create_clip(edit, skeleton=skeleton)
    add_layer(edit, "Base", every_joint(x))


def create_board(client):
    """Three averaged children: one bounces y, one swings x, and one is empty and turned down."""
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Board", child_mode="average")
        for name, path, values in [("Bounce", Y, [0, 10, 0]), ("Swing", X, [10, 0, 10])]:
            add_layer(edit, name, parent="Board")
            edit.set_keys("clip", path, [0, 15, 30], values, layer=name)
        add_layer(edit, "Spare", parent="Board", influence=0)


def every_joint(x):
    return {joint_path(joint, X): x for joint in JOINTS}


def change(client, method, *arguments, **settings):
    """Commits one edit of "clip", and returns the result."""
    edit = client.edit()
    getattr(edit, method)("clip", *arguments, **settings)
    return edit.commit()


def call(method, *arguments, **settings):
    """One edit of "clip", to be added to a batch."""
    return lambda edit: getattr(edit, method)("clip", *arguments, **settings)


def strip_named(reader, name, animation="clip"):
    (strip,) = (each for each in reader.list_strips(animation) if each.name == name)
    return strip


def shown(reader, path, frames, subject="clip"):
    """A property's value at each frame: a number, or a list of components."""
    values = reader.evaluate(subject, frames, format="property_values")[path]
    return rounded(values[:, 0] if values.shape[1] == 1 else values)


def shown_names(reader, path, frames, subject="clip"):
    return reader.evaluate(subject, frames, format="property_values").names(path)


def positions(reader, frames, subject="clip", target=None):
    """The world position of one target, or of the first, at each frame."""
    poses = reader.evaluate(subject, frames, format="world_positions")
    return rounded(poses[target or poses.targets[0]])


def rounded(numbers):
    return np.asarray(numbers, float).round(4).tolist()


def xs(reader, frames, subject="clip", **view):
    """The first target's x at each frame."""
    poses = reader.evaluate(subject, frames, format="world_positions", **view)
    return rounded(poses.values[:, 0, 0])


def joint_xs(reader):
    """The local x of each of `JOINTS`."""
    return rounded(reader.evaluate("clip", 0, format="local_transforms").values[0, :, 0])


def points(reader, animation="clip", path=X, **place):
    """An F-curve's keys, as {frame: value}."""
    keys = reader.get_keys(animation, path, **place)
    return dict(zip(keys.frames.tolist(), rounded(keys.values[:, 0])))


def tree(reader):
    """Each layer in order, as "name" or "parent/name"."""
    layers = list(reader.list_layers("clip"))
    prefixes = {"": "", **{layer.id: f"{layer.name}/" for layer in layers}}
    return [prefixes[layer.parent] + layer.name for layer in layers]


def cells(lines):
    """The cells of each line that the command printed."""
    return [re.split(r"  +", line) for line in lines]
