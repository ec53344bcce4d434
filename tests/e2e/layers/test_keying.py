"""Keying the visible value, merging and baking."""

import math

import numpy as np
import pytest

import pegbar
from layers.scenes import (
    X,
    Y,
    add_layer,
    call,
    change,
    create_clip,
    create_stage,
    points,
    shown,
    shown_names,
    tree,
    xs,
)
from pegbar import Range, Selector

FRAMES = Range(-5, 45, 0.25)


@pytest.fixture
def stack(client):
    """X is 10 in "Base", "Edit" combines at half influence, and "Above" adds 1."""
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", {X: 10, Y: 2})
        add_layer(edit, "Edit", mix_mode="combine", influence=0.5)
        add_layer(edit, "Above", {X: 1}, mix_mode="add")
    return client


@pytest.fixture
def shot(client):
    """A repeated, fading strip between a constant and a Bézier curve that is added."""
    create_stage(client)
    with client.edit() as edit:
        edit.create_strip("clip", "Top", source="ramp", start=10, speed=0.8, fade_in=3, fade_out=3)
        add_layer(edit, "Wobble", mix_mode="combine")
        edit.set_keys("clip", X, [0, 3, 40], [0, 5, 0], layer="Wobble")
        edit.create_event("ramp", "step", 4)
    return client


def key_visible(client, frame, values=None, layer="Edit", **options):
    return change(client, "key_visible", frame, values, layer=layer, **options).results[0].key_count


@pytest.mark.parametrize(
    ("mode", "stored"),
    [("combine", 4), ("replace", 14), ("add", 4), ("subtract", -4), ("multiply", 1.4)],
)
def test_the_stored_value_is_solved_through_the_stack(stack, mode, stored):
    change(stack, "update_layer", "Edit", mix_mode=mode)
    assert key_visible(stack, 5, {X: 13}, interpolation="linear", type="breakdown") == 1
    assert (points(stack, layer="Edit"), xs(stack, 5)) == ({5: stored}, [13])
    keys = stack.get_keys("clip", X, layer="Edit")
    assert (keys.interpolations[0], keys.types[0]) == ("linear", "breakdown")


def test_the_key_lands_on_the_strips_own_frame(stack):
    with stack.edit() as edit:
        edit.create_key_group("clip", "group")
        edit.set_keys("clip", X, [0, 10], [0, 0], strip="group")
        edit.create_strip("clip", "Edit", "s", reference="group", start=100, speed=2, repeat=2)
    key_visible(stack, 107, {X: 13}, strip="s")
    assert points(stack, strip="group") == {0: 0, 4: 4, 10: 0}
    assert xs(stack, [102, 107]) == [13, 13]


def test_a_rotation_and_a_name_are_keyed_as_seen(stack):
    change(stack, "set_keys", "rotation_euler", 0, (0, 0, 0.5), layer="Base")
    key_visible(stack, 0, {"rotation_euler": (0, 0, 1), '["mood"]': "glad"})
    assert shown(stack, "rotation_euler", 0) == [[0, 0, 1]]
    assert points(stack, path="rotation_euler[2]", layer="Edit") == {0: 1}
    assert shown_names(stack, '["mood"]', 0) == ["glad"]


def test_a_set_is_keyed_as_it_shows_and_zero_keys_change_nothing(stack):
    with stack.edit() as edit:
        edit.create_channel_set("clip", "sideways", X)
        edit.set_keys("clip", X, [0, 10], [0, 8], layer="Edit", interpolations="linear")
    assert key_visible(stack, 5, channels=Selector(sets="sideways")) == 1
    assert key_visible(stack, 20, channels=X, zero=True) == 1
    assert points(stack, layer="Edit") == {0: 0, 5: 4, 10: 8, 20: 0}
    change(stack, "create_layer", "Cover")
    key_visible(stack, 10, {X: None}, layer="Cover", zero=True)
    assert points(stack, layer="Cover") == {10: 15}


def test_auto_key_passes_over_the_unchanged_and_the_unkeyed(stack):
    assert key_visible(stack, 0, {X: 13, Y: 2}, only_if_changed=True) == 1
    assert key_visible(stack, 9, {X: 14, Y: 7}, only_existing=True) == 1
    assert [channel.path for channel in stack.list_channels("clip", layer="Edit")] == [X]
    assert points(stack, layer="Edit") == {0: 4, 9: 6}


