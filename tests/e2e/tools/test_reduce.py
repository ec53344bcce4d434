"""Key reduction stays within its tolerance in world space, between frames too."""

import numpy as np
import pytest

import pegbar
from cleaning import arm, bone, make, stored_numbers, values
from motions import CMU_UNIT, frames_of, import_capture, matrices, positions, run
from pegbar.demo import create_demo


def distance(a, b):
    return np.linalg.norm(a - b, axis=-1).max()


def between(client, animation):
    """Frames that the tool looks at, and frames that it does not."""
    return np.sort(np.r_[frames_of(client, animation), frames_of(client, animation, 1 / 7)])


def test_the_walk_keeps_few_keys_and_stays_within_a_millimetre(client, shared):
    import_capture(client, shared, "cmu_02_01_walk.bvh", "walk")
    frames = between(client, "walk")
    before, samples = positions(client, "walk", frames), stored_numbers(client, "walk")
    # For a figure as tall as it stands on its first frame.
    tolerance = np.ptp(before[0, :, 1]) / 1750
    result, _ = run(client, "reduce_keys", "walk", tolerance=tolerance, overwrite=True)
    error = distance(positions(client, "walk", frames), before)
    assert tolerance / 2 < error <= tolerance
    assert error * 0.98 <= result.deviation <= tolerance
    assert samples == 343 * 96
    assert stored_numbers(client, "walk") == result.key_count < 0.2 * samples


@pytest.mark.parametrize("place", [{}, {"overwrite": True}, {"to_animation": "small"}])
def test_quaternion_keys_are_reduced_to_any_destination(client, shared, place):
    made = client.import_files(shared / "files/gltf/Fox.glb").animations
    (survey,) = [each.name for each in made if "Survey" in each.name]
    frames = between(client, survey)
    before, samples = positions(client, survey, frames), stored_numbers(client, survey)
    result, _ = run(client, "reduce_keys", survey, tolerance=0.1, **place)
    assert distance(positions(client, place.get("to_animation", survey), frames), before) <= 0.1
    assert result.key_count < 0.3 * samples


def test_a_range_by_overwriting_leaves_the_rest_as_it_was(client, shared):
    import_capture(client, shared, "cmu_02_03_run.bvh", "run")
    frames = between(client, "run")
    before, samples = positions(client, "run", frames), stored_numbers(client, "run")
    run(client, "reduce_keys", "run", range=(40, 120), overwrite=True)
    error = np.linalg.norm(positions(client, "run", frames) - before, axis=-1).max(axis=1)
    assert error[(frames <= 40) | (frames >= 120)].max() < 1e-4
    assert error.max() <= 0.001 / CMU_UNIT
    assert stored_numbers(client, "run") < 0.7 * samples


@pytest.mark.parametrize("frames", [[0, 10, 20], range(21)])
def test_case_35_a_key_that_matters_stays(client, frames):
    make(client, "bump", {"location[0]": (frames, np.interp(frames, [0, 10, 20], [0, 0.02, 0]))})
    run(client, "reduce_keys", "bump", tolerance=0.001, to_animation="small")
    keys = client.get_keys("small", "location[0]")
    assert keys.frames.tolist() == [0, 10, 20]
    assert keys.values[:, 0] == pytest.approx([0, 0.02, 0], abs=1e-7)


@pytest.mark.parametrize(
    ("joints", "path", "wobble", "kept"),
    [
        (arm(scale=100), bone("hand", "location[1]"), 0.0005, True),
        (arm(), bone("hand", "location[1]"), 0.0005, False),
        (arm(), bone("shoulder", "rotation_euler[2]"), np.radians(0.1), True),
        (arm(0.2), bone("shoulder", "rotation_euler[2]"), np.radians(0.1), False),
    ],
)
def test_case_36_the_tolerance_is_in_world_space(client, joints, path, wobble, kept):
    curve = (range(0, 41, 5), wobble * np.array([0, 1, 0, -1, 0, 1, 0, -1, 0]))
    make(client, "arm", {path: curve}, joints=joints)
    frames = between(client, "arm")
    before = positions(client, "arm", frames)
    run(client, "reduce_keys", "arm")
    assert distance(positions(client, "arm", frames), before) <= 0.001
    assert (len(client.get_keys("arm", path, layer="Reduce")) > 2) == kept


@pytest.mark.parametrize(("skin", "kept"), [(None, True), (0, False)])
def test_a_twist_counts_by_the_skin(client, skin, kept):
    curve = (range(41), 0.05 * np.sin(np.arange(41) * np.pi / 5))
    make(client, "arm", {bone("shoulder", "rotation_euler[0]"): curve}, joints=arm())
    result, _ = run(client, "reduce_keys", "arm", skin_distance=skin)
    assert (result.key_count > 2 * 3) == kept


