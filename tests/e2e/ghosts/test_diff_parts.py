"""Which parts a diff lists, and whom it credits."""

import numpy as np
import pytest

import pegbar
from ghosts.arm import ELBOW, MOOD, ROOT_X, bend, create_arm, create_scene, move_root
from ghosts.reviewing import commit, runs
from layers.scenes import X, create_source, create_stage
from pegbar import DiffSide, Reference, Selector


def since(client, revision, name="shot"):
    return client.diff(Reference(name, revision=revision), name)


def rows(diff):
    return [(part.kind, part.part, part.name, *part.authors) for part in diff.parts]


def fields(diff):
    return [(f.field, f.before, f.after) for part in diff.parts for f in part.fields]


def test_each_kind_of_part_is_listed_as_it_comes_changes_and_goes(server, client):
    first = create_arm(client)

    def create(edit):
        edit.create_slot("shot", "Prop")
        edit.create_layer("shot", "Top")
        edit.set_keys("shot", X, [0, 5], [0, 1], layer="Top", slot="Prop")
        edit.set_keys("shot", ELBOW + "[0]", [3, 8], [0, 1], layer="Base", slot="Arm")
        edit.create_strip("shot", "Base", "extra", start=50, end=60)
        edit.create_channel_set("shot", "arm", Selector(subtrees="elbow"))
        edit.create_named_range("shot", "start", (0, 10))
        edit.create_event("shot", "step", 5)

    def update(edit):
        edit.update_animation("shot", rate="30000/1001")
        edit.update_slot("shot", "Prop", label="Cup")
        edit.update_layer("shot", "Top", influence=0.5, mix_mode="add")
        edit.update_strip("shot", "extra", end=70)
        edit.update_channels("shot", ELBOW, extrapolation="linear")
        edit.update_channel_set("shot", "arm", channels=Selector(subtrees="hand"))
        edit.update_named_range("shot", "start", range=(0, 12))
        edit.update_event("shot", "step", frame=6)

    made = commit(server, "ben", create)
    parts = [
        ("slot", "Prop"),
        ("layer", "Top"),
        ("strip", "extra"),
        ("channel", ELBOW + "[0]"),
        ("channel_set", "arm"),
        ("named_range", "start"),
        ("event", "step"),
    ]
    created = since(client, first)
    assert rows(created) == [("created", *part, "ben") for part in parts]
    channel = created.parts[3]
    assert (channel.layer, channel.slot, channel.keys_added, channel.key_frames) == (
        "Base",
        "Arm",
        2,
        ((3, 8),),
    )
    backwards = client.diff("shot", Reference("shot", revision=first))
    assert rows(backwards) == [("deleted", *part, "ben") for part in parts]

    commit(server, "cleo", update)
    updated = since(client, made)
    parts[:1] = [("settings", ""), ("slot", "Cup")]
    assert rows(updated) == [("updated", *part, "cleo") for part in parts]
    assert fields(updated) == [
        ("animation.rate", "10", "30000/1001"),
        ("label", '"Prop"', '"Cup"'),
        ("mix_mode", "replace", "add"),
        ("influence", "1", "0.5"),
        ("end", "60", "70"),
        ("extrapolation", "constant", "linear"),
        ("channels.subtrees", '"elbow"', '"hand"'),
        ("range", "0 to 10", "0 to 12"),
        ("frame", "5", "6"),
    ]
    assert updated.parts[2].description == (
        'layer "Top" of animation "shot": mix_mode from replace to add; influence from 1 to 0.5'
    )

    gone = commit(server, "dan", lambda edit: edit.delete_layer("shot", "Top"))
    assert rows(since(client, gone - 1)) == [("deleted", "layer", "Top", "dan")]


def test_only_the_layer_that_was_moved_has_another_position(server, client):
    create_arm(client)
    first = commit(server, "ana", *(lambda e, n=n: e.create_layer("shot", n) for n in "AB"))
    commit(server, "ben", lambda edit: edit.move_layer("shot", "B", 0))
    commit(server, "cleo", lambda edit: edit.create_layer("shot", "C", position=0))
    diff = since(client, first)
    assert rows(diff) == [("updated", "layer", "B", "ben"), ("created", "layer", "C", "cleo")]
    assert fields(diff) == [("position", "2", "1")]


