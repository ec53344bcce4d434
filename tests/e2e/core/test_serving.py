"""Starting the server, and the standard services."""

import subprocess

import grpc
import pytest
from google.protobuf import descriptor_pool
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from harness import PATIENCE, PEGBARD, read_line
from scenes import create_slide, x_at

SERVICES = [
    *("Admin", "Animation", "Edit", "Evaluation", "File", "Ghost"),
    *("History", "Library", "Playback", "Review", "Search", "Team", "Timeline", "Tool"),
]


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as opened:
        yield opened


def refusal(data, listen="127.0.0.1:0", http="127.0.0.1:0"):
    """What a server that must not start says on stderr."""
    command = [PEGBARD, "serve", "--data", data, "--listen", listen, "--http", http]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            assert read_line(process) == ""
            _, err = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    assert process.returncode > 0
    return err


def test_health(channel):
    request = health_pb2.HealthCheckRequest()
    reply = health_pb2_grpc.HealthStub(channel).Check(request, timeout=PATIENCE)
    assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_reflection_describes_every_service(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    ours = sorted(name for name in database.get_services() if name.startswith("pegbar."))
    assert ours == [f"pegbar.v1.{name}Service" for name in SERVICES]
    pool = descriptor_pool.DescriptorPool(database)
    assert all(pool.FindServiceByName(name).methods for name in ours)
    commit = pool.FindServiceByName("pegbar.v1.EditService").methods_by_name["Commit"]
    assert "request_id" in commit.input_type.fields_by_name


def test_a_port_in_use_is_refused(server, client, tmp_path):
    create_slide(client)
    for flag, address in [("listen", server.address), ("http", server.http_address)]:
        said = refusal(tmp_path / "second", **{flag: address})
        assert address in said
        assert "in use" in said
    assert x_at(client, 10) == 10


def test_a_data_folder_in_use_is_refused(server, client):
    create_slide(client)
    said = refusal(server.data)
    assert str(server.data) in said
    assert "another" in said.lower()
    assert x_at(client, 10) == 10


@pytest.mark.parametrize("flag", ["listen", "http"])
def test_an_address_beyond_loopback_is_refused(tmp_path, flag):
    said = refusal(tmp_path / "library", **{flag: "0.0.0.0:0"})
    assert "0.0.0.0" in said
    assert "loopback" in said
    assert not (tmp_path / "library").exists()
