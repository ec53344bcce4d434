"""Reads the pages of the manual, and runs their examples as they are printed."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
import warnings
from string import Template

import pegbar
from harness import BIN, PATIENCE, PEGBARD, ROOT, pegbard

DOCS = ROOT / "docs"
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
FAILS = re.compile(r"# Fails(?: with status (\d))?")


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


def examples(page):
    """The language and text of each block of shell or Python, in order."""
    return [block for block in FENCED.findall(read(page)) if block[0] in ("sh", "python")]


def blocks(page, language):
    found = [text for each, text in FENCED.findall(read(page)) if each == language]
    assert found, f"{page} has no block of {language}"
    return found


class Follower:
    """Follows a page as its reader would, but with Python and `pegbar` in this process.

    Each command must succeed and print something. Unless `may_warn`, it must not warn. One with
    the comment "# Fails" must exit with 1, or with N after "# Fails with status N". Of the shell's
    syntax, it knows `$NAME`, `[export] NAME=VALUE`, `[export] NAME=$(COMMAND)` and
    `NAME=VALUE COMMAND`.
    """

    def __init__(self, quick_cli, monkeypatch):
        self.may_warn = False
        self.printed = []
        self._said = []
        self._quick_cli = quick_cli
        self._monkeypatch = monkeypatch
        self._names = {"__name__": "example"}
        self._unexported = {}

    def follow(self, page, start=""):
        """Runs its examples, from the first place where one has the text `start`."""
        found = examples(page)
        while found and start not in found[0][1]:
            del found[0]
        assert found, f"{page} has no example {start}"
        (language, text), *later = found
        for example in [(language, text[text.index(start) :]), *later]:
            self.run(*example)

    def run(self, language, text):
        if language == "python":
            with warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                exec(text, self._names)
        else:
            for line in filter(None, text.splitlines()):
                self._run_line(line)

    def said_by(self, words):
        """The output and warnings of the one command whose line has these words."""
        (said,) = [text for line, text in self._said if words in line]
        return said

    def close(self):
        for value in self._names.values():
            if isinstance(value, pegbar.Client):
                value.close()

    def _split(self, line):
        variables = {**os.environ, **self._unexported}
        words = shlex.split(line, comments=True)
        return [Template(word).safe_substitute(variables) for word in words]

    def _run_line(self, line):
        found = re.fullmatch(r"(export )?(\w+)=(.*)", line)
        if not found:
            self._run_command(line, self._split(line))
            return
        is_exported, name, rest = found.groups()
        if inner := re.fullmatch(r"\$\((.*)\)", rest):
            value, command = self._run_command(line, self._split(inner[1])).strip(), []
        else:
            value, *command = self._split(rest)
        if command:
            with self._monkeypatch.context() as patch:
                patch.setenv(name, value)
                self._run_command(line, command)
        elif is_exported:
            self._monkeypatch.setenv(name, value)
        else:
            self._unexported[name] = value

    def _run_command(self, line, command):
        program, *words = command
        if program == "pegbard" and words[0] != "serve":
            out, err = pegbard(*words), ""
        else:
            assert program == "pegbar", f"a test cannot run this line: {line}"
            if fails := FAILS.search(line):
                self._said.append((line, _run_failing(words, int(fails[1] or 1))))
                return ""
            out, err = self._quick_cli(shlex.join(words))
        assert self.may_warn or not err, f"{line}\n{err}"
        assert out, f"it printed nothing: {line}"
        self.printed.append(out)
        self._said.append((line, out + err))
        return out


def _run_failing(words, status):
    """What `pegbar` says. It has its own process, since a failure closes its output."""
    result = subprocess.run(
        [BIN / "pegbar", *words], capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    assert result.returncode == status, f"it must exit with {status}: {words}"
    return result.stdout + result.stderr


def follow_in_bash(page):
    """For a page that starts its own server. It stops at a failure. Returns all that it printed."""
    path = os.pathsep.join([str(PEGBARD.parent), str(BIN), os.environ["PATH"]])
    with tempfile.TemporaryFile("w+") as output:
        shell = subprocess.Popen(
            ["bash", "-euo", "pipefail", "-c", "".join(blocks(page, "sh"))],
            env={**os.environ, "PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status = shell.wait(PATIENCE)
        finally:
            # A page that stops half way leaves its server running.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()
        output.seek(0)
        printed = output.read()
    assert status == 0, printed
    return printed