def test_descriptions_say_where_a_channel_lies_and_give_names_for_ids(client):
    create_stage(client)
    with client.edit() as edit:
        edit.create_strip("clip", "Top", "play", source="ramp")
        edit.create_object("box", animation="ramp")
    first = edit.result.revision
    with client.edit() as edit:
        edit.set_keys("clip", pegbar.STRIP_INFLUENCE, 0, 1, strip="play")
        edit.assign("box", "clip")
    (part,) = since(client, first, "clip").parts
    assert part.description == (
        'channel "strip.influence" in layer "Top" of animation "clip", in strip "play": '
        "added, with 1 key"
    )
    assert fields(since(client, first, "box")) == [("assignment.animation", '"ramp"', '"clip"')]


def test_keys_are_counted_and_placed_as_a_plain_comparison_does(client):
    dice = np.random.default_rng(1)
    with client.edit() as edit:
        create_source(edit, "long", {})
        edit.set_samples("long", X, 0, dice.random(6000))

    def keys():
        found = client.get_keys("long", X)
        return dict(zip(found.frames.tolist(), found.values[:, 0].tolist()))

    for _ in range(6):
        first, old = client.revision(), keys()
        with client.edit() as edit:
            for start in dice.integers(0, 5000, 3).tolist():
                frames = start + np.arange(dice.choice([1, 9, 900])) * dice.choice([0.5, 1])
                edit.set_keys("long", X, frames, dice.random(len(frames)), interpolations="linear")
            start = int(dice.integers(0, 5000))
            edit.delete_keys("long", range=(start, start + int(dice.choice([1, 700]))))
        now = keys()
        (part,) = client.diff(Reference("long", revision=first), "long", without_motion=True).parts
        both = old.keys() & now.keys()
        changed = sum(old[frame] != now[frame] for frame in both)
        assert (part.keys_added, part.keys_removed, part.keys_changed) == (
            len(now) - len(both),
            len(old) - len(both),
            changed,
        )
        frames = sorted({*old, *now})
        found = runs(frames, [old.get(f) != now.get(f) for f in frames])
        assert part.key_frames[:63] == found[:63]
        assert (len(part.key_frames), part.key_frames[-1][1]) == (min(len(found), 64), found[-1][1])


def test_handles_that_follow_and_the_numbering_of_names_are_no_difference(client):
    create_arm(client)
    with client.edit() as edit:
        edit.update_keys("shot", ROOT_X, interpolation="bezier")
    first = edit.result.revision
    with client.edit() as edit:
        edit.set_keys("shot", ROOT_X, 20, 25)
        edit.delete_keys("shot", MOOD)
        edit.set_keys("shot", MOOD, 20, "glad")
        edit.set_keys("shot", MOOD, 0, "sad")
    assert [(p.name, p.keys_changed, p.key_frames) for p in since(client, first).parts] == [
        (MOOD, 1, ((0, 0),)),
        (ROOT_X, 1, ((20, 20),)),
    ]


def test_authors_are_those_whose_changes_last(server, client):
    first = create_arm(client)
    for author, frame in (("ben", 10), ("cleo", 30), ("dan", 40)):
        commit(server, author, lambda edit, frame=frame: edit.set_keys("shot", ROOT_X, frame, -1))
    commit(server, "eve", lambda edit: edit.update_layer("shot", "Base", protect=True))
    commit(server, "eve", lambda edit: edit.update_layer("shot", "Base", protect=False))
    weighed = commit(server, "finn", lambda edit: edit.update_layer("shot", "Base", influence=0.5))
    with pegbar.Client(server.address, "dan") as dan:
        undone = dan.undo().revision
        diff = since(client, first)
        assert rows(diff) == [
            ("updated", "layer", "Base", "finn"),
            ("updated", "channel", ROOT_X, "cleo", "ben"),
        ]
        assert [part.revision for part in diff.parts] == [weighed, first + 2]
        assert [entry.author for entry in diff.entries] == ["finn", "cleo", "ben"]
        assert [(p.authors, p.revision) for p in since(client, weighed).parts] == [
            (("dan",), undone)
        ]
        dan.redo()
    assert since(client, first).parts[1].authors == ("dan", "cleo", "ben")


