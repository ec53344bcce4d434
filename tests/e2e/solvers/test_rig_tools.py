"""Baking, matching and switching rigs keep the pose."""

import numpy as np
import pytest

import pegbar
from manual.pages import blocks
from motions import frames_of, import_capture, matrices, positions, run
from pegbar import rigs
from pegbar.demo import create_demo
from pegbar.rigs import Control, Target
from solvers.rigging import ARM, HAND, key, make_arm, near, place, reach

FRAMES = np.arange(21)


def keyed_paths(client, layer):
    return {channel.path for channel in client.list_channels("shot", layer=layer)}


@pytest.fixture
def swinging(client):
    """An arm whose root rises, and whose hand is in the space of the world or of that root."""
    spaces = [Target(), Target("root")]
    joints = [pegbar.Joint("root"), pegbar.Joint("upper", 0)]
    joints += [pegbar.Joint(ARM[i + 1], i + 1, (1, 0, 0)) for i in (0, 1)]
    make_arm(
        client, rigs.limb("arm", ARM, (1, 1, 0), (3, 0, 1), hinge=(0, 0, 1), spaces=spaces), joints
    )
    key(client, pegbar.joint_path("root", "location"), [0, 20], [(0, 0, 0), (0, 1, 0)])
    key(client, '["arm"]', [0, 20], [(1, 1, 0), (1, 1, 0.5)])
    return matrices(client, "shot", FRAMES)


def test_the_manual(client, quick_cli, follower, tmp_path, monkeypatch):
    quick_cli("demo")
    frames = frames_of(client, "walk")
    feet = positions(client, "walk", frames, targets=["foot.L", "toe.R", "hips"])
    unrigged = client.revision()
    follower.run("python", *blocks("rigs.md", "python"))
    near(
        matrices(client, "walk", frames, mute="Crouch"),
        matrices(client.at(unrigged), "walk", frames),
        1e-3,
    )
    feet[:, 2, 1] -= 0.2
    near(positions(client, "walk", frames, targets=["foot.L", "toe.R", "hips"]), feet, 1e-4)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "curl.json").write_text(*blocks("rigs.md", "json"))
    follower.run("sh", *blocks("rigs.md", "sh"))
    assert "not met" not in "".join(follower.printed)
    heads = [
        matrices(reader, name, [3], targets=["head"])[0, 0, :, 1]
        for reader, name in ((client.at(unrigged), "run"), (client, "hunched"))
    ]
    assert np.arccos(heads[0] @ heads[1]) == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize(
    "scope",
    [
        {},
        {"range": (5, 12)},
        {"overwrite": True},
        {"overwrite": True, "range": (5, 12)},
        {"to_animation": "flat"},
    ],
)
def test_a_bake_needs_no_rig(client, swinging, scope):
    result, warnings = run(client, "bake_rig", "shot", **scope)
    assert (result.solver.converged, warnings) == (True, ())
    baked = scope.get("to_animation", "shot")
    near(matrices(client, baked, FRAMES), swinging)
    with client.edit() as edit:
        edit.update_rig("rig", nodes=rigs.offset("hand", location=(0, 0, 9)), controls=[])
    moved = np.abs(matrices(client, baked, FRAMES) - swinging).max(axis=(1, 2, 3)) > 1e-5
    first, last = scope.get("range", (0, 20))
    assert FRAMES[~moved].tolist() == list(range(first, last + 1))


@pytest.mark.parametrize("scope", [{}, {"overwrite": True}, {"overwrite": True, "range": (5, 12)}])
def test_a_match_undoes_a_bake(client, swinging, scope):
    run(client, "bake_rig", "shot", overwrite=True)
    with client.edit() as edit:
        edit.delete_keys("shot", '["arm"]')
    result, _ = run(client, "match_rig", "shot", **scope)
    assert result.solver.residual < 1e-5
    near(matrices(client, "shot", FRAMES), swinging)
    values = client.evaluate("shot", [8], format="property_values")
    near(values['["arm"]'], swinging[8:9, 3, :, 3])
    assert values.names("rig")[0] == client.get_data_block("rig/rig").id


