"""Following the server, layers and keying, in a real Blender."""

import pytest

from clients.blender_checks import (
    ARM,
    FRAMES,
    add_tweak,
    assert_comes_to_show,
    assert_same,
    served,
)
from pegbar import joint_path

pytest_plugins = ["clients.blender_fixtures"]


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


@pytest.mark.parametrize("follow", [False, True])
def test_other_properties_are_keyed_with_or_without_following(blender, client, follow):
    blender(
        """
        make_rig()
        active()["glow"] = 1.0
        active().keyframe_insert('["glow"]', frame=1)
        for index in (0, 1):
            active().keyframe_insert("color", index=index, frame=1)
        do("push")
        link().follow = follow
        do("add_layer")
        active()["glow"], active().color[1] = 3.0, 0.5
        do("key_pose")
        """,
        follow=follow,
    )
    values = client.evaluate("Swing", 1, format="property_values")
    assert values['["glow"]'].tolist() == [[3]]
    assert values["color"][0, :2].tolist() == [1, 0.5]


def test_a_bone_renamed_while_following_keeps_its_own_keys(blender, pushed):
    own = blender("poses(frames)", frames=FRAMES)
    blender(
        """
        link().follow = True
        ops.wait()
        active().data.bones["spine"].name = "chest"
        ops.wait()
        bpy.ops.object.mode_set(mode="EDIT")
        active().data.edit_bones['arm "L"'].name = "arm"
        bpy.ops.object.mode_set(mode="OBJECT")
        link().follow = False
        ops.wait()
        """
    )
    own["chest"], own["arm"] = own.pop("spine"), own.pop('arm "L"')
    assert_same(blender("poses(frames)"), own)
