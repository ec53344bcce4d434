"""Counts of users, deleting, the trash and purges."""

import pytest

import pegbar
from library.studio import (
    commit,
    create_clip,
    create_shot,
    found,
    id_of,
    names,
    pose_bytes,
    restart,
    source_of,
    speed_of,
    user_count,
)
from pegbar import Reference, ReferencePose


def kinds(reader, address):
    user_count(reader, address)
    return sorted((user.data_block.name, user.kind) for user in reader.list_users(address))


def create_cuts(edit):
    """The Animation "cuts" chooses the Object "near" on frames 0 and 900, and "far" on 500."""
    edit.create_camera("lens")
    for name in ("near", "far"):
        edit.create_object(name, data="lens")
    edit.create_animation("cuts")
    edit.create_slot("cuts", type="scene")
    edit.create_layer("cuts", "Base")
    edit.set_keys("cuts", "camera", [0, 500, 900], ["near", "far", "near"])


def test_each_kind_of_reference_is_a_user(client, heroes):
    with client.edit() as edit:
        create_cuts(edit)
        edit.create_material("skin")
        edit.create_object("hero", skeleton="figure", animation="walk", active_material="skin")
        edit.create_object("sword", parent="hero")
        edit.create_override("hero", "double")
        edit.create_collection("cast", ["hero"])
        edit.create_scene("one", "cast", camera="near")
    create_shot(client, "run")
    commit(client, "update_strip", "shot", "in", reference_pose=ReferencePose(0, "walk"))
    assert kinds(client, "walk") == [("hero", "assignment"), ("shot", "reference_pose")]
    assert kinds(client, "run") == [("shot", "strip_source")]
    assert kinds(client, "figure") == [(n, "skeleton") for n in ("hero", "run", "shot", "walk")]
    assert kinds(client, "hero") == [
        ("cast", "member"),
        ("double", "override"),
        ("sword", "parent"),
    ]
    assert kinds(client, "near") == [("cuts", "chosen"), ("one", "camera")]
    assert kinds(client, "lens") == [("far", "data"), ("near", "data")]
    assert kinds(client, "skin") == [("hero", "material")]
    assert kinds(client, "one") == []


def test_a_chosen_data_block_is_used_until_its_last_key_goes(client):
    with client.edit() as edit:
        create_cuts(edit)
    assert [(u.path, u.layer_name) for u in client.list_users("near")] == [("camera", "Base")]
    commit(client, "delete_keys", "cuts", range=(0, 500))
    assert (user_count(client, "near"), user_count(client, "far")) == (1, 0)


def test_versions_and_pins_use_what_lies_beneath(client, heroes):
    revision = client.revision()
    commit(heroes, "publish", "walk")
    commit(client, "create_object", "hero", animation=Reference("run", revision))
    assert kinds(client, "figure") == [
        ("hero", "beneath_pin"),
        ("run", "skeleton"),
        ("walk", "skeleton"),
        ("walk", "version"),
    ]


def test_where_used_goes_down_to_the_strip_and_up_to_the_users_of_users(client, heroes):
    create_shot(client, "walk")
    second = commit(client, "create_strip", "shot", "Base", "again", source="walk", start=20).id
    commit(client, "create_object", "hero", animation="shot")
    direct = list(client.list_users("walk"))
    assert sorted((u.layer_name, u.strip_name) for u in direct) == [
        ("Base", "again"),
        ("Base", "in"),
    ]
    assert second in [user.strip for user in direct]
    assert 'strip "in" in layer "Base" of animation "shot"' in str([u.description for u in direct])
    everyone = client.list_users("walk", transitive=True, page_size=1)
    assert [(u.data_block.name, u.depth) for u in everyone] == [
        ("shot", 1),
        ("shot", 1),
        ("hero", 2),
    ]
    assert user_count(client, "walk") == 2


def test_what_is_in_use_is_not_deleted(client, heroes):
    create_shot(client, "walk")
    revision = client.revision()
    with pytest.raises(pegbar.InUseError, match=r'strip "in".*"Base".*shot'):
        commit(heroes, "delete_data_block", "walk")
    with pytest.raises(pegbar.PegbarError, match="figure"):
        commit(heroes, "delete_data_block", "walk", remap_to="figure")
    assert (client.revision(), speed_of(client)) == (revision, 1)


def test_users_are_remapped_with_their_slots(client, heroes):
    create_shot(client, "walk")
    commit(client, "create_object", "hero", skeleton="figure", animation="walk")
    commit(heroes, "delete_data_block", "walk", remap_to="run")
    assert (speed_of(client), speed_of(client, "hero"), user_count(client, "run")) == (2, 2, 2)
    assert client.get_data_block("hero").slot == next(client.list_slots("run")).id


