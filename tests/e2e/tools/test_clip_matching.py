"""Matching strips that are nested, faded by keys, or cannot be matched."""

import pytest

import pegbar
from motions import run
from pegbar.paths import joint_path
from tools.figures import create_clip, places_of


@pytest.fixture(autouse=True)
def shot(client):
    """A clip that goes 2 along Z in 20 frames, and an Animation with a layer in a layer."""
    joints = [pegbar.Joint("hips", location=(0, 1, 0)), pegbar.Joint("leg", 0, (0, -0.5, 0))]
    with client.edit() as edit:
        edit.create_skeleton("figure", joints, up_axis="y")
    create_clip(client, "step", "figure", {("hips", "location"): ([0, 20], [(0, 1, 0), (0, 1, 2)])})
    with client.edit() as edit:
        edit.create_animation("shot")
        edit.create_layer("shot", "Outer")
        edit.create_layer("shot", "Clips", parent="Outer")
        edit.create_strip("shot", "Clips", "first", source="step", start=0)
        edit.create_strip("shot", "Clips", "second", source="step", start=20)


def test_keyed_influences_and_fades_neither_count_nor_change(client):
    weights = [
        (pegbar.LAYER_INFLUENCE, {"layer": "Outer"}),
        (pegbar.LAYER_INFLUENCE, {"layer": "Clips"}),
        (pegbar.STRIP_INFLUENCE, {"strip": "first"}),
        (pegbar.STRIP_FADE, {"strip": "second"}),
    ]
    with client.edit() as edit:
        for path, owner in weights:
            edit.set_keys("shot", path, [20, 30], [0.25, 1], **owner)
    result, _ = run(client, "match_strip", "shot", "second")
    assert result.measurements["moved"].value == pytest.approx(2)
    assert places_of(client, "shot", [30])["hips"][0] == pytest.approx([0, 1, 3])
    for path, owner in weights:
        assert client.get_keys("shot", path, **owner).values[:, 0].tolist() == [0.25, 1]


def test_strips_without_ends_are_matched_on_a_given_frame(client):
    with client.edit() as edit:
        edit.create_layer("shot", "Open")
        edit.create_strip("shot", "Open", "early", source="step")
        edit.create_strip("shot", "Open", "late", source="step", offset=5, fit=False)
    with pytest.raises(pegbar.InvalidValueError, match="give the frame"):
        run(client, "match_strip", "shot", "late", previous="early")
    result, _ = run(client, "match_strip", "shot", "late", previous="early", frame=10)
    assert result.measurements["moved"].value == pytest.approx(0.5)


def test_a_strip_that_plays_through_another_is_refused(client):
    with client.edit() as edit:
        edit.create_key_group("shot", "group")
        edit.create_strip("shot", "Clips", "meta", type="meta", start=50)
        edit.create_layer("shot", "Inner", parent="meta")
        edit.create_strip("shot", "Inner", "inner", source="step", start=50)
    for strip in ("group", "inner"):
        with pytest.raises(pegbar.UnsolvableError, match="match the strip that plays it"):
            run(client, "match_strip", "shot", strip, previous="first")


def test_a_placement_that_cannot_move_the_joint_is_refused(client):
    with client.edit() as edit:
        edit.update_strip("shot", "second", placement=pegbar.Placement(joint="leg"))
    with pytest.raises(pegbar.UnsolvableError, match=r'moves .*"leg".*"hips" does not hang'):
        run(client, "match_strip", "shot", "second", joint="hips")

    with client.edit() as edit:
        edit.update_strip("shot", "second", placement=pegbar.Placement(own_transform=True))
        edit.update_layer("shot", "Clips", mask=pegbar.Selector(joint_path("hips")))
    with pytest.raises(pegbar.UnsolvableError, match=r"no placement of .* under a mask"):
        run(client, "match_strip", "shot", "second")


def test_placing_a_joint_of_a_slot_that_travels_warns(client):
    with client.edit() as edit:
        edit.set_keys("step", "location[0]", [0, 20], [0, 1], interpolations="linear")
        edit.update_strip("shot", "second", placement=pegbar.Placement(joint="hips"))
    _, (warning,) = run(client, "match_strip", "shot", "second")
    assert "have it move the own transform" in warning
    assert places_of(client, "shot", [30])["hips"][0] == pytest.approx([1.5, 1, 3])
