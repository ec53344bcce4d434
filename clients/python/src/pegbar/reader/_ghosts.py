"""Reads that show motion over time."""

from __future__ import annotations

from pegbar import _arrays, _encode, _ghost_queries, _methods
from pegbar._arrays import ArrayLike
from pegbar._encode import Span
from pegbar._ghost_queries import SeriesDrafts
from pegbar.ghost_settings import GhostChoice
from pegbar.ghosts import Ghosts, decode_ghosts
from pegbar.poses import Times, decode_arrays, encode_query, encode_times
from pegbar.reader._state import State
from pegbar.selector import Names
from pegbar.shutter import Shutter, ShutterSamples, encode_shutter
from pegbar.trails import Trails, decode_trails
from pegbar.v1 import evaluation_service_pb2, ghost_service_pb2


class GhostReads(State):
    """The methods of `Reader` for ghosts, trails and motion blur."""

    def ghosts(
        self,
        subject: str,
        playhead: float,
        settings: GhostChoice | None = None,
        *,
        before: int | None = None,
        after: int | None = None,
        step: float | None = None,
        keys_only: bool | None = None,
        series_drafts: SeriesDrafts | None = None,
        format: str = "world_matrices",
        targets: Names = (),
        subtrees: Names = (),
        slot: str = "",
        solo: Names = (),
        mute: Names = (),
    ) -> Ghosts:
        """The poses around a playhead: by default, two on each side and a frame apart.

        `settings` are `GhostSettings`, just their series, or the name of some that are saved with
        the subject, a Scene. Without them there is one series, of `before`, `after`, `step` and
        `keys_only`. `series_drafts` has edits that one series alone shows, by its name. The other
        arguments are as in `evaluate`.
        """
        plain = _ghost_queries.given(before=before, after=after, step=step, keys_only=keys_only)
        choice = _ghost_queries.chosen(settings, plain)
        pose = encode_query(subject, format, targets, slot, solo, mute, subtrees)
        query = _ghost_queries.query(self._session, self._read, pose, playhead, choice)
        query.drafts.extend(_ghost_queries.drafts(series_drafts))
        known = self._layouts.find(pose)
        request = ghost_service_pb2.GetGhostsRequest(
            query=query, read=self._read, known_layout=known.fingerprint if known else 0
        )
        pages = list(self._session.pages(_methods.GET_GHOSTS, request))
        layout = self._layouts.resolve(pose, known, pages[0].set.layout)
        return decode_ghosts(pages[0].revision, playhead, [page.set for page in pages], layout)

    def trails(
        self,
        subject: str,
        targets: Names = (),
        *,
        subtrees: Names = (),
        range: Span | None = None,
        step: float = 0,
        point: ArrayLike = (),
        tips: bool = False,
        without_keys: bool = False,
        slot: str = "",
        solo: Names = (),
        mute: Names = (),
    ) -> Trails:
        """The paths of joints or objects through the world, with their speeds and keys.

        They run over `range`, by default a Scene's range or that of all keys, with samples `step`
        apart; 0 means one frame. They follow each target's origin, or a `point` (x, y, z) in its
        own space, or with `tips` the tip of each joint that has one. The other arguments are as in
        `evaluate`.
        """
        request = ghost_service_pb2.GetTrailsRequest(
            query=encode_query(subject, "world_positions", targets, slot, solo, mute, subtrees),
            range=_encode.span(range),
            step=step,
            point=_encode.numbers(point),
            tips=tips,
            without_keys=without_keys,
            read=self._read,
        )
        return decode_trails(list(self._session.pages(_methods.GET_TRAILS, request)))

    def sample_shutter(
        self,
        subject: str,
        frames: Times | None = None,
        shutter: Shutter | None = None,
        *,
        seconds: Times | None = None,
        format: str = "world_matrices",
        targets: Names = (),
        subtrees: Names = (),
        slot: str = "",
        solo: Names = (),
        mute: Names = (),
    ) -> ShutterSamples:
        """Weighted poses around each time, for motion blur. The rest is as in `evaluate`."""
        query = encode_query(subject, format, targets, slot, solo, mute, subtrees)
        known = self._layouts.find(query)
        request = evaluation_service_pb2.SampleShutterRequest(
            query=query,
            times=encode_times(frames, seconds),
            shutter=encode_shutter(shutter or Shutter()),
            read=self._read,
            known_layout=known.fingerprint if known else 0,
        )
        pages = list(self._session.pages(_methods.SAMPLE_SHUTTER, request))
        first = pages[0]
        layout = self._layouts.resolve(query, known, first.layout)
        return ShutterSamples(
            first.revision,
            layout,
            *decode_arrays([page.poses for page in pages], layout),
            offsets=_arrays.column(list(first.offsets), "<f8"),
            weights=_arrays.column(list(first.weights), "<f8"),
        )
