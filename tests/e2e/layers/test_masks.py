"""Selectors, channel sets and masks."""

import numpy as np
import pytest

import pegbar
from layers.scenes import JOINTS, X, add_layer, change, create_figure, every_joint, joint_xs
from pegbar import MaskEntry, Range, Selector, joint_path
from pegbar.demo import create_demo

CHOICES = {
    "everything": (Selector(), list(JOINTS)),
    "path": (Selector(joint_path("spine")), ["spine"]),
    "subtree": (Selector(subtrees="spine"), ["spine", "hand.L", "hand.R"]),
    "star": (Selector(patterns='*.L"].location'), ["hand.L", "leg.L"]),
    "question mark": (Selector(patterns='pose.bones["hand.?"].location[0]'), ["hand.L", "hand.R"]),
    "set": (Selector(sets="hands"), ["hand.L", "hand.R"]),
    "union": (Selector(joint_path("hips"), subtrees="leg.L"), ["hips", "leg.L"]),
    "slot": (Selector(subtrees="leg.L", slot="Slot"), ["leg.L"]),
}


@pytest.fixture
def _figure(client):
    with client.edit() as edit:
        create_figure(edit, 0)
        add_layer(edit, "Top", every_joint(8))
        edit.create_channel_set("clip", "hands", Selector(patterns="*hand*"))


@pytest.mark.usefixtures("_figure")
@pytest.mark.parametrize("name", CHOICES)
def test_a_selector_means_the_same_to_lists_edits_and_masks(client, name):
    selector, joints = CHOICES[name]
    listed = [channel.path for channel in client.list_channels("clip", selector, layer="Top")]
    assert sorted(listed) == sorted(joint_path(joint, X) for joint in joints)

    masked, deleted, scaled = client.edit(), client.edit(), client.edit()
    masked.update_layer("clip", "Top", mask=selector)
    deleted.delete_keys("clip", selector, layer="Top")
    scaled.scale_keys("clip", selector, value_factor=2)
    for draft, chosen, rest in [(masked, 8, 0), (deleted, 0, 8), (scaled, 16, 8)]:
        expected = [chosen if joint in joints else rest for joint in JOINTS]
        assert joint_xs(client.at(draft=draft)) == expected


@pytest.mark.usefixtures("_figure")
def test_the_last_entry_gives_the_weight(client):
    hand, upper = Selector(subtrees="hand.L"), MaskEntry(Selector(subtrees="spine"), 0.5)
    change(client, "update_layer", "Top", mask=[upper, hand])
    assert joint_xs(client) == [0, 4, 8, 4, 0]
    change(client, "update_layer", "Top", mask=[hand, upper], influence=0.5)
    assert joint_xs(client) == [0, 2, 2, 2, 0]
    assert list(client.list_layers("clip"))[1].mask == (MaskEntry(hand), upper)
    change(client, "update_layer", "Top", mask=())
    assert joint_xs(client) == [4] * 5


@pytest.mark.usefixtures("_figure")
def test_a_mask_follows_its_set_and_the_skeleton(client):
    change(client, "update_layer", "Top", mask=Selector(sets="hands"))
    change(client, "update_channel_set", "hands", name="limbs")
    assert joint_xs(client) == [0, 0, 8, 8, 0]
    change(client, "update_channel_set", "limbs", channels=Selector(subtrees="leg.L"))
    assert joint_xs(client) == [0, 0, 0, 0, 8]
    change(client, "update_channel_set", "limbs", channels=Selector(subtrees="spine"))
    assert joint_xs(client) == [0, 8, 8, 8, 0]
    with client.edit() as edit:
        parents = {**JOINTS, "hand.R": None}
        edit.update_skeleton("figure", joints=[pegbar.Joint(*each) for each in parents.items()])
    assert joint_xs(client) == [0, 8, 8, 0, 0]


@pytest.mark.usefixtures("_figure")
def test_what_a_mask_or_set_names_cannot_be_deleted(client):
    slot = change(client, "create_slot", "Prop").results[0].id
    change(client, "update_layer", "Top", mask=Selector(sets="hands"))
    change(client, "create_channel_set", "all of prop", Selector(slot="Prop"))
    sets = list(client.list_channel_sets("clip", page_size=1))
    assert [(each.name, each.channels) for each in sets] == [
        ("all of prop", Selector(slot=slot)),
        ("hands", Selector(patterns="*hand*")),
    ]
    with pytest.raises(pegbar.InUseError, match="Top"):
        change(client, "delete_channel_set", "hands")
    with pytest.raises(pegbar.InUseError, match="all of prop"):
        change(client, "delete_slot", "Prop")
    with client.edit() as edit:
        edit.update_layer("clip", "Top", mask=())
        for each in sets:
            edit.delete_channel_set("clip", each.id)
        edit.delete_slot("clip", "Prop")
    assert (list(client.list_channel_sets("clip")), joint_xs(client)) == ([], [8] * 5)


def local_transforms(client, animation, frames):
    return client.evaluate(animation, frames, format="local_transforms")


def assert_same_transforms(ours, expected):
    ours = ours.copy()
    # A quaternion and its negative are one rotation.
    ours[..., 3:7] *= np.sign((ours * expected)[..., 3:7].sum(axis=-1, keepdims=True))
    np.testing.assert_allclose(ours, expected, atol=1e-5)


def play_upper_body_over_legs(client, upper, lower, waist, frames):
    """Returns the poses, having checked that `upper` acts fully from `waist` up and not below."""
    beneath = local_transforms(client, lower, frames).values
    with client.edit() as edit:
        edit.create_layer(lower, "Upper body")
        edit.copy_keys(upper, to_animation=lower, to_layer="Upper body")
    above = local_transforms(client, lower, frames).values
    with client.edit() as edit:
        edit.update_layer(lower, "Upper body", mask=Selector(subtrees=waist))
    mixed = local_transforms(client, lower, frames)

    in_subtree = np.zeros(len(mixed.targets), bool)
    for index, parent in enumerate(mixed.layout.parents):
        in_subtree[index] = mixed.targets[index] == waist or (parent >= 0 and in_subtree[parent])
    for part in (in_subtree, ~in_subtree):
        assert abs(above - beneath)[:, part].max() > 0.1, "the clips differ there"
    assert_same_transforms(mixed.values, np.where(in_subtree[:, None], above, beneath))
    return mixed


def test_a_captured_punch_plays_over_a_captured_walk(shared, client):
    files = [shared / f"files/bvh/cmu_02_{take}.bvh" for take in ("05_punch", "01_walk")]
    punch, walk = client.import_files(files).animations
    frames = Range(1, 343, 2.5)
    mixed = play_upper_body_over_legs(client, punch.id, walk.id, "LowerBack", frames)
    alone = local_transforms(client, punch.id, frames)
    for joint in ("LowerBack", "Head", "RightArm", "LeftHand"):
        assert_same_transforms(mixed[joint], alone[joint])


def test_the_demo_waves_as_it_walks(client):
    create_demo(client)
    frames = Range(0, 32, 0.5)
    mixed = play_upper_body_over_legs(client, "wave", "walk", "spine", frames)
    alone = local_transforms(client, "wave", frames)
    for joint in ("upper_arm.R", "forearm.R"):
        assert_same_transforms(mixed[joint], alone[joint])
