"""What the server cannot honour is refused, and never dropped or read as something else."""

import subprocess

import grpc
import pytest

import pegbar
from harness import PATIENCE, PEGBARD
from pegbar.v1 import (
    edit_service_pb2,
    evaluation_service_pb2,
    history_service_pb2,
    playback_service_pb2,
    team_service_pb2,
    tool_service_pb2,
)

FIELD_1000 = b"\xc0\x3e\x01"


@pytest.fixture
def call(server):
    """Sends one request to a method of any kind, and returns the first reply's bytes."""
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:

        def send(method, request, **options):
            start = channel.stream_stream(f"/pegbar.v1.{method}")
            return next(start(iter([request.SerializeToString()]), timeout=PATIENCE, **options))

        yield send


def assert_too_new(call, method, request, part):
    part.MergeFromString(FIELD_1000)
    with pytest.raises(grpc.RpcError) as refusal:
        call(method, request)
    assert dict(refusal.value.trailing_metadata())["pegbar-reason"] == "INVALID_VALUE"
    assert f"field 1000 of {part.DESCRIPTOR.full_name}:" in refusal.value.details()
    assert "newer than the server" in refusal.value.details()


@pytest.fixture
def clip(client):
    with client.edit() as edit:
        edit.create_animation("clip")
        edit.create_slot("clip")
        edit.create_layer("clip", "Base")


def new_layer(edits):
    create = edits.add().create_layer
    create.animation, create.layer.name = "clip", "New"
    return create.layer


def test_the_server_tells_its_version(client):
    command = [PEGBARD, "--version"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert client.whoami().server_version == printed.strip()


def test_a_commit_with_an_unknown_field_changes_nothing(client, call, clip):
    request = edit_service_pb2.CommitRequest()
    layer = new_layer(request.edits)
    assert_too_new(call, "EditService/Commit", request, layer)
    assert [each.name for each in client.list_layers("clip")] == ["Base"]
    request.DiscardUnknownFields()
    call("EditService/Commit", request)
    assert [each.name for each in client.list_layers("clip")] == ["Base", "New"]


def test_a_draft_with_an_unknown_field(call, clip):
    request = evaluation_service_pb2.EvaluateRequest()
    assert_too_new(call, "EvaluationService/Evaluate", request, new_layer(request.read.draft))


def test_a_trial_with_an_unknown_field(call, clip):
    request = tool_service_pb2.TryEditsRequest()
    assert_too_new(call, "ToolService/TryEdits", request, new_layer(request.read.draft))


def test_an_unknown_field_ends_a_stream(call):
    watch = history_service_pb2.WatchRequest()
    assert_too_new(call, "HistoryService/Watch", watch, watch)
    playback = playback_service_pb2.StreamPlaybackRequest()
    assert_too_new(call, "PlaybackService/StreamPlayback", playback, playback)


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_a_compressed_request_is_refused(call, compression):
    with pytest.raises(grpc.RpcError) as refusal:
        call(
            "EditService/Commit",
            edit_service_pb2.CommitRequest(message="a" * 1000),
            compression=compression,
        )
    assert refusal.value.code() == grpc.StatusCode.UNIMPLEMENTED
    assert call("TeamService/GetCaller", team_service_pb2.GetCallerRequest())


@pytest.mark.parametrize("place", ["layer", "strip"])
def test_a_mask_or_set_names_no_layer_or_strip(client, clip, place):
    selector = pegbar.Selector(**{place: "Base"})
    refusal = f"cannot name a {place}"
    with pytest.raises(pegbar.PegbarError, match=f"mask {refusal}"), client.edit() as edit:
        edit.create_layer("clip", "Masked", mask=selector)
    with pytest.raises(pegbar.PegbarError, match=f"set {refusal}"), client.edit() as edit:
        edit.create_channel_set("clip", "chosen", selector)


def test_a_copy_is_not_made_local_for_all_libraries(client, call):
    with client.edit() as edit:
        edit.create_library("stock")
    shared = edit_service_pb2.CommitRequest(library="stock")
    block = shared.edits.add().create_data_block.data_block
    block.name = "walk"
    block.animation.SetInParent()
    call("EditService/Commit", shared)
    request = edit_service_pb2.CommitRequest()
    local = request.edits.add().make_local
    local.data_block, local.users.all_libraries = "stock/walk", True
    with pytest.raises(grpc.RpcError, match="all libraries"):
        call("EditService/Commit", request)
