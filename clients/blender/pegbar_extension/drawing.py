"""Draws the ghosts over the 3D viewports."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from . import ghosts, settings
from .ghosts import Ghost
from .session import session
from .transforms import Array

_FONT, _OUTLINE = 0, 6
_handlers: list[object] = []


def start() -> None:
    """Draws from now on."""
    _handlers.append(
        bpy.types.SpaceView3D.draw_handler_add(_draw_region, (), "WINDOW", "POST_PIXEL")
    )


def stop() -> None:
    """Undoes `start`."""
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")


def draw(links: Sequence[settings.Link], perspective: Matrix, size: tuple[int, int]) -> None:
    """Draws into a buffer that is set up for pixels. `perspective` takes the world to its view."""
    labels = []
    for link in links:
        snapshot = session.follower(link).snapshot
        if snapshot and (chosen := ghosts.choose(link, snapshot)):
            for ghost, (edges, faces) in zip(chosen, ghosts.shapes(link.object, snapshot, chosen)):
                _draw_shape(ghost, edges, faces, perspective, size)
                labels.append((ghost, edges))
    taken: list[tuple[float, float, float]] = []
    for ghost, edges in labels:
        _draw_label(ghost, _in_pixels(edges, np.array(perspective), size), taken)


def _draw_region() -> None:
    context = bpy.context
    view, region = context.space_data, context.region
    if view.overlay.show_overlays:
        links = context.scene.pegbar_links
        shown = [each for each in links if each.object and each.object.visible_get(viewport=view)]
        draw(shown, context.region_data.perspective_matrix, (region.width, region.height))


def _draw_shape(
    ghost: Ghost, edges: Array, faces: Array, perspective: Matrix, size: tuple[int, int]
) -> None:
    strength = 0.1 + 0.9 * ghost.weight**2
    fill, line = map(gpu.shader.from_builtin, ("UNIFORM_COLOR", "POLYLINE_UNIFORM_COLOR"))
    gpu.state.blend_set("ALPHA")
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(perspective)
        if len(faces):
            _draw_batch(fill, "TRIS", faces, color=(*_color(ghost), 0.04 * strength))
        width = (2 if ghost.kind == "locked" else 1) * _pixel_scale()
        color = (*_color(ghost), 0.5 * strength)
        _draw_batch(line, "LINES", edges, color=color, lineWidth=width, viewportSize=size)
    gpu.state.blend_set("NONE")


def _draw_batch(shader: Any, kind: str, points: Array, **uniforms: Any) -> None:
    batch = batch_for_shader(shader, kind, {"pos": np.ascontiguousarray(points, "f4")})
    shader.bind()
    for name, value in uniforms.items():
        shader.uniform_float(name, value)
    batch.draw(shader)


def _draw_label(ghost: Ghost, pixels: Array, taken: list[tuple[float, float, float]]) -> None:
    """Above the ghost, and above any label in its way. `taken` has their (left, right, bottom)."""
    if not len(pixels):
        return
    height = 14 * _pixel_scale()
    blf.size(_FONT, 11 * _pixel_scale())
    width = blf.dimensions(_FONT, ghost.label)[0]
    x, y = pixels[np.argmax(pixels[:, 1])] + (-width / 2, height / 2)
    for left, right, bottom in sorted(taken, key=lambda each: each[2]):
        if x < right + 2 and left < x + width + 2 and abs(y - bottom) < height:
            y = bottom + height
    taken.append((x, x + width, y))
    blf.color(_FONT, *_color(ghost), 1)
    blf.position(_FONT, round(x), round(y), 0)
    blf.enable(_FONT, blf.SHADOW)
    blf.shadow(_FONT, _OUTLINE, 0, 0, 0, 1)
    blf.shadow_offset(_FONT, 0, 0)
    blf.draw(_FONT, ghost.label)
    blf.disable(_FONT, blf.SHADOW)


def _in_pixels(points: Array, perspective: Array, size: tuple[int, int]) -> Array:
    """Those that are in front of the eye."""
    clip = points @ perspective[:, :3].T + perspective[:, 3]
    clip = clip[clip[:, 3] > 1e-6]
    return np.asarray((clip[:, :2] / clip[:, 3:] + 1) / 2 * size)


def _color(ghost: Ghost) -> tuple[float, ...]:
    return tuple(getattr(settings.preferences(), f"{ghost.kind}_color"))


def _pixel_scale() -> float:
    # It is 0 without a window.
    return float(bpy.context.preferences.system.ui_scale or 1)
