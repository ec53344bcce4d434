"""Proportional editing, retiming, resampling, breakdowns, easing, and squash and stretch."""

import math
import re

import numpy as np
import pytest

import pegbar
from motions import frames_of, import_capture, matrices, positions, run
from pegbar.demo import create_demo

NAN = float("nan")


@pytest.fixture
def demo(client):
    create_demo(client)


def curve(client, frames, values, path='["x"]', rate=24, **settings):
    """Makes "a", without a skeleton."""
    with client.edit() as edit:
        edit.create_animation("a", rate=rate)
        edit.create_slot("a", "Thing")
        edit.create_layer("a", "Base")
        edit.set_keys("a", path, frames, values, **settings)


def shown(client, frames, path='["x"]', animation="a"):
    return np.squeeze(client.evaluate(animation, frames, format="property_values")[path])


def test_a_change_fades_out_on_either_side(client, demo):
    frames = frames_of(client, "jump")
    before = positions(client, "jump", frames)
    lift = pegbar.TransformChange("hips", move=(0, 0.2, 0))
    run(client, "edit_proportionally", "jump", 30, lift, falloff=pegbar.Falloff(10, 4, "linear"))
    wanted = np.interp(frames, [20, 30, 34], [0, 0.2, 0])
    moved = positions(client, "jump", frames) - before
    assert moved == pytest.approx(np.multiply.outer(wanted, [[0, 1, 0]] * 21), abs=1e-5)


def test_a_proportional_change_is_that_of_adjust_poses(client, demo):
    change = pegbar.TransformChange("hand.R", (0.1, 0, 0), (1, 0, 0.4, 0), (1, 2, 1), True)
    offsets = {'pose.bones["head"].rotation_euler[1]': 0.5}
    edit = client.edit()
    edit.adjust_poses("wave", [20, 24], [change], weights=[1, 0.5], offsets=offsets)
    wanted = matrices(client.at(draft=edit), "wave", [20, 24])
    run(client, "edit_proportionally", "wave", 20, change, offsets=offsets, falloff=8)
    assert matrices(client, "wave", [20, 24]) == pytest.approx(wanted, abs=2e-4)


def test_a_change_near_a_seam_goes_on_across_it(client):
    curve(client, [0, 10, 20], [0, 1, 0])
    before = shown(client, [0, 2, 10, 18, 20])
    falloff = pegbar.Falloff(8, 8, "linear")
    run(client, "edit_proportionally", "a", 2, offsets={'["x"]': 4}, falloff=falloff)
    assert shown(client, [0, 2, 10, 18, 20]) - before == pytest.approx([3, 4, 0, 2, 3], abs=1e-5)


def test_keys_beyond_the_falloff_survive_overwriting(client):
    curve(client, [0, 10, 20, 30, 40, 50], [0, 1, 0, 1, 0, 3])
    frames = np.arange(51)
    before = shown(client, frames)
    run(client, "edit_proportionally", "a", 15, offsets={'["x"]': 1}, falloff=3, overwrite=True)
    change = shown(client, frames) - before
    assert change[15] == pytest.approx(1)
    assert abs(change[abs(frames - 15) >= 3]).max() < 1e-5
    assert client.get_keys("a", '["x"]').frames.tolist() == [0, *range(10, 21), 30, 40, 50]


@pytest.mark.parametrize("place", [{}, {"overwrite": True}, {"to_animation": "new"}])
@pytest.mark.parametrize("factor", [0.5, 1.5])
def test_a_factor_scales_time_and_keeps_the_keys(client, demo, factor, place):
    frames = frames_of(client, "jump", 0.25)
    before = matrices(client, "jump", frames)
    keys = sum(each.key_count for each in client.list_channels("jump"))
    result, _ = run(client, "retime", "jump", factor, **place)
    name = place.get("to_animation", "jump")
    assert matrices(client, name, frames * factor) == pytest.approx(before, abs=1e-4)
    assert result.key_count == keys
    if place:
        assert client.get_data_block(name).key_range == (0, frames[-1] * factor)


@pytest.mark.parametrize("place", [{}, {"overwrite": True}])
def test_what_follows_a_range_moves_with_its_end(client, demo, place):
    frames = frames_of(client, "wave", 0.5)
    before = matrices(client, "wave", frames)
    keys = sum(each.key_count for each in client.list_channels("wave"))
    result, _ = run(client, "retime", "wave", 2, range=(11, 21), **place)
    later = frames + np.clip(frames - 11, 0, 10)
    assert matrices(client, "wave", later) == pytest.approx(before, abs=1e-4)
    assert result.key_count <= keys + 2 * len(list(client.list_channels("wave")))


