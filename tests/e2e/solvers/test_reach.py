"""Reaching, dragging a trail, and a skeleton from a line."""

import json

import numpy as np
import pytest

import pegbar
from motions import frames_of, matrices, positions, run
from pegbar import Effector, JointLimit
from pegbar.demo import create_demo
from solvers.chains import axes, fastest_turn, key, make_chain, norms, trail


def angles(client, frames):
    """[frame, joint, 3]."""
    poses = client.evaluate("shot", frames, format="world_matrices")
    world = np.asarray(poses.values, float)[..., :3]
    local = np.concatenate([world[:, :1], world[:, :-1].swapaxes(2, 3) @ world[:, 1:]], axis=1)
    x = np.arctan2(local[..., 2, 1], local[..., 2, 2])
    z = np.arctan2(local[..., 1, 0], local[..., 0, 0])
    return np.stack([x, -np.arcsin(local[..., 2, 0]), z], axis=-1)


def test_two_links_end_where_their_angles_say(client):
    make_chain(client, [2, 0.5])
    a, b = 0.7, -1.9
    key(client, 'pose.bones["j0"].rotation_euler', [0], [(0, 0, a)])
    key(client, 'pose.bones["j1"].rotation_euler', [0], [(0, 0, b)])
    wanted = (2 * np.cos(a) + 0.5 * np.cos(a + b), 2 * np.sin(a) + 0.5 * np.sin(a + b), 0)
    assert trail(client, "shot", "j2", [0])[0] == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize(("pole", "wanted"), [((5, 0, 0), (0, 90)), ((0, 5, 0), (90, -90))])
def test_two_links_bend_as_the_pole_says(client, pole, wanted):
    make_chain(client, [1, 1])
    result, warnings = run(client, "reach", "shot", Effector("j2", (1, 1, 0), pole=pole), frame=0)
    assert (result.solver.converged, result.solver.iterations, len(warnings)) == (True, 0, 0)
    turns = np.degrees(angles(client, [0])[0, :2])
    assert turns == pytest.approx(np.array([(0, 0, angle) for angle in wanted]), abs=1e-3)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_out_of_reach_a_chain_points_at_the_target(client, count):
    make_chain(client, [1] * count)
    goal = Effector(f"j{count}", (0, 6, 8), chain=count)
    result, (warning,) = run(client, "reach", "shot", goal, frame=3)
    assert not result.solver.converged
    assert (result.solver.frame, result.solver.constraint) == (3, f"j{count}")
    assert result.solver.residual == pytest.approx(10 - count)
    assert f"stays {10 - count} units from its target" in warning
    wanted = np.outer(range(count + 1), (0, 0.6, 0.8))
    assert positions(client, "shot", [3])[0] == pytest.approx(wanted, abs=1e-5)


def test_a_seven_joint_arm_meets_random_targets_within_its_limits(client):
    lengths = np.array([10, 30, 0, 25, 10, 8, 7])
    high = np.array([(0, 0, 2), (0, 1.4, 0), (2, 0, 0), (0, 0, 2.5), (1.5, 0, 0), (0, 1, 0.3)])
    high = np.vstack([high, (0, 0, 1)])
    low = -high
    low[3] = 0
    limits = [JointLimit(f"j{i}", low[i], high[i]) for i in range(7)]
    make_chain(client, lengths, name="hidden")
    make_chain(client, lengths)
    count = 25
    hidden = np.random.default_rng(1).uniform(low, high, (count, 7, 3))
    for i in range(7):
        key(client, f'pose.bones["j{i}"].rotation_euler', range(count), hidden[:, i], "hidden")
    for target in trail(client, "hidden", "j7", range(count)):
        edit = client.edit()
        edit.reach("shot", Effector("j7", target, chain=7), frame=0, limits=limits)
        draft = client.at(draft=edit)
        (joints,) = positions(draft, "shot", [0])
        assert norms(joints[-1] - target) < 1e-4 * lengths.sum()
        assert norms(np.diff(joints, axis=0)) == pytest.approx(lengths, abs=1e-4)
        turns = angles(draft, [0])[0, :7]
        assert np.minimum(turns - low, high - turns).min() > -1e-4


