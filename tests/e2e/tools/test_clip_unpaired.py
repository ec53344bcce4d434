"""What mirroring and retargeting do with joints, channels and events that have no plain pair."""

import pytest

import pegbar
from motions import run
from pegbar.demo import create_demo
from pegbar.paths import joint_path
from tools.figures import create_clip, create_figure, places_of


def test_only_children_of_a_pair_are_a_pair_whatever_their_names(client):
    joints = [pegbar.Joint("body")]
    for name, parent, x in [("fin.L", 0, 1), ("fin.R", 0, -1), ("Bone", 1, 1), ("Bone.001", 2, -1)]:
        joints.append(pegbar.Joint(name, parent, (x, 0, 0)))
    with client.edit() as edit:
        edit.create_skeleton("fish", joints)
    create_clip(client, "swim", "fish", {("Bone", "location"): ([0, 4], [(1, 0, 0), (2, 1, 3)])})
    _, warnings = run(client, "mirror", "swim")
    places = places_of(client, "swim", [4])
    assert not warnings
    assert places["Bone.001"][0] == pytest.approx([-3, 1, 3])
    assert places["Bone"][0] == pytest.approx([2, 0, 0])


def test_a_control_that_is_no_joint_is_not_mirrored_and_is_named(client):
    create_figure(client, "rigify")
    control = joint_path("hand_ik.L", "location")
    create_clip(client, "reach", "rigify", {control: ([0, 4], [(0, 0, 0), (1, 2, 3)])})
    _, warnings = run(client, "mirror", "reach", to_animation="image")
    (warning,) = [each for each in warnings if "were not mirrored" in each]
    assert "hand_ik.L" in warning
    assert client.evaluate("image", 4, format="property_values")[control].tolist() == [[1, 2, 3]]


def test_mirroring_a_shot_swaps_its_own_events_and_warns_of_those_of_its_sources(client):
    create_demo(client)
    with client.edit() as edit:
        edit.create_event("wave", "raise", 1, payload="hand.R")
        edit.create_animation("shot", rate=30)
        edit.create_layer("shot", "Base")
        edit.create_strip("shot", "Base", source="wave", start=0)
        edit.create_event("shot", "look", 2, payload="left")
    _, (warning,) = run(client, "mirror", "shot")
    assert "keep their sides" in warning
    assert [each.payload for each in client.list_events("wave")] == ["hand.R"]
    assert [each.payload for each in client.list_events("shot")] == ["right"]


def test_properties_of_joints_without_a_pair_are_left_out_and_named(client):
    create_figure(client, "rigify")
    create_figure(client, "unreal")
    joints = ("hand.L", "heel.02.L", "hand_ik.L")
    keys = {joint_path(joint) + '["grip"]': ([0, 4], [0, 1]) for joint in joints}
    create_clip(client, "a", "rigify", keys)
    _, (warning,) = run(client, "retarget", "a", "unreal", to_animation="b")
    assert "have no pair" in warning
    assert [joint in warning for joint in joints] == [False, True, True]
    paths = [each.path for each in client.list_channels("b") if "grip" in each.path]
    assert paths == [joint_path("hand_l") + '["grip"]']