def test_a_capture_is_retimed_by_overwriting(client, shared):
    walk = import_capture(client, shared, "cmu_02_01_walk.bvh", "walk")
    before = matrices(client, walk, np.arange(1, 342, 2))
    run(client, "retime", walk, 0.5, overwrite=True)
    assert client.get_data_block(walk).key_range == (1, 172)
    assert matrices(client, walk, np.arange(1, 172)) == pytest.approx(before, abs=1e-3)


def test_a_retimed_loop_repeats_at_its_new_length(client, demo):
    with client.edit() as edit:
        edit.update_channels("walk", modifiers=[pegbar.Cycles()])
    frames = np.arange(0, 100, 2)
    before = matrices(client, "walk", frames)
    for place in ({}, {"overwrite": True}):
        edit = client.edit()
        edit.retime("walk", 1.5, **place)
        after = matrices(client.at(draft=edit), "walk", frames * 1.5)
        assert after[:, :, :, :3] == pytest.approx(before[:, :, :, :3], abs=1e-4)


def test_smooth_pairs_are_met_without_a_jump_in_speed(client):
    curve(client, [0, 60], [0, 60], interpolations="linear")
    run(client, "retime", "a", pairs={10: 30, 50: 40}, smooth=True)
    times = shown(client, np.arange(61))
    assert times[[0, 30, 40, 60]] == pytest.approx([0, 10, 50, 60], abs=1e-4)
    assert np.diff(times).min() > 0
    # Straight pieces would jump from a third of a frame to four.
    assert abs(np.diff(times, 2))[[29, 39]].max() < 1.2


def test_markers_move_where_all_the_motion_does(client):
    curve(client, [0, 40], [0, 1])
    with client.edit() as edit:
        edit.create_event("a", "hit", 10)
        edit.create_named_range("a", "swing", (10, 30))

    def markers(name):
        (event,), (named,) = client.list_events(name), client.list_named_ranges(name)
        return event.frame, named.range

    run(client, "retime", "a", pairs={20: 10}, to_animation="b")
    assert markers("b") == (5, (5, 25))
    _, warnings = run(client, "retime", "a", 2)
    assert markers("a") == (10, (10, 30))
    assert "keep their frames" in warnings[0]
    client.undo()
    run(client, "retime", "a", 2, overwrite=True)
    assert markers("a") == (20, (20, 60))
    run(client, "resample", "a", rate=12, to_animation="c")
    assert markers("c") == (10, (10, 30))


def test_case_18_resampling_keeps_the_last_sample(client):
    curve(client, [0, 120], [0, 2], rate=60, interpolations="linear")
    run(client, "resample", "a", rate=24, to_animation="b")
    keys = client.get_keys("b", '["x"]')
    assert keys.values[:, 0] == pytest.approx(np.arange(49) / 24)
    assert client.get_data_block("b").rate == 24


def test_case_21_a_length_between_samples_is_not_cut(client):
    curve(client, [0, 6], [0, 0.25], interpolations="linear")
    run(client, "resample", "a", rate=10, to_animation="b")
    keys = client.get_keys("b", '["x"]')
    assert keys.frames / 10 == pytest.approx([0, 0.1, 0.2, 0.25])
    assert keys.values[:, 0] == pytest.approx([0, 0.1, 0.2, 0.25])


@pytest.mark.parametrize("overwrite", [False, True])
def test_stepped_keys_hold_within_the_range_alone(client, demo, overwrite):
    frames = frames_of(client, "wave")
    held = np.where((frames > 11) & (frames < 31), frames - (frames - 11) % 2, frames)
    wanted = matrices(client, "wave", held)
    run(client, "resample", "wave", step=2, stepped=True, range=(11, 31), overwrite=overwrite)
    assert matrices(client, "wave", frames) == pytest.approx(wanted, abs=1e-4)


def test_resampling_on_ones_bakes(client):
    curve(client, [0, 10], [0, 1])
    run(client, "resample", "a", overwrite=True)
    assert len(client.get_keys("a", '["x"]')) == 11


@pytest.mark.parametrize("interpolation", ["bezier", "constant"])
def test_a_breakdown_is_one_key_among_the_others(client, interpolation):
    curve(client, [0, 10, 20, 30], [0, 10, 30, 0], interpolations=interpolation)
    result, _ = run(client, "breakdown", "a", 14, 0.25, overwrite=True)
    keys = client.get_keys("a", '["x"]')
    assert keys.frames.tolist() == [0, 10, 14, 20, 30]
    assert keys.values[:, 0] == pytest.approx([0, 10, 15, 30, 0])
    assert keys.types.tolist() == ["key", "key", "breakdown", "key", "key"]
    assert set(keys.interpolations) == {interpolation}
    assert result.measurements["next_frame"].value == 20
    run(client, "breakdown", "a", 14, 1.5, overwrite=True)
    assert shown(client, 14) == pytest.approx(40)


