"""Additive clips, loops, root motion, matching strips and finding transitions."""

import json
import math

import numpy as np
import pytest

import pegbar
from motions import frames_of, import_capture, matrices, positions, run
from pegbar.demo import create_demo

BONE = 'pose.bones["bone"]'
HALF = math.sqrt(0.5)


@pytest.fixture
def demo(client):
    create_demo(client)


@pytest.fixture
def walk(client, shared):
    return import_capture(client, shared, "cmu_02_01_walk.bvh", "capture")


def clip(client, name, path, frames, values, rate=24, skeleton=None, **settings):
    with client.edit() as edit:
        edit.create_animation(name, rate=rate)
        edit.create_slot(name, "Thing", skeleton=skeleton)
        edit.create_layer(name, "Base")
        edit.set_keys(name, path, frames, values, **settings)


def shown(client, animation, path, frames):
    return np.squeeze(client.evaluate(animation, frames, format="property_values")[path])


def combine(client, base, additive, influence=1):
    with client.edit() as edit:
        edit.create_layer(base, "Added", mix_mode="combine", influence=influence)
        edit.create_strip(base, "Added", source=additive, fit=False)


def heading(pose):
    """Of a matrix whose joint does not turn at rest, about Y."""
    return math.atan2(pose[0, 2] - pose[2, 0], pose[0, 0] + pose[2, 2])


@pytest.mark.parametrize(("influence", "wanted"), [(1, [4, 6]), (0.5, [4, 4.898979])])
def test_case_1_scale_is_divided(client, influence, wanted):
    clip(client, "a", "scale[0]", [0, 10], [2, 3])
    clip(client, "base", "scale[0]", [0], [4])
    run(client, "make_additive", "a")
    combine(client, "base", "a additive", influence)
    assert shown(client, "base", "scale", [0, 10])[:, 0] == pytest.approx(wanted)


def test_case_2_a_rotation_is_relative_to_the_reference(client):
    clip(client, "a", "rotation_quaternion", [0, 10], [(HALF, 0, 0, HALF), (0.5, 0.5, 0.5, 0.5)])
    run(client, "make_additive", "a", to_animation="b")
    keys = client.get_keys("b", "rotation_quaternion")
    assert keys.values == pytest.approx(np.array([(1, 0, 0, 0), (HALF, HALF, 0, 0)]), abs=1e-6)


def test_case_3_a_curve_keeps_its_keys_and_slopes(client):
    handles = {
        "left_handles": [(-2 / 3, -2), (-2 / 3, -2 / 3)],
        "right_handles": [(2 / 3, 2), (2 / 3, 2 / 3)],
    }
    clip(client, "a", '["x"]', [0, 2], [5, 9], **handles)
    run(client, "make_additive", "a", to_animation="b")
    old, new = (client.get_keys(name, '["x"]') for name in "ab")
    assert new.values[:, 0].tolist() == [0, 4]
    assert np.array_equal(new.left_handles, old.left_handles)
    assert np.array_equal(new.right_handles, old.right_handles)
    assert shown(client, "b", '["x"]', 1) == pytest.approx(2.5)


def test_case_4_what_the_reference_lacks_is_at_rest(client):
    with client.edit() as edit:
        one = edit.create_skeleton("one", [pegbar.Joint("bone", location=(0, 1, 0))])
    clip(client, "a", f"{BONE}.location[0]", [0], [5], skeleton=one)
    clip(client, "reference", f"{BONE}.location[0]", [0], [2], skeleton=one)
    with client.edit() as edit:
        edit.set_keys("a", f"{BONE}.location[1]", [0], [7])
    pose = pegbar.ReferencePose(0, "reference")
    _, (warning,) = run(client, "make_additive", "a", pose=pose, to_animation="b")
    assert [client.get_keys("b", f"{BONE}.location[{c}]").values.item() for c in (0, 1)] == [3, 6]
    assert "location[1]" in warning
    assert "rest is used" in warning


