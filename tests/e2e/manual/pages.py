"""Reads the pages of the manual, and runs their examples as they are printed."""

import re
import shlex
import warnings

import pegbar
from harness import ROOT, pegbard

DOCS = ROOT / "docs"
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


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

    Each command must succeed and print something. Unless `may_warn`, it must not warn.
    """

    def __init__(self, quick_cli, monkeypatch):
        self.may_warn = False
        self.printed = []
        self._quick_cli = quick_cli
        self._monkeypatch = monkeypatch
        self._names = {"__name__": "example"}

    def follow(self, page):
        found = examples(page)
        assert found, f"{page} has no example"
        for language, text in found:
            self.run(language, text)

    def run(self, language, text):
        if language == "python":
            with warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                exec(text, self._names)
        else:
            for line in filter(None, text.splitlines()):
                self._run_line(line)

    def close(self):
        for value in self._names.values():
            if isinstance(value, pegbar.Client):
                value.close()

    def _run_line(self, line):
        """Of the shell's syntax, it knows `export NAME=$(COMMAND)` and `NAME=VALUE COMMAND`."""
        if found := re.fullmatch(r"export (\w+)=\$\((.*)\)", line):
            self._monkeypatch.setenv(found[1], self._run_command(found[2]).strip())
        elif found := re.fullmatch(r"(\w+)=(\w+) (.*)", line):
            with self._monkeypatch.context() as patch:
                patch.setenv(found[1], found[2])
                self._run_command(found[3])
        else:
            self._run_command(line)

    def _run_command(self, line):
        program, *words = shlex.split(line, comments=True)
        if program == "pegbard" and words[0] != "serve":
            out = pegbard(*words)
        else:
            assert program == "pegbar", f"a test cannot run this line: {line}"
            out, err = self._quick_cli(shlex.join(words))
            assert self.may_warn or not err, f"{line}\n{err}"
        assert out, f"it printed nothing: {line}"
        self.printed.append(out)
        return out