def test_a_breakdown_keeps_a_full_turn(client):
    curve(client, [0, 40], [0, 2 * math.pi], "rotation_euler[2]")
    run(client, "breakdown", "a", 10, 0.75, overwrite=True)
    assert client.get_keys("a", "rotation_euler[2]").values[1] == pytest.approx(1.5 * math.pi)
    assert len(list(client.list_channels("a"))) == 1


@pytest.mark.parametrize("place", [{}, {"overwrite": "Base"}, {"overwrite": "Tweak"}])
def test_a_breakdown_of_a_figure_favours_a_pose(client, demo, place):
    with client.edit() as edit:
        edit.create_layer("jump", "Tweak", mix_mode="combine")
    before = matrices(client, "jump", [5, 10, 20, 40])
    run(client, "breakdown", "jump", 15, 0, previous_frame=10, next_frame=20, **place)
    assert matrices(client, "jump", [15])[0] == pytest.approx(before[1], abs=1e-3)
    if not place:
        assert matrices(client, "jump", [5, 10, 20, 40]) == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize("overwrite", [False, True])
def test_easing_changes_the_spacing_and_not_the_ends(client, overwrite):
    curve(client, [0, 60], [0, 60], interpolations="linear")
    run(client, "ease_motion", "a", ease_end=0, range=(10, 50), overwrite=overwrite)
    times = shown(client, np.arange(61))
    assert times[[5, 10, 50, 55]] == pytest.approx([5, 10, 50, 55], abs=1e-4)
    speeds = np.diff(times)
    assert 0 < speeds[10] < 0.06
    assert speeds[49] == pytest.approx(1, abs=0.03)


def test_the_ball_stretches_in_flight_and_squashes_on_the_floor(client, demo):
    frames = frames_of(client, "ball")
    by_hand = shown(client, frames, "scale", "ball")[:, 1]
    with client.edit() as edit:
        edit.delete_keys("ball", "scale")
    path = positions(client, "ball", frames)
    result, _ = run(client, "squash_and_stretch", "ball", amount=0.4)
    scale = shown(client, frames, "scale", "ball")
    tall = scale[:, 1]
    assert scale.prod(axis=1) == pytest.approx(1, abs=1e-5)
    assert np.array_equal(positions(client, "ball", frames), path)
    assert (tall.argmax(), tall.max()) in ((14, pytest.approx(1.4)), (15, pytest.approx(1.4)))
    assert tall.argmin() == result.measurements["shortest"].frame == 16
    assert tall[16] < 0.8
    assert tall[17] > 1.2
    apexes, rest = [0, 28, 49], -1
    assert tall[[*apexes, rest]] == pytest.approx(1, abs=0.02)
    assert np.corrcoef(tall, by_hand)[0, 1] > 0.8


REFUSALS = [
    ("edit_proportionally", {"frame": 5}, "nothing to change"),
    ("edit_proportionally", {"frame": 99, "offsets": {'["x"]': 1}}, "outside the range"),
    ("edit_proportionally", {"frame": 5, "offsets": {'["x"]': NAN}}, "offset"),
    ("edit_proportionally", {"frame": 5, "offsets": {"location": 1}}, "has 3"),
    ("edit_proportionally", {"frame": 5, "offsets": {"location[7]": 1}}, "location"),
    ("retime", {}, "give a factor"),
    ("retime", {"factor": NAN}, "the factor"),
    ("retime", {"factor": 1e6}, "shorter range"),
    ("retime", {"factor": 1e-3}, "shorter than one frame"),
    ("retime", {"pairs": {5: 8, 6: 7}}, "must ascend"),
    ("retime", {"pairs": {5: 30}}, "stays unless"),
    ("retime", {"factor": 2, "pairs": {20: 30}}, "give one"),
    ("resample", {"rate": 30}, "needs a new Animation"),
    ("resample", {"step": -1}, "the step"),
    ("breakdown", {"frame": 25}, "no key after"),
    ("breakdown", {"frame": 5, "favor": 3}, "the favor"),
    ("breakdown", {"frame": 5, "previous_frame": 6}, "must lie before"),
    ("ease_motion", {"ease_start": 2}, "the ease"),
    ("squash_and_stretch", {}, "does not move"),
    ("squash_and_stretch", {"amount": NAN}, "the amount"),
]


def test_a_tool_that_cannot_apply_says_why(client):
    curve(client, [0, 20], [0, 1])
    for tool, settings, cause in REFUSALS:
        with pytest.raises(pegbar.PegbarError, match=cause):
            run(client, tool, "a", **settings)
    assert client.revision() == 1


def test_the_examples_of_the_manual_run(client, follower):
    follower.follow("tools-time.md")
    assert all(re.search(r"keys? \(revision", out) for out in follower.printed[1:])
    assert client.get_data_block("heavy jump").key_range == client.get_data_block("jump").key_range
    assert client.get_data_block("stroll").key_range[1] == 1.25 * frames_of(client, "walk")[-1]
