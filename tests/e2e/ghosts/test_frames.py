"""On which frames ghosts lie, how they fade, and where they are drawn."""

import itertools
import math
import random

import numpy as np
import pytest

import pegbar
from ghosts.arm import MOOD, bend, create_arm, create_scene
from layers.scenes import X
from layers.sources import create_shot
from pegbar import GhostOffset, GhostSeries, GhostSettings, GhostSpread, Selector, joint_path


def frames(client, playhead, subject="shot", query=None, **series):
    return client.ghosts(subject, playhead, GhostSeries(**series), **query or {}).frames.tolist()


def test_relative_and_absolute_frames_mix_and_each_comes_once(client):
    create_arm(client)
    assert frames(client, 10.5, before=3, after=1, step=2) == [4.5, 6.5, 8.5, 12.5]
    assert frames(client, 10, range=(1, 8), step=3) == [1, 4, 7]
    assert frames(client, 10, range=(0, 0.3), step=0.1) == pytest.approx([0, 0.1, 0.2, 0.3])
    mixed = {"before": 1, "frames": [30, 9, -2], "relative_frames": [0, -1, 5]}
    assert frames(client, 10, **mixed) == [-2, 9, 10, 15, 30]
    assert client.ghosts("shot", 10, before=0, after=0).values.shape == (0, 3, 3, 4)


def test_ghosts_on_multiples_stand_still_in_a_scrub(client):
    create_arm(client)
    fours = {"before": 2, "after": 1, "step": 4, "on_multiples": True}
    assert {tuple(frames(client, at, **fours)) for at in (0.5, 1, 3.9)} == {(-4, 0, 4)}
    assert frames(client, 4, **fours) == [-4, 0, 8]
    assert frames(client, 0, range=(-5, 8), step=4, on_multiples=True) == [-4, 0, 4, 8]


def test_each_series_fades_by_itself_on_each_side(client):
    create_arm(client)
    series = [GhostSeries(before=4, after=2, relative_frames=[0]), GhostSeries(frames=[0, 3])]
    ghosts = client.ghosts("shot", 10, series)
    around, far = ghosts.of_series(0), ghosts.of_series(1)
    assert around.sides.tolist() == [*["before"] * 4, "at_playhead", "after", "after"]
    assert around.weights.tolist() == [0.25, 0.5, 0.75, 1, 1, 1, 0.5]
    assert far.weights.tolist() == [0.5, 1]


def test_keys_count_if_a_layer_plays_them_for_the_part(client):
    create_arm(client)
    with client.edit() as edit:
        edit.create_layer("shot", "Wrist")
        path = joint_path("hand", "location[2]")
        edit.set_keys("shot", path, [5, 33], [1, 2], layer="Wrist", types=["breakdown", "extreme"])
        edit.create_layer("shot", "Off", mute=True)
        edit.set_keys("shot", path, 19, 1, layer="Off")
        edit.set_keys("shot", joint_path("tail", "location[0]"), 18, 1, layer="Wrist")
    every = {"before": 9, "after": 9, "keys_only": True}
    assert frames(client, 20, **every) == [0, 5, 10, 30, 33, 40]
    assert frames(client, 20, **every, step=2) == [5, 33]
    assert frames(client, 20, before=1, after=2, keys_only=True, frames=[7]) == [7, 10, 30, 33]
    assert frames(client, 20, range=(5, 33), keys_only=True, step=2) == [5, 20, 33]
    assert frames(client, 0, after=9, key_types="extreme") == [20, 33]
    assert frames(client, 0, after=9, key_types=["extreme", "breakdown"]) == [5, 20, 33]
    for query in ({"targets": "elbow"}, {"mute": "Wrist"}):
        assert frames(client, 20, query=query, **every) == [0, 10, 30, 40]
    assert frames(client, 20, query={"targets": "hand"}, **every) == [0, 5, 10, 30, 33, 40]
    values = {"format": "property_values", "targets": "hand"}
    assert frames(client, 20, query=values, **every) == [5, 33]


