"""Callers on bare gRPC."""

import pytest

from harness import Server
from sharing.api import Api, animation


@pytest.fixture
def ana(server):
    """A caller who has made the Animation "shot", as revision 1."""
    caller = Api(server.address, "ana")
    caller.commit(*animation())
    return caller


@pytest.fixture
def ben(server):
    return Api(server.address, "ben")


@pytest.fixture
def admin(ana):
    """The holder of the server's first token."""
    return ana.token_for("root", "admin")


@pytest.fixture
def serve(tmp_path):
    """Starts further servers: `serve(FOLDER_NAME, FLAG...)`."""
    started = []

    def start(name, *flags):
        started.append(Server(tmp_path / name, *flags))
        started[-1].start()
        return started[-1]

    yield start
    for each in started:
        each.stop()
