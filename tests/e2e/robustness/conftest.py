"""A server with a little of everything, and the seeds to try on it.

PEGBAR_FUZZ_SEED is the first seed, and PEGBAR_FUZZ_ROUNDS how many are tried. Each has its server.
"""

import os
import random

import pytest

import pegbar
from harness import Server, pegbard
from robustness import examples


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        first = int(os.environ.get("PEGBAR_FUZZ_SEED", "1"))
        rounds = int(os.environ.get("PEGBAR_FUZZ_ROUNDS", "1"))
        metafunc.parametrize("seed", range(first, first + rounds))


@pytest.fixture
def dice(seed):
    return random.Random(seed)


@pytest.fixture
def stocked(tmp_path):
    """It must end cleanly, with no report of a sanitizer's, and leave a sound store."""
    server = Server(tmp_path / "library", "--log-level", "warning")
    server.start()
    try:
        with pegbar.Client(server.address, "tester") as client:
            examples.fill(client, tmp_path)
        yield server
    finally:
        server.stop()
    assert "runtime error:" not in server.log.read_text()
    assert pegbard("check", "--data", server.data).startswith("ok")
