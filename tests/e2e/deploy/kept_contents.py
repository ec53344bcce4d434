"""Fills a store with a little of all that can be stored."""

import base64
import json
from unittest import mock

import numpy as np

import pegbar
from deploy.running import BVH
from library.studio import (
    ARM,
    HIPS_X,
    HIPS_Z,
    PNG,
    commit,
    create_clip,
    create_heroes,
    create_shot,
    joints,
    set_speed,
)
from pegbar import Reference, rigs

LONG = 1500


def skinned_gltf():
    """A triangle on one joint, which slides."""
    arrays = [
        ("SCALAR", np.array([[0], [1]], "<f4")),
        ("VEC3", np.array([[0, 0, 0], [2, 0, 0]], "<f4")),
        ("VEC3", np.eye(3, dtype="<f4")),
        ("VEC4", np.zeros((3, 4), "u1")),
        ("VEC4", np.array([[1, 0, 0, 0]] * 3, "<f4")),
    ]
    data, views, accessors = b"", [], []
    for index, (shape, rows) in enumerate(arrays):
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": rows.nbytes})
        accessors.append(
            {
                "bufferView": index,
                "componentType": 5121 if rows.itemsize == 1 else 5126,
                "type": shape,
                "count": len(rows),
                "min": rows.min(0).tolist(),
                "max": rows.max(0).tolist(),
            }
        )
        data += rows.tobytes()
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    slide = {
        "name": "slide",
        "samplers": [{"input": 0, "output": 1}],
        "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
    }
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [{"name": "bone"}, {"name": "sail", "mesh": 0, "skin": 0}],
        "skins": [{"joints": [0]}],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": 2, "JOINTS_0": 3, "WEIGHTS_0": 4}}]}
        ],
        "buffers": [{"uri": uri, "byteLength": len(data)}],
        "bufferViews": views,
        "accessors": accessors,
        "animations": [slide],
    }


def import_files(client, scratch):
    (scratch / "take.bvh").write_text(BVH)
    (scratch / "kite.gltf").write_text(json.dumps(skinned_gltf()))
    # An import stores each file's whole path, and a kept store must name no real folder.
    with mock.patch("pegbar._sources.origin", lambda path: f"/studio/{path.name}"):
        client.import_files([scratch / "take.bvh", scratch / "kite.gltf"])


def create_stroll(edit):
    """A clip with layers, modifiers, an event, a range, a set and a preview."""
    edit.create_skeleton("figure", joints())
    info = pegbar.Info(catalogue="Moves/Slow", tags=("calm",), description="Über die Straße")
    create_clip(edit, "stroll", info=info)
    cycles = pegbar.Cycles(mode_after="repeat_offset")
    stepped = pegbar.Stepped(2, influence=0.5, range=pegbar.ModifierRange(0, 8, 1, 1))
    edit.update_channels("stroll", HIPS_X, modifiers=[cycles, stepped, pegbar.Limits(max_value=15)])
    edit.create_event("stroll", "step", 4, payload="left")
    edit.create_named_range("stroll", "stride", (2, 8))
    edit.create_channel_set("stroll", "limb", pegbar.Selector(subtrees="arm"))
    mask = [pegbar.Selector(sets="limb"), pegbar.MaskEntry(pegbar.Selector(subtrees="hips"), 0.5)]
    edit.create_layer("stroll", "Tweak", mix_mode="combine", influence=0.5, mask=mask)
    edit.set_keys("stroll", ARM, [0, 4, 10], [(0, 0, 0), (0, 0.9, 0.2), (0, 0, 0)], layer="Tweak")
    edit.set_keys("stroll", HIPS_Z, [0, 10], [0, 3], layer="Tweak", interpolations="bounce")
    edit.set_preview("stroll", PNG)


