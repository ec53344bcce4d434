"""The gRPC-Web transport against what is silent, broken or no Pegbar server."""

import re
import socket
import threading

import pytest

import pegbar
from clients.http_peers import Scripted, frame, http
from harness import PATIENCE
from pegbar.v1.edit_service_pb2 import UndoResponse
from pegbar.v1.evaluation_service_pb2 import StreamPosesResponse
from pegbar.v1.pose_pb2 import POSE_FORMAT_WORLD_MATRICES

WEB = "application/grpc-web+proto"
OK = frame(b"grpc-status:0\r\n", 0x80)
UNDONE = frame(UndoResponse(revision=7).SerializeToString())
LAYOUT = {"format": POSE_FORMAT_WORLD_MATRICES, "rate": {"numerator": 1, "denominator": 1}}
CHUNKED = f"HTTP/1.1 200 OK\r\nContent-Type: {WEB}\r\nTransfer-Encoding: chunked\r\n\r\n".encode()


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def undo(answer, **settings):
    with Scripted(answer) as peer, pegbar.Client(peer.url, retry_for=0, **settings) as client:
        return client.undo(request_id="mine")


def test_frames_need_not_line_up_with_chunks():
    pieces = b"".join(chunk(bytes([byte])) for byte in UNDONE + OK)
    assert undo(CHUNKED + pieces + chunk(b"")).revision == 7


def test_a_status_counts_even_if_the_end_of_the_reply_is_lost():
    assert undo(CHUNKED + chunk(UNDONE + OK)).revision == 7


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (b"", "hung up"),
        (CHUNKED + chunk(UNDONE), "hung up"),
        (http(200, UNDONE[:-1], WEB), "cut short"),
        (http(200, UNDONE, WEB), "cut short"),
        (http(200, OK, WEB), "0 replies"),
        (http(200, UNDONE * 2 + OK, WEB), "2 replies"),
        (http(200, frame(b"\xff") + OK, WEB), "damaged"),
        (http(200, b"\0\xff\xff\xff\xff", WEB), "not in gRPC-Web"),
        (http(200, UNDONE + frame(b"grpc-status: fine", 0x80), WEB), "no status"),
        (http(200, frame(b"grpc-status: 1", 0x80), WEB), "stopping"),
        (http(502, b"no upstream\n"), "502: no upstream"),
        (b"SSH-2.0\r\n", "damaged"),
    ],
)
def test_a_broken_reply_leaves_a_change_in_doubt(answer, words):
    with pytest.raises(pegbar.UnreachableError, match=f"lost the connection.*{words}") as caught:
        undo(answer)
    assert (caught.value.connected, caught.value.request_id) == (True, "mine")


@pytest.mark.parametrize(
    ("answer", "error", "words"),
    [
        (http(404, b"<html>", "text/html"), pegbar.UnreachableError, "no gRPC-Web.*404"),
        (http(200, b"<html>", "text/html"), pegbar.UnreachableError, "no gRPC-Web.*200"),
        (http(403, b"only localhost\n"), pegbar.PermissionDeniedError, "only localhost"),
        (http(401, b""), pegbar.UnauthenticatedError, "401"),
        (http(413, b""), pegbar.LimitExceededError, "413"),
        (http(429, b""), pegbar.BusyError, "429"),
        (
            http(
                200,
                b"",
                WEB,
                "Grpc-Status: 5\r\nGrpc-Message: %C3%A9\r\nPegbar-Reason: NOT_FOUND\r\n",
            ),
            pegbar.NotFoundError,
            "^é$",
        ),
    ],
)
def test_a_refusal_leaves_no_doubt(answer, error, words):
    with pytest.raises(error, match=words) as caught:
        undo(answer)
    assert caught.value.request_id is None


def test_a_call_ends_at_its_timeout_and_tells_the_server_of_it():
    with Scripted(CHUNKED, stays=True) as peer, pegbar.Client(peer.url, timeout=1) as client:
        with pytest.raises(pegbar.CancelledError, match="did not answer in time") as caught:
            client.undo(request_id="mine")
        assert (caught.value.code, caught.value.request_id) == ("DEADLINE_EXCEEDED", "mine")
        assert peer.was_left.wait(PATIENCE)
    assert 0 < int(re.search(r"grpc-timeout: (\d+)m", peer.calls[0])[1]) <= 1000


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_timeout_covers_connecting(scheme):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        client = pegbar.Client(f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}", timeout=0.1)
        with client, pytest.raises(pegbar.CancelledError, match="in time"):
            client.revision()


def test_closing_the_client_wakes_a_call():
    with Scripted(b"", stays=True) as peer:
        client = pegbar.Client(peer.url)
        threading.Thread(target=lambda: peer.was_called.wait(PATIENCE) and client.close()).start()
        with pytest.raises(pegbar.CancelledError, match="cancelled"):
            client.revision()
        assert peer.was_left.wait(PATIENCE)
        with pytest.raises(pegbar.CancelledError, match="closed"):
            client.revision()


def test_a_damaged_run_of_poses_is_not_taken_for_a_shorter_one():
    first = StreamPosesResponse(layout=LAYOUT).SerializeToString()
    run = StreamPosesResponse(poses={"frames": [1], "values": bytes(48)}).SerializeToString()
    answer = http(200, frame(first) + frame(run[:-4]) + OK, WEB)
    with Scripted(answer) as peer, pegbar.Client(peer.url, retry_for=0) as client:
        stream = client.stream_poses("walk", 0)
        with pytest.raises(pegbar.UnreachableError, match="damaged"):
            next(stream)


@pytest.mark.parametrize("is_closed", [True, False], ids=["closed", "dropped"])
def test_leaving_a_stream_hangs_up(is_closed):
    first = StreamPosesResponse(layout=LAYOUT)
    answer = CHUNKED + chunk(frame(first.SerializeToString()))
    with Scripted(answer, stays=True) as peer, pegbar.Client(peer.url) as client:
        stream = client.stream_poses("walk", 0)
        if is_closed:
            stream.close()
        else:
            del stream
        assert peer.was_left.wait(PATIENCE)


def test_a_port_on_which_nothing_listens_is_named_and_leaves_no_doubt(monkeypatch):
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{holder.getsockname()[1]}"
        monkeypatch.setenv("grpc_proxy", url)
        monkeypatch.setenv("no_grpc_proxy", "")
        for use_proxy, cause in [(False, ""), (True, f"the proxy at {url}: ")]:
            client = pegbar.Client(url, use_proxy=use_proxy)
            with client, pytest.raises(pegbar.UnreachableError) as caught:
                client.undo()
            assert f"{url} ({cause}Connection refused)" in str(caught.value)
            assert (caught.value.connected, caught.value.request_id) == (False, None)


@pytest.mark.parametrize(
    "rest", ["", "a:port", "a:70000", "a:1/path", "a:1?query", "ana@a:1", "a b:1", "[::1", "a..b"]
)
def test_a_malformed_address_is_refused_before_any_connection(rest):
    with pytest.raises(pegbar.InvalidValueError, match="no address of a Pegbar server"):
        pegbar.Client(f"http://{rest}")
