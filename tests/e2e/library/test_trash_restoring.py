"""Restoring a data-block whose surroundings changed while it lay in the trash."""

import pytest

import pegbar
from harness import PATIENCE
from library.studio import commit, create_clip, create_shot, joints, set_speed, source_of, speed_of
from pegbar import Reference


@pytest.fixture
def publisher(server, client):
    """Another author, whose last commit published "walk" with speed 1."""
    with client.edit() as edit:
        edit.create_skeleton("figure", joints())
        create_clip(edit, "walk")
    with pegbar.Client(server.address, "publisher", timeout=PATIENCE) as other:
        commit(other, "publish", "walk")
        yield other


def restore(client, name):
    """Returns the warnings, as one text."""
    with client.edit() as edit:
        edit.restore_data_blocks(name)
    return "\n".join(edit.result.warnings)


@pytest.mark.parametrize(
    ("when", "published_again", "pruned", "speed", "warning"),
    [
        ({"version": 1}, False, False, 1, "is pinned to its own copy"),
        ({"version": 1}, True, False, 1, "is pinned to its own copy"),
        ({"version": 1}, False, True, 3, "now follows the head"),
        ({"version": 1}, True, True, 2, "published after its deletion"),
        ({"latest": "published"}, False, False, 3, "now follows the head"),
    ],
)
def test_a_shot_comes_back_after_its_version_was_taken_back(
    server, client, publisher, when, published_again, pruned, speed, warning
):
    create_shot(client, Reference("walk", **when))
    commit(client, "delete_data_block", "shot")
    publisher.undo()
    set_speed(client, 2)
    if published_again:
        commit(publisher, "publish", "walk")
    set_speed(client, 3)
    if pruned:
        client.prune_history(from_revision=client.revision())
    assert warning in restore(client, "shot")
    assert speed_of(client) == speed
    client.prune_history(from_revision=client.revision())
    server.stop()
    server.start()
    assert speed_of(client) == speed
    assert bool(source_of(client).state) == ("own copy" in warning)


@pytest.mark.parametrize("meanwhile", ["free", "taken", "gone", "shared"])
def test_an_object_plays_its_slot_again_only_if_it_still_can(client, meanwhile):
    with client.edit() as edit:
        edit.create_animation("slide")
        edit.create_slot("slide", "Prop", is_shared=meanwhile == "shared")
        edit.create_layer("slide", "Base")
        edit.set_keys("slide", "location[0]", 0, 5)
        edit.create_slot("slide", "Other")
        edit.create_object("bystander", animation="slide", slot="Other")
        edit.create_object("box", animation="slide", slot="Prop")
    commit(client, "delete_data_block", "box")
    if meanwhile == "gone":
        commit(client, "delete_slot", "slide", "Prop")
    elif meanwhile != "free":
        commit(client, "create_object", "crate", animation="slide", slot="Prop")
    plays = meanwhile in ("free", "shared")
    lost = 'object "box" plays nothing, since its slot is gone or taken'
    assert restore(client, "box").lower() == ("" if plays else lost)
    assert client.evaluate("box", 0, format="world_positions").values[0, 0, 0] == 5 * plays
    users = {user.data_block.name for user in client.list_users("slide")}
    assert ("box" in users, "crate" in users) == (plays, meanwhile in ("taken", "shared"))


def test_the_trash_of_another_library_is_read_only(client, heroes):
    commit(heroes, "delete_data_block", "run")
    with pytest.raises(pegbar.ReadOnlyError, match='in the trash of library "heroes"'):
        commit(client, "empty_trash", "heroes/run")
    assert [item.data_block.name for item in heroes.list_trash()] == ["run"]
