"""Explanations of small stacks, whose steps can be worked out by hand."""

import math

import pytest

import pegbar
from ghosts.arm import ELBOW, MOOD, ROOT_X, bend, create_arm, create_scene
from ghosts.reviewing import commit, near
from layers.scenes import X, Y, add_layer, change, create_clip, create_source, create_stage
from pegbar import MaskEntry, Reference, Selector


def outline(why):
    """Each step's name, silence and result."""
    return [
        ("  " * s.depth + (f"({s.strip_name})" if s.strip else s.layer_name), s.silence, *s.result)
        for s in why.steps
    ]


def named(why, name):
    (step,) = (s for s in why.steps if (s.strip_name if s.strip else s.layer_name) == name)
    return step


def test_each_layer_gives_its_weight_value_and_result(client):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", {X: 8}, influence=0.5)
        add_layer(edit, "Add", {X: 2}, mix_mode="add", mask=MaskEntry(Selector(X), 0.25))
        add_layer(edit, "Times", {X: 3}, mix_mode="multiply", influence=0.5)
        add_layer(edit, "Less", {X: 1}, mix_mode="subtract")
    why = client.explain("clip", X, 0)
    assert (why.rest, why.value) == ((0,), (8,))
    assert [
        (s.mix_mode, s.influence, s.mask, s.weight, *s.value, *s.result)
        for s in why.steps
        if not s.strip
    ] == [
        ("replace", 0.5, 1, 0.5, 8, 4),
        ("add", 1, 0.25, 0.25, 2, 4.5),
        ("multiply", 0.5, 1, 0.5, 3, 9),
        ("subtract", 1, 1, 1, 1, 8),
    ]
    assert client.explain("clip", "location", 0).value == (8, 0, 0)


@pytest.mark.parametrize(
    ("settings", "frame", "source_frame", "repeat", "held"),
    [
        ({"start": 20, "speed": 2}, 23, 6, 0, False),
        ({"start": 20, "repeat": 3}, 44, 4, 2, False),
        ({"start": 20, "repeat": 3}, 50, 10, 2, False),
        ({"start": 20, "reverse": True}, 23, 7, 0, False),
        ({"start": 20, "hold": "forward"}, 99, 10, 0, True),
        ({"start": 20, "hold": "both"}, 3, 0, 0, True),
    ],
)
def test_a_strip_gives_its_source_frame(client, settings, frame, source_frame, repeat, held):
    create_stage(client)
    change(client, "create_strip", "Top", "play", source="ramp", **settings)
    why = client.explain("clip", X, frame)
    strip, inner = named(why, "play"), why.steps[-1]
    assert (strip.frame, strip.source_frame, strip.repeat, strip.held) == (
        frame,
        source_frame,
        repeat,
        held,
    )
    assert (inner.animation.name, inner.depth, inner.frame) == ("ramp", 3, source_frame)
    assert inner.key_frames == ((0, 10) if 0 < source_frame < 10 else (source_frame,))
    assert strip.value == strip.result == why.value == near((source_frame,))


def test_source_frames_follow_rates_and_time_curves(client):
    with client.edit() as edit:
        create_source(edit, "fast", {X: {0: 0, 120: 120}}, rate=120)
        create_clip(edit)
        add_layer(edit, "Top")
        edit.create_strip("clip", "Top", "play", source="fast")
    assert named(client.explain("clip", X, 3), "play").source_frame == 15
    change(
        client,
        "set_keys",
        pegbar.STRIP_TIME,
        [0, 10],
        [20, 0],
        strip="play",
        interpolations="linear",
    )
    assert named(client.explain("clip", X, 3), "play").source_frame == near(70)


def test_strips_that_cross_fade_each_show_what_they_would_make_alone(client):
    create_stage(client)
    change(client, "create_strip", "Top", "old", source="ramp", start=0)
    change(client, "create_strip", "Top", "new", source="ramp", start=6)
    why = client.explain("clip", X, 7)
    old, new, top = (named(why, name) for name in ("old", "new", "Top"))
    assert (old.fade, old.result, new.fade, new.result) == (0.75, (7,), 0.25, (1,))
    assert (top.value, top.result, why.value) == (None, (5.5,), (5.5,))


