"""The example in the C++ manual is real. The client's own tests are in tests/e2e/cpp."""

import math
import os
import subprocess
import textwrap

import pytest

from harness import PATIENCE, ROOT
from manual.pages import blocks

ARM = """HIERARCHY
ROOT Arm
{
  OFFSET 0 0 0
  CHANNELS 3 Zrotation Yrotation Xrotation
  End Site
  {
    OFFSET 1 0 0
  }
}
MOTION
Frames: 1
Frame Time: 0.04
0 0 0
"""


def raise_arm(server, file, joint):
    return subprocess.run(
        [ROOT / "build/examples/raise_arm", file, joint],
        env={**os.environ, "PEGBAR_SERVER": server.address},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )


def test_the_manual_shows_the_example_that_is_built_and_snippets_that_are_run():
    example, *snippets = blocks("cpp.md", "cpp")
    for page in ("cpp-sharing.md", "cpp-ghosts.md", "playback.md"):
        snippets += blocks(page, "cpp")
    assert example == (ROOT / "clients/cpp/examples/raise_arm.cc").read_text()
    tests = ROOT / "tests/e2e/cpp"
    tested = (tests / "manual_test.cc").read_text() + (tests / "ghosts_test.cc").read_text()
    assert snippets
    for snippet in snippets:
        assert textwrap.indent(snippet, "  ") in tested


def test_the_example_turns_the_joint(server, tmp_path):
    (tmp_path / "arm.bvh").write_text(ARM)
    result = raise_arm(server, tmp_path / "arm.bvh", "Arm")
    assert result.returncode == 0, result.stderr
    lines = [line.split(": x axis") for line in result.stdout.splitlines()]
    axes = {title: [float(number) for number in axis.split()] for title, axis in lines}
    straight = pytest.approx([1, 0, 0], abs=1e-5)
    turned = pytest.approx([math.cos(0.5), math.sin(0.5), 0], abs=1e-5)
    assert axes == {
        "before 9": straight,
        "before 11": straight,
        "after 9": turned,
        "after 11": turned,
        "pose 10": turned,
    }


def test_the_example_says_why_it_failed(server, tmp_path):
    (tmp_path / "arm.bvh").write_text(ARM)
    result = raise_arm(server, tmp_path / "arm.bvh", "Leg")
    assert result.returncode == 1
    assert "Leg" in result.stderr
