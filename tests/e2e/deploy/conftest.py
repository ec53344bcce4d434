"""Servers that share a database."""

import itertools

import pytest

from deploy.cluster import PASSWORD, Balancer, Postgres
from harness import Server


@pytest.fixture(scope="session")
def postgres():
    running = Postgres()
    yield running
    running.close()


@pytest.fixture
def database(postgres):
    """The URL of an empty one."""
    return postgres.new_database()


@pytest.fixture
def serve_store(tmp_path):
    """Starts servers: `serve_store(URL)`. A crash, or the password in a log, fails the test."""
    started, numbers = [], itertools.count()

    def start(url):
        started.append(Server(tmp_path / f"server{next(numbers)}", "--store", url))
        started[-1].start()
        return started[-1]

    yield start
    try:
        for each in started:
            each.stop()
            assert PASSWORD not in each.log.read_text()
    finally:
        for each in started:
            each.kill()


@pytest.fixture
def servers(serve_store, database):
    return [serve_store(database) for _ in range(3)]


@pytest.fixture
def balancer(tmp_path, servers):
    running = Balancer(tmp_path, servers)
    yield running
    running.stop()
