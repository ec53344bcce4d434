"""Cues, in a list and in streams on both clocks."""

import threading

import pytest

import pegbar
from harness import PATIENCE
from layers.scenes import X, create_source, rounded
from pegbar import Cue, Placement

POSITIONS = {"format": "world_positions"}


@pytest.fixture(autouse=True)
def _clips(client):
    """X is 8 in "low" and 16 in "high". In "ramp" it is the frame, for one second."""
    with client.edit() as edit:
        create_source(edit, "ramp", {X: {0: 0, 10: 10}}, rate=10)
        edit.create_named_range("ramp", "middle", (2, 6))
        for name, x in (("low", 8), ("high", 16)):
            create_source(edit, name, {X: {0: x, 24: x}})


def played(reader, cues, seconds, **query):
    return rounded(reader.evaluate_playback(cues, seconds, **POSITIONS, **query).values[:, 0, 0])


def x_of(pose):
    return rounded(pose.values[0, 0, 0])


@pytest.mark.parametrize(
    ("cue", "expected"),
    [
        (Cue("ramp"), {0.4: 4, 5: 10}),
        (Cue("ramp", time=1, speed=2), {0.5: 0, 1.2: 4}),
        (Cue("ramp", loop=True), {2.3: 3}),
        (Cue("ramp", source_range=(5, 7)), {0.1: 6, 1: 7}),
        (Cue("ramp", named_range="middle", loop=True), {0.5: 3}),
        (Cue("ramp", loop=True, placement=Placement((100, 0, 0), travel=True)), {2.3: 123}),
        (Cue("high", fade=2, fade_shape="ease_in"), {1: 4, 2: 16}),
    ],
)
def test_one_cue(client, cue, expected):
    assert played(client, [cue], list(expected)) == list(expected.values())


def test_an_interrupted_fade_goes_on_from_the_mix_and_stores_nothing(client):
    cues = [Cue("low"), Cue("high", 1, fade=2), Cue("ramp", 2, fade=1)]
    # At 2 s the mix is 12, and keeps those shares as the ramp comes in over it.
    seconds, expected = [1, 1.5, 2, 2.5, 3], [8, 10, 12, (12 + 5) / 2, 10]
    assert played(client, cues, seconds) == expected
    with client.stream_playback("low", **POSITIONS) as stream:
        streamed = []
        stream.play("low")
        for time in seconds:
            pose = stream.pose_at(time)
            streamed.append((pose.time, x_of(pose)))
            if time in (1, 2):
                stream.play(Cue("high", fade=2) if time == 1 else Cue("ramp", fade=1))
    assert (streamed, client.revision()) == (list(zip(seconds, expected)), 1)


def test_cues_pose_an_object_and_may_be_drafted(client):
    draft = client.edit()
    draft.create_object("hero", properties={"location": (4, 0, 0)})
    assert played(client.at(draft=draft), [Cue("low", fade=2)], 1, subject="hero") == [6]


def test_a_stream_follows_the_head(client, other):
    with client.stream_playback("low", **POSITIONS) as stream:
        stream.play("low")
        assert x_of(stream.pose_at(0)) == 8
        with other.edit() as edit:
            edit.scale_keys("low", value_factor=3)
        pose = stream.pose_at(0.5)
        assert (pose.revision, x_of(pose)) == (2, 24)


def test_in_real_time_each_pose_is_that_of_its_time(client):
    with client.stream_playback("ramp", poses_per_second=100, **POSITIONS) as stream:
        assert x_of(stream.next(PATIENCE)) == 0
        stream.play(Cue("ramp", loop=True, placement=Placement((1, 0, 0), travel=True)))
        first = next(pose for pose in stream if x_of(pose) > 0)
        later = next(pose for pose in stream if pose.time > first.time + 0.05)
    assert x_of(later) - x_of(first) == pytest.approx(10 * (later.time - first.time), abs=1e-3)


def test_closing_wakes_a_reader(client):
    stream = client.stream_playback("low", poses_per_second=0.001)
    stream.next(PATIENCE)
    threading.Thread(target=stream.close).start()
    assert list(stream) == []


def test_a_refused_cue_or_time_ends_the_stream(client):
    with client.stream_playback("low") as stream:
        stream.play("gone")
        with pytest.raises(pegbar.NotFoundError, match="gone"):
            stream.pose_at(0)
    with client.stream_playback("low") as stream:
        stream.play(Cue("low", time=2))
        stream.pose_at(3)
        with pytest.raises(pegbar.InvalidValueError, match="before"):
            stream.pose_at(1)


def test_mistakes_are_explained(client):
    for cues, error, cause in [
        ([Cue("low", 2), Cue("high", 1)], pegbar.InvalidValueError, "before|order"),
        ([Cue("low", fade=-1)], pegbar.InvalidValueError, "fade"),
        ([Cue("low", named_range="gone")], pegbar.NotFoundError, "gone"),
        ([Cue("low", source_range=(0, 1), named_range="a")], pegbar.InvalidValueError, "either"),
        ([Cue("low")] * 257, pegbar.LimitExceededError, "256"),
    ]:
        with pytest.raises(error, match=cause):
            played(client, cues, 0)
    mine, theirs = client.stream_playback("low"), client.stream_playback("low", poses_per_second=1)
    with mine, pytest.raises(pegbar.InvalidValueError, match="pose_at"):
        mine.next(0)
    with theirs, pytest.raises(pegbar.InvalidValueError, match="next"):
        theirs.pose_at(0)
    with pytest.raises(pegbar.CancelledError, match="closed"):
        mine.pose_at(0)
