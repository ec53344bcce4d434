"""A small gRPC-Web body must not be inflated to a large one."""

import gzip

from clients.test_web_bridge import call, path_of, posted


def test_a_compressed_body_is_refused_unread(server):
    empty_request = bytes(5)
    body = gzip.compress(empty_request)
    with posted(server, path_of("GetCaller"), body, {"Content-Encoding": "gzip"}) as response:
        assert (response.status, b"Content-Encoding" in response.read()) == (415, True)
    assert call(server, "GetCaller")[-1] == {"grpc-status": "0"}
