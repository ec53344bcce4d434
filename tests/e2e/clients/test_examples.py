"""The Python examples do what they say."""

import re
import subprocess
import sys

import numpy as np
import pytest

import pegbar
from harness import PATIENCE, ROOT

EXAMPLES = ROOT / "clients/python/examples"


@pytest.fixture
def run(server, tmp_path):
    def python(*arguments):
        result = subprocess.run(
            [sys.executable, "-W", "error::RuntimeWarning", *arguments],
            cwd=tmp_path,
            env={"PEGBAR_SERVER": server.address, "PYTHONPATH": str(ROOT / "clients/python/src")},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return python


def printed(text, unit):
    return [float(number) for number in re.findall(rf"(-?[\d.]+) {unit}\b", text)]


def messages(client):
    """Those after the demo's."""
    return [entry.message for entry in client.list_history()][::-1][1:]


def test_every_example_has_a_test():
    assert {f"test_{path.stem}" for path in EXAMPLES.glob("*.py")} <= set(globals())


def test_mixing_board(run, client):
    heights = printed(run(EXAMPLES / "mixing_board.py"), "m")

    def hips(clip, frame):
        return client.evaluate(clip, frame, format="world_positions")["hips"][0, 1]

    walking, running = hips("walk", 8), hips("run", 8)
    assert abs(walking - running) > 0.01
    assert heights == pytest.approx(np.linspace(walking, running, 5)[:3], abs=1e-3)
    assert hips("board", 8) == pytest.approx((walking + running) / 2, abs=1e-5)
    assert messages(client) == ["Build a mixing board", "Mix a jog", "Set keys"]
    with_wave, without = (client.evaluate("board", [8, 45], mute=mute) for mute in ((), "wave"))
    assert np.allclose(with_wave.values[0], without.values[0], atol=1e-5)
    assert not np.allclose(with_wave["hand.R"][1], without["hand.R"][1], atol=0.05)


def test_takes(run, client):
    turns = printed(run(EXAMPLES / "takes.py"), "degrees")
    head = pegbar.joint_path("head", "rotation_euler")

    def degrees(frames, **view):
        poses = client.evaluate("look", frames, format="property_values", **view)
        return np.degrees(poses[head][:, 1])

    assert turns - degrees(16, mute="Takes") == pytest.approx([40, -40, 15], abs=1)
    frames = [16, 39, 40]
    assert degrees(frames) - degrees(frames, mute="Takes") == pytest.approx([40, 40, 15], abs=1)
    assert len(messages(client)) == 2


def test_cross_fade(run, client):
    heights = printed(run(EXAMPLES / "cross_fade.py"), "m")

    def foot(*cues):
        cues = [pegbar.Cue(clip, time, fade, loop=True) for clip, time, fade in cues]
        poses = client.evaluate_playback(cues, np.arange(41) / 20, format="world_positions")
        return poses["foot.L"][:, 1]

    walk, run_, fades = ("walk", 0, 0), ("run", 1.5, 0), [("run", 0.5, 0.4), ("walk", 0.7, 0.4)]
    assert heights == pytest.approx(foot(walk, *fades, ("run", 1.5, 0.4)), abs=1e-4)
    assert heights[:11] == pytest.approx(foot(walk)[:11], abs=1e-4)
    assert heights[11:20] != pytest.approx(foot(walk)[11:20], abs=0.01)
    assert heights[38:] == pytest.approx(foot(walk, run_)[38:], abs=1e-4)
    assert messages(client) == []


def test_scripted_timeline(run, client):
    assert run(EXAMPLES / "scripted_timeline.py") == "6 s, to frame 144\n"
    assert client.revision() == 1
    poses = client.evaluate("boxes", seconds=[0, 0.99, 1, 2, 3.5, 5, 6], format="property_values")
    assert poses["box 3:hide_render"][:, 0].tolist() == [1, 1, 0, 0, 0, 0, 1]
    path = [(3, 4, 0)] * 3 + [(3, 0, 0), (0, 0, -3), (-3, 0, 0), (-3, 0, 0)]
    np.testing.assert_allclose(poses["box 3:location"], path, atol=1e-3)
    assert poses["box 1:scale"][-2:].tolist() == [[1, 1, 1], [0, 0, 0]]
