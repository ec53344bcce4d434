"""Further ways to reach the test's server."""

import shlex

import pytest

import pegbar
from harness import PATIENCE


@pytest.fixture
def other(server):
    """A second author, on a connection of their own."""
    with pegbar.Client(server.address, "other", timeout=PATIENCE) as client:
        yield client


@pytest.fixture
def run(cli):
    """Runs a command line, and returns the lines that it prints."""
    return lambda line: cli(*shlex.split(line)).stdout.splitlines()
