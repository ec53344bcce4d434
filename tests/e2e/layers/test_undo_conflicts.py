"""An undo that touches nothing of a colleague's, but would not fit with it."""

import pytest

import pegbar
from layers.scenes import X, add_layer, call, change, create_clip, shown

EULER, MOOD, LIT = "rotation_euler", '["mood"]', '["lit"]'


def contents(client):
    parts = (client.list_layers, client.list_strips, client.list_slots, client.list_channels)
    return [list(part("clip")) for part in parts]


@pytest.fixture(autouse=True)
def clip(client):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", {X: 1, MOOD: 2, LIT: True, EULER: (0.1, 0.2, 0.3)})
        add_layer(edit, "Top")
        edit.create_strip("clip", "Top", "part", start=0, end=5)


@pytest.mark.parametrize(
    ("mine", "theirs", "words"),
    [
        (
            call("delete_keys", X, range=0),
            call("set_keys", "location", 9, (1, 2, 3), layer="Base"),
            "whole and by comp",
        ),
        (
            call("delete_keys", f"{EULER}[1]", range=0),
            call("update_channels", EULER, euler_order="zyx"),
            "another Euler order",
        ),
        (
            call("delete_keys", LIT, range=0),
            call("set_keys", LIT, 9, "glad", layer="Base"),
            "since been keyed as another kind",
        ),
        (
            call("move_strip", "part", layer="Base"),
            call("delete_layer", "Top"),
            "without its layer",
        ),
        (call("delete_strip", "part"), call("delete_layer", "Top"), "without its layer"),
    ],
)
def test_it_is_refused_until_the_colleague_undoes(client, other, mine, theirs, words):
    first = contents(client)
    for author, make in [(client, mine), (other, theirs)]:
        with author.edit() as edit:
            make(edit)
    revision = client.revision()
    with pytest.raises(pegbar.ConflictError, match=words):
        client.undo()
    assert client.revision() == revision
    other.undo()
    client.undo()
    assert contents(client) == first


def test_of_two_kinds_in_different_layers_one_plays_and_the_other_is_named(client, other):
    change(client, "delete_keys", MOOD)
    change(other, "set_keys", MOOD, 0, "glad", strip="part")
    client.undo()
    (warning,) = client.evaluate("clip", 0, format="property_values").layout.warnings
    assert "does not play: its path is also keyed by another kind of channel" in warning
    assert '"Top"' in warning or '"part"' in warning
    assert shown(client, MOOD, [0]) == [2]
