"""Paints the figure, its ghosts and its trails."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PIL import Image

from pegbar.preview import _colors
from pegbar.preview._camera import Camera
from pegbar.preview._cel import Cel
from pegbar.preview._colors import INK, PAPER, Color, mix
from pegbar.preview._figure import Bone
from pegbar.preview._moments import Ghost
from pegbar.preview._subject import Array
from pegbar.preview._survey import Survey
from pegbar.trails import Trail

DIAMOND = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
_DOTS_A_SECOND = 30


@dataclass(frozen=True)
class _Look:
    """`colors` are for the centre, left and right. `haze` is how much the farthest part pales."""

    colors: tuple[Color, ...]
    haze: float
    thickness: float = 1
    is_solid: bool = False
    is_hollow: bool = False


_SOLID = _Look(_colors.BODY, 0.3, is_solid=True)


def paint_figure(picture: Image.Image, survey: Survey, camera: Camera, pose: Array) -> None:
    """In full colour."""
    _cel_of(survey, camera, pose, _SOLID).lay_over(picture)


def paint_blur(
    picture: Image.Image, survey: Survey, camera: Camera, samples: list[tuple[Array, float]]
) -> None:
    """The figure, as the weighted mean of its shutter samples."""
    light = np.zeros((picture.height, picture.width, 4), np.float32)
    for pose, weight in samples:
        cel = _cel_of(survey, camera, pose, _SOLID)
        sample = np.asarray(cel.image(), np.float32)
        x, y = cel.corner
        light[y : y + sample.shape[0], x : x + sample.shape[1]] += weight * sample
    summed = light.round().clip(0, 255).astype(np.uint8).tobytes()
    blurred = Image.frombytes("RGBa", picture.size, summed).convert("RGBA")
    picture.paste(blurred, mask=blurred)


def paint_ghost(
    picture: Image.Image,
    survey: Survey,
    camera: Camera,
    ghost: Ghost,
    opacity: float,
    twin: Ghost | None,
) -> None:
    """In one tint, whose far side is paler. A stale one is hollow.

    What lies just where it does in `twin` is left out, or their colours would mix.
    """
    color = _colors.of_ghost(ghost.series, ghost.side)
    look = _Look((color,) * 3, 0.5, 0.85, is_hollow=ghost.stale)
    cel = _cel_of(
        survey, camera.shifted(ghost.screen), ghost.pose, look, twin.pose if twin else None
    )
    cel.lay_over(picture, opacity)


def paint_trail(
    picture: Image.Image, camera: Camera, trail: Trail, rate: float, top_speed: float
) -> None:
    """A line that darkens with speed, with dots evenly in time and diamonds on keys."""
    if len(trail.frames) < 2:
        return
    pen = float(np.clip(picture.width / 1000, 0.7, 3))
    pixels = camera.project(trail.positions)
    cel = Cel(picture.size, pixels, 8 * pen)
    shares = (trail.speeds / (top_speed or 1)).clip(0, 1).tolist()
    colors = [mix(_colors.SLOW, _colors.FAST, share) for share in shares]
    for start, end, color in zip(pixels, pixels[1:], colors):
        cel.line(start, end, 1.7 * pen, color)
    beats = trail.frames // max(1, round(rate / _DOTS_A_SECOND))
    for each in np.flatnonzero(np.diff(beats)) + 1:
        cel.disc(pixels[each], 1.7 * pen, mix(colors[each], INK, 0.2))
    # A key on nearly every frame, as in a capture, says nothing.
    most = max(2, (trail.frames[-1] - trail.frames[0]) * 0.6)
    keys = camera.project(trail.key_positions)[:, :2]
    if trail.own_keys.sum() <= most:
        for center, kind in zip(keys[trail.own_keys], trail.key_types[trail.own_keys]):
            radius = pen * (6.5 if kind == "extreme" else 4.6)
            cel.polygon(center + radius * DIAMOND, INK)
            cel.polygon(center + (radius - 1.7 * pen) * DIAMOND, _colors.SLOW)
    if len(keys) <= most and not trail.own_keys.any():
        for center in keys:
            cel.polygon(center + 3.8 * pen * DIAMOND, _colors.FAINT_INK)
            cel.polygon(center + 2.2 * pen * DIAMOND, PAPER)
    cel.lay_over(picture)


def _cel_of(
    survey: Survey, camera: Camera, pose: Array, look: _Look, twin: Array | None = None
) -> Cel:
    """Parts are painted from far to near, each with an outline that parts it from those behind."""
    figure = survey.figure
    pixels = camera.project(figure.points(pose))
    known = np.isfinite(pixels.sum(axis=1))
    size = survey.size * camera.scale
    ball_sizes = survey.ball_radius * camera.scale / survey.ball_scales
    balls = camera.axes @ pose[figure.balls, :, :3] * ball_sizes[:, np.newaxis, np.newaxis]
    reach = np.nanmax([size / 16, *np.linalg.norm(balls, axis=(1, 2))])
    cel = Cel(camera.size, pixels, reach + 4)
    parts: list[tuple[float, Bone | int]] = [
        ((pixels[each.start, 2] + pixels[each.end, 2]) / 2 + size / 8 * each.is_head, each)
        for each in figure.bones
        if known[each.start] and known[each.end]
    ]
    parts += [(pixels[each, 2], each) for each in figure.balls if known[each]]
    if not parts:
        # A ghost of one joint that has no tip.
        for each in np.flatnonzero(known[: len(pose)]):
            cel.disc(pixels[each], max(size / 56, 2), look.colors[0])
        return cel
    parts.sort(key=lambda part: part[0])
    nearest = parts[-1][0]
    depth = max(nearest - parts[0][0], size / 4)
    same = np.zeros(len(pixels), bool)
    if twin is not None:
        same = np.abs(camera.project(figure.points(twin)) - pixels).max(axis=1) < 0.5
    for nearness, part in parts:
        haze = look.haze * (nearest - nearness) / depth
        if isinstance(part, Bone):
            if not (same[part.start] and same[part.end]):
                _paint_bone(cel, part, pixels, camera.scale, look, haze)
        elif twin is None or not np.allclose(twin[part], pose[part]):
            axes = balls[figure.balls.index(part)]
            _paint_ball(cel, pixels[part], axes, look, mix(look.colors[0], PAPER, haze))
    return cel


def _paint_bone(
    cel: Cel, bone: Bone, pixels: Array, scale: float, look: _Look, haze: float
) -> None:
    start, end = pixels[bone.start], pixels[bone.end]
    color = mix(look.colors[bone.side], PAPER, haze)
    if not bone.radius:
        if look.is_solid:
            cel.line(start, end, 0.7, _colors.GRID)
        return
    first = max(bone.radius * scale * look.thickness, 0.9)
    last = max(first * 0.55, 0.7)
    if bone.is_head:
        start, end, last = 0.58 * start + 0.42 * end, 0.35 * start + 0.65 * end, first
    edge = min(max(first / 6, 0.5), 1.1)
    outline = color if look.is_hollow else mix(color, INK, 0.55 if look.is_solid else 0.2)
    if bone.is_head:
        cel.capsule(pixels[bone.start], start, (first / 4, first / 4), color)
    cel.capsule(start, end, (first + edge, last + edge), outline)
    if look.is_hollow:
        cel.capsule(start, end, (max(first - edge, 0), max(last - edge, 0)), PAPER)
        return
    cel.capsule(start, end, (first, last), color)
    if look.is_solid and first > 2.5 and not bone.is_head:
        cel.disc(start, first * 0.38, mix(color, PAPER, 0.75))


def _paint_ball(cel: Cel, center: Array, axes: Array, look: _Look, color: Color) -> None:
    """It squashes with the object's scale, and spots on the ends of its axes show how it turns."""
    directions, radii, _ = np.linalg.svd(axes[:2])
    radii = radii.clip(2, 4000)
    cel.ellipse(center, directions * radii, mix(color, INK, 0.4))
    inside = PAPER if look.is_hollow else mix(color, PAPER, 0.15 if look.is_solid else 0.45)
    cel.ellipse(center, directions * (radii - 1.1), inside)
    for axis in axes.T:
        spot = center + 0.72 * (axis if axis[2] >= -1e-6 else -axis)
        if radii.min() > 5 and look.is_solid:
            cel.disc(spot, radii.min() / 9, mix(color, PAPER, 0.75))
