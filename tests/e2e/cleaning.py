"""Small Animations for the tests of the cleaning tools and the checks."""

import numpy as np

import pegbar


def bone(joint, member="rotation_euler"):
    return f'pose.bones["{joint}"].{member}'


def make(client, name, curves, *, joints=None, rate=24, **columns):
    """An Animation of {path: (frames, values)}, in metres. The keys are linear by default."""
    with client.edit() as edit:
        edit.create_animation(name, rate=rate)
        skeleton = joints and edit.create_skeleton(f"{name} rig", joints, meters_per_unit=1)
        edit.create_slot(name, "Body", skeleton=skeleton)
        edit.create_layer(name, "Base")
        for path, (frames, values) in curves.items():
            edit.set_keys(name, path, frames, values, **{"interpolations": "linear", **columns})


def arm(length=0.8, scale=1):
    return [
        pegbar.Joint("shoulder", scale=[scale] * 3, rotation_mode="xyz"),
        pegbar.Joint("hand", 0, location=(length, 0, 0), rotation_mode="xyz"),
    ]


def values(reader, animation, path, frames):
    """[frame, component]."""
    return np.asarray(reader.evaluate(animation, frames, format="property_values")[path], float)


def stored_numbers(client, animation, layer=""):
    """Keys times components."""
    return sum(c.key_count * c.width for c in client.list_channels(animation, layer=layer))
