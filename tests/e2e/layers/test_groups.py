"""Layers within layers, keyed influence, protection, and a caller's own view."""

import pytest

import pegbar
from harness import PATIENCE
from layers.scenes import (
    X,
    add_layer,
    change,
    create_board,
    create_clip,
    create_ramp,
    rounded,
    tree,
    xs,
)
from pegbar import LAYER_INFLUENCE, Range


def ys(poses):
    return rounded(poses.values[:, 0, 1, 3])


@pytest.fixture
def _takes(client):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", {X: 100})
        add_layer(edit, "Takes", child_mode="choice")
        for take in (1, 2, 3):
            add_layer(edit, f"Take {take}", {X: take}, parent="Takes")


def test_the_mixing_board(client):
    create_board(client)
    assert (ys(client.evaluate("clip", 15)), xs(client, [0, 15])) == ([5], [5, 0])
    change(client, "update_layer", "Board", child_mode="average_by_count")
    assert ys(client.evaluate("clip", 15)) == rounded([10 / 3])
    change(client, "update_layer", "Spare", mute=True)
    assert ys(client.evaluate("clip", 15)) == [5]


@pytest.mark.parametrize("mode", ["average", "average_by_count"])
def test_a_solo_is_seen_by_its_caller_alone(client, other, mode):
    create_board(client)
    revision = change(client, "update_layer", "Board", child_mode=mode).revision
    mixed = ys(other.evaluate("clip", 15))
    assert mixed != [10]
    for _ in range(2):
        assert ys(client.evaluate("clip", 15, solo="Bounce")) == [10]
        assert ys(other.evaluate("clip", 15)) == ys(client.evaluate("clip", 15)) == mixed
    assert client.revision() == revision


@pytest.mark.parametrize("view", [{"solo": "Bounce"}, {"mute": ["Swing"]}], ids=str)
def test_every_way_of_reading_poses_takes_a_view(client, view):
    create_board(client)
    (run,) = client.stream_poses("clip", 15, **view)
    assert ys(run) == ys(client.ghosts("clip", 14, before=0, after=1, **view)) == [10]
    too_large_for_one_reply = client.evaluate("clip", Range(15, 100_000), **view)
    assert ys(too_large_for_one_reply)[0] == 10


def test_a_ghost_stream_keeps_its_own_view(client, other):
    create_board(client)
    around = {"before": 0, "after": 1}
    with (
        client.stream_ghosts("clip", 14, solo="Bounce", **around) as mine,
        other.stream_ghosts("clip", 14, **around) as theirs,
    ):
        assert (ys(mine.next(PATIENCE)), ys(theirs.next(PATIENCE))) == ([10], [5])
        change(other, "scale_keys", layer="Bounce", value_factor=2)
        assert (ys(mine.next(PATIENCE)), ys(theirs.next(PATIENCE))) == ([20], [10])
        mine.change(playhead=13, step=2)
        assert ys(mine.next(PATIENCE)) == [20]
        mine.change(solo=())
        assert ys(mine.next(PATIENCE)) == [10]
        mine.change(mute="Swing")
        assert ys(mine.next(PATIENCE)) == [20]


@pytest.mark.usefixtures("_takes")
def test_only_the_chosen_take_plays(client):
    assert xs(client, 0) == [1]
    change(client, "update_layer", "Takes", chosen_child="Take 3")
    change(client, "update_layer", "Take 3", name="Best")
    change(client, "move_layer", "Best", 1)
    assert xs(client, 0) == [3]
    layers = {layer.name: layer for layer in client.list_layers("clip")}
    assert layers["Takes"].chosen_child == layers["Best"].id
    change(client, "delete_layer", "Best")
    assert xs(client, 0) == [1]


@pytest.mark.usefixtures("_takes")
def test_a_solo_overrides_choice_and_mute_but_not_the_callers_own_mute(client):
    change(client, "update_layer", "Takes", mute=True)
    assert xs(client, 0) == [100]
    assert xs(client, 0, solo="Take 2") == [2]
    assert xs(client, 0, solo="Takes") == [1]
    assert xs(client, 0, solo=["Base", "Take 2"], mute="Take 2") == [100]


def test_a_group_is_mixed_onto_what_is_beneath_once(client):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", {X: 10})
        add_layer(edit, "Group", influence=0.5)
        add_layer(edit, "Half", {X: 30}, influence=0.5, parent="Group")
        add_layer(edit, "More", {X: 4}, mix_mode="add", parent="Group")
    assert xs(client, 0) == [10 + (24 - 10) / 2]
    change(client, "update_layer", "Group", mix_mode="add")
    assert xs(client, 0) == [10 + 19 / 2]
    change(client, "set_keys", X, 0, 2, layer="Group")
    assert xs(client, 0) == [10 + 20 / 2]


