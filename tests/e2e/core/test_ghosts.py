"""Ghosts, asked for once and followed."""

import threading

import numpy as np
import pytest

import pegbar
from harness import PATIENCE
from scenes import MESSAGE_LIMIT, create_chain, create_slide, set_x, xs


@pytest.fixture(autouse=True)
def _slide(client):
    create_slide(client)


def test_ghosts_lie_a_step_apart_around_the_playhead(client):
    ghosts = client.ghosts("slide", 10.5, before=3, after=1, step=2)
    assert ghosts.frames.tolist() == xs(ghosts) == [4.5, 6.5, 8.5, 12.5]
    assert client.ghosts("slide", 10, before=0, after=0).values.shape == (0, 1, 3, 4)


def test_keys_only_takes_the_keys_of_unmuted_layers(client):
    def frames(**query):
        return client.ghosts("slide", 20, keys_only=True, **query).frames.tolist()

    with client.edit() as edit:
        edit.create_layer("slide", "Lift")
        edit.set_keys("slide", "location[1]", [0, 5, 20, 33, 40], np.ones(5), layer="Lift")
        edit.create_layer("slide", "Off", mute=True)
        edit.set_keys("slide", "location[1]", 19, 1, layer="Off")
    assert frames(before=1, after=2) == [5, 33, 40]
    assert frames(before=9, after=9) == [0, 5, 33, 40, 100]
    assert frames(before=9, after=9, step=2) == [0, 40]


def test_a_stream_follows_the_playhead_and_the_query(client):
    create_chain(client, 3)
    with client.stream_ghosts("slide", 10, before=1, after=1) as stream:
        assert xs(next(stream)) == [9, 11]
        stream.move(50)
        moved = stream.next(PATIENCE)
        assert (moved.playhead, xs(moved)) == (50, [49, 51])
        stream.change(subject="chain", before=0, step=2, format="world_positions", targets="j2")
        changed = stream.next(PATIENCE)
        assert (changed.targets, changed.values.tolist()) == (("j2",), [[[52, 2, 0]]])
    assert list(stream) == []


def test_only_a_commit_that_changes_the_set_is_pushed(client, other):
    set_x(other, 50, 50)
    with client.stream_ghosts("slide", 10, before=1, after=1) as stream:
        stream.next(PATIENCE)
        assert stream.next(0) is None
        create_slide(other, "unrelated")
        set_x(other, 80, 0)
        with other.edit() as edit:
            edit.update_layer("slide", "Base", name="Ground")
        assert stream.next(0.3) is None
        revision = set_x(other, 9, -1, layer="Ground")
        pushed = stream.next(PATIENCE)
        assert (pushed.revision, xs(pushed)[0]) == (revision, -1)


def test_a_slow_reader_gets_the_latest_set_and_no_backlog(client, other):
    with client.stream_ghosts("slide", 10, before=1, after=0) as stream:
        stream.next(PATIENCE)
        for value in range(40):
            revision = set_x(other, 19, value)
            stream.move(60 - value)
        stream.move(20)
        latest = stream.next(PATIENCE)
        assert (latest.revision, latest.playhead, xs(latest)) == (revision, 20, [39])
        stream.move(101)
        assert stream.next(PATIENCE).playhead == 101


def test_a_set_larger_than_a_message_arrives_whole(watched, spy):
    create_chain(watched, 200)
    query = {"before": 512, "after": 512}
    paged = watched.ghosts("chain", 600, **query)
    assert paged.values.nbytes > 2 * MESSAGE_LIMIT
    assert len(spy.replies("GetGhosts")) > 2
    assert paged.frames.tolist() == xs(paged) == [*range(88, 600), *range(601, 1113)]
    with watched.stream_ghosts("chain", 600, **query) as stream:
        np.testing.assert_array_equal(stream.next(PATIENCE).values, paged.values)
        stream.move(601)
        assert xs(stream.next(PATIENCE)) == [x + 1 for x in xs(paged)]


def test_a_changed_query_still_follows_a_renamed_subject(client, other):
    with client.stream_ghosts("slide", 10) as stream:
        targets = stream.next(PATIENCE).targets
        with other.edit() as edit:
            edit.update_data_block("slide", name="old")
            edit.create_animation("slide")
        stream.change(before=1)
        assert stream.next(PATIENCE).targets == targets


def test_a_stream_fails_when_its_subject_is_deleted(client, other):
    with client.stream_ghosts("slide", 10) as stream:
        stream.next(PATIENCE)
        with other.edit() as edit:
            edit.delete_data_block("slide")
        with pytest.raises(pegbar.NotFoundError, match="slide"):
            stream.next(PATIENCE)


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_stream_fails_when_the_server_stays_away(server, end):
    client = pegbar.Client(server.address, retry_for=0.2)
    with client, client.stream_ghosts("slide", 10) as stream:
        stream.next(PATIENCE)
        getattr(server, end)()
        with pytest.raises((pegbar.UnreachableError, pegbar.UnavailableError)):
            stream.next(PATIENCE)


def test_closing_wakes_a_reader_on_another_thread(client):
    stream = client.stream_ghosts("slide", 10)
    stream.next(PATIENCE)
    rest = []
    reader = threading.Thread(target=lambda: rest.append(list(stream)), daemon=True)
    reader.start()
    stream.close()
    reader.join(PATIENCE)
    assert rest == [[]]
