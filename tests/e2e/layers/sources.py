"""Small clips, and shots that play them in strips."""

import numpy as np

from layers.scenes import X


def create_source(edit, name, curves, **settings):
    """An Animation with the layer "Base" and linear keys, from {path: {frame: value}}."""
    skeleton = settings.pop("skeleton", None)
    create_shot(edit, name, skeleton, **settings)
    for path, keys in curves.items():
        edit.set_keys(name, path, [*keys], [*keys.values()], interpolations="linear")


def create_shot(edit, name="clip", skeleton=None, **settings):
    """An Animation with one slot and the empty layer "Base"."""
    edit.create_animation(name, **settings)
    edit.create_slot(name, skeleton=skeleton)
    edit.create_layer(name, "Base")


def constant(value, path=X):
    return {path: {0: value}}


def yaw(degrees):
    """A turn about Y, as (w, x, y, z)."""
    return np.cos(np.radians(degrees) / 2), 0, np.sin(np.radians(degrees) / 2), 0
