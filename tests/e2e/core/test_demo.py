"""The demo moves as a body and a ball should."""

import numpy as np
import pytest

import pegbar
from pegbar.demo import create_demo
from scenes import create_slide, names

# Points of the sole, in the space of a joint.
SOLE = [("foot", (0, -0.08, -0.06, 1)), ("toe", (0, -0.01, 0, 1)), ("toe", (0, -0.01, 0.06, 1))]


def play(client, name, **query):
    create_demo(client)
    start, end = client.get_data_block(name).key_range
    return client.evaluate(name, pegbar.Range(start, end, 0.5), **query)


def soles(poses):
    """[point, time, xyz]."""
    return np.array([poses[f"{joint}.{side}"] @ point for side in "LR" for joint, point in SOLE])


def test_it_is_one_commit_and_is_not_made_twice(cli, client):
    first = cli.json("demo")
    assert [each["name"] for each in first["animations"]] == ["walk", "run", "jump", "wave", "ball"]
    assert (first["created"], first["revision"]) == (True, 1)
    assert cli.json("demo") == {**first, "created": False}
    assert "already" in cli("demo").stdout
    client.undo()
    assert names(client) == []


def test_it_leaves_a_users_clip_of_the_same_name_alone(client):
    create_slide(client, "jump")
    with pytest.raises(pegbar.AlreadyExistsError, match="jump"):
        create_demo(client)
    assert names(client) == ["jump"]


@pytest.mark.parametrize("name", ["walk", "run", "jump", "wave"])
def test_feet_keep_to_the_floor_and_knees_bend_forward(client, name):
    poses = play(client, name)
    assert poses.layout.warnings == ()
    points = soles(poses)
    assert points[..., 1].min() > -0.01
    down = points[..., 1] < 0.002
    planted = down[:, 1:] & down[:, :-1]
    assert np.linalg.norm(np.diff(points[..., ::2], axis=1), axis=2)[planted].max() < 0.008
    in_the_air = points[..., 1].min(axis=0) > 0.01
    assert in_the_air.any() == (name in ("run", "jump"))
    for side in "LR":
        hip, knee, ankle = (poses[f"{joint}.{side}"][..., 3] for joint in ("thigh", "shin", "foot"))
        assert np.cross(knee - hip, ankle - knee)[:, 0].min() > 0


@pytest.mark.parametrize("name", ["walk", "run"])
def test_a_cycle_ends_as_it_began_one_stride_on(client, name):
    first, last = play(client, name).values[[0, -1]]
    stride = last[0, 2, 3] - first[0, 2, 3]
    assert stride > 1
    first[:, 2, 3] += stride
    np.testing.assert_allclose(last, first, atol=1e-5)


def test_the_ball_falls_freely_and_squashes_on_the_floor(client):
    ball = play(client, "ball", format="local_transforms").values[:, 0].astype(float)
    height, scale = ball[:, 1], ball[:, 7:]
    bottom = height - 0.12 * scale[:, 1]
    assert bottom.min() == pytest.approx(0, abs=1e-5)
    assert scale[:, 1].min() < 0.7
    np.testing.assert_allclose(scale[::2].prod(axis=1), 1, rtol=0.02)
    acceleration = np.diff(height, 2) * 60**2
    flying = bottom[1:-1] > 1e-4
    assert flying.sum() > 100
    np.testing.assert_allclose(acceleration[flying], -9.81, atol=0.02)