def test_a_capture_is_matched_onto_controls(client, shared):
    import_capture(client, shared, "cmu_02_01_walk.bvh", "take")
    (slot,) = client.list_slots("take")
    legs = [
        rigs.limb(
            side,
            [side + part for part in ("UpLeg", "Leg", "Foot")],
            (0, 0, 0),
            (0, 0, 9),
            rotation=(1, 0, 0, 0),
        )
        for side in ("Left", "Right")
    ]
    lean = rigs.offset("Spine", rotation=(0.99, 0.1, 0, 0))
    with client.edit() as edit:
        edit.create_rig("legs", [*legs, lean])
        edit.create_animation("shot", rate=30)
        edit.create_slot("shot", skeleton=slot.skeleton)
    result, _ = run(client, "match_rig", "shot", "legs", clip="take")
    frames = np.arange(1, 80)
    scale = float(client.get_data_block("take").rate) / 30
    assert result.solver.converged
    near(positions(client, "shot", frames), positions(client, "take", frames * scale), 2e-3)


@pytest.mark.parametrize("scope", [{}, {"overwrite": True}, {"to_animation": "rigged"}])
def test_a_matched_loop_travels_on_and_so_does_its_bake(client, quick_cli, scope):
    create_demo(client)
    quick_cli(
        "channel set run --modifier cycles:mode_before=repeat_offset,mode_after=repeat_offset"
    )
    frames = np.arange(-30, 90)
    looping = matrices(client, "run", frames)
    leg = rigs.limb("leg", ["thigh.L", "shin.L", "foot.L"], *[(0, 0, 1)] * 2, rotation=(1, 0, 0, 0))
    chest = [Target("chest")]
    arm = rigs.limb("arm", ["upper_arm.L", "forearm.L", "hand.L"], *[(0, 0, 1)] * 2, spaces=chest)
    with client.edit() as edit:
        edit.create_rig("limbs", [leg, arm])
    result, warnings = run(client, "match_rig", "run", "limbs", **scope)
    assert (result.solver.converged, warnings) == (True, ())
    matched = scope.get("to_animation", "run")
    near(matrices(client, matched, frames), looping, 1e-4)
    run(client, "bake_rig", matched)
    near(matrices(client, matched, frames), looping, 1e-4)


def test_matching_a_loop_that_turns_warns_of_controls_in_the_world(client, quick_cli):
    joints = [pegbar.Joint("root", rotation_mode="xyz"), pegbar.Joint("upper", 0)]
    joints += [pegbar.Joint(ARM[i + 1], i + 1, (1, 0, 0)) for i in (0, 1)]
    make_arm(client, reach(), joints)
    spin = pegbar.joint_path("root", "rotation_euler[1]")
    key(client, spin, [0, 20], [0, 1], interpolations="linear")
    quick_cli("channel set shot --modifier cycles:mode_after=repeat_offset")
    _, warnings = run(client, "match_rig", "shot")
    assert any("the loop turns" in warning for warning in warnings)


def test_matching_a_rig_for_other_joints_warns(client):
    make_arm(client, rigs.limb("leg", ["thigh", "shin", "foot"], (0, 0, 0), (0, 0, 1)))
    key(client, "location", [0, 5], [(0, 0, 0), (1, 0, 0)])
    _, warnings = run(client, "match_rig", "shot")
    assert any('has no joint called "' in warning for warning in warnings)


ON_THE_HAND = {
    "reach": ([pegbar.Effector("hand", (0.5, 1, 0))], {"frame": 5}),
    "drag_trail": (["hand", 5, (0.5, 1, 0)], {"chain": 2}),
    "pin_feet": ([], {"contacts": [pegbar.Contact("hand", (0, 20))], "keep_hips": True}),
    "follow_through": (["lower"], {}),
    "ballistic_arc": ([], {"joint": "hand"}),
    "simulate": ([pegbar.InitialCondition(pegbar.joint_path("hand", "location"))], {}),
}


@pytest.mark.parametrize("tool", ON_THE_HAND)
def test_a_tool_says_if_the_rig_overrules_it(client, tool):
    make_arm(client, reach())
    key(client, pegbar.joint_path("lower", "rotation_euler[2]"), [0, 20], [1, 1.5])
    arguments, settings = ON_THE_HAND[tool]
    result, warnings = run(client, tool, "shot", *arguments, **settings)
    assert "the result does not show, as a rig then moves joint" in warnings[-1]
    assert not (result.solver and result.solver.converged)
    if tool in ("reach", "drag_trail"):
        near(place(client, frame=5), (1, 1, 0))
        assert result.solver.residual > 0.499

    client.undo()
    with client.edit() as edit:
        edit.update_rig("rig", nodes=rigs.aim("hand", (0, 9, 0)), controls=[])
    result, warnings = run(client, tool, "shot", *arguments, **settings)
    assert not any("a rig" in warning for warning in warnings)
    assert not result.solver or result.solver.converged


