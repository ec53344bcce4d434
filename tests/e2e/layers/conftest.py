"""A second client of the test's server."""

import pytest

import pegbar
from harness import PATIENCE


@pytest.fixture
def other(server):
    """A second author, on a connection of their own."""
    with pegbar.Client(server.address, "other", timeout=PATIENCE) as client:
        yield client
