"""Playback streams over gRPC-Web, which keeps the cues in the client."""

import random

import numpy as np
import pytest

import pegbar
from harness import PATIENCE
from layers.scenes import X, create_source
from layers.test_playback import (  # noqa: F401 - they run again here, with this file's client
    POSITIONS,
    _clips,
    test_a_refused_cue_or_time_ends_the_stream,
    test_a_stream_follows_the_head,
    test_an_interrupted_fade_goes_on_from_the_mix_and_stores_nothing,
    test_closing_wakes_a_reader,
    test_in_real_time_each_pose_is_that_of_its_time,
    test_mistakes_are_explained,
    x_of,
)
from pegbar import Cue


@pytest.fixture
def client(server):
    with pegbar.Client(f"http://{server.http_address}", "tester", timeout=PATIENCE) as web:
        yield web


@pytest.fixture
def other(server):
    """On gRPC."""
    with pegbar.Client(server.address, "other", timeout=PATIENCE) as native:
        yield native


@pytest.fixture(params=["client", "other"], ids=["web", "grpc"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("format", ["world_positions", "property_values"])
def test_more_cues_than_a_list_holds_play_as_in_the_servers_own_stream(client, other, format):
    with client.edit() as edit:
        create_source(edit, "opening", {"location[1]": {0: 1, 30: 2}}, rate=30)
        create_source(edit, "once", {"location[2]": {0: 3, 24: 4}})
        edit.create_object("hero")
    dice, time = random.Random(8), 0
    with (
        client.stream_playback("hero", Cue("opening", fade=0.1), format=format) as ours,
        other.stream_playback("hero", Cue("opening", fade=0.1), format=format) as theirs,
    ):
        for number in range(300):
            time += dice.choice([0, 0.1, 0.25])
            got, wanted = ours.pose_at(time), theirs.pose_at(time)
            assert (got.targets, got.layout.rate) == (wanted.targets, 30)
            assert got.frames == wanted.frames
            np.testing.assert_allclose(got.values, wanted.values, atol=1e-4)
            cue = Cue(
                "once" if number == 5 else dice.choice(["low", "high", "ramp"]),
                fade=dice.choice([0.2, 0.3, 0.5]),
                fade_shape=dice.choice(["linear", "smooth", "ease_in", "ease_out"]),
                loop=True,
            )
            ours.play(cue)
            theirs.play(cue)


def test_clips_ranges_and_the_subject_are_followed_through_renames(either):
    with either.stream_playback("low", Cue("ramp", named_range="middle"), **POSITIONS) as stream:
        assert x_of(stream.pose_at(0.1)) == 3
        with either.edit() as edit:
            edit.update_named_range("ramp", "middle", name="centre")
            edit.update_data_block("ramp", name="slope")
            edit.update_data_block("low", name="ramp")
        assert x_of(stream.pose_at(0.2)) == 4


def test_only_a_deleted_clip_that_still_plays_ends_the_stream(either):
    with either.stream_playback("low", "ramp", **POSITIONS) as stream:
        stream.play(Cue("high", time=1, fade=1))
        assert x_of(stream.pose_at(1.5)) == 13
        with either.edit() as edit:
            edit.delete_data_block("ramp")
        assert x_of(stream.pose_at(3)) == 16
        with either.edit() as edit:
            edit.delete_data_block("high")
        with pytest.raises(pegbar.NotFoundError, match=r"cue 2.*has been deleted"):
            stream.pose_at(4)


@pytest.mark.parametrize(
    ("cues", "error", "words"),
    [
        ([Cue("low", fade=-1), Cue("high")], pegbar.InvalidValueError, "cue 2.*fade"),
        ([Cue("low", 5), Cue("high", 4)], pegbar.InvalidValueError, "cue 3.*time order"),
        ([Cue("low", named_range="gone")], pegbar.NotFoundError, "cue 2.*gone"),
        ([Cue("low", 9)] * 256, pegbar.LimitExceededError, "cue 257.*256"),
    ],
)
def test_a_refused_cue_is_named_by_its_place_in_the_stream(either, cues, error, words):
    with either.stream_playback("", "high") as stream:
        for cue in cues:
            stream.play(cue)
        with pytest.raises(error, match=words):
            stream.pose_at(0)


def test_a_bad_rate_time_or_subject_ends_the_stream(either):
    too_fast = either.stream_playback("low", poses_per_second=1001)
    with too_fast, pytest.raises(pegbar.InvalidValueError, match="at most 1000"):
        too_fast.next(PATIENCE)
    for subject, time, words in [("low", float("nan"), "finite"), ("lwo", 0, "lwo")]:
        stream = either.stream_playback(subject)
        with stream, pytest.raises(pegbar.PegbarError, match=words):
            stream.pose_at(time)


def test_a_preview_ends_at_its_commit(either):
    with either.stream_playback("low", "low", **POSITIONS) as stream:
        double = either.edit()
        double.scale_keys("low", X, value_factor=2)
        stream.preview(double)
        assert x_of(stream.pose_at(0)) == 16
        double.commit()
        assert x_of(stream.pose_at(1)) == 16


def test_a_preview_that_fails_ends_the_stream_and_names_what_it_misses(either):
    with either.stream_playback("low", "low", **POSITIONS) as stream:
        stream.pose_at(0)
        draft = either.edit()
        draft.scale_keys("gone", value_factor=2)
        stream.preview(draft)
        with pytest.raises(pegbar.NotFoundError, match="gone"):
            stream.pose_at(1)
