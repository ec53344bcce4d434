"""Modifiers, and edits over a choice of keys."""

import numpy as np
import pytest

from layers.scenes import X, add_layer, change, create_clip, create_ramp, points, xs
from pegbar import Cycles, Limits, ModifierRange, Stepped


@pytest.fixture(autouse=True)
def _ramp(client):
    create_ramp(client)


@pytest.mark.parametrize(
    ("modifiers", "values"),
    [
        ([Cycles()], [15, 7, 5, 5]),
        ([Cycles("none", "repeat_offset", count_after=1)], [0, 7, 25, 20]),
        ([Cycles("mirror", "mirror", count_before=2), Stepped(4, 1)], [3, 5, 15, 5]),
        ([Stepped(4, start=0, end=6), Limits(max_frame=15, min_value=2)], [2, 7, 15, 15]),
        ([Limits(max_value=0, influence=0.5, range=ModifierRange(0, 30, 0, 10))], [0, 3.5, 15, 20]),
        ([Limits(min_frame=10, mute=True)], [0, 7, 20, 20]),
    ],
)
def test_modifiers_play_and_come_back_as_they_went_in(client, modifiers, values):
    change(client, "update_channels", modifiers=modifiers)
    assert xs(client, [-5, 7, 25, 45]) == values
    assert client.get_keys("clip", X).channel.modifiers == tuple(modifiers)
    change(client, "update_channels", modifiers=[])
    assert xs(client, [-5, 7, 25]) == [0, 7, 20]


def test_rounding_comes_after_the_modifiers_with_halves_going_up(client):
    change(client, "scale_keys", value_factor=-1)
    change(client, "update_channels", round_to_integer=True, modifiers=[Limits(min_value=-9.25)])
    assert xs(client, [1.5, 1.75, 20]) == [-1, -2, -9]


def test_keys_are_scaled_about_the_pivots(client):
    factors = {"time_factor": 2, "pivot_frame": 10, "value_factor": 3, "pivot_value": 5}
    result = change(client, "scale_keys", range=(10, 20), **factors)
    assert (result.results[0].key_count, points(client)) == (2, {0: 0, 10: 20, 30: 50})
    change(client, "scale_keys", range=30, time_factor=1 / 3)
    assert points(client) == {0: 0, 10: 50}


def bend(client):
    """Gives the middle key free handles, and returns the curve at each frame from 0 to 20."""
    handles = {"left_handles": [-4, 3], "right_handles": [2, 9]}
    change(client, "update_keys", interpolation="bezier", left_type="free", right_type="free")
    change(client, "set_keys", X, 10, 10, **handles)
    return np.array(xs(client, range(21)))


def test_scaling_keeps_the_shape(client):
    curve = bend(client)
    change(client, "scale_keys", time_factor=3, value_factor=-2)
    np.testing.assert_allclose(xs(client, range(0, 63, 3)), -2 * curve, atol=1e-3)


def test_a_copy_keeps_the_shape_and_the_settings(client):
    curve = bend(client)
    with client.edit() as edit:
        edit.update_channels("clip", modifiers=[Cycles()])
        create_clip(edit, "copy")
        edit.create_layer("copy", "Only")
        edit.copy_keys("clip", to_animation="copy", offset=100)
    assert edit.result.results[-1].key_count == 3
    np.testing.assert_allclose(xs(client, range(100, 121), "copy"), curve, atol=1e-3)
    assert client.get_keys("copy", X).channel.modifiers == (Cycles(),)
    assert xs(client, range(21)) == curve.tolist()


@pytest.mark.parametrize(
    ("overwrite", "expected"),
    [(False, {0: 0, 5: 0, 10: 10, 15: 10, 20: 20}), (True, {0: 0, 5: 0, 15: 10, 20: 20})],
)
def test_a_paste_merges_or_overwrites(client, overwrite, expected):
    change(client, "copy_keys", range=(0, 10), offset=5, overwrite=overwrite)
    assert points(client) == expected


def test_keys_are_copied_to_another_layer_and_slot(client):
    with client.edit() as edit:
        add_layer(edit, "Top")
        edit.create_slot("clip", "Twin")
        edit.copy_keys("clip", layer="Base", range=20, to_layer="Top", to_slot="Twin")
    assert points(client, layer="Top", slot="Twin") == {20: 20}
    assert len(list(client.list_channels("clip"))) == 2


def test_an_update_changes_only_the_attributes_and_keys_that_it_names(client):
    change(client, "update_keys", range=(0, 10), interpolation="quad", back=2, period=3)
    result = change(client, "update_keys", range=10, easing="out", type="extreme", amplitude=4)
    keys = client.get_keys("clip", X)
    assert (result.results[0].key_count, points(client)) == (1, {0: 0, 10: 10, 20: 20})
    assert keys.interpolations.tolist() == ["quad", "quad", "linear"]
    assert keys.types.tolist() == ["key", "extreme", "key"]
    assert (keys.backs[1], keys.periods[1], keys.amplitudes[1]) == (2, 3, 4)
    assert xs(client, [5, 15]) == [2.5, 17.5]


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("update_channels", {"modifiers": [Stepped()]}),
        ("update_channels", {"round_to_integer": True}),
        ("scale_keys", {"value_factor": 2}),
        ("update_keys", {"interpolation": "bounce"}),
    ],
    ids=str,
)
def test_a_rotation_channel_is_passed_over_with_a_warning(client, method, settings):
    change(client, "set_keys", "rotation_quaternion", [0, 10], [(1, 0, 0, 0), (0.6, 0.8, 0, 0)])
    before = client.evaluate("clip", 5.5).values[0, 0]
    assert "rotation" in " ".join(change(client, method, **settings).warnings)
    after = client.evaluate("clip", 5.5).values[0, 0]
    np.testing.assert_allclose(after[:, :3], before[:, :3], atol=1e-6)
    assert after[0, 3] != before[0, 3]
