"""Bad input gets a reason and a sentence that names the cause, and changes nothing."""

import math

import pytest

from layers.scenes import X, add_layer, call, create_clip, create_figure, joint_xs
from pegbar import (
    LAYER_INFLUENCE,
    AlreadyExistsError,
    AmbiguousError,
    Cycles,
    InvalidPathError,
    InvalidValueError,
    LimitExceededError,
    Limits,
    MaskEntry,
    ModifierRange,
    NotFoundError,
    PegbarError,
    Selector,
    Stepped,
)

NAN, INF = math.nan, math.inf
NOT_FINITE = "(?i)finite|nan"


def modify(*modifiers):
    return call("update_channels", modifiers=modifiers)


def mask(selector, weight=1):
    return call("update_layer", "Top", mask=MaskEntry(selector, weight))


def copy(**settings):
    return call("copy_keys", layer="Base", **settings)


def key(path, value):
    return call("set_keys", path, 0, value, layer="Top")


EDITS = {
    "late cycles": (modify(Stepped(), Cycles()), InvalidValueError, "first"),
    "negative count": (modify(Cycles(count_after=-1)), InvalidValueError, "count"),
    "zero step": (modify(Stepped(0)), InvalidValueError, "step"),
    "nan limit": (modify(Limits(max_value=NAN)), InvalidValueError, NOT_FINITE),
    "modifier influence": (modify(Limits(influence=2)), InvalidValueError, "influence"),
    "backward range": (modify(Limits(range=ModifierRange(5, 1))), InvalidValueError, "range"),
    "33 modifiers": (modify(*[Limits()] * 33), LimitExceededError, "32"),
    "zero time factor": (call("scale_keys", time_factor=0), InvalidValueError, "factor"),
    "nan factor": (call("scale_keys", value_factor=NAN), InvalidValueError, NOT_FINITE),
    "overflow": (call("scale_keys", value_factor=1e39), InvalidValueError, "(?i)finite|large"),
    "far scale": (call("scale_keys", time_factor=9, pivot_frame=5e8), LimitExceededError, "frame"),
    "copy two layers": (call("copy_keys", offset=1), AmbiguousError, "layer"),
    "copy to no layer": (copy(to_layer="Gone"), NotFoundError, "Gone"),
    "copy to no slot": (copy(to_slot="Gone"), NotFoundError, "Gone"),
    "copy to no animation": (copy(to_animation="gone"), NotFoundError, "gone"),
    "far copy": (copy(offset=2e9), LimitExceededError, "frame|offset"),
    "infinite period": (call("update_keys", period=INF), InvalidValueError, NOT_FINITE),
    "no match": (call("delete_keys", Selector(patterns="hand")), NotFoundError, "hand"),
    "no such set": (call("delete_keys", Selector(sets="gone")), NotFoundError, "gone"),
    "no such joint": (call("delete_keys", Selector(subtrees="tail")), NotFoundError, "tail"),
    "taken set name": (call("create_channel_set", "all", X), AlreadyExistsError, "all"),
    "unnamed set": (call("create_channel_set", "", X), InvalidValueError, "name"),
    "set of sets": (
        call("create_channel_set", "b", Selector(sets="all")),
        InvalidValueError,
        "set",
    ),
    "set path": (call("update_channel_set", "all", channels='["a'), InvalidPathError, "quote"),
    "delete no set": (call("delete_channel_set", "gone"), NotFoundError, "gone"),
    "mask weight": (mask(Selector(), 1.5), InvalidValueError, "weight"),
    "nan weight": (mask(Selector(), NAN), InvalidValueError, "weight"),
    "mask set": (mask(Selector(sets="gone")), NotFoundError, "gone"),
    "mask slot": (mask(Selector(slot="Gone")), NotFoundError, "Gone"),
    "mask path": (mask(Selector('["a')), InvalidPathError, "quote"),
    "no parent": (call("create_layer", "New", parent="Gone"), NotFoundError, "Gone"),
    "move to no parent": (call("move_layer", "Top", parent="Gone"), NotFoundError, "Gone"),
    "position": (call("move_layer", "Top", 1, parent="Base"), InvalidValueError, "position"),
    "not a child": (call("update_layer", "Top", chosen_child="Base"), InvalidValueError, "child"),
    "wide influence": (key(LAYER_INFLUENCE, (1, 1)), InvalidValueError, "influence"),
    "layer path": (key("layer.mute", 1), InvalidPathError, "layer"),
    "strip path": (key("strip.mute", 1), InvalidPathError, "strip"),
}


@pytest.fixture(autouse=True)
def _figure(client):
    with client.edit() as edit:
        create_figure(edit, 5)
        add_layer(edit, "Top", {X: 1})
        edit.create_channel_set("clip", "all", ())


@pytest.mark.parametrize("name", EDITS)
def test_a_bad_edit_is_refused_as_a_draft_and_as_a_commit(client, name):
    add, error, cause = EDITS[name]
    edit = client.edit()
    create_clip(edit, "fine")
    add(edit)
    for action in (lambda: client.at(draft=edit).evaluate("clip", 0), edit.commit):
        with pytest.raises(error, match=cause):
            action()
    assert (client.revision(), joint_xs(client)) == (1, [5] * 5)


@pytest.mark.parametrize("switch", ["solo", "mute"])
def test_a_view_of_an_unknown_layer_is_refused(client, switch):
    view = {switch: ["Top", "Gone"]}
    for read in (client.evaluate, client.stream_poses, client.ghosts):
        with pytest.raises(NotFoundError, match="Gone"):
            read("clip", 0, **view)
    with client.stream_ghosts("clip", 0, **view) as stream, pytest.raises(NotFoundError):
        next(stream)


def test_mistakes_in_arguments_are_explained(client):
    edit = client.edit()
    for mistake, cause in [
        (modify(Cycles("loop")), "loop.*repeat_offset"),
        (call("create_layer", "New", child_mode="best"), "best.*choice"),
        (call("create_layer", "New", mask="location"), "Selector"),
        (call("update_keys", left_type="loose"), "loose.*aligned"),
    ]:
        with pytest.raises(PegbarError, match=cause):
            mistake(edit)
    assert edit.messages == ()
