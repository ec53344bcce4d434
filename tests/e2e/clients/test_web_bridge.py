"""The server's side of gRPC-Web, on bare HTTP."""

import base64
import contextlib
import http.client
import re
import socket
import struct
import urllib.parse

import pytest
from google.protobuf import message_factory

from deploy.running import eventually, get
from harness import PATIENCE
from sharing.api import METHODS, Api, animation, request_of
from sharing.slide import create_slide, set_x

TYPE = {"Content-Type": "application/grpc-web+proto"}
POSE = "query { subject: 'slide' } times { list { values: 7 } }"


def path_of(name):
    return f"/{METHODS[name].containing_service.full_name}/{name}"


def framed(name, text=""):
    message = request_of(name, text).SerializeToString()
    return struct.pack(">BI", 0, len(message)) + message


@contextlib.contextmanager
def posted(server, path, body, headers=()):
    connection = http.client.HTTPConnection(server.http_address, timeout=PATIENCE)
    with contextlib.closing(connection):
        connection.request("POST", path, body, {**TYPE, **dict(headers)})
        with connection.getresponse() as response:
            yield response


def next_frame(response, name="Evaluate"):
    """A reply, or the trailers as a dict."""
    flags, size = struct.unpack(">BI", response.read(5))
    data = response.read(size)
    if flags == 0:
        return message_factory.GetMessageClass(METHODS[name].output_type).FromString(data)
    lines = (line.split(": ", 1) for line in data.decode("ascii").splitlines())
    return {key: urllib.parse.unquote(value) for key, value in lines}


def call(server, name, text="", headers=()):
    """Its replies, and last its trailers."""
    with posted(server, path_of(name), framed(name, text), headers) as response:
        frames = [next_frame(response, name)]
        while not isinstance(frames[-1], dict):
            frames.append(next_frame(response, name))
        assert response.read() == b""
    return frames


def open_watches(server):
    found = re.search(
        r'open_streams\{method="Watch"} (\d+)', get(server.http_address, "/metrics")[1]
    )
    return int(found[1]) if found else 0


def test_replies_are_those_of_grpc(server, client):
    create_slide(client)
    assert call(server, "Evaluate", POSE) == [
        Api(server.address)("Evaluate", POSE),
        {"grpc-status": "0"},
    ]
    many = "query { subject: 'slide' } times { range { end: 300000 step: 1 } }"
    *runs, end = call(server, "StreamPoses", many)
    assert [frame for run in runs for frame in run.poses.frames] == list(range(300_001))
    assert end == {"grpc-status": "0"}


def test_errors_and_authors_keep_their_text(server):
    (end,) = call(server, "Evaluate", POSE.replace("slide", "100% süß"))
    assert (end["grpc-status"], end["pegbar-reason"]) == ("5", "NOT_FOUND")
    assert "100% süß" in end["grpc-message"]
    author = {"pegbar-author-bin": base64.b64encode("Åsa".encode()).decode()}
    assert "Åsa".encode() in call(server, "GetCaller", "", author)[0].SerializeToString()


@pytest.mark.parametrize(
    ("path", "body", "headers", "code", "words"),
    [
        (path_of("GetCaller"), b"", {}, "3", "one uncompressed message"),
        (path_of("GetCaller"), b"\0\0\0\0\x09ab", {}, "3", "one uncompressed message"),
        (path_of("GetCaller"), b"\1\0\0\0\0", {}, "3", "one uncompressed message"),
        (path_of("GetCaller"), bytes(10), {}, "3", "one uncompressed message"),
        (path_of("GetCaller"), bytes(5), {"grpc-timeout": "soon"}, "3", "grpc-timeout"),
        (path_of("GetCaller"), bytes(5), {"pegbar-author-bin": "?"}, "3", "base64"),
        (path_of("GetCaller"), bytes(5), {"pegbar-author": "Åsa"}, "3", "ASCII"),
        (path_of("StreamGhosts"), bytes(5), {}, "12", "two-way"),
        ("/pegbar.v1.EditService/Comit", bytes(5), {}, "12", "Comit"),
        ("/", bytes(5), {}, "12", "no method"),
        ("/pegbar.v1.EditService.Commit", bytes(5), {}, "12", "no method"),
        (path_of("GetCaller"), b"\0\0\0\0\1\xff", {}, "13", "not this method's message"),
    ],
)
def test_a_bad_call_is_told_why(server, path, body, headers, code, words):
    with posted(server, path, body, headers) as response:
        end = next_frame(response)
    assert end["grpc-status"] == code
    assert words in end["grpc-message"]


