"""Faults of loops, last frames and rates that users of other animation software have met."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import pegbar
from layers.scenes import X, points, rounded, xs
from layers.sources import create_shot, create_source


def bake(client, animation="clip", **sampling):
    """The keys of x in a baked copy, as {frame: value}."""
    with client.edit() as edit:
        edit.bake(animation, to_animation="baked", **sampling)
    (channel,) = client.list_channels("baked", "location")
    return points(client, "baked", channel.path)


def test_resampling_keeps_the_last_sample(client):
    with client.edit() as edit:
        create_source(edit, "clip", {X: {0: 0, 48: 2}}, rate=24)
    poses = client.evaluate("clip", seconds=pegbar.Range(0, 2), format="world_positions")
    assert (len(poses), poses.values[-1, 0, 0]) == (49, 2)
    keys = bake(client)
    assert (list(keys), keys[48]) == (list(range(49)), 2)


def test_the_last_repeat_does_not_wrap_to_its_start(client):
    with client.edit() as edit:
        create_source(edit, "slide", {X: {0: 0, 24: 2}})
        create_shot(edit)
        edit.create_strip("clip", "Base", source="slide", start=0, repeat=2)
    assert xs(client, [24, 48]) == [0, 2]
    assert bake(client)[48] == 2


def test_a_cycle_of_twelve_poses_lasts_twelve_frames_and_bakes_to_thirteen_samples(client):
    poses = [0, 1, 3, 6, 10, 15, 21, 20, 16, 11, 7, 2]
    with client.edit() as edit:
        create_source(edit, "cycle", {X: dict(enumerate([*poses, poses[0]]))}, rate=24)
        create_shot(edit, rate=24)
        edit.create_strip("clip", "Base", source="cycle", loop=True)
    assert xs(client, range(24)) == poses * 2
    assert bake(client, range=(0, 12)) == dict(enumerate([*poses, poses[0]]))
    baked = client.get_data_block("baked")
    assert baked.key_range[1] / baked.rate == 0.5


def test_a_late_start_frame_does_not_become_a_pause_in_each_loop(client):
    with client.edit() as edit:
        create_source(edit, "late", {X: {1001: 0, 1025: 1}}, rate=24)
        create_shot(edit, rate=24)
        edit.create_strip("clip", "Base", source="late", start=0, repeat=2)
    seconds, expected = [0, 0.5, 1, 1.5], [0, 0.5, 0, 0.5]
    assert client.get_data_block("clip").key_range == (0, 48)
    in_strip = client.evaluate("clip", seconds=seconds, format="world_positions")
    cues = [pegbar.Cue("late", loop=True)]
    in_playback = client.evaluate_playback(cues, seconds, format="world_positions")
    assert rounded(in_strip.values[:, 0, 0]) == rounded(in_playback.values[:, 0, 0]) == expected


def test_a_length_that_is_no_whole_number_of_samples_is_not_cut(client):
    with client.edit() as edit:
        create_source(edit, "clip", {X: {0: 0, 25: 0.25}}, rate=100)
    poses = client.evaluate("clip", seconds=pegbar.Range(0, 0.25, 0.1), format="world_positions")
    assert rounded(poses.values[:, 0, 0]) == [0, 0.1, 0.2, 0.25]
    assert bake(client, step=10) == {0: 0, 10: 0.1, 20: 0.2, 25: 0.25}


def test_the_divisor_of_a_frame_rate_counts(client):
    with client.edit() as edit:
        create_source(edit, "video", {X: {0: 0, 108_000: 108_000}}, rate=Fraction(30_000, 1001))
        create_shot(edit, rate=1)
        edit.create_strip("clip", "Base", source="video", start=0)
    frames = client.evaluate("video", seconds=[10.01, 3603.6]).frames
    assert frames.tolist() == pytest.approx([300, 108_000], rel=1e-12)
    assert client.get_data_block("clip").key_range == pytest.approx((0, 3603.6), rel=1e-12)
    assert xs(client, 10.01) == [300]


def create_linked_peak(edit):
    """A clip at 30 frames a second that peaks on frame 45, in "shot" at 24."""
    create_source(edit, "peak", {X: {0: 0, 45: 1, 90: 0}}, rate=30)
    create_shot(edit, "shot", rate=24)
    edit.create_strip("shot", "Base", source="peak", start=0)


def peak_frame(client, animation):
    return int(np.argmax(xs(client, range(200), animation)))


@pytest.mark.parametrize("tool", ["bake", "merge_layers"])
def test_flattening_does_not_convert_the_rate_twice(client, tool):
    with client.edit() as edit:
        create_linked_peak(edit)
        edit.create_layer("shot", "Above")
        edit.set_keys("shot", "location[1]", 0, 1, layer="Above")
    assert peak_frame(client, "shot") == 36
    with client.edit() as edit:
        getattr(edit, tool)("shot")
    assert (peak_frame(client, "shot"), xs(client, 36, "shot")) == (36, [1])


def test_nested_references_scale_time_once(client):
    with client.edit() as edit:
        create_linked_peak(edit)
        create_shot(edit, "sequence", rate=60)
        edit.create_strip("sequence", "Base", source="shot", start=0)
    assert (peak_frame(client, "sequence"), xs(client, 90, "sequence")) == (90, [1])


def test_ticks_are_not_taken_for_frames(client):
    with client.edit() as edit:
        create_source(edit, "ticks", {X: {0: 0, 1500: 3}}, rate=1000)
        create_shot(edit, rate=24)
        edit.create_strip("clip", "Base", source="ticks", start=0)
    assert client.get_data_block("clip").key_range == (0, 36)
    assert xs(client, [18, 36]) == [1.5, 3]


@pytest.mark.parametrize(("rate", "frame"), [(60, 40), (30, 20), (24, 16)])
def test_a_reference_frame_is_in_the_clips_own_rate(client, rate, frame):
    with client.edit() as edit:
        create_source(edit, "slide", {X: {0: 0, 100: 100}}, rate=60)
        create_shot(edit, rate=rate)
        edit.create_strip("clip", "Base", source="slide", mix_mode="combine", reference_pose=30)
    assert xs(client, frame) == [10]


@pytest.mark.parametrize("repeats", [{"loop": True}, {"repeat": 3}], ids=["loop", "repeat"])
def test_an_event_at_time_zero_happens_in_every_loop_however_the_range_is_split(client, repeats):
    with client.edit() as edit:
        create_source(edit, "cycle", {X: {0: 0, 20: 1}})
        edit.create_event("cycle", "left", 0)
        edit.create_event("cycle", "right", 8)
        create_shot(edit)
        edit.create_strip("clip", "Base", source="cycle", start=0, **repeats)
    for cuts in [(0, 60), (0, 20, 40, 60), (0, 8, 19.5, 28, 60), range(61)]:
        found = [
            occurrence.frame
            for start, end in itertools.pairwise(cuts)
            for occurrence in client.find_events("clip", start, end)
        ]
        assert found == [0, 8, 20, 28, 40, 48], cuts


def test_a_curve_retimes_nested_animation(client):
    with client.edit() as edit:
        create_source(edit, "slide", {X: {0: 0, 100: 100}})
        create_shot(edit, "shot")
        edit.create_strip("shot", "Base", source="slide", start=2)
        create_shot(edit)
        warp = edit.create_strip("clip", "Base", source="shot")
        edit.set_keys(
            "clip", pegbar.STRIP_TIME, [0, 10, 20], [0, 5, 20], strip=warp, interpolations="linear"
        )
    assert xs(client, 15) == [10.5]
