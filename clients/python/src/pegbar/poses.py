"""Poses as NumPy arrays."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Callable, Union

from pegbar import _arrays, _decode, _encode, _enums, _packed, _spans
from pegbar._arrays import AnyArray, ArrayLike, Float32Array, Float64Array
from pegbar._pose_runs import STREAM_RUNS, Run
from pegbar._resuming import Resuming
from pegbar._session import Session
from pegbar.errors import InvalidValueError, NotFoundError
from pegbar.selector import Names, names
from pegbar.v1 import evaluation_service_pb2, pose_pb2

# Called with how much is done, and how much there is in all.
Progress = Callable[[int, int], None]

_TARGET_SHAPES = {"world_matrices": (3, 4), "world_positions": (3,), "local_transforms": (10,)}


@dataclass(frozen=True)
class Range:
    """The times start, start + step and so on, and last `end` itself. Step 0 means one frame."""

    start: float
    end: float
    step: float = 0


Times = Union[Range, ArrayLike]


@dataclass(frozen=True)
class TransformChange:
    """Moves, turns or scales one transform about its own origin. What is empty is not keyed.

    Attributes:
        joint: "" means the transform of the slot or player itself.
        move: (x, y, z), added to its location.
        turn: (w, x, y, z), a rotation about its own axes.
        scale: (x, y, z), factors of its scale.
        in_world: `move` and `turn` are along the world's axes.
    """

    joint: str = ""
    move: ArrayLike = ()
    turn: ArrayLike = ()
    scale: ArrayLike = ()
    in_world: bool = False


@dataclass(frozen=True)
class Layout:
    """How to read the numbers of a pose.

    Attributes:
        fingerprint: Equal for equal layouts.
        format: Such as "world_matrices".
        targets: Joint names, or property paths.
        parents: For each joint, the position of its nearest ancestor among the targets, or -1.
        widths: For each property, its count of components.
        rate: Frames a second.
        warnings: Channels that move nothing, and why.
        kinds: For each property that is discrete, its kind of channel, by path.
        names: What the values of enums, cels and ID choosers are positions in. The first is "".
    """

    fingerprint: int
    format: str
    targets: tuple[str, ...]
    parents: tuple[int, ...]
    widths: tuple[int, ...]
    rate: Fraction
    warnings: tuple[str, ...]
    kinds: dict[str, str] = field(hash=False)
    names: tuple[str, ...]

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The shape of one pose."""
        if self.format == "property_values":
            return (sum(self.widths),)
        return (len(self.targets), *_TARGET_SHAPES[self.format])

    @cached_property
    def places(self) -> dict[str, int | slice]:
        """What picks each target out of one pose."""
        if self.format != "property_values":
            return {target: position for position, target in enumerate(self.targets)}
        ends = itertools.accumulate(self.widths)
        return {
            target: slice(end - width, end)
            for target, width, end in zip(self.targets, self.widths, ends)
        }


@dataclass(frozen=True, eq=False)
class Poses:
    """Poses at some frames. `poses[name]` is one target's values, time first.

    `values` is read-only, and its shape depends on the format:

    - "world_matrices": [time, target, 3, 4], the top rows of matrices that act on column vectors.
    - "world_positions": [time, target, 3].
    - "local_transforms": [time, target, 10]: location, rotation (w, x, y, z) and scale.
    - "property_values": [time, number], with each property's components side by side.
    """

    revision: int
    layout: Layout
    frames: Float64Array
    values: Float32Array

    # Without this, Python would iterate by calling __getitem__ with numbers.
    __iter__ = None

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, target: str) -> Float32Array:
        if target not in self.layout.places:
            raise NotFoundError(f'these poses have no target "{target}"')
        return self.values[:, self.layout.places[target]]

    @property
    def targets(self) -> tuple[str, ...]:
        """Joint names, or property paths."""
        return self.layout.targets

    def names(self, path: str) -> list[str | None]:
        """What an enum, cel or ID chooser holds at each time: a name or an id, or None for none."""
        positions = self[path]
        if self.layout.kinds.get(path) not in _enums.NAMED_KINDS:
            raise InvalidValueError(f'"{path}" holds numbers, not names')
        return [self.layout.names[int(position)] or None for position in positions[:, 0].tolist()]

    def matrices(self) -> Float32Array:
        """A copy of world matrices with their last rows, as [time, target, 4, 4]."""
        if self.layout.format != "world_matrices":
            raise InvalidValueError(f"these poses hold {self.layout.format}, not world_matrices")
        return _arrays.with_last_rows(self.values)


