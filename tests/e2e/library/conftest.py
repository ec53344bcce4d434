"""Further clients and servers."""

import json

import pytest

import pegbar
from harness import PATIENCE, Server
from library.studio import create_heroes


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
def run(quick_cli, tmp_path, monkeypatch):
    """Runs a command line in a folder of its own. Returns what it prints, parsed if JSON."""
    monkeypatch.chdir(tmp_path)

    def run_line(line):
        printed = quick_cli(line).out
        return json.loads(printed) if "--json" in line.split() else printed

    return run_line
