"""What an Animation strip takes from its source, and where it puts it."""

import math

import pytest

from layers.scenes import (
    X,
    add_layer,
    change,
    create_clip,
    create_figure,
    create_source,
    create_stage,
    joint_xs,
    positions,
    shown,
    strip_named,
    xs,
)
from pegbar import Joint, Placement, Reference, ReferencePose, joint_path

QUARTER = math.pi / 2


def test_a_strip_follows_its_source_unless_it_is_pinned(client):
    revision = create_stage(client)
    with client.edit() as edit:
        edit.create_strip("clip", "Top", "head", source="ramp", start=0)
        edit.create_strip("clip", "Top", "pinned", source=Reference("ramp", revision), start=20)
    with client.edit() as edit:
        edit.scale_keys("ramp", value_factor=3)
    assert xs(client, [4, 24]) == [12, 4]
    change(client, "update_strip", "pinned", source="ramp")
    assert xs(client, [4, 24]) == [12, 12]


@pytest.mark.parametrize(
    ("pose", "x", "scale"),
    [(None, 3, 18), (2, 1, 9), (ReferencePose(0, "idle"), 2, 6)],
)
def test_combine_divides_out_the_reference_pose(client, pose, x, scale):
    create_stage(client)
    with client.edit() as edit:
        edit.set_keys("ramp", "scale[0]", [2, 4], [2, 6])
        create_source(edit, "idle", {X: {0: 1}, "scale[0]": {0: 3}})
        edit.set_keys("clip", "scale[0]", 0, 3, layer="Base")
        edit.create_strip("clip", "Top", source="ramp", mix_mode="combine", reference_pose=pose)
    assert (xs(client, 4), shown(client, "scale", 4)[0][0]) == ([x], scale)


def test_an_additive_source_is_used_as_it_is(client):
    with client.edit() as edit:
        bones = edit.create_skeleton("bones", [Joint("root", location=(5, 0, 0))])
        create_source(edit, "nudge", {joint_path("root", X): {0: 2}}, bones, additive=True)
        create_clip(edit, skeleton=bones)
        add_layer(edit, "Base", {joint_path("root", X): 10})
        add_layer(edit, "Top", mix_mode="combine")
        edit.create_strip("clip", "Top", source="nudge")
    assert client.get_data_block("nudge").additive
    assert (xs(client, 0), xs(client, 0, "nudge")) == ([12], [7])
    with client.edit() as edit:
        edit.update_animation("nudge", additive=False)
    assert (xs(client, 0), xs(client, 0, "nudge")) == ([7], [2])


def test_one_hands_keys_drive_the_other(client):
    left, right = joint_path("hand.L"), joint_path("hand.R")
    with client.edit() as edit:
        create_figure(edit, 1)
        create_source(edit, "wave", {f"{left}.{X}": {0: 9}, joint_path("tail", X): {0: 9}})
        add_layer(edit, "Top")
        edit.create_strip("clip", "Top", source="wave", path_map={left: right})
    assert joint_xs(client) == [1, 1, 1, 9, 1]
    report = edit.result.results[-1].binding
    assert (report.channel_count, report.bound_count) == (2, 1)
    assert [each.path for each in report.unbound] == [joint_path("tail", X)]


def test_slots_pair_up_by_label_or_as_they_are_told(client):
    with client.edit() as edit:
        edit.create_animation("duet")
        edit.create_layer("duet", "Base")
        for label, x in (("Ann", 1), ("Bo", 2)):
            edit.create_slot("duet", label)
            edit.set_keys("duet", X, 0, x, slot=label)
        edit.create_animation("clip")
        add_layer(edit, "Top")
        edit.create_strip("clip", "Top", "s", source="duet")

    def both():
        return [xs(client, 0, slot=label)[0] for label in ("Ann", "Bo")]

    assert both() == [1, 2]
    change(client, "update_strip", "s", source_slots={"Ann": "Bo"})
    assert both() == [2, 0]
    (ann, _), (_, bo) = client.list_slots("clip"), client.list_slots("duet")
    assert strip_named(client, "s").source_slots == {ann.id: bo.id}


def place(client, turn, placement, **settings):
    """Plays a step from x = 1 to 3 and up to y = 1, that turns by `turn` about y in 10 frames."""
    keys = {"location": {0: (1, 0, 0), 10: (3, 1, 0)}, "rotation_euler[1]": {0: 0, 10: turn}}
    with client.edit() as edit:
        create_source(edit, "step", keys)
        create_clip(edit)
        add_layer(edit, "Top")
        edit.create_strip("clip", "Top", source="step", placement=placement, **settings)


def test_a_placement_turns_the_motion_and_then_moves_it(client):
    place(client, 0, Placement((10, 0, 0), QUARTER, from_origin=True))
    assert positions(client, [0, 10]) == [[10, 0, 0], [10, 1, -2]]


def test_travel_carries_the_floor_position_over_repeats(client):
    place(client, 0, Placement(travel=True), repeat=3)
    assert positions(client, [5, 15, 30]) == [[2, 0.5, 0], [4, 0.5, 0], [7, 1, 0]]


def test_a_curved_walk_goes_round(client):
    place(client, QUARTER, Placement(travel=True), loop=True)
    corners = [[1, 0, 0], [3, 0, 0], [3, 0, -2], [1, 0, -2], [1, 0, 0]]
    assert positions(client, [0, 10, 20, 30, 40]) == corners


@pytest.mark.parametrize(("blend", "angle"), [("shortest_arc", -1), ("per_component", math.pi - 1)])
def test_the_rotation_blend_decides_which_way_round(client, blend, angle):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Top", {"rotation_euler[2]": 2 * math.pi - 2}, influence=0.5)
        edit.update_layer("clip", "Top", rotation_blend=blend)
    assert next(client.list_layers("clip")).rotation_blend == blend
    x_axis = client.evaluate("clip", 0).values[0, 0, :2, 0]
    assert x_axis == pytest.approx([math.cos(angle), math.sin(angle)], abs=1e-5)