def test_a_players_stored_values_are_the_rest(stack):
    with stack.edit() as edit:
        edit.create_object("hero", animation="clip", properties={"location": (0, 0, 3)})
    key_visible(stack, 0, {"location[2]": 4}, player="hero")
    assert points(stack, path="location[2]", layer="Edit") == {0: 2}


@pytest.mark.parametrize(
    ("obstacle", "cause"),
    [
        (call("update_layer", "Edit", mute=True), "muted"),
        (call("update_layer", "Edit", influence=0), "influence"),
        (call("update_layer", "Edit", mask=Selector(Y)), "mask"),
        (call("update_layer", "Above", mix_mode="replace"), "Above"),
    ],
)
def test_what_no_key_can_show_is_refused_with_the_reason(stack, obstacle, cause):
    edit = stack.edit()
    obstacle(edit)
    edit.key_visible("clip", 0, {X: 13}, layer="Edit")
    with pytest.raises(pegbar.UnsolvableError, match=cause):
        edit.commit()
    assert stack.revision() == 1


def test_a_rotation_out_of_reach_or_a_frame_off_the_strip_is_refused(stack):
    change(stack, "update_layer", "Edit", influence=0.1)
    with pytest.raises(pegbar.UnsolvableError, match="rotation"):
        key_visible(stack, 0, {"rotation_euler": (0, 0, math.pi / 2)})
    (strip,) = stack.list_strips("clip", layer="Edit")
    change(stack, "update_strip", strip.id, start=0, end=10)
    with pytest.raises(pegbar.UnsolvableError, match="strip"):
        key_visible(stack, 11, {X: 13})


def assert_plays_as(client, before, subject="clip", frames=FRAMES, tolerance=0.001):
    """Twice the tolerance, which is promised only at the frames that the server tests."""
    after = client.evaluate(subject, frames).values
    np.testing.assert_allclose(after, before, rtol=0, atol=2 * tolerance)


def test_merged_layers_play_as_they_did(shot):
    before = shot.evaluate("clip", FRAMES).values
    (result,) = change(shot, "merge_layers", ["Top", "Wobble"], name="Flat").results
    assert_plays_as(shot, before)
    _, flat = shot.list_layers("clip")
    assert (flat.id, flat.name, flat.mix_mode) == (result.id, "Flat", "replace")
    assert 0 < result.deviation <= 0.001
    with shot.edit() as edit:
        edit.delete_data_block("ramp")
    change(shot, "merge_layers")
    assert tree(shot) == ["Base"]
    assert_plays_as(shot, before, tolerance=0.002)


def test_merged_combine_layers_still_combine(stack):
    with stack.edit() as edit:
        edit.update_layer("clip", "Above", mix_mode="combine")
        edit.set_keys("clip", X, 0, 4, layer="Edit")
        edit.merge_layers("clip", ["Edit", "Above"])
        edit.set_keys("clip", X, 0, 20, layer="Base")
    assert (tree(stack), points(stack, layer="Edit"), xs(stack, 0)) == (
        ["Base", "Edit"],
        {0: 3},
        [23],
    )


def test_an_endless_loop_is_merged_only_over_a_range(client):
    create_stage(client)
    change(client, "create_strip", "Top", source="ramp", loop=True)
    with pytest.raises(pegbar.UnsolvableError, match="range"):
        change(client, "merge_layers")
    change(client, "merge_layers", range=(0, 25))
    assert xs(client, [9.5, 10, 13, 99]) == [9.5, 0, 3, 5]


def test_a_baked_layer_covers_its_range(shot):
    part = Range(12, 20, 0.25)
    before = shot.evaluate("clip", part).values
    change(shot, "bake", range=(12, 20))
    with shot.edit() as edit:
        for layer in ("Top", "Wobble"):
            edit.delete_layer("clip", layer)
    assert (tree(shot), xs(shot, [11, 21])) == (["Base", "Baked"], [-1, -1])
    assert_plays_as(shot, before, frames=part)


def test_a_baked_animation_stands_alone(shot):
    before = shot.evaluate("clip", FRAMES).values
    (fine,) = change(shot, "bake", to_animation="final").results
    (coarse,) = change(shot, "bake", to_animation="rough", step=4, tolerance=0.1).results
    with shot.edit() as edit:
        edit.delete_data_block("clip")
        edit.delete_data_block("ramp")
    assert_plays_as(shot, before, fine.id)
    assert_plays_as(shot, before, "rough", tolerance=0.1)
    assert coarse.key_count < fine.key_count
    assert [(event.name, event.frame) for event in shot.list_events("final")] == [("step", 15)]
