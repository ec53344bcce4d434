"""A bundle meets what the server has: the trash, other versions and taken names."""

import pytest

import pegbar
from library.studio import (
    commit,
    create_heroes,
    create_shot,
    everything,
    id_of,
    names,
    set_speed,
    speed_of,
)
from pegbar import Reference


@pytest.fixture
def file(tmp_path):
    return tmp_path / "sent.pegbar"


def said(result):
    return "\n".join(result.warnings)


@pytest.mark.parametrize(
    ("edits", "warnings"),
    [
        ([("delete_data_block", "run")], ["is restored"]),
        ([("detach_library", "heroes")], ["attached again"]),
        (
            [("delete_data_block", "run"), ("detach_library", "heroes")],
            ["is restored", "attached again"],
        ),
    ],
)
def test_what_was_put_away_comes_back(client, heroes, file, edits, warnings):
    before = everything(client)
    client.export_bundle(file, libraries="heroes")
    for method, name in edits:
        commit(client if method == "detach_library" else heroes, method, name)
    result = client.import_bundle(file)
    assert (result.created_count, result.unchanged_count) == (0, 3)
    assert all(warning in said(result) for warning in warnings)
    assert everything(client) == before
    assert not list(client.list_trash(all_libraries=True))


def test_a_link_leaves_its_library_detached(client, heroes, file):
    create_shot(client, Reference("walk"))
    client.export_bundle(file, "shot", without_links=True)
    commit(client, "detach_library", "heroes")
    assert client.import_bundle(file).placeholder_count == 2
    assert [each.name for each in client.list_libraries() if each.absent] == ["heroes"]


def test_replacing_keeps_the_servers_versions_and_what_a_shot_plays(client, heroes, second, file):
    commit(heroes, "publish", "walk")
    client.export_bundle(file, "walk")
    second.import_bundle(file)
    theirs = second.in_library("heroes")
    set_speed(theirs, 7)
    commit(theirs, "publish", "walk", "final")
    commit(heroes, "update_version", "walk", 1, status="approved")
    for speed, name in [(2, ""), (3, "final")]:
        set_speed(heroes, speed)
        commit(heroes, "publish", "walk", name)
    create_shot(client, Reference("walk", version=2), "two")
    create_shot(client, Reference("walk", version=3), "three")
    client.export_bundle(file, ["two", "three"])
    own = {version.number: version for version in second.list_versions("walk")}

    warnings = said(second.import_bundle(file, on_conflict="replace"))
    for part in ["another status", "stays as it is", "loses its name", "pinned", "replaced too"]:
        assert part in warnings
    versions = {version.number: version for version in second.list_versions("walk")}
    assert versions.pop(3).name == ""
    assert versions == own
    create_shot(second, Reference("walk", version=2), "own")
    assert [speed_of(second, each) for each in ["two", "three", "own", "walk"]] == [2, 3, 7, 3]


def test_a_taken_name_gets_a_suffix_that_later_imports_keep(client, heroes, second, file):
    theirs = create_heroes(second)
    set_speed(heroes, 4)
    client.export_bundle(file, "walk")
    assert "its name is taken" in said(second.import_bundle(file))
    assert second.import_bundle(file).unchanged_count == 2
    set_speed(heroes, 5)
    client.export_bundle(file, "walk")
    assert second.import_bundle(file, on_conflict="replace").replaced_count == 1
    assert names(theirs) == ["figure", "figure.001", "run", "walk", "walk.001"]
    assert (speed_of(theirs, "walk"), speed_of(theirs, "walk.001")) == (1, 5)


def test_an_id_of_another_type_is_refused(client, heroes, second, file):
    commit(second, "create_animation", "other", id=id_of(client, "figure"))
    client.export_bundle(file, "walk")
    with pytest.raises(pegbar.AlreadyExistsError, match=r"figure.* belongs to .*other"):
        second.import_bundle(file, on_conflict="replace")
    assert names(second) == ["other"]