def test_case_26_a_reference_frame_is_in_its_own_rate(client):
    clip(client, "a", '["x"]', [0, 60], [0, 60], rate=60, interpolations="linear")
    clip(client, "slow", '["x"]', [0, 30], [0, 30], rate=30, interpolations="linear")
    run(client, "make_additive", "a", pose=30, to_animation="own")
    run(client, "make_additive", "a", pose=pegbar.ReferencePose(30, "slow"), to_animation="other")
    run(client, "make_additive", "a", clip="slow", to_animation="each")
    results = [shown(client, name, '["x"]', 40) for name in ("own", "other", "each")]
    assert results == pytest.approx([10, 10, 20])


def test_a_control_that_is_no_joint_is_divided_too(client):
    clip(client, "a", f"{BONE}.rotation_euler", [0, 10], [(0.3, 1, 0), (1, 0.2, 0.5)])
    clip(client, "base", f"{BONE}.rotation_euler", [0], [(0.3, 1, 0)])
    run(client, "make_additive", "a")
    combine(client, "base", "a additive")
    assert shown(client, "base", f"{BONE}.rotation_euler", 10) == pytest.approx([1, 0.2, 0.5], 1e-4)


def test_combined_onto_its_reference_a_difference_gives_the_original(client, demo):
    frames = frames_of(client, "run")
    wanted = matrices(client, "run", frames)
    run(client, "make_additive", "run", clip="walk", to_animation="hurry")
    combine(client, "walk", "hurry")
    assert matrices(client, "walk", frames) == pytest.approx(wanted, abs=1e-4)
    run(client, "make_additive", "run", pose=pegbar.ReferencePose())
    assert matrices(client, "run additive", frames) == pytest.approx(wanted, abs=1e-4)


def test_an_additive_clip_has_only_the_chosen_channels(client, demo):
    run(client, "make_additive", "wave", channels=pegbar.Selector(subtrees="forearm.R"))
    paths = [each.path for each in client.list_channels("wave additive")]
    assert paths
    assert all("forearm.R" in path or "hand.R" in path for path in paths)
    with pytest.raises(pegbar.InvalidValueError, match="additive already"):
        run(client, "make_additive", "wave additive")


def roughness(points, order):
    """For each step, or change of step, the largest over the joints."""
    return np.linalg.norm(np.diff(points, order, axis=0), axis=2).max(axis=1)


@pytest.mark.parametrize("settings", [{"search": True, "min_length": 100}, {"range": (40, 190)}])
def test_the_seam_of_a_captured_walk_is_no_rougher_than_its_steps(client, walk, settings):
    result, _ = run(client, "make_loop", walk, to_animation="cycle", **settings)
    figures = {name: each.value for name, each in result.measurements.items()}
    start, end = figures["start"], figures["end"]
    length = int(end - start)
    own = positions(client, walk, np.arange(start, end + 1))
    looped = positions(client, "cycle", np.arange(start, start + 3 * length))
    for order in (1, 2):
        seam = roughness(looped[length - 2 : length + 3], order).max()
        assert seam <= roughness(own, order).max()
    assert figures["seam_position"] < 1e-4 < figures["seam_position_before"]
    assert figures["loop_quality_before"] < figures["loop_quality"] == 1
    stride = looped[length, 0] - looped[0, 0]
    assert stride[[0, 2]] == pytest.approx((own[-1, 0] - own[0, 0])[[0, 2]], abs=1e-3)
    assert looped[2 * length] - looped[0] == pytest.approx(np.tile(2 * stride, (31, 1)), abs=1e-3)
    if "search" in settings:
        assert 125 < length < 145, "one stride"
        assert abs(looped[: length + 1] - own).max() < 1


def test_a_search_passes_over_standing_still(client):
    frames = np.arange(101)
    heights = np.sin(np.clip(frames - 40, 0, None) * 2 * np.pi / 25) + frames.clip(40) / 1000
    clip(client, "a", "location[1]", frames, heights)
    figures = run(client, "make_loop", "a", search=True)[0].measurements
    assert figures["start"].value > 40
    assert figures["end"].value - figures["start"].value == 25