def test_a_new_layer_is_credited_to_those_who_keyed_it_too(server, client):
    first = create_arm(client)
    commit(server, "ana", lambda edit: edit.create_layer("shot", "Fix"))
    commit(server, "ben", lambda edit: edit.set_keys("shot", ROOT_X, 10, 3, layer="Fix"))
    assert rows(since(client, first)) == [("created", "layer", "Fix", "ben", "ana")]


def test_versions_compare_with_each_other_and_the_head(server, client):
    create_arm(client)
    for author, x in (("ana", 10), ("ben", 15), ("cleo", 10)):
        commit(
            server,
            author,
            lambda e, x=x: e.set_keys("shot", ROOT_X, 10, x),
            lambda e: e.publish("shot"),
        )
    one, two, three = (Reference("shot", version=number) for number in (1, 2, 3))
    assert rows(client.diff(one, two)) == [("updated", "channel", ROOT_X, "ben")]
    assert rows(client.diff(two, three)) == [("updated", "channel", ROOT_X, "cleo")]
    assert rows(client.diff(one, three)) == []
    commit(server, "dan", lambda edit: edit.set_keys("shot", ROOT_X, 30, 0))
    diff = client.diff(Reference("", latest="published"), "shot")
    assert rows(diff) == [("updated", "channel", ROOT_X, "dan")]


def test_a_skeleton_pinned_with_a_source_is_the_same_in_a_version(client):
    create_arm(client)
    with client.edit() as edit:
        edit.publish("shot")
    with client.edit() as edit:
        edit.create_animation("edit", rate=10)
        edit.create_slot("edit", "Arm", skeleton="arm")
        edit.create_layer("edit", "Base")
        edit.create_strip("edit", "Base", source=Reference("shot", version=1))
    with client.edit() as edit:
        edit.publish("edit")
    assert rows(client.diff(Reference("edit", version=1), "edit")) == []


def test_a_draft_has_no_author_and_is_not_stored(client):
    first = create_arm(client)
    diff = client.diff("shot", DiffSide("shot", draft=bend(client)))
    assert rows(diff) == [("created", "layer", "Bend")]
    assert (diff.parts[0].keys_added, diff.entries, client.revision()) == (9, (), first)
    with client.edit() as edit:
        edit.publish("shot")
    sides = (DiffSide(Reference("shot", version=1), draft=move_root(client, 10, x)) for x in (3, 5))
    assert client.diff(*sides).motion.distance.value == 2


def test_two_animations_pair_their_parts_by_name(server, client):
    create_arm(client)
    bend(client).commit()
    commit(server, "ben", lambda edit: edit.duplicate("shot", "copy"))
    assert rows(client.diff("shot", "copy")) == []

    def rework(edit):
        edit.delete_layer("copy", "Bend")
        edit.create_layer("copy", "Bend", mix_mode="combine", influence=0.5)
        edit.copy_keys("shot", layer="Bend", to_animation="copy", to_layer="Bend")

    commit(server, "cleo", rework)
    commit(server, "dan", lambda edit: edit.set_keys("copy", ROOT_X, 5, 0, layer="Base"))
    diff = client.diff("shot", "copy")
    assert (diff.before.name, diff.after.name) == ("shot", "copy")
    assert rows(diff) == [
        ("updated", "layer", "Bend", "cleo"),
        ("updated", "channel", ROOT_X, "dan"),
    ]


def test_filing_and_publishing_are_no_difference(client):
    first = create_arm(client)
    with client.edit() as edit:
        edit.update_info("shot", catalogue="arms", tags=["good"])
        edit.update_data_block("shot", fake_user=True)
        edit.publish("shot")
    for before in ("shot", Reference("", revision=first), Reference("", version=1)):
        diff = client.diff(before, "shot")
        assert (diff.parts, diff.targets, diff.properties, diff.entries, diff.warnings) == ((),) * 5
        assert (diff.motion.range, diff.motion.frames, diff.motion.distance.value) == (
            (0, 40),
            (),
            0,
        )


