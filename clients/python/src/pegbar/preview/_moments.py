"""Fetches what each picture shows, for a batch of pictures at a time."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pegbar.ghost_settings import GhostSeries, GhostSettings
from pegbar.ghosts import Ghosts
from pegbar.preview._camera import ScreenOffset
from pegbar.preview._staging import Staging, shows_other_state
from pegbar.preview._subject import Array, Subject
from pegbar.preview._survey import Survey
from pegbar.preview.options import Options
from pegbar.selector import names
from pegbar.trails import Trail

_MOST_GHOSTS = 1024  # Of one call.
_BATCH_PICTURES, _BATCH_MATRICES = 128, 200_000
_TRAIL_SECONDS = 0.5  # To each side of a playhead.
_MOST_TRAIL_SAMPLES = 2000
# Over more frames than this, key marks would be too many to fetch, and to see.
_MOST_KEYED_FRAMES = 20_000


@dataclass(frozen=True)
class Ghost:
    """One ghost, moved by its world offset. What it does not show is NaN in `pose`."""

    pose: Array
    frame: float
    series: int
    side: str
    weight: float
    stale: bool
    screen: ScreenOffset


@dataclass(frozen=True)
class Moment:
    """All that one picture shows. `blur` has poses with their shares of the light."""

    frame: float
    pose: Array
    blur: list[tuple[Array, float]]
    ghosts: list[Ghost]
    trails: list[Trail]


class Moments:
    """The source of a still's or a GIF's moments."""

    def __init__(
        self, subject: Subject, survey: Survey, staging: Staging, options: Options
    ) -> None:
        self._subject = subject
        self._range = survey.range
        self._staging = staging
        self._options = options
        self._settings = staging.settings
        self._trailed = survey.trail_targets() if options.trails is None else names(options.trails)
        self._first = self._ghosts_at(staging.playheads[0], self._settings)
        count = 0 if self._first is None else len(self._first)
        poses = 1 + count + (options.shutter.sample_count if options.shutter else 0)
        fitting = _BATCH_MATRICES // (max(poses, 1) * len(subject.layout.targets))
        self._batch = max(1, min(_BATCH_PICTURES, fitting, _MOST_GHOSTS // max(count, 1)))

    def at(self, playheads: Array) -> Iterator[Moment]:
        """One for each playhead, which must ascend."""
        for start in range(0, len(playheads), self._batch):
            batch = playheads[start : start + self._batch]
            drifts = self._staging.drift(batch)
            poses = self._subject.poses(batch)
            trails = self._trails(batch)
            for frame, drift, pose, blur, ghosts in zip(
                batch.tolist(), drifts, poses, self._blurs(batch), self._ghosts(batch)
            ):
                yield Moment(
                    frame,
                    _moved(pose, drift),
                    [(_moved(sample, drift), weight) for sample, weight in blur],
                    [each for each in ghosts if self._is_shown(each)],
                    [_cut(each, *self._trail_span(frame)) for each in trails],
                )

    def _blurs(self, batch: Array) -> list[list[tuple[Array, float]]]:
        if self._options.shutter is None:
            return [[] for _ in batch]
        subject = self._subject
        samples = subject.reader.sample_shutter(
            subject.block.id,
            batch,
            self._options.shutter,
            subtrees=subject.subtrees,
            **subject.view,
        )
        return [list(zip(poses, samples.weights.tolist())) for poses in samples.by_time()]

    def _ghosts(self, batch: Array) -> Iterator[list[Ghost]]:
        first = self._first
        if first is None or len(self._staging.playheads) == 1:
            yield from (self._unpack(first) for _ in batch)
        elif all(map(_slides, self._settings.series)):
            yield from self._slid(first, batch)
        else:
            # Only the server knows which frames these are, and it answers for one playhead.
            yield from (self._unpack(self._ghosts_at(each, self._settings)) for each in batch)

    def _slid(self, first: Ghosts, batch: Array) -> Iterator[list[Ghost]]:
        """The first picture's ghosts at each playhead, with all their poses from one call."""
        frames = np.round(batch[:, np.newaxis] + (first.frames - first.playhead), 3)
        series = [
            dataclasses.replace(
                each,
                before=0,
                after=0,
                relative_frames=(),
                frames=np.unique(frames[:, first.series == position]).tolist(),
            )
            for position, each in enumerate(self._settings.series)
        ]
        settings = GhostSettings(series, subtrees=self._settings.subtrees, values="none")
        fetched = self._ghosts_at(batch[0], settings)
        assert fetched is not None
        poses = self._fitted(fetched)
        rows = {
            (position, round(frame, 3)): row
            for row, (position, frame) in enumerate(
                zip(fetched.series.tolist(), fetched.frames.tolist())
            )
        }
        patterns = self._unpack(first)
        for picture in frames.tolist():
            yield [
                dataclasses.replace(
                    ghost, pose=_moved(poses[row], offset), frame=frame, stale=fetched.stale[row]
                )
                for ghost, offset, frame in zip(patterns, first.world_offsets, picture)
                if (row := rows.get((ghost.series, round(frame, 3)))) is not None
            ]

    def _ghosts_at(self, playhead: float, settings: GhostSettings) -> Ghosts | None:
        if not settings.series:
            return None
        subject = self._subject
        ghosts = subject.reader.ghosts(subject.block.id, float(playhead), settings, **subject.view)
        for position, state in enumerate(ghosts.series_states):
            if state.problem:
                subject.warnings[f'series "{state.name or position}": {state.problem}'] = None
        return ghosts

    def _fitted(self, ghosts: Ghosts) -> Array:
        """Their poses, with the figure's targets."""
        targets = self._subject.layout.targets
        poses = np.full((len(ghosts), len(targets), 3, 4), np.nan)
        for position, state in enumerate(ghosts.series_states):
            present = ghosts.layout.places.keys() - set(state.missing_targets)
            joints = [joint for joint, name in enumerate(targets) if name in present]
            sources = np.array([ghosts.layout.places[targets[joint]] for joint in joints], int)
            rows = np.flatnonzero(ghosts.series == position)
            poses[np.ix_(rows, np.array(joints, int))] = ghosts.values[rows][:, sources]
        return poses

    def _unpack(self, ghosts: Ghosts | None) -> list[Ghost]:
        if ghosts is None:
            return []
        offsets = ghosts.world_offsets + self._staging.drift(ghosts.frames)
        columns = (ghosts.frames, ghosts.series, ghosts.sides, ghosts.weights, ghosts.stale)
        return [
            Ghost(_moved(pose, offset), frame, series, side, weight, stale, (right, up))
            for pose, offset, (right, up), frame, series, side, weight, stale in zip(
                self._fitted(ghosts),
                offsets,
                ghosts.screen_offsets.tolist(),
                *(column.tolist() for column in columns),
            )
        ]

    def _is_shown(self, ghost: Ghost) -> bool:
        """One that is the figure over again would only spoil its blur."""
        series = self._settings.series[ghost.series]
        is_figure = ghost.side == "at_playhead" and not (shows_other_state(series) or series.offset)
        start, end = self._staging.span
        return not is_figure and start <= ghost.frame <= end

    def _trail_span(self, playhead: float) -> tuple[float, float]:
        options = self._options
        if len(self._staging.playheads) == 1 and (
            options.frame is None or options.range is not None
        ):
            return self._range.start, self._range.end
        reach = _TRAIL_SECONDS * self._subject.rate
        start, end = np.clip(
            [playhead - reach, playhead + reach], self._range.start, self._range.end
        )
        return float(start), float(end)

    def _trails(self, batch: Array) -> list[Trail]:
        if not self._trailed:
            return []
        start, end = self._trail_span(batch[0])[0], self._trail_span(batch[-1])[1]
        # On whole frames, so that the dots of one batch lie where those of the last did.
        start = max(math.floor(start), self._range.start)
        subject = self._subject
        finest = 0.25 if subject.rate < 60 else 1
        trails = subject.reader.trails(
            subject.block.id,
            self._trailed,
            range=(start, end),
            step=max(finest, math.ceil((end - start) / _MOST_TRAIL_SAMPLES / finest) * finest),
            tips=self._options.trail_tips,
            without_keys=end - start > _MOST_KEYED_FRAMES,
            **subject.view,
        )
        drift = self._staging.drift
        return [
            dataclasses.replace(
                each,
                positions=each.positions + drift(each.frames),
                key_positions=each.key_positions + drift(each.key_frames),
            )
            for each in trails
        ]


def _slides(series: GhostSeries) -> bool:
    """Whether its ghosts keep their distances from the playhead."""
    fixed = (series.range, series.frames, series.on_multiples, series.keys_only, series.key_types)
    return not any(fixed)


def _moved(pose: Array, offset: Array) -> Array:
    moved = pose.astype(float)
    moved[..., 3] += offset
    return moved


def _cut(trail: Trail, start: float, end: float) -> Trail:
    samples = (start <= trail.frames) & (trail.frames <= end)
    keys = (start <= trail.key_frames) & (trail.key_frames <= end)
    return Trail(
        target=trail.target,
        frames=trail.frames[samples],
        positions=trail.positions[samples],
        speeds=trail.speeds[samples],
        key_frames=trail.key_frames[keys],
        key_positions=trail.key_positions[keys],
        key_types=trail.key_types[keys],
        own_keys=trail.own_keys[keys],
    )
