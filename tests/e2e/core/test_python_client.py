"""What the Python client does by itself."""

import socket

import pytest

import pegbar
from pegbar.errors import from_status
from pegbar.v1 import errors_pb2
from scenes import create_chain, create_slide, set_x


@pytest.fixture
def dead_address():
    """A port of our own on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


def test_every_reason_has_an_exception_of_its_own():
    for value in errors_pb2.ErrorReason.DESCRIPTOR.values[1:]:
        reason = value.name.removeprefix("ERROR_REASON_")
        name = f"{reason.title().replace('_', '')}Error"
        assert type(from_status("UNKNOWN", reason, "", "")) is getattr(pegbar, name)


def test_an_unreachable_server_is_named(dead_address):
    with pegbar.Client(dead_address, retry_for=0) as client:
        for call in (client.revision, lambda: client.stream_poses("walk", 0)):
            with pytest.raises(pegbar.UnreachableError, match=dead_address):
                call()


def test_the_environment_gives_the_server_and_the_author(server, other, monkeypatch):
    monkeypatch.setenv("PEGBAR_SERVER", server.address)
    monkeypatch.setenv("PEGBAR_USER", other.author)
    with pegbar.Client() as client:
        revision = create_slide(client)
    assert other.undo().undone_revision == revision
    monkeypatch.delenv("PEGBAR_USER")
    monkeypatch.setenv("LOGNAME", "login")
    with pegbar.Client() as client:
        assert client.author == "login"


def test_a_proxy_is_used_only_on_request(server, dead_address, monkeypatch):
    monkeypatch.setenv("grpc_proxy", f"http://{dead_address}")
    monkeypatch.setenv("no_grpc_proxy", "unrelated.invalid")
    with pegbar.Client(server.address) as direct:
        assert direct.revision() == 0
    proxied = pegbar.Client(server.address, use_proxy=True, retry_for=0)
    with proxied, pytest.raises(pegbar.UnreachableError):
        proxied.revision()


def test_a_client_outlives_its_servers_absence(server):
    with pegbar.Client(server.address, retry_for=2) as client:
        revision = create_slide(client)
        server.kill()
        with pytest.raises(pegbar.UnreachableError):
            client.revision()
        server.start()
        assert set_x(client, 1, 2) == revision + 1


def test_closing_a_stream_cancels_the_call(watched, spy, monkeypatch):
    create_chain(watched, 100)
    calls = []
    start = spy.stream
    monkeypatch.setattr(spy, "stream", lambda *call: calls.append(start(*call)) or calls[-1])
    with watched.stream_poses("chain", pegbar.Range(0, 8000)) as stream:
        next(stream)
    with pytest.raises(pegbar.CancelledError):
        list(calls[0])


def test_mistakes_in_arguments_are_explained(client):
    edit = client.edit()
    for mistake, cause in [
        (lambda: edit.create_layer("a", "b", mix_mode="overlay"), "overlay.*replace, combine"),
        (lambda: edit.set_keys("a", "location", [1, 2], [1, 2, 3]), r"2 frames.*\[3\]"),
        (lambda: edit.create_animation("a", rate="fast"), "fast"),
        (lambda: client.evaluate("a", 1, seconds=1), "either"),
        (lambda: edit.result, "not been committed"),
    ]:
        with pytest.raises(pegbar.InvalidValueError, match=cause):
            mistake()
    assert edit.messages == ()


def test_a_joint_path_escapes_its_name(client):
    name = 'a "b" \\c'
    with client.edit() as edit:
        edit.create_animation("clip")
        edit.create_slot("clip", skeleton=edit.create_skeleton("bones", [pegbar.Joint(name)]))
        edit.create_layer("clip", "Base")
        edit.set_keys("clip", pegbar.joint_path(name, "location"), 0, (1, 2, 3))
    assert client.evaluate("clip", 0, format="world_positions")[name].tolist() == [[1, 2, 3]]
