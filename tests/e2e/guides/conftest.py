"""Runs the commands of a guide as printed. Those with the comment "# Fails" must exit with 1."""

import contextlib
import os
import re
import shlex
import signal
import subprocess

import pytest

from harness import BIN, PATIENCE, PEGBARD
from manual.pages import blocks

FAILS = "# Fails"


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
    """Runs a page's `pegbar` commands in this process, which is far quicker than a shell.

    Of the shell's syntax it knows variables and `NAME=$(COMMAND)`. It begins at the line `start`,
    and returns each command's line with what it printed.
    """
    printed = []

    def run_line(line):
        if found := re.fullmatch(r"(?:export )?(\w+)=\$\((.*)\)", line):
            monkeypatch.setenv(found[1], run_line(found[2]).strip())
            return ""
        words = [os.path.expandvars(word) for word in shlex.split(line, comments=True)]
        if words[0] == "export" or len(words) == 1:
            monkeypatch.setenv(*words[-1].split("=", 1))
            return ""
        with monkeypatch.context() as patch:
            if "=" in words[0]:
                patch.setenv(*words.pop(0).split("=", 1))
            assert words[0] == "pegbar", line
            if FAILS in line:
                result = cli(*words[1:], check=False)
                assert result.returncode == 1, line
                out, err = result.stdout, result.stderr
            else:
                out, err = quick_cli(shlex.join(words[1:]))
        printed.append((line, out + err))
        return out

    def run(page, start=""):
        lines = lines_of(page)
        for line in lines[lines.index(start) if start else 0 :]:
            run_line(line)
        return printed

    return run


@pytest.fixture
def follow_in_bash(work, tmp_path):
    """Runs a page in one shell, which stops at the first failure. Returns all that it printed."""

    def run(page):
        path = os.pathsep.join([str(PEGBARD.parent), str(BIN), os.environ["PATH"]])
        output = tmp_path / "output"
        with output.open("w") as file:
            shell = subprocess.Popen(
                ["bash", "-euo", "pipefail", "-c", "\n".join(lines_of(page))],
                cwd=work,
                env={**os.environ, "PATH": path},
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