def test_a_scene_shows_what_changed_beneath_it(server, client):
    create_arm(client)
    create_scene(client)
    first = commit(server, "ana", lambda edit: edit.create_object("cup"))
    joints = [*client.list_joints("arm"), pegbar.Joint("finger", 2)]
    commit(server, "ben", lambda edit: edit.set_keys("shot", ROOT_X, 10, 0))
    commit(server, "cleo", lambda edit: edit.update_skeleton("arm", joints=joints))
    commit(
        server, "dan", lambda e: e.update_data_block("prop", properties={"location": (7, 1.5, 0)})
    )
    commit(server, "eve", lambda e: e.update_collection("cast", objects=["hero", "prop", "cup"]))
    diff = since(client, first, "one")
    assert {part.data_block.name: part.authors for part in diff.parts} == {
        "shot": ("ben",),
        "arm": ("cleo",),
        "prop": ("dan",),
        "cast": ("eve",),
    }
    assert sorted(fields(diff)) == [
        ("collection.objects", '"hero", "prop"', '"hero", "prop", "cup"'),
        ("properties.location", "7, 0, 0", "7, 1.5, 0"),
        ("skeleton.joints", "3 joints", '4 joints with "finger"'),
    ]
    assert {t.target for t in diff.targets if t.kind == "created"} == {"hero:finger", "cup"}


def test_of_a_long_list_only_what_came_or_went_is_shown(client):
    names = [f"extra {number}" for number in range(60)]
    with client.edit() as edit:
        edit.create_collection("crowd", [edit.create_object(name) for name in names][1:])
    with client.edit() as edit:
        edit.update_collection("crowd", objects=names)
    assert fields(since(client, 1, "crowd")) == [
        ("collection.objects", "a list of 59", 'a list of 60 with "extra 0"')
    ]


def test_linked_sources_count_unless_they_are_pinned(client):
    create_stage(client)
    with client.edit() as edit:
        edit.create_library("clips")
    clips = client.in_library("clips")
    with clips.edit() as edit:
        create_source(edit, "slide", {X: {0: 0, 10: 10}})
        edit.publish("slide")
    with client.edit() as edit:
        edit.create_layer("ramp", "Link", mix_mode="add")
        edit.create_strip("ramp", "Link", "link", source="slide")
        edit.create_strip("clip", "Top", "play", source="ramp")
    linked = edit.result.revision
    with clips.edit() as edit:
        edit.set_keys("slide", X, 10, 13)
        edit.publish("slide")
    diff = since(client, linked, "clip")
    assert [(p.data_block.library, p.data_block.name, p.name) for p in diff.parts] == [
        ("clips", "slide", X)
    ]
    assert diff.motion.distance == pegbar.review.Peak(3, 10)

    def pin(**when):
        with client.edit() as edit:
            edit.update_strip("ramp", "link", source=Reference("slide", **when))
        return edit.result.revision

    pinned = pin(version=1)
    pin(latest="published")
    assert fields(since(client, pinned, "clip")) == [
        ("animation.source", '"slide" at version 1', '"slide" at its latest version (2)')
    ]

    # A version holds its pins as frozen states.
    pin(revision=linked)
    with client.edit() as edit:
        edit.publish("clip")
    assert client.diff(Reference("", version=1), "clip").parts == ()
    pin(revision=pinned)
    assert fields(client.diff(Reference("", version=1), "clip")) == [
        ("animation.source", '"slide" at version 1', f'"slide" at revision {pinned}')
    ]

    with client.edit() as edit:
        edit.update_strip("ramp", "link", source="slide")
    with client.edit() as edit:
        edit.detach_library("clips")
    diff = since(client, edit.result.revision - 1, "clip")
    assert diff.parts == ()
    assert diff.motion.distance.value == 13
    assert '"slide" of library "clips" is missing' in diff.warnings[0]


@pytest.mark.parametrize("again", [False, True])
def test_a_name_means_what_it_meant_at_the_revision_if_it_is_gone(client, again):
    with client.edit() as edit:
        create_source(edit, "take", {X: {0: 1}})
    with client.edit() as edit:
        edit.delete_data_block("take")
        create_source(edit, "take" if again else "other", {X: {0: 3}})
    diff = client.diff(Reference("take", revision=1), "take" if again else "other")
    assert diff.before.id != diff.after.id
    assert diff.motion.distance.value == 2
