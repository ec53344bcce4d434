"""Motion trails, and samples for motion blur."""

import numpy as np
import pytest

import pegbar
from ghosts.arm import ROOT_X, bend, create_arm, create_scene
from layers.scenes import X
from layers.sources import create_shot
from pegbar import Range, Shutter, joint_path
from sharing.api import Api


def test_a_trail_has_the_positions_speeds_and_keys_of_its_target(client):
    create_arm(client, meters_per_unit=0.01)
    bend(client).commit()
    with client.edit() as edit:
        edit.set_keys("shot", joint_path("elbow", "scale[0]"), 15, 1, layer="Bend", types="jitter")
        edit.set_keys("shot", '["note"]', 7, 1, layer="Bend")
    trails = client.trails("shot")
    assert (trails.frames.tolist(), trails.meters_per_unit) == (list(range(41)), 0.01)
    poses = client.evaluate("shot", trails.frames, format="world_positions")
    for trail in trails:
        assert np.allclose(trail.positions, poses[trail.target], atol=1e-5)
        keyed = client.evaluate("shot", trail.key_frames, format="world_positions")
        assert np.allclose(trail.key_positions, keyed[trail.target], atol=1e-5)
    root, elbow, hand = trails
    assert np.allclose(root.speeds, 10, atol=1e-3)
    # At frame 12, the hand swings back about the elbow at a quarter turn a second.
    swing = np.pi / 2 * np.array([np.cos(np.pi / 10), np.sin(np.pi / 10)])
    assert hand.speeds[12] == pytest.approx(np.linalg.norm([10, 0] - swing), abs=0.01)
    assert root.key_frames.tolist() == [0, 10, 20, 30, 40]
    assert root.key_types.tolist() == ["key", "key", "extreme", "key", "key"]
    assert elbow.key_frames.tolist() == hand.key_frames.tolist() == [0, 10, 15, 20, 30, 40]
    assert elbow.key_frames[elbow.own_keys].tolist() == [10, 15, 20, 30]
    assert (elbow.key_types[3], hand.key_types[3], hand.own_keys.any()) == ("key", "extreme", False)


def test_ranges_steps_points_tips_and_views(client):
    create_arm(client)
    bend(client).commit()

    def at_20(**options):
        trails = client.trails("shot", ["elbow", "hand"], range=(20, 20), **options)
        return [trail.positions[0].astype(float).round(4).tolist() for trail in trails]

    assert at_20() == [[20, 1, 0], [19, 1, 0]]
    assert at_20(tips=True) == [[20, 1, 0], [18.5, 1, 0]]
    assert at_20(point=(1, 0, 2)) == [[20, 2, 2], [19, 2, 2]]
    assert at_20(mute="Bend") == [[20, 1, 0], [20, 2, 0]]
    trail = client.trails("shot", "root", range=(10, 30), step=8)["root"]
    assert (trail.frames.tolist(), trail.key_frames.tolist()) == ([10, 18, 26, 30], [10, 20, 30])
    assert client.trails("shot", "root", range=(5, 5))["root"].speeds == pytest.approx([10])
    assert client.trails("shot", "root", without_keys=True)["root"].key_frames.size == 0


def test_an_object_has_the_keys_of_the_joint_that_carries_it_at_the_scenes_rate(client):
    create_arm(client)
    create_scene(client)
    with client.edit() as edit:
        create_shot(edit, "twirl", rate=20)
        edit.set_keys("twirl", "rotation_euler[1]", [5, 25], [0, 1])
        edit.create_object("sword", animation="twirl", parent="hero", parent_joint="hand")
        edit.update_collection("cast", objects=["sword", "prop"])
        edit.update_scene("one", rate=20)
    trails = client.trails("one")
    sword = trails["sword"]
    assert np.allclose(sword.positions, [(frame / 2, 2, 0) for frame in range(41)])
    assert np.allclose(sword.speeds, 10, atol=1e-3)
    assert sword.key_frames.tolist() == [0, 5, 20, 25, 40]
    assert sword.own_keys.tolist() == [False, True, False, True, False]
    assert (trails["prop"].speeds.any(), trails["prop"].key_frames.size) == (False, 0)