def test_a_limit_that_is_in_the_way_holds_and_is_reported(client):
    make_chain(client, [1, 1])
    limits = [JointLimit("j0", (0, 0, 0), (0, 0, 0)), JointLimit("j1", (0, 0, 0), (0, 0, 0.5))]
    goal = Effector("j2", (1, 1, 0))
    result, (warning,) = run(client, "reach", "shot", goal, frame=0, limits=limits)
    assert not result.solver.converged
    assert "widen the limits" in warning
    assert angles(client, [0])[0, 1] == pytest.approx((0, 0, 0.5), abs=1e-6)
    assert result.solver.residual == pytest.approx(
        norms(trail(client, "shot", "j2", [0])[0] - (1, 1, 0))
    )


@pytest.mark.parametrize("frame", [0, 7.5, 30, -40, 200])
def test_the_command_reaches_on_any_frame_and_fades_out(client, quick_cli, frame):
    create_demo(client)
    first, last = client.get_data_block("animation/wave").key_range
    far = [each for each in frames_of(client, "wave") if abs(each - frame) >= 15]
    before = matrices(client, "wave", far)
    line = f"tool reach wave --joint hand.L --chain 3 --frame {frame} --target 0.3,1.3,30cm --json"
    assert json.loads(quick_cli(line).out)["solver"]["converged"]
    assert trail(client, "wave", "hand.L", [frame])[0] == pytest.approx((0.3, 1.3, 0.3), abs=1e-5)
    assert matrices(client, "wave", far) == pytest.approx(before, abs=1e-6)
    assert fastest_turn(client, "wave", np.arange(frame, frame + 16)) < 0.4
    if first <= frame <= last:
        assert client.get_data_block("animation/wave").key_range == (first, last)


def test_the_command_poses_an_animation_without_keys(client, cli):
    make_chain(client, [1, 1, 1])
    cli.json(
        "tool",
        "reach",
        "shot",
        "--joint",
        "j3",
        "--chain",
        "3",
        "--frame",
        "10",
        "--target",
        "-1,1,1",
    )
    assert trail(client, "shot", "j3", [0, 10, 50]) == pytest.approx(
        np.array([(-1, 1, 1)] * 3), abs=1e-4
    )


@pytest.mark.parametrize("frames", [[0], [0, 1]])
@pytest.mark.parametrize("place", ["", "--overwrite", "--to posed"])
def test_the_command_poses_a_clip_of_a_frame_or_two(client, quick_cli, frames, place):
    make_chain(client, [1, 1])
    key(client, 'pose.bones["j0"].rotation_euler', frames, [(0, 0, 0)] * len(frames))
    quick_cli(f"tool reach shot --joint j2 --chain 2 --frame 0 --target 1,1,0 {place}")
    end = trail(client, "posed" if "posed" in place else "shot", "j2", [0])
    assert end[0] == pytest.approx((1, 1, 0), abs=1e-5)


@pytest.mark.parametrize("count", [2, 6])
def test_a_chain_follows_a_spline_behind_itself_without_a_jump(client, count):
    make_chain(client, [2 / count] * count)
    around = np.linspace(0, 2 * np.pi, 13)[:-1]
    points = np.stack([1.5 * np.cos(around), 0.01 + 0 * around, 1.5 * np.sin(around)], axis=1)
    goal = Effector(f"j{count}", [*points, points[0]], chain=count)
    result, _ = run(client, "reach", "shot", goal, range=(0, 96))
    assert result.solver.converged
    path = trail(client, "shot", goal.joint, range(97))
    assert path[:-1:8] == pytest.approx(points, abs=1e-3)
    assert norms(np.diff(path, axis=0)) == pytest.approx(2 * np.pi * 1.5 / 96, rel=0.01)
    assert fastest_turn(client, "shot", range(97)) < 0.35


