"""Writes on a picture: its name and frame above, and the ghosts' frames and a legend below."""

from __future__ import annotations

import re
from contextlib import suppress

from PIL import Image, ImageDraw, ImageFont

from pegbar.preview._colors import FAINT_INK, INK, PAPER, Color

# Words, and the colour of their swatch.
Entry = tuple[str, Color]

# Pillow's own font has only Latin letters.
_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf")
_LONGEST = 120


def number(frame: float) -> str:
    """At most two decimals."""
    return f"{round(frame, 2) + 0.0:.2f}".rstrip("0").rstrip(".")


def last_name(target: str) -> str:
    """Of a path, as USD and Alembic name their objects and joints, only the end."""
    return re.split("[/:]", target)[-1] if target.startswith("/") else target


class Caption:
    """The writing for pictures of one width.

    Attributes:
        line: The height of a line, in pixels.
        legend_height: That of the whole legend.
    """

    def __init__(self, width: int, title: str, legend: list[Entry]) -> None:
        self._width = width
        self._em = round(min(max(width / 75, 11), 40))
        self._font = _font(self._em)
        self._title = title
        self.line = round(self._em * 1.7)
        self._legend: list[tuple[float, int, Entry]] = []
        x, row = float(self._em), 0
        for words, color in legend:
            text = self._fitted(words, width - 3 * self._em)
            length = self._font.getlength(text) + self._em
            if x > self._em and x + length > width - self._em:
                x, row = self._em, row + 1
            self._legend.append((x, row, (text, color)))
            x += length + self._em * 1.2
        self.legend_height = self.line * (row + 1) if legend else 0

    def write(self, picture: Image.Image, note: str, labels: list[tuple[float, Entry]]) -> None:
        """`note` goes at the top right. Each label has its x, and gives way to earlier ones."""
        draw = ImageDraw.Draw(picture)
        em, font = self._em, self._font
        note = self._fitted(note, self._width * 0.66)
        title = self._fitted(self._title, self._width - font.getlength(note) - 3 * em)
        top = picture.height - self.legend_height - em / 3
        draw.rectangle((0, 0, self._width, self.line * 1.2), PAPER)
        draw.rectangle((0, top, self._width, picture.height), PAPER)
        draw.text((em, self.line * 0.7), title, INK, font, "lm")
        draw.text((self._width - em, self.line * 0.7), note, FAINT_INK, font, "rm")
        for x, row, (text, color) in self._legend:
            y = top + self.line * (row + 0.5)
            draw.rectangle((x, y - em * 0.3, x + em * 0.6, y + em * 0.3), color)
            draw.text((x + em, y), text, FAINT_INK, font, "lm")
        taken: list[tuple[float, float]] = []
        for x, (text, color) in labels:
            half = (font.getlength(text) + em / 2) / 2
            is_clear = all(abs(x - other) >= half + reach for other, reach in taken)
            if is_clear and half <= x <= self._width - half:
                taken.append((x, half))
                draw.text((x, top - self.line / 2), text, color, font, "mm")

    def _fitted(self, text: str, width: float) -> str:
        """One line of it, cut short if need be."""
        whole = "".join(c if c.isprintable() else " " for c in text[:_LONGEST])
        if len(text) <= _LONGEST and self._font.getlength(whole) <= width:
            return whole
        while whole and self._font.getlength(f"{whole}...") > width:
            whole = whole[:-1]
        return f"{whole}..." if whole else ""


def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)
