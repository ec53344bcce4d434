"""An orthographic camera, which looks across the motion and frames all that is drawn."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from pegbar.ghost_settings import GhostSettings
from pegbar.preview._subject import Array
from pegbar.preview._survey import Survey
from pegbar.preview.options import VIEWS, Options

# Right and up, as fractions of the picture.
ScreenOffset = tuple[float, float]


@dataclass(frozen=True)
class Camera:
    """Takes the world to pixels.

    Attributes:
        axes: Rows: right, down, and towards the viewer.
        scale: Pixels for one unit.
        origin: The pixel of the world's origin.
        size: The picture's width and height.
    """

    axes: Array
    scale: float
    origin: Array
    size: tuple[int, int]

    def project(self, points: Array) -> Array:
        """For each point: x, y and nearness, in pixels."""
        pixels: Array = points @ self.axes.T * self.scale + (*self.origin, 0)
        return pixels

    def following(self, point: Array) -> Camera:
        """With `point` where the world's origin was."""
        origin = self.origin - self.axes[:2] @ point * self.scale
        return Camera(self.axes, self.scale, origin, self.size)

    def shifted(self, offset: ScreenOffset) -> Camera:
        """With everything moved on the screen."""
        origin = self.origin + np.multiply(offset, self.size) * (1, -1)
        return Camera(self.axes, self.scale, origin, self.size)


def choose_axes(survey: Survey, options: Options, ghosts: GhostSettings) -> Array:
    """The camera's axes. By default it is a little ahead and above, so that limbs part."""
    azimuth, elevation = VIEWS.get(options.view or "", (None, 12))
    azimuth = azimuth if options.azimuth is None else options.azimuth
    elevation = elevation if options.elevation is None else options.elevation
    if azimuth is not None:
        return _axes(survey.facing, survey.up, azimuth, elevation)
    if survey.heading is not None:
        forward, best = survey.heading, 76 if survey.figure.bodies else 86
    else:
        forward, best = survey.facing, 25 if survey.sways() else 65
    choices = [_axes(forward, survey.up, each, elevation) for each in (best, 40, 76, 25)]
    # Ghosts that are moved apart must not hide behind each other.
    moves = [each.world for each in (ghosts.spread, *(s.offset for s in ghosts.series)) if each]
    apart = survey.level(next((np.array(each) for each in moves if len(each) == 3), np.zeros(3)))
    enough = 0.6 * np.linalg.norm(apart)
    return next((axes for axes in choices if abs(axes[0] @ apart) >= enough), choices[0])


def _axes(forward: Array, up: Array, azimuth: float, elevation: float) -> Array:
    around, above = math.radians(azimuth), math.radians(elevation)
    level = math.cos(around) * forward + math.sin(around) * np.cross(forward, up)
    right = np.cross(up, level)
    near = math.cos(above) * level + math.sin(above) * up
    return np.array([right, np.cross(right, near), near])


class Framing:
    """Gathers what must be in the picture, as a box for each screen offset."""

    def __init__(self, axes: Array, padding: float) -> None:
        self._axes = axes
        self._padding = padding
        self._boxes: dict[ScreenOffset, Array] = {}

    def add(self, points: Array, offset: ScreenOffset = (0, 0)) -> None:
        """Takes in points of the world, but for those that are NaN."""
        flat = points.reshape(-1, 3) @ self._axes[:2].T
        flat = flat[np.isfinite(flat).all(axis=1)]
        if len(flat):
            flat = np.concatenate([flat, self._boxes.get(offset, flat[:1])])
            self._boxes[offset] = np.array([flat.min(axis=0), flat.max(axis=0)])

    def highest_and_lowest(self, points: Array) -> Array:
        """Those two of the points, as the camera sees them."""
        rows = points @ self._axes[1]
        return points[[rows.argmin(), rows.argmax()]]

    def height_for(self, width: int, margins: Array, tallest: int) -> int:
        """The height that leaves no room to spare, within reason."""
        if any(any(offset) for offset in self._boxes):
            return width * 9 // 16
        across, down = np.ptp(self._boxes[0, 0], axis=0) + 2 * self._padding
        spare = margins.sum(axis=0)
        return int(np.clip((width - spare[0]) * down / across + spare[1], width / 4, tallest))

    def camera(self, size: tuple[int, int], margins: Array) -> Camera:
        """The closest one. `margins` is [[left, top], [right, bottom]], in pixels."""
        boxes = np.array(list(self._boxes.values())) + self._padding * np.array([[-1], [1]])
        shifts = (np.array(list(self._boxes)) * size * (1, -1))[:, np.newaxis]
        room = np.maximum(size - margins.sum(axis=0), np.divide(size, 3))
        # Of any two boxes, the far edge of one and the near edge of the other must fit.
        spans = boxes[:, np.newaxis, 1] - boxes[np.newaxis, :, 0]
        left = room - (shifts - shifts.transpose(1, 0, 2))
        scale = float((left[spans > 0] / spans[spans > 0]).min())
        # Screen offsets can put a ghost outside at any scale. The figure is then what counts.
        alone = float((room / np.ptp(boxes[0], axis=0)).min())
        if scale < alone / 20:
            scale, boxes, shifts = alone / 2, boxes[:1], shifts[:1]
        corners = (boxes * scale + shifts).reshape(-1, 2)
        middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
        return Camera(self._axes, scale, (size + margins[0] - margins[1]) / 2 - middle, size)
