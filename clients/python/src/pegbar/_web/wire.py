"""How gRPC-Web writes a call in HTTP/1.1."""

from __future__ import annotations

import base64
import math
import struct
from collections.abc import Mapping
from http.client import HTTPException, HTTPResponse
from typing import Any, NamedTuple
from urllib.parse import unquote

from pegbar._web.line import Incoming, Line, Patience
from pegbar.errors import InvalidValueError
from pegbar.transport import Metadata

CONTENT_TYPE = "application/grpc-web"
REASON = "pegbar-reason"

_PREFIX = struct.Struct(">BI")
_MESSAGE, _TRAILER = 0, 0x80
# Far more than the server sends in one message. It keeps nonsense from taking all memory.
_LARGEST_FRAME = 64 << 20
_CODES = (
    *("OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND"),
    *("ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION"),
    *("ABORTED", "OUT_OF_RANGE", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS"),
    "UNAUTHENTICATED",
)


class Status(NamedTuple):
    """How a call ended, as `errors.from_status` takes it."""

    code: str
    reason: str
    message: str


def head(method: str, target: str, headers: Mapping[str, str]) -> bytes:
    """What comes before the body of a request."""
    lines = [
        f"{method} {target} HTTP/1.1",
        *(f"{name}: {value}" for name, value in headers.items()),
    ]
    if not all(line.isascii() and line.isprintable() for line in lines):
        raise InvalidValueError("metadata must be printable ASCII, unless its name ends in -bin")
    return "\r\n".join([*lines, "", ""]).encode()


def request(host: str, path: str, message: bytes, metadata: Metadata, seconds: float) -> bytes:
    """A whole request. `seconds` is its timeout, which may be infinite."""
    headers = {
        "Host": host,
        "Content-Type": f"{CONTENT_TYPE}+proto",
        "Content-Length": str(_PREFIX.size + len(message)),
        "X-Grpc-Web": "1",
    }
    if seconds < 1e8 - 1:  # It has at most eight digits.
        count, unit = (seconds * 1000, "m") if seconds < 1e5 - 1 else (seconds, "S")
        headers["grpc-timeout"] = f"{max(math.ceil(count), 1)}{unit}"
    for name, value in metadata:
        headers[name] = (base64.b64encode(value) if name.endswith("-bin") else value).decode()
    return b"".join((head("POST", path, headers), _PREFIX.pack(_MESSAGE, len(message)), message))


def await_response(line: Line, patience: Patience) -> HTTPResponse:
    """Reads up to the body."""
    source: Any = Incoming(line, patience)
    response = HTTPResponse(source)
    response.begin()
    return response


def read_frame(response: HTTPResponse) -> bytes | Status:
    """The next message, or after the last the status."""
    # A gateway may answer a failure with headers alone.
    if "grpc-status" in response.headers:
        return _status({name.lower(): value for name, value in response.getheaders()})
    kind, size = _PREFIX.unpack(_read_exactly(response, _PREFIX.size))
    if kind not in (_MESSAGE, _TRAILER) or size > _LARGEST_FRAME:
        raise HTTPException("its reply is not in gRPC-Web")
    data = _read_exactly(response, size)
    if kind == _MESSAGE:
        return data
    fields = (line.partition(":") for line in data.decode(errors="replace").split("\r\n"))
    return _status({name.lower(): value.strip() for name, _, value in fields})


def summary(response: HTTPResponse, body: bytes) -> str:
    """A few words on an answer in plain HTTP, given the start of its body."""
    text = " ".join(body[:300].decode(errors="replace").split())
    is_plain = response.getheader("Content-Type", "").startswith("text/plain")
    is_shown = is_plain and text and text.isprintable()
    return f"HTTP status {response.status}" + (f": {text}" if is_shown else "")


def _read_exactly(response: HTTPResponse, size: int) -> bytes:
    # Reading nothing would wait for the next chunk.
    data = response.read(size) if size else b""
    if len(data) < size:
        raise HTTPException("its reply was cut short")
    return data


def _status(fields: Mapping[str, str]) -> Status:
    number = fields.get("grpc-status", "")
    if number not in map(str, range(len(_CODES))):
        raise HTTPException("its reply has no status")
    message = unquote(fields.get("grpc-message", ""))
    return Status(_CODES[int(number)], fields.get(REASON, ""), message)
