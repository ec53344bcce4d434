"""When a strip plays, how strips of one layer mix, and the edits that arrange them."""

import math
from dataclasses import replace

import pytest

import pegbar
from harness import PATIENCE
from layers.scenes import (
    X,
    Y,
    add_layer,
    change,
    create_source,
    create_stage,
    points,
    positions,
    strip_named,
    tree,
    xs,
)
from pegbar import (
    STRIP_FADE,
    STRIP_INFLUENCE,
    STRIP_TIME,
    Fade,
    Placement,
    Range,
    Reference,
    ReferencePose,
)

# Settings for a strip of "ramp", and x by frame. It is -1 where the strip does not play.
TIMINGS = {
    "infinite": ({}, {-5: 0, 4: 4, 15: 10}),
    "start": ({"start": 20}, {19: -1, 20: 0, 24: 4, 30: 10, 31: -1}),
    "start and end": ({"start": 20, "end": 24}, {20: 0, 24: 4, 25: -1}),
    "trimmed": ({"start": 4, "end": 6, "fit": False}, {3: -1, 4: 4, 6: 6, 7: -1}),
    "open start": ({"end": 6}, {-5: 0, 6: 6, 7: -1}),
    "open end": ({"start": 4, "end": math.inf}, {3: -1, 4: 4, 50: 10}),
    "spelled out": ({"start": 20, "end": 40, "offset": 18}, {20: 2, 40: 10, 41: -1}),
    "fitted": ({"fit": True}, {-1: -1, 0: 0, 10: 10, 11: -1}),
    "offset and speed": ({"offset": 5, "speed": 2}, {5: 0, 7: 4, 100: 10}),
    "fast": ({"start": 20, "speed": 2}, {22: 4, 25: 10, 25.5: -1}),
    "repeats": ({"repeat": 2}, {0: 0, 9: 9, 10: 0, 20: 10, 21: -1}),
    "part of a repeat": ({"start": 20, "repeat": 2.5}, {29: 9, 40: 0, 45: 5, 46: -1}),
    "reverse": ({"start": 20, "reverse": True}, {20: 10, 23: 7, 30: 0}),
    "loop": ({"start": 20, "loop": True}, {19: -1, 1003: 3}),
    "loop both ways": ({"source_range": (2, 6), "loop": True, "fit": False}, {-1: 5, 5: 3}),
    "range": ({"source_range": (2, 6)}, {1: -1, 2: 2, 6: 6, 7: -1}),
    "named range": ({"named_range": "middle", "start": 20}, {20: 2, 24: 6, 25: -1}),
    "hold forward": ({"start": 20, "hold": "forward"}, {19: -1, 40: 10}),
    "hold both": ({"start": 20, "hold": "both"}, {0: 0, 40: 10}),
    "influence": ({"influence": 0.5}, {4: 1.5}),
    "own mode": ({"mix_mode": "add"}, {4: 3}),
    "muted": ({"mute": True}, {4: -1}),
}


@pytest.fixture(autouse=True)
def _stage(client):
    create_stage(client)


def add_ramp(client, name="s", **settings):
    return change(client, "create_strip", "Top", name, source="ramp", **settings)


def add_constant(edit, name, values, start, end, **settings):
    edit.create_strip("clip", "Top", name, start=start, end=end, **settings)
    for path, value in values.items():
        edit.set_keys("clip", path, 0, value, strip=name)


def curve(reader, frames):
    return dict(zip(frames, xs(reader, list(frames))))


@pytest.mark.parametrize("name", TIMINGS)
def test_timing(client, name):
    settings, expected = TIMINGS[name]
    with client.edit() as edit:
        edit.create_named_range("ramp", "middle", (2, 6))
        edit.create_strip("clip", "Top", source="ramp", **settings)
    assert curve(client, expected) == expected


def test_a_source_at_another_rate_keeps_its_speed(client):
    with client.edit() as edit:
        edit.update_animation("ramp", rate=48)
    add_ramp(client, start=20)
    assert xs(client, [22, 25, 25.5]) == [4, 10, -1]
    assert client.get_data_block("clip").key_range == (0, 25)


def test_a_time_curve_retimes_the_source_and_moves_with_the_strip(client):
    add_ramp(client, source_range=(0, 10), loop=True, fit=False)
    change(client, "set_keys", STRIP_TIME, [0, 4], [8, 16], strip="s", interpolations="linear")
    assert xs(client, [0, 0.5, 2, 9]) == [8, 9, 2, 6]
    change(client, "update_strip", "s", loop=False)
    change(client, "move_strip", "s", 100)
    assert xs(client, [100.5, 102]) == [9, 10]
    assert points(client, path=STRIP_TIME, strip="s") == {100: 8, 104: 16}


