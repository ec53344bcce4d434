"""Keys and strips that do not fit where they are put."""

import re

import pytest

import pegbar
from layers.scenes import X, add_layer, call, create_figure, create_source
from pegbar import Placement

NEW = '["new"]'


def key(path, value, **settings):
    return call("set_keys", path, 0, value, layer="Base", **settings)


def strip(**settings):
    return call("create_strip", "Top", **settings)


REFUSALS = [
    (key(NEW, [None], kind="id_chooser"), "needs the type that it chooses"),
    (key(NEW, True, interpolations="linear"), "holds until the next, and cannot interpolate"),
    (key('["on"]', 1, kind="int"), "is keyed as bool, not int"),
    (key("scale", 1, kind="int"), "takes numbers that interpolate, and cannot be keyed as int"),
    (key(f"{NEW}[1]", True), "is discrete, and has no components"),
    (key("active_material", [None], id_type="camera"), "chooses the type material, not camera"),
    (key(X, 1, kind="vector"), "only an F-curve can have an index"),
    (key(NEW, (1, 0, 0, 0), kind="rotation"), "a rotation channel is for rotation_quaternion"),
    (key('["size"][2]', 1), "has only 2 components"),
    (key(NEW, [range(5000)]), "a key has 5000 components"),
    (strip(source="ramp", placement=Placement(joint="hip")), 'a joint "hip" to place; there are'),
    (strip(source="empty", start=0), "has no keys to fit it to"),
    (strip(source="lens", source_slots={"Body": "Lens"}), "is for another type of data-block"),
    (strip(source="ramp", source_slots={"Body": "", "": ""}), "is paired twice"),
    (strip(type="reference"), "names no strip to instance"),
    (call("update_strip", "part", source="ramp"), "is of a kind that has no field"),
    (call("copy_keys", '["on"]', layer="Top", offset=1), "the keys lie in several strips"),
]


def test_each_is_refused_with_its_cause(client):
    with client.edit() as edit:
        create_figure(edit, 0)
        edit.update_slot("clip", "", label="Body")
        key('["size"]', (1, 2))(edit)
        add_layer(edit, "Top", {'["on"]': True})
        edit.create_strip("clip", "Top", "part", start=0, end=5)
        edit.set_keys("clip", '["on"]', 3, False, strip="part")
        create_source(edit, "ramp", {X: {0: 0, 10: 10}})
        create_source(edit, "empty", {})
        edit.create_slot(edit.create_animation("lens"), "Lens", type="camera")
    for make, words in REFUSALS:
        refused = client.edit()
        make(refused)
        with pytest.raises(pegbar.PegbarError, match=f"(?i){re.escape(words)}"):
            refused.commit()
    assert client.revision() == edit.result.revision