def test_children_make_a_pose_of_their_own(client):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", {X: 10})
        add_layer(edit, "Group", mix_mode="add", influence=0.5)
        add_layer(edit, "A", {X: 2}, parent="Group")
        add_layer(edit, "B", {X: 4}, parent="Group", mix_mode="add")
        add_layer(edit, "C", {Y: 4}, parent="Group")

    def layers():
        return [row for row in outline(client.explain("clip", X, 0)) if "(" not in row[0]][1:]

    assert layers() == [("Group", "", 13), ("  A", "", 2), ("  B", "", 6), ("  C", "no_channel", 6)]
    change(client, "update_layer", "Group", child_mode="average")
    assert layers() == [("Group", "", 11), ("  A", "", 2), ("  B", "", 4), ("  C", "no_channel", 0)]
    assert "counts in the average" in named(client.explain("clip", X, 0), "C").reason
    change(client, "update_layer", "Group", child_mode="choice", chosen_child="B")
    assert layers()[:3] == [("Group", "", 12), ("  A", "not_chosen", 0), ("  B", "", 4)]
    change(client, "set_keys", pegbar.LAYER_CHOICE, [0, 5], ["A", "B"], layer="Group")
    assert layers()[:3] == [("Group", "", 11), ("  A", "", 2), ("  B", "not_chosen", 2)]


def play(edit, **settings):
    edit.create_strip("clip", "Top", "play", source="ramp", **{"start": 0, **settings})


def with_layer(**settings):
    def arrange(edit):
        play(edit)
        edit.update_layer("clip", "Top", **settings)

    return arrange


def keyed_off(edit):
    play(edit)
    edit.set_keys("clip", pegbar.LAYER_INFLUENCE, [5, 9], [0, 1], layer="Top")


def with_silent_child(edit):
    add_layer(edit, "Child", {X: 3}, parent="Top", mute=True)


def mapped_away(edit):
    play(edit, path_map={"location": pegbar.joint_path("other", "scale")})


@pytest.mark.parametrize(
    ("arrange", "view", "silence", "words"),
    [
        (
            lambda edit: edit.set_keys("clip", Y, 0, 1, layer="Top"),
            {},
            "no_channel",
            "nothing in the layer",
        ),
        (with_layer(mute=True), {}, "muted", "the layer is muted"),
        (lambda edit: play(edit, mute=True), {}, "muted", "the strip is muted"),
        (play, {"mute": "Top"}, "view", "your view"),
        (play, {"solo": "Base"}, "view", "your view"),
        (with_layer(influence=0), {}, "zero_influence", "layer's influence is 0"),
        (keyed_off, {}, "zero_influence", "keyed to 0"),
        (lambda edit: play(edit, influence=0), {}, "zero_influence", "strip's influence is 0"),
        (with_layer(mask=Selector(Y)), {}, "masked", "mask"),
        (lambda edit: play(edit, start=6), {}, "out_of_range", "frame 5"),
        (lambda edit: play(edit, start=5, fade_in=2), {}, "faded_out", "fade is 0"),
        (with_silent_child, {}, "nothing_plays", "nothing within the layer"),
        (mapped_away, {}, "unbound", "does not play: it is mapped to"),
    ],
)
def test_a_layer_that_gives_nothing_says_why(client, arrange, view, silence, words):
    create_stage(client)
    with client.edit() as edit:
        arrange(edit)
    why = client.explain("clip", X, 5, **view)
    top = named(why, "Top")
    assert (top.silence, top.value, top.result, why.value) == (silence, None, (-1,), (-1,))
    assert words in top.reason


def test_a_mask_that_passes_only_other_components_is_the_reason(client):
    create_stage(client)
    with client.edit() as edit:
        with_layer(mask=Selector(Y))(edit)
        add_layer(edit, "Keys", {X: 5}, mask=Selector(Y))
    why = client.explain("clip", "location", 5)
    assert (named(why, "Top").silence, named(why, "Keys").silence) == ("masked", "masked")


def test_a_rotation_is_followed_however_the_layers_write_it(client):
    create_arm(client)
    quaternion = pegbar.joint_path("elbow", "rotation_quaternion")
    with bend(client) as edit:
        edit.update_layer("shot", "Bend", mask=Selector(ELBOW))
    turned = named(client.explain("shot", quaternion, 20), "Bend")
    assert (turned.silence, turned.weight) == ("", 1)
    assert turned.result == near((math.sqrt(0.5), 0, 0, math.sqrt(0.5)))


def test_a_source_that_is_missing_is_the_reason(client):
    create_stage(client)
    with client.edit() as edit:
        edit.create_library("away")
    with client.in_library("away").edit() as edit:
        create_source(edit, "linked", {X: {0: 0, 10: 10}})
    change(client, "create_strip", "Top", "link", source="linked", start=0)
    with client.edit() as edit:
        edit.detach_library("away")
    top = named(client.explain("clip", X, 5), "Top")
    assert top.silence == "source_missing"
    assert '"linked" of library "away" is missing' in top.reason
    change(client, "create_strip", "Top", "later", source="ramp", start=20)
    silences = [named(client.explain("clip", X, frame), "Top").silence for frame in (5, 15, 25)]
    assert silences == ["source_missing", "out_of_range", ""]


