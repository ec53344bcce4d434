"""Faults of root motion that users of other animation software have met."""

import numpy as np
import pytest

from layers.sources import create_shot, create_source, yaw
from pegbar import Joint, Placement, joint_path

LOCATION = joint_path("root", "location")
ROTATIONS = {
    "quaternion": lambda degrees: (joint_path("root", "rotation_quaternion"), yaw(degrees)),
    "euler": lambda degrees: (joint_path("root", "rotation_euler"), (0, np.radians(degrees), 0)),
}


def play(client, frames, move, headings, writing, **strip):
    """The root's positions in a strip of a clip in which it moves and turns over 30 frames."""
    (path, first), (_, last) = map(ROTATIONS[writing], headings)
    curves = {LOCATION: {0: (0, 0, 0), 30: move}, path: {0: first, 30: last}}
    with client.edit() as edit:
        skeleton = edit.create_skeleton("figure", [Joint("root", None)], up_axis="y")
        create_source(edit, "cycle", curves, skeleton=skeleton)
        create_shot(edit, skeleton=skeleton)
        edit.create_strip("clip", "Base", source="cycle", start=0, **strip)
    return client.evaluate("clip", frames, format="world_positions")["root"]


@pytest.mark.parametrize("writing", ROTATIONS)
def test_travel_follows_the_turns_so_far(client, writing):
    strip = {"repeat": 4, "placement": Placement(travel=True)}
    positions = play(client, [30, 60, 90, 120], (0, 0, 1), (0, 90), writing, **strip)
    np.testing.assert_allclose(positions, [(0, 0, 1), (1, 0, 1), (1, 0, 0), (0, 0, 0)], atol=1e-5)


@pytest.mark.parametrize("writing", ROTATIONS)
def test_an_off_axis_capture_walks_forward_and_not_sideways(client, writing):
    placement = Placement(from_origin=True)
    positions = play(client, [0, 30], (-2, 0, 0), (-90, -90), writing, placement=placement)
    np.testing.assert_allclose(positions, [(0, 0, 0), (0, 0, 2)], atol=1e-5)


def test_the_root_does_not_snap_back_at_the_wrap(client):
    strip = {"loop": True, "placement": Placement(travel=True)}
    positions = play(client, range(28, 34), (0, 0, 1.2), (0, 0), "quaternion", **strip)
    np.testing.assert_allclose(np.diff(positions[:, 2]), 0.04, atol=1e-6)
    np.testing.assert_allclose(positions[-1] - positions[0], (0, 0, 0.2), atol=1e-6)


@pytest.mark.parametrize("wrapped", [False, True])
def test_the_figure_is_placed_and_not_a_camera_listed_before_it(client, wrapped):
    above = [Joint("wrapper", None)] if wrapped else []
    root = Joint("root", 1 if wrapped else None)
    joints = [Joint("camera", None), *above, root, Joint("head", 1 + wrapped)]
    curves = {
        joint_path("camera", "location"): {0: (7, 0, 0), 30: (7, 0, 0)},
        LOCATION: {0: (0, 0, 0), 30: (0, 0, 1)},
    }
    with client.edit() as edit:
        skeleton = edit.create_skeleton("figure", joints, up_axis="y")
        create_source(edit, "cycle", curves, skeleton=skeleton)
        create_shot(edit, skeleton=skeleton)
        walk, moved = Placement(travel=True), Placement(location=(5, 0, 0))
        edit.create_strip("clip", "Base", source="cycle", start=0, repeat=2, placement=walk)
        edit.create_strip("clip", "Base", source="cycle", start=100, placement=moved)
    poses = client.evaluate("clip", [45, 100], format="world_positions")
    np.testing.assert_allclose(poses["head"], [(0, 0, 1.5), (5, 0, 0)], atol=1e-5)
    np.testing.assert_allclose(poses["camera"], [(7, 0, 0)] * 2, atol=1e-5)
