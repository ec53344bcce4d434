"""Pushing, searching and pulling, in a real Blender."""

import json
from fractions import Fraction

import numpy as np
import pytest

from clients.blender_checks import (
    ARM,
    BETWEEN,
    FRAMES,
    UPRIGHT,
    add_tweak,
    assert_same,
    assert_same_keys,
    layer_names,
    positions,
    served,
)
from pegbar import Joint, joint_path
from pegbar.demo import create_demo

pytest_plugins = ["clients.blender_fixtures"]


# Pushing


def test_a_pushed_armature_has_blenders_own_poses(blender, client, pushed):
    assert_same(served(client, frames=BETWEEN), blender("poses(frames)", frames=BETWEEN))
    assert client.get_data_block("Swing").rate == 24
    assert next(client.list_history("Swing")).author == "ana"


def test_a_scene_at_a_rounded_ntsc_rate_pushes_the_exact_one(blender, client):
    blender(
        """
        make_rig()
        bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = 30, 30 / 29.97
        do("push", name="Video")
        """
    )
    assert client.get_data_block("animation/Video").rate == Fraction(30000, 1001)
    with client.edit() as edit:
        edit.update_animation("Video", rate="2997/100")
    revision = client.revision()
    blender("active().animation_data.action = make_action('Other', 2); do('update')")
    assert client.revision() > revision


def test_curves_and_handles_survive_a_push_and_a_pull(blender, client, pushed):
    stored = client.get_keys("Swing", joint_path("hips", "location[0]"), layer="Swing")
    assert stored.frames.tolist() == [1, 12, 30]
    assert list(stored.left_types) == ["auto_clamped", "free", "auto_clamped"]
    np.testing.assert_allclose(stored.right_handles[1, 0], (8, -0.4 - stored.values[1, 0]), 1e-6)

    keys, poses = blender("keys(), poses(frames)", frames=BETWEEN)
    assert blender("do('pull', clip='Swing', target='NEW')") == ['Pulled "Swing"']
    assert blender("active().name") == "Swing"
    # A connected bone's location poses nothing, and so is not pushed.
    playing = {path: each for path, each in keys.items() if '"spine"].location' not in path}
    assert_same_keys(blender("keys()"), playing)
    assert_same(blender("poses(frames)"), poses)


def test_an_nla_stack_becomes_layers(blender, client):
    blender(
        """
        make_rig()
        add_track("Body", active().animation_data.action, 1, repeat=1.5)
        add_track("Lean", make_action("Lean", 2, 2), 5, blend_type="COMBINE", blend_in=6, scale=0.5)
        add_track("Spare", make_action("Spare", 3), 1).mute = True
        make_action("Polish", 4, 3)
        active().animation_data.action_blend_type = "COMBINE"
        active().animation_data.action_influence = 0.4
        do("push", name="Shot", source="NLA")
        """
    )
    layers = {layer.name: layer for layer in client.list_layers("Shot")}
    assert list(layers) == ["Unkeyed pose", "Defaults", "Body", "Lean", "Spare", "Polish"]
    assert (layers["Lean"].mix_mode, layers["Spare"].mute) == ("combine", True)
    assert_same(served(client, "Shot", BETWEEN), blender("poses(frames)", frames=BETWEEN))

    own = blender("poses(frames)", frames=FRAMES)
    blender("active().animation_data.action_influence = 0.1; do('update', source='NLA')")
    assert layer_names(client, "Shot") == list(layers)
    assert_same(served(client, "Shot"), blender("poses(frames)"))
    blender("do('undo'); link().follow = True; ops.wait()")
    assert_same(blender("poses(frames)"), own)
    blender("link().follow = False; ops.wait(); active().animation_data.action_influence = 0.4")
    assert_same(blender("poses(frames)"), own)


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION"])
def test_an_object_without_bones_goes_both_ways(blender, client, mode):
    blender(
        """
        bpy.ops.mesh.primitive_cube_add()
        cube, turn = active(), "rotation_quaternion" if mode == "QUATERNION" else "rotation_euler"
        cube.rotation_mode, cube["glow"] = mode, 0.0
        for frame, amount in ((1, 0.2), (30, 1.1)):
            cube.location.x = cube["glow"] = getattr(cube, turn)[1] = amount
            getattr(cube, turn)[2] = 1 - amount
            for path in ("location", turn, '["glow"]'):
                cube.keyframe_insert(path, frame=frame)
        do("push", name="Box")
        """,
        mode=mode,
    )
    own = blender("poses(frames)", frames=FRAMES)
    assert_same({"": client.evaluate("Box", FRAMES).values[:, 0]}, own)

    blender(
        """
        link().follow = True
        do("add_layer")
        bpy.context.scene.frame_set(10)
        cube.location.z, cube["glow"], getattr(cube, turn)[1] = 2, 5.0, -0.5
        """
    )
    posed = blender("pose()")
    blender("do('key_pose')")
    assert_same({"": client.evaluate("Box", 10).values[0, 0]}, posed)
    assert client.evaluate("Box", 10, format="property_values")['["glow"]'] == pytest.approx(5)
    assert blender("do('pull', clip='Box', target='NEW')")[1] == '"Box" has no ["glow"]'
    assert_same(blender("poses(frames)"), {"": client.evaluate("Box", FRAMES).values[:, 0]})


