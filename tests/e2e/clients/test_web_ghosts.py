"""Streams of ghosts over gRPC-Web, which makes them of calls and a watch."""

import threading

import numpy as np
import pytest

import pegbar
from ghosts.arm import ROOT_X, bend, create_scene, move_root
from ghosts.test_python_client import (  # noqa: F401 - they run again here, with this file's client
    POSITIONS,
    assert_same,
    first,
    test_a_locked_frame_stays_goes_stale_and_refreshes_to_the_head,
    test_a_series_locks_at_the_set_on_show_and_keeps_that_over_a_restart,
    test_a_stream_follows_saved_settings_until_it_is_locked,
    test_every_call_for_poses_takes_subtrees,
    test_series_drafts_stay_until_they_are_replaced_or_their_series_goes,
    xs,
)
from harness import PATIENCE
from pegbar import GhostSeries, GhostSettings
from sharing.slide import create_slide, until

pytestmark = pytest.mark.usefixtures("first")


@pytest.fixture
def client(server):
    with pegbar.Client(f"http://{server.http_address}", "tester", timeout=PATIENCE) as web:
        yield web


@pytest.fixture
def ben(server):
    """On gRPC."""
    with pegbar.Client(server.address, "ben", timeout=PATIENCE) as native:
        yield native


@pytest.fixture(params=["client", "ben"], ids=["web", "grpc"])
def either(request):
    return request.getfixturevalue(request.param)


def test_each_set_is_what_a_call_gives(client, ben):
    settings = GhostSettings(GhostSeries(before=3, after=3), values="all")
    with client.stream_ghosts("shot", 18, settings) as stream:
        assert_same(stream.next(PATIENCE), ben.ghosts("shot", 18, settings))
        stream.move(19)
        assert_same(stream.next(PATIENCE), ben.ghosts("shot", 19, settings))
        for edit in (move_root(ben, 30, 0), bend(ben)):
            edit.commit()
            assert_same(stream.next(PATIENCE), ben.ghosts("shot", 19, settings))
        stream.change(subtrees="elbow", **POSITIONS)
        wanted = ben.ghosts("shot", 19, settings, subtrees="elbow", **POSITIONS)
        assert_same(stream.next(PATIENCE), wanted)


def test_only_a_commit_that_changes_the_ghosts_brings_a_set(either, ben):
    create_scene(ben)
    with either.stream_ghosts("hero", 0, GhostSeries(frames=10), **POSITIONS) as stream:
        stream.next(PATIENCE)
        create_slide(ben)
        move_root(ben, 40, 0).commit()
        assert stream.next(0.2) is None
        revision = move_root(ben, 10, 7).commit().revision
        ghosts = stream.next(PATIENCE)
        assert (ghosts.revision, xs(ghosts)) == (revision, [7])


def test_a_slow_reader_skips_to_the_latest(either):
    with either.stream_ghosts("shot", 0, before=0, after=1, **POSITIONS) as stream:
        stream.next(PATIENCE)
        for playhead in range(1, 30):
            stream.move(playhead)
        assert xs(stream.next(PATIENCE)) == [30]


def test_the_subject_is_followed_through_a_rename_until_it_is_deleted(either, ben):
    with ben.edit() as edit:
        edit.create_object("shot")  # The Animation goes first.
    with either.stream_ghosts("shot", 0, before=0, after=1, **POSITIONS) as stream:
        stream.next(PATIENCE)
        with ben.edit() as edit:
            edit.update_data_block("animation/shot", name="take")
        stream.change(after=2)
        assert xs(until(stream, lambda ghosts: len(ghosts) == 2)) == [1, 2]
        with ben.edit() as edit:
            edit.delete_data_block("take")
        with pytest.raises(pegbar.NotFoundError, match='"shot" has been deleted'):
            until(stream, lambda ghosts: False)


def test_a_draft_never_shows_twice(either):
    with either.stream_ghosts("shot", 0, GhostSeries(frames=1), **POSITIONS) as stream:
        for x in (2, 4, 8, 16, 32, 64):
            double = either.edit()
            double.scale_keys("shot", ROOT_X, value_factor=2)
            stream.preview(double)
            until(stream, lambda ghosts, x=x: xs(ghosts) == [x])
            # Sets are asked for all through the commit.
            committer = threading.Thread(target=double.commit)
            committer.start()
            while True:
                is_last = not committer.is_alive()
                stream.move(0)
                assert xs(stream.next(PATIENCE)) == [x]
                if is_last:
                    break


def test_a_draft_follows_what_only_it_uses_and_ends_the_stream_if_it_fails(either, ben):
    create_slide(ben)
    with ben.edit() as edit:
        edit.create_object("box")
    draft = either.edit()
    draft.assign("box", "slide")
    with either.stream_ghosts("box", 0, GhostSeries(frames=5), draft=draft, **POSITIONS) as stream:
        assert xs(stream.next(PATIENCE), "box") == [5]
        with ben.edit() as edit:
            edit.scale_keys("slide", value_factor=3)
        assert xs(stream.next(PATIENCE), "box") == [15]
        with ben.edit() as edit:
            edit.delete_data_block("slide")
        with pytest.raises(pegbar.NotFoundError, match="slide"):
            stream.next(PATIENCE)


def test_a_colleagues_drag_shows_as_it_happens(client, ben):
    series = GhostSeries(frames=10, shared_draft=pegbar.SharedDraft("ben"))
    with client.stream_ghosts("shot", 0, series, **POSITIONS) as stream:
        assert "shares no draft" in stream.next(PATIENCE).series_states[0].problem
        with ben.presence("shot") as presence:
            for x in (1, 2):
                presence.preview(move_root(ben, 10, x))
                assert xs(stream.next(PATIENCE)) == [x]
        assert len(stream.next(PATIENCE)) == 0


def test_a_set_of_several_pages_is_whole(client, ben):
    joints = [pegbar.Joint(f"j{n}", 0, (0, n, 0)) for n in range(1, 100)]
    with ben.edit() as edit:
        crowd = edit.create_skeleton("crowd", [pegbar.Joint("root"), *joints])
        edit.create_object("hero", skeleton=crowd, animation="shot")
    with client.stream_ghosts("hero", 20, before=500, after=500, step=0.01) as stream:
        ghosts = stream.next(PATIENCE)
    assert ghosts.values.nbytes > 4 << 20
    wanted = ben.ghosts("hero", 20, before=500, after=500, step=0.01)
    np.testing.assert_array_equal(ghosts.values, wanted.values)


def test_closing_the_client_ends_its_streams_and_their_threads(client):
    before = set(threading.enumerate())
    streams = client.stream_ghosts("shot", 0), client.stream_playback("shot", poses_per_second=1)
    for stream in streams:
        stream.next(PATIENCE)
    started = set(threading.enumerate()) - before
    client.close()
    for stream in streams:
        with pytest.raises(pegbar.CancelledError):
            until(stream, lambda item: False)
    for thread in started:
        thread.join(PATIENCE)
    assert started
    assert not any(thread.is_alive() for thread in started)