@pytest.mark.parametrize("path", [STRIP_INFLUENCE, STRIP_FADE])
def test_keyed_weights_are_clamped(client, path):
    with client.edit() as edit:
        add_constant(edit, "s", {X: 7}, 0, 10)
        edit.set_keys("clip", path, [0, 8], [-1, 3], strip="s", interpolations="linear")
    assert xs(client, [1, 3, 6]) == [-1, 3, 7]


@pytest.mark.parametrize(
    ("fade", "share"),
    [
        (None, 0.25),
        (Fade(shape="smooth"), 0.15625),
        (Fade(shape="ease_in"), 0.0625),
        (Fade(shape="ease_out"), 0.4375),
        (4, 0.5),
    ],
)
def test_overlapping_ends_cross_fade(client, fade, share):
    with client.edit() as edit:
        add_constant(edit, "first", {X: 32, Y: 32}, 0, 18)
        add_constant(edit, "second", {X: 64}, 10, 30, fade_in=fade)
    # Only the first has y, which so fades to rest.
    during = [32 + 32 * share, 32 - 32 * share, 0]
    assert positions(client, [10, 12, 18]) == [[32, 32, 0], during, [64, 0, 0]]


def test_strips_that_touch_nest_or_fade_alone(client):
    with client.edit() as edit:
        add_constant(edit, "first", {X: 3}, 0, 10, fade_in=4)
        add_constant(edit, "second", {X: 7}, 10, 30, fade_out=4)
        add_constant(edit, "within", {X: 9}, 15, 20)
    expected = {0: -1, 1: 0, 9: 3, 10: 7, 17: 8, 28: 3, 30: -1}
    assert curve(client, expected) == expected


def test_a_keyframe_strips_keys_are_in_its_own_frames(client):
    with client.edit() as edit:
        edit.create_strip("clip", "Top", "s", offset=100, speed=2)
        edit.set_keys("clip", X, [0, 10], [0, 5], strip="s", interpolations="linear")
        edit.create_strip("clip", "Base", "copy", start=0, end=10, mix_mode="add")
        edit.copy_keys("clip", strip="s", to_strip="copy", offset=1)
        edit.move_keys("clip", pegbar.Selector(strip="s"), offset=2)
    assert xs(client, [101, 103, 106]) == [0, 2, 5]
    assert points(client, strip="copy") == {1: 0, 11: 5}
    (channel,) = client.list_channels("clip", strip="s")
    assert channel.strip == strip_named(client, "s").id


def test_reference_strips_play_a_key_group(client):
    with client.edit() as edit:
        group = edit.create_key_group("clip", "step")
        edit.set_keys("clip", X, [0, 4], [0, 8], strip="step", interpolations="linear")
    assert xs(client, [2]) == [-1]
    with client.edit() as edit:
        edit.create_strip("clip", "Top", "one", reference="step", start=10)
        edit.create_strip("clip", "Top", "two", reference="step", start=20, reverse=True)
    assert xs(client, [11, 15, 21]) == [2, -1, 6]
    change(client, "scale_keys", strip="step", value_factor=2)
    change(client, "update_strip", "two", type="reference", path_map={"location": '["moved"]'})
    assert xs(client, [11, 21]) == [4, -1]
    two = strip_named(client, "two")
    assert (two.type, two.reference, two.path_map) == (
        "reference",
        group,
        {"location": '["moved"]'},
    )
    assert list(client.list_strips("clip"))[-1].id == group


def test_a_meta_strip_retimes_its_layers_and_mixes_them_once(client):
    with client.edit() as edit:
        edit.create_strip("clip", "Top", "meta", type="meta", offset=100, speed=2, influence=0.5)
        add_layer(edit, "Inner", parent="meta")
        edit.create_strip("clip", "Inner", source="ramp", start=4)
        add_layer(edit, "Lift", {X: 2}, parent="meta", mix_mode="add")
    # Half way from -1 to -1 + 2 before the ramp, and to 4 + 2 on its frame 4.
    assert xs(client, [100, 104]) == [0, 2.5]
    assert [layer.name for layer in client.list_layers("clip")] == ["Base", "Top", "Inner", "Lift"]
    change(client, "delete_strip", "meta")
    assert tree(client) == ["Base", "Top"]


def test_trimming_keeps_the_motion_and_moving_takes_it_along(client):
    add_ramp(client, start=20)
    change(client, "update_strip", "s", start=23, end=26)
    assert xs(client, [22, 23, 26, 27]) == [-1, 3, 6, -1]
    change(client, "move_strip", "s", -10)
    assert xs(client, [12, 13, 16, 17]) == [-1, 3, 6, -1]
    change(client, "update_strip", "s", repeat=2)
    assert xs(client, [24, 30, 31]) == [4, 10, -1]
    change(client, "update_strip", "s", start=-math.inf, end=math.inf)
    assert xs(client, [0, 99]) == [0, 10]
    change(client, "create_layer", "Sum", mix_mode="add")
    change(client, "move_strip", "s", layer="Sum")
    assert xs(client, [99]) == [9]


