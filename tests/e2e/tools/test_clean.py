"""Filtering rotations, smoothing, removing spikes and splitting into bands."""

import numpy as np
import pytest

import pegbar
from cleaning import arm, bone, make, values
from motions import frames_of, import_capture, matrices, run
from pegbar.demo import create_demo

PLACES = [({}, "Filter rotations"), ({"overwrite": True}, "Base"), ({"to_animation": "b"}, "Base")]
FRAMES = np.arange(241)


def wave(hertz):
    return np.sin(2 * np.pi * hertz * FRAMES / 120 + 0.4)


@pytest.mark.parametrize(("place", "layer"), PLACES)
def test_case_17_the_second_key_takes_the_nearer_solution(client, place, layer):
    curves = {"rotation_euler": ([0, 10], np.radians([(0, 85, 0), (180, 70, 180)]))}
    make(
        client,
        "a",
        {**curves, "location": ([0, 10], [(0, 0, 0), (1, 2, 3)])},
        interpolations="sine",
    )
    before = matrices(client, "a", [0, 10])
    result, _ = run(client, "filter_rotations", "a", **place)
    name = place.get("to_animation", "a")
    keys = [client.get_keys(name, f"rotation_euler[{c}]", layer=layer) for c in range(3)]
    assert np.degrees([each.values[1, 0] for each in keys]) == pytest.approx([0, 110, 0], abs=1e-4)
    assert keys[1].frames.tolist() == [0, 10]
    assert set(keys[1].interpolations) == {"sine"}
    assert matrices(client, name, [0, 10]) == pytest.approx(before, abs=1e-6)
    assert result.measurements["jumps"].value == 1


def test_a_quaternion_takes_the_sign_of_the_key_before_with_its_handles(client):
    turns = np.array([(np.cos(a), np.sin(a), 0, 0) for a in (0, 0.3, 0.6, 0.9)])
    for name, signs in (("good", 1), ("bad", np.c_[[1, -1, -1, 1]])):
        curves = {"rotation_quaternion": ([0, 5, 10, 20], turns * signs)}
        make(client, name, curves, interpolations="bezier")
    run(client, "filter_rotations", "bad", overwrite=True)
    frames = np.arange(0, 20, 0.5)
    assert matrices(client, "bad", frames) == pytest.approx(
        matrices(client, "good", frames), abs=1e-6
    )


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_range_does_not_move_a_jump_to_its_end(client, overwrite):
    angles = np.radians([160, 170, -170, -160, -150])
    make(client, "a", {"rotation_euler[2]": ([0, 10, 20, 30, 40], angles)})
    make(client, "b", {"rotation_euler[2]": ([0, 10, 20, 30, 40], np.unwrap(angles))})
    run(client, "filter_rotations", "a", range=(5, 25), overwrite=overwrite)
    frames = np.arange(41)
    assert matrices(client, "a", frames) == pytest.approx(matrices(client, "b", frames), abs=1e-5)


def test_keys_that_are_mixed_with_others_are_filtered_only_by_overwriting(client):
    make(client, "a", {"rotation_euler[2]": ([0, 10], [3, -3])})
    with client.edit() as edit:
        edit.create_layer("a", "Tweak", mix_mode="combine")
        edit.set_keys("a", "rotation_euler[2]", 0, 0.5, layer="Tweak")
    with pytest.raises(pegbar.UnsolvableError, match="by overwriting"):
        run(client, "filter_rotations", "a")
    run(client, "filter_rotations", "a", overwrite="Base")
    assert run(client, "filter_rotations", "a")[1] == ("the tool found nothing to change",)


def test_smoothing_keeps_slow_motion_in_time_and_to_its_ends(client):
    slow = wave(0.7) + FRAMES / 50
    curves = {
        "location[0]": slow + 0.02 * wave(30),
        "rotation_euler[2]": slow * 3 + 0.02 * wave(25),
    }
    make(client, "a", {path: (FRAMES, each) for path, each in curves.items()}, rate=120)
    half = client.edit()
    half.smooth_motion("a", strength=0.5)
    halved = values(client.at(draft=half), "a", "location", FRAMES)[:, 0]
    run(client, "smooth_motion", "a")
    location = values(client, "a", "location", FRAMES)[:, 0]
    for error in (location - slow, values(client, "a", "rotation_euler", FRAMES)[:, 2] - slow * 3):
        assert abs(error[20:-20]).max() < 0.001
        assert abs(error).max() < 0.02
    assert halved == pytest.approx((location + curves["location[0]"]) / 2, abs=1e-5)


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_smoothed_range_joins_the_motion_around_it(client, overwrite):
    rough = wave(0.7) + 0.2 * wave(10)
    make(client, "a", {"location[0]": (FRAMES, rough)}, rate=120)
    run(client, "smooth_motion", "a", cutoff=3, range=(60.5, 180), overwrite=overwrite)
    now = values(client, "a", "location", FRAMES)[:, 0]
    assert now[np.r_[:61, 180:241]] == pytest.approx(rough[np.r_[:61, 180:241]], abs=1e-5)
    assert abs(now - wave(0.7))[85:155].max() < 0.01
    assert abs(np.diff(now, 2)).max() <= 1.1 * abs(np.diff(rough, 2)).max()


