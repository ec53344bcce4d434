"""Each kind of edit, and what a batch of them promises."""

import pytest

import pegbar
from pegbar.v1 import edit_pb2
from pegbar.v1.data_block_pb2 import DataBlock
from scenes import create_chain, create_slide, names, set_x, x_at


def layer_names(reader):
    return [layer.name for layer in reader.list_layers("slide")]


def test_the_builder_has_a_method_for_every_kind_of_edit():
    kinds = [field.name for field in edit_pb2.Edit.DESCRIPTOR.fields]
    kinds.remove("create_data_block")
    kinds += [
        f"create_{field.name}" for field in DataBlock.DESCRIPTOR.oneofs_by_name["data"].fields
    ]
    shorter = {"tag_data_block": "tag", "create_link": "link", "copy_data_block": "duplicate"}
    assert [kind for kind in kinds if not hasattr(pegbar.Edit, shorter.get(kind, kind))] == []


def test_layers_are_added_changed_moved_and_deleted(client):
    create_slide(client)
    with client.edit() as edit:
        top = edit.create_layer("slide", "Top")
        edit.set_keys("slide", "location[0]", 0, 50, layer=top)
        edit.create_layer("slide", "Bottom", position=0)
    assert (layer_names(client), x_at(client, 10)) == (["Bottom", "Base", "Top"], 50)
    for change, x in [
        ({"influence": 0.5}, 30),
        ({"mix_mode": "subtract", "name": "Less"}, -15),
        ({"mute": True}, 10),
        ({"mute": False}, -15),
    ]:
        with client.edit() as edit:
            edit.update_layer("slide", top, **change)
        assert x_at(client, 10) == x
    with client.edit() as edit:
        edit.move_layer("slide", "Less", 1)
    assert (layer_names(client), x_at(client, 10)) == (["Bottom", "Less", "Base"], 10)
    with client.edit() as edit:
        edit.delete_layer("slide", "Base")
    assert (layer_names(client), x_at(client, 10)) == (["Bottom", "Less"], -25)


def test_keys_are_moved_and_deleted(client):
    create_slide(client)
    with client.edit() as edit:
        edit.set_keys("slide", "scale", [0, 100], [(1, 1, 1), (2, 2, 2)])
        edit.move_keys("slide", "location", range=100, offset=-50)
        edit.update_channels("slide", "location", extrapolation="linear")
    assert [result.key_count for result in edit.result.results] == [2, 1, 0]
    assert (x_at(client, 25), x_at(client, 60)) == (50, 120)
    with client.edit() as edit:
        edit.delete_keys("slide", range=(0, 50))
    assert edit.result.results[0].key_count == 3
    assert [(c.path, c.key_range) for c in client.list_channels("slide")] == [("scale", (100, 100))]


def test_data_blocks_and_slots_are_changed(client):
    create_slide(client)
    create_chain(client, 2)
    with client.edit() as edit:
        edit.create_object("cart", animation="slide", properties={"location": (0, 7, 0)})
        edit.update_animation("slide", rate=48)
        edit.update_skeleton("links", joints=[pegbar.Joint("j0")], up_axis="y")
        edit.update_slot("slide", "Slot", label="Cart")
        edit.create_slot("slide", "Spare")
    assert client.evaluate("cart", seconds=1, format="world_positions").values.tolist() == [
        [[pytest.approx(48), 7, 0]]
    ]
    assert client.evaluate("chain", 0).targets == ("j0",)
    with client.edit() as edit:
        edit.update_data_block("cart", name="wagon")
        edit.update_object("wagon", animation="")
        edit.delete_slot("slide", "Spare")
    assert [slot.label for slot in client.list_slots("slide")] == ["Cart"]
    assert client.evaluate("wagon", 5, format="world_positions").values.tolist() == [[[0, 7, 0]]]


def test_what_is_in_use_cannot_be_deleted(client):
    create_chain(client, 2)
    with pytest.raises(pegbar.InUseError, match="chain"), client.edit() as edit:
        edit.delete_data_block("links")
    with client.edit() as edit:
        edit.delete_data_block("chain")
        edit.delete_data_block("links")
    assert names(client) == []


def test_a_batch_applies_whole_or_not_at_all(server, client):
    revision = create_slide(client)
    edit = client.edit()
    edit.create_animation("other")
    edit.set_keys("slide", "location[0]", 10, -1)
    edit.delete_layer("slide", "Missing")
    with pytest.raises(pegbar.NotFoundError, match="Missing"):
        edit.commit()
    assert (client.revision(), names(client), x_at(client, 10)) == (revision, ["slide"], 10)
    server.kill()
    server.start()
    assert (client.revision(), names(client), x_at(client, 10)) == (revision, ["slide"], 10)


def test_a_block_that_raises_or_is_empty_commits_nothing(client):
    def fail_half_way():
        with client.edit() as edit:
            edit.create_animation("half")
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        fail_half_way()
    with client.edit():
        pass
    assert client.revision() == 0


def test_keys_for_a_missing_joint_are_reported(client):
    create_chain(client, 2)
    with client.edit() as edit:
        edit.set_keys("chain", pegbar.joint_path("tail", "location"), 0, (1, 2, 3))
    assert any("tail" in warning for warning in edit.result.warnings)
    assert any("tail" in warning for warning in client.evaluate("chain", 0).layout.warnings)


def test_a_draft_is_seen_by_its_reader_alone(client):
    revision = create_slide(client)
    edit = client.edit("Lift")
    layer = edit.create_layer("slide", "Lift", mix_mode="add")
    edit.set_keys("slide", "location[0]", 0, 5, layer=layer)
    preview = client.at(draft=edit)
    assert (x_at(preview, 10), layer_names(preview)) == (15, ["Base", "Lift"])
    assert preview.ghosts("slide", 10, before=1, after=0).values[0, 0, 0, 3] == pytest.approx(14)
    assert (x_at(client, 10), layer_names(client), client.revision()) == (10, ["Base"], revision)

    pinned = preview.snapshot()
    set_x(client, 10, 20)
    assert (x_at(preview, 10), x_at(pinned, 10)) == (25, 15)
    assert x_at(client.at(revision, draft=edit), 10) == 15
    edit.commit()
    assert x_at(client, 10) == 25
    with pytest.raises(pegbar.InvalidValueError, match="already committed"):
        edit.delete_layer("slide", layer)