def test_steps_and_keys_between_frames_survive(client):
    make(
        client, "cuts", {"location[0]": ([0, 4, 9.3, 20], [0, 1, 3, 2])}, interpolations="constant"
    )
    with client.edit() as edit:
        edit.set_keys("cuts", "location[1]", [0, 7, 7, 20], [0, 1, 5, 6], interpolations="linear")
        edit.set_keys("cuts", "location[2]", [0, 20], [0, 1], interpolations="bounce")
        edit.set_keys("cuts", "hide_render", [0, 12], [False, True], kind="bool")
    frames = np.arange(0, 20, 0.013)
    frames = frames[abs(frames[:, None] + 0.0005 - [4, 7, 9.3]).min(axis=1) > 0.001]
    run(client, "reduce_keys", "cuts", to_animation="small")
    before, after = (values(client, name, "location", frames) for name in ("cuts", "small"))
    assert distance(before, after) <= 0.001
    assert client.get_keys("small", "location[0]").frames == pytest.approx([0, 4, 9.3, 20])
    assert client.get_keys("small", "hide_render").frames.tolist() == [0, 12]


@pytest.mark.parametrize("file", ["interpolation_modes_7500", "anim_extrapolation_7700"])
def test_keys_a_thousandth_of_a_frame_apart(client, shared, file):
    (made,) = client.import_files(shared / f"files/fbx/maya_{file}_binary.fbx").animations
    frames = between(client, made.name)
    before = positions(client, made.name, frames)
    result, _ = run(client, "reduce_keys", made.name, tolerance=0.01)
    assert distance(positions(client, made.name, frames), before) <= 0.01
    assert result.key_count < 300


def test_other_numbers_have_their_own_tolerance(client):
    make(client, "lamp", {'["glow"]': (range(200), np.sin(np.arange(200) / 15))})
    frames = between(client, "lamp")
    before = values(client, "lamp", '["glow"]', frames)
    result, _ = run(client, "reduce_keys", "lamp", value_tolerance=0.01, overwrite=True)
    assert 0.001 < abs(values(client, "lamp", '["glow"]', frames) - before).max() <= 0.01
    keys = client.get_keys("lamp", '["glow"]')
    assert len(keys) == result.key_count < 12
    assert set(keys.left_types[1:-1]) == {"aligned"}


def test_a_combine_layer_is_reduced_by_overwriting_and_hand_keys_never_multiply(client):
    create_demo(client)
    count = stored_numbers(client, "jump")
    run(client, "reduce_keys", "jump", overwrite=True)
    assert stored_numbers(client, "jump") <= count
    run(client, "split_bands", "wave", [1])
    frames = between(client, "wave")
    before, count = positions(client, "wave", frames), stored_numbers(client, "wave", "Above 1 Hz")
    run(client, "reduce_keys", "wave", overwrite="Above 1 Hz")
    assert distance(positions(client, "wave", frames), before) <= 0.001
    assert stored_numbers(client, "wave", "Above 1 Hz") < count / 2


def test_a_loop_goes_on_looping_and_only_what_is_chosen_changes(client):
    wave = np.sin(np.arange(49) * np.pi / 24)
    paths = [bone(joint, "rotation_euler[2]") for joint in ("shoulder", "hand")]
    make(client, "arm", dict.fromkeys(paths, (range(49), wave / 3)), joints=arm())
    with client.edit() as edit:
        edit.update_channels("arm", modifiers=[pegbar.Cycles()])
    frames = np.arange(-48, 150, 0.7)
    before = matrices(client, "arm", frames)
    run(client, "reduce_keys", "arm", channels=paths[0], tolerance=0.005)
    assert 1e-4 < distance(matrices(client, "arm", frames)[..., 3], before[..., 3]) <= 0.005
    assert all("shoulder" in each.path for each in client.list_channels("arm", layer="Reduce"))


def test_the_command_does_not_take_a_tolerance_of_nothing_for_the_default(client, cli):
    make(client, "far", {"location[0]": ([0, 5], [0, 1])})
    failed = cli("tool", "reduce", "far", "--tolerance", "0", check=False)
    assert (failed.returncode, failed.stderr) == (1, "pegbar: the tolerance must be above 0\n")


def test_a_tolerance_that_cannot_be_met_is_refused(client):
    make(client, "far", {"location[0]": ([0, 5], [1000, 1001])}, interpolations="sine")
    revision = client.revision()
    with pytest.raises(pegbar.UnsolvableError, match="larger tolerance"):
        run(client, "reduce_keys", "far", tolerance=1e-7)
    for name in ("tolerance", "skin_distance", "value_tolerance"):
        for value in (-1, float("nan")):
            with pytest.raises(pegbar.InvalidValueError, match=name.replace("_", " ")):
                run(client, "reduce_keys", "far", **{name: value})
    assert client.revision() == revision