def test_a_chain_leaves_its_reach_and_comes_back_smoothly(client):
    make_chain(client, [1] * 4)
    key(client, 'pose.bones["j2"].rotation_euler', [0, 60], [(0, 0, 0.6)] * 2)
    points = [(3, 1, 0), (4, 3, 0), (4, 3, 0), (2, 2, 1)]
    goal = Effector("j4", points, chain=4, target_frames=(0, 20, 30, 60))
    result, _ = run(client, "reach", "shot", goal)
    assert (result.solver.converged, result.solver.residual) == (False, pytest.approx(1, abs=0.02))
    path = trail(client, "shot", "j4", [0, 20, 25, 30, 60])
    assert path == pytest.approx(np.array([points[0], *[(3.2, 2.4, 0)] * 3, points[3]]), abs=1e-4)
    assert fastest_turn(client, "shot", range(61)) < 0.35


def test_a_long_chain_bends_towards_its_pole(client):
    make_chain(client, [1] * 4)
    run(client, "reach", "shot", Effector("j4", (3, 0, 0), chain=4, pole=(1, 0, -9)), frame=0)
    (joints,) = positions(client, "shot", [0])
    assert joints[4] == pytest.approx((3, 0, 0), abs=1e-4)
    assert joints[2, 1] == pytest.approx(0, abs=1e-4)
    assert joints[1:4, 2].max() < -0.4


def test_two_hands_share_the_spine_and_take_their_rotations(client):
    create_demo(client)
    frames = frames_of(client, "wave")
    kept = axes(client, "wave", "hand.R", frames)
    left = Effector("hand.L", (0.1, 1.2, 0.62), chain=5, rotation=(1, 1, 0, 0))
    right = Effector("hand.R", (-0.1, 1.2, 0.62), chain=5, keep_rotation=True)
    result, _ = run(client, "reach", "wave", [left, right, Effector("head", (9, 9, 9), weight=0)])
    assert result.solver.converged
    for goal in (left, right):
        assert norms(trail(client, "wave", goal.joint, frames) - goal.target).max() < 2e-5
    assert axes(client, "wave", "hand.R", frames) == pytest.approx(kept, abs=1e-4)
    turned = axes(client, "wave", "hand.L", frames)
    assert abs(turned - [(1, 0, 0), (0, 0, -1), (0, 1, 0)]).max() < 1e-4


def test_only_the_chosen_joints_turn(client):
    make_chain(client, [1] * 4)
    chosen = ['pose.bones["j1"]', 'pose.bones["j3"]']
    run(client, "reach", "shot", Effector("j4", (2, 2, 0), chain=4), frame=0, channels=chosen)
    assert trail(client, "shot", "j4", [0])[0] == pytest.approx((2, 2, 0), abs=1e-5)
    assert angles(client, [0])[0, [0, 2]] == pytest.approx(0, abs=1e-6)


