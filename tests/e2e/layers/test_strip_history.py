"""Edits of strips, markers and scenes are kept and undone, and respect protection and users."""

import pytest

import pegbar
from layers.history import check_history, state
from layers.scenes import X, add_layer, call, change, create_source, create_stage, xs
from pegbar import LAYER_CHOICE, STRIP_TIME, Placement, Reference

# Those that change the layer "Top" or what it holds.
STRIP_EDITS = {
    "add": call("create_strip", "Top", source=Reference("ramp", 1), start=60, reverse=True),
    "update": call("update_strip", "walk", repeat=2, fade_in=3, placement=Placement(travel=True)),
    "remap": call("update_strip", "walk", path_map={"location": '["elsewhere"]'}),
    "move": call("move_strip", "walk", 3),
    "move out": call("move_strip", "keys", layer="Base"),
    "move in": call("move_strip", "low", layer="Top"),
    "split": call("split_strip", "keys", 25),
    "split meta": call("split_strip", "meta", 45),
    "delete": call("delete_strip", "keys"),
    "delete meta": call("delete_strip", "meta"),
    "time curve": call("set_keys", STRIP_TIME, [0, 10], [10, 0], strip="walk"),
    "key in meta": call("set_keys", X, 45, 0, layer="Inner"),
    "key a name": call("set_keys", '["mood"]', [0, 5], ["glad", "sad"], strip="keys"),
    "key a chooser": call("set_keys", "active_material", 0, "skin", strip="keys"),
    "key visible": call("key_visible", 25, {X: 3}, strip="keys"),
    "rotation blend": call("update_layer", "Top", rotation_blend="per_component"),
    "merge": call("merge_layers"),
}
OTHER_EDITS = {
    "bake to a layer": call("bake", range=(0, 30)),
    "bake to an animation": call("bake", to_animation="final"),
    "key group": call("create_key_group", "new", type="meta"),
    "choice": call("set_keys", LAYER_CHOICE, 0, "Take", layer="Base"),
    "add range": call("create_named_range", "new", (1, 2)),
    "update range": call("update_named_range", "part", name="piece", range=(3, 4)),
    "delete range": call("delete_named_range", "part"),
    "add event": call("create_event", "step", 9),
    "update event": call("update_event", "step", name="stamp", frame=2, payload="left"),
    "delete event": call("delete_event", "step"),
    "additive": call("update_animation", additive=True),
    "exclusive": call("update_slot", "Slot", is_shared=False),
    "assign": lambda e: e.assign("hero", "clip", joint_namespace="rig"),
    "object": lambda e: e.create_object("sword", parent="hero", active_material="skin"),
    "camera": lambda e: e.update_camera(e.create_camera("wide"), asset="wide.usd"),
    "material": lambda e: e.update_material("skin", asset="skin.mtlx"),
    "drawings": lambda e: e.update_drawing_set(e.create_drawing_set("eyes"), drawings="open"),
    "scene": lambda e: e.create_scene("one", e.create_collection("cast", "hero"), range=(0, 9)),
}
EDITS = STRIP_EDITS | OTHER_EDITS


@pytest.fixture(autouse=True)
def _shot(client):
    create_stage(client)
    with client.edit() as edit:
        edit.create_strip("clip", "Base", "low", source="ramp", start=70)
        add_layer(edit, "Take", parent="Base")
        edit.create_strip("clip", "Top", "walk", source="ramp", start=0)
        edit.create_strip("clip", "Top", "keys", start=20, end=30)
        edit.set_keys("clip", X, [20, 30], [5, 9], strip="keys")
        edit.create_strip("clip", "Top", "meta", type="meta", start=40, end=50)
        add_layer(edit, "Inner", {X: 6}, parent="meta")
        edit.create_named_range("clip", "part", (0, 5))
        edit.create_event("clip", "step", 1)
        edit.create_material("skin")
        edit.create_object("hero")


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_undone_redone_and_kept(server, client, name):
    check_history(server, client, EDITS[name])


@pytest.mark.parametrize("name", STRIP_EDITS)
def test_protection_covers_a_layers_strips_and_holds_against_undo(client, other, name):
    def commit():
        with client.edit() as edit:
            STRIP_EDITS[name](edit)

    change(other, "update_layer", "Top", protect=True)
    with pytest.raises(pegbar.ProtectedError, match="Top"):
        commit()
    if name == "merge":  # It leaves no "Top" to protect.
        return
    other.undo()
    commit()
    change(other, "update_layer", "Top", protect=True)
    before = state(client)
    with pytest.raises((pegbar.ProtectedError, pegbar.ConflictError)):
        client.undo()
    assert state(client) == before


@pytest.mark.parametrize(
    ("method", "arguments", "user"),
    [
        ("delete_data_block", ["ramp"], "clip"),
        ("delete_data_block", ["idle"], "clip"),
        ("delete_slot", ["ramp", "Slot"], "clip"),
        ("delete_slot", ["clip", "Slot"], "walk|low"),
        ("delete_strip", ["clip", "keys"], "echo"),
        ("delete_layer", ["clip", "Top"], "echo"),
    ],
    ids=str,
)
def test_what_a_strip_plays_cannot_be_deleted(client, method, arguments, user):
    with client.edit() as edit:
        create_source(edit, "idle", {X: {0: 1}})
        edit.update_strip("clip", "walk", reference_pose=pegbar.ReferencePose(0, "idle"))
        edit.create_strip("clip", "Base", "echo", reference="keys")
    with pytest.raises(pegbar.InUseError, match=user), client.edit() as edit:
        getattr(edit, method)(*arguments)
    with client.edit() as edit:
        for strip in ("echo", "walk", "low"):
            edit.delete_strip("clip", strip)
        getattr(edit, method)(*arguments)
    assert client.revision() == 4


def test_an_undo_does_not_take_away_what_someone_now_plays(client, other):
    with client.edit() as edit:
        create_source(edit, "mine", {X: {0: 1}})
    change(other, "create_strip", "Top", source="mine")
    with pytest.raises((pegbar.ConflictError, pegbar.InUseError)):
        client.undo()


def test_an_undo_does_not_close_a_cycle(client, other):
    with client.edit() as edit:
        for strip in ("walk", "low"):
            edit.delete_strip("clip", strip)
    with other.edit() as edit:
        edit.create_strip("ramp", "Base", source="clip")
    before = state(client)
    with pytest.raises((pegbar.ConflictError, pegbar.InvalidValueError), match="ramp"):
        client.undo()
    assert state(client) == before


def test_edits_conflict_only_on_the_same_strip(client, other):
    base = client.revision()
    change(other, "move_strip", "walk", 1)
    with pytest.raises(pegbar.ConflictError), client.edit(base_revision=base) as edit:
        edit.move_strip("clip", "walk", 2)
    with client.edit(base_revision=base) as edit:
        edit.move_strip("clip", "keys", 2)
    assert xs(client, [4, 32]) == [3, 9]