def test_keys_that_a_mask_keeps_out_do_not_count(client):
    create_arm(client)
    bend(client).commit()
    with client.edit() as edit:
        create_shot(edit, "top", "arm", rate=10)
        edit.create_layer("top", "Arm", mask=Selector(subtrees="elbow"))
        edit.create_strip("top", "Arm", source="shot", offset=100)
    assert frames(client, 0, "top", after=9, keys_only=True) == [110, 120, 130]
    trails = client.trails("top", range=(100, 140))
    assert [trail.key_frames.tolist() for trail in trails] == [[], *[[110, 120, 130]] * 2]


def test_a_loop_has_keys_without_end_and_a_vain_search_says_so(client):
    create_arm(client)
    with client.edit() as edit:
        create_shot(edit, "loop", "arm", rate=10)
        edit.create_strip("loop", "Base", source="shot", source_range=(0, 40), loop=True, fit=False)
    far = frames(client, 4e6, "loop", before=2, after=1, key_types="extreme")
    assert far == [4e6 - 60, 4e6 - 20, 4e6 + 20]
    ghosts = client.ghosts("loop", 0, GhostSeries(after=1, key_types="breakdown"))
    assert (len(ghosts), "gave up" in ghosts.series_states[0].problem) == (0, True)


def test_a_scene_counts_keys_at_its_own_rate(client):
    create_arm(client)
    create_scene(client)
    with client.edit() as edit:
        edit.update_scene("one", rate=24)
    assert frames(client, 30, "one", before=9, after=2, keys_only=True) == [0, 24, 48, 72]
    assert frames(client, 30, "one", {"subtrees": "prop"}, before=9, keys_only=True) == []


def add_repeats(edit, rng, names, keys, ratio):
    """A strip of the second name in the first. Returns where it plays the (frame, key) pairs."""
    first = math.floor(rng.choice(keys)[0]) - rng.choice([0, 1.5])
    last = max(math.ceil(rng.choice(keys)[0]), first + 4)
    offset, speed = rng.randint(-20, 20), rng.choice([0.5, 1, 1.5, 3])
    repeat, reverse = rng.choice([1, 2, 2.5]), rng.random() < 0.5
    length = last - first
    start, end = offset + rng.choice([0, 0.3]), offset + repeat * length / ratio / speed
    time = {"start": start, "end": end, "offset": offset, "speed": speed, "reverse": reverse}
    edit.create_strip(
        names[0], "Base", source=names[1], source_range=(first, last), repeat=repeat, **time
    )
    played = []
    for (frame, key), cycle in itertools.product(keys, range(3)):
        phase = last - frame if reverse else frame - first
        is_next_start = abs(phase - length) < 1e-9 and cycle + 1 < repeat
        is_past_end = abs(phase) < 1e-9 and cycle >= repeat
        at = offset + (cycle * length + phase) / ratio / speed
        inside = -1e-9 <= phase <= length + 1e-9 and start - 1e-9 <= at <= end + 1e-9
        if inside and not is_next_start and not is_past_end:
            played.append((at, key))
    return played


def add_time_curve(edit, rng, names, keys, ratio):
    """Likewise, with a time curve of straight pieces that goes back and forth."""
    low, high = min(keys)[0] / ratio - 1, max(keys)[0] / ratio + 1
    times = [0, 16, 24, 64]
    values = [float(np.float32(rng.uniform(low, high))) for _ in times]
    edit.create_strip(names[0], "Base", "s", source=names[1], start=0, end=64, fit=False)
    edit.set_keys(names[0], pegbar.STRIP_TIME, times, values, strip="s", interpolations="linear")
    played = []
    for (frame, key), i in itertools.product(keys, range(3)):
        share = (frame / ratio - values[i]) / (values[i + 1] - values[i])
        if 0 <= share <= 1:
            played.append((times[i] + share * (times[i + 1] - times[i]), key))
    return played


