"""Stacks and orders of work in which a key, an event or a frame could be lost unnoticed."""

import pytest

import pegbar
from layers.scenes import (
    X,
    add_layer,
    change,
    create_clip,
    create_source,
    create_stage,
    positions,
    shown_names,
    xs,
)
from pegbar import Joint, joint_path


def create_zigzag(edit, name):
    create_source(edit, name, {X: {0: 0, 1: 1, 2: 0}})
    edit.update_channels(name, modifiers=[pegbar.Cycles()])


def test_a_merge_keeps_the_far_end_of_a_strip_that_has_no_start(client):
    create_stage(client)
    change(client, "create_strip", "Top", source="ramp", end=5000, fit=False)
    change(client, "merge_layers")
    assert xs(client, [5, 4000, 6000]) == [5, 10, -1]


def test_a_merge_keeps_the_events_that_its_strips_played(client):
    create_stage(client)
    with client.edit() as edit:
        edit.create_event("ramp", "step", 5)
        edit.create_strip("clip", "Top", source="ramp", start=20, repeat=2)
    change(client, "merge_layers")
    assert [each.frame for each in client.find_events("clip", 0, 50)] == [25, 35]


def test_a_merge_warns_of_a_player_with_another_rotation_mode(client):
    create_stage(client)
    with client.edit() as edit:
        edit.create_object("prop", animation="clip", rotation_mode="zyx")
    (warning,) = change(client, "merge_layers").warnings
    assert 'object "prop"' in warning


def test_a_bake_whose_step_is_a_multiple_of_a_cycle_keeps_every_repeat(client):
    with client.edit() as edit:
        create_zigzag(edit, "clip")
    change(client, "bake", to_animation="baked", range=(0, 80), step=8)
    assert xs(client, [1, 41, 42], "baked") == [1, 1, 0]


def test_motion_as_fast_as_a_jump_is_baked(client):
    with client.edit() as edit:
        create_zigzag(edit, "zigzag")
        create_clip(edit)
        add_layer(edit, "Top")
        edit.create_strip("clip", "Top", source="zigzag", speed=2000, fit=False)
    result = change(client, "bake", range=(0, 20), step=20)
    assert result.results[0].key_count == 40_001


def test_a_transform_is_refused_if_one_of_its_paths_would_be_too_long(client):
    create_stage(client)
    with pytest.raises(pegbar.LimitExceededError, match="too long"):
        change(client, "set_keys", "a" * 4078 + ".rotation_euler", 0, (1, 0, 0), layer="Top")


def test_a_child_that_a_key_chooses_stays_until_the_key_goes(client):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Takes", child_mode="choice")
        add_layer(edit, "One", {X: 1}, parent="Takes")
        add_layer(edit, "Two", {X: 2}, parent="Takes")
        edit.set_keys("clip", "layer.choice", [0, 10], ["One", "Two"], layer="Takes")
    with pytest.raises(pegbar.InUseError, match=r"layer\.choice"):
        change(client, "delete_layer", "Two")
    change(client, "delete_keys", "layer.choice", range=(10, 10))
    change(client, "delete_layer", "Two")
    assert xs(client, 10) == [1]


def test_a_key_after_a_cut_conflicts_with_the_split_and_one_before_it_does_not(client, other):
    create_stage(client)
    with client.edit() as edit:
        edit.create_strip("clip", "Top", "keys", start=0, end=20)
        edit.set_keys("clip", X, [0, 20], [0, 20], strip="keys")
    change(other, "split_strip", "keys", 10)

    def key_at(frame):
        with client.edit(base_revision=edit.result.revision) as late:
            late.set_keys("clip", X, frame, 99, strip="keys")

    with pytest.raises(pegbar.ConflictError):
        key_at(15)
    key_at(5)
    assert xs(client, 5) == [99]


def test_an_undo_never_leaves_a_layer_without_a_strip(client, other):
    create_stage(client)
    (first,) = client.list_strips("clip", layer="Top")
    change(client, "create_strip", "Top", start=0, end=5)
    change(other, "delete_strip", first.id)
    client.undo()
    change(client, "set_keys", X, 0, 3, layer="Top")
    assert xs(client, 50) == [3]


