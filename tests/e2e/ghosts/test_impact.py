"""Which shots a new state of a clip would move, and that they then do."""

import dataclasses

import pytest

import pegbar
from ghosts.arm import ROOT_X, bend, create_arm, create_scene, move_root
from ghosts.reviewing import near
from pegbar import Reference, Selector, joint_path
from pegbar.review import Peak
from sharing.api import Api

FIRST = Reference("shot", version=1)


def cut(edit, name, source, **settings):
    """An Animation that plays a source in one strip."""
    edit.create_animation(name, rate=10)
    edit.create_layer(name, "Base")
    edit.create_strip(name, "Base", "play", source=source, **{"start": 0, **settings})


@pytest.fixture
def studio(client):
    """The published "shot", and all the ways to play it."""
    made = create_arm(client)
    with client.edit() as edit:
        edit.publish("shot")
        edit.create_library("film")
    with client.edit() as edit:
        cut(edit, "by version", FIRST, start=100)
        cut(edit, "by revision", Reference("shot", revision=made), speed=2)
        cut(edit, "latest", Reference("shot", latest="published"))
        cut(edit, "head", "shot")
        cut(edit, "early", FIRST, source_range=(0, 10))
        cut(edit, "masked", FIRST)
        edit.update_layer("masked", "Base", mask=Selector(joint_path("root")))
        cut(edit, "reel", "by version")
    with client.in_library("film").edit() as edit:
        cut(edit, "frozen reel", Reference("by version", revision=client.revision()))
        edit.create_object("extra", animation=FIRST)
    create_scene(client, "latest")
    return client


def rows(impacts):
    return [(each.depth, each.data_block.name, each.moves) for each in impacts]


def test_those_who_are_pinned_or_follow_versions_are_listed_with_their_users(studio):
    assert rows(studio.list_impacts("shot")) == []
    bend(studio).commit()
    impacts = list(studio.list_impacts("shot"))
    assert rows(impacts) == [
        (1, "extra", True),
        (1, "by revision", True),
        (1, "by version", True),
        (1, "early", False),
        (1, "latest", True),
        (1, "masked", False),
        (2, "hero", True),
        (2, "reel", True),
        (3, "cast", True),
        (4, "one", True),
    ]
    found = {each.data_block.name: each for each in impacts}
    assert [r.version for r in found["by version"].references] == [1]
    assert found["reel"].references == ()
    assert found["by version"].motion.frames == ((111, 129),)
    assert found["by revision"].motion.frames == ((6, 14),)
    scene = found["one"].motion
    assert (scene.farthest_target, scene.distance.value, scene.degrees.value) == (
        "hero:hand",
        near(2**0.5),
        near(90),
    )
    assert not any(each.problems for each in impacts)
    assert rows(studio.list_impacts("shot", page_size=3)) == rows(impacts)
    assert not any(each.moves for each in studio.list_impacts("shot", range=(0, 5)))
    assert not any(
        each.moves
        for each in studio.list_impacts("shot", distance_tolerance=2, degrees_tolerance=91)
    )


@pytest.mark.parametrize("longer_arm", [False, True])
def test_the_prediction_is_what_a_diff_shows_after_the_update(studio, longer_arm):
    with bend(studio) as edit:
        edit.set_keys("shot", ROOT_X, 5, 9, layer="Base")
        if longer_arm:
            root, elbow, hand = studio.list_joints("arm")
            edit.update_skeleton(
                "arm", joints=[root, elbow, dataclasses.replace(hand, location=(0, 3, 0))]
            )
    before = edit.result.revision
    impacts = list(studio.list_impacts("shot"))
    with studio.edit() as edit:
        edit.publish("shot")
        edit.update_links("shot", all_libraries=True)
        edit.update_links("arm", user="latest")
    assert len(impacts) == 10
    for impact in impacts:
        diff = studio.diff(Reference("", revision=before), impact.data_block.id, without_parts=True)
        assert impact.motion == diff.motion, impact.data_block.name
    assert studio.diff(Reference("", revision=before), "frozen reel").targets == ()
    assert rows(studio.list_impacts("shot")) == []


