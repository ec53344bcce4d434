"""Anti-aliased shapes on a clear sheet, which is then laid over a picture."""

from __future__ import annotations

import math

import numpy as np
from PIL import Image, ImageDraw

from pegbar.preview._colors import Color
from pegbar.preview._subject import Array

_MOST_SUBPIXELS = 12_000_000
_CIRCLE = np.array([(math.cos(a), math.sin(a)) for a in np.linspace(0, math.tau, 40, False)])


class Cel:
    """Covers some pixels of a picture, to `margin` around them. It is drawn large and shrunk."""

    def __init__(self, size: tuple[int, int], pixels: Array, margin: float) -> None:
        flat = pixels.reshape(-1, pixels.shape[-1])[:, :2]
        flat = flat[np.isfinite(flat).all(axis=1)]
        if not len(flat):
            flat = np.zeros((1, 2))
        low = np.clip(np.floor(flat.min(axis=0) - margin - 1), 0, np.subtract(size, 1))
        high = np.clip(np.ceil(flat.max(axis=0) + margin + 1), low + 1, size)
        self.corner = (int(low[0]), int(low[1]))
        width, height = (high - low).astype(int).tolist()
        self._zoom = min(max(int(math.sqrt(_MOST_SUBPIXELS / (width * height))), 2), 3)
        # Opaque shapes are premultiplied as they are, which saves Pillow a conversion.
        self._image = Image.new("RGBa", (width * self._zoom, height * self._zoom))
        self._draw = ImageDraw.Draw(self._image)

    def disc(self, center: Array, radius: float, color: Color) -> None:
        """A filled circle."""
        self.polygon(center[:2] + radius * _CIRCLE[:: 1 if radius > 4 else 3], color)

    def ellipse(self, center: Array, axes: Array, color: Color) -> None:
        """The columns of `axes` are its two radii."""
        self.polygon(center[:2] + _CIRCLE @ axes.T, color)

    def capsule(self, start: Array, end: Array, radii: tuple[float, float], color: Color) -> None:
        """A line with round ends, which tapers from one radius to the other."""
        angle = math.atan2(end[1] - start[1], end[0] - start[0])
        cos, sin = math.cos(angle), math.sin(angle)
        half = _CIRCLE[: 21 : 1 if radii[0] > 4 else 4] @ ((sin, -cos), (cos, sin))
        self.polygon(
            np.concatenate([end[:2] + radii[1] * half, start[:2] - radii[0] * half]), color
        )

    def line(self, start: Array, end: Array, width: float, color: Color) -> None:
        """A thin line with square ends."""
        ends = self._subpixels(np.array([start[:2], end[:2]]))
        self._draw.line(ends, (*color, 255), max(1, round(width * self._zoom)))

    def polygon(self, corners: Array, color: Color) -> None:
        """A filled polygon."""
        self._draw.polygon(self._subpixels(corners), (*color, 255))

    def image(self) -> Image.Image:
        """What has been drawn, at the picture's scale and with premultiplied alpha."""
        return self._image.reduce(self._zoom)

    def lay_over(self, picture: Image.Image, opacity: float = 1) -> None:
        """Blends it into the picture."""
        image = self.image().convert("RGBA")
        mask = image.getchannel("A").point([round(value * opacity) for value in range(256)])
        picture.paste(image.convert("RGB"), self.corner, mask)

    def _subpixels(self, pixels: Array) -> list[float]:
        # Pillow counts in 32 bits, and a ghost can be sent anywhere.
        places: list[float] = ((pixels - self.corner) * self._zoom).clip(-1e5, 1e5).ravel().tolist()
        return places
