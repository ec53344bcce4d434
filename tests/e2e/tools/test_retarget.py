"""Playing motion on another skeleton."""

import json

import numpy as np
import pytest

import pegbar
from motions import frames_of, import_capture, matrices, run
from pegbar.demo import create_demo
from tools.figures import (
    Z_UP,
    create_clip,
    create_figure,
    names_of,
    parts_of,
    places_of,
    skeleton_of,
)

BONES = [
    (f"{side}_{start}", f"{side}_{end}")
    for side in ("left", "right")
    for start, end in [
        ("upper_arm", "forearm"),
        ("forearm", "hand"),
        ("thigh", "shin"),
        ("shin", "foot"),
    ]
]
FACING_X = np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0.0]])


def retarget(client, animation, skeleton, name="made", **settings):
    return run(client, "retarget", animation, skeleton, to_animation=name, **settings)


def by_part(client, animation, frames, turn=None):
    """Places, turned back to Y up and facing +Z."""
    places = places_of(client, animation, frames)
    back = np.eye(3) if turn is None else turn
    return {part: places[joint] @ back for part, joint in parts_of(client, animation).items()}


def degrees(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(-1))).max()


def worst_angle(a, b, bones=BONES):
    return max(degrees(a[end] - a[start], b[end] - b[start]) for start, end in bones)


def leg(places):
    pairs = [bone for bone in BONES if "thigh" in bone[0] or "shin" in bone[0]]
    return sum(np.linalg.norm(places[a][0] - places[b][0]) for a, b in pairs) / 2


@pytest.mark.parametrize(
    ("file", "standing"), [("cmu_daz_pirouette.bvh", None), ("rokoko_jesse_dance.bvh", 919)]
)
def test_the_captured_walk_on_other_captured_skeletons(client, shared, file, standing):
    import_capture(client, shared, "cmu_02_01_walk.bvh", "walk")
    import_capture(client, shared, file, "other", unit="cm", first_row=0)
    skeleton = skeleton_of(client, "other")
    if standing is not None:
        with pytest.raises(pegbar.PegbarError, match="does not stand on its legs at rest"):
            retarget(client, "walk", skeleton)
    pose = standing and pegbar.ReferencePose(standing, "other")
    result, warnings = retarget(client, "walk", skeleton, target_pose=pose)
    assert not warnings
    assert "LHipJoint" in result.joint_map.unmapped_sources

    frames = frames_of(client, "walk", 0.5)
    source, made = by_part(client, "walk", frames), by_part(client, "made", frames)
    assert worst_angle(source, made) < 0.5
    assert worst_angle(source, made, [("right_thigh", "left_thigh")]) < 1
    assert worst_angle(source, made, [("hips", "head")]) < 8
    size = leg(made) / leg(source)
    assert result.measurements["travel_scale"].value == pytest.approx(size, rel=1e-4)
    for side in ("left", "right"):
        ankle = made[f"{side}_foot"]
        assert 3 < ankle[:, 1].min() < 13
        # In centimetres. The DAZ figure's shins are a quarter longer than its thighs.
        assert abs(ankle - size * source[f"{side}_foot"])[:, 2].max() < 7


@pytest.mark.parametrize(
    ("scheme", "turn", "size", "up"),
    [
        ("mixamo", np.eye(3), 100, "y"),
        ("rigify", Z_UP, 0.6, "z"),
        ("unreal", Z_UP @ FACING_X, 110, "z"),
        ("biped", Z_UP, 40, None),
    ],
)
def test_names_axes_units_and_rest_poses_may_all_differ(client, scheme, turn, size, up):
    create_demo(client)
    create_figure(client, scheme, turn=turn, size=size, up_axis=up)
    _, warnings = retarget(client, "jump", scheme)
    assert ["stand along Z" in each for each in warnings] == ([] if up else [True])
    frames = frames_of(client, "jump")
    source, made = by_part(client, "jump", frames), by_part(client, "made", frames, turn)
    assert worst_angle(source, made) < 0.01
    assert worst_angle(source, made, [("neck", "head")]) < 7
    assert worst_angle(source, made, [("left_foot", "left_toe")]) < 2
    toe = made["left_toe"] / size
    assert toe[[*range(10), *range(52, 61)], 1] == pytest.approx(0.01, abs=0.005)
    assert toe[-1, 2] - toe[0, 2] == pytest.approx(0.8, abs=0.01)

    retarget(client, "made", "humanoid", "back")
    assert abs(matrices(client, "back", frames) - matrices(client, "jump", frames)).max() < 0.01


