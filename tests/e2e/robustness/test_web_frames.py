"""Damaged gRPC-Web frames, sent to the server's HTTP port."""

import http.client
import struct
from collections import Counter
from contextlib import closing

from harness import PATIENCE
from robustness.examples import REQUESTS
from sharing.api import METHODS, request_of

NAMES = ["Evaluate", "StreamPoses", "ListKeys", "GetGhosts", "Commit", "Search", "GetCaller"]
TIMEOUTS = ["", "S", "-1S", "1x", "0n", "99999999H", "4294967296S", "1.5S"]
UNPARSED = "the request is not this method's message"


def frame(message, flags=0, size=None):
    return struct.pack(">BI", flags, len(message) if size is None else size) + message


def damaged(dice, message):
    at = dice.randrange(len(message) + 1)
    changed = message[:at] + dice.randbytes(dice.randint(1, 3)) + message[at + dice.randint(0, 3) :]
    size = dice.choice([0, at, len(message) + 1, 2**31, 2**32 - 1])
    return dice.choice(
        [
            frame(message, flags=dice.choice([1, 2, 0x80, 0x81, 0xFF])),
            frame(message, size=size),
            frame(message)[:at],
            frame(message) + dice.choice([b"\0", frame(message), frame(b"grpc-status: 0", 0x80)]),
            dice.randbytes(dice.randrange(40)),
            frame(message[:at]),
            frame(changed),
            frame(changed),
        ]
    )


def post(server, name, body, timeout="2S"):
    """The trailers. The reply must be whole frames, of which only the last has trailers."""
    path = f"/{METHODS[name].containing_service.full_name}/{name}"
    headers = {"Content-Type": "application/grpc-web+proto", "pegbar-author": "tester"}
    with closing(http.client.HTTPConnection(server.http_address, timeout=PATIENCE)) as connection:
        connection.request("POST", path, body, {**headers, "grpc-timeout": timeout})
        response = connection.getresponse()
        assert response.status == 200, body
        rest = response.read()
    while rest[0] == 0:
        rest = rest[5 + int.from_bytes(rest[1:5], "big") :]
    assert rest == frame(rest[5:], 0x80), body
    return dict(line.split(": ", 1) for line in rest[5:].decode("ascii").splitlines())


def test_damaged_frames(stocked, dice):
    seen = Counter()
    for name in NAMES:
        message = request_of(name, REQUESTS[name]).SerializeToString()
        for _ in range(60):
            body = damaged(dice, message)
            trailers = post(stocked, name, body, dice.choice(TIMEOUTS + ["2S"] * 40))
            code, sentence = int(trailers["grpc-status"]), trailers.get("grpc-message", "")
            seen[code] += 1
            case = (name, body, trailers)
            if body != frame(body[5:]):
                assert trailers.get("pegbar-reason") == "INVALID_VALUE", case
            elif code == 13:  # INTERNAL is what gRPC calls bytes that do not parse.
                assert sentence.startswith(UNPARSED), case
            elif code not in (0, 4):  # OK and DEADLINE_EXCEEDED.
                assert code not in (2, 14, 15), case
                assert trailers.get("pegbar-reason"), case
                assert sentence, case
        assert post(stocked, name, frame(message), f"{PATIENCE}S")["grpc-status"] == "0"
    assert {0, 3, 13} <= set(seen)
