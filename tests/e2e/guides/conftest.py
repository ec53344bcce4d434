"""Runs the commands of a guide as printed. Those with the comment "# Fails" must exit with 1."""

import contextlib
import os
import shlex
import signal
import subprocess

import pytest

from harness import BIN, PATIENCE, PEGBARD
from manual.pages import blocks

FAILS = "# Fails"
MUST_FAIL = 'must_fail() { local status=0; "$@" || status=$?; ((status == 1)); }'


def lines_of(page):
    return "".join(blocks(page, "sh")).splitlines()


@pytest.fixture
def work(tmp_path, monkeypatch):
    """An empty working folder."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


@pytest.fixture
def takes(shared, work):
    """Saves CMU's captures in takes/: `takes(walk="02_01_walk")`."""

    def save(**captures):
        (work / "takes").mkdir()
        for name, capture in captures.items():
            contents = (shared / f"files/bvh/cmu_{capture}.bvh").read_bytes()
            (work / f"takes/{name}.bvh").write_bytes(contents)

    return save


@pytest.fixture
def follow(work, quick_cli, cli, monkeypatch):
    """Runs a page of plain commands in this process, which is far quicker than a shell.

    Returns the text that each printed, by its line without the comment. `start` is the first line.
    """

    def run(page, start=""):
        printed = {}
        lines = lines_of(page)
        for line in lines[lines.index(start) if start else 0 :]:
            program, *arguments = shlex.split(line, comments=True)
            if program == "export":
                monkeypatch.setenv(*arguments[0].split("="))
                continue
            assert program == "pegbar"
            if FAILS in line:
                result = cli(*arguments, check=False)
                assert result.returncode == 1, line
                said = result.stdout + result.stderr
            else:
                said = "".join(quick_cli(shlex.join(arguments)))
            printed[line.partition("#")[0].strip()] = said
        return printed

    return run


@pytest.fixture
def follow_in_bash(work, tmp_path):
    """Runs a page in one shell, with these variables. Returns all that it printed."""

    def run(page, **variables):
        lines = [f"must_fail {line}" if FAILS in line else line for line in lines_of(page)]
        path = os.pathsep.join([str(PEGBARD.parent), str(BIN), os.environ["PATH"]])
        output = tmp_path / "output"
        with output.open("w") as file:
            shell = subprocess.Popen(
                ["bash", "-euo", "pipefail", "-c", "\n".join([MUST_FAIL, *lines])],
                cwd=work,
                env={**os.environ, "PATH": path, **variables},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        try:
            status = shell.wait(PATIENCE)
        finally:
            # A page that stops half way leaves its server running.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()
        assert status == 0, output.read_text()
        return output.read_text()

    return run
