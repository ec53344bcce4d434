"""The examples in the tutorial and in the page on Blender run, and their assertions hold."""

import re
import subprocess
import sys

import pytest

from harness import PATIENCE, ROOT


@pytest.mark.parametrize("page", ["tutorial.md", "blender.md"])
def test_the_examples_run(server, tmp_path, page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert any("assert" in block for block in blocks)
    result = subprocess.run(
        [sys.executable, "-c", "\n".join(blocks)],
        cwd=tmp_path,
        env={"PEGBAR_SERVER": server.address, "PYTHONPATH": str(ROOT / "clients/python/src")},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
    assert result.returncode == 0, result.stderr