def test_onto_its_own_skeleton_nothing_changes(client, shared):
    for file in ("gltf/Fox.glb", "fbx/pab_walk.fbx", "bvh/cmu_02_03_run.bvh"):
        clip = client.import_files(shared / "files" / file).animations[-1]
        retarget(client, clip.id, skeleton_of(client, clip.id), file[:3])
        frames = np.arange(1, 12)
        before, after = matrices(client, clip.id, frames), matrices(client, file[:3], frames)
        assert abs(after - before).max() < 1e-4 * abs(before).max(), file


@pytest.mark.parametrize(
    "file", ["usd/CesiumMan.usdz", "usd/maya_HIK_Export.usda", "fbx/pab_run.fbx"]
)
def test_a_figure_among_other_things_stands_as_it_does_there(client, shared, file):
    create_demo(client)
    clip = client.import_files(shared / "files" / file).animations[0]
    retarget(client, clip.id, "humanoid")
    places = by_part(client, "made", frames_of(client, "made"))
    assert np.median(places["head"][:, 1]) == pytest.approx(1.5, abs=0.2)
    lowest = np.minimum(places["left_toe"], places["right_toe"])[:, 1]
    assert np.quantile(lowest, 0.2) == pytest.approx(0.02, abs=0.04)


def test_a_longer_spine_shares_the_bend(client):
    create_demo(client)
    create_figure(client, "unreal")
    create_clip(client, "bow", "humanoid", {("spine", "rotation_euler[0]"): ([0, 10], [0, 0.8])})
    retarget(client, "bow", "unreal")
    poses = client.evaluate("made", [0, 10])
    for joint, angle in [("pelvis", 0), ("spine_01", 0.4), ("spine_02", 0.8), ("spine_03", 0.8)]:
        before, after = np.asarray(poses[joint], float)[:, :, :3]
        assert (after @ before.T)[2, 1] == pytest.approx(np.sin(angle), abs=1e-4)


@pytest.mark.parametrize("has_legs", [False, True])
def test_case_37_travel_is_scaled_once(client, tmp_path, has_legs):
    if has_legs:
        create_figure(client, "mixamo")
        create_figure(client, "unreal", size=0.5)
        names = ("mixamo", "mixamorig:Hips", "unreal", "pelvis")
    else:
        with client.edit() as edit:
            for name, height in (("tall", 1), ("short", 0.5)):
                edit.create_skeleton(name, [pegbar.Joint("hips", location=(0, height, 0))])
        names = ("tall", "hips", "short", "hips")
    source, hips, target, pelvis = names
    create_clip(client, "stride", source, {(hips, "location"): ([0, 24], [(0, 1, 0), (0, 1, 1.4)])})
    retarget(client, "stride", target)
    retarget(client, "stride", target, "far", travel_scale=2)
    clips = {"made": 0.7, "far": 2.8}
    for suffix in ("glb", "bvh"):
        client.export("made", tmp_path / f"again.{suffix}")
        clips[client.import_files(tmp_path / f"again.{suffix}").animations[0].id] = 0.7
    for clip, stride in clips.items():
        start, end = client.evaluate(clip, seconds=[0, 1], format="world_positions")[pelvis]
        assert end - start == pytest.approx((0, 0, stride), abs=1e-4)
        assert start[1] == pytest.approx(0.5, abs=0.011)


def test_given_pairs_serve_for_a_skeleton_without_telling_names(client):
    create_demo(client)
    numbers = {}
    create_figure(
        client, "unreal", rename=lambda name: numbers.setdefault(name, f"j{len(numbers)}")
    )
    with pytest.raises(pegbar.PegbarError, match=r"no joint of .* pairs with"):
        retarget(client, "run", "unreal")
    joints = {part: numbers[name] for part, name in names_of("unreal").items()}
    pairs = {name: joints[part] for part, name in parts_of(client, "run").items()}
    retarget(client, "run", "unreal", pairs=pairs)
    frames = frames_of(client, "run")
    places = places_of(client, "made", frames)
    made = {part: places[joint] for part, joint in joints.items()}
    assert worst_angle(by_part(client, "run", frames), made) < 0.01


def test_events_properties_and_the_selection_carry_over(client):
    create_demo(client)
    create_figure(client, "unreal")
    with client.edit() as edit:
        edit.create_event("wave", "foot_down", 12, payload="foot.L")
        edit.set_keys("wave", '["smile"]', [0, 80], [0, 1])
        edit.set_keys("wave", 'pose.bones["hand.R"]["grip"]', [0], [0.25])
    result, _ = run(client, "retarget", "wave", "unreal")
    assert client.get_data_block(result.id).name == "wave on unreal"
    assert [(e.frame, e.payload) for e in client.list_events(result.id)] == [(12, "foot_l")]
    values = client.evaluate(result.id, [80], format="property_values")
    assert (values['["smile"]'], values['pose.bones["hand_r"]["grip"]']) == (1, 0.25)

    retarget(
        client, "wave", "unreal", channels=pegbar.Selector(subtrees="shoulder.R"), range=(0, 40)
    )
    places = places_of(client, "made", [0, 30])
    assert client.get_data_block("made").key_range == (0, 40)
    assert np.ptp(places["hand_l"], axis=0).max() < 1e-5
    assert np.ptp(places["hand_r"], axis=0).max() > 0.5


