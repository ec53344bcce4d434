"""Bad strips, markers and scenes, and instancing past the limits, are refused by name."""

import math

import pytest

from layers.scenes import X, add_layer, call, change, create_source, create_stage, xs
from pegbar import (
    LAYER_CHOICE,
    STRIP_TIME,
    AlreadyExistsError,
    AmbiguousError,
    Fade,
    InvalidPathError,
    InvalidValueError,
    LimitExceededError,
    NotFoundError,
    Placement,
    Reference,
    RevisionUnavailableError,
)

NOT_FINITE = "(?i)finite|nan"
MOOD = '["mood"]'


def strip(name="", source="ramp", **settings):
    return call("create_strip", "Top", name, source=source, **settings)


def key(path, value, **settings):
    return call("set_keys", path, 0, value, layer="Base", **settings)


EDITS = {
    "no source": (strip(source="gone"), NotFoundError, "gone"),
    "future pin": (strip(source=Reference("ramp", 99)), RevisionUnavailableError, "99"),
    "no layer": (call("create_strip", "Gone"), NotFoundError, "Gone"),
    "taken name": (strip("s"), AlreadyExistsError, '"s"'),
    "backward": (strip(start=5, end=1), InvalidValueError, "before"),
    "nan start": (strip(start=math.nan), InvalidValueError, NOT_FINITE),
    "far offset": (strip(offset=2e9), LimitExceededError, "offset"),
    "zero speed": (strip(speed=0), InvalidValueError, "speed"),
    "zero repeat": (strip(repeat=0), InvalidValueError, "repeat"),
    "no range to loop": (strip(loop=True, fit=False), InvalidValueError, "source range"),
    "backward range": (strip(source_range=(5, 1)), InvalidValueError, "range"),
    "no named range": (strip(named_range="gone"), NotFoundError, "gone"),
    "influence": (strip(influence=2), InvalidValueError, "influence"),
    "negative fade": (strip(fade_in=-1), InvalidValueError, "fade"),
    "short location": (strip(placement=Placement((1, 2))), InvalidValueError, "location"),
    "no source slot": (strip(source_slots={"Slot": "Gone"}), NotFoundError, "Gone"),
    "mapped path": (strip(path_map={'["a': "location"}), InvalidPathError, "quote"),
    "no strip to play": (strip(source=None, reference="gone"), NotFoundError, "gone"),
    "play an instance": (
        strip(source=None, reference="s"),
        InvalidValueError,
        "itself an instance",
    ),
    "unnamed group": (call("create_key_group", ""), InvalidValueError, "name"),
    "split outside": (call("split_strip", "s", 11), InvalidValueError, "11"),
    "far move": (call("move_strip", "s", 2e9), LimitExceededError, "frame|offset"),
    "key an instance": (call("set_keys", X, 0, 1, strip="s"), InvalidValueError, '"s"'),
    "which strip": (call("set_keys", X, 0, 1, layer="Two"), AmbiguousError, "strip"),
    "wide time": (call("set_keys", STRIP_TIME, 0, (1, 2), strip="s"), InvalidValueError, "time"),
    "name on a curve": (key(X, "far"), InvalidValueError, "location"),
    "half an int": (key(MOOD, 0.5, kind="int"), InvalidValueError, "whole"),
    "bool of two": (key(MOOD, 2, kind="bool"), InvalidValueError, "0 or 1"),
    "choose nothing known": (key("active_material", "gone"), NotFoundError, "gone"),
    "choose no child": (key(LAYER_CHOICE, "Top"), InvalidValueError, "child"),
    "nan visible": (
        call("key_visible", 0, {X: math.nan}, layer="Base"),
        InvalidValueError,
        NOT_FINITE,
    ),
    "merge apart": (call("merge_layers", ["Base", "Two"]), InvalidValueError, "Top"),
    "negative step": (call("bake", step=-1), InvalidValueError, "step"),
    "bake onto a name": (call("bake", to_animation="ramp"), AlreadyExistsError, "ramp"),
    "backward named range": (call("create_named_range", "a", (2, 1)), InvalidValueError, "range"),
    "nan event": (call("create_event", "a", math.nan), InvalidValueError, NOT_FINITE),
    "long payload": (
        call("create_event", "a", 0, payload="x" * 4097),
        LimitExceededError,
        "4,?096",
    ),
    "twin drawings": (lambda e: e.create_drawing_set("d", ["A", "A"]), InvalidValueError, '"A"'),
    "camera without one": (
        lambda e: e.create_scene("a", camera=e.create_object("box")),
        InvalidValueError,
        "box",
    ),
}


