"""Keys as NumPy columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Optional, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pegbar import _decode, _enums, _packed
from pegbar.errors import InvalidValueError
from pegbar.records import Channel
from pegbar.v1 import animation_service_pb2, channel_pb2

# Numbers or bools, or names with None for none.
Values = Union[ArrayLike, Sequence[Optional[str]], None]

_NAMED_COLUMNS = {
    "interpolations": _enums.INTERPOLATION,
    "types": _enums.KEY_TYPE,
    "left_types": _enums.HANDLE_TYPE,
    "right_types": _enums.HANDLE_TYPE,
    "easings": _enums.EASING,
}
_NUMBER_COLUMNS = ("backs", "amplitudes", "periods")
_HANDLE_COLUMNS = ("left_handles", "right_handles")
_DISCRETE_TYPES = {"bool": "?", "int": "i4"}


@dataclass(frozen=True, eq=False)
class Keys:
    """One channel's keys in time order. Every array has an entry for each key, and is read-only.

    `values` is [key, component]: float32, or for a discrete channel bools, ints, or names with None
    for none. Handles are [key, component, 2], each a distance from its key as (frames, value). The
    columns from `interpolations` to `easings` hold lower-case strings.
    """

    revision: int
    channel: Channel
    frames: NDArray[np.float64]
    values: NDArray[Any]
    interpolations: NDArray[Any]
    types: NDArray[Any]
    left_types: NDArray[Any]
    right_types: NDArray[Any]
    easings: NDArray[Any]
    backs: NDArray[np.float32]
    amplitudes: NDArray[np.float32]
    periods: NDArray[np.float32]
    left_handles: NDArray[np.float32]
    right_handles: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.frames)


def decode_keys(pages: Sequence[animation_service_pb2.ListKeysResponse]) -> Keys:
    """Joins one or more pages."""
    channel = _decode.channel(pages[0].channel)
    parts = [_columns(page.keys, channel) for page in pages]
    columns = {name: _join([part[name] for part in parts]) for name in parts[0]}
    return Keys(pages[0].revision, channel, **columns)


def decode_patch(message: channel_pb2.Keys, channel: Channel, revision: int) -> Keys:
    """The keys that a watch sends."""
    columns = {name: _join([column]) for name, column in _columns(message, channel).items()}
    return Keys(revision, channel, **columns)


def encode_keys(
    frames: ArrayLike, values: Values, columns: Mapping[str, ArrayLike | None]
) -> tuple[channel_pb2.Keys, int]:
    """The message, and the count of components in a value."""
    times, given = np.asarray(frames, float), _value_array(values)
    if times.ndim == 0:
        given = given.reshape(1, -1)
    if times.ndim > 1 or given.ndim not in (1, 2) or len(given) != times.size:
        raise InvalidValueError(
            f"{times.size} frames need values shaped [{times.size}] or [{times.size}, components], "
            f"not {list(given.shape)}"
        )
    message = channel_pb2.Keys()
    _packed.write(message, "frames", times, "<f8")
    if given.dtype != object:
        _packed.write(message, "values", given, "<f4")
    elif given.size == times.size:
        message.names.extend(name or "" for name in given.ravel().tolist())
    else:
        raise InvalidValueError("a key holds one name, not several")
    for name, column in columns.items():
        if column is None:
            continue
        if name in _NAMED_COLUMNS:
            distinct, positions = np.unique(np.asarray(column, str), return_inverse=True)
            codes = np.array([_NAMED_COLUMNS[name].number(str(text)) for text in distinct])
            _packed.write(message, name, codes[positions], "u1")
        else:
            _packed.write(message, name, column, "<f4")
    return message, given.shape[1] if given.ndim == 2 else 1


def implied_kind(values: Values, id_type: str | None) -> str | None:
    """The kind of channel that the arguments call for, where the server could not tell."""
    if id_type:
        return "id_chooser"
    return "bool" if np.asarray(values).dtype == bool else None


def encode_samples(first_frame: float, values: ArrayLike) -> tuple[channel_pb2.Keys, int]:
    """The message, and the count of components in a value."""
    numbers = np.asarray(values)
    if numbers.ndim not in (1, 2):
        raise InvalidValueError(
            f"samples are shaped [frame] or [frame, component], not {list(numbers.shape)}"
        )
    message = channel_pb2.Keys(first_frame=first_frame)
    _packed.write(message, "values", numbers, "<f4")
    return message, numbers.shape[1] if numbers.ndim == 2 else 1


def _value_array(values: Values) -> NDArray[Any]:
    """Floats, or objects that are all names or None."""
    array = np.asarray(values)
    if array.dtype.kind not in "OU":
        return np.asarray(array, float)
    # From the argument again, as NumPy turns the numbers among strings into text.
    objects = np.asarray(values, object)
    are_names = [each is None or isinstance(each, str) for each in objects.ravel().tolist()]
    if any(are_names) and not all(are_names):
        raise InvalidValueError(
            "the values mix names and numbers; a channel holds one or the other"
        )
    return objects if any(are_names) else objects.astype(float)


def _values(message: channel_pb2.Keys, fields: _packed.Fields, kind: str) -> NDArray[Any]:
    if kind in _enums.NAMED_KINDS:
        return np.array([name or None for name in message.names], object)
    numbers = fields.read("values", "<f4")
    return numbers.astype(_DISCRETE_TYPES[kind]) if kind in _DISCRETE_TYPES else numbers


def _columns(message: channel_pb2.Keys, channel: Channel) -> dict[str, NDArray[Any]]:
    fields = _packed.Fields(message)
    frames = fields.read("frames", "<f8")
    count, width = len(frames), channel.width
    values = _values(message, fields, channel.kind).reshape(count, width)
    columns = {"frames": frames, "values": values}
    for name, enum in _NAMED_COLUMNS.items():
        codes = fields.read(name, "u1")
        # Shared objects take 8 bytes a key, where fixed-width text would take up to 48.
        texts = np.array([enum.name(code) for code in range(int(codes.max(initial=0)) + 1)], object)
        columns[name] = np.broadcast_to(texts[codes] if codes.size else texts, count)
    for name in _NUMBER_COLUMNS:
        numbers = fields.read(name, "<f4")
        columns[name] = np.broadcast_to(numbers if numbers.size else np.float32(0), count)
    for name in _HANDLE_COLUMNS:
        numbers = fields.read(name, "<f4")
        handles = numbers.reshape(count, width, 2) if numbers.size else np.float32(0)
        columns[name] = np.broadcast_to(handles, (count, width, 2))
    return columns


def _join(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    whole = parts[0] if len(parts) == 1 else np.concatenate(parts)
    whole.flags.writeable = False
    return whole