def test_a_cycle_that_is_smoothed_still_closes(client):
    create_demo(client)
    run(client, "smooth_motion", "walk", cutoff=2)
    assert client.check_motion("walk", kinds="loop_seam").faults == ()


def test_spikes_go_and_nothing_else_changes(client):
    clean = np.c_[wave(1), abs(wave(0.6)), FRAMES > 100]  # A bounce and a step are no spikes.
    turn = wave(0.5)
    rough, rough_turn = clean.copy(), turn.copy()
    rough[30, 0] += 0.1
    rough[150:153, 0] -= 0.3
    rough_turn[77] += np.pi
    curves = {"location": (FRAMES, rough), "rotation_euler[1]": (FRAMES, rough_turn)}
    make(client, "a", curves, rate=120)
    make(client, "b", {"location": (FRAMES, clean), "rotation_euler[1]": (FRAMES, turn)}, rate=120)
    for settings, count in (({"max_frames": 1}, 2), ({"threshold": 1e5}, 0), ({}, 3)):
        edit = client.edit()
        edit.remove_spikes("a", **settings)
        assert edit.try_out().results[0].measurements["spikes"].value == count
    edit.commit()
    error = abs(matrices(client, "a", FRAMES) - matrices(client, "b", FRAMES)).max(axis=(1, 2, 3))
    assert error.max() < 1e-3
    assert np.delete(error, [30, 77, 150, 151, 152]).max() < 2e-6
    assert run(client, "remove_spikes", "b")[1] == ("the tool found nothing to change",)


@pytest.mark.parametrize(
    "settings", [{}, {"cutoffs": [0.5, 2, 8], "headroom": 3}, {"range": (50, 200)}]
)
def test_bands_add_up_to_the_original(client, shared, settings):
    import_capture(client, shared, "cmu_02_01_walk.bvh", "walk")
    frames = frames_of(client, "walk")
    before = matrices(client, "walk", frames)
    result, warnings = run(client, "split_bands", "walk", **settings)
    assert warnings == ()
    assert list(result.ids) == [layer.id for layer in client.list_layers("walk")][1:]
    error = abs(matrices(client, "walk", frames) - before)
    assert error[..., :3].max() < 1e-5
    assert error[..., 3].max() < 1e-5 * np.ptp(before[0, :, 1, 3])
    calm = matrices(client, "walk", frames, mute=result.ids[-1])
    assert abs(calm - before).max() > 0.01


def test_a_fader_calms_or_exaggerates_one_band(client):
    slow, fast = wave(0.25), 0.1 * wave(8)
    curves = {"location[0]": slow + fast, "scale[1]": 2 + fast, '["glow"]': fast}
    make(client, "a", {path: (FRAMES, each) for path, each in curves.items()}, rate=120)
    run(client, "split_bands", "a", [2], to_animation="b")
    assert [layer.name for layer in client.list_layers("b")] == ["Base", "Above 2 Hz"]
    assert matrices(client, "b", FRAMES) == pytest.approx(matrices(client, "a", FRAMES), abs=1e-5)
    for influence, gain in ((0, 0), (1, 2)):
        with client.edit() as edit:
            edit.update_layer("b", "Above 2 Hz", influence=influence)
        for path, wanted in (("location", slow + gain * fast), ('["glow"]', gain * fast)):
            assert values(client, "b", path, FRAMES)[60:180, 0] == pytest.approx(
                wanted[60:180], abs=0.003
            )


def test_bands_of_wide_swings_still_add_up_and_loop(client):
    swing = 2 * np.sin(np.arange(25) * np.pi / 6)
    make(client, "a", {bone("shoulder", "rotation_euler[2]"): (range(25), swing)}, joints=arm())
    with client.edit() as edit:
        edit.update_channels("a", modifiers=[pegbar.Cycles()])
    before = matrices(client, "a", range(-24, 72))
    _, (warning,) = run(client, "split_bands", "a", headroom=8)
    assert "too wide" in warning
    assert matrices(client, "a", range(-24, 72)) == pytest.approx(before, abs=1e-5)


def test_bad_settings_are_refused_by_name(client):
    make(client, "a", {"location[0]": (FRAMES, wave(1))})
    revision = client.revision()
    for tool, settings, cause in [
        ("smooth_motion", {"cutoff": 12}, "half the frame rate"),
        ("smooth_motion", {"cutoff": float("nan")}, "the cutoff"),
        ("smooth_motion", {"strength": 2}, "the strength"),
        ("remove_spikes", {"threshold": -1}, "the threshold"),
        ("remove_spikes", {"max_frames": 10**6}, "the longest spike"),
        ("split_bands", {"cutoffs": [4, 1]}, "ascend"),
        ("split_bands", {"cutoffs": [-1]}, "the cutoff"),
        ("split_bands", {"headroom": 9}, "the headroom"),
        ("split_bands", {"overwrite": True}, "cannot overwrite"),
    ]:
        with pytest.raises(pegbar.InvalidValueError, match=cause):
            run(client, tool, "a", **settings)
    assert client.revision() == revision