def test_an_update_keeps_a_colleagues_layer_and_overwrites_only_if_told(blender, client, pushed):
    add_tweak(client)
    blender("curves()[0].keyframe_points[2].co.y += 1; curves()[0].update(); do('update')")
    assert layer_names(client) == ["Unkeyed pose", "Swing", "Tweak"]
    assert_same(served(client, mute="Tweak"), blender("poses(frames)", frames=FRAMES))

    with client.edit() as edit:
        edit.set_keys("Swing", ARM + "[0]", 20, 2, layer="Swing")
    assert "Nothing was pushed" in blender.fails("do('update')")
    assert client.revision() == edit.result.revision
    blender("do('update', overwrite=True)")
    assert_same(served(client, mute="Tweak"), blender("poses(frames)"))


def test_what_the_server_cannot_play_is_named(blender, client):
    said = blender(
        """
        make_rig()
        active().pose.bones["tail"].constraints.new("LIMIT_ROTATION")
        curves()[4].modifiers.new("NOISE")
        curves().new('pose.bones["gone"].location').keyframe_points.insert(1, 1)
        do("push")
        """
    )
    assert said[1:] == [
        "The server does not play the constraints of tail",
        'Left out, as they animate nothing: pose.bones["gone"].location',
        'Sampled, for their modifiers: pose.bones["hips"].rotation_quaternion',
    ]
    blender("active().pose.bones['tail'].constraints[0].enabled = False")
    assert_same(served(client), blender("poses(frames)", frames=FRAMES))


def test_a_mistake_is_refused_with_its_cause_and_changes_nothing(blender, client, pushed):
    create_demo(client)
    revision, keys = client.revision(), blender("keys()")
    for code, cause in [
        ("do('push')", "Push under another name"),
        ("do('pull', clip='nothing')", '"nothing"'),
        ("do('pull', clip='walk', slot='Nobody')", 'no slot "Nobody"'),
        ("do('key_pose', layer='Missing')", 'no layer "Missing"'),
        ("do('key_pose', layer='Swing')", "nothing was keyed"),
        ("do('add_layer', name='Swing')", '"Swing"'),
        ("do('unlock_ghost', frame=3)", "No ghost is locked on frame 3"),
        ("bpy.context.scene.render.fps = 30; do('update')", "has 24 frames a second"),
        ("bpy.ops.object.mode_set(mode='EDIT'); do('push', name='Other')", "Edit Mode"),
        ("bpy.ops.object.mode_set(); bpy.ops.object.empty_add(); do('push')", "no active Action"),
        ("do('pull', clip='walk')", 'No bone of "Empty" is named like a joint'),
        ("do('bake')", '"Empty" has no clip'),
    ]:
        assert cause in blender.fails(code), code
    blender("bpy.context.view_layer.objects.active = bpy.data.objects['Hero']")
    assert (client.revision(), blender("keys()")) == (revision, keys)
    assert blender("bpy.data.actions.keys()") == ["Swing"]


