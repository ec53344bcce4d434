"""What is measured in frames goes along when keys are moved or scaled."""

import numpy as np
import pytest

import pegbar
from layers.scenes import X, add_layer, change, create_clip, create_stage, xs
from pegbar import Limits, ModifierRange, Stepped

FRAMES = np.arange(0.25, 10, 0.5)


def between(first, last):
    return (first <= FRAMES) & (last >= FRAMES)


@pytest.mark.parametrize(
    ("modifier", "read_at"),
    [
        (Stepped(2, 1, start=3, end=8), np.where(between(3, 8), (FRAMES - 1) // 2 * 2 + 1, FRAMES)),
        (Limits(min_frame=2, max_frame=6), FRAMES.clip(2, 6)),
        (
            Limits(max_value=0.2, range=ModifierRange(4, 7)),
            np.where(between(4, 7), 2, FRAMES),
        ),
    ],
)
def test_a_strip_takes_the_modifiers_of_its_influence_along(client, modifier, read_at):
    create_stage(client)
    with client.edit() as edit:
        edit.create_strip("clip", "Top", "in", source="ramp", start=0)
        place = {"strip": "in"}
        edit.set_keys(
            "clip", pegbar.STRIP_INFLUENCE, [0, 10], [0, 1], interpolations="linear", **place
        )
        edit.update_channels("clip", pegbar.STRIP_INFLUENCE, modifiers=[modifier], **place)
    expected = pytest.approx(-1 + (FRAMES + 1) * read_at / 10, abs=1e-4)
    assert xs(client, FRAMES) == expected
    change(client, "move_strip", "in", 2.5)
    assert xs(client, FRAMES + 2.5) == expected
    client.undo()
    assert xs(client, FRAMES) == expected


# Blender's formula has no mirror image for an amplitude above the change in value.
@pytest.mark.parametrize(("amplitude", "factor"), [(2, 3), (0.8, -2)])
def test_scaling_elastic_keys_scales_their_swings(client, amplitude, factor):
    with client.edit() as edit:
        create_clip(edit)
        add_layer(edit, "Base")
        edit.set_keys(
            "clip", X, [0, 10], [0, 1], interpolations="elastic", amplitudes=amplitude, periods=3
        )
    before = np.array(xs(client, FRAMES))
    assert before.max() > 1.2  # It swings past its last key.
    change(client, "scale_keys", time_factor=2, value_factor=factor)
    assert xs(client, 2 * FRAMES) == pytest.approx(factor * before, abs=1e-3)
