"""A placement of the slot's own transform, where the slot has a skeleton."""

import numpy as np
import pytest

from layers.sources import create_shot, create_source, yaw
from pegbar import Joint, PegbarError, Placement


@pytest.fixture(autouse=True)
def shot(client):
    """In "turn", the own transform goes one unit and turns a quarter, over 30 frames."""
    curves = {
        "location": {0: (0, 0, 0), 30: (0, 0, 1)},
        "rotation_quaternion": {0: yaw(0), 30: yaw(90)},
    }
    with client.edit() as edit:
        joints = [Joint("hips", None, location=(0, 1, 0))]
        skeleton = edit.create_skeleton("figure", joints, up_axis="y")
        create_source(edit, "turn", curves, skeleton=skeleton)
        create_shot(edit, skeleton=skeleton)


def play(client, start=0, **strip):
    with client.edit() as edit:
        edit.create_strip("clip", "Base", source="turn", start=start, **strip)


def hips_at(client, frames):
    return client.evaluate("clip", frames, format="world_positions")["hips"]


def test_it_travels_and_turns_from_repeat_to_repeat(client):
    play(client, repeat=4, placement=Placement(travel=True, own_transform=True))
    square = [(0, 1, 1), (1, 1, 1), (1, 1, 0), (0, 1, 0)]
    np.testing.assert_allclose(hips_at(client, [30, 60, 90, 120]), square, atol=1e-5)


def test_a_heading_turns_its_way(client):
    play(client, placement=Placement(location=(5, 0, 0), heading=np.pi / 2, own_transform=True))
    np.testing.assert_allclose(hips_at(client, [0, 30]), [(5, 1, 0), (6, 1, 0)], atol=1e-5)


def test_a_joint_beside_it_is_refused(client):
    with pytest.raises(PegbarError, match="not both"):
        play(client, placement=Placement(joint="hips", own_transform=True))


def test_a_matched_strip_goes_on_where_the_last_one_faced(client):
    play(client, name="first")
    play(client, start=30, name="second")
    with client.edit() as edit:
        edit.match_strip("clip", "second")
    np.testing.assert_allclose(hips_at(client, [45, 60]), [(0.5, 1, 1), (1, 1, 1)], atol=1e-5)
