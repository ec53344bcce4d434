"""Motion in, a layer on top, ghosts that follow, and the same poses after a crash."""

import json
from collections import namedtuple

import numpy as np
import pytest

import pegbar
from harness import PATIENCE, read_line
from pegbar.demo import create_demo

Source = namedtuple("Source", "file arm hand foot")
ANGLE = 0.8
TURN = np.array([[np.cos(ANGLE), -np.sin(ANGLE), 0], [np.sin(ANGLE), np.cos(ANGLE), 0], [0, 0, 1]])


@pytest.fixture(params=["capture", "demo"])
def source(request):
    if request.param == "demo":
        return Source(None, "upper_arm.L", "hand.L", "foot.L")
    file = request.getfixturevalue("shared") / "files/bvh/cmu_02_01_walk.bvh"
    return Source(file, "LeftArm", "LeftHand", "LeftFoot")


def assert_only_the_arm_turned(source, targets, before, after):
    arm, hand, foot = (targets.index(joint) for joint in source[1:])
    np.testing.assert_allclose(after[:, arm, :3, :3], before[:, arm, :3, :3] @ TURN, atol=1e-5)
    assert np.linalg.norm(after[:, hand, :3, 3] - before[:, hand, :3, 3], axis=1).min() > 0.1
    np.testing.assert_allclose(after[:, foot], before[:, foot], atol=1e-5)


def test_from_python(source, server, client, other):
    made = client.import_files(source.file) if source.file else create_demo(client)
    walk = made.animations[0].name
    with other.stream_ghosts(walk, 10, before=2, after=2) as stream:
        before = stream.next(PATIENCE)
        with client.edit("Raise the arm") as edit:
            edit.create_layer(walk, "Tweak", mix_mode="combine")
            path = pegbar.joint_path(source.arm, "rotation_euler")
            edit.set_keys(walk, path, 10, (0, 0, ANGLE), layer="Tweak")
        after = stream.next(PATIENCE)
    assert after.revision == edit.result.revision == before.revision + 1
    assert after.frames.tolist() == [8, 9, 11, 12]
    assert_only_the_arm_turned(source, after.targets, before.values, after.values)

    poses = client.evaluate(walk, pegbar.Range(0, 30, 0.5))
    server.kill()
    server.start()
    again = client.evaluate(walk, pegbar.Range(0, 30, 0.5))
    assert (again.revision, again.targets) == (after.revision, after.targets)
    np.testing.assert_array_equal(again.values, poses.values)
    np.testing.assert_allclose(again.values[[16, 18, 22, 24]], after.values, atol=1e-5)


def test_from_the_command_line(source, server, cli):
    made = cli.json("import", source.file) if source.file else cli.json("demo")
    walk = made["animations"][0]["name"]
    cli("layer", "add", walk, "Tweak", "--mix", "combine")
    path = pegbar.joint_path(source.arm, "rotation_euler")
    around = ("--frame", 10, "--before", 2, "--after", 2)
    with cli.spawn("ghosts", walk, *around, "--follow", "--json", user="watcher") as follower:
        try:
            before = json.loads(read_line(follower))
            key = ("--layer", "Tweak", "--frame", 10, "--value", f"0,0,{ANGLE}")
            keyed = cli.json("key", "set", walk, path, *key)
            after = json.loads(read_line(follower))
        finally:
            follower.kill()
    assert after["revision"] == keyed["revision"] == before["revision"] + 1
    assert after == cli.json("ghosts", walk, *around)
    old, new = (np.array([g["matrices"] for g in each["ghosts"]]) for each in (before, after))
    assert_only_the_arm_turned(source, after["targets"], old, new)

    poses = cli.json("eval", walk, "--frames", "8,9,11,12")
    np.testing.assert_allclose(poses["matrices"], new, atol=1e-5)
    server.kill()
    server.start()
    assert cli.json("eval", walk, "--frames", "8,9,11,12") == poses

    cli("undo")
    np.testing.assert_allclose(
        cli.json("eval", walk, "--frames", "8,9,11,12")["matrices"], old, atol=1e-5
    )