def test_a_t_pose_is_no_step_of_the_clip(client, shared):
    (raw,) = client.import_files(shared / "files/bvh/cmu_02_01_walk.bvh").animations
    result, warnings = run(client, "make_loop", raw.id)
    assert result.measurements["loop_quality_before"].value < 0.1
    assert "T-pose" in warnings[0]


def test_a_figure_that_stands_along_z_needs_its_up_axis(client, shared):
    (raw,) = client.import_files(shared / "files/bvh/pybvh_z_up.bvh").animations
    for tool in ("make_loop", "extract_root_motion"):
        with pytest.raises(pegbar.InvalidValueError, match="set its up axis"):
            run(client, tool, raw.id)


def test_a_loop_on_the_spot_stays_and_a_layer_repeats_all_of_it(client, demo):
    length = frames_of(client, "walk")[-1]
    run(client, "make_loop", "walk", on_the_spot=True)
    points = positions(client, "walk", np.arange(3 * length))
    assert np.ptp(points[:, 0], axis=0).max() < 0.1
    assert points[int(length) :] == pytest.approx(points[: -int(length)], abs=1e-5)


def test_a_turning_loop_goes_round(client):
    clip(client, "a", "location[2]", [0, 20], [0, 1], interpolations="linear")
    with client.edit() as edit:
        edit.set_keys("a", "rotation_euler[1]", [0, 20], [0, math.pi / 2], interpolations="linear")
    run(client, "make_loop", "a")
    corners = [(0, 0, 1), (1, 0, 1), (1, 0, 0), (0, 0, 0)]
    assert positions(client, "a", [20, 40, 60, 80])[:, 0] == pytest.approx(
        np.array(corners), abs=1e-4
    )


def test_a_short_blend_leaves_the_middle_alone(client):
    clip(client, "a", '["x"]', [0, 40], [0, 4], interpolations="linear")
    run(client, "make_loop", "a", blend=5, overwrite=True)
    assert shown(client, "a", '["x"]', [0, 5, 20, 35, 40]) == pytest.approx([2, 0.5, 2, 3.5, 2])


@pytest.mark.parametrize(
    "settings",
    [{}, {"cutoff": 0.5, "overwrite": True}, {"without_heading": True, "with_height": True}],
)
def test_extracting_and_restoring_root_motion_gives_the_original(client, walk, settings):
    frames = frames_of(client, "capture")
    world = matrices(client, walk, frames)
    local = matrices(client, walk, frames, format="local_transforms")
    run(client, "extract_root_motion", walk, **settings)
    assert matrices(client, walk, frames) == pytest.approx(world, abs=1e-4)
    root, hips = shown(client, walk, "location", frames), world[:, 0, :, 3]
    away = abs(root - hips)[:, [0, 2]].max()
    if "cutoff" in settings:
        assert 0.05 < away < 1.5
        assert abs(np.diff(root, 2, axis=0)).max() < abs(np.diff(hips, 2, axis=0)).max() / 20
    else:
        assert away < 1e-4
    rise = hips[:, 1] - hips[0, 1] if "with_height" in settings else 0
    assert root[:, 1] == pytest.approx(rise, abs=1e-4)
    if not settings:
        turns = shown(client, walk, "rotation_euler", frames)[:, 1]
        assert turns == pytest.approx([heading(each) for each in world[:, 0]], abs=1e-4)

    run(client, "restore_root_motion", walk, overwrite=settings.get("overwrite", False))
    assert not shown(client, walk, "location", frames).any()
    after = matrices(client, walk, frames, format="local_transforms")
    assert after == pytest.approx(local, abs=1e-4)


