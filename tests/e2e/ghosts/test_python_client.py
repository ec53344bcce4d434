"""What the Python client itself does for ghosts, trails, shutters and reviews."""

import dataclasses
import math

import numpy as np
import pytest

import pegbar
from ghosts.arm import ELBOW, MOOD, ROOT_X, bend, create_arm, create_scene, move_root
from harness import PATIENCE
from pegbar import GhostOffset, GhostSeries, GhostSettings, Reference
from pegbar.grpc_transport import GrpcTransport

POSITIONS = {"format": "world_positions"}


@pytest.fixture
def first(client):
    return create_arm(client)


class Recorder(GrpcTransport):
    """Keeps the replies of unary calls, and those of two-way streams."""

    def __init__(self, server):
        super().__init__(server.address, use_proxy=False)
        self.replies = []

    def call(self, method, request, metadata, timeout):
        self.replies.append(super().call(method, request, metadata, timeout))
        return self.replies[-1]

    def converse(self, method, requests, metadata):
        call, kept = super().converse(method, requests, metadata), self.replies

        class Replies:
            cancel = call.cancel

            def __iter__(self):
                for reply in call:
                    kept.append(reply)
                    yield reply

        return Replies()


@pytest.fixture
def recorded(server):
    """A client, and the list of the replies that it gets."""
    transport = Recorder(server)
    with pegbar.Client(author="tester", transport=transport) as client:
        yield client, transport.replies


def xs(poses, target="root"):
    return poses[target][:, 0].astype(float).round(4).tolist()


def assert_same(ghosts, wanted):
    for field in dataclasses.fields(ghosts):
        ours, theirs = getattr(ghosts, field.name), getattr(wanted, field.name)
        if isinstance(ours, np.ndarray):
            np.testing.assert_array_equal(ours, theirs, field.name)
            assert not ours.flags.writeable, field.name
        elif field.name == "properties":
            assert_same(ours, theirs)
        else:
            assert ours == theirs, field.name


def test_each_ghost_has_its_series_side_weight_offsets_and_values(client, first):
    bend(client).commit()
    then = Reference("", revision=first)
    series = [
        GhostSeries("near", before=2, after=1, step=5, offset=GhostOffset(screen=(0.25, 0))),
        GhostSeries("then", relative_frames=0, compare_with=then, offset=GhostOffset((0, 0, 3))),
    ]
    ghosts = client.ghosts("shot", 20, GhostSettings(series, values="all"), targets="hand")
    assert (ghosts.frames.tolist(), ghosts.series.tolist()) == ([10, 15, 20, 25], [0, 0, 1, 0])
    assert ghosts.sides.tolist() == ["before", "before", "at_playhead", "after"]
    assert ghosts.weights.tolist() == [0.5, 1, 1, 1]
    assert ghosts.screen_offsets[:, 0].tolist() == [0.25, 0.25, 0, 0.25]
    states = [(each.name, each.revision, each.problem) for each in ghosts.series_states]
    assert states == [("near", None, ""), ("then", first, "")]

    old = ghosts.of_series("then")
    assert_same(old, ghosts.of_series(1))
    assert old.matrices()[0, 0, :, 3].tolist() == [20, 2, 0, 1]
    assert old.placed().matrices()[0, 0, :, 3].tolist() == [20, 2, 3, 1]
    assert_same(old.placed().placed(), old.placed())

    whole = client.ghosts("shot", 20, GhostSettings(series, values="all"), **POSITIONS)
    assert whole.placed()["root"][2].tolist() == [20, 0, 3]
    assert whole.properties.names(MOOD) == ["calm", "calm", "glad", "glad"]
    assert whole.of_series("near").properties[ELBOW][1, 2] == pytest.approx(math.pi / 4)
    assert whole.series_states[1].missing_properties == (ELBOW,)


def test_a_plain_call_brings_discrete_values_and_none_leaves_them_out(client, first):
    assert client.ghosts("shot", 20, before=1, after=1).properties.names(MOOD) == ["calm", "glad"]
    bare = client.ghosts("shot", 20, GhostSettings(GhostSeries(before=1), values="none"))
    assert (bare.properties.targets, bare.properties.values.shape) == ((), (1, 0))


