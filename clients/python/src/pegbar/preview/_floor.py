"""Paints the floor: its grid, and the shadows on it."""

from __future__ import annotations

import math

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from pegbar.preview import _colors
from pegbar.preview._camera import Camera
from pegbar.preview._cel import Cel
from pegbar.preview._subject import Array
from pegbar.preview._survey import Survey

_MOST_LINES = 200


def beneath(survey: Survey, points: Array) -> Array:
    """The points of the floor straight below these."""
    below: Array = survey.level(points) + survey.floor * survey.up
    return below


def paint_grid(survey: Survey, camera: Camera, ground: Array) -> Image.Image:
    """A new picture of the floor alone. It fades out in front of and behind the `ground` points."""
    picture = Image.new("RGB", camera.size, _colors.PAPER)
    width, height = camera.size
    rows = camera.project(ground)[..., 1]
    plane = np.eye(3)[survey.up == 0]
    to_pixels = camera.axes[:2] @ plane.T * camera.scale
    slant = abs(float(camera.axes[2] @ survey.up))
    if slant < 0.03:
        ImageDraw.Draw(picture).line((0, rows.min(), width, rows.min()), _colors.GRID)
        return picture

    fade = max(survey.size * camera.scale * 0.7, width / 4) * slant
    top, bottom = max(rows.min() - fade, 0), min(rows.max() + fade, height)
    corners = np.array([(x, y) for x in (0, width) for y in (top, bottom)])
    origin = camera.project(survey.floor * survey.up)[:2]
    seen = np.linalg.solve(to_pixels, (corners - origin).T).T
    low, high = seen.min(axis=0), seen.max(axis=0)
    pitch = _round_length(max(width / 16 / camera.scale, float((high - low).max()) / _MOST_LINES))
    cel = Cel(camera.size, corners, 0)
    for axis in range(2):
        for count in range(math.ceil(low[axis] / pitch), math.floor(high[axis] / pitch) + 1):
            ends = np.array([low, high])
            ends[:, axis] = count * pitch
            start, end = ends @ to_pixels.T + origin
            cel.line(start, end, 1, _colors.GRID)
    lines = cel.image()
    y = np.arange(lines.height) + cel.corner[1]
    strength = (np.minimum(y - rows.min(), rows.max() - y) / fade * 1.5 + 1.5).clip(0, 1)
    mask = np.asarray(lines.getchannel("a")) * strength[:, np.newaxis]
    picture.paste(_colors.GRID, cel.corner, Image.fromarray(mask.astype(np.uint8)))
    return picture


def paint_shadows(
    picture: Image.Image, survey: Survey, camera: Camera, poses: list[tuple[Array, float]]
) -> None:
    """Each pose has a strength. Its shadow is darkest where it touches the floor."""
    figure = survey.figure
    parts = [(each.start, each.end, each.radius * 2.2) for each in figure.bones if each.radius]
    parts += [(each, each, survey.ball_radius) for each in figure.balls]
    slant = max(abs(float(camera.axes[2] @ survey.up)), 0.15)
    spots = []
    for pose, strength in poses:
        points = figure.points(pose)
        heights = (points @ survey.up - survey.floor) / survey.size
        pixels = camera.project(beneath(survey, points))[:, :2]
        for start, end, radius in parts:
            if np.isfinite(heights[[start, end]]).all():
                gap = max(min(heights[start], heights[end]) - radius / survey.size, 0)
                darkness = strength * (26 + 84 * math.exp(-gap * (14 if start != end else 2)))
                spots.append((round(darkness), pixels[[start, end]], radius * camera.scale))
    mask = Image.new("L", picture.size)
    draw = ImageDraw.Draw(mask)
    for darkness, ends, radius in sorted(spots, key=lambda spot: spot[0]):
        draw.line(ends.clip(-1e5, 1e5).ravel().tolist(), darkness, round(2 * radius * slant) + 1)
        for x, y in ends.clip(-1e5, 1e5).tolist():
            draw.ellipse((x - radius, y - radius * slant, x + radius, y + radius * slant), darkness)
    softness = min(max(1.0, survey.size * camera.scale / 130), 12)
    if box := mask.getbbox():
        reach = math.ceil(3 * softness)
        box = (box[0] - reach, box[1] - reach, box[2] + reach, box[3] + reach)
        picture.paste(_colors.INK, box, mask.crop(box).filter(ImageFilter.GaussianBlur(softness)))


def _round_length(length: float) -> float:
    """The next of 1, 2, 5, 10 and so on."""
    power = 10.0 ** math.floor(math.log10(length))
    return next((each * power for each in (1, 2, 5) if each * power >= length), 10 * power)
