"""Moves arrays in and out of packed repeated fields, which are flat little-endian on the wire.

Protobuf's own containers would box each element as a Python number.
"""

from __future__ import annotations

from google.protobuf.message import Message

from pegbar import _arrays
from pegbar._arrays import AnyArray, ArrayLike

_VARINT, _FIXED64, _DELIMITED = 0, 1, 2


def write(message: Message, field: str, values: ArrayLike, dtype: str) -> None:
    """Appends `values`, flattened, to a field. "u1" serves for enums below 128."""
    data = _arrays.to_bytes(values, dtype)  # The server refuses an infinity, and says where it is.
    tag = message.DESCRIPTOR.fields_by_name[field].number << 3 | _DELIMITED
    message.MergeFromString(b"".join((_varint(tag), _varint(len(data)), data)))


class Fields:
    """The packed fields of one message, as read-only arrays."""

    def __init__(self, message: Message) -> None:
        self._descriptor = message.DESCRIPTOR
        self._spans = spans(message.SerializeToString())

    def read(self, field: str, dtype: str) -> AnyArray:
        """A flat array, which is empty if the field is."""
        span = self._spans.get(self._descriptor.fields_by_name[field].number, b"")
        return _arrays.from_bytes(span, dtype)


def spans(message: bytes | memoryview) -> dict[int, memoryview]:
    """Views of the fields that have a length, by number. Raises IndexError if it is cut short."""
    data, found, at = memoryview(message), {}, 0
    while at < len(data):
        tag, at = _read_varint(data, at)
        if tag & 7 == _DELIMITED:
            size, at = _read_varint(data, at)
            found[tag >> 3] = data[at : at + size]
            at += size
        elif tag & 7 == _VARINT:
            _, at = _read_varint(data, at)
        else:
            at += 8 if tag & 7 == _FIXED64 else 4
    if at > len(data):
        raise IndexError("a field passes the end of its message")
    return found


def _varint(number: int) -> bytes:
    data = bytearray()
    while number >= 0x80:
        data.append(number & 0x7F | 0x80)
        number >>= 7
    data.append(number)
    return bytes(data)


def _read_varint(data: memoryview, at: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        byte = data[at]
        at += 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number, at
        shift += 7
