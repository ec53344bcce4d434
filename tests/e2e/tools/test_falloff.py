"""The shapes with which a proportional change fades out."""

import numpy as np
import pytest

import pegbar
from motions import frames_of, positions, run
from pegbar.demo import create_demo

# The share of the change by the distance from its frame, where 1 is the end of the falloff.
SHAPES = {
    "sharp": lambda away: (1 - away) ** 2,
    "round": lambda away: np.sqrt(1 - away**2),
    "constant": np.ones_like,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_change_fades_out_in_the_shape_asked_for(client, shape):
    create_demo(client)
    frames = frames_of(client, "jump")
    before = positions(client, "jump", frames)
    lift = pegbar.TransformChange("hips", move=(0, 0.2, 0))
    run(client, "edit_proportionally", "jump", 30, lift, falloff=pegbar.Falloff(10, 4, shape))
    after = np.asarray(frames, float) - 30
    away = np.where(after < 0, -after / 10, after / 4)
    wanted = np.where(away > 1, 0, 0.2 * SHAPES[shape](np.minimum(away, 1)))
    moved = positions(client, "jump", frames) - before
    assert moved == pytest.approx(np.multiply.outer(wanted, [[0, 1, 0]] * 21), abs=1e-5)