def test_users_are_unlinked(client, heroes):
    create_shot(client, "walk")
    with client.edit() as edit:
        create_cuts(edit)
        edit.create_object("hero", animation="walk", parent="near")
        edit.create_collection("cast", ["near", "far"])
    commit(heroes, "delete_data_block", "walk", unlink=True)
    commit(client, "delete_data_block", "near", unlink=True)
    hero, far = client.get_data_block("hero"), id_of(client, "far")
    assert (hero.animation, hero.parent) == (None, None)
    assert client.get_data_block("cast").objects == (Reference(far),)
    assert [strip.type for strip in client.list_strips("shot")] == ["keyframe"]
    chosen = client.evaluate("cuts", [0, 500, 900], format="property_values").names("camera")
    assert chosen == [None, far, None]


def test_a_version_plays_on_when_what_lies_beneath_is_deleted(client, heroes):
    create_shot(client, "walk")
    commit(client, "publish", "shot")
    before = pose_bytes(client)
    commit(heroes, "delete_data_block", "walk", unlink=True)
    assert pose_bytes(client.within(Reference("shot", version=1))) == before != pose_bytes(client)


def test_restoring_brings_back_ids_versions_and_what_is_used(server, client, heroes):
    shot, walk = create_shot(client, "walk"), id_of(client, "walk")
    before = pose_bytes(client)
    commit(client, "publish", "shot", "first")
    commit(client, "delete_data_block", "shot")
    assert user_count(client, "walk") == 0
    commit(heroes, "delete_data_block", "walk")
    restart(server)
    trash = list(client.list_trash(all_libraries=True, page_size=1))
    assert [(i.data_block.id, i.author) for i in trash] == [(walk, "tester"), (shot, "tester")]
    assert found(client.search("walk")) == []
    assert set(commit(client, "restore_data_blocks", "shot").ids) == {shot, walk}
    assert (pose_bytes(client, shot), client.get_version(shot).name) == (before, "first")
    assert list(client.list_trash(all_libraries=True)) == []


def test_a_restored_name_that_is_taken_gets_a_suffix(heroes):
    old = id_of(heroes, "walk")
    commit(heroes, "delete_data_block", "walk")
    with heroes.edit() as edit:
        create_clip(edit, "walk", 5)
    commit(heroes, "restore_data_blocks", old)
    assert (speed_of(heroes, "walk"), speed_of(heroes, "walk.001")) == (5, 1)


def test_what_was_emptied_from_the_trash_comes_back_as_a_placeholder(client, heroes):
    create_shot(client, "walk")
    revision = client.revision()
    commit(client, "delete_data_block", "shot")
    commit(heroes, "delete_data_block", "walk")
    commit(heroes, "empty_trash")
    with pytest.raises(pegbar.NotFoundError, match="walk"):
        commit(heroes, "restore_data_blocks", "walk")
    commit(client, "restore_data_blocks", "shot")
    assert client.get_data_block(source_of(client).data_block).placeholder
    assert speed_of(client.at(revision), "walk") == 1


def test_a_purge_takes_chains_and_cycles_and_spares_the_rest(client, heroes):
    with client.edit() as edit:
        edit.create_material("loop")
        edit.create_object("ring", active_material="loop")
        edit.create_animation("chooser")
        edit.create_slot("chooser", type="material")
        edit.create_layer("chooser", "Base")
        edit.set_keys("chooser", '["on"]', 0, "ring", kind="id_chooser", id_type="object")
        edit.assign("loop", "chooser")
        for name in ("chain", "faked", "published", "staged", "linked"):
            edit.create_material(f"{name} skin")
            edit.create_object(name, active_material=f"{name} skin")
        edit.update_data_block("faked", fake_user=True)
        edit.publish("published")
        edit.create_scene("one", edit.create_collection("cast", "staged"))
    commit(heroes, "create_object", "child", parent="linked")
    before, revision = names(client), client.revision()
    doomed = ["chain", "chain skin", "chooser", "loop", "ring"]
    assert sorted(block.name for block in client.list_orphans(page_size=2)) == doomed
    assert (client.revision(), user_count(client, "faked")) == (revision, 0)
    assert commit(client, "purge_orphans").id_count == len(doomed)
    assert names(client) == [name for name in before if name not in doomed]
    assert "linked skin" in [block.name for block in client.list_orphans(all_libraries=True)]
    commit(client, "restore_data_blocks", ["ring", "chain"])
    assert names(client) == before


def test_a_purge_takes_only_what_its_dry_run_showed(client):
    commit(client, "create_material", "seen")
    seen = [block.id for block in client.list_orphans()]
    commit(client, "create_material", "new")
    commit(client, "purge_orphans", seen)
    with pytest.raises(pegbar.InvalidValueError, match="empty"):
        commit(client, "purge_orphans", [])
    assert names(client) == ["new"]


def test_a_clip_without_users_is_still_there_after_a_restart(server, client, heroes):
    create_shot(client, "walk")
    assert user_count(client, "walk") == 1
    commit(client, "unlink", "walk")
    commit(client, "purge_orphans")
    commit(client, "empty_trash")
    server.stop()
    server.start()
    assert (user_count(client, "walk"), speed_of(client, "walk")) == (0, 1)
    assert found(client.search("walk")) == ["walk"]