def test_key_times_are_mapped_through_nested_strips(client):
    compared = 0
    for seed in range(80):
        rng = random.Random(seed)
        rate = rng.choice([24, 30, 120])
        keys = [(frame, n) for n, frame in enumerate(sorted(rng.sample(range(40), 7)))]
        types = [rng.choice(["key", "extreme"]) for _ in keys]
        with client.edit() as edit:
            name = f"{seed}"
            create_shot(edit, name, rate=rate)
            on = [frame for frame, _ in keys]
            edit.set_keys(name, X, on, range(7), types=types, interpolations="linear")
            edit.set_keys(name, MOOD, on, [f"cel {n}" for n in range(7)])
            for _ in range(rng.randint(1, 2)):
                outer = rng.choice([24, 30, 60])
                create_shot(edit, name + "+", rate=outer)
                add = rng.choice([add_repeats, add_repeats, add_time_curve])
                keys = keys and sorted(add(edit, rng, (name + "+", name), keys, rate / outer))
                name, rate = name + "+", outer
        playhead = rng.uniform(-10, 50)
        series = [
            GhostSeries(range=(-1000, 1000), keys_only=True),
            GhostSeries(before=3, after=2, key_types="extreme"),
        ]
        ghosts = client.ghosts(name, playhead, series)
        every, nearest = ghosts.of_series(0), ghosts.of_series(1)
        assert every.frames == pytest.approx([frame for frame, _ in keys], abs=2e-3), seed
        extremes = [frame for frame, n in keys if types[n] == "extreme"]
        wanted = [f for f in extremes if f < playhead][-3:]
        wanted += [f for f in extremes if f > playhead][:2]
        assert nearest.frames == pytest.approx(wanted, abs=2e-3), seed
        if keys:
            assert every.properties.names(MOOD) == [f"cel {n}" for _, n in keys], seed
            assert every.values[:, 0, 0, 3] == pytest.approx([n for _, n in keys], abs=1e-3), seed
        compared += len(keys)
    assert compared > 300


def test_a_spread_adds_to_the_offsets_of_series_and_leaves_the_poses(client):
    create_arm(client)
    lifted = GhostSeries(relative_frames=[-5, 0], offset=GhostOffset((0, 2, 0), (0, 0.5)))
    series = [GhostSeries(before=2, after=1, step=5), lifted]
    spread = GhostSpread(world=(0, 0, 3), screen=(0.25, 0))
    ghosts = client.ghosts("shot", 20, GhostSettings(series, spread=spread))
    assert ghosts.frames.tolist() == [10, 15, 15, 20, 25]
    places = [(-2, 0), (-1, 0), (-1, 1), (0, 1), (1, 0)]
    assert ghosts.world_offsets.tolist() == [[0, 2 * up, 3 * rank] for rank, up in places]
    assert ghosts.screen_offsets.tolist() == [[rank / 4, up / 2] for rank, up in places]
    np.testing.assert_array_equal(ghosts.values, client.evaluate("shot", ghosts.frames).values)


@pytest.mark.parametrize("direction", [(5, 0, 0), (0, 0, 1), (0, 0, -1)])
def test_an_automatic_spread_just_clears_the_poses_of_a_jump(client, shared, direction):
    clip = client.import_files([shared / "files/bvh/cmu_02_04_jump.bvh"]).animations[0].id
    spread = GhostSpread(world=direction, screen=(2, 0), automatic=True)
    series = GhostSeries(before=4, after=2, step=12, relative_frames=[0])
    settings = GhostSettings(series, spread=spread)
    ghosts = client.ghosts(clip, 150, settings, format="world_positions")
    along = ghosts.placed().values @ (direction / np.linalg.norm(direction))
    gaps = along.min(axis=1)[1:] - along.max(axis=1)[:-1]
    size = np.linalg.norm(np.ptp(ghosts.values, axis=1), axis=1).max()
    assert gaps.min() == pytest.approx(size / 10, rel=1e-3)
    assert ghosts.screen_offsets[:, 0] == pytest.approx(np.arange(-4, 3) / 9)
