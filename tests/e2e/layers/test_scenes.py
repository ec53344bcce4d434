"""Slots and their users, binding, parents, Collections and Scenes."""

import math
from fractions import Fraction

import pytest

import pegbar
from layers.scenes import X, Y, change, create_source, positions, shown, shown_names, xs
from pegbar import BindingReport, Joint, Reference, joint_path


@pytest.fixture(autouse=True)
def _clip(client):
    with client.edit() as edit:
        create_source(edit, "clip", {X: {0: 0, 10: 10}})


def test_a_shared_slot_drives_many_each_from_its_own_rest(client):
    with client.edit() as edit:
        users = [
            edit.create_object(name, animation="clip", properties={"location": (7, y, 0)})
            for name, y in (("ann", 1), ("bo", 2))
        ]
    assert [positions(client, 4, name) for name in ("ann", "bo")] == [[[4, 1, 0]], [[4, 2, 0]]]
    (slot,) = client.list_slots("clip")
    assert (slot.is_shared, sorted(slot.users), slot.user_count) == (True, sorted(users), 2)
    with pytest.raises(pegbar.InUseError, match="shared"):
        change(client, "update_slot", "Slot", is_shared=False)

    with client.edit() as edit:
        edit.assign("bo", None)
        edit.update_slot("clip", "Slot", is_shared=False)
    assert positions(client, 4, "bo") == [[7, 2, 0]]
    with pytest.raises(pegbar.InUseError, match="shared"), client.edit() as edit:
        edit.assign("bo", "clip")
    with client.edit() as edit:
        edit.assign("bo", Reference("clip", client.revision()))
    assert next(client.list_slots("clip")).users == (users[0],)


def test_assigning_reports_what_bound_across_namespaces(client):
    paths = [joint_path(joint, X) for joint in ("mocap:hips", "mocap:tail")]
    with client.edit() as edit:
        create_source(edit, "take", {path: {0: 3} for path in paths})
        edit.create_object("hero", skeleton=edit.create_skeleton("rig", [Joint("rig:hips")]))
        edit.assign("hero", "take")
    report = edit.result.results[-1].binding
    (unbound,) = report.unbound
    assert (report.channel_count, report.bound_count, unbound.path) == (2, 1, paths[1])
    assert "tail" in unbound.reason
    assert (client.get_binding("hero"), xs(client, 0, "hero")) == (report, [3])
    assert client.get_binding("clip") == BindingReport(1, 1, ())
    assert edit.result.results[0].binding is None


def test_a_namespace_settles_which_joint_is_meant(client):
    with client.edit() as edit:
        create_source(edit, "take", {joint_path("hips", X): {0: 3}})
        pair = edit.create_skeleton("pair", [Joint("a:hips"), Joint("b:hips")])
        edit.create_object("twins", skeleton=pair)
    with pytest.raises(pegbar.AmbiguousError, match="hips"), client.edit() as edit:
        edit.assign("twins", "take")
    with client.edit() as edit:
        edit.assign("twins", "take", joint_namespace="b")
    assert client.get_data_block("twins").joint_namespace == "b"
    assert [positions(client, 0, "twins", f"{n}:hips")[0][0] for n in "ab"] == [0, 3]


def test_an_object_moves_with_its_parent_or_a_joint_of_that(client):
    with client.edit() as edit:
        arm = edit.create_skeleton("arm", [Joint("hand", location=(0, 5, 0))])
        turned = {"rotation_euler": (0, 0, math.pi / 2)}
        hero = edit.create_object("hero", skeleton=arm, animation="clip", properties=turned)
        edit.create_object("sword", parent="hero", properties={"location": (1, 0, 0)})
    assert positions(client, 4, "sword") == [[4, 1, 0]]
    with client.edit() as edit:
        edit.update_object("sword", parent_joint="hand")
    assert positions(client, 4, "sword") == [[-1, 1, 0]]
    sword = client.get_data_block("sword")
    assert (sword.parent, sword.parent_joint) == (Reference(hero), "hand")
    with pytest.raises(pegbar.InvalidValueError, match=r"hero.*sword.*hero"), client.edit() as edit:
        edit.update_object("hero", parent="sword")
    with client.edit() as edit:
        edit.update_object("sword", parent="")
    assert positions(client, 4, "sword") == [[1, 0, 0]]


def test_a_scene_plays_each_object_once_and_at_its_own_speed(client):
    with client.edit() as edit:
        create_source(edit, "rise", {Y: {0: 0, 10: 10}}, rate=12)
        edit.create_object("ann", animation="clip")
        edit.create_object("bo", animation="rise")
        inner = edit.create_collection("inner", ["ann", "bo"])
        cast = edit.create_collection("cast", "ann", children="inner")
        edit.create_scene("one", "cast", rate=48, range=(0, 96))
    poses = client.evaluate("one", 8, format="world_positions")
    assert (sorted(poses.targets), poses.layout.rate) == (["ann", "bo"], 48)
    assert (poses["ann"].tolist(), poses["bo"].tolist()) == ([[4, 0, 0]], [[0, 2, 0]])
    assert positions(client, 4, "inner", "bo") == [[0, 2, 0]]
    scene = client.get_data_block("one")
    assert (scene.rate, scene.range, scene.collections) == (48, (0, 96), (Reference(cast),))
    assert client.get_data_block("cast").children == (Reference(inner),)

    with (
        pytest.raises(pegbar.InvalidValueError, match=r"inner.*cast.*inner"),
        client.edit() as edit,
    ):
        edit.update_collection("inner", children="cast")
    with pytest.raises(pegbar.InUseError, match="inner"), client.edit() as edit:
        edit.delete_data_block("bo")
    with client.edit() as edit:
        edit.update_collection("inner", objects=())
        edit.update_scene("one", rate="24000/1001", range=())
    scene = client.get_data_block("one")
    assert (scene.rate, scene.range) == (Fraction(24000, 1001), None)
    assert client.evaluate("one", 0).targets == ("ann",)


def test_one_animation_drives_a_scene_a_camera_and_a_material(client):
    with client.edit() as edit:
        edit.create_camera("lens", asset="cameras/35.usd")
        edit.create_material("skin", properties={"color": (1, 0.5, 0)})
        wide = edit.create_object("wide", data="lens", active_material="skin")
        close = edit.create_object("close", data="lens")
        edit.create_scene("one", edit.create_collection("rigs", [wide, close]), camera="wide")
        for type, name, path, values in [
            ("camera", "lens", "lens", [20, 40]),
            ("material", "skin", "color[2]", [0, 1]),
            ("scene", "one", "camera", ["wide", "close"]),
        ]:
            edit.create_slot("clip", type, type=type)
            curve = None if type == "scene" else "linear"
            edit.set_keys("clip", path, [0, 10], values, slot=type, interpolations=curve)
            edit.assign(name, "clip")
    assert shown_names(client, "camera", [9, 10], "one") == [wide, close]
    assert shown(client, "camera/lens:lens", 5, "one") == [30]
    assert shown(client, "material/skin:color", 5, "wide") == [[1, 0.5, 0.5]]
    assert client.get_data_block("lens").asset == "cameras/35.usd"
    assert client.get_data_block("one").camera == Reference(wide)
    with pytest.raises(pegbar.InvalidValueError, match=r"(?i)camera"), client.edit() as edit:
        edit.assign("skin", "clip", slot="camera")