@pytest.fixture(autouse=True)
def _stage(client):
    create_stage(client)
    with client.edit() as edit:
        edit.create_strip("clip", "Top", "s", source="ramp", start=0)
        add_layer(edit, "Two")
        for name, start in (("one", 20), ("two", 30)):
            edit.create_strip("clip", "Two", name, start=start, end=start + 5)
            edit.set_keys("clip", X, 0, 1, strip=name)


def assert_refused(client, add, error, cause):
    revision = client.revision()
    edit = client.edit()
    add(edit)
    for action in (lambda: client.at(draft=edit).evaluate("clip", 0), edit.commit):
        with pytest.raises(error, match=cause):
            action()
    assert (client.revision(), xs(client, 4)) == (revision, [4])


def ring(*names):
    """The pattern for a cycle through the names, starting from any of them."""
    turns = (names[first:] + names[: first + 1] for first in range(len(names)))
    return "|".join(".* > .*".join(f'"{name}"' for name in turn) for turn in turns)


def create_chain(client, links, width):
    """The Animations "a0" to "a<links>", each of which plays the one before `width` times."""
    with client.edit() as edit:
        create_source(edit, "a0", {X: {0: 7}})
        for level in range(1, links + 1):
            create_source(edit, f"a{level}", {})
            for _ in range(width):
                edit.create_strip(f"a{level}", "Base", source=f"a{level - 1}")


@pytest.mark.parametrize("name", EDITS)
def test_a_bad_edit_is_refused_as_a_draft_and_as_a_commit(client, name):
    assert_refused(client, *EDITS[name])


def test_a_cycle_is_refused_with_its_chain(client):
    with client.edit() as edit:
        create_source(edit, "shot", {})
        edit.create_strip("shot", "Base", source="clip")
        edit.create_strip("clip", "Top", "meta", type="meta", start=50, end=60)
        add_layer(edit, "Inner", parent="meta")
    for add, chain in [
        (strip(source="clip"), ring("clip")),
        (lambda e: e.create_strip("ramp", "Base", source="shot"), ring("ramp", "shot", "clip")),
        (call("update_strip", "s", source="shot"), ring("clip", "shot")),
        (call("create_strip", "Inner", reference="meta"), ring("meta")),
        (call("move_strip", "meta", layer="Inner"), "Inner.*Inner"),
        (call("move_layer", "Top", parent="meta"), "Top"),
    ]:
        assert_refused(client, add, InvalidValueError, chain)


def test_an_animation_may_play_its_own_past(client):
    change(
        client, "create_strip", "Top", source=Reference("clip", 2), offset=100, start=100, end=110
    )
    assert xs(client, 104) == [4]


def test_nesting_past_the_limit_is_refused_at_either_end_of_the_chain(client):
    create_chain(client, 31, 1)
    assert xs(client, 0, "a31") == [7]
    for add, chain in [
        (strip(source="a31"), "32.*clip.*a31.*a0"),
        (lambda e: e.create_strip("a0", "Base", source="ramp"), "32.*a31.*a0.*ramp"),
        (lambda e: e.create_layer("a0", "Child", parent="Base"), "32.*a31.*a0"),
    ]:
        assert_refused(client, add, LimitExceededError, chain)


def test_instancing_past_the_limit_is_refused_at_either_end_of_the_chain(client):
    # With the one that each layer starts with, a level has 1 + 4 · (1 + those of the level below).
    create_chain(client, 7, 4)

    def grow_the_top(edit):
        for _ in range(3):
            edit.create_strip("clip", "Top", source="a7")

    def grow_the_bottom(edit):
        for _ in range(4):
            edit.create_strip("a0", "Base")

    assert xs(client, 0, "a7") == [7]
    assert_refused(client, grow_the_top, LimitExceededError, "clip.*100,?000.*a7.*a0")
    assert_refused(client, grow_the_bottom, LimitExceededError, "a7.*100,?000.*a6.*a0")


def test_mistakes_in_arguments_are_explained(client):
    edit = client.edit()
    for mistake, cause in [
        (call("create_strip", ""), "create_key_group"),
        (strip(reference="s"), "reference.*source"),
        (strip(type="meta"), "meta.*source"),
        (strip(type="cache"), "cache.*keyframe"),
        (strip(end=math.inf, fit=True), "open end"),
        (strip(fade_in=Fade(1, "soft")), "soft.*smooth"),
        (strip(hold="back"), "back.*forward"),
        (call("bake", to_layer="a", to_animation="b"), "either"),
        (call("assign", None, joint_namespace="rig"), "Animation"),
    ]:
        with pytest.raises(InvalidValueError, match=cause):
            mistake(edit)
    assert edit.messages == ()
