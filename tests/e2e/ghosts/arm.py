"""A small shot whose numbers can be worked out by hand, for the tests of the client and command."""

import math

import pegbar

ROOT_X = pegbar.joint_path("root", "location[0]")
ELBOW = pegbar.joint_path("elbow", "rotation_euler")
MOOD = '["mood"]'


def create_arm(client, meters_per_unit=1):
    """The Animation "shot", at 10 frames a second. Returns the revision.

    "root" is at x = frame from 0 to 40, with an extreme on 20. "elbow" is 1 above it, and "hand" 1
    above that. The mood turns from calm to glad on 20.
    """
    joints = [
        pegbar.Joint("root"),
        pegbar.Joint("elbow", 0, (0, 1, 0), rotation_mode="xyz"),
        pegbar.Joint("hand", 1, (0, 1, 0), tip=(0, 0.5, 0)),
    ]
    with client.edit("Block the shot") as edit:
        skeleton = edit.create_skeleton("arm", joints, meters_per_unit=meters_per_unit)
        edit.create_animation("shot", rate=10)
        edit.create_slot("shot", "Arm", skeleton=skeleton)
        edit.create_layer("shot", "Base")
        frames, types = [0, 10, 20, 30, 40], ["key", "key", "extreme", "key", "key"]
        edit.set_keys("shot", ROOT_X, frames, frames, interpolations="linear", types=types)
        edit.set_keys("shot", MOOD, [0, 20], ["calm", "glad"])
    return edit.result.revision


def bend(client):
    """An edit with the layer "Bend", which turns the elbow a quarter on frame 20 and back by 30."""
    edit = client.edit("Bend the elbow")
    edit.create_layer("shot", "Bend", mix_mode="combine")
    angles = [(0, 0, 0), (0, 0, math.pi / 2), (0, 0, 0)]
    edit.set_keys("shot", ELBOW, [10, 20, 30], angles, layer="Bend", interpolations="linear")
    return edit


def move_root(client, frame, x):
    """An edit of one key."""
    edit = client.edit(f"Move the root to {x}")
    edit.set_keys("shot", ROOT_X, frame, x, layer="Base", interpolations="linear")
    return edit


def create_scene(client, plays="shot", **settings):
    """The Scene "one", with the Objects "hero", which plays the shot, and "prop"."""
    with client.edit("Set the scene") as edit:
        hero = edit.create_object("hero", skeleton="arm", animation=plays)
        prop = edit.create_object("prop", properties={"location": (7, 0, 0)})
        cast = edit.create_collection("cast", [hero, prop])
        edit.create_scene("one", cast, rate=10, range=(0, 40), **settings)
