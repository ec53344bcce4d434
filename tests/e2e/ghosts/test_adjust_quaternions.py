"""A quaternion that is given as the value of several poses, by weights."""

import numpy as np
import pytest

from cleaning import make, values

TURN = "rotation_quaternion"


def turned(angles):
    """Quaternions that turn about (1, 2, 2)."""
    halves = np.array(angles) / 2
    return np.c_[np.cos(halves), np.outer(np.sin(halves), (1, 2, 2)) / 3]


@pytest.mark.parametrize("factor", [1, -1, 3])
def test_a_weight_is_a_share_of_the_short_arc_whatever_the_sign_and_length(client, factor):
    make(client, "a", {TURN: ([0, 40], turned([0.4, 0.4]))}, kind="rotation")
    frames, goal = [10, 20, 30], factor * turned([2.8])[0]
    with client.edit() as edit:
        edit.adjust_poses("a", frames, weights=[0, 0.25, 1], values={TURN: goal})
    shown = values(client, "a", TURN, frames)
    assert shown * np.sign(shown[:, :1]) == pytest.approx(turned([0.4, 1, 2.8]), abs=1e-5)