def test_a_series_draft_shows_there_alone_and_a_version_may_be_named(client, first):
    with client.edit() as edit:
        edit.publish("shot", "blocking")
    move_root(client, 10, 11).commit()
    series = [
        GhostSeries(name, frames=10, compare_with=state)
        for name, state in [("a", None), ("b", None), ("c", Reference("", version="blocking"))]
    ]
    drafts = {"a": None, "b": move_root(client, 10, 12)}
    ghosts = client.ghosts("shot", 0, series, series_drafts=drafts, **POSITIONS)
    assert (xs(ghosts), ghosts.series_states[2].version) == ([11, 12, 10], 1)


def test_mistakes_are_named(client, first):
    ghosts = client.ghosts("shot", 5, GhostSeries("near", before=1), format="local_transforms")
    named = GhostSeries(before=1, compare_with=Reference("", version="final"))
    for call, error, words in [
        (lambda: client.ghosts("shot", 5, "x", before=1), ValueError, "before in a GhostSeries"),
        (lambda: client.ghosts("shot", 5, GhostSeries(key_types="big")), ValueError, "extreme"),
        (lambda: client.ghosts("shot", 5, GhostSettings(values="some")), ValueError, "discrete"),
        (lambda: client.ghosts("shot", 5, named), LookupError, "no versions"),
        (lambda: ghosts.of_series("far"), LookupError, 'there are "near"'),
        (lambda: ghosts.of_series(1), LookupError, "position 1"),
        (ghosts.placed, ValueError, "local_transforms"),
        (lambda: client.trails("shot", "hand")["root"], LookupError, "root"),
        (lambda: client.sample_shutter("shot", 0, pegbar.Shutter(shape="x")), ValueError, "box"),
    ]:
        with pytest.raises(error, match=words) as caught:
            call()
        assert isinstance(caught.value, pegbar.PegbarError)


def test_saved_settings_come_back_equal(client, first):
    around = GhostSeries("a", 1, 2, (0, 9), 2, on_multiples=True, frames=[0.1], relative_frames=[0])
    saved = GhostSettings(
        [
            around,
            GhostSeries(keys_only=True, key_types="extreme", view=pegbar.View(), locked_revision=0),
            GhostSeries(shared_draft=pegbar.SharedDraft("ben", "p"), without_draft=True),
            GhostSeries(view=pegbar.View("Base", "Bend"), offset=GhostOffset((0.1, 0, 0), (0, 1))),
            GhostSeries(compare_with=Reference("", revision=first)),
        ],
        name="all",
        subtrees="hero",
        spread=pegbar.GhostSpread(screen=(1, 0), automatic=True),
        values="none",
    )
    create_scene(client, ghosts=saved)
    assert client.get_data_block("one").ghosts == (saved,)
    with client.edit() as edit:
        edit.update_scene("one", range=(0, 9))
        edit.publish("one", "layout")
    assert client.get_data_block("one").ghosts == (saved,)

    old = GhostSeries(after=1, compare_with=Reference("", version="layout"))
    with client.edit() as edit:
        edit.update_scene("one", ghosts=[GhostSettings(old, name="old")])
    assert client.ghosts("one", 3, "old").series_states[0].version == 1
    with client.edit() as edit:
        edit.update_scene("one", ghosts=())
    assert client.get_data_block("one").ghosts == ()


def test_a_stream_makes_whole_sets_from_what_changed(client, first, recorded):
    watcher, replies = recorded
    settings = GhostSettings(GhostSeries(before=3, after=3), values="all")
    with watcher.stream_ghosts("shot", 18, settings) as stream:
        assert_same(stream.next(PATIENCE), client.ghosts("shot", 18, settings))
        stream.move(19)
        assert_same(stream.next(PATIENCE), client.ghosts("shot", 19, settings))
        assert sum(ghost.HasField("same_as") for ghost in replies[-1].set.ghosts) == 4
        # The first changes some poses, and the second also the layout of the values.
        for edit in (move_root(client, 30, 0), bend(client)):
            edit.commit()
            assert_same(stream.next(PATIENCE), client.ghosts("shot", 19, settings))
        for change in (
            {"settings": GhostSettings(GhostSeries())},
            {"settings": GhostSettings(settings.series, values="none")},
            {"settings": settings, "subtrees": "elbow", **POSITIONS},
        ):
            stream.change(**change)
            assert_same(stream.next(PATIENCE), client.ghosts("shot", 19, **change))