def test_a_draft_also_moves_those_who_follow_the_head(studio):
    before, draft = studio.revision(), move_root(studio, 10, 13)
    found = {each.data_block.name: each for each in studio.list_impacts("shot", draft=draft)}
    assert len(found) == 11
    assert found["head"].references[0].follows_head
    assert found["head"].motion.distance == found["early"].motion.distance == Peak(3, 10)
    draft.commit()
    assert studio.diff(Reference("", revision=before), "head").motion == found["head"].motion


def test_going_back_to_a_version_concerns_only_those_who_left_it(studio):
    with bend(studio) as edit:
        edit.publish("shot")
    assert [name for depth, name, _ in rows(studio.list_impacts(FIRST)) if depth == 1] == ["latest"]


def test_a_clip_with_pins_of_its_own_is_not_taken_for_changed(studio):
    with studio.edit() as edit:
        edit.publish("by revision")
        edit.create_object("double", animation=Reference("by revision", version=1))
    assert rows(studio.list_impacts("by revision")) == []


def test_channels_that_would_bind_to_nothing_and_a_lost_slot_are_problems(client):
    create_arm(client)
    with client.edit() as edit:
        edit.publish("shot")
        stump = edit.create_skeleton("stump", [pegbar.Joint("root")])
        edit.create_object("short", skeleton=stump, animation=FIRST)
    (impact,) = client.list_impacts("shot", draft=bend(client))
    (problem,) = impact.problems
    assert 'has none called "elbow"' in problem
    assert (impact.moves, impact.motion.target_count) == (False, 0)

    with client.edit() as edit:
        edit.create_slot("shot", "Other")
        edit.delete_slot("shot", "Arm")
    (impact,) = client.list_impacts("shot")
    assert (impact.moves, impact.motion) == (True, None)
    assert "slot" in impact.problems[0]


def test_overrides_and_skeletons_have_impacts_too(client):
    made = create_arm(client)
    with client.edit() as edit:
        edit.create_override(Reference("shot", revision=made), "mine")
        edit.create_object("statue", skeleton=Reference("arm", revision=made))
    move_root(client, 10, 13).commit()
    assert [(i.data_block.name, i.motion.distance) for i in client.list_impacts("shot")] == [
        ("mine", Peak(3, 10))
    ]
    root, *others = client.list_joints("arm")
    with client.edit() as edit:
        edit.update_skeleton("arm", joints=[dataclasses.replace(root, location=(0, 2, 0)), *others])
    moved = {
        each.data_block.name: each.motion.distance.value for each in client.list_impacts("arm")
    }
    assert moved["statue"] == 2


def test_pages_have_fifty_by_default(server, client):
    made = create_arm(client)
    with move_root(client, 10, 13) as edit:
        for number in range(60):
            edit.create_object(f"extra {number:02}", animation=Reference("shot", revision=made))
    page = Api(server.address)("ListImpacts", "candidate { data_block: 'shot' }")
    assert (len(page.impacts), page.total_count) == (50, 60)
    assert rows(client.list_impacts("shot")) == [(1, f"extra {n:02}", True) for n in range(60)]


def test_bad_input_is_refused_by_name(studio):
    for error, words, candidate, options in [
        (pegbar.NotFoundError, "shoot", "shoot", {}),
        (pegbar.NotFoundError, "no version 7", Reference("shot", version=7), {}),
        (pegbar.InvalidValueError, "a draft lies over the head", FIRST, {"draft": bend(studio)}),
        (pegbar.InvalidValueError, "step", "shot", {"step": -1}),
        (pegbar.InvalidValueError, "page", "shot", {"page_size": -1}),
    ]:
        with pytest.raises(error, match=words):
            list(studio.list_impacts(candidate, **options))