@pytest.mark.usefixtures("_takes")
def test_layers_move_between_parents_with_their_children(client):
    change(client, "move_layer", "Take 1", parent="")
    change(client, "move_layer", "Take 2")
    change(client, "move_layer", "Base", 0, parent="Takes")
    assert tree(client) == ["Takes", "Takes/Base", "Takes/Take 3", "Takes/Take 2", "Take 1"]
    change(client, "move_layer", "Takes", parent="Take 1")
    assert tree(client)[:3] == ["Take 1", "Take 1/Takes", "Takes/Base"]
    assert xs(client, 0) == [100]
    change(client, "delete_layer", "Takes")
    assert (tree(client), len(list(client.list_channels("clip")))) == (["Take 1"], 1)


def test_layers_nest_32_deep_and_no_further(client):
    with client.edit() as edit:
        create_clip(edit)
        parent = ""
        for depth in range(1, 33):
            parent = add_layer(edit, f"d{depth}", parent=parent)
        edit.set_keys("clip", X, 0, 7, layer=parent)
        add_layer(edit, "Child", parent=add_layer(edit, "Pair"))
    assert xs(client, 0) == [7]
    with pytest.raises(pegbar.LimitExceededError, match=r"32 deep.*Deeper.*d32.*d1"):
        change(client, "create_layer", "Deeper", parent="d32")
    with pytest.raises(pegbar.LimitExceededError, match="32"):
        change(client, "move_layer", "Pair", parent="d31")
    change(client, "move_layer", "Pair", parent="d30")


@pytest.mark.usefixtures("_takes")
@pytest.mark.parametrize("parent", ["Takes", "Take 2"])
def test_a_layer_cannot_be_within_itself(client, parent):
    before = tree(client)
    with pytest.raises(pegbar.InvalidValueError, match=parent):
        change(client, "move_layer", "Takes", parent=parent)
    assert tree(client) == before


def test_an_undo_cannot_close_a_cycle(client, other):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Inner", parent=add_layer(edit, "Outer"))
    change(client, "move_layer", "Inner", parent="")
    change(other, "move_layer", "Outer", parent="Inner")
    with pytest.raises((pegbar.ConflictError, pegbar.InvalidValueError)):
        client.undo()
    assert tree(client) == ["Inner", "Inner/Outer"]


def test_keyed_influence_overrides_the_setting_and_is_clamped(client):
    with client.edit() as edit:
        create_clip(edit)
        edit.create_slot("clip", "Second")
        layer = add_layer(edit, "Base", influence=0.25)
        edit.set_keys("clip", X, 0, 8, slot="Slot")
        edit.set_keys("clip", LAYER_INFLUENCE, [0, 30], [-1, 2], interpolations="linear")
    assert xs(client, [0, 10, 15, 20, 30]) == [0, 0, 4, 8, 8]
    (channel,) = client.list_channels("clip", LAYER_INFLUENCE)
    assert (channel.layer, channel.strip, channel.slot) == (layer, "", "")
    assert client.evaluate("clip", 0, format="property_values").layout.warnings == ()
    change(client, "move_keys", LAYER_INFLUENCE, offset=5)
    change(client, "update_channels", LAYER_INFLUENCE, modifiers=[pegbar.Cycles()])
    assert xs(client, [20, 50]) == [4, 4]
    change(client, "delete_keys", LAYER_INFLUENCE)
    assert xs(client, 20) == [2]


LOCKED_OUT = {
    "set keys": lambda e: e.set_keys("clip", X, 5, 0, layer="Base"),
    "key influence": lambda e: e.set_keys("clip", LAYER_INFLUENCE, 5, 0, layer="Base"),
    "move keys": lambda e: e.move_keys("clip", layer="Base", offset=1),
    "scale keys": lambda e: e.scale_keys("clip", layer="Base", time_factor=2),
    "update keys": lambda e: e.update_keys("clip", layer="Base", type="extreme"),
    "delete keys": lambda e: e.delete_keys("clip", layer="Base"),
    "paste": lambda e: e.copy_keys("clip", layer="Free", to_layer="Base"),
    "channels": lambda e: e.update_channels("clip", layer="Base", round_to_integer=True),
    "settings": lambda e: e.update_layer("clip", "Base", influence=0.5),
    "delete": lambda e: e.delete_layer("clip", "Base"),
    "delete parent": lambda e: e.delete_layer("clip", "Group"),
    "delete slot": lambda e: e.delete_slot("clip", "Slot"),
}


@pytest.mark.parametrize("protected", ["Base", "Group"])
def test_a_protected_layer_and_its_children_refuse_changes(client, protected):
    create_ramp(client)
    with client.edit() as edit:
        edit.move_layer("clip", "Base", parent=add_layer(edit, "Group"))
        add_layer(edit, "Free", {X: 1})
        edit.update_layer("clip", protected, protect=True)
    outcomes = {}
    for name, add in LOCKED_OUT.items():
        draft = client.edit()
        add(draft)
        try:
            outcomes[name] = f"accepted at {client.at(draft=draft).revision()}"
        except pegbar.ProtectedError as error:
            outcomes[name] = (error.code, protected in str(error))
    assert outcomes == dict.fromkeys(LOCKED_OUT, ("FAILED_PRECONDITION", True))

    change(client, "update_layer", "Base", mute=True)
    change(client, "copy_keys", layer="Base", to_layer="Free")
    change(client, "update_layer", protected, protect=False)
    change(client, "delete_layer", "Group")
    assert xs(client, 15) == [15]
