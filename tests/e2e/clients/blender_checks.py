"""Compares what Blender shows with what the server has."""

import numpy as np

from pegbar import joint_path

FRAMES = list(range(1, 31))
BETWEEN = np.arange(-5, 40, 0.75).tolist()
ARM = joint_path('arm "L"', "rotation_euler")
# Y up to Z up.
UPRIGHT = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def served(client, clip="Swing", frames=FRAMES, **view):
    poses = client.evaluate(clip, frames, **view)
    return {name: poses[name].tolist() for name in poses.targets}


def assert_same(poses, wanted):
    assert poses.keys() == wanted.keys()
    for name in wanted:
        np.testing.assert_allclose(poses[name], wanted[name], rtol=0, atol=1e-4, err_msg=name)


def assert_same_keys(keys, wanted):
    for path, (names, numbers) in wanted.items():
        assert keys[path][0] == names, path
        np.testing.assert_allclose(keys[path][1], numbers, rtol=0, atol=1e-4, err_msg=path)


def assert_comes_to_show(blender, wanted):
    """By the timer alone."""
    blender("until(lambda: shows(wanted, frames))", wanted=wanted, frames=FRAMES)


def add_tweak(client, name="Tweak"):
    before = client.evaluate("Swing", FRAMES).values
    with client.edit() as edit:
        edit.create_layer("Swing", name, mix_mode="combine")
        edit.set_keys("Swing", ARM, [1, 15, 30], [(0, 0, 0), (0.5, 0, 1), (0, 0.3, 0)], layer=name)
    assert np.abs(client.evaluate("Swing", FRAMES).values - before).max() > 0.3


def layer_names(client, clip="Swing"):
    return [layer.name for layer in client.list_layers(clip)]


def positions(poses, names):
    return np.array([poses[name] for name in names])[..., 3]
