"""Further clients of the test's server."""

import pytest

import pegbar
from harness import PATIENCE
from scenes import Spy


@pytest.fixture
def other(server):
    """A second author, on a connection of their own."""
    with pegbar.Client(server.address, "Zoë", timeout=PATIENCE) as client:
        yield client


@pytest.fixture
def spy(server):
    transport = Spy(server)
    yield transport
    transport.close()


@pytest.fixture
def watched(spy):
    """A client whose calls `spy` records."""
    return pegbar.Client(author="tester", transport=spy)
