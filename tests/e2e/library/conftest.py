"""Further clients and servers."""

import json
import shlex

import pytest

import pegbar
from harness import PATIENCE, Server
from library.studio import create_heroes
from pegbar.cli import main


@pytest.fixture
def heroes(client):
    """A client that works in the library that `create_heroes` makes."""
    return create_heroes(client)


@pytest.fixture
def second(tmp_path):
    """A client of a second server, which is empty."""
    server = Server(tmp_path / "second")
    server.start()
    with pegbar.Client(server.address, "guest", timeout=PATIENCE) as client:
        yield client
    server.stop()


@pytest.fixture
def run(server, tmp_path, monkeypatch, capsys):
    """Runs a command line that must succeed, in this process, which is quicker than `cli`.

    Returns what it prints, parsed if that is JSON.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PEGBAR_SERVER", server.address)
    monkeypatch.setenv("PEGBAR_USER", "tester")

    def run_line(line):
        arguments = shlex.split(line)
        capsys.readouterr()
        assert main(arguments) == 0
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in arguments else printed

    return run_line
