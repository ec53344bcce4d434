"""Libraries, links, copies, overrides and placeholders."""

import pytest

import pegbar
from harness import PATIENCE
from library.studio import (
    HIPS_X,
    HIPS_Z,
    PNG,
    commit,
    create_clip,
    create_heroes,
    create_shot,
    found,
    id_of,
    joints,
    names,
    pose_bytes,
    restart,
    set_speed,
    source_of,
    speed_of,
    user_count,
)
from pegbar import Reference


def test_a_name_means_the_working_library_first(server, client, heroes, monkeypatch):
    assert speed_of(client, "walk") == 1
    doubles = create_heroes(client, "doubles")
    set_speed(doubles, 5)
    with pytest.raises(pegbar.AmbiguousError, match="heroes/"):
        client.get_data_block("walk")
    assert (speed_of(heroes, "walk"), speed_of(doubles, "walk")) == (1, 5)
    assert speed_of(heroes, "doubles/walk") == speed_of(client, "doubles/animation/walk") == 5
    assert (names(client), speed_of(doubles.at(client.revision()), "walk")) == ([], 5)
    doubles.close()
    monkeypatch.setenv("PEGBAR_LIBRARY", "doubles")
    with pegbar.Client(server.address) as other:
        assert (other.library, speed_of(other, "walk")) == ("doubles", 5)
    assert [each.name for each in client.list_libraries(page_size=1)] == [
        "doubles",
        "heroes",
        "main",
    ]


def test_what_is_linked_is_read_only(client, heroes):
    commit(heroes, "publish", "walk")
    create_shot(client, "walk")
    revision = client.revision()
    for method, arguments, settings in [
        ("set_keys", ["walk", HIPS_X, 3, 3], {}),
        ("delete_keys", ["walk"], {}),
        ("create_layer", ["walk", "Top"], {}),
        ("key_visible", ["walk", 3], {}),
        ("update_skeleton", ["figure"], {"joints": joints(2)}),
        ("update_data_block", ["walk"], {"name": "stroll"}),
        ("tag", ["walk", "loop"], {}),
        ("set_preview", ["walk", PNG], {}),
        ("publish", ["walk"], {}),
        ("update_version", ["walk"], {"status": "approved"}),
        ("link", ["run", "walk"], {}),
        ("unlink", ["figure"], {"user": "walk"}),
        ("delete_data_block", ["run"], {}),
    ]:
        with pytest.raises(pegbar.ReadOnlyError, match="heroes"):
            commit(client, method, *arguments, **settings)
    assert client.revision() == revision


def test_a_link_brings_what_is_used_and_never_what_plays_it(client, heroes):
    commit(heroes, "create_object", "extra", skeleton="figure", animation="walk")
    commit(client, "create_object", "hero")
    commit(client, "link", "walk", "hero")
    links = client.list_links(with_indirect=True, page_size=1)
    assert [(x.target.name, x.indirect) for x in links] == [("walk", False), ("figure", True)]
    commit(client, "link", "figure", "hero")
    set_speed(heroes, 3)
    assert (speed_of(client, "hero"), names(client)) == (3, ["hero"])


def test_a_duplicate_uses_what_its_source_uses(client, heroes):
    commit(heroes, "publish", "walk")
    copy = client.get_data_block(commit(client, "duplicate", "heroes/walk").id)
    assert (copy.name, copy.library, copy.newest_version) == ("walk", "main", 0)
    assert next(client.list_slots(copy.id)).skeleton == Reference(id_of(heroes, "figure"))
    set_speed(client, 4)
    assert (speed_of(client, "walk"), speed_of(heroes, "walk")) == (4, 1)
    commit(client, "duplicate", Reference("heroes/walk", version=1))
    before = pose_bytes(heroes, "walk")
    commit(heroes, "update_skeleton", "figure", joints=joints(arm=3))
    assert pose_bytes(client, "walk.001") == before


def test_an_append_stands_alone_and_shares_an_identical_skeleton(client, heroes):
    before = pose_bytes(heroes, "walk")
    assert commit(client, "append", "heroes/walk").id_count == 2
    commit(client, "append", "heroes/run")
    commit(client, "detach_library", "heroes")
    assert (names(client), list(client.list_links())) == (["figure", "run", "walk"], [])
    assert pose_bytes(client, "walk") == before


def test_making_local_leaves_each_user_playing_as_it_did(client, heroes):
    commit(heroes, "publish", "walk")
    set_speed(heroes, 3)
    create_shot(client, "walk")
    create_shot(client, Reference("walk", version=1), "pinned")
    create_shot(heroes, "walk", "theirs")
    commit(client, "make_local", "heroes/walk")
    set_speed(heroes, 8)
    assert [speed_of(client, name) for name in ("shot", "pinned", "theirs")] == [3, 1, 8]
    assert user_count(client, "heroes/walk") == 1


def test_a_move_keeps_ids_versions_and_users(client, heroes):
    commit(heroes, "publish", "walk")
    create_shot(client, Reference("walk", version=1))
    walk = id_of(client, "walk")
    commit(client, "move_data_blocks", "walk", with_dependencies=True)
    moved = client.get_data_block("main/walk")
    assert (moved.id, moved.newest_version, moved.user_count, speed_of(client)) == (walk, 1, 1, 1)
    assert names(heroes) == ["run"]


