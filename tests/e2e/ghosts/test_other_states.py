"""Ghosts of versions, and of states that have what the head has lost."""

import pytest

from ghosts.arm import MOOD, bend, create_arm, create_scene, move_root
from ghosts.reviewing import commit
from harness import PATIENCE
from pegbar import GhostSeries, Reference, View

ROOT = {"format": "world_positions", "targets": "root"}


@pytest.fixture
def first(client):
    return create_arm(client)


@pytest.fixture
def versions(server, client, first):
    """On frame 10 the root is at 10 in version 1, at 12 in version 2, and at 14 in the head."""
    for x in 12, 14:
        commit(server, "ana", lambda edit: edit.publish("shot"))
        move_root(client, 10, x).commit()


def test_a_lock_on_a_version_shows_that_version(client, versions):
    locked = GhostSeries(frames=[10], locked_revision=client.revision())
    ghosts = client.within(Reference("shot", version=1)).ghosts("shot", 0, locked, **ROOT)
    assert (ghosts["root"][0, 0], ghosts.stale.tolist()) == (10, [False])


def test_one_version_compares_with_another(client, versions):
    older = GhostSeries(frames=[10], compare_with=Reference("", version=1))
    second = client.within(Reference("shot", version=2))
    ghosts = second.ghosts("shot", 0, [GhostSeries(frames=[10]), older], **ROOT)
    assert ghosts["root"][:, 0].tolist() == [12, 10]
    assert ghosts.series_states[1].version == 1


def test_a_scenes_version_compares_with_one_of_its_source(server, client, versions):
    create_scene(client)
    commit(server, "ana", lambda edit: edit.publish("one"))
    older = GhostSeries(frames=[10], compare_with=Reference("shot", version=1))
    scene = client.within(Reference("one", version=1))
    ghosts = scene.ghosts("one", 0, [GhostSeries(frames=[10]), older], format="world_positions")
    assert ghosts["hero:root"][:, 0].tolist() == [14, 10]


def test_a_locked_ghost_is_stale_once_its_values_are_deleted(server, client, first):
    locked = GhostSeries(frames=[5], locked_revision=first)
    assert not client.ghosts("shot", 0, locked).series_states[0].problem
    commit(server, "ben", lambda edit: edit.delete_keys("shot", MOOD))
    ghosts = client.ghosts("shot", 0, locked)
    assert ghosts.stale.tolist() == [True]
    assert "mood" in ghosts.series_states[0].problem


def test_a_locked_ghost_is_stale_once_its_object_leaves_but_not_a_part(server, client, first):
    create_scene(client)
    locked = GhostSeries(frames=[5], locked_revision=client.revision())
    commit(server, "ben", lambda edit: edit.update_collection("cast", objects=["hero"]))
    ghosts = client.ghosts("one", 0, locked)
    assert ghosts.stale.tolist() == [True]
    assert '"prop"' in ghosts.series_states[0].problem
    hero = client.ghosts("one", 0, locked, subtrees="hero")
    assert (hero.stale.tolist(), hero.series_states[0].problem) == ([False], "")


def test_an_edit_that_breaks_one_series_leaves_the_stream_and_the_others(server, client, first):
    bend(client).commit()
    series = [GhostSeries(frames=[20]), GhostSeries(frames=[20], view=View(mute="Bend"))]
    with client.stream_ghosts("shot", 0, series) as stream:
        assert stream.next(PATIENCE).series.tolist() == [0, 1]
        commit(server, "ben", lambda edit: edit.update_layer("shot", "Bend", name="Flex"))
        ghosts = stream.next(PATIENCE)
        assert ghosts.series.tolist() == [0]
        assert '"Bend"' in ghosts.series_states[1].problem
        commit(server, "ben", lambda edit: edit.update_layer("shot", "Flex", name="Bend"))
        assert stream.next(PATIENCE).series.tolist() == [0, 1]