def test_a_request_that_is_too_large_is_told_so(server):
    with posted(server, path_of("Commit"), bytes(65 << 20)) as response:
        assert next_frame(response)["pegbar-reason"] == "LIMIT_EXCEEDED"


def test_a_deadline_ends_a_call(server):
    assert call(server, "Watch", "", {"grpc-timeout": "50m"})[-1]["grpc-status"] == "4"
    assert call(server, "GetCaller", "", {"grpc-timeout": "99999999H"})[-1]["grpc-status"] == "0"


def test_hanging_up_ends_a_silent_stream(server):
    with posted(server, path_of("Watch"), framed("Watch", "progress_seconds: 600")) as response:
        next_frame(response, "Watch")
        assert open_watches(server) == 1
    eventually(lambda: open_watches(server) == 0)


def test_many_streams_leave_calls_served_and_hear_of_a_stop(server, client):
    create_slide(client)
    with contextlib.ExitStack() as stack:
        request = server, path_of("Watch"), framed("Watch", "progress_seconds: 600")
        watches = [stack.enter_context(posted(*request)) for _ in range(40)]
        for watch in watches:
            next_frame(watch, "Watch")
        revision = set_x(client, 7, 1)
        assert call(server, "Evaluate", POSE)[0].revision == revision
        assert {next_frame(watch, "Watch").revision for watch in watches} == {revision}
        server.stop()
        assert {next_frame(watch, "Watch")["grpc-status"] for watch in watches} == {"14"}
    assert "without waiting" not in server.log.read_text()


def test_no_method_is_open_without_a_token(server):
    ana = Api(server.address, "ana")
    ana.commit(*animation())
    token = ana.token_for("root", "admin").token
    for name, method in METHODS.items():
        if not method.client_streaming:
            assert call(server, name)[0]["pegbar-reason"] == "UNAUTHENTICATED", name
    headers = {"Authorization": f"Bearer {token}", "Host": "pegbar.example"}
    assert len(call(server, "ListTokens", "", headers)[0].tokens) == 1


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "elsewhere.example"}, 403),
        ({"Host": "127.0.0.1.elsewhere.example"}, 403),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "text/plain; application/grpc-web"}, 415),
        ({"Content-Type": "application/grpc-web-text"}, 415),
        ({"Content-Type": "Application/gRPC-Web+proto ; charset=utf-8"}, 200),
    ],
)
def test_without_tokens_no_other_site_can_call(server, headers, status):
    with posted(server, path_of("GetCaller"), bytes(5), headers) as response:
        assert response.status == status


@pytest.mark.parametrize("start", ["POST /", "GET /healthz", "POST /" + "a" * 9000], ids=len)
def test_the_body_of_a_refused_request_is_not_taken_for_another(server, start):
    inner = "GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n"
    host, _, port = server.http_address.rpartition(":")
    with socket.create_connection((host, int(port)), PATIENCE) as connection:
        connection.sendall(f"{start} HTTP/1.1\r\nContent-Length: {len(inner)}\r\n\r\n".encode())
        heard = connection.recv(65536)
        with contextlib.suppress(ConnectionError):
            connection.sendall(inner.encode())
            while more := connection.recv(65536):
                heard += more
    assert re.findall(rb"HTTP/1.1 (\d)", heard) == [b"4"]
