"""The gRPC transport against gRPC's own limits, and a proxy that fails calls."""

import socket
import sys

import pytest

import pegbar
from clients.http_peers import Listener

DATA, HEADERS, RST_STREAM, SETTINGS = 0, 1, 3, 4
END_STREAM = ACK = 1
END_HEADERS = 4
PREFACE_BYTES = 24


def frame(kind, flags=0, stream=bytes(4), data=b""):
    return len(data).to_bytes(3, "big") + bytes([kind, flags]) + stream + data


class Failing(Listener):
    """Answers each whole request with one frame."""

    def __init__(self, kind, flags, data):
        self._kind, self._flags, self._data = kind, flags, data
        super().__init__()

    def serve(self, near):
        near.recv(PREFACE_BYTES, socket.MSG_WAITALL)
        near.sendall(frame(SETTINGS))
        while head := near.recv(9, socket.MSG_WAITALL):
            if size := int.from_bytes(head[:3], "big"):
                near.recv(size, socket.MSG_WAITALL)
            if head[3] == SETTINGS and not head[4] & ACK:
                near.sendall(frame(SETTINGS, ACK))
            if head[3] == DATA and head[4] & END_STREAM:
                near.sendall(frame(self._kind, self._flags, head[5:], self._data))


def failure_of_undo(proxy):
    client = pegbar.Client(proxy.address, retry_for=0)
    with client, pytest.raises(pegbar.PegbarError) as caught:
        client.undo(request_id="mine")
    return caught.value


@pytest.mark.parametrize("code", [0, 1, 2], ids=["no error", "protocol error", "internal error"])
def test_a_reset_call_counts_as_a_lost_connection(code):
    with Failing(RST_STREAM, 0, code.to_bytes(4, "big")) as proxy:
        error = failure_of_undo(proxy)
    assert isinstance(error, pegbar.UnreachableError)
    assert (error.connected, error.request_id) == (True, "mine")


def test_an_http_500_leaves_a_change_in_doubt():
    status_500 = b"\x8e"  # In HPACK's static table.
    with Failing(HEADERS, END_STREAM | END_HEADERS, status_500) as proxy:
        assert failure_of_undo(proxy).request_id == "mine"


def test_a_timeout_beyond_grpcs_clock_has_not_passed(server):
    with pegbar.Client(server.address, timeout=sys.maxsize) as client:
        assert client.revision() == 0
