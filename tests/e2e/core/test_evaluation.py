"""Times, formats and subsets, and ranges of any size."""

import numpy as np
import pytest

import pegbar
from pegbar import Range
from scenes import create_chain, create_slide, set_x, x_at, xs


@pytest.mark.parametrize(
    ("times", "frames"),
    [
        ({"frames": 0}, [0]),
        ({"frames": [7, 2.5, 7]}, [7, 2.5, 7]),
        ({"frames": np.arange(6)[::2]}, [0, 2, 4]),
        ({"frames": range(3)}, [0, 1, 2]),
        ({"frames": Range(1, 3)}, [1, 2, 3]),
        ({"frames": Range(0, 5, 2)}, [0, 2, 4, 5]),
        ({"seconds": 0.5}, [12]),
        ({"seconds": Range(0, 1, 0.5)}, [0, 12, 24]),
    ],
    ids=str,
)
def test_times(client, times, frames):
    create_slide(client)
    poses = client.evaluate("slide", **times)
    assert poses.frames.tolist() == xs(poses) == frames
    assert [x for run in client.stream_poses("slide", **times) for x in xs(run)] == frames


def test_formats_and_subsets(client):
    create_chain(client, 4)
    half = 0.5**0.5
    with client.edit() as edit:
        edit.set_keys(
            "chain", pegbar.joint_path("j1", "rotation_quaternion"), 0, (half, 0, 0, half)
        )
        edit.set_keys("chain", '["mood"]', 0, 0.25)

    world = client.evaluate("chain", [8, 16], targets=["j3", "j0"])
    assert (world.values.shape, world.layout.parents) == ((2, 2, 3, 4), (1, -1))
    expected = [[0, -1, 0, 6], [1, 0, 0, 1], [0, 0, 1, 0], [0, 0, 0, 1]]
    np.testing.assert_allclose(world.matrices()[0, 0], expected, atol=1e-5)

    positions = client.evaluate("chain", [8, 16], format="world_positions")
    np.testing.assert_allclose(positions["j3"], [(6, 1, 0), (14, 1, 0)], atol=1e-5)

    local = client.evaluate("chain", 8, format="local_transforms", targets="j1")
    np.testing.assert_allclose(local.values, [[(0, 1, 0, half, 0, 0, half, 1, 1, 1)]], atol=1e-6)

    values = client.evaluate("chain", [8, 16], format="property_values")
    assert values.values.shape == (2, 8)
    assert values['["mood"]'].tolist() == [[0.25], [0.25]]
    np.testing.assert_allclose(values[pegbar.joint_path("j0", "location")], [(8, 0, 0), (16, 0, 0)])


def test_names_travel_once_and_again_when_they_change(watched, spy):
    create_chain(watched, 2)
    assert [watched.evaluate("chain", frame).targets for frame in (0, 1)] == [("j0", "j1")] * 2
    with watched.edit() as edit:
        edit.update_skeleton("links", joints=[pegbar.Joint("j0"), pegbar.Joint("tip", 0)])
    assert watched.evaluate("chain", 0).targets == ("j0", "tip")
    with watched.edit() as edit:
        edit.update_animation("chain", rate=60)
    assert watched.evaluate("chain", 0).layout.rate == 60
    assert [each.HasField("layout") for each in spy.replies("Evaluate")] == [
        True,
        False,
        True,
        True,
    ]


def test_a_range_too_large_for_one_reply_arrives_whole(watched, spy):
    create_chain(watched, 50)
    reports = []
    poses = watched.evaluate("chain", Range(0, 4000), progress=lambda *done: reports.append(done))
    assert spy.replies("Evaluate") == []
    assert poses.frames.tolist() == list(range(4001))
    np.testing.assert_allclose(poses["j49"][:, 0, 3], poses.frames, rtol=1e-6)
    assert len(reports) > 1
    assert reports[-1] == (4001, 4001)


def test_a_stream_stays_at_its_revision(client, other):
    revision = create_slide(client)
    with client.stream_poses("slide", Range(0, 1_000_000)) as stream:
        next(stream)
        set_x(other, 100, -1)
        ends = {(run.revision, float(run.values[-1, 0, 0, 3])) for run in stream}
    assert ends == {(revision, 100)}


def test_closed_streams_leave_the_server_free(server, client):
    create_slide(client)
    create_chain(client, 500)
    # Each would be 2.4 terabytes, which neither a call nor the shutdown could wait out.
    for _ in range(20):
        with client.stream_poses("chain", Range(1, 100_000_000)) as stream:
            assert stream.total_count == 100_000_000
            assert next(stream).frames[0] == 1
        assert list(stream) == []
    assert x_at(client, 10) == 10
    server.stop()