def test_names_objects_and_what_nothing_keys(client):
    create_arm(client)
    create_scene(client)
    mood = client.explain("shot", MOOD, 15)
    assert (mood.rest, mood.steps[0].value, mood.value) == ("", "calm", "calm")
    assert mood.steps[-1].key_frames == (0,)
    assert client.explain("one", f"hero:{ROOT_X}", 15).steps[0].result == (15,)
    prop = client.explain("one", "prop:location", 15)
    assert (prop.rest, prop.steps, prop.value) == ((7, 0, 0), (), (7, 0, 0))
    hand = client.explain("shot", pegbar.joint_path("hand", "location"), 15)
    assert outline(hand) == [("Base", "no_channel", 0, 1, 0)]
    with client.edit() as edit:
        edit.update_data_block("hero", properties={'["size"]': (3, 4)})
        edit.update_scene("one", rate=20)
    assert client.explain("hero", '["size"][1]', 0).value == (4,)
    assert client.explain("one", f"hero:{ROOT_X}", 15).steps[0].frame == 7.5


def test_an_additive_animation_warns_that_its_outcome_goes_onto_rest(client):
    with client.edit() as edit:
        create_source(edit, "nudge", {X: {0: 2}}, additive=True)
        edit.create_object("box", animation="nudge", properties={"location": (5, 0, 0)})
    why = client.explain("box", X, 0)
    assert (why.rest, why.steps[0].result, why.value) == ((0,), (2,), (7,))
    assert "additive" in why.warnings[0]


def test_authors_are_those_of_the_keys_around_the_frame_or_of_the_settings(server, client):
    first = create_arm(client)
    keyed = commit(server, "ben", lambda e: e.set_keys("shot", ROOT_X, 30, 31))
    weighed = commit(server, "cleo", lambda e: e.update_layer("shot", "Base", influence=0.5))
    commit(server, "dan", lambda e: e.update_layer("shot", "Base", influence=0.1))
    with pegbar.Client(server.address, "dan") as dan:
        dan.undo()

    def authors(frame, reader=client):
        return [(s.author, s.revision) for s in reader.explain("shot", ROOT_X, frame).steps]

    assert authors(15) == authors(20) == [("cleo", weighed), ("tester", first)]
    assert authors(25) == authors(35) == [("cleo", weighed), ("ben", keyed)]
    assert authors(25, client.at(first)) == [("tester", first)] * 2

    draft = client.edit()
    draft.set_keys("shot", ROOT_X, 10, 11)
    assert authors(15, client.at(draft=draft)) == [("cleo", weighed), ("", 0)]
    draft.update_layer("shot", "Base", influence=1)
    assert authors(25, client.at(draft=draft)) == [("", 0), ("ben", keyed)]

    off = commit(
        server, "eve", lambda e: e.set_keys("shot", pegbar.LAYER_INFLUENCE, 0, 0, layer="Base")
    )
    assert authors(15) == [("eve", off)]


def test_a_pinned_source_has_the_authors_that_it_had_then(server, client):
    create_stage(client)
    keyed = commit(server, "ben", lambda e: e.set_keys("ramp", X, 10, 20))
    commit(server, "cleo", lambda e: e.publish("ramp"))
    commit(server, "dan", lambda e: e.set_keys("ramp", X, 10, 30))
    change(client, "create_strip", "Top", "play", source=Reference("ramp", version=1))
    for source in (Reference("ramp", version=1), Reference("ramp", revision=keyed)):
        change(client, "update_strip", "play", source=source)
        last = client.explain("clip", X, 10).steps[-1]
        assert (last.value, last.author, last.revision) == ((20,), "ben", keyed)


def test_bad_input_is_refused_by_name(client):
    create_arm(client)
    create_scene(client)
    for error, words, subject, path, frame, view in [
        (pegbar.NotFoundError, "shoot", "shoot", ROOT_X, 0, {}),
        (pegbar.NotFoundError, "moood", "shot", '["moood"]', 0, {}),
        (pegbar.NotFoundError, "tail", "shot", pegbar.joint_path("tail", "location"), 0, {}),
        (pegbar.NotFoundError, "is a joint", "shot", "root", 0, {}),
        (pegbar.NotFoundError, "is a joint", "one", "hero:hand", 0, {}),
        (pegbar.NotFoundError, "no component 0", "shot", f"{MOOD}[0]", 0, {}),
        (pegbar.NotFoundError, "Bse", "shot", ROOT_X, 0, {"solo": "Bse"}),
        (pegbar.NotFoundError, "Leg", "shot", ROOT_X, 0, {"slot": "Leg"}),
        (pegbar.NotFoundError, "hero:", "one", ROOT_X, 0, {}),
        (pegbar.InvalidPathError, "path", "shot", "", 0, {}),
        (pegbar.InvalidPathError, "pose.bones", "shot", "pose.bones[", 0, {}),
        (pegbar.InvalidValueError, "the frame", "shot", ROOT_X, math.nan, {}),
    ]:
        with pytest.raises(error, match=words):
            client.explain(subject, path, frame, **view)