def test_a_real_file_reaches_by_overwriting(client, shared):
    walk = client.import_files(shared / "files/gltf/Fox.glb").animations[1].id
    paw = "b_RightHand_08"
    target = trail(client, walk, paw, [8])[0] + (0, 12, 5)
    goal = Effector(paw, target, keep_rotation=True)
    before = axes(client, walk, paw, [8])
    run(client, "reach", walk, goal, frame=8, falloff=4, overwrite=True)
    assert trail(client, walk, paw, [8])[0] == pytest.approx(target, abs=1e-3)
    assert axes(client, walk, paw, [8]) == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize(
    ("goal", "settings", "cause"),
    [
        (Effector("j2", (1, np.nan, 0)), {}, "a number of the target is NaN"),
        (Effector("j2", (1, 1)), {}, "needs 3 for each point"),
        (Effector("j2"), {}, "a target or a rotation"),
        (Effector("j2", (1, 1, 0), chain=3), {}, "at most 2 joints, not 3"),
        (Effector("j0", (1, 1, 0)), {}, "ask for the tip"),
        (Effector("j2", (1, 1, 0), tip=True), {}, "no tip"),
        (Effector("j2", (1, 1, 0), chain=1, pole=(0, 0, 1)), {}, "a chain of at least 2"),
        (Effector("j2", [(1, 1, 0), (1, 0, 0)]), {}, "give no frame"),
        (Effector("j2", (1, 1, 0), weight=0), {}, "a weight above 0"),
        (Effector("j2", (1, 1, 0)), {"range": (5, 9)}, "outside the range"),
        (Effector("j2", (1, 1, 0)), {"channels": "location"}, "take in no rotation"),
        (Effector("j2", (1, 1, 0)), {"limits": [JointLimit("j1", [0] * 3, [90] * 3)]}, "radians"),
        (Effector("j2", (1, 1, 0)), {"limits": [JointLimit("j1", [1] * 3, [0] * 3)]}, "above"),
    ],
)
def test_a_bad_request_says_why(client, goal, settings, cause):
    make_chain(client, [1, 1])
    with pytest.raises(pegbar.InvalidValueError, match=cause):
        run(client, "reach", "shot", goal, frame=0, **settings)


@pytest.mark.parametrize(("joint", "chain"), [("hand.R", None), ("hand.R", 4), ("hips", None)])
def test_a_dragged_trail_moves_by_its_falloff(client, joint, chain):
    create_demo(client)
    frames = frames_of(client, "wave")
    before, chest = trail(client, "wave", joint, frames), trail(client, "wave", "chest", frames)
    offset = np.array([0.06, -0.05, 0.03])
    falloff = pegbar.Falloff(4, 10, "linear")
    target = before[30] + offset
    result, _ = run(client, "drag_trail", "wave", joint, 30, target, falloff=falloff, chain=chain)
    assert result.solver.converged
    moved = np.outer(np.interp(frames, (26, 30, 40), (0, 1, 0)), offset)
    assert trail(client, "wave", joint, frames) - before == pytest.approx(moved, abs=1e-5)
    assert trail(client, "wave", "chest", frames) - chest == pytest.approx(
        moved * (joint == "hips"), abs=1e-5
    )


def test_a_skeleton_follows_its_line_and_can_reach_with_its_tip(client):
    line = np.array([(1, 2, 3), (1, 0, 3), (1, 0, 3), (4, 0, 3), (4, 0, 4)])
    with client.edit() as edit:
        for name, count in (("corners", 0), ("even", 6)):
            bones = edit.generate_skeleton(f"{name} bones", line, bone_count=count, prefix="tail")
            edit.create_animation(name)
            edit.create_slot(name, skeleton=bones)
    (corners,) = matrices(client, "corners", [0])
    assert corners[:, :, 3] == pytest.approx(line[[0, 1, 3]], abs=1e-6)
    assert corners[:, :, 1] == pytest.approx(np.array([(0, -1, 0), (1, 0, 0), (0, 0, 1)]), abs=1e-6)
    wanted = [(1, 2, 3), (1, 1, 3), (1, 0, 3), (2, 0, 3), (3, 0, 3), (4, 0, 3)]
    assert positions(client, "even", [0])[0] == pytest.approx(np.array(wanted), abs=1e-6)

    run(client, "reach", "even", Effector("tail.006", (2, 2, 5), chain=6, tip=True), frame=0)
    assert matrices(client, "even", [0])[0, -1] @ (0, 1, 0, 1) == pytest.approx((2, 2, 5), abs=1e-4)
    with pytest.raises(pegbar.InvalidValueError, match="two different points"):
        run(client, "generate_skeleton", "dot", line[1:3])
    with pytest.raises(pegbar.InvalidValueError, match="bone 1 would have no length"):
        run(client, "generate_skeleton", "ring", [*line, line[0]], bone_count=1)