@pytest.mark.parametrize("step", [1, 5000])
def test_pages_have_each_frame_and_key_once(server, client, step):
    count = 220_000
    with client.edit() as edit:
        create_shot(edit, "long")
        edit.set_samples("long", X, 0, np.arange(count) % 1000)
    first = Api(server.address)("GetTrails", f"query {{ subject: 'long' }} step: {step}")
    assert first.next_page_token
    (trail,) = client.trails("long", step=step)
    assert trail.frames.tolist() == [*range(0, count - 1, step), count - 1]
    np.testing.assert_array_equal(trail.key_frames, np.arange(count))
    np.testing.assert_array_equal(trail.key_positions[:, 0], np.arange(count) % 1000)
    np.testing.assert_array_equal(trail.positions[:, 0], trail.frames % 1000)


def test_the_trail_of_a_walk_shows_planted_feet(client, shared):
    clip = client.import_files([shared / "files/bvh/cmu_02_01_walk.bvh"]).animations[0].id
    hips, toe = client.trails(clip, ["Hips", "LeftToeBase"], range=(10, 330))
    pace = np.linalg.norm(hips.positions[-1] - hips.positions[0]) / (320 / 120)
    assert np.median(hips.speeds) == pytest.approx(pace, rel=0.1)
    assert (toe.speeds < pace / 4).mean() > 0.3
    assert toe.speeds.max() > 2.5 * pace
    assert toe.own_keys.tolist() == [True] * 321


LIGHT = {
    "box": np.ones_like,
    "triangle": lambda t: np.minimum(t, 1 - t),
    "trapezoid": lambda t: np.minimum(np.minimum(t, 1 - t), 0.25),
    "cosine": lambda t: 1 - np.cos(2 * np.pi * t),
}


@pytest.mark.parametrize("shape", LIGHT)
def test_a_shutter_weighs_each_slice_by_its_light(client, shape):
    create_arm(client)
    bend(client).commit()
    for angle, phase, count in [(180, 0, 8), (180, 90, 1), (720, -45, 7), (0, 36, 3), (90, 0, 256)]:
        samples = client.sample_shutter("shot", [12, 20.5], Shutter(angle, phase, shape, count))
        edges = (phase + np.linspace(-angle, angle, count + 1) / 2) / 360
        assert np.allclose(samples.offsets, (edges[:-1] + edges[1:]) / 2)
        light = LIGHT[shape]((np.arange(400 * count) + 0.5) / (400 * count))
        assert np.allclose(samples.weights, light.reshape(count, -1).sum(axis=1) / light.sum())
        assert np.allclose(samples.frames, np.add.outer([12, 20.5], samples.offsets).ravel())
        np.testing.assert_array_equal(
            samples.values, client.evaluate("shot", samples.frames).values
        )


def test_shutter_samples_by_default_in_seconds_and_in_pages(client):
    create_arm(client)
    samples = client.sample_shutter(
        "shot", seconds=[2], format="property_values", targets=ROOT_X[:-3]
    )
    assert np.allclose(samples.values[:, 0], 20 + (np.arange(8) - 3.5) / 16)
    many = client.sample_shutter("shot", Range(1, 39, 0.25), Shutter(sample_count=256))
    assert many.values.nbytes > 4 << 20
    assert np.allclose(many.by_time()[:, :, 0, 0, 3] @ many.weights, np.arange(1, 39.1, 0.25))


def test_bad_trails_and_shutters_are_refused_by_name(client):
    create_arm(client)
    with client.edit() as edit:
        create_shot(edit, "still")
    nan = float("nan")
    for subject, options, words in [
        ("still", {}, "plays no keys; give the trail a range"),
        ("shot", {"targets": "tail"}, "tail"),
        ("shot", {"range": (5, 1)}, "range"),
        ("shot", {"range": (0, nan)}, "finite"),
        ("shot", {"step": -1}, "step"),
        ("shot", {"range": (0, 1e9), "step": 1}, "limit"),
        ("shot", {"point": (1, 2)}, "the trail's point"),
        ("shot", {"point": (1, 2, 3), "tips": True}, "not both"),
    ]:
        with pytest.raises(pegbar.PegbarError, match=words):
            client.trails(subject, **options)
    for shutter, words in [
        (Shutter(-1), "angle is -1"),
        (Shutter(nan), "angle"),
        (Shutter(phase_degrees=4000), "phase is 4000"),
        (Shutter(sample_count=-1), "negative"),
        (Shutter(sample_count=257), "257 shutter samples .* limit is 256"),
    ]:
        with pytest.raises(pegbar.PegbarError, match=words):
            client.sample_shutter("shot", 0, shutter)
