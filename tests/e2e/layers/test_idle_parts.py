"""Parts that cannot play are named in warnings, and the rest plays on."""

import numpy as np

from layers.scenes import (
    X,
    add_layer,
    change,
    create_clip,
    create_source,
    positions,
    shown,
    shown_names,
    xs,
)
from pegbar import Drawing, Reference, ReferencePose, rigs


def warnings(client, subject="clip"):
    return "\n".join(client.evaluate(subject, 0).layout.warnings)


def test_a_strip_whose_slot_the_latest_version_lacks_plays_nothing(client):
    with client.edit() as edit:
        create_source(edit, "ramp", {X: {0: 0, 10: 10}})
        edit.publish("ramp")
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", {X: -1})
        add_layer(edit, "Top")
        edit.create_strip("clip", "Top", "in", source=Reference("ramp", latest="published"))
    assert (xs(client, [4]), warnings(client)) == ([4], "")
    with client.edit() as edit:
        edit.delete_slot("ramp", "")
        edit.publish("ramp")
    assert xs(client, [4]) == [-1]
    assert '"ramp" no longer has' in warnings(client)


def test_rest_is_divided_out_where_the_reference_pose_has_nothing(client):
    with client.edit() as edit:
        create_source(edit, "ramp", {X: {0: 0, 10: 10}, '["glow"]': {0: 3}})
        create_source(edit, "stance", {X: {0: 1}})
        create_clip(edit)
        add_layer(edit, "Top", mix_mode="combine")
        edit.create_strip("clip", "Top", source="ramp", reference_pose=ReferencePose(0, "stance"))
    assert (xs(client, [4]), shown(client, '["glow"]', [4])) == ([3], [3])
    assert """lacks '["glow"]', so rest is divided out of it""" in warnings(client)
    with client.edit() as edit:
        edit.delete_slot("stance", "")
    assert xs(client, [4]) == [4]
    assert "divides out rest" in warnings(client)


def test_of_two_rotations_in_a_layer_the_idle_one_is_named(client):
    half = np.sqrt(0.5)
    turns = {"rotation_euler": (0, 0, np.pi / 2), "rotation_quaternion": (half, 0, half, 0)}
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", turns)
    (warning,) = warnings(client).splitlines()
    assert "does not play: the layer also keys that rotation in another way" in warning
    x_axis = (0, 0, -1) if "rotation_euler" in warning else (0, 1, 0)
    assert np.allclose(client.evaluate("clip", 0).values[0, 0, :, 0], x_axis, atol=1e-6)


def test_a_binding_names_a_missing_drawing_and_a_transform_that_moves_nothing(client):
    with client.edit() as edit:
        edit.create_drawing_set("mouths", [Drawing("open"), Drawing("shut")])
        edit.create_slot(edit.create_animation("clip"), type="drawing_set")
        add_layer(edit, "Base", {X: 1})
        edit.set_keys("clip", "drawing", [0, 5, 9], ["open", "grin", None])
        edit.assign("mouths", "clip")
    reasons = {each.path: each.reason for each in client.get_binding("mouths").unbound}
    assert reasons.keys() == {X, "drawing"}
    assert reasons[X].endswith("has no transform")
    assert reasons["drawing"].endswith('lacks: "grin"')
    change(client, "set_keys", "drawing", 5, "shut")
    assert [each.path for each in client.get_binding("mouths").unbound] == [X]


def test_a_source_that_is_made_for_a_rig_plays_without_it(client):
    with client.edit() as edit:
        edit.create_rig("lift", [rigs.offset(rigs.Target(), location=(0, 2, 0))])
        create_source(edit, "ramp", {X: {0: 0, 10: 10}})
        edit.update_slot("ramp", "", rig="lift")
        create_clip(edit)
        add_layer(edit, "Base")
        edit.create_strip("clip", "Base", source="ramp")
    assert positions(client, [4]) == [[4, 0, 0]]
    assert '"ramp" is made for a rig' in warnings(client)
    change(client, "update_slot", "", rig="lift")
    assert (positions(client, [4]), warnings(client)) == ([[4, 2, 0]], "")


def test_a_rig_leaves_a_property_of_another_kind_alone(client):
    with client.edit() as edit:
        edit.create_rig("glow", [rigs.write_property('["mood"]', 0.5)])
        create_clip(edit)
        edit.update_slot("clip", "", rig="glow")
        add_layer(edit, "Base", {'["mood"]': "glad"})
    assert shown_names(client, '["mood"]', [0]) == ["glad"]
    assert "is keyed as enum, and a rig that needs a number there leaves it" in warnings(client)
