"""Draws a subject with its ghosts, trails and motion blur, as a PNG or an animated GIF.

It needs Pillow, which the extra `pegbar[preview]` installs. Every pose comes from the server.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pegbar._arrays import require_numpy

require_numpy("drawing a preview")

# ruff: noqa: E402
import numpy as np

try:
    from PIL import Image
except ImportError as error:
    raise ImportError(
        "drawing a preview needs Pillow; install it with `pip install pillow`", name="PIL"
    ) from error

from pegbar import _files
from pegbar.errors import InvalidValueError
from pegbar.poses import Progress
from pegbar.preview import _gif
from pegbar.preview._shot import Shot
from pegbar.preview._subject import Subject
from pegbar.preview.options import Options
from pegbar.reader import Reader

__all__ = ["Options", "Written", "draw", "write"]


@dataclass(frozen=True)
class Written:
    """What a file shows.

    Attributes:
        revision: That of every pose in it.
        size: Its width and height.
        frames: The playhead of each picture.
        seconds: How long a GIF lasts, or 0.
        warnings: For people: what may not play or show as it was meant to.
    """

    revision: int
    size: tuple[int, int]
    frames: tuple[float, ...]
    seconds: float
    warnings: tuple[str, ...]


def draw(reader: Reader, subject: str, options: Options | None = None) -> Image.Image:
    """A still of an Animation, Object, Collection or Scene, as an RGB image."""
    options = options or Options()
    shot = Shot(Subject(reader, subject, options), options, animated=False)
    return next(shot.pictures(shot.playheads))


def write(
    reader: Reader,
    subject: str,
    path: _files.FilePath,
    options: Options | None = None,
    *,
    progress: Progress | None = None,
) -> Written:
    """Writes a still to a .png, or the range to a .gif, whole or not at all.

    `progress` is told the count of a GIF's pictures as they are drawn.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".gif"):
        raise InvalidValueError(f'"{os.fspath(path)}" must end in .png or .gif')
    options = options or Options()
    with _files.replacing(path) as file:
        read = Subject(reader, subject, options)
        shot = Shot(read, options, animated=suffix == ".gif")
        if suffix == ".png":
            next(shot.pictures(shot.playheads)).save(file, "PNG")
        else:
            count = len(shot.playheads)
            samples = shot.playheads[np.unique([count // 4, count // 2, count * 3 // 4])]
            palette = _gif.choose_palette(next(shot.pictures(each)) for each in samples[:, None])
            _gif.write(file, _timed(shot, progress), palette)
    frames = tuple(shot.playheads.tolist())
    seconds = sum(shot.durations) / 1000
    return Written(read.revision, shot.size, frames, seconds, tuple(read.warnings))


def _timed(shot: Shot, progress: Progress | None) -> Iterator[tuple[Image.Image, int]]:
    for done, timed in enumerate(zip(shot.pictures(shot.playheads), shot.durations), 1):
        yield timed
        if progress:
            progress(done, len(shot.durations))