def test_links_are_relocated_to_their_namesakes(client, heroes):
    commit(heroes, "publish", "run")
    create_shot(client, "walk")
    create_shot(client, Reference("run", version=1), "pinned")
    set_speed(create_heroes(client, "doubles"), 6)
    with client.edit() as edit:
        edit.relocate_links("heroes", "doubles")
    assert (speed_of(client), source_of(client, "pinned").data_block) == (6, id_of(heroes, "run"))
    assert any("run" in warning for warning in edit.result.warnings)


def test_an_override_of_an_animation_follows_its_source(client, heroes):
    commit(client, "create_override", "walk", "limp")
    assert [layer.name for layer in client.list_layers("limp")] == ["Source", "Override"]
    commit(client, "set_keys", "limp", HIPS_Z, 0, 0.5, layer="Override")
    set_speed(heroes, 3)
    hips = client.evaluate("limp", 2, format="world_positions")["hips"]
    assert hips[0].tolist() == pytest.approx([6, 0, 0.5])


def test_an_override_takes_what_it_does_not_set_and_keeps_it_when_unlinked(client, heroes):
    stored = {'["size"]': 1, '["mood"]': 1}
    commit(heroes, "create_object", "hero", skeleton="figure", animation="walk", properties=stored)
    commit(client, "create_override", "hero", "double")
    commit(client, "update_data_block", "double", properties={'["mood"]': 5})
    commit(heroes, "update_data_block", "hero", properties={'["size"]': 2, '["mood"]': 2})
    commit(heroes, "assign", "hero", "run")
    wanted = {'["mood"]': (5,), '["size"]': (2,)}
    assert client.get_data_block("double", resolve_override=True).properties == wanted
    assert (client.get_data_block("double").animation, speed_of(client, "double")) == (None, 2)
    commit(heroes, "delete_data_block", "hero", unlink=True)
    double = client.get_data_block("double")
    assert (double.overrides, double.properties, speed_of(client, "double")) == (None, wanted, 2)


@pytest.mark.parametrize("when", [{}, {"version": 1}, {"latest": "published"}, {"revision": 3}])
def test_a_placeholder_is_reported_survives_and_heals(server, client, heroes, when):
    commit(heroes, "publish", "walk")
    create_shot(client, Reference("walk", **when))
    before, walk = pose_bytes(client), id_of(client, "walk")
    commit(client, "detach_library", "heroes")
    restart(server)
    stand_in = client.get_data_block("heroes/walk")
    assert (stand_in.id, stand_in.placeholder, stand_in.user_count) == (walk, True, 1)
    assert names(heroes) == ["figure", "walk"]
    assert [each.absent for each in client.list_libraries()] == [True, False]
    assert any("walk" in each for each in client.evaluate("shot", 5).layout.warnings)
    assert pose_bytes(client) != before
    assert sorted(x.target.name for x in client.list_links(missing=True)) == ["figure", "walk"]
    assert found(client.search()) == ["shot"]
    with pytest.raises(pegbar.LibraryAbsentError, match="heroes"):
        commit(client, "publish", "shot")
    with pytest.raises(pegbar.LibraryAbsentError, match="heroes"):
        commit(heroes, "create_material", "skin")
    commit(client, "create_layer", "shot", "Top")
    commit(client, "attach_library", "heroes")
    assert (pose_bytes(client), client.evaluate("shot", 5).layout.warnings) == (before, ())
    assert (list(client.list_links(missing=True)), speed_of(client, "run")) == ([], 2)


def test_a_pin_to_a_time_of_absence_is_not_made_local(client, heroes):
    create_shot(client, "run")
    commit(client, "detach_library", "heroes")
    absent = client.revision()
    commit(client, "attach_library", "heroes")
    commit(client, "duplicate", Reference("shot", revision=absent), "earlier")
    before = names(client)
    with pytest.raises(pegbar.LibraryAbsentError, match=r"pinned to revision \d+.*update"):
        commit(client, "make_local", "heroes/run")
    assert names(client) == before
    commit(client, "update_links")
    commit(client, "make_local", "heroes/run")
    assert speed_of(client, "earlier") == 2


def test_missing_links_are_relocated_or_unlinked(client, heroes):
    create_shot(client, "walk")
    commit(client, "create_object", "hero", animation="run")
    commit(client, "detach_library", "heroes")
    commit(client, "unlink", "heroes/run")
    set_speed(create_heroes(client, "doubles"), 6)
    commit(client, "relocate_links", "heroes", "doubles")
    assert (speed_of(client), list(client.list_links(missing=True))) == (6, [])


def test_ghosts_notice_a_detach_and_an_attach(client, heroes):
    create_shot(client, "walk")
    with client.stream_ghosts("shot", 5) as stream:
        before = stream.next(PATIENCE)
        commit(client, "detach_library", "heroes")
        assert any("walk" in warning for warning in stream.next(PATIENCE).layout.warnings)
        commit(client, "attach_library", "heroes")
        assert stream.next(PATIENCE).values.tobytes() == before.values.tobytes()


def test_a_library_is_deleted_only_when_nothing_would_be_lost(client):
    commit(client, "create_library", "props")
    props = client.in_library("props")
    with props.edit() as edit:
        create_clip(edit, "spin", skeleton=None)
    for method, *arguments in [
        ("detach_library", "props"),
        ("attach_library", "props"),
        ("delete_data_block", "spin"),
        ("empty_trash",),
    ]:
        with pytest.raises(pegbar.InUseError, match="props"):
            commit(client, "delete_library", "props")
        commit(props if arguments != ["props"] else client, method, *arguments)
    commit(client, "delete_library", "props")
    assert [library.name for library in client.list_libraries()] == ["main"]
