"""A real Blender in a process of its own, installed into build/ on first use."""

import fcntl
import json
import os
import platform
import select
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from harness import PATIENCE, ROOT

# The extension also passes with PEGBAR_TEST_BPY=4.4.0 and 5.0.1.
VERSION = os.environ.get("PEGBAR_TEST_BPY") or "4.5.18"
# Seconds after which an install is taken to hang.
INSTALL_PATIENCE = 1800


class BlenderError(Exception):
    """What the code raised within Blender."""


def _install(*command):
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    variables["PIP_CACHE_DIR"] = str(ROOT / "build/pip-cache")
    done = subprocess.run(
        command,
        env=variables,
        capture_output=True,
        text=True,
        timeout=INSTALL_PATIENCE,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def blender_python():
    """An interpreter with bpy and NumPy, and neither grpcio nor the checkout."""
    if sys.version_info[:2] != (3, 11) or platform.machine() == "aarch64":
        pytest.skip(f"bpy {VERSION} needs Python 3.11, and has no build for Linux on Arm")
    folder = ROOT / f"build/bpy-{VERSION}"
    python, finished = folder / "bin/python", folder / "installed"
    with Path(f"{folder}.lock").open("w") as lock:  # Tests run in several processes.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (finished.exists() and python.exists()):
            _install(sys.executable, "-m", "venv", "--clear", "--without-pip", folder)
            wanted = "--quiet", "--no-cache-dir", "--no-compile", f"bpy=={VERSION}"
            _install(sys.executable, "-m", "pip", "--python", python, "install", *wanted)
            finished.touch()
    return python


def build_extension(folder):
    """The zip, as its users build it."""
    return Path(_install(sys.executable, ROOT / "clients/blender/package.py", folder).strip())


class Blender:
    """`blender(code)` runs code beside that of blender_inside.py, and gives its last value.

    `home` holds the user's preferences and extensions.
    """

    def __init__(self, python, home):
        home.mkdir(exist_ok=True)
        self.log = home / "blender.log"
        variables = {"HOME": home, "TMPDIR": home, "BLENDER_USER_RESOURCES": home / "user"}
        variables |= {"PATH": os.environ["PATH"], "LIBGL_ALWAYS_SOFTWARE": "1"}
        reading, writing = os.pipe()
        self._replies = os.fdopen(reading)
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                [python, "-I", "-u", Path(__file__).with_name("blender_inside.py"), str(writing)],
                cwd=home,
                env=variables,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[writing],
                text=True,
            )
        os.close(writing)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._process.kill()
        self._process.communicate()
        self._replies.close()

    def __call__(self, code, **values):
        print(json.dumps([textwrap.dedent(code), values], default=str), file=self._process.stdin)
        self._process.stdin.flush()
        answered = select.select([self._replies], [], [], 2 * PATIENCE)[0]
        line = self._replies.readline() if answered else ""
        assert line, f"Blender crashed or hung:\n{self.log.read_text()}"
        value, error = json.loads(line)
        if error:
            raise BlenderError(error)
        return value

    def fails(self, code, **values):
        """Runs code in which an operator must report an error, and returns that."""
        with pytest.raises(BlenderError) as caught:
            self(code, **values)
        last = str(caught.value).strip().rpartition("\nRuntimeError: ")
        assert last[1], caught.value
        return last[2]