def create_strips(edit):
    """A shot with each kind of strip, a key group, and a layer that chooses among its children."""
    edit.create_animation("shot", rate=30)
    edit.create_slot("shot", "Body", skeleton="figure")
    edit.create_layer("shot", "Base")
    placement = pegbar.Placement(location=(0, 0, 2))
    played = {"source": "stroll", "named_range": "stride", "start": 0, "repeat": 2}
    edit.create_strip("shot", "Base", "in", **played, placement=placement, fade_in=1)
    edit.set_keys("shot", pegbar.STRIP_INFLUENCE, [0, 10], [1, 0.5], strip="in")
    edit.create_key_group("shot", "sway")
    edit.set_keys("shot", HIPS_Z, [0, 4], [0, 1], strip="sway")
    edit.create_layer("shot", "Top", mix_mode="add")
    edit.create_strip("shot", "Top", "again", reference="sway", start=0, speed=2)
    edit.create_strip("shot", "Top", "nest", type="meta", start=6, end=12)
    edit.create_layer("shot", "Inner", parent="nest")
    edit.set_keys("shot", HIPS_X, [6, 12], [1, 2], layer="Inner")
    edit.create_layer("shot", "Takes", mix_mode="add", child_mode="choice")
    for height, take in enumerate("AB", 1):
        edit.create_layer("shot", take, parent="Takes")
        edit.set_keys("shot", HIPS_Z, 0, height, layer=take)
    edit.set_keys("shot", pegbar.LAYER_CHOICE, [0, 5], ["A", "B"], layer="Takes")


def create_channels(edit):
    """Each kind of channel, and one with more keys than a chunk holds."""
    edit.create_material("paint", asset="paint.mtl")
    edit.create_drawing_set("mouths", ["A", pegbar.Drawing("O", "o.png")])
    edit.create_animation("kinds")
    edit.create_slot("kinds", "Prop")
    edit.create_slot("kinds", "mouths", type="drawing_set")
    edit.create_layer("kinds", "Base")
    for path, kind, values in [
        ("location[0]", "fcurve", [0, 1]),
        ("scale", "vector", [(1, 1, 1), (2, 1, 3)]),
        ("rotation_quaternion", "rotation", [(1, 0, 0, 0), (0.6, 0.8, 0, 0)]),
        ('["lit"]', "bool", [0, 1]),
        ('["count"]', "int", [3, -2]),
        ('["mood"]', "enum", ["calm", "cross"]),
        ("active_material", "id_chooser", ["paint", "paint"]),
    ]:
        edit.set_keys("kinds", path, [0, 6], values, kind=kind, slot="Prop")
    edit.set_keys("kinds", "drawing", [0, 6], ["A", "O"], kind="cel", slot="mouths")
    edit.set_samples("kinds", "location[1]", 0, np.arange(LONG) % 7, slot="Prop")


def create_scene(edit):
    gaze = rigs.Control("gaze", (1, 2, 3))
    edit.create_rig("look", [rigs.aim("arm", gaze, space=rigs.Target())])
    edit.create_object("hero", skeleton="figure", animation="shot", rig="look")
    edit.create_camera("lens", properties={"lens": 35})
    edit.create_object("view", data="lens", parent="hero", parent_joint="hand")
    edit.create_object("prop", animation="kinds", slot="Prop", active_material="paint")
    edit.create_collection("props", ["prop"])
    edit.create_collection("cast", ["hero", "view"], children=["props"])
    blocking = pegbar.GhostSettings(pegbar.GhostSeries(frames=[0, 5]), name="blocking")
    edit.create_scene("stage", "cast", rate=30, camera="view", ghosts=blocking)


def share(client):
    """Another library with versions, and a link, pins and an override that lead into it."""
    heroes = create_heroes(client)
    commit(heroes, "publish", "run", name="first", note="For the chase", status="approved")
    create_shot(client, "heroes/run", "linked")
    create_shot(client, Reference("heroes/run", version=1), "pinned")
    create_shot(client, Reference("heroes/run", latest="approved"), "following")
    create_shot(client, Reference("heroes/walk", revision=client.revision()), "dated")
    commit(client, "create_override", "heroes/walk", "mine")
    set_speed(heroes, 3, "run")
    commit(heroes, "publish", "run")
    set_speed(heroes, 4, "run")
    set_speed(heroes, 5, "walk")


def make_history(client):
    """Leaves an item in the trash, and commits to undo and to redo."""
    with client.edit("A false start") as edit:
        create_clip(edit, "scrap")
    commit(client, "delete_data_block", "scrap")
    for height in (5, 7):
        commit(client, "set_keys", "stroll", HIPS_Z, 10, height, layer="Tweak")
    client.undo()


def fill(client, scratch):
    """Returns the subjects whose poses are worth keeping, each with a revision."""
    import_files(client, scratch)
    for create in (create_stroll, create_strips, create_channels, create_scene):
        with client.edit(create.__name__.replace("_", " ")) as edit:
            create(edit)
    early = client.revision()
    share(client)
    make_history(client)
    subjects = ["animation/take", "slide", "shot", "prop", "stage", "mine"]
    subjects += ["linked", "pinned", "following", "dated"]
    return [("shot", early), *((subject, client.revision()) for subject in subjects)]
