"""Key reduction of scales, of numbers that move no joint, and of angles in gimbal lock."""

import numpy as np
import pytest

from cleaning import arm, bone, make, values
from motions import matrices, positions, run

FRAMES, BETWEEN = np.arange(61.0), np.arange(0, 60, 1 / 7)
GLOW, TINT = '["glow"]', '["tint"]'
LAMP = {
    GLOW: (FRAMES, np.sin(FRAMES / 9)),
    TINT: (FRAMES, np.c_[np.cos(FRAMES / 9), FRAMES / 60, 2 + np.sin(FRAMES / 12)]),
}


def drift(client, name, before):
    return np.linalg.norm(positions(client, name, BETWEEN) - before, axis=-1).max()


@pytest.mark.parametrize("place", [{}, {"to_animation": "small"}])
def test_properties_keep_within_the_value_tolerance(client, place):
    make(client, "a", LAMP)
    before = {path: values(client, "a", path, BETWEEN) for path in LAMP}
    result, _ = run(client, "reduce_keys", "a", value_tolerance=0.01, **place)
    for path, old in before.items():
        error = abs(values(client, place.get("to_animation", "a"), path, BETWEEN) - old).max()
        assert 0.001 < error <= 0.01
    assert result.key_count < 24


def test_a_new_animation_gets_the_other_properties_with_nothing_lost(client):
    make(client, "a", LAMP)
    run(client, "reduce_keys", "a", channels=GLOW, value_tolerance=0.01, to_animation="small")
    assert len(client.get_keys("small", GLOW)) < 8
    before = values(client, "a", TINT, BETWEEN)
    assert values(client, "small", TINT, BETWEEN) == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize("place", [{}, {"overwrite": True}])
@pytest.mark.parametrize(("length", "middle"), [(0.1, 1), (10, 1), (1, -1), (1, 0)])
def test_a_scale_counts_by_how_far_it_moves_the_joints(client, place, length, middle):
    scale = (FRAMES, middle + 0.5 * np.sin(FRAMES / 9))
    make(client, "a", {bone("shoulder", "scale[0]"): scale}, joints=arm(length))
    before = positions(client, "a", BETWEEN)
    result, _ = run(client, "reduce_keys", "a", tolerance=0.01, **place)
    assert 0.001 < drift(client, "a", before) <= 0.01
    assert result.key_count < 12


def test_a_joint_turns_beneath_a_scale_that_comes_to_zero(client):
    curves = {
        bone("shoulder", "scale"): ([0, 20, 30, 60], np.outer([1, 0, 0, 1], np.ones(3))),
        bone("hand", "rotation_euler[2]"): (FRAMES, np.sin(FRAMES / 9)),
    }
    make(client, "a", curves, joints=arm())
    before = matrices(client, "a", BETWEEN)
    result, _ = run(client, "reduce_keys", "a", skin_distance=1, tolerance=0.01)
    # The ends of the axes are no further out than the skin.
    error = matrices(client, "a", BETWEEN) - before
    assert np.linalg.norm(error[..., :3] + error[..., 3:], axis=-2).max() <= 0.01
    assert result.key_count < 40


def test_angles_that_swing_in_gimbal_lock_become_a_quaternion(client):
    angles = np.c_[FRAMES, np.full(61, 1.55), FRAMES]
    make(client, "a", {bone("shoulder"): (FRAMES, angles)}, joints=arm())
    before = positions(client, "a", BETWEEN)
    run(client, "reduce_keys", "a", to_animation="small")
    assert drift(client, "small", before) <= 0.001
    paths = {channel.path for channel in client.list_channels("small")}
    assert paths == {bone("shoulder", f"rotation_quaternion[{c}]") for c in range(4)}
