"""What links, remapping, unlinking and copies do to particular kinds of reference."""

import pytest

from library.studio import commit, create_clip, id_of, joints, speed_of, user_count
from pegbar import Reference, ReferencePose, rigs


@pytest.mark.parametrize("holder", ["box", "props"])
def test_a_linked_rig_poses_an_object_or_a_collection(client, holder):
    target = rigs.Target(object="box") if holder == "props" else rigs.Target()
    with client.edit() as edit:
        edit.create_rig("lift", [rigs.offset(target, location=(0, 2, 0))])
        edit.create_collection("props", [edit.create_object("box")])
        edit.link("lift", into=holder)
    assert client.evaluate(holder, 0, format="world_positions")["box"].tolist() == [[0, 2, 0]]
    commit(client, "unlink", "lift")
    assert client.evaluate(holder, 0, format="world_positions")["box"].tolist() == [[0, 0, 0]]


def test_unlinking_a_reference_pose_keeps_the_strip(client):
    with client.edit() as edit:
        edit.create_skeleton("figure", joints())
        create_clip(edit, "walk", 3)
        create_clip(edit, "stance")
        edit.create_animation("shot")
        edit.create_layer("shot", "Base", mix_mode="combine")
        edit.create_strip("shot", "Base", source="walk", reference_pose=ReferencePose(2, "stance"))
    assert speed_of(client) == 3 - 2
    commit(client, "delete_data_block", "stance", unlink=True)
    assert speed_of(client) == 3
    client.undo()
    assert speed_of(client) == 3 - 2


def test_remapping_many_users_keeps_to_the_working_library(client, heroes):
    with client.edit() as edit:
        for i in range(70):
            edit.create_object(f"extra {i}", skeleton="figure", animation="walk")
    commit(heroes, "create_object", "hero", skeleton="figure", animation="walk")
    commit(client, "remap_users", "walk", "run")
    assert [user.data_block.name for user in client.list_users("walk")] == ["hero"]
    assert user_count(client, "run") == 70
    assert (speed_of(client, "hero"), speed_of(client, "extra 69")) == (1, 2)


def test_a_duplicate_of_a_version_chooses_none_for_what_was_deleted(client):
    with client.edit() as edit:
        edit.create_material("red")
        edit.create_material("blue")
        edit.create_animation("paint")
        edit.create_slot("paint")
        edit.create_layer("paint", "Base")
        edit.set_keys("paint", "active_material", [0, 10], ["red", "blue"])
        edit.publish("paint")
    commit(client, "delete_data_block", "red", unlink=True)
    with client.edit() as edit:
        edit.duplicate(Reference("paint", version=1), "copy")
    (warning,) = edit.result.warnings
    assert '"red" has been deleted, so the keys that chose it choose none' in warning
    shown = client.evaluate("copy", [0, 10], format="property_values").names("active_material")
    assert shown == [None, id_of(client, "blue")]
    assert "copy" in [user.data_block.name for user in client.list_users("blue")]
