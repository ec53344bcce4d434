"""Everything can be read back, in pages."""

from fractions import Fraction

import numpy as np
import pytest

import pegbar
from scenes import create_slide

NAMES = [f"n{number}" for number in range(7)]


@pytest.fixture
def _seven_of_each(client):
    with client.edit() as edit:
        edit.create_skeleton("bones", [pegbar.Joint(name) for name in NAMES])
        for name in reversed(NAMES):
            edit.create_animation(name)
        for name in NAMES:
            edit.create_slot("n0", name)
            edit.create_layer("n0", name)
        for name in NAMES:
            edit.set_keys("n0", name, range(7), range(7), layer="n0", slot="n0")


LISTS = {
    "ListDataBlocks": lambda c, **size: [b.name for b in c.list_data_blocks("animation", **size)],
    "ListJoints": lambda c, **size: [joint.name for joint in c.list_joints("bones", **size)],
    "ListSlots": lambda c, **size: [slot.label for slot in c.list_slots("n0", **size)],
    "ListLayers": lambda c, **size: [layer.name for layer in c.list_layers("n0", **size)],
    "ListStrips": lambda c, **size: [
        {layer.id: layer.name for layer in c.list_layers("n0")}[strip.layer]
        for strip in c.list_strips("n0", **size)
    ],
    "ListChannels": lambda c, **size: [channel.path for channel in c.list_channels("n0", **size)],
    "ListKeys": lambda c, **size: [
        f"n{frame:g}"
        for page in c.list_keys("n0", "n0", layer="n0", slot="n0", **size)
        for frame in page.frames
    ],
}


@pytest.mark.usefixtures("_seven_of_each")
@pytest.mark.parametrize("method", LISTS)
def test_a_list_is_the_same_at_any_page_size(watched, spy, method):
    for page_size, pages in [(0, 1), (1, 7), (3, 3), (7, 1)]:
        earlier = len(spy.replies(method))
        assert LISTS[method](watched, page_size=page_size) == NAMES
        assert len(spy.replies(method)) - earlier == pages


@pytest.mark.usefixtures("_seven_of_each")
def test_later_pages_are_read_at_the_revision_of_the_first(client, other):
    blocks = client.list_data_blocks("animation", page_size=2)
    layers = client.list_layers("n0", page_size=2)
    assert (next(blocks).name, next(layers).name) == ("n0", "n0")
    with other.edit() as edit:
        edit.delete_data_block("n4")
        edit.create_animation("n9")
        edit.delete_layer("n0", "n4")
    assert [block.name for block in blocks] == NAMES[1:]
    assert [layer.name for layer in layers] == NAMES[1:]


def test_data_blocks_come_back_as_they_went_in(client):
    joints = [
        pegbar.Joint("root", None, (1, 2, 3), (0, 1, 0, 0), (2, 2, 2), "zxy", tip=(0, 0.5, 0)),
        pegbar.Joint("手", 0, offset=(1, 0, 0, 4, 0, 1, 0, 5, 0, 0, 1, 6), rotation_mode="xyz"),
    ]
    with client.edit() as edit:
        skeleton = edit.create_skeleton("bones", joints, meters_per_unit=0.01, up_axis="z")
        animation = edit.create_animation("clip", rate="30000/1001")
        slot = edit.create_slot(animation, skeleton=skeleton)
        hero = edit.create_object(
            "hero", skeleton="bones", animation="clip", properties={'["mood"]': 0.3}
        )
    assert [result.id for result in edit.result.results] == [skeleton, animation, slot, hero]
    root, hand = client.list_joints("bones")
    assert root == joints[0]
    assert (hand.name, hand.parent, hand.offset) == ("手", 0, joints[1].offset)
    bones = client.get_data_block("main/skeleton/bones")
    assert (bones.joint_count, bones.meters_per_unit, bones.up_axis) == (2, 0.01, "z")
    assert client.get_data_block(animation).rate == Fraction(30000, 1001)
    assert list(client.list_slots("clip")) == [
        pegbar.Slot(slot, "Slot", "object", pegbar.Reference(skeleton), True, (hero,), 1)
    ]
    stored = client.get_data_block("hero")
    assert stored.create_time is not None
    assert stored == pegbar.DataBlock(
        *(hero, "main", "object", "hero", {'["mood"]': (0.3,)}),
        info=pegbar.Info(author="tester"),
        create_time=stored.create_time,
        skeleton=pegbar.Reference(skeleton),
        rotation_mode="xyz",
        parent_joint="",
        animation=pegbar.Reference(animation),
        slot=slot,
    )


def test_keys_come_back_as_they_went_in(client):
    create_slide(client)
    handles = np.arange(1, 13).reshape(3, 2, 2) / 8
    columns = {
        "interpolations": ["bezier", "elastic", "constant"],
        "types": ["extreme", "moving_hold", "key"],
        "easings": ["auto", "in_out", "out"],
        "backs": [1, 2, 3],
        "amplitudes": [4, 5, 6],
        "periods": [7, 8, 9],
        "left_handles": -handles,
        "right_handles": handles * 2,
    }
    values = [[1, 2], [3, 4], [5, 6]]
    with client.edit() as edit:
        edit.set_keys("slide", '["uv"]', [-0.5, 10, 20], values, **columns)
    keys = client.get_keys("slide", '["uv"]')
    assert (keys.channel.kind, keys.channel.width, keys.channel.key_count) == ("vector", 2, 3)
    expected = {"frames": [-0.5, 10, 20], "values": values, "left_types": ["free"] * 3, **columns}
    for name, column in expected.items():
        np.testing.assert_array_equal(getattr(keys, name), column, name)
    assert client.get_keys("slide", '["uv"]', range=(10, 20)).frames.tolist() == [10, 20]
    assert client.get_keys("slide", '["uv"]', range=5).values.shape == (0, 2)


def test_more_keys_than_fit_in_a_message_are_joined(watched, spy):
    create_slide(watched)
    values = np.random.default_rng(1).random((300_000, 3), np.float32)
    with watched.edit() as edit:
        edit.set_samples("slide", "scale", -5, values)
    keys = watched.get_keys("slide", "scale")
    assert len(spy.replies("ListKeys")) > 1
    np.testing.assert_array_equal(keys.frames, np.arange(300_000) - 5)
    np.testing.assert_array_equal(keys.values, values)
    assert keys.interpolations.shape == (300_000,)
    assert set(keys.interpolations) == {"linear"}
    assert keys.left_handles.shape == (300_000, 3, 2)
