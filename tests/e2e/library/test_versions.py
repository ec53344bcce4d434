"""Publishing, pins, and what follows."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import pegbar
from harness import PATIENCE
from library.studio import (
    ARM,
    HIPS_X,
    commit,
    create_clip,
    create_shot,
    found,
    id_of,
    joints,
    pose_bytes,
    restart,
    set_speed,
    source_of,
    speed_of,
)
from pegbar import Info, Reference, Selector, joint_path


def publish(heroes, speed, name="", **settings):
    set_speed(heroes, speed)
    return commit(heroes, "publish", "walk", name, **settings).version


def test_a_pinned_shot_is_untouched_by_edits_of_the_walk_and_its_skeleton(
    server, client, heroes, run
):
    publish(heroes, 1, "first")
    pins = {
        "number": Reference("walk", version=1),
        "name": Reference("walk", version="first"),
        "revision": Reference("walk", client.revision()),
        "state": Reference("walk", state=client.get_version("walk").state),
        "latest": Reference("walk", latest="published"),
    }
    for name, pin in pins.items():
        create_shot(client, pin, name)
    for name, option in (("alike", "--version 1"), ("alike-now", "--pin")):
        run(f"new animation {name} --like walk")
        run(f"layer add {name} Base")
        run(f"strip add {name} --layer Base --source walk {option}")
    create_shot(client, "walk", "following")
    original = pose_bytes(client, "walk")
    pinned = [*pins, "alike", "alike-now"]
    before = {name: pose_bytes(client, name) for name in pinned}
    assert set(before.values()) == {pose_bytes(client, "following")}

    set_speed(heroes, 4)
    faster = pose_bytes(client, "following")
    commit(heroes, "update_skeleton", "figure", joints=joints(arm=3))
    assert len({before["number"], faster, pose_bytes(client, "following")}) == 3
    for _ in range(2):
        assert {name: pose_bytes(client, name) for name in pinned} == before
        assert pose_bytes(client.within(pins["name"]), "walk") == original
        restart(server)


def test_a_pin_in_a_shot_that_already_plays_warns_about_the_skeleton(client, heroes):
    publish(heroes, 1)
    create_shot(client, "run")
    with client.edit() as edit:
        edit.create_strip("shot", "Base", source=Reference("walk", version=1), start=20)
    assert any("skeleton" in warning for warning in edit.result.warnings)
    assert next(client.list_slots("shot")).skeleton.follows_head


def test_each_reference_plays_the_version_that_it_means(client, heroes):
    assert publish(heroes, 1, status="approved") == 1
    whens = {"latest": {"latest": "published"}, "approved": {"latest": "approved"}, "head": {}}
    for name, when in whens.items():
        create_shot(client, Reference("walk", **when), name)
    assert publish(heroes, 2) == 2
    create_shot(client, Reference("walk", version=2), "two")
    set_speed(heroes, 9)

    def speeds():
        return [speed_of(client, name) for name in (*whens, "two")]

    assert speeds() == [2, 1, 9, 2]
    commit(heroes, "update_version", "walk", status="approved")
    assert speeds() == [2, 2, 9, 2]
    commit(heroes, "update_version", "walk", 2, status="retired")
    assert speeds() == [1, 1, 9, 2]
    with pytest.raises(pegbar.InUseError):
        commit(heroes, "update_version", "walk", 1, status="retired")


def test_a_version_keeps_its_contents_and_its_note_can_change(client, heroes):
    assert not client.has_changed_since_publish("walk")
    publish(heroes, 1, "first", note="Rough")
    assert not client.has_changed_since_publish("walk")
    commit(heroes, "update_version", "walk", "first", note="Fine")
    commit(heroes, "update_skeleton", "figure", joints=joints(arm=2))
    assert client.has_changed_since_publish("walk")
    commit(heroes, "update_skeleton", "figure", joints=joints())
    commit(heroes, "tag", "walk", "loop")
    commit(heroes, "publish", "walk")
    first, again = client.list_versions("walk", page_size=1)
    assert (first.name, first.note, first.status) == ("first", "Fine", "work_in_progress")
    assert (first.author, first.state, again.number) == ("tester", again.state, 2)
    assert first.publish_time <= again.publish_time
    assert client.get_data_block("walk").newest_version == 2


def test_a_version_is_read_like_the_head_and_holds_only_what_is_beneath(client, heroes):
    publish(heroes, 3)
    walk = id_of(client, "walk")
    set_speed(heroes, 5)
    commit(heroes, "update_data_block", walk, name="stroll")
    version = client.within(Reference("stroll", version=1))
    assert version.get_data_block(walk).name == "walk"
    assert version.get_keys(walk, HIPS_X).values[:, 0].tolist() == [0, 30]
    with pytest.raises(pegbar.NotFoundError):
        version.get_data_block(id_of(client, "run"))


def test_a_publish_that_is_needed_is_not_undone(server, heroes):
    publish(heroes, 1)
    with pegbar.Client(server.address, "other") as other:
        create_shot(other, Reference("walk", version=1))
        with pytest.raises((pegbar.InUseError, pegbar.ConflictError)):
            heroes.undo()
        other.undo()
    heroes.undo()
    assert list(heroes.list_versions("walk")) == []


def test_outdated_pins_are_listed_and_updated_with_their_skeletons(client, heroes):
    publish(heroes, 1)
    shot = create_shot(client, Reference("walk", version=1))
    assert list(client.list_links(outdated=True)) == []
    commit(heroes, "update_skeleton", "figure", joints=joints(arm=3))
    publish(heroes, 2, status="approved")
    publish(heroes, 3)
    publish(heroes, 4, status="retired")

    def newer(**settings):
        links = client.list_links("shot", outdated=True, **settings)
        return [(x.version, x.newer_version) for x in links if x.target.name == "walk"]

    assert (newer(), newer(approved_only=True)) == ([(1, 3)], [(1, 2)])
    assert commit(client, "update_links", approved_only=True).ids == (shot,)
    assert pose_bytes(client) == pose_bytes(client.within(Reference("walk", version=2)), "walk")
    commit(client, "update_links", "walk", user="shot")
    assert (source_of(client).version, list(client.list_links(outdated=True))) == (3, [])


def test_a_pin_to_a_revision_is_outdated_only_by_other_contents(client, heroes):
    create_shot(client, Reference("walk", client.revision()))
    set_speed(heroes, 7, "run")
    commit(heroes, "tag", "walk", "loop")
    assert list(client.list_links(outdated=True)) == []
    set_speed(heroes, 2)
    assert [link.target.name for link in client.list_links(outdated=True)] == ["walk"]
    commit(client, "update_links")
    set_speed(heroes, 3)
    assert speed_of(client) == 2


def test_a_range_and_some_joints_of_a_shot_are_published_as_a_clip(client, heroes):
    create_shot(client, "walk")
    settings = {"range": (4, 8), "publish": True, "status": "approved"}
    arm = Selector(subtrees="arm")
    made = commit(heroes, "extract_clip", "shot", "swing", arm, info=Info("hero"), **settings)
    clip = client.get_data_block(made.id)
    assert (clip.library, clip.key_range, clip.info.catalogue) == ("heroes", (0, 4), "hero")
    assert (made.version, client.get_version("swing").status) == (1, "approved")
    assert all(c.path.startswith(joint_path("arm")) for c in client.list_channels("swing"))
    query = {"format": "local_transforms", "targets": "arm"}
    wanted = client.evaluate("shot", [4, 6.5, 8], **query).values
    assert client.evaluate("swing", [0, 2.5, 4], **query).values == pytest.approx(wanted, abs=2e-3)


def test_a_pose_is_applied_to_a_channel_set_at_a_weight(client, heroes):
    commit(heroes, "extract_clip", "run", "reach", range=10)
    assert found(client.search(kinds="pose")) == ["reach"]
    create_shot(client, "walk")
    with client.edit() as edit:
        edit.create_layer("shot", "Tweak", mix_mode="combine")
        edit.create_channel_set("shot", "arm", Selector(ARM))
        edit.apply_pose(
            "shot", "reach", 0, channels=Selector(sets="arm"), weight=0.5, layer="Tweak"
        )
    shown = client.evaluate("shot", 0, format="property_values")
    assert shown[ARM][0].tolist() == pytest.approx([0.35, 0, 0], abs=1e-5)
    assert speed_of(client) == 1


def test_two_authors_who_publish_at_once_both_find_everything(server, heroes):
    def work(author):
        with pegbar.Client(server.address, author, library="heroes", timeout=PATIENCE) as client:
            for number in range(50):
                with client.edit() as edit:
                    edit.publish(create_clip(edit, f"{author} {number}"), status="approved")
                assert found(client.search(f"{author} {number}"))[0] == f"{author} {number}"

    authors = ("first", "second")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, authors))
    for author in authors:
        with pegbar.Client(server.address, author) as client:
            results = client.search(statuses="approved", facets="author")
            assert len(set(found(results))) == results.total_count == 100
            assert results.facets["author"].counts == dict.fromkeys(authors, 50)


def test_ghosts_and_playback_work_in_a_library_and_notice_a_publish(client, heroes):
    publish(heroes, 1)
    create_shot(client, "run")
    create_shot(heroes, Reference("walk", latest="published"))
    with heroes.stream_playback("shot", "shot", format="world_positions") as playback:
        assert playback.pose_at(0.25)["hips"][0, 0] == pytest.approx(6)
    with heroes.stream_ghosts("shot", 0, before=0, after=1, format="world_positions") as stream:
        assert stream.next(PATIENCE)["hips"][0, 0] == pytest.approx(1)
        publish(heroes, 3)
        ghosts = stream.next(PATIENCE)
        assert (ghosts.revision, ghosts["hips"][0, 0]) == (client.revision(), pytest.approx(3))