@pytest.mark.parametrize("type", ["animation", "keyframe", "meta", "reference"])
def test_the_parts_of_a_split_strip_play_as_it_did(client, type):
    timing = {"start": 0, "end": 30, "offset": 0, "source_range": (0, 10), "repeat": 3}
    content = {"animation": {"source": "ramp"}, "reference": {"reference": "group"}}.get(type, {})
    with client.edit() as edit:
        edit.create_key_group("clip", "group")
        edit.create_strip("clip", "Top", "s", type=type, fade_in=4, fade_out=4, **timing, **content)
        if type == "meta":
            add_layer(edit, "Inner", parent="s")
        place = {"meta": {"layer": "Inner"}, "keyframe": {"strip": "s"}}.get(
            type, {"strip": "group"}
        )
        edit.set_keys("clip", X, [0, 10], [0, 10], interpolations="linear", **place)
    frames = Range(-2, 32, 0.5)
    before = xs(client, frames)
    (result,) = change(client, "split_strip", "s", 13, "rest").results
    assert xs(client, frames) == before
    rest = strip_named(client, "rest")
    assert (rest.id, rest.start, rest.end) == (result.id, 13, 30)
    change(client, "delete_strip", "rest")
    assert xs(client, [12, 14]) == [2, -1]


def test_every_setting_comes_back_and_can_be_taken_away(client):
    ramp = client.get_data_block("ramp").id
    settings = {
        "source": Reference(ramp, 1),
        "start": 1,
        "end": 9,
        "offset": 2,
        "speed": 0.3,
        "source_range": (3, 4),
        "repeat": 1.5,
        "loop": True,
        "reverse": True,
        "hold": "both",
        "mute": True,
        "influence": 0.3,
        "mix_mode": "combine",
        "fade_in": Fade(0),
        "fade_out": Fade(None, "smooth"),
        "placement": Placement((1, 2, 3), 0.5, (0, 1, 0, 0), True, True, "", "z"),
        "path_map": {'["b"]': '["c"]', '["a"]': '["b"]'},
        "joint_namespace": "rig",
        "reference_pose": ReferencePose(0, Reference(ramp)),
    }
    change(client, "create_strip", "Top", "s", **settings)
    strip = strip_named(client, "s")
    assert {name: getattr(strip, name) for name in settings} == settings
    assert list(strip.path_map) == ['["b"]', '["a"]']

    plain = {
        "source": "ramp",
        "start": -math.inf,
        "end": math.inf,
        "offset": 0,
        "speed": 1,
        "source_range": (),
        "repeat": 1,
        "loop": False,
        "reverse": False,
        "hold": "none",
        "mute": False,
        "influence": 1,
        "mix_mode": "",
        "fade_in": Fade(),
        "fade_out": Fade(),
        "placement": Placement(),
        "path_map": {},
        "joint_namespace": "",
        "reference_pose": ReferencePose(),
    }
    change(client, "update_strip", "s", **plain)
    add_ramp(client, "new")
    assert replace(strip_named(client, "new"), id=strip.id, name="s") == strip_named(client, "s")


def test_key_only_ghosts_fall_on_the_keys_that_strips_play(client):
    with client.edit() as edit:
        create_source(edit, "hop", {X: {0: 0, 4: 8, 10: 0}})
        edit.create_strip("clip", "Top", "s", source="hop", start=20, speed=2, repeat=2)
    ghosts = client.ghosts("clip", 24, before=3, after=9, keys_only=True, format="world_positions")
    assert ghosts.frames.tolist() == [0, 20, 22, 25, 27, 30]
    assert ghosts.values[:, 0, 0].tolist() == [-1, 0, 8, 0, 8, 0]
    change(client, "update_strip", "s", mute=True)
    assert client.ghosts("clip", 24, keys_only=True).frames.tolist() == [0]


def test_a_ghost_stream_follows_edits_at_the_bottom_of_a_chain(client, other):
    with client.edit() as edit:
        create_source(edit, "middle", {})
        edit.create_strip("middle", "Base", source="ramp", start=10)
        edit.create_strip("clip", "Top", "s", source="middle", offset=100)
    with client.stream_ghosts("clip", 115, before=1, after=1, format="world_positions") as stream:

        def ghost_xs():
            return stream.next(PATIENCE).values[:, 0, 0].tolist()

        assert ghost_xs() == [4, 6]
        with other.edit() as edit:
            edit.scale_keys("ramp", value_factor=2)
        assert ghost_xs() == [8, 12]
        change(other, "move_strip", "s", 1)
        assert ghost_xs() == [6, 10]