def test_a_pose_that_the_rig_cannot_give_is_reported(client):
    make_arm(client, reach(target=Control("free", (1, 1, 0))))
    key(client, pegbar.joint_path("lower", "rotation_euler[2]"), [0, 5], [0.1, 0.1])
    result, warnings = run(client, "match_rig", "shot")
    assert not result.solver.converged
    assert result.solver.residual == pytest.approx(np.hypot(np.cos(0.1), 1 - np.sin(0.1)), abs=1e-4)
    assert 'joint "hand"' in result.solver.constraint
    assert "not kept" in warnings[-1]


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_space_switch_keeps_the_pose(client, swinging, overwrite):
    result, _ = run(
        client, "switch_rig", "shot", 10, values={'["arm.space"]': 1}, overwrite=overwrite
    )
    assert result.solver.converged
    near(matrices(client, "shot", FRAMES)[:11], swinging[:11])
    near(place(client, frame=9.75), swinging[9, 3, :, 3], 0.05)
    if not overwrite:
        assert keyed_paths(client, "Switch") == {'["arm"]', '["arm.pole"]', '["arm.space"]'}
        near(place(client, frame=20), swinging[10, 3, :, 3] + (0, 0.5, 0))


@pytest.mark.parametrize("change", [{"rig": ""}, {"values": {'["arm.ik"]': 0}}])
def test_a_switch_to_fk_and_back_keeps_the_pose(client, swinging, change):
    run(client, "switch_rig", "shot", 8, **change)
    near(matrices(client, "shot", FRAMES)[:9], swinging[:9])
    assert not any("root" in path or "pole" in path for path in keyed_paths(client, "Switch"))
    in_fk = matrices(client, "shot", FRAMES)
    assert np.abs(in_fk[15] - swinging[15]).max() > 0.1
    run(client, "switch_rig", "shot", 15, "rig", values={'["arm.ik"]': 1})
    near(matrices(client, "shot", FRAMES)[:16], in_fk[:16])
    near(place(client, frame=20), in_fk[15, 3, :, 3])


def test_a_collections_rig_is_baked_through_a_new_slot(client):
    make_arm(client, [])
    hold = rigs.two_bone_ik([Target(joint, "hero") for joint in ARM], Target(object="cup"))
    with client.edit() as edit:
        edit.create_slot("shot", "Cup")
        edit.set_keys("shot", "location", [0, 20], [(1, 1, 0), (0, 1, 1)], slot="Cup")
        edit.create_object("hero", animation="shot", slot="Arm")
        edit.create_object("cup", animation="shot", slot="Cup")
        edit.create_collection("cast", ["hero", "cup"], rig=edit.create_rig("hold", hold))
    together = matrices(client, "cast", FRAMES)
    result, warnings = run(client, "bake_rig", "shot", player="cast")
    assert result.solver.converged
    assert "new slot" in warnings[-1]
    near(matrices(client, "cast", FRAMES), together)
    near(matrices(client, "hero", FRAMES), together[:, :3])


def test_bad_requests_are_refused(client):
    make_arm(client, reach())
    key(client, HAND.path, [0, 9], [(1, 1, 0)] * 2)
    with client.edit() as edit:
        edit.create_object("stranger")
    for message, call in {
        "nothing to switch": lambda: run(client, "switch_rig", "shot", 1),
        "no control": lambda: run(client, "switch_rig", "shot", 1, values={"location": 1}),
        "takes 3 numbers": lambda: run(client, "switch_rig", "shot", 1, values={HAND.path: 1}),
        "finite": lambda: run(client, "switch_rig", "shot", np.nan, ""),
        "outside the range": lambda: run(client, "switch_rig", "shot", 8, "", range=(0, 5)),
        "does not play": lambda: run(client, "bake_rig", "shot", player="stranger"),
        "gone": lambda: run(client, "match_rig", "shot", "gone"),
        "no rig is active": lambda: [run(client, "bake_rig", "shot") for _ in range(2)],
    }.items():
        with pytest.raises(pegbar.PegbarError, match=message):
            call()


@pytest.mark.parametrize("tool", ["mirror", "extract_root_motion"])
def test_tools_that_leave_the_controls_behind_say_so(client, tool):
    create_demo(client)
    leg = rigs.limb("leg", ["thigh.L", "shin.L", "foot.L"], (0.09, 0.1, 0), (0.09, 0.5, 0.5))
    with client.edit() as edit:
        edit.update_slot("jump", "Body", rig=edit.create_rig("leg", [leg]))
    assert any("bake the rig first" in each for each in run(client, tool, "jump")[1])
    client.undo()
    run(client, "bake_rig", "jump")
    assert not any("rig" in each.split() for each in run(client, tool, "jump")[1])
