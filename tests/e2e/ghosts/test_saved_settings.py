"""Ghost settings that are saved with a Scene."""

import pytest

import pegbar
from ghosts.arm import create_arm, create_scene, move_root
from ghosts.checks import xs
from harness import PATIENCE, Server
from pegbar import GhostSeries, GhostSettings, Reference, View

BLOCKING = GhostSettings(GhostSeries(before=1, after=1, keys_only=True), name="blocking")
CLOSE = GhostSettings(GhostSeries(before=1), name="blocking", subtrees="hero:hand")


@pytest.fixture(autouse=True)
def _scene(client):
    create_arm(client)
    create_scene(client, ghosts=BLOCKING)


def save(client, *settings, scene="one"):
    with client.edit() as edit:
        edit.update_scene(scene, ghosts=settings)


def shown(reader, scene="one"):
    return xs(reader.ghosts(scene, 15, "blocking"))


def test_they_are_undone_kept_and_read_from_the_past_and_from_drafts(server, client):
    before = client.revision()
    edit = client.edit()
    edit.update_scene("one", ghosts=CLOSE)
    assert shown(client.at(draft=edit)) == [14]
    edit.commit()
    server.kill()
    server.start()
    assert (shown(client), shown(client.at(before))) == ([14], [10, 20])
    client.undo()
    assert client.get_data_block("one").ghosts == (BLOCKING,)
    client.redo()
    assert client.ghosts("one", 15, "blocking").targets == ("hero:hand",)


@pytest.mark.parametrize("name", ["one.pegbar", "one.json"])
def test_they_travel_in_a_bundle(client, tmp_path, name):
    client.export_bundle(tmp_path / name, "one")
    elsewhere = Server(tmp_path / "elsewhere")
    elsewhere.start()
    try:
        with pegbar.Client(elsewhere.address, "ben") as ben:
            ben.import_bundle(tmp_path / name)
            assert (ben.get_data_block("one").ghosts, shown(ben)) == ((BLOCKING,), [10, 20])
    finally:
        elsewhere.stop()


def test_an_override_takes_them_from_its_source_until_it_has_its_own(client):
    with client.edit() as edit:
        edit.create_override("one", "mine")
    with client.stream_ghosts("mine", 15, "blocking") as stream:
        assert xs(stream.next(PATIENCE)) == [10, 20]
        save(client, CLOSE)
        assert xs(stream.next(PATIENCE)) == [14]
        save(client, BLOCKING, scene="mine")
        assert (xs(stream.next(PATIENCE)), shown(client)) == ([10, 20], [14])


def test_a_stream_follows_them_and_fails_when_they_go(client):
    with client.stream_ghosts("one", 15, "blocking") as stream:
        stream.next(PATIENCE)
        save(client, CLOSE)
        assert stream.next(PATIENCE).targets == ("hero:hand",)
        save(client, GhostSettings(name="polish"))
        with pytest.raises(pegbar.NotFoundError, match='called "blocking"; there are "polish"'):
            stream.next(PATIENCE)


def test_a_saved_series_that_cannot_be_shown_has_a_problem_until_it_can(client):
    series = [
        GhostSeries(frames=[10], locked_revision=client.revision()),
        GhostSeries(frames=[10], compare_with=Reference("", latest="published")),
        GhostSeries(frames=[10], view=View(mute="Bend")),
    ]
    save(client, GhostSettings(series, name="blocking"))
    move_root(client, 10, 3).commit()
    with client.stream_ghosts("one", 0, "blocking") as stream:
        ghosts = stream.next(PATIENCE)
        assert (xs(ghosts), ghosts.stale.tolist()) == ([10], [True])
        assert [bool(each.problem) for each in ghosts.series_states] == [False, True, True]
        with client.edit() as edit:
            edit.create_layer("shot", "Bend")
            edit.publish("one")
        assert xs(stream.next(PATIENCE)) == [10, 3, 3]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ([GhostSettings()], "the name of saved ghost settings"),
        ([BLOCKING, CLOSE], 'two ghost settings are called "blocking"'),
        ([GhostSettings(name=f"{n}") for n in range(65)], "65 ghost settings; the limit is 64"),
        ([GhostSettings(GhostSeries(before=-1), name="a")], 'ghost settings "a": .* negative'),
        ([GhostSettings(GhostSeries(compare_with=Reference("shot", 1)), name="a")], "scene itself"),
    ],
)
def test_bad_ones_are_refused(client, settings, words):
    with pytest.raises(pegbar.PegbarError, match=words):
        save(client, *settings)
    assert shown(client) == [10, 20]