# Searching and pulling


def test_a_search_lists_clips_and_the_chosen_one_is_pulled(blender, client):
    create_demo(client)
    rows = "rows = bpy.context.window_manager.pegbar; ops.wait(); rows.clips.keys()"
    clips = sorted(each.name for each in client.list_data_blocks("animation"))
    assert blender(f"ops.search(); {rows}") == clips
    assert blender(f"rows.query = 'ju'; rows.query = 'wave'; {rows}") == ["wave"]
    assert "wave" in blender("sidebar()")
    assert blender("do('pull', target='NEW')") == ['Pulled "wave"']
    assert blender("[slot.identifier for slot in active().animation_data.action.slots]") == [
        "OBwave"
    ]


@pytest.mark.parametrize("name", ["bvh/cmu_02_01_walk.bvh", "gltf/Fox.glb"])
def test_a_real_clip_is_pulled_onto_a_new_armature(blender, client, shared, name):
    file = shared / "files" / name
    clip = client.import_files(file).animations[0]
    blender("do('pull', clip=clip, target='NEW', fit_scene=True)", clip=clip.id)
    scene = blender("scene = bpy.context.scene; scene.render.fps, scene.frame_end")
    assert scene == [clip.rate, np.ceil(clip.key_range[1])]

    frames = list(range(scene[1] + 1))
    wanted = served(client, clip.id, frames)
    poses = blender("poses(frames)", frames=frames)
    size = np.abs(positions(wanted, wanted)).max()
    turned = positions(wanted, wanted) @ UPRIGHT.T
    np.testing.assert_allclose(positions(poses, wanted), turned, rtol=0, atol=1e-5 * size)
    # A bone's axes differ from its joint's by one turn, which is the same on every frame.
    for joint, matrices in wanted.items():
        turn = np.linalg.solve(
            UPRIGHT @ np.array(matrices)[..., :3], np.array(poses[joint])[..., :3]
        )
        assert np.ptp(turn, axis=0).max() < 1e-4, joint

    if file.suffix == ".bvh":
        (reference,) = json.loads(file.with_suffix(".bvh.ref.json").read_text())["clips"]
        for sample in reference["samples"]:
            places = sample["world_positions"]
            found = positions(poses, places)[:, sample["frame"]] @ UPRIGHT
            np.testing.assert_allclose(found, list(places.values()), rtol=0, atol=1e-3)


def test_mocap_is_pulled_and_keyed_on_an_armature_from_blenders_importer(blender, client, shared):
    walk, run = (shared / f"files/bvh/cmu_02_{name}.bvh" for name in ("01_walk", "03_run"))
    clip = client.import_files(run).animations[0].id
    blender("bpy.ops.import_anim.bvh(filepath=path, global_scale=0.1)", path=walk)
    said = blender("do('pull', clip=clip)", clip=clip)
    assert 'The Action "cmu_02_01_walk" is kept in the file' in said

    def assert_matches(poses, frames):
        # The scene has 24 frames a second, and the clip 120.
        wanted = served(client, clip, np.multiply(frames, 5))
        turned = 0.1 * positions(wanted, wanted) @ UPRIGHT.T
        # The importer lengthens bones that have no length.
        np.testing.assert_allclose(positions(poses, wanted), turned, rtol=0, atol=2e-3)

    assert_matches(blender("poses(frames)", frames=FRAMES), FRAMES)
    blender("link().follow = True; do('add_layer'); bpy.context.scene.frame_set(9)")
    before = blender("pose()")
    posed = blender(
        """
        bones = active().pose.bones
        bones["LeftArm"].rotation_euler.x += 1
        bones["Hips"].location.y += 0.3
        pose()
        """
    )
    assert np.abs(positions(posed, ["LeftHand"]) - positions(before, ["LeftHand"])).max() > 0.1
    blender("do('key_pose')")
    assert_matches({name: [matrix] for name, matrix in posed.items()}, [9])
    assert_same(blender("poses([1]); poses([9]); pose()"), posed)