def test_a_locked_frame_stays_goes_stale_and_refreshes_to_the_head(client, first):
    with client.stream_ghosts("shot", 35, before=0, after=1, **POSITIONS) as stream:
        stream.next(PATIENCE)
        stream.lock(frame=10)
        locked = stream.next(PATIENCE)
        assert (xs(locked), locked.series_states[1].name) == ([10, 36], "frame 10")
        move_root(client, 10, 1).commit()
        stale = stream.next(PATIENCE)
        assert (xs(stale), stale.stale.tolist()) == ([10, 36], [True, False])
        move_root(client, 10, 2).commit()  # Changes nothing in the set.
        stream.refresh(frame=10)
        fresh = stream.next(PATIENCE)
        assert (xs(fresh), fresh.stale.any()) == ([2, 36], False)
        stream.change(after=2)
        assert xs(stream.next(PATIENCE)) == [2, 36, 37]
        stream.unlock()
        assert xs(stream.next(PATIENCE)) == [36, 37]
        assert stream.settings == GhostSettings(GhostSeries(after=2))


def test_a_series_locks_at_the_set_on_show_and_keeps_that_over_a_restart(server, client, first):
    series = [GhostSeries("a", frames=10), GhostSeries("b", frames=10)]
    with client.stream_ghosts("shot", 0, series, **POSITIONS) as stream:
        stream.next(PATIENCE)
        move_root(client, 10, 1).commit()
        stream.lock("a")
        locked = stream.next(PATIENCE)
        assert (xs(locked), locked.series_states[0].revision) == ([10, 1], first)
        server.stop()
        server.start()
        assert_same(stream.next(PATIENCE), locked)
        stream.lock()
        assert [each.revision for each in stream.next(PATIENCE).series_states] == [first, first + 1]
        stream.unlock(0)
        assert xs(stream.next(PATIENCE)) == [1, 1]


def test_a_mistaken_lock_leaves_the_stream_as_it_was(client, first):
    series = [GhostSeries("a", after=1), GhostSeries("b", shared_draft=pegbar.SharedDraft("ben"))]
    with client.stream_ghosts("shot", 0, series) as stream:
        for call, words in [
            (lambda: stream.lock("c"), 'no series "c"'),
            (lambda: stream.lock("b"), "shared draft"),
            (lambda: stream.lock("a", frame=1), "either"),
            (lambda: stream.refresh("a"), "not locked"),
            (lambda: stream.unlock(frame=3), "frame 3"),
        ]:
            with pytest.raises(pegbar.PegbarError, match=words):
                call()
        assert stream.settings == GhostSettings(series)
        stream.lock()
        assert [each.locked_revision for each in stream.settings.series] == [first, None]


def test_series_drafts_stay_until_they_are_replaced_or_their_series_goes(client, first):
    a, b = GhostSeries("a", frames=10), GhostSeries("b", frames=10)
    drafts = {"b": move_root(client, 10, 1)}
    with client.stream_ghosts("shot", 0, [a, b], series_drafts=drafts, **POSITIONS) as stream:
        assert xs(stream.next(PATIENCE)) == [10, 1]
        for change, wanted in [
            ({"settings": [b, a]}, [1, 10]),
            ({"series_drafts": {"a": move_root(client, 10, 2)}}, [10, 2]),
            ({"settings": b}, [10]),
        ]:
            stream.change(**change)
            assert xs(stream.next(PATIENCE)) == wanted


def test_a_stream_follows_saved_settings_until_it_is_locked(client, first):
    def save(after):
        with client.edit() as edit:
            edit.update_scene("one", ghosts=GhostSettings(GhostSeries(after=after), name="mine"))

    create_scene(client)
    save(1)
    with client.stream_ghosts("one", 0, "mine") as stream:
        assert (len(stream.next(PATIENCE)), stream.settings) == (1, "mine")
        save(2)
        assert len(stream.next(PATIENCE)) == 2
        stream.lock(frame=9)
        save(3)
        assert stream.next(PATIENCE).frames.tolist() == [1, 2, 9]


def test_every_call_for_poses_takes_subtrees(client, first):
    part = {"subtrees": "elbow"}
    with (
        client.stream_poses("shot", 0, **part) as poses,
        client.stream_ghosts("shot", 0, **part) as ghosts,
        client.stream_playback("shot", "shot", **part) as playback,
    ):
        results = [poses, ghosts.next(PATIENCE), playback.pose_at(0)]
    results += [
        client.evaluate("shot", 0, **part),
        client.ghosts("shot", 0, **part),
        client.trails("shot", **part),
        client.sample_shutter("shot", 0, **part),
        client.evaluate_playback([pegbar.Cue("shot")], 0, **part),
    ]
    assert {each.layout.targets for each in results} == {("elbow", "hand")}