def test_a_root_joint_takes_the_travel_in_a_skeleton_with_z_up(client):
    lying = [(1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0)]
    joints = [
        pegbar.Joint("root", offset=lying),
        pegbar.Joint("bone", parent=0, location=(0, 90, 0)),
        pegbar.Joint("prop", parent=0, location=(50, 0, 0)),
    ]
    with client.edit() as edit:
        skeleton = edit.create_skeleton("s", joints, up_axis="z")
    clip(client, "a", f"{BONE}.location", [0, 20], [(0, 90, 0), (30, 95, 200)], skeleton=skeleton)
    with client.edit() as edit:
        edit.set_keys("a", f"{BONE}.rotation_euler", [0, 20], [(0, 0, 0), (0, 5, 0)])
    frames = np.arange(21)
    before = matrices(client, "a", frames)
    result, _ = run(client, "extract_root_motion", "a", joint="bone", root="root")
    after = matrices(client, "a", frames)
    assert after[:, 1:] == pytest.approx(before[:, 1:], abs=1e-3)
    assert after[:, 0, :, 3] == pytest.approx(before[:, 1, :, 3] * [1, 1, 0], abs=1e-3)
    assert result.measurements["turn"].value == pytest.approx(5, abs=1e-4)
    run(client, "restore_root_motion", "a", joint="bone", root="root")
    assert matrices(client, "a", frames) == pytest.approx(before, abs=1e-3)


def make_shot(client, start, placement=None):
    """A walk that is turned and moved, and a run from `start` on."""
    with client.edit() as edit:
        edit.create_animation("shot", rate=30)
        edit.create_layer("shot", "Clips")
        turned = pegbar.Placement(location=(3, 0.5, 1), heading=2)
        edit.create_strip("shot", "Clips", "first", source="walk", start=0, placement=turned)
        edit.create_strip("shot", "Clips", "second", source="run", start=start, placement=placement)


def alone(client, strip, frame, joint):
    edit = client.edit()
    edit.update_strip("shot", "first" if strip == "second" else "second", mute=True)
    return np.asarray(client.at(draft=edit).evaluate("shot", frame)[joint]).reshape(3, 4)


@pytest.mark.parametrize(
    ("overlap", "joint", "placement"),
    [
        (8, "", None),
        (8, "foot.L", pegbar.Placement(heading=-1, from_origin=True)),
        (0, "", pegbar.Placement(location=(1, 0, 2), heading=3)),
        (-5, "", None),
    ],
)
def test_a_matched_strip_goes_on_from_the_one_before(client, demo, overlap, joint, placement):
    end = frames_of(client, "walk")[-1]
    make_shot(client, end - overlap, placement)
    run(client, "match_strip", "shot", "second", joint=joint)
    middle = end - overlap / 2
    old = alone(client, "first", min(middle, end), joint or "hips")
    new = alone(client, "second", max(middle, end - overlap), joint or "hips")
    assert new[[0, 2], 3] == pytest.approx(old[[0, 2], 3], abs=1e-4)
    assert heading(new) == pytest.approx(heading(old), abs=1e-4)
    assert old[1, 3] - new[1, 3] > 0.2


def test_a_strip_is_matched_in_height_and_not_in_heading(client, demo):
    make_shot(client, 16)
    before = alone(client, "second", 18, "hips")
    run(client, "match_strip", "shot", "second", frame=18, without_heading=True, with_height=True)
    after = alone(client, "second", 18, "hips")
    assert after[:, 3] == pytest.approx(alone(client, "first", 18, "hips")[:, 3], abs=1e-4)
    assert after[:, :3] == pytest.approx(before[:, :3], abs=1e-5)
    with pytest.raises(pegbar.NotFoundError, match="starts before"):
        run(client, "match_strip", "shot", "first")
    with client.edit() as edit:
        edit.update_layer("shot", "Clips", protect=True)
    with pytest.raises(pegbar.ProtectedError):
        run(client, "match_strip", "shot", "second")


