"""The Blender extension: its zip is built and installed into a real Blender, without a window."""

import json
import re
import signal
import socket
import zipfile

import numpy as np
import pytest

import pegbar
from clients.blender_process import Blender, blender_python, build_extension
from harness import ROOT
from pegbar import joint_path
from pegbar.demo import create_demo

FRAMES = list(range(1, 31))
BETWEEN = np.arange(-5, 40, 0.75).tolist()
ARM = joint_path('arm "L"', "rotation_euler")
# Y up to Z up.
UPRIGHT = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
INSTALL = """
bpy.ops.extensions.package_install_files(filepath=path, repo="user_default", enable_on_install=True)
"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return build_extension(tmp_path_factory.mktemp("extension"))


@pytest.fixture(scope="module")
def installed(archive, tmp_path_factory):
    with Blender(blender_python(), tmp_path_factory.mktemp("blender")) as running:
        running(INSTALL, path=archive)
        yield running


@pytest.fixture
def blender(installed, server):
    """Connected, with an empty scene. A fault in a timer or a thread fails the test."""
    before = len(installed.log.read_text())
    installed("start_afresh(address)", address=f"http://{server.http_address}")
    yield installed
    installed("ops.disconnect()")
    assert "Traceback" not in installed.log.read_text()[before:]


@pytest.fixture
def pushed(blender):
    """The clip "Swing", from the armature "Hero"."""
    assert blender("make_rig(); do('push')") == ['Pushed "Swing"']


@pytest.fixture
def following(blender, pushed):
    blender("link().follow = True; ops.wait()")


def served(client, clip="Swing", frames=FRAMES, **view):
    poses = client.evaluate(clip, frames, **view)
    return {name: poses[name].tolist() for name in poses.targets}


def assert_same(poses, wanted):
    assert poses.keys() == wanted.keys()
    for name in wanted:
        np.testing.assert_allclose(poses[name], wanted[name], rtol=0, atol=1e-4, err_msg=name)


def assert_same_keys(keys, wanted):
    for path, (names, numbers) in wanted.items():
        assert keys[path][0] == names, path
        np.testing.assert_allclose(keys[path][1], numbers, rtol=0, atol=1e-4, err_msg=path)


def assert_comes_to_show(blender, wanted):
    """By the timer alone."""
    blender("until(lambda: shows(wanted, frames))", wanted=wanted, frames=FRAMES)


def add_tweak(client, name="Tweak"):
    before = client.evaluate("Swing", FRAMES).values
    with client.edit() as edit:
        edit.create_layer("Swing", name, mix_mode="combine")
        edit.set_keys("Swing", ARM, [1, 15, 30], [(0, 0, 0), (0.5, 0, 1), (0, 0.3, 0)], layer=name)
    assert np.abs(client.evaluate("Swing", FRAMES).values - before).max() > 0.3


def layer_names(client, clip="Swing"):
    return [layer.name for layer in client.list_layers(clip)]


def positions(poses, names):
    return np.array([poses[name] for name in names])[..., 3]


# Installing


def test_the_zip_is_valid_and_brings_all_that_blender_lacks(archive, installed):
    with zipfile.ZipFile(archive) as opened:
        wheels = [name for name in opened.namelist() if name.startswith("wheels/")]
    assert [name.partition("-")[0] for name in wheels] == ["wheels/pegbar", "wheels/protobuf"]
    assert all(name.endswith("-py3-none-any.whl") for name in wheels)
    facts = installed(
        """
        import importlib.util, subprocess, bl_pkg
        tool = os.path.join(os.path.dirname(bl_pkg.__file__), "cli", "blender_ext.py")
        verdict = subprocess.run([sys.executable, tool, "validate", path]).returncode
        verdict, sys.modules["pegbar"].__file__, importlib.util.find_spec("grpc")
        """,
        path=archive,
    )
    assert facts[0] == 0, installed.log.read_text()
    assert facts[1].startswith(str(installed.log.parent))
    assert facts[2] is None


def test_disabling_leaves_nothing_running_and_it_can_be_enabled_again(blender, server, following):
    timer_is_left = blender(
        """
        import threading
        timer = extension().tick
        bpy.ops.preferences.addon_disable(module=MODULE)
        for thread in threading.enumerate():
            if thread is not threading.main_thread():
                thread.join(PATIENCE)
        bpy.app.timers.is_registered(timer)
        """
    )
    assert not timer_is_left
    assert blender("threading.active_count()") == 1
    blender("bpy.ops.preferences.addon_enable(module=MODULE)")
    assert blender("link().name, link().follow") == ["Swing", True]


# Pushing


def test_a_pushed_armature_has_blenders_own_poses(blender, client, pushed):
    assert_same(served(client, frames=BETWEEN), blender("poses(frames)", frames=BETWEEN))
    assert client.get_data_block("Swing").rate == 24
    assert next(client.list_history("Swing")).author == "ana"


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


# Following, layers and keying


def test_blender_follows_a_second_client_and_gives_its_own_action_back(blender, client, pushed):
    keys, own = blender("keys(), poses(frames)", frames=FRAMES)
    blender("link().follow = True; until(lambda: link().mirror)")
    add_tweak(client)
    assert_comes_to_show(blender, served(client))
    assert blender("layers().keys()") == ["Tweak", "Swing", "Unkeyed pose"]
    assert "turn Follow off" in blender.fails("ops.update()")

    blender("link().follow = False")
    assert_comes_to_show(blender, own)
    assert blender("keys(), bpy.data.actions.keys()") == [keys, ["Swing"]]


def test_a_change_to_a_linked_source_is_followed(blender, client, pushed):
    with client.edit() as edit:
        edit.link("Swing", into=edit.create_animation("Shot", rate=24))
    blender("do('pull', clip='Shot'); link().follow = True; ops.wait()")
    add_tweak(client)
    assert_comes_to_show(blender, served(client, "Shot"))


def test_a_deleted_clip_is_reported_and_followed_again_once_restored(blender, client, following):
    with client.edit() as edit:
        edit.delete_data_block("Swing")
    blender("until(lambda: session().follower(link()).problem)")
    assert blender("session().follower(link()).problem") in blender("sidebar()")
    client.undo()
    add_tweak(client)
    assert_comes_to_show(blender, served(client))


def test_influence_and_mute_are_shared_and_solo_is_not(blender, client, following):
    add_tweak(client)
    start = client.revision()
    blender("ops.wait()\nfor amount in (0.9, 0.7, 0.5): layers()['Tweak'].influence = amount")
    blender("until(lambda: not session().follower(link()).changes)")
    assert client.revision() == start + 1
    assert list(client.list_layers("Swing"))[-1].influence == 0.5
    assert_comes_to_show(blender, served(client))
    assert "Tweak Influence=0.5 Mute=False Solo=False" in blender("sidebar()")

    blender("layers()['Tweak'].solo = True")
    assert_comes_to_show(blender, served(client, solo="Tweak"))
    assert "Solo" in blender.fails("do('key_pose')")
    assert client.revision() == start + 1

    blender("layers()['Tweak'].solo = False; layers()['Swing'].mute = True; ops.wait()")
    assert [layer.name for layer in client.list_layers("Swing") if layer.mute] == ["Swing"]
    assert_same(blender("poses(frames)"), served(client))


def test_a_refused_layer_change_is_taken_back(blender, client, following):
    with client.lock("Swing", layer="Swing"):
        assert "tester" in blender.fails("layers()['Swing'].influence = 0.2; ops.wait()")
    assert blender("layers()['Swing'].influence") == 1
    assert_same(blender("poses(frames)", frames=FRAMES), served(client))


@pytest.mark.parametrize("layer", ["Mine", "Swing"])
def test_the_visible_pose_is_keyed_through_the_layers_above(blender, client, following, layer):
    blender("do('add_layer', name='Mine'); layers()['Mine'].influence = 0.8; ops.wait()")
    add_tweak(client)
    blender(
        """
        ops.wait()
        bpy.context.scene.frame_set(20)
        bones = active().pose.bones
        bones['arm "L"'].rotation_euler.x += 0.4
        bones["hips"].location.z += 0.5
        bones["hips"].rotation_quaternion.x += 0.2
        bones["händ"].rotation_axis_angle[0] += 0.3
        bones["händ"].scale.y = 1.5
        bpy.context.window_manager.pegbar.layer_index = layers().find(layer)
        """,
        layer=layer,
    )
    posed = blender("pose()")
    assert blender("do('key_pose')") == [f'Keyed frame 20 in "{layer}"']
    assert_same(served(client, frames=20), {name: [each] for name, each in posed.items()})
    keyed = {
        channel.path.rpartition("[")[0] if channel.path.endswith("]") else channel.path
        for channel in client.list_channels("Swing", layer=layer)
        if 20 in client.get_keys("Swing", channel.path, layer=layer).frames
    }
    hips = {joint_path("hips", each) for each in ("location", "rotation_quaternion")}
    hand = {joint_path("händ", each) for each in ("rotation_axis_angle", "scale")}
    assert keyed == {ARM, *hips, *hand}
    assert_same(blender("poses(frames)", frames=FRAMES), served(client))


def test_selected_bones_are_keyed_though_unchanged(blender, client, following):
    before = served(client)
    blender("do('add_layer'); bpy.ops.object.mode_set(mode='POSE')")
    blender("bpy.ops.pose.select_all(action='DESELECT')")
    assert "No bone is selected" in blender.fails("do('key_pose', scope='SELECTED')")
    blender(
        """
        bone = active().pose.bones["spine"]
        (bone if bpy.app.version >= (5,) else bone.bone).select = True
        do("key_pose", scope="SELECTED")
        """
    )
    keyed = [channel.path for channel in client.list_channels("Swing", layer="Tweak")]
    assert keyed
    assert all(path.startswith(joint_path("spine")) for path in keyed)
    assert_same(served(client), before)


def test_an_unkeyed_pose_and_keys_set_by_hand_outlast_an_update(blender, client, following):
    blender("bpy.context.scene.frame_set(15); active().pose.bones['hips'].location.x = 7")
    add_tweak(client)
    blender("ops.wait(); pose()")
    assert blender("active().pose.bones['hips'].location.x") == 7

    blender("key = curves()[0].keyframe_points.insert(3.5, 9)")
    add_tweak(client, "More")
    assert "Swing (edited)" in blender("ops.wait(); session().messages[1]")
    assert_same(blender("poses(frames)", frames=FRAMES), served(client))
    kept = "bpy.data.actions['Swing (edited)'].layers[0].strips[0].channelbags[0].fcurves[0]"
    assert blender(f"{kept}.evaluate(3.5)") == 9


def test_another_action_ends_following_and_no_action_is_lost(blender, following):
    blender("active().animation_data.action = bpy.data.actions.new('Other'); ops.wait()")
    assert not blender("link().follow")
    assert blender("active().animation_data.action.name") == "Other"
    assert blender("[each.name for each in bpy.data.actions if each.users]") == ["Other", "Swing"]


def test_deleting_an_object_ends_its_link(blender, following):
    blender("active().select_set(True); bpy.ops.object.delete(); ops.wait()")
    assert blender("len(bpy.context.scene.pegbar_links)") == 0
    assert blender("[each.name for each in bpy.data.objects if each.users]") == []


def test_an_update_waits_for_edit_mode_to_end(blender, client, following):
    keys = blender("bpy.ops.object.mode_set(mode='EDIT'); keys()")
    add_tweak(client)
    assert blender("ops.wait(); keys()") == keys
    blender("bpy.ops.object.mode_set(mode='OBJECT')")
    assert_comes_to_show(blender, served(client))


def test_a_key_that_would_not_show_is_refused(blender, client):
    blender(
        """
        bpy.ops.object.empty_add()
        active().rotation_mode = "ZXY"
        active().keyframe_insert("rotation_euler", frame=1)
        do("push", name="Turn")
        active().rotation_euler.x = 1
        """
    )
    revision = client.revision()
    assert "add a layer for it" in blender.fails("do('key_pose')")
    assert client.revision() == revision


def test_blenders_undo_does_not_leave_old_motion_showing(blender, client, following):
    blender("bpy.ops.ed.undo_push(); active().name = 'Renamed'; bpy.ops.ed.undo_push()")
    add_tweak(client)
    blender("ops.wait(); bpy.ops.ed.undo_push(); bpy.ops.ed.undo(); bpy.ops.ed.undo()")
    assert blender("active().name") == "Hero"
    assert_comes_to_show(blender, served(client))


# Ghosts


def assert_ghost_is_on(edges, ends):
    distances = np.linalg.norm(np.array(edges)[None] - np.array(ends)[:, None], axis=-1)
    assert distances.min(axis=1).max() < 1e-4


def test_ghosts_stand_where_blender_puts_the_bones(blender, server, pushed):
    blender(
        """
        active().location, active().rotation_euler = (1, 2, 0), (0, 0, 0.6)
        link().show_ghosts, link().after = True, 1
        bpy.context.scene.frame_set(14)
        ops.wait()
        """
    )
    server.stop()
    ghosts = blender("ghosts()")
    assert [each[:2] for each in ghosts] == [["8", 0.5], ["11", 1], ["17", 1]]
    assert "[8] [11] [17]" in blender("sidebar()")
    for label, _, edges in ghosts:
        assert_ghost_is_on(edges, blender(f"joint_ends({label})"))
    blender("ops.jump_to_ghost(frame=8)")
    assert [each[0] for each in blender("ghosts()")] == ["2", "5", "11"]


def test_ghosts_on_keys_only(blender, client, pushed):
    with client.edit() as edit:
        edit.set_keys("Swing", ARM + "[0]", 20.5, 1, layer="Swing")
    blender("link().show_ghosts = link().keys_only = True; poses([14]); ops.wait()")
    assert [each[0] for each in blender("ghosts()")] == ["1", "12", "20.5", "30"]
    assert blender("ops.jump_to_ghost(frame=20.5); bpy.context.scene.frame_float") == 20.5


def test_a_locked_ghost_stays_and_says_when_the_clip_has_changed(blender, client, following):
    blender("link().before = link().after = 0; do('lock_ghost', frame=15)")
    old = blender("joint_ends(15)")
    assert [each[0] for each in blender("ghosts()")] == ["15 locked"]

    add_tweak(client)
    blender("until(lambda: ghosts()[0][0] == '15 locked, changed')")
    assert_ghost_is_on(blender("ghosts()[0][2]"), old)
    assert "[15, changed]" in blender("sidebar()")

    ((label, _, edges),) = blender("do('lock_ghost', frame=15); ghosts()")
    assert label == "15 locked"
    assert_ghost_is_on(edges, blender("joint_ends(15)"))
    assert blender("do('unlock_ghost', frame=15); ghosts()") == []


def test_ghosts_are_drawn_in_their_colours(blender, client):
    with client.edit() as edit:
        edit.create_skeleton("stick", [pegbar.Joint("stick", tip=(0, 0, 1))], up_axis="z")
        edit.create_animation("Slide", rate=24)
        edit.create_slot("Slide", skeleton="stick")
        edit.create_layer("Slide", "Base")
        edit.set_keys(
            "Slide", joint_path("stick", "location[0]"), [0, 20], [-2, 2], interpolations="linear"
        )
    blender(
        """
        do("pull", clip="Slide", target="NEW")
        link().before, link().after, link().step = 1, 1, 5
        bpy.context.scene.frame_set(10)
        do("lock_ghost", frame=10)
        """
    )
    # From the front, with 64 pixels to a unit and the origin in the middle.
    front = [[0.5, 0, 0, 0], [0, 0, 0.5, 0], [0, 0.1, 0, 0], [0, 0, 0, 1]]
    pixels = np.array(blender("picture(front, 256)", front=front), float)[..., :3]
    assert not pixels[:125].any()
    for kind, column in (("before", 64), ("locked", 128), ("after", 192)):
        color = np.array(blender(f"preferences().{kind}_color[:]"))
        for rows in (slice(128, 192), slice(196, 215)):  # The bone, and its label.
            ink = pixels[rows, column - 12 : column + 12].sum(axis=(0, 1))
            assert np.argsort(ink).tolist() == np.argsort(color).tolist(), kind
            assert ink.min() > 255
    assert not pixels[128:192, 80:112].any()


# Baking and saving


@pytest.mark.parametrize("state", ["following", "not following", "following offline"])
def test_a_baked_file_opens_without_the_server_or_the_extension(
    blender, server, client, pushed, tmp_path, state
):
    add_tweak(client)
    wanted = served(client)
    blender("link().follow = follow; ops.wait()", follow=state != "not following")
    if state == "following offline":
        blender("ops.disconnect()")
    assert blender("do('bake')")[0] == 'Baked as the Action "Swing (baked)"'
    assert blender("len(bpy.context.scene.pegbar_links), any(c.lock for c in curves())") == [
        0,
        False,
    ]
    blender("bpy.ops.wm.save_as_mainfile(filepath=path)", path=tmp_path / "shot.blend")
    server.stop()
    with Blender(blender_python(), tmp_path / "bare") as bare:
        bare("bpy.ops.wm.open_mainfile(filepath=path)", path=tmp_path / "shot.blend")
        assert not bare("MODULE in sys.modules")
        assert_same(bare("poses(frames)", frames=FRAMES), wanted)
        assert bare("bpy.data.actions.keys()") == ["Swing", "Swing (baked)"]


def test_a_saved_link_plays_offline_and_catches_up(blender, client, following, tmp_path):
    own = served(client)
    blender(
        "bpy.ops.wm.save_as_mainfile(filepath=path); ops.disconnect()", path=tmp_path / "a.blend"
    )
    add_tweak(client)
    blender("bpy.ops.wm.open_mainfile(filepath=path)")
    assert "as last seen" in blender("sidebar()")
    assert_same(blender("poses(frames)", frames=FRAMES), own)
    blender("ops.connect()")
    assert_comes_to_show(blender, served(client))
    blender("ops.unlink()")
    assert_same(blender("poses(frames)"), own)


def test_the_manuals_script_runs(blender, client):
    create_demo(client)
    (script,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/blender-addon.md").read_text(), re.DOTALL
    )
    blender(script)
    wanted = served(client, "walk")
    found = positions(blender("poses(frames)", frames=FRAMES), wanted)
    np.testing.assert_allclose(found, positions(wanted, wanted) @ UPRIGHT.T, rtol=0, atol=1e-4)


# The connection


def test_a_lost_connection_is_shown_and_recovers(blender, server, client, following):
    last = served(client)
    assert "Connected as ana" in blender("sidebar()")
    server.kill()
    blender("until(lambda: session().status == 'LOST')")
    assert "No connection" in blender("sidebar()")
    assert "Not connected" in blender.fails("ops.add_layer()")
    assert_same(blender("poses(frames)", frames=FRAMES), last)

    server.start()
    add_tweak(client)
    assert_comes_to_show(blender, served(client))
    assert "Connected as ana" in blender("sidebar()")
    blender("do('add_layer', name='After')")
    assert layer_names(client)[-1] == "After"


def test_a_server_that_falls_silent_counts_as_lost(blender, server, client, following):
    usual = blender("extension('connection')._SILENCE_SECONDS")
    blender("extension('connection')._SILENCE_SECONDS = 0.5")
    server.process.send_signal(signal.SIGSTOP)
    try:
        blender("until(lambda: session().status == 'LOST')")
    finally:
        blender("extension('connection')._SILENCE_SECONDS = usual", usual=usual)
        server.process.send_signal(signal.SIGCONT)
    add_tweak(client)
    assert_comes_to_show(blender, served(client))


def test_another_computer_needs_blenders_online_access(blender):
    names = ["localhost:7340", "http://127.0.0.2:1", "[::1]:1", "localhost.example:1", "10.0.0.1:1"]
    verdicts = blender("list(map(extension('connection').is_loopback, names))", names=names)
    assert verdicts == [True, True, True, False, False]
    # The test's own server stands in for one elsewhere.
    blender("extension('session').is_loopback = lambda address: False")
    try:
        assert "online access was turned off" in blender("sidebar()")
        assert "Allow Online Access" in blender.fails("ops.connect()")
        assert blender("session().status") == "OFF"
    finally:
        blender("extension('session').is_loopback = extension('connection').is_loopback")


def test_the_main_thread_never_waits_for_the_server(blender, server, client, following):
    blender(
        """
        import threading
        transport = sys.modules["pegbar._session"].Session
        callers, original = set(), transport.call
        def noting(*arguments, **options):
            callers.add(threading.current_thread().name)
            return original(*arguments, **options)
        transport.call = noting
        """
    )
    server.process.send_signal(signal.SIGSTOP)
    try:
        blender(
            """
            ops.search(text="Swing"), ops.add_layer(), ops.lock_ghost(frame=3)
            ops.key_pose(layer="Tweak", scope="ALL"), ops.pull(clip="Swing", target="NEW")
            layers()["Swing"].mute = True
            sidebar(), poses(range(30)), ghosts()
            """
        )
        assert "Saving…" in blender("sidebar()")
    finally:
        server.process.send_signal(signal.SIGCONT)
    callers = blender(
        "ops.wait(); do('push', name='Again'); do('bake'); transport.call = original; callers"
    )
    assert "pegbar commands" in callers
    assert "MainThread" not in callers
    assert layer_names(client)[-1] == "Tweak"


def test_a_token_is_asked_for_and_is_in_no_scene_file(blender, client, pushed, tmp_path):
    secret = client.create_token("cleo", pegbar.Grant("admin")).secret
    assert "token" in blender.fails("do('connect')")
    assert "Refused" in blender("sidebar()")
    blender("preferences().token = secret; do('connect')", secret=secret)
    assert "Connected as cleo" in blender("sidebar()")
    blender("bpy.ops.wm.save_as_mainfile(filepath=path, compress=False)", path=tmp_path / "a.blend")
    saved = (tmp_path / "a.blend").read_bytes()
    assert b"Swing" in saved
    assert secret.encode() not in saved


def test_a_bad_address_is_explained(blender):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert address in blender.fails("start_afresh(address)", address=f"http://{address}")
        assert "No connection" in blender("sidebar()")
        blender("ops.disconnect()")
    assert "127.0.0.1:port" in blender.fails("start_afresh('http://127.0.0.1:port')")