def test_each_slot_gets_an_object_and_all_share_one_action(blender, client):
    with client.edit() as edit:
        edit.create_animation("Pair", rate=24)
        edit.create_layer("Pair", "Base")
        for height, slot in enumerate(["Left", "Right"], 1):
            edit.create_slot("Pair", slot)
            edit.set_keys("Pair", "location[2]", [1, 9], [0, height], slot=slot)
    blender("do('pull', clip='Pair', target='NEW'); bpy.context.scene.frame_set(9)")
    assert blender("{each.name: each.location.z for each in bpy.data.objects}") == {
        "Left": 1,
        "Right": 2,
    }
    assert blender("[len(action.slots) for action in bpy.data.actions]") == [2]
    assert "another slot" in blender.fails("do('update')")


@pytest.mark.parametrize("blend", ["COMBINE", "REPLACE"])
def test_an_axis_and_angle_blend_in_a_pushed_stack_as_in_blender(blender, client, blend):
    blender(
        """
        make_rig()
        add_track("Body", active().animation_data.action, 1, blend_type=blend, blend_in=20)
        do("push", name="Shot", source="NLA")
        """,
        blend=blend,
    )
    assert_same(served(client, "Shot"), blender("poses(frames)", frames=FRAMES))


def test_an_update_after_a_pull_keeps_a_muted_child_layer(blender, client, pushed):
    with client.edit() as edit:
        edit.create_layer("Swing", "Idea", parent="Swing", mute=True)
        edit.set_keys("Swing", "location", [1, 5], [(0, 0, 0), (1, 1, 1)], layer="Idea")
    assert "on top" in blender("do('pull', clip='Swing'); do('update')")[-1]
    assert len(client.get_keys("Swing", "location", layer="Idea")) == 2


def test_a_pull_names_bones_that_inherit_only_part_of_a_pose(blender, pushed):
    blender("active().data.bones['spine'].use_inherit_rotation = False")
    warning = blender("do('pull', clip='Swing')")[-1]
    assert "inherit" in warning
    assert "spine" in warning


def test_joints_whose_long_names_start_alike_each_get_a_bone(blender, client):
    arm = "Hips/Spine/Spine1/Spine2/LeftShoulder/LeftArm/LeftForeArm/Twist"
    names = [arm, f"{arm}/Hand", f"{arm}/Hand/Tip", f"{arm}/Hand/Tip/Tip"]
    joints = [Joint(name, j - 1 if j else None, (0, 1, 0)) for j, name in enumerate(names)]
    with client.edit() as edit:
        clip = edit.create_animation("Reach", rate=24)
        edit.create_slot(clip, "Arm", skeleton=edit.create_skeleton("Arm", joints, up_axis="z"))
        edit.create_layer(clip, "Base")
        edit.set_keys(clip, joint_path(names[2], "location[0]"), [0, 10], [0, 2])
    assert blender("do('pull', clip='Reach', target='NEW')") == ['Pulled "Reach"']
    heads = blender(
        """
        bpy.context.scene.frame_set(10)
        {bone.name: list(bone.head) for bone in active().pose.bones}
        """
    )
    assert list(heads) == [arm, "Hand", "Tip", "Tip#3"]
    expected = [(0, 1, 0), (0, 2, 0), (2, 3, 0), (2, 4, 0)]
    np.testing.assert_allclose(list(heads.values()), expected, atol=1e-5)
