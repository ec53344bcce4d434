"""Each edit can be undone and redone, outlives a crash, and conflicts only where it overlaps."""

import pytest

import pegbar
from layers.history import check_history, state
from layers.scenes import X, Y, add_layer, change, create_board
from pegbar import LAYER_INFLUENCE, Cycles, MaskEntry, Selector, Stepped

EDITS = {
    "modifiers": lambda e: e.update_channels("clip", Y, modifiers=[Cycles(), Stepped(3)]),
    "rounding": lambda e: e.update_channels("clip", round_to_integer=True),
    "scale keys": lambda e: e.scale_keys("clip", range=(15, 30), time_factor=2, value_factor=3),
    "scale onto a key": lambda e: e.scale_keys("clip", range=15, time_factor=2),
    "copy keys": lambda e: e.copy_keys("clip", layer="Bounce", to_layer="Swing"),
    "overwrite keys": lambda e: e.copy_keys("clip", layer="Bounce", offset=7, overwrite=True),
    "update keys": lambda e: e.update_keys("clip", interpolation="back", left_type="vector"),
    "create set": lambda e: e.create_channel_set("clip", "new", Selector(X, slot="Slot")),
    "update set": lambda e: e.update_channel_set("clip", "used", name="up", channels=Y),
    "delete set": lambda e: e.delete_channel_set("clip", "unused"),
    "mask": lambda e: e.update_layer("clip", "Bounce", mask=MaskEntry(Selector(Y), 0.5)),
    "unmask": lambda e: e.update_layer("clip", "Board", mask=()),
    "protect": lambda e: e.update_layer("clip", "Board", protect=True),
    "create protected": lambda e: e.create_layer("clip", "New", protect=True),
    "choice": lambda e: e.update_layer("clip", "Board", child_mode="choice", chosen_child="Swing"),
    "create child": lambda e: add_layer(e, "New", {X: 3}, parent="Board", position=1),
    "move out": lambda e: e.move_layer("clip", "Bounce", 0, parent=""),
    "move in": lambda e: e.move_layer("clip", "Spare", parent="Swing"),
    "delete chosen child": lambda e: e.delete_layer("clip", "Bounce"),
    "delete group": lambda e: e.delete_layer("clip", "Board"),
    "key influence": lambda e: e.set_keys("clip", LAYER_INFLUENCE, [0, 9], [0, 1], layer="Board"),
    "unkey influence": lambda e: e.delete_keys("clip", LAYER_INFLUENCE),
}


@pytest.fixture(autouse=True)
def _board(client):
    create_board(client)
    with client.edit() as edit:
        edit.create_channel_set("clip", "used", "location")
        edit.create_channel_set("clip", "unused", "scale")
        edit.update_layer("clip", "Board", mask=Selector(sets="used"), chosen_child="Bounce")
        edit.set_keys("clip", LAYER_INFLUENCE, [0, 30], [1, 0.5], layer="Swing")


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_undone_redone_and_kept(server, client, name):
    check_history(server, client, EDITS[name])


def test_new_edits_conflict_only_where_they_overlap(client, other):
    base = client.revision()
    change(other, "update_keys", layer="Bounce", range=15, type="extreme")
    change(other, "update_channel_set", "unused", channels=X)

    def commit(method, *arguments, **settings):
        with client.edit(base_revision=base) as edit:
            getattr(edit, method)("clip", *arguments, **settings)

    with pytest.raises(pegbar.ConflictError):
        commit("scale_keys", layer="Bounce", value_factor=2)
    with pytest.raises(pegbar.ConflictError):
        commit("update_channel_set", "unused", channels=Y)
    commit("scale_keys", layer="Swing", value_factor=2)
    commit("update_channel_set", "used", channels=Y)


def test_an_undo_does_not_take_away_a_set_that_someone_now_uses(client, other):
    change(client, "create_channel_set", "mine", X)
    change(other, "update_layer", "Swing", mask=Selector(sets="mine"))
    before = state(client)
    with pytest.raises((pegbar.ConflictError, pegbar.InUseError)):
        client.undo()
    assert state(client) == before


def test_an_undo_does_not_take_away_someone_elses_child(client, other):
    change(client, "create_layer", "Mine")
    change(other, "create_layer", "Theirs", parent="Mine")
    before = state(client)
    with pytest.raises((pegbar.ConflictError, pegbar.InUseError)):
        client.undo()
    assert state(client) == before
