"""Puts a still or the pictures of a GIF together."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from PIL import Image

from pegbar.preview import _colors, _floor, _paint
from pegbar.preview._camera import Camera, Framing, choose_axes
from pegbar.preview._caption import Caption, Entry, last_name, number
from pegbar.preview._figure import LEFT, RIGHT
from pegbar.preview._moments import Moment, Moments
from pegbar.preview._staging import (
    aim_spread,
    ghost_settings,
    shows_other_state,
    stage_gif,
    stage_still,
)
from pegbar.preview._subject import Array, Subject
from pegbar.preview._survey import Survey
from pegbar.preview.options import Options

_STILL_WIDTH, _GIF_WIDTH = 1200, 640
# In sizes of the figure.
_FOLLOWED_TRAVEL = 2.5


class Shot:
    """Goes through the moments twice, first to frame them and then to paint them.

    Attributes:
        playheads: The frame of each picture.
        durations: For a GIF, how long each is shown, in ms.
        size: Their width and height.
    """

    def __init__(self, subject: Subject, options: Options, *, animated: bool) -> None:
        self._subject = subject
        self._survey = survey = Survey(subject, options)
        settings = ghost_settings(subject, options)
        axes = choose_axes(survey, options, settings)
        settings = aim_spread(settings, axes[0])
        self.durations: list[int] = []
        if animated:
            self._staging, self.durations = stage_gif(subject, survey, options, settings)
        else:
            self._staging = stage_still(subject, survey, options, settings, axes[0])
        self.playheads = self._staging.playheads
        self._moments = Moments(subject, survey, self._staging, options)
        is_far = bool(survey.figure.bodies) and survey.travel > _FOLLOWED_TRAVEL
        self._follows = animated and (is_far if options.follow is None else options.follow)

        self._top_speed = 0.0
        self._kinds: set[tuple[int, str]] = set()
        self._stale: set[int] = set()
        self._trailed: dict[str, None] = {}
        self._ground = np.empty((0, 3))
        padding = max(survey.size / 16, survey.ball_radius * 1.5 * bool(survey.figure.balls))
        framing = Framing(axes, padding)
        for moment in self._moments.at(self.playheads):
            self._take_in(moment, framing)

        width = int(options.width or (_GIF_WIDTH if animated else _STILL_WIDTH))
        margins = np.full((2, 2), width / 50)
        self._caption = None
        if options.caption and min(width, options.height or width) >= 160:
            self._caption = Caption(width, subject.block.name, list(self._legend()))
            margins[0, 1] = self._caption.line * 1.4
            margins[1, 1] += self._caption.legend_height + self._caption.line * (not animated)
        tallest = width * 3 // 4 if animated else width * 5 // 8
        self.size = (
            width,
            int(options.height or max(framing.height_for(width, margins, tallest), 32)),
        )
        self._camera = framing.camera(self.size, margins)

    def pictures(self, playheads: Array) -> Iterator[Image.Image]:
        """Paints one for each of some of the playheads."""
        floor = None
        for moment in self._moments.at(playheads):
            anchor = self._anchor(moment.frame)
            camera = self._camera.following(anchor)
            if floor is None or self._follows:
                floor = _floor.paint_grid(self._survey, camera, self._ground + anchor)
            picture = floor.copy()
            self._paint(picture, camera, moment)
            if self._caption:
                self._caption.write(picture, self._note(moment), self._labels(camera, moment))
            yield picture

    def _anchor(self, frame: float) -> Array:
        """What the camera keeps still: the figure's place over about a second, or the origin."""
        if not self._follows:
            return np.zeros(3)
        survey = self._survey
        ends = survey.range.start, survey.range.end
        reach = min(self._subject.rate / 2, frame - ends[0], ends[1] - frame)
        frames = frame + np.linspace(-reach, reach, 15)
        return survey.level(
            np.array([np.interp(frames, survey.frames, each).mean() for each in survey.centers.T])
        )

    def _take_in(self, moment: Moment, framing: Framing) -> None:
        figure = self._survey.figure
        anchor = self._anchor(moment.frame)
        poses = np.array([moment.pose, *(pose for pose, _ in moment.blur)])
        solid = [figure.points(poses)[:, figure.solid].reshape(-1, 3) - anchor]
        framing.add(solid[0])
        for ghost in moment.ghosts:
            points = figure.points(ghost.pose)[figure.solid] - anchor
            framing.add(points, ghost.screen)
            if not any(ghost.screen):
                solid.append(points[np.isfinite(points).all(axis=1)])
            self._kinds.add((ghost.series, ghost.side))
            self._stale.update([ghost.series] if ghost.stale else [])
        for trail in moment.trails:
            framing.add(trail.positions - anchor)
            if len(trail.frames) > 1:
                self._top_speed = max(self._top_speed, float(np.percentile(trail.speeds, 95)))
                self._trailed[trail.target] = None
        ground = _floor.beneath(self._survey, np.concatenate(solid))
        framing.add(ground)
        self._ground = framing.highest_and_lowest(np.concatenate([self._ground, ground]))

    def _paint(self, picture: Image.Image, camera: Camera, moment: Moment) -> None:
        survey, staging = self._survey, self._staging
        casting = [(moment.pose, 1.0)]
        if staging.is_summary:
            casting += [(each.pose, 0.6) for each in moment.ghosts if not any(each.screen)]
        _floor.paint_shadows(picture, survey, camera, casting)
        # Poses that stand apart can all be strong. Those that overlap must stay out of the way.
        is_apart = staging.is_summary or staging.settings.spread
        faintest, strongest = (0.42, 0.85) if is_apart else (0.08, 0.5)
        firsts = {(each.frame, each.screen): each for each in moment.ghosts if each.series == 0}
        for ghost in sorted(moment.ghosts, key=lambda each: (each.weight, -each.series)):
            twin = firsts.get((ghost.frame, ghost.screen)) if ghost.series else None
            opacity = faintest + (strongest - faintest) * ghost.weight
            if ghost.stale or (ghost.series and ghost.side == "at_playhead"):
                opacity = max(opacity, 0.8)
            _paint.paint_ghost(picture, survey, camera, ghost, opacity, twin)
        for trail in moment.trails:
            _paint.paint_trail(picture, camera, trail, self._subject.rate, self._top_speed)
        if moment.blur:
            _paint.paint_blur(picture, survey, camera, moment.blur)
        else:
            _paint.paint_figure(picture, survey, camera, moment.pose)

    def _legend(self) -> Iterator[Entry]:
        sides = {bone.side for bone in self._survey.figure.bones}
        for side, word in ((LEFT, "left"), (RIGHT, "right")):
            if side in sides:
                yield word, _colors.BODY[side]
        for position, series in enumerate(self._staging.settings.series):
            shown = [each for each in ("before", "after") if (position, each) in self._kinds]
            stale = " (stale: hollow)" if position in self._stale else ""
            name = series.name or f"series {position}"
            if position == 0:
                prefix = f"{name}: " if shows_other_state(series) else ""
                yield from ((prefix + each + stale, _colors.of_ghost(0, each)) for each in shown)
            if (position and shown) or (position, "at_playhead") in self._kinds:
                yield name + stale, _colors.of_ghost(position, "at_playhead")
        if self._trailed:
            names = ", ".join(map(last_name, self._trailed))
            yield f"trail: {names}", _colors.mix(_colors.SLOW, _colors.FAST, 0.5)

    def _note(self, moment: Moment) -> str:
        shown = self._survey.range
        note = f"frame {number(moment.frame)}"
        if self._staging.is_summary:
            note += f" of {number(shown.start)} to {number(shown.end)}"
            note += f" at {number(self._subject.rate)} fps"
        return note + (", set side by side" if self._staging.strip else "")

    def _labels(self, camera: Camera, moment: Moment) -> list[tuple[float, Entry]]:
        """The frame beneath each pose of a still, where they stand apart."""
        staging, figure = self._staging, self._survey.figure
        if self.durations or not (staging.is_summary or staging.settings.spread):
            return []
        poses = [(moment.pose, camera, moment.frame, _colors.INK)]
        poses += [
            (each.pose, camera.shifted(each.screen), each.frame, _colors.of_ghost(0, each.side))
            for each in moment.ghosts
            if each.series == 0
        ]
        labels = []
        for pose, view, frame, color in poses:
            across = view.project(figure.points(pose)[figure.solid])[:, 0]
            if np.isfinite(across).any():
                labels.append((float(np.nanmean(across)), (number(frame), color)))
        return labels
