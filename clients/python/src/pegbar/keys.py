"""Keys as NumPy columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pegbar import _decode, _enums, _packed
from pegbar.errors import InvalidValueError
from pegbar.records import Channel
from pegbar.v1 import animation_service_pb2, channel_pb2

_NAMED_COLUMNS = {
    "interpolations": _enums.INTERPOLATION,
    "types": _enums.KEY_TYPE,
    "left_types": _enums.HANDLE_TYPE,
    "right_types": _enums.HANDLE_TYPE,
    "easings": _enums.EASING,
}
_NUMBER_COLUMNS = ("backs", "amplitudes", "periods")
_HANDLE_COLUMNS = ("left_handles", "right_handles")


@dataclass(frozen=True, eq=False)
class Keys:
    """One channel's keys in time order. Every array has an entry for each key, and is read-only.

    `values` is [key, component]. Handles are [key, component, 2], each a distance from its key as
    (frames, value). The columns from `interpolations` to `easings` hold lower-case strings.
    """

    revision: int
    channel: Channel
    frames: NDArray[np.float64]
    values: NDArray[np.float32]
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
    parts = [_columns(page.keys, channel.width) for page in pages]
    columns = {name: _join([part[name] for part in parts]) for name in parts[0]}
    return Keys(pages[0].revision, channel, **columns)


def encode_keys(
    frames: ArrayLike, values: ArrayLike, columns: Mapping[str, ArrayLike | None]
) -> tuple[channel_pb2.Keys, int]:
    """The message, and the count of components in a value."""
    times, numbers = np.asarray(frames, float), np.asarray(values, float)
    if times.ndim == 0:
        numbers = numbers.reshape(1, -1)
    if times.ndim > 1 or numbers.ndim not in (1, 2) or len(numbers) != times.size:
        raise InvalidValueError(
            f"{times.size} frames need values shaped [{times.size}] or [{times.size}, components], "
            f"not {list(numbers.shape)}"
        )
    message = channel_pb2.Keys()
    _packed.write(message, "frames", times, "<f8")
    _packed.write(message, "values", numbers, "<f4")
    for name, column in columns.items():
        if column is None:
            continue
        if name in _NAMED_COLUMNS:
            distinct, positions = np.unique(np.asarray(column, str), return_inverse=True)
            codes = np.array([_NAMED_COLUMNS[name].number(str(text)) for text in distinct])
            _packed.write(message, name, codes[positions], "u1")
        else:
            _packed.write(message, name, column, "<f4")
    return message, numbers.shape[1] if numbers.ndim == 2 else 1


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


def _columns(message: channel_pb2.Keys, width: int) -> dict[str, NDArray[Any]]:
    fields = _packed.Fields(message)
    frames = fields.read("frames", "<f8")
    count = len(frames)
    columns = {"frames": frames, "values": fields.read("values", "<f4").reshape(count, width)}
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
