"""Chooses the frames of a picture's figure and ghosts, where the options leave them open."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from pegbar.errors import InvalidValueError, LimitExceededError, NotFoundError
from pegbar.ghost_settings import GhostSeries, GhostSettings, GhostSpread
from pegbar.preview._subject import Array, Subject
from pegbar.preview._survey import Survey
from pegbar.preview.options import Options

_MOST_PICTURES = 5000
# Viewers slow down a GIF whose pictures last under two ticks of 10 ms.
_FASTEST_GIF = 50
_STRIP_POSES, _BALL_POSES = 8, 20
# In sizes of the figure: from here on, its poses stand apart by themselves.
_FAR = 1.5


@dataclass(frozen=True)
class Staging:
    """The frames of a still or a GIF.

    Attributes:
        playheads: One for each picture.
        settings: The ghosts of each.
        span: If the ghosts' frames were chosen here, none is drawn outside these.
        is_summary: One picture shows the whole range.
        strip: If its poses are set side by side: their frames, and how far each is moved.
    """

    playheads: Array
    settings: GhostSettings
    span: tuple[float, float] = (-math.inf, math.inf)
    is_summary: bool = False
    strip: tuple[Array, Array] | None = None

    def drift(self, frames: Array) -> Array:
        """How far the strip moves what is on these frames, as [frame, 3]."""
        if self.strip is None:
            return np.zeros((len(frames), 3))
        known, moves = self.strip
        return np.stack([np.interp(frames, known, column) for column in moves.T], axis=-1)


def stage_still(
    subject: Subject, survey: Survey, options: Options, settings: GhostSettings, right: Array
) -> Staging:
    """Around the frame of the options, or else over the whole range. `right` is the camera's."""
    if options.frame is not None:
        return _around(np.array([options.frame], float), settings, subject, survey, 3)
    is_far = survey.heading is not None and survey.travel * abs(survey.heading @ right) > _FAR
    if not is_far:
        samples = survey.key_poses(_strip_length(survey, right))
    else:
        samples = _even_samples(survey) if survey.figure.bodies else survey.key_poses(_BALL_POSES)
    chosen = survey.highlight(samples)
    wish = subject.block.info.preview_frame
    if wish is not None and survey.range.start <= wish <= survey.range.end:
        chosen = samples[np.abs(survey.frames[samples] - wish).argmin()]
    else:
        wish = survey.frames[chosen]
    frames = np.where(samples == chosen, wish, survey.frames[samples])
    playheads = np.array([wish], float)
    if not settings.series or any(map(_has_frames, settings.series)):
        return Staging(playheads, settings, is_summary=not settings.series)
    strip = None
    if not (is_far or settings.spread or len(samples) == 1):
        strip = frames, _side_by_side(survey.points[samples] @ right, survey.size) * right
    return Staging(playheads, _on_frames(settings, frames=frames), is_summary=True, strip=strip)


def stage_gif(
    subject: Subject, survey: Survey, options: Options, settings: GhostSettings
) -> tuple[Staging, list[int]]:
    """Also gives each picture's duration in ms. Rounding to ticks does not add up over them."""
    if options.frame is not None:
        raise InvalidValueError("a GIF shows a range of frames; for one frame, write a PNG")
    rate = subject.rate * options.speed
    step = survey.range.step or (1 if rate <= _FASTEST_GIF else math.ceil(rate / 33.4))
    if rate / step > _FASTEST_GIF * 1.0001:
        raise InvalidValueError(
            f"a GIF shows at most {_FASTEST_GIF} pictures a second, and a step of {step:g} makes "
            f"{rate / step:g}; lengthen the step or lower the speed"
        )
    steps = (survey.range.end - survey.range.start) / step + 1e-6
    if steps >= _MOST_PICTURES:
        raise LimitExceededError(
            f"a GIF has at most {_MOST_PICTURES} pictures, and this would have {steps + 1:.0f}; "
            "shorten the range or lengthen its step"
        )
    counts = np.arange(int(steps) + 2)
    ticks = np.diff(np.round(counts * min(100 * step / rate, 60_000))).clip(2).astype(int)
    playheads = survey.range.start + counts[:-1] * float(step)
    staging = _around(playheads, settings, subject, survey, 2)
    return staging, (10 * ticks).tolist()


def shows_other_state(series: GhostSeries) -> bool:
    """Whether its ghosts may differ from the figure on the same frame."""
    others = (series.locked_revision, series.compare_with, series.view, series.shared_draft)
    return series.without_draft or any(each is not None for each in others)


def aim_spread(settings: GhostSettings, right: Array) -> GhostSettings:
    """An automatic spread that has no direction goes across the picture."""
    spread = settings.spread
    if spread is None or spread.world or spread.screen or not spread.automatic:
        return settings
    across = GhostSpread(right.tolist(), automatic=True)
    return GhostSettings(settings.series, subtrees=settings.subtrees, spread=across, values="none")


def ghost_settings(subject: Subject, options: Options) -> GhostSettings:
    """Those that the options give or name."""
    choice = GhostSeries() if options.ghosts is None else options.ghosts
    if isinstance(choice, str):
        saved = {each.name: each for each in subject.block.ghosts or ()}
        if choice not in saved:
            raise NotFoundError(f'"{subject.block.name}" has no saved ghost settings "{choice}"')
        choice = saved[choice]
    given = choice if isinstance(choice, GhostSettings) else GhostSettings(choice)
    subtrees = given.subtrees or options.subtrees
    return GhostSettings(given.series, subtrees=subtrees, spread=given.spread, values="none")


def _has_frames(series: GhostSeries) -> bool:
    return any((series.before, series.after, series.range, series.frames, series.relative_frames))


def _on_frames(settings: GhostSettings, **fields: object) -> GhostSettings:
    series = [GhostSeries(**{**vars(each), **fields}) for each in settings.series]
    return GhostSettings(series, subtrees=settings.subtrees, spread=settings.spread, values="none")


def _around(
    playheads: Array, settings: GhostSettings, subject: Subject, survey: Survey, count: int
) -> Staging:
    if any(map(_has_frames, settings.series)):
        return Staging(playheads, settings)
    if any(map(shows_other_state, settings.series)):
        return Staging(playheads, _on_frames(settings, relative_frames=[0]))
    step = max(1, round(subject.rate / 12))
    span = min(survey.range.start, playheads[0]), max(survey.range.end, playheads[-1])
    return Staging(playheads, _on_frames(settings, before=count, after=count, step=step), span)


def _even_samples(survey: Survey) -> Array:
    """Evenly in time, so that their spacing shows the speed."""
    count = np.clip(survey.travel * 3, 6, 14)
    stride = math.ceil((len(survey.frames) - 1) / count)
    return np.arange(0, len(survey.frames), stride)


def _strip_length(survey: Survey, right: Array) -> int:
    """Fewer poses of a figure that is wide, and one of a figure that stands still."""
    if not np.ptp(survey.points, axis=0).any():
        return 1
    width = np.median(np.ptp(survey.points @ right, axis=1)) / survey.size
    return int(np.clip(3.6 / (width + 0.1), 4, _STRIP_POSES))


def _side_by_side(across: Array, size: float) -> Array:
    """How far to move each pose to the right, so that it clears the one before."""
    overlaps = across[:-1].max(axis=1) - across[1:].min(axis=1) + size / 10
    pitches = np.diff(across.mean(axis=1))
    moves = np.maximum(overlaps, size * (0.3 if np.ptp(across[0]) else 1.3) - pitches)
    return np.concatenate([[0], np.cumsum(moves.clip(0))])[:, np.newaxis]
