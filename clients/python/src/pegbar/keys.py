"""Keys as NumPy columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Optional, Union

from pegbar import _arrays, _decode, _enums, _packed
from pegbar._arrays import AnyArray, ArrayLike, Float32Array, Float64Array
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
    frames: Float64Array
    values: AnyArray
    interpolations: AnyArray
    types: AnyArray
    left_types: AnyArray
    right_types: AnyArray
    easings: AnyArray
    backs: Float32Array
    amplitudes: Float32Array
    periods: Float32Array
    left_handles: Float32Array
    right_handles: Float32Array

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
    times, given = _arrays.as_array(frames, "<f8"), _value_array(values)
    if times.ndim == 0:
        given = given.reshape(1, -1)
    if times.ndim > 1 or given.ndim not in (1, 2) or len(given) != times.size:
        raise InvalidValueError(
            f"{times.size} frames need values shaped [{times.size}] or [{times.size}, components], "
            f"not {list(given.shape)}"
        )
    message = channel_pb2.Keys()
    _packed.write(message, "frames", times, "<f8")
    if given.dtype != "object":
        _packed.write(message, "values", given, "<f4")
    elif given.size == times.size:
        message.names.extend(name or "" for name in given.ravel().tolist())
    else:
        raise InvalidValueError("a key holds one name, not several")
    for name, column in columns.items():
        if column is None:
            continue
        if name in _NAMED_COLUMNS:
            codes = _arrays.codes_of(column, _NAMED_COLUMNS[name].number)
            _packed.write(message, name, codes, "u1")
        else:
            _packed.write(message, name, column, "<f4")
    return message, given.shape[1] if given.ndim == 2 else 1


def implied_kind(values: Values, id_type: str | None) -> str | None:
    """The kind of channel that the arguments call for, where the server could not tell."""
    if id_type:
        return "id_chooser"
    return "bool" if _arrays.as_array(values).dtype == "bool" else None


def encode_samples(first_frame: float, values: ArrayLike) -> tuple[channel_pb2.Keys, int]:
    """The message, and the count of components in a value."""
    numbers = _arrays.as_array(values)
    if numbers.ndim not in (1, 2):
        raise InvalidValueError(
            f"samples are shaped [frame] or [frame, component], not {list(numbers.shape)}"
        )
    message = channel_pb2.Keys(first_frame=first_frame)
    _packed.write(message, "values", numbers, "<f4")
    return message, numbers.shape[1] if numbers.ndim == 2 else 1


def _value_array(values: Values) -> AnyArray:
    """Floats, or objects that are all names or None."""
    array = _arrays.as_array(values)
    if array.dtype != "object":
        return _arrays.as_array(array, "<f8")
    are_names = [each is None or isinstance(each, str) for each in array.ravel().tolist()]
    if any(are_names) and not all(are_names):
        raise InvalidValueError(
            "the values mix names and numbers; a channel holds one or the other"
        )
    return array if any(are_names) else _arrays.as_array(array, "<f8")


def _values(message: channel_pb2.Keys, fields: _packed.Fields, kind: str) -> AnyArray:
    if kind in _enums.NAMED_KINDS:
        return _arrays.as_array([name or None for name in message.names], "O")
    numbers = fields.read("values", "<f4")
    return _arrays.as_array(numbers, _DISCRETE_TYPES[kind]) if kind in _DISCRETE_TYPES else numbers


def _columns(message: channel_pb2.Keys, channel: Channel) -> dict[str, AnyArray]:
    fields = _packed.Fields(message)
    frames = fields.read("frames", "<f8")
    count, width = len(frames), channel.width
    values = _values(message, fields, channel.kind).reshape(count, width)
    columns = {"frames": frames, "values": values}
    for name, enum in _NAMED_COLUMNS.items():
        texts = _arrays.names_of(fields.read(name, "u1"), enum.name)
        columns[name] = _arrays.spread(texts, (count,))
    for name in _NUMBER_COLUMNS:
        columns[name] = _arrays.spread(fields.read(name, "<f4"), (count,))
    for name in _HANDLE_COLUMNS:
        columns[name] = _arrays.spread(fields.read(name, "<f4"), (count, width, 2))
    return columns


def _join(parts: Sequence[AnyArray]) -> AnyArray:
    return _arrays.read_only(parts[0] if len(parts) == 1 else _arrays.concatenate(parts))
