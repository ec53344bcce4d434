"""Curves with paths, and how they are written as channels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pegbar.convert._curves import Curve
from pegbar.convert._timeline import INSTANT, LAST_FRAME, Floats, Timeline
from pegbar.errors import InvalidFileError
from pegbar.paths import joint_path
from pegbar.v1 import channel_pb2, converted_file_pb2, data_block_pb2

_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Track:
    """One channel to be.

    Attributes:
        kind: If None, an F-curve or a vector, by the curve's width.
        order: Of Euler angles, such as "XYZ".
    """

    path: str
    curve: Curve
    kind: channel_pb2.ChannelKind | None = None
    order: str = ""


def rotation_mode(order: str) -> data_block_pb2.RotationMode:
    """For an order such as "XYZ". An empty one is unspecified."""
    name = f"ROTATION_MODE_{order or 'UNSPECIFIED'}"
    mode: data_block_pb2.RotationMode = getattr(data_block_pb2, name)
    return mode


def rotation_track(curve: Curve) -> Track:
    """For unit quaternions (w, x, y, z). Each key takes the sign that is nearer to the last."""
    flips = np.einsum("ij,ij->i", curve.values[1:], curve.values[:-1]) < 0
    signs = np.cumprod(np.concatenate([[1.0], np.where(flips, -1.0, 1.0)]))
    curve = replace(curve, values=curve.values * signs[:, None])
    return Track("rotation_quaternion", curve, channel_pb2.CHANNEL_KIND_ROTATION)


def hiding_tracks(hidden: Curve | None) -> list[Track]:
    """For a curve of 0 and 1. What is never hidden has none."""
    if hidden is None or not hidden.values.any():
        return []
    steps = Curve(hidden.times, hidden.values)
    kind = channel_pb2.CHANNEL_KIND_BOOL
    return [Track(path, steps, kind) for path in ("hide_viewport", "hide_render")]


def of_joint(joint: str, tracks: Iterable[Track]) -> list[Track]:
    """The same tracks, as a joint's."""
    start = joint_path(joint)
    return [replace(t, path=start + ("" if t.path[0] == "[" else ".") + t.path) for t in tracks]


def checked(values: Floats, place: str) -> list[float]:
    """The numbers in a flat list, unless a 32-bit float cannot hold one."""
    if not (np.abs(values) <= _LARGEST).all():
        raise InvalidFileError(f"{place} has a number that is not finite or is too large")
    flat: list[float] = values.ravel().tolist()
    return flat


def channel_message(
    track: Track, owner: str, timeline: Timeline, still_at: Sequence[float]
) -> converted_file_pb2.ConvertedChannel:
    """A track that does not move gets a key at each time of `still_at`."""
    place = f'{track.path} of "{owner}"'
    curve = track.curve
    if not curve.moves:
        curve = Curve(np.array(still_at), np.repeat(curve.values[:1], len(still_at), axis=0))
    if not (np.abs(curve.times) <= LAST_FRAME / timeline.frames_per_unit).all():
        raise InvalidFileError(f"{place} has a key beyond frame ±{LAST_FRAME:g}")
    frames = timeline.frames(curve.times)
    if (np.diff(frames) < 0).any():
        raise InvalidFileError(f"{place} has keys that are out of order")

    message = converted_file_pb2.ConvertedChannel()
    channel, keys = message.channel, message.keys
    channel.path = track.path
    channel.width = curve.values.shape[1]
    plain = (
        channel_pb2.CHANNEL_KIND_FCURVE if channel.width == 1 else channel_pb2.CHANNEL_KIND_VECTOR
    )
    channel.kind = track.kind or plain
    channel.euler_order = rotation_mode(track.order)

    # Of the keys on one frame, only the first and the last can be seen.
    seen = np.ones(len(frames), dtype=bool)
    seen[1:-1] = frames[2:] != frames[:-2]
    frames = frames[seen]
    # On its first frame a channel has its first key's value, even if a jump follows.
    if len(frames) > 1 and frames[0] == frames[1]:
        frames[0] -= INSTANT
    keys.frames.extend(frames.tolist())
    keys.values.extend(checked(curve.values[seen], place))
    if curve.interpolations is not None:
        keys.interpolations.extend(curve.interpolations[seen].tolist())
    if curve.handles is not None:
        handles = curve.handles[seen] * (timeline.frames_per_unit, 1.0)
        keys.left_handles.extend(checked(handles[:, 0], place))
        keys.right_handles.extend(checked(handles[:, 1], place))
    return message