def test_a_layer_in_a_split_meta_strip_is_keyed_in_either_half(client):
    create_stage(client)
    with client.edit() as edit:
        edit.create_strip("clip", "Top", "meta", type="meta", start=30, end=50)
        add_layer(edit, "Inner", {X: 3}, parent="meta")
        edit.split_strip("clip", "meta", 40)
    change(client, "key_visible", 35, {X: 7}, layer="Inner")
    change(client, "key_visible", 45, {X: 9}, layer="Inner")
    assert xs(client, [35, 45]) == [7, 9]


@pytest.mark.parametrize("joint", ["clip:hips", "hero:hips"])
def test_a_player_is_keyed_by_either_name_of_its_joint(client, joint):
    stored = joint_path("clip:hips", X)
    with client.edit() as edit:
        edit.create_skeleton("captured", [Joint("clip:hips", None)])
        edit.create_skeleton("rigged", [Joint("hero:hips", None)])
        create_source(edit, "clip", {stored: {0: 0, 10: 10}}, skeleton="captured")
        edit.create_object("hero", skeleton="rigged", animation="clip")
    change(client, "key_visible", 5, {joint_path(joint, X): 77}, player="hero")
    assert xs(client, [0, 5, 10], "hero") == [0, 77, 10]
    assert [channel.path for channel in client.list_channels("clip")] == [stored]


def test_keying_a_name_again_sees_that_it_now_means_another_material(client):
    create_stage(client)
    with client.edit() as edit:
        edit.create_material("skin")
        newer = edit.create_material("newer")
        edit.set_keys("clip", "active_material", 0, "skin", layer="Base")

    def key_skin():
        values = {"active_material": "skin"}
        return change(client, "key_visible", 3, values, layer="Base", only_if_changed=True)

    assert key_skin().results[0].key_count == 0
    with client.edit() as edit:
        edit.update_data_block("skin", name="older")
        edit.update_data_block("newer", name="skin")
    key_skin()
    assert shown_names(client, "active_material", 3) == [newer]


def test_a_new_speed_after_a_cut_goes_on_from_the_same_frame(client):
    create_stage(client)
    with client.edit() as edit:
        edit.create_strip("clip", "Top", "slow", source="ramp", start=20)
        edit.split_strip("clip", "slow", 24, "fast")
        edit.update_strip("clip", "fast", speed=2)
    assert xs(client, [23, 24, 25, 27, 27.5]) == [3, 4, 6, 10, -1]


def test_travel_finds_the_joint_that_moves_beneath_an_unkeyed_root(client):
    with client.edit() as edit:
        edit.create_skeleton("wrapped", [Joint("scene", None), Joint("hips", 0)])
        create_source(edit, "walk", {joint_path("hips", X): {0: 0, 10: 10}}, skeleton="wrapped")
        create_clip(edit, skeleton="wrapped")
        add_layer(edit, "Top")
        travel = pegbar.Placement(travel=True)
        edit.create_strip("clip", "Top", source="walk", repeat=3, placement=travel)
    assert positions(client, 25, target="hips") == [[25, 0, 0]]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"path_map": {"LeftArm": "RightArm"}}, "has no channel"),
        ({"source_range": (500, 900)}, "run from 0 to 10"),
        ({"reference_pose": 3}, "not Combine"),
    ],
)
def test_a_setting_without_effect_gets_a_warning(client, settings, words):
    create_stage(client)
    (warning,) = change(client, "create_strip", "Top", source="ramp", **settings).warnings
    assert words in warning


def test_a_lone_strip_shows_its_discrete_value_from_exactly_half_its_fade(client):
    create_stage(client)
    with client.edit() as edit:
        edit.set_keys("clip", '["mood"]', 0, "calm", layer="Base")
        edit.create_strip("clip", "Top", "glad", start=0, end=20, fade_in=8)
        edit.set_keys("clip", '["mood"]', 0, "glad", strip="glad")
    assert shown_names(client, '["mood"]', [3.99, 4]) == ["calm", "glad"]


def test_fades_just_short_of_one_leave_a_little_of_what_is_beneath(client):
    create_stage(client)
    with client.edit() as edit:
        for name, fade in (("one", 0.5), ("two", 0.495)):
            edit.create_strip("clip", "Top", name, start=0, end=20)
            edit.set_keys("clip", X, 0, 9, strip=name)
            edit.set_keys("clip", "strip.fade", 0, fade, strip=name)
    assert xs(client, 10) == [8.95]
