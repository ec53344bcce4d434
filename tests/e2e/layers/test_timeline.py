"""Named ranges, events and dope sheets."""

import pytest

import pegbar
from layers.scenes import X, Y, add_layer, change, create_source, create_stage, strip_named
from pegbar import Event, KeyMark, NamedRange, ValueBar, joint_path

MOOD = '["mood"]'


@pytest.fixture(autouse=True)
def _stage(client):
    create_stage(client)


def found(client, start, end, **paging):
    return [(o.frame, o.event.name) for o in client.find_events("clip", start, end, **paging)]


def marks(row):
    return [(*mark.range, mark.key_count) for mark in row.marks]


def test_ranges_and_events_are_listed_in_time_order(client):
    with client.edit() as edit:
        late = edit.create_named_range("clip", "late", (8, 9))
        early = edit.create_named_range("clip", "early", (10, 12))
        edit.update_named_range("clip", "early", range=(1, 2))
        second = edit.create_event("clip", "step", 5, payload="<b>\n")
        first = edit.create_event("clip", "step", 7)
        edit.update_event("clip", first, frame=0)
    ranges = [NamedRange(early, "early", (1, 2)), NamedRange(late, "late", (8, 9))]
    events = [Event(first, "step", 0, ""), Event(second, "step", 5, "<b>\n")]
    assert list(client.list_named_ranges("clip", page_size=1)) == ranges
    assert list(client.list_events("clip", page_size=1)) == events
    with pytest.raises(pegbar.AmbiguousError, match="step"):
        change(client, "delete_event", "step")


def test_events_are_found_where_they_play(client):
    with client.edit() as edit:
        for name, frame in (("down", 0), ("up", 4), ("done", 10)):
            edit.create_event("ramp", name, frame)
        edit.create_event("clip", "cut", 23)
        edit.create_strip(
            "clip", "Top", "s", source="ramp", start=20, speed=2, repeat=2, hold="both"
        )
    whole = [(20, "down"), (22, "up"), (23, "cut"), (25, "down"), (27, "up"), (30, "done")]
    assert found(client, 0, 99) == found(client, 0, 99, page_size=2) == whole
    assert (found(client, 0, 25), found(client, 25, 99)) == (whole[:3], whole[3:])
    up, cut = client.find_events("clip", 22, 24)
    ramp, clip = (client.get_data_block(name).id for name in ("ramp", "clip"))
    assert (up.event.frame, up.animation, up.strip) == (4, ramp, strip_named(client, "s").id)
    assert (cut.animation, cut.strip) == (clip, "")

    change(client, "update_strip", "s", repeat=1, reverse=True)
    assert sorted(found(client, 0, 99)) == [(20, "done"), (23, "cut"), (23, "up"), (25, "down")]
    change(client, "update_layer", "Top", mute=True)
    assert found(client, 0, 99) == [(23, "cut")]


def test_a_dope_sheet_has_marks_and_bars_in_the_top_animations_frames(client):
    with client.edit() as edit:
        edit.set_keys("ramp", X, 4, 4, types="extreme")
        edit.set_keys("ramp", MOOD, [0, 6], ["glad", "sad"])
        edit.create_strip("clip", "Top", source="ramp", start=20, speed=2)
    rows = {row.path: row for row in client.summarize_keys("clip", layer="Top", page_size=1)}
    assert rows["location"].marks == (
        KeyMark((20, 20), 1, "key"),
        KeyMark((22, 22), 1, "extreme"),
        KeyMark((25, 25), 1, "key"),
    )
    assert rows[MOOD].bars == (
        ValueBar(MOOD, "enum", (20, 23), "glad", False),
        ValueBar(MOOD, "enum", (23, 25), "sad", False),
    )
    (row,) = client.summarize_keys("clip", bucket=8, grouping="all")
    assert marks(row) == [(0, 0, 1), (20, 22, 2), (25, 25, 1)]
    assert (row.marks[1].type, row.bars) == (
        "extreme",
        (ValueBar(MOOD, "enum", (20, 25), "glad", True),),
    )
    (row,) = client.summarize_keys("clip", "location", range=(21, 30))
    assert marks(row) == [(22, 22, 1), (25, 25, 1)]


def test_rows_stand_for_joints_or_layers(client):
    hand = joint_path("hand")
    with client.edit() as edit:
        create_source(edit, "wave", {f"{hand}.{X}": {1: 0}, f"{hand}.scale[0]": {2: 1}, Y: {3: 0}})
        edit.create_strip("clip", "Top", source="wave")
        lights = add_layer(edit, "Lights", {'["on"]': True}, mute=True)
    rows = client.summarize_keys("clip", layer="Top", grouping="joint")
    assert {row.path: marks(row) for row in rows} == {"": [(3, 3, 1)], hand: [(1, 1, 1), (2, 2, 1)]}
    rows = list(client.summarize_keys("clip", grouping="layer"))
    assert [len(row.marks) for row in rows] == [1, 3, 0]
    (bar,) = rows[2].bars
    assert (rows[2].layer, bar.range, bar.value is True) == (lights, (0, 3), True)