def fitted_distance(a, b):
    """The root mean square after the best of many turns about Y, by brute force."""
    a, b = (each.reshape(-1, 3) - each.reshape(-1, 3).mean(0) * [1, 0, 1] for each in (a, b))
    turns = np.exp(1j * np.linspace(0, 2 * np.pi, 3600))[:, None]
    floor = abs(a[:, 0] + 1j * a[:, 2] - turns * (b[:, 0] + 1j * b[:, 2])) ** 2
    return math.sqrt((floor + (a[:, 1] - b[:, 1]) ** 2).mean(axis=1).min())


def test_the_best_transition_is_the_nearest_pair_of_windows(client, demo):
    found = client.find_transitions("walk", "run", window=4, count=3)
    walk, running = (positions(client, name, frames_of(client, name)) for name in ("walk", "run"))
    distances = {
        (i, j): fitted_distance(walk[i - 2 : i + 3], running[j - 2 : j + 3])
        for i in range(2, len(walk) - 2, 2)
        for j in range(2, len(running) - 2, 2)
    }
    assert found[0].distance <= min(distances.values()) + 1e-5
    assert [each.distance for each in found] == sorted(each.distance for each in found)
    for each in found:
        i, j = int(each.source_frame), int(each.target_frame)
        wanted = fitted_distance(walk[i - 2 : i + 3], running[j - 2 : j + 3])
        assert each.distance == pytest.approx(wanted, abs=1e-4)


def test_a_transition_is_found_wherever_and_at_whatever_rate_it_plays(client, walk):
    with client.edit() as edit:
        edit.create_animation("elsewhere", rate=60)
        edit.create_layer("elsewhere", "Base")
        away = pegbar.Placement(location=(500, 0, -40), heading=2.5)
        edit.create_strip("elsewhere", "Base", source=walk, fit=False, offset=10, placement=away)
    (best,) = client.find_transitions(walk, "elsewhere", count=1, source_range=(100, 140))
    assert best.distance < 0.01
    assert best.target_frame == pytest.approx(10 + best.source_frame / 2, abs=0.01)
    (stride,) = client.find_transitions(walk, walk, count=1)
    assert 125 < abs(stride.source_frame - stride.target_frame) < 145


REFUSALS = [
    ("make_additive", "walk", {"overwrite": True}, "makes a new Animation"),
    ("make_additive", "walk", {"clip": "absent"}, "absent"),
    ("make_loop", "walk", {"blend": 500}, "the blend"),
    ("make_loop", "walk", {"range": (0, 2)}, "four frames"),
    ("make_loop", "walk", {"search": True, "min_length": 500}, "shorter than"),
    ("extract_root_motion", "ball", {}, "no skeleton"),
    ("extract_root_motion", "walk", {"root": "head"}, "does not hang from"),
    ("extract_root_motion", "walk", {"cutoff": float("nan")}, "the cutoff"),
    ("extract_root_motion", "walk", {"channels": "location"}, "must take in"),
]


def test_a_tool_that_cannot_apply_says_why(client, demo):
    for tool, animation, settings, cause in REFUSALS:
        with pytest.raises(pegbar.PegbarError, match=cause):
            run(client, tool, animation, **settings)
    assert client.revision() == 1


def test_transitions_that_cannot_be_found_say_why(client, demo):
    for target, settings, cause in (
        ("ball", {}, "no skeleton"),
        ("run", {"window": 200}, "shorter than the window"),
        ("run", {"count": 101}, "the count"),
        ("run", {"channels": '["mood"]'}, "share none"),
    ):
        with pytest.raises(pegbar.PegbarError, match=cause):
            client.find_transitions("walk", target, **settings)


def test_the_examples_of_the_manual_run(client, quick_cli, follower):
    follower.follow("tools-clips.md")
    assert client.get_data_block("greeting").additive
    listed = json.loads(quick_cli("tool transitions walk run --subtree thigh.L --json").out)
    legs = client.find_transitions("walk", "run", channels=pegbar.Selector(subtrees="thigh.L"))
    assert listed == {"transitions": [vars(each) for each in legs]}
