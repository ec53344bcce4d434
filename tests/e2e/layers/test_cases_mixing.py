"""Faults of additive clips, fades and keying that users of other animation software have met."""

import numpy as np
import pytest

import pegbar
from layers.scenes import X, Y, add_layer, create_clip, points, rounded, xs
from layers.sources import constant, create_shot, create_source
from pegbar import Cue, ReferencePose

SCALE = "scale[0]"


def combine(edit, source, influence=1, **strip):
    edit.create_layer("clip", "Extra", mix_mode="combine", influence=influence)
    edit.create_strip("clip", "Extra", source=source, **strip)


def scales(client, frames):
    return rounded(client.evaluate("clip", frames, format="property_values")["scale"][:, 0])


@pytest.mark.parametrize(("frame", "weight", "scale"), [(10, 1, 6), (0, 1, 4), (10, 0.5, 4.899)])
def test_a_reference_scale_is_divided_out_and_not_subtracted(client, frame, weight, scale):
    with client.edit() as edit:
        create_source(edit, "grow", {SCALE: {0: 2, 10: 3}})
        create_source(edit, "clip", constant(4, SCALE))
        combine(edit, "grow", weight, reference_pose=0)
    assert scales(client, frame) == [scale]


def test_making_a_cubic_clip_additive_alters_values_and_not_slopes(client):
    with client.edit() as edit:
        create_shot(edit, "cubic")
        left, right = [(-2 / 3, -2), (-2 / 3, -2 / 3)], [(2 / 3, 2), (2 / 3, 2 / 3)]
        edit.set_keys("cubic", X, [0, 2], [5, 9], left_handles=left, right_handles=right)
        create_clip(edit)
        combine(edit, "cubic", reference_pose=0)
    assert xs(client, [0, 1, 2]) == [0, 2.5, 4]
    frames = np.linspace(0, 2, 21)
    np.testing.assert_allclose(
        xs(client, frames), np.array(xs(client, frames, "cubic")) - 5, atol=2e-4
    )


def test_a_channel_that_the_reference_lacks_uses_rest_and_says_so(client):
    with client.edit() as edit:
        create_source(edit, "lean", {X: {0: 5}, Y: {0: 7}})
        create_source(edit, "stand", constant(2))
        create_source(edit, "clip", {X: {0: 100}, Y: {0: 100}})
        combine(edit, "lean", reference_pose=ReferencePose(0, "stand"))
        edit.create_object("actor", animation="clip", properties={"location": (0, 1, 0)})
    poses = client.evaluate("actor", 0, format="world_positions")
    assert rounded(poses.values[0, 0]) == [103, 106, 0]
    notes = [*edit.result.warnings, *poses.layout.warnings]
    assert any("location" in note and "rest" in note for note in notes), notes


def test_a_channel_that_one_clip_lacks_fades_to_rest_and_not_to_zero(client):
    with client.edit() as edit:
        create_source(edit, "a", constant(3, SCALE))
        create_source(edit, "b", constant(5))
        create_shot(edit)
        edit.create_strip("clip", "Base", source="a", start=-10, end=10, offset=0)
        edit.create_strip("clip", "Base", source="b", start=0, end=20, offset=0)
    assert scales(client, [0, 5, 10]) == [3, 2, 1]


def create_sandwich(client, influence):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base", {X: 10})
        add_layer(edit, "Keyed", mix_mode="combine", influence=influence)
        add_layer(edit, "Above", {X: 1}, mix_mode="combine")


def test_a_key_on_an_additive_layer_stores_its_share_and_not_the_final_value(client):
    create_sandwich(client, 0.5)
    with client.edit() as edit:
        edit.key_visible("clip", 0, {X: 13}, layer="Keyed")
    assert (points(client, layer="Keyed"), xs(client, 0)) == ({0: 4}, [13])


def test_a_key_on_a_layer_without_influence_is_refused(client):
    create_sandwich(client, 0)
    edit = client.edit()
    edit.key_visible("clip", 0, {X: 13}, layer="Keyed")
    with pytest.raises(pegbar.UnsolvableError, match="influence"):
        edit.commit()
    assert list(client.list_channels("clip", layer="Keyed")) == []


def create_pair(edit):
    """At 10 frames a second, "a" is at x = 0 and "b" at x = 10."""
    create_source(edit, "a", constant(0), rate=10)
    create_source(edit, "b", constant(10), rate=10)


def test_a_fade_does_not_pop_at_its_start(client):
    with client.edit() as edit:
        create_pair(edit)
        create_shot(edit)
        edit.create_strip("clip", "Base", source="a", start=-10, end=10, offset=0)
        edit.create_strip("clip", "Base", source="b", start=0, end=20, offset=0)
    assert xs(client, [-1, 0, 0.5, 5, 10, 11]) == [0, 0, 0.5, 5, 10, 10]


def test_an_interrupted_fade_goes_on_from_the_current_mix(client):
    with client.edit() as edit:
        create_pair(edit)
    cues = [Cue("a", 0), Cue("b", 0, fade=1), Cue("a", 0.6, fade=0.4)]
    poses = client.evaluate_playback(cues, np.arange(5, 11) / 10, format="world_positions")
    assert rounded(poses.values[:, 0, 0]) == [5, 6, 4.5, 3, 1.5, 0]
