"""Writes a GIF a picture at a time. Pillow's own writer would keep them all in memory."""

from __future__ import annotations

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

from pegbar.preview import _colors
from pegbar.preview._subject import Array

# The last entry of the palette, for pixels that stay as they were.
_UNCHANGED = 255


def choose_palette(samples: Iterable[Image.Image]) -> Image.Image:
    """One palette for all pictures, so that nothing flickers."""
    inks = (_colors.INK, *_colors.BODY, _colors.BEFORE, _colors.AFTER, *_colors.SERIES)
    # These are for what the samples do not show.
    fixed = [_colors.PAPER, _colors.SLOW, _colors.FAST]
    fixed += [
        _colors.mix(ink, _colors.PAPER, share) for ink in inks for share in (0, 0.3, 0.6, 0.8)
    ]
    paper = np.array([_colors.PAPER], np.uint8)
    drawn = np.concatenate([paper, *(np.asarray(each)[~_is_paper(each)] for each in samples)])
    strip = Image.fromarray(drawn[np.newaxis, :: 1 + len(drawn) // 100_000])
    found = strip.quantize(_UNCHANGED - len(fixed)).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette([*np.ravel(fixed).tolist(), *found][: 3 * _UNCHANGED])
    return palette


def write(
    file: BinaryIO, pictures: Iterable[tuple[Image.Image, int]], palette: Image.Image
) -> None:
    """Each picture comes with its duration in ms. The GIF loops."""
    colors = bytes(palette.getpalette() or []).ljust(3 * 256, b"\0")
    shown = None
    for picture, duration in pictures:
        indices = np.array(picture.quantize(palette=palette, dither=Image.Dither.NONE))
        # Pillow matches colours only roughly.
        indices[_is_paper(picture)] = 0
        if shown is None:
            first = Image.fromarray(indices)
            first.putpalette(colors)
            file.writelines(GifImagePlugin.getheader(first, info={"loop": 0})[0])
            file.writelines(GifImagePlugin.getdata(first, duration=duration, disposal=1))
        else:
            changed = indices != shown
            box = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
            patch = Image.fromarray(np.where(changed, indices, np.uint8(_UNCHANGED))).crop(box)
            file.writelines(
                GifImagePlugin.getdata(
                    patch, box[:2], duration=duration, disposal=1, transparency=_UNCHANGED
                )
            )
        shown = indices
    file.write(b";")


def _is_paper(picture: Image.Image) -> Array:
    red, green, blue = (np.asarray(band) == c for band, c in zip(picture.split(), _colors.PAPER))
    found: Array = red & green & blue
    return found
