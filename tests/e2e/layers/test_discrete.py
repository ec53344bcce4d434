"""Bools, ints, enums, cels and ID choosers."""

import pytest

import pegbar
from layers.scenes import X, add_layer, change, create_clip, create_source, shown, shown_names, xs
from pegbar import LAYER_CHOICE

MOOD, CEL = '["mood"]', '["mouth"]'


@pytest.fixture(autouse=True)
def _clip(client):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base")


@pytest.mark.parametrize(
    ("kind", "asked", "values"),
    [
        ("bool", None, [True, False, True]),
        ("int", "int", [3, -16_777_216, 7]),
        ("enum", None, ["calm", "1", "très fâché"]),
        ("cel", "cel", ["A", None, "O"]),
    ],
)
def test_each_key_holds_until_the_next_and_comes_back_as_given(client, kind, asked, values):
    change(client, "set_keys", MOOD, [0, 10, 20], values, kind=asked)
    keys = client.get_keys("clip", MOOD)
    assert (keys.channel.kind, repr(keys.values[:, 0].tolist())) == (kind, repr(values))
    pages = client.list_keys("clip", MOOD, page_size=2)
    assert [page.values[:, 0].tolist() for page in pages] == [values[:2], values[2:]]
    change(client, "set_keys", '["copy"]', keys.frames, keys.values, kind=asked)
    read = shown if kind in ("bool", "int") else shown_names
    held = [values[0], values[0], values[1], values[2]]
    for path in (MOOD, '["copy"]'):
        assert read(client, path, [-5, 9.9, 10, 99]) == held
    layout = client.evaluate("clip", 0, format="property_values").layout
    assert layout.kinds == {MOOD: kind, '["copy"]': kind}


def test_any_weight_replaces_and_a_cross_fade_switches_half_way(client):
    with client.edit() as edit:
        edit.set_keys("clip", MOOD, 0, "calm")
        add_layer(edit, "Top", mix_mode="add", influence=0.01)
        for name, start in (("glad", 10), ("sad", 20)):
            edit.create_strip("clip", "Top", name, start=start, end=start + 20)
            edit.set_keys("clip", MOOD, 0, name, strip=name)
    assert shown_names(client, MOOD, [9, 10, 24, 25, 41]) == ["calm", "glad", "glad", "sad", "calm"]
    change(client, "update_layer", "Top", influence=0)
    assert shown_names(client, MOOD, 15) == ["calm"]


def test_the_heaviest_child_of_an_average_wins(client):
    with client.edit() as edit:
        add_layer(edit, "Board", child_mode="average")
        add_layer(edit, "Heavy", {MOOD: "glad"}, parent="Board", influence=0.9)
        add_layer(edit, "Light", {MOOD: "sad"}, parent="Board", influence=0.6)
    assert shown_names(client, MOOD, 0) == ["glad"]


def test_names_play_through_an_animation_strip(client):
    with client.edit() as edit:
        create_source(edit, "talk", {})
        edit.set_keys("talk", MOOD, [0, 4, 8], ["glad", "sad", "calm"])
        edit.create_strip("clip", "Base", source="talk", start=100, speed=2, repeat=2)
    assert shown_names(client, MOOD, [99, 101, 102, 104, 108]) == [
        None,
        "glad",
        "sad",
        "glad",
        "calm",
    ]


def test_keys_switch_between_takes(client):
    with client.edit() as edit:
        add_layer(edit, "Takes", child_mode="choice")
        takes = [add_layer(edit, name, {X: x}, parent="Takes") for name, x in (("A", 1), ("B", 2))]
        edit.set_keys("clip", LAYER_CHOICE, [0, 10], ["B", "A"], layer="Takes")
    assert xs(client, [0, 9, 10]) == [2, 2, 1]
    assert client.get_keys("clip", LAYER_CHOICE, layer="Takes").values[:, 0].tolist() == takes[::-1]


def test_a_drawing_set_plays_cels_from_its_stored_one(client):
    with client.edit() as edit:
        drawings = ["A", pegbar.Drawing("O", "o.png")]
        edit.create_drawing_set("mouths", drawings, properties={CEL: "O"})
        edit.create_slot("clip", "mouths", type="drawing_set")
        edit.create_strip("clip", "Base", "talk", start=0, end=10)
        edit.set_keys("clip", CEL, [0, 5], ["A", None], strip="talk", slot="mouths")
        edit.assign("mouths", "clip")
        edit.create_object("face", data="mouths")
    assert next(client.list_channels("clip")).kind == "cel"
    assert shown_names(client, f"drawing_set/mouths:{CEL}", [0, 5, 11], "face") == ["A", None, "O"]
    block = client.get_data_block("mouths")
    assert (block.drawings, block.properties) == ((pegbar.Drawing("A"), drawings[1]), {CEL: "O"})


def test_a_chooser_gives_ids_checks_their_type_and_keeps_them_alive(client):
    with client.edit() as edit:
        red, blue = edit.create_material("red"), edit.create_material("blue")
        edit.create_camera("wide")
        edit.set_keys("clip", "active_material", [0, 5, 9], ["red", None, "blue"])
    assert shown_names(client, "active_material", [0, 5, 9]) == [red, None, blue]
    (channel,) = client.list_channels("clip")
    assert (channel.kind, channel.id_type) == ("id_chooser", "material")
    with pytest.raises((pegbar.InvalidValueError, pegbar.NotFoundError), match="wide"):
        change(client, "set_keys", "active_material", 3, "camera/wide")
    change(client, "set_keys", '["lens"]', 0, "wide", id_type="camera")

    for name in ("red", "wide"):
        with pytest.raises(pegbar.InUseError, match="clip"), client.edit() as edit:
            edit.delete_data_block(name)
    with client.edit() as edit:
        edit.delete_keys("clip", "active_material", range=0)
        edit.delete_data_block("red")
    with pytest.raises(pegbar.InUseError), client.edit() as edit:
        edit.delete_data_block("blue")


def test_mistakes_with_names_are_explained(client):
    change(client, "set_keys", X, 0, 1)
    edit = client.edit()
    for mistake, cause in [
        (lambda: edit.set_keys("clip", MOOD, [0, 1], ["glad", 2]), "names and numbers"),
        (lambda: edit.set_keys("clip", MOOD, 0, ["glad", "sad"]), "one name"),
        (lambda: edit.set_keys("clip", MOOD, [0, 1], ["glad"]), "2 frames"),
        (lambda: shown_names(client, "location", 0), "numbers, not names"),
    ]:
        with pytest.raises(pegbar.InvalidValueError, match=cause):
            mistake()
    assert edit.messages == ()