class PoseStream:
    """An iterator over runs of poses, in order and all at one revision.

    Closing it, leaving its `with` block or dropping it stops the server's work. If it breaks, it
    goes on by itself at the same revision.

    Attributes:
        revision: What is evaluated.
        layout: That of every run.
        total_count: Poses in the whole stream.
    """

    def __init__(
        self, session: Session, request: evaluation_service_pb2.StreamPosesRequest
    ) -> None:
        self._replies = Resuming(session, STREAM_RUNS, request)
        self._closed = False
        # Counts of poses: those that the reader has, and those that the present call has sent.
        self._given = self._received = 0
        first = next(self._replies)
        self.revision = request.read.revision = first.revision
        self.layout = decode_layout(first.layout)
        self.total_count = first.total_count

    def __enter__(self) -> PoseStream:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> PoseStream:
        return self

    def __next__(self) -> Poses:
        run = self._next_run()
        if run is None:
            raise StopIteration
        # Copies, which are aligned.
        frames = _arrays.concatenate([_arrays.from_bytes(bytes(run.frames), "<f8")])
        values = _arrays.from_bytes(bytes(run.values), "<f4")
        return Poses(
            self.revision, self.layout, frames, values.reshape(run.length, *self.layout.shape)
        )

    def close(self) -> None:
        """Cancels whatever is left."""
        self._closed = True
        self._replies.cancel()

    def _next_run(self) -> Run | None:
        while not self._closed and (reply := next(self._replies, None)) is not None:
            if self._replies.is_first:
                self._received = 0
                continue
            run: Run = reply
            self._received += run.length
            if (new := self._received - self._given) > 0:
                self._given = self._received
                return run.last(new)
        return None


def gather(stream: PoseStream, progress: Progress | None) -> Poses:
    """Reads a new stream to its end, into one array."""
    with stream:
        shape = stream.layout.shape
        frames = _arrays.empty((stream.total_count,), "<f8")
        values = _arrays.empty((stream.total_count, *shape), "<f4")
        done = 0
        while (run := stream._next_run()) is not None:
            rows = _arrays.from_bytes(run.values, "<f4").reshape(run.length, *shape)
            _arrays.put_rows(values, done, rows)
            _arrays.put_rows(frames, done, _arrays.from_bytes(run.frames, "<f8"))
            done += run.length
            if progress:
                progress(done, stream.total_count)
    return Poses(stream.revision, stream.layout, frames[:done], _arrays.read_only(values)[:done])


def decode_layout(message: pose_pb2.PoseLayout) -> Layout:
    """The record for a message."""
    return Layout(
        fingerprint=message.fingerprint,
        format=_enums.POSE_FORMAT.name(message.format),
        targets=tuple(message.targets),
        parents=tuple(message.parents),
        widths=tuple(message.widths),
        rate=_decode.rate(message.rate),
        warnings=tuple(message.warnings),
        kinds={
            path: _enums.CHANNEL_KIND.name(kind)
            for path, kind in zip(message.targets, message.kinds)
            if kind
        },
        names=tuple(message.names),
    )


def decode_arrays(
    parts: Sequence[pose_pb2.Poses], layout: Layout
) -> tuple[Float64Array, Float32Array]:
    """The frames and values of consecutive parts. Empties the parts' values."""
    # A join of one part is that part itself.
    values = _arrays.from_bytes(b"".join([part.values for part in parts]), "<f4")
    columns: list[AnyArray] = []
    for part in parts:
        part.ClearField("values")  # Or reading the frames would copy them again.
        columns.append(_packed.Fields(part).read("frames", "<f8"))
    frames = _arrays.concatenate(columns)
    return frames, values.reshape(len(frames), *layout.shape)


def encode_query(
    subject: str,
    format: str,
    targets: Names,
    slot: str,
    solo: Names,
    mute: Names,
    subtrees: Names = (),
) -> pose_pb2.PoseQuery:
    """The message for what to evaluate."""
    view = _encode.view(solo, mute)
    return pose_pb2.PoseQuery(
        subject=_encode.named(subject),
        slot=slot,
        format=_enums.POSE_FORMAT.number(format),
        targets=names(targets),
        subtrees=names(subtrees),
        view=view if view.ByteSize() else None,
    )


def encode_times(frames: Times | None, seconds: Times | None) -> pose_pb2.Times:
    """The message for when to evaluate."""
    times = frames if seconds is None else seconds
    if times is None or (frames is not None and seconds is not None):
        raise InvalidValueError("give either frames or seconds")
    message = pose_pb2.Times(in_seconds=seconds is not None)
    if isinstance(times, Range):
        message.range.CopyFrom(
            pose_pb2.TimeRange(start=times.start, end=times.end, step=times.step)
        )
    else:
        _spans.refuse_as_frames(times, "write pegbar.Range(*span)")
        message.list.SetInParent()
        _packed.write(message.list, "values", times, "<f8")
    return message