def test_the_pages_of_trails_and_samples_are_joined(first, recorded):
    client, replies = recorded
    trails = client.trails("shot", step=1 / 4096, tips=True)
    assert len(replies) > 1
    assert [each.target for each in trails] == ["root", "elbow", "hand"]
    hand = trails["hand"]
    assert (len(trails), trails.meters_per_unit, len(hand.speeds)) == (3, 1, 40 * 4096 + 1)
    np.testing.assert_allclose(hand.positions[:, 0], hand.frames, atol=1e-4)
    assert hand.key_positions.tolist() == [[x, 2.5, 0] for x in (0, 10, 20, 30, 40)]
    assert hand.key_types.tolist() == ["key", "key", "extreme", "key", "key"]
    assert (hand.own_keys.any(), trails["root"].own_keys.all()) == (False, True)

    replies.clear()
    times = np.linspace(1, 39, 150)
    samples = client.sample_shutter("shot", times, pegbar.Shutter(360, 90, "cosine", 256))
    assert len(replies) > 1
    assert samples.offsets.mean() == pytest.approx(0.25)
    wanted = times[:, np.newaxis] + samples.offsets
    np.testing.assert_allclose(samples.by_time()[:, :, 0, 0, 3], wanted, atol=1e-4)


def test_adjust_poses_sends_each_kind_of_change(client, first):
    quarter = (math.sqrt(0.5), 0, 0, math.sqrt(0.5))
    changes = [pegbar.TransformChange("elbow", turn=quarter, scale=(2, 2, 2))]
    with client.edit() as edit:
        edit.adjust_poses(
            "shot", [10, 30], changes, weights=[1, 0], offsets={ROOT_X: 5}, values={MOOD: "sad"}
        )
    np.testing.assert_allclose(
        client.evaluate("shot", [10, 30], **POSITIONS)["hand"], [(13, 1, 0), (30, 2, 0)], atol=1e-5
    )
    assert client.evaluate("shot", [10, 30], format="property_values").names(MOOD) == [
        "sad",
        "glad",
    ]


def test_a_diff_takes_addresses_references_and_sides(client, first):
    with client.edit() as edit:
        edit.publish("shot", "blocking")
    drafted = client.diff("", pegbar.DiffSide("shot", draft=bend(client)))
    revision = bend(client).commit().revision
    diff = client.diff(Reference("", version="blocking"), "shot")
    muted = client.diff(pegbar.DiffSide(mute="Bend"), "shot", without_parts=True)
    assert diff.targets == drafted.targets == muted.targets
    elbow, hand = diff.targets
    assert (elbow.target, elbow.changed_itself, hand.changed_itself) == ("elbow", True, False)
    assert (hand.frames, hand.distance.frame) == (((11, 29),), 20)
    assert (hand.distance.value, hand.degrees.value) == pytest.approx((math.sqrt(2), 90), abs=1e-3)
    (part,) = diff.parts
    assert (part.kind, part.part, part.name, part.authors) == (
        "created",
        "layer",
        "Bend",
        ("tester",),
    )
    assert [each.revision for each in diff.entries] == [part.revision] == [revision]
    assert (muted.parts, client.diff("", "shot", without_motion=True).motion) == ((), None)


def test_impacts_come_from_all_pages(client, first):
    create_scene(client, Reference("shot", revision=first))
    draft = bend(client)
    impacts = list(client.list_impacts("shot", draft=draft, page_size=1))
    assert [(each.data_block.name, each.depth, each.moves) for each in impacts] == [
        ("hero", 1, True),
        ("cast", 2, True),
        ("one", 3, True),
    ]
    assert impacts[0].references[0].revision == first
    assert impacts[0].motion.farthest_target == "hand"


def test_an_explanation_has_numbers_names_and_silences(client, first):
    bend(client).commit()
    why = client.explain("shot", MOOD, 25)
    layers = {step.layer_name: step for step in why.steps if not step.strip}
    assert (why.value, layers["Base"].result, layers["Base"].silence) == ("glad", "glad", "")
    assert (layers["Bend"].value, layers["Bend"].silence) == (None, "no_channel")
    why = client.explain("shot", ROOT_X, 25, mute="Bend")
    (strip,) = (step for step in why.steps if step.source_frame is not None)
    assert (why.rest, why.value, strip.key_frames, strip.author) == (
        (0,),
        (25,),
        (20, 30),
        "tester",
    )
