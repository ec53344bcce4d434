"""A small gRPC-Web body that inflates far past the limit of a request."""

import gzip
import os
import re
from pathlib import Path

from clients.test_web_bridge import call, next_frame, path_of, posted
from robustness.limits import MIB

LIMIT = 64 * MIB
INFLATED = 250 * MIB


def peak_memory(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024


def test_it_is_refused_and_no_more_than_the_limit_is_kept(server):
    # The frame's prefix is zeros too: the size that a sender states is not to be trusted.
    body = gzip.compress(bytes(INFLATED), compresslevel=1)
    assert len(body) < 2 * MIB
    before = peak_memory(server)
    with posted(server, path_of("Commit"), body, {"Content-Encoding": "gzip"}) as response:
        end = next_frame(response)
    assert (end["pegbar-reason"], end["grpc-message"]) == (
        "LIMIT_EXCEEDED",
        "a request may have 64 MiB",
    )
    # A sanitizer holds on to freed memory. A buffer is there twice while it grows.
    if not os.environ.get("PEGBAR_TEST_SERVER"):
        assert peak_memory(server) - before < 2 * LIMIT + 16 * MIB
    assert call(server, "GetCaller")[-1] == {"grpc-status": "0"}
