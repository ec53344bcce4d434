"""The subject of a picture, read at one revision."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pegbar._subjects import find_subject
from pegbar.errors import InvalidValueError, NotFoundError
from pegbar.poses import Range
from pegbar.preview.options import Options
from pegbar.reader import Reader
from pegbar.records import DataBlock, Reference

Array = NDArray[Any]

# Longer than any clip, so that only the ends of one are sampled.
_WHOLE_CLIP = 1e12


class Subject:
    """Makes every read of one picture or GIF, so that no commit can land in the middle of it.

    Attributes:
        view: The `slot`, `solo` and `mute` of each call.
        warnings: Each once, in the order of their arrival.
    """

    def __init__(self, reader: Reader, address: str, options: Options) -> None:
        self.reader = reader.snapshot()
        self.revision = self.reader.revision()
        self.block = find_subject(
            lambda type: self.reader.get_data_block(address, type, resolve_override=True)
        )
        self.view: dict[str, Any] = {
            "slot": options.slot,
            "solo": options.solo,
            "mute": options.mute,
        }
        self.subtrees = options.subtrees
        self.layout = self.reader.evaluate(
            self.block.id, 0, subtrees=self.subtrees, **self.view
        ).layout
        if not self.layout.targets:
            raise InvalidValueError(f'"{self.block.name}" has no joints or objects to draw')
        self.rate = float(self.layout.rate)
        self.warnings = dict.fromkeys(self.layout.warnings)

    def poses(self, frames: ArrayLike) -> Array:
        """World matrices, as [frame, target, 3, 4]."""
        poses = self.reader.evaluate(self.block.id, frames, subtrees=self.subtrees, **self.view)
        return poses.values.astype(float)

    def whole_range(self) -> Range:
        """A Scene's range, or that of the keys, or frame 0."""
        try:
            frames = self.reader.trails(
                self.block.id,
                subtrees=self.subtrees,
                step=_WHOLE_CLIP,
                without_keys=True,
                **self.view,
            ).frames
        except InvalidValueError:
            return Range(0, 0)  # The same query has been evaluated, so it is keys that it lacks.
        return Range(float(frames[0]), float(frames[-1]))

    def tips(self, frame: float) -> Array:
        """Where each bone ends in its joint's own space, as [target, 3]. It is 0 without a tip."""
        trails = self.reader.trails(
            self.block.id,
            subtrees=self.subtrees,
            range=(frame, frame),
            tips=True,
            without_keys=True,
            **self.view,
        )
        (pose,) = self.poses([frame])
        reach = np.array([each.positions[0] for each in trails]) - pose[..., 3]
        tips: Array = np.einsum("jab,jb->ja", np.linalg.pinv(pose[..., :3]), reach)
        return tips

    def up_axis(self) -> str | None:
        """That of the first Skeleton within it that has one."""
        axes = (each.up_axis for each in _blocks_within(self.reader, self.block, set()))
        return next(filter(None, axes), None)


def _blocks_within(reader: Reader, block: DataBlock, seen: set[Reference]) -> Iterator[DataBlock]:
    yield block
    held = [block.skeleton, *(block.collections or ()), *(block.objects or ())]
    held += [*(block.children or ()), block.animation]
    if block.type == "animation" and not block.placeholder:
        held += [slot.skeleton for slot in reader.list_slots(block.id)]
    for each in filter(None, held):
        if each not in seen:
            seen.add(each)
            with suppress(NotFoundError):
                inner = reader if each.follows_head else reader.within(each)
                found = inner.get_data_block(each.data_block, resolve_override=True)
                yield from _blocks_within(inner, found, seen)