def test_a_skeleton_that_rests_in_mid_stride_does_not_walk_on_tiptoe(client, shared):
    import_capture(client, shared, "cmu_02_01_walk.bvh", "take")
    (other,) = client.import_files(shared / "files/fbx/pab_walk.fbx").animations
    retarget(client, "take", skeleton_of(client, other.id))
    frames = frames_of(client, "take")
    places = places_of(client, "made", frames)
    # In centimetres. At rest its ankles are 14 and 24 high, and its right heel is far up.
    left, right = (places[f"{side}Foot"][:, 1].min() for side in ("Left", "Right"))
    assert 4 < left < 12
    assert right == pytest.approx(left, abs=2)
    assert np.ptp(places["Hips"][:, 1]) < 8


def test_a_cycle_goes_on_walking(client):
    create_demo(client)
    create_figure(client, "unreal", size=2)
    with client.edit() as edit:
        edit.update_channels("walk", modifiers=[pegbar.Cycles()])
        onward = pegbar.Cycles(mode_before="repeat_offset", mode_after="repeat_offset")
        edit.update_channels("walk", 'pose.bones["hips"].location', modifiers=[onward])
    retarget(client, "walk", "unreal")
    first, later = places_of(client, "made", [5, 69])["hand_l"]
    # Two strides of 1.2 m, grown as the legs are, which is not quite the figure's size.
    size = leg(by_part(client, "made", [5])) / leg(by_part(client, "walk", [5]))
    assert size == pytest.approx(2, abs=0.01)
    assert later - first == pytest.approx((0, 0, 2.4 * size), abs=1e-4)


def test_root_motion_stays_on_the_slot(client):
    create_demo(client)
    create_figure(client, "rigify", turn=Z_UP, size=2, up_axis="z")
    with client.edit() as edit:
        edit.set_keys("wave", "location", [0, 80], [(0, 0, 0), (0, 0, 3)])
        edit.set_keys("wave", "rotation_euler", [0, 80], [(0, 0, 0), (0, 1, 0)])
    retarget(client, "wave", "rigify")
    values = client.evaluate("made", [80], format="property_values")
    assert values["location"][0] == pytest.approx((0, -6, 0), abs=0.02)
    assert values["rotation_euler"][0] == pytest.approx((0, 0, 1), abs=1e-4)
    made = by_part(client, "made", [40, 80], Z_UP)
    assert worst_angle(by_part(client, "wave", [40, 80]), made) < 0.01


def test_refusals_change_nothing(client):
    create_demo(client)
    create_figure(client, "unreal")
    create_clip(client, "delta", "humanoid", {("hips", "location[0]"): ([0], [1])}, additive=True)
    revision = client.revision()
    for animation, settings, message in [
        ("ball", {}, "no skeleton"),
        ("delta", {}, "is additive"),
        ("walk", {"overwrite": True}, "makes a new Animation"),
        ("walk", {"travel_scale": float("nan")}, "travel scale"),
        ("walk", {"source_pose": float("inf")}, "frame"),
        ("walk", {"target_pose": pegbar.ReferencePose(0)}, "needs an Animation"),
        ("walk", {"target_pose": pegbar.ReferencePose(0, "run")}, "plays on other joints"),
        ("walk", {"to_animation": "run"}, "already exists"),
    ]:
        with pytest.raises(pegbar.PegbarError, match=message):
            run(client, "retarget", animation, "unreal", **settings)
    assert client.revision() == revision


def test_the_command(client, quick_cli, tmp_path):
    create_demo(client)
    create_figure(client, "unreal")
    file = tmp_path / "map.json"
    line = "tool retarget walk --skeleton unreal --source-pose wave:0"
    printed = quick_cli(f"{line} --pair head '' --to a --save-map {file}")
    assert "Left out of the source: head." in printed.out
    assert 'plays "head"' in printed.err
    assert json.loads(file.read_text())["pairs"]["head"] is None
    quick_cli(f"{line} --map {file} --only-pairs --to b")
    assert np.array_equal(matrices(client, "a", [7]), matrices(client, "b", [7]))
