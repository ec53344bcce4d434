"""Fixtures for tests that go through a real server."""

import os
import shlex

# Otherwise grpcio restarts its threads in each child before exec, and they can abort it.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
# Tests choose these for themselves.
os.environ.pop("PEGBAR_LIBRARY", None)
os.environ.pop("PEGBAR_TOKEN", None)
os.environ.pop("PEGBAR_CA_FILE", None)

import pytest

import pegbar
from harness import PATIENCE, SHARED, Cli, Server
from manual.pages import Follower
from pegbar.cli import main

for setting in [name for name in os.environ if name.startswith("PEGBARD_")]:
    del os.environ[setting]


@pytest.fixture
def server(tmp_path):
    """A running pegbard with an empty library. A crash fails the test."""
    running = Server(tmp_path / "library")
    running.start()
    yield running
    running.stop()


@pytest.fixture
def client(server):
    with pegbar.Client(server.address, "tester", timeout=PATIENCE) as connected:
        yield connected


@pytest.fixture
def cli(server):
    return Cli(server)


@pytest.fixture
def quick_cli(server, monkeypatch, capsys):
    """Runs a command line that must succeed, in this process, which is quicker than `cli`.

    Returns what went to stdout and to stderr.
    """
    monkeypatch.setenv("PEGBAR_SERVER", server.address)
    monkeypatch.setenv("PEGBAR_USER", "tester")

    def run_line(line):
        capsys.readouterr()
        status = main(shlex.split(line, comments=True))
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return printed

    return run_line


@pytest.fixture
def follower(quick_cli, monkeypatch):
    """Runs the examples of the manual against `server`."""
    following = Follower(quick_cli, monkeypatch)
    yield following
    following.close()


@pytest.fixture(scope="session")
def shared():
    """The folder of reference material beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip(f"{SHARED} is absent")
    return SHARED


def _forbid_skip(report):
    """In CI, with the reference material at hand, nothing has a reason to be skipped."""
    strict = os.environ.get("CI") == "true" and SHARED.is_dir()
    if strict and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))
