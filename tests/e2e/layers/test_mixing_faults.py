"""Small inputs for kinds of fault that users of other animation software have met."""

import itertools

import numpy as np
import pytest

from layers.scenes import (
    X,
    add_layer,
    change,
    create_clip,
    create_figure,
    every_joint,
    joint_xs,
    rounded,
    xs,
)
from pegbar import LAYER_INFLUENCE, MaskEntry, Selector


def z_turn(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]


@pytest.mark.parametrize(("clip", "weight", "scale"), [(3, 1, 6), (2, 1, 4), (3, 0.5, 4.898979)])
def test_an_additive_scale_is_a_ratio(client, clip, weight, scale):
    reference = 2
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", {"scale[0]": 4})
        add_layer(edit, "Grow", {"scale[0]": clip}, mix_mode="combine", influence=weight)
        edit.scale_keys("clip", layer="Grow", value_factor=1 / reference)
    assert client.evaluate("clip", 0).values[0, 0, 0, 0] == pytest.approx(scale)


def test_a_layer_keeps_its_weight_where_the_one_beneath_is_masked_off(client):
    with client.edit() as edit:
        create_figure(edit, 10)
        off_hand = [Selector(), MaskEntry(Selector(subtrees="hand.L"), 0)]
        edit.update_layer("clip", "Base", mask=off_hand)
        add_layer(edit, "More", every_joint(4), mix_mode="combine", influence=0.25)
    assert joint_xs(client) == [11, 11, 1, 11, 11]


def test_additive_weights_are_not_normalised_among_children(client):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", {X: 10})
        add_layer(edit, "Group", mix_mode="combine")
        add_layer(edit, "Two", {X: 2}, mix_mode="combine", parent="Group")
        add_layer(edit, "Four", {X: 4}, mix_mode="combine", parent="Group")
    assert xs(client, 0) == [16]


@pytest.mark.parametrize("mode", ["mix", "choice", "average", "average_by_count"])
def test_a_group_leaves_alone_the_channels_that_it_does_not_key(client, mode):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", {X: 7})
        add_layer(edit, "Group", child_mode=mode)
        add_layer(edit, "Turn", {"rotation_euler[2]": np.pi / 2}, parent="Group")
    matrix = client.evaluate("clip", 0).values[0, 0]
    np.testing.assert_allclose(matrix, np.c_[z_turn(90), (7, 0, 0)], atol=1e-5)


def test_an_average_takes_the_shortest_arc_and_not_the_way_through_rest(client):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", {"rotation_euler[2]": np.radians(170)})
        add_layer(edit, "Group", child_mode="average")
        add_layer(edit, "Stay", parent="Group")
        add_layer(edit, "Turn", {"rotation_euler[2]": np.radians(-170)}, parent="Group")
    matrix = client.evaluate("clip", 0).values[0, 0, :, :3]
    np.testing.assert_allclose(matrix, z_turn(180), atol=1e-5)


def test_keyed_influence_does_not_depend_on_what_was_evaluated_before(client):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", {X: 8})
        edit.set_keys("clip", LAYER_INFLUENCE, [0, 1, 2], [1, 0, 0.5])
    for order in itertools.permutations([(0, 8), (1, 0), (2, 4)]):
        frames, expected = map(list, zip(*order))
        assert xs(client, frames) == [xs(client, frame)[0] for frame in frames] == expected


def create_spin(client, start, end):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base")
        angles = np.radians([start, end])
        edit.set_keys("clip", "rotation_euler[2]", [0, 40], angles, interpolations="linear")


def test_a_full_turn_does_not_collapse(client):
    create_spin(client, 0, 360)
    matrices = client.evaluate("clip", [10, 20, 30]).values[:, 0, :, :3]
    np.testing.assert_allclose(matrices, [z_turn(90), z_turn(180), z_turn(270)], atol=1e-5)
    local = client.evaluate("clip", [10, 20, 30], format="local_transforms").values
    assert rounded(np.linalg.norm(local[:, 0, 3:7], axis=1)) == [1, 1, 1]


@pytest.mark.parametrize("nested", [False, True])
def test_winding_is_kept(client, nested):
    create_spin(client, 400, 150)
    if nested:
        change(client, "create_layer", "Group")
        change(client, "move_layer", "Base", parent="Group")
    angles = client.evaluate("clip", [0, 20], format="property_values")["rotation_euler"]
    np.testing.assert_allclose(np.degrees(angles), [(0, 0, 400), (0, 0, 275)], atol=1e-2)
    matrix = client.evaluate("clip", 20).values[0, 0, :, :3]
    np.testing.assert_allclose(matrix, z_turn(275), atol=1e-5)
