"""StreamPlayback, made of EvaluatePlayback."""

from __future__ import annotations

import math
import re
import threading
import time
from collections import deque
from typing import Any

from pegbar import _enums, _methods
from pegbar._web.cues import CueList, Voice
from pegbar._web.dialogue import Dialogue
from pegbar.errors import InvalidValueError, NotFoundError, PegbarError
from pegbar.v1.animation_service_pb2 import ListNamedRangesRequest
from pegbar.v1.playback_service_pb2 import (
    Cue,
    EvaluatePlaybackRequest,
    EvaluatePlaybackResponse,
    StreamPlaybackRequest,
    StreamPlaybackResponse,
)
from pegbar.v1.pose_pb2 import PoseQuery
from pegbar.v1.read_pb2 import Draft, ReadOptions

_MOST_POSES_PER_SECOND = 1000


class PlaybackDialogue(Dialogue[StreamPlaybackResponse]):
    """Keeps the cues and the clock, and makes a call for each pose."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # Under the lock: the requests, each with when it came.
        self._inbox: deque[tuple[StreamPlaybackRequest, float]] = deque()
        # Only the reader's thread uses the rest.
        self._started: float | None = None
        self._query = PoseQuery()
        self._cues = CueList()
        self._draft = Draft()
        self._poses_per_second = 0.0
        self._next_tick = 0
        self._time: float | None = None  # Of the latest pose.
        self._layout: int | None = None

    def _take(self, request: StreamPlaybackRequest) -> None:
        self._inbox.append((request, time.monotonic()))

    def _next_reply(self) -> StreamPlaybackResponse:
        while True:
            with self._changed:
                pause = min(max(self._due() - self._clock(), 0), threading.TIMEOUT_MAX)
                self._wait(lambda: self._inbox or self._has_heard_all, pause)
                # Later ones wait for the next turn, so that a flood of them holds up no pose.
                waiting = len(self._inbox)
                if not waiting and self._has_heard_all:
                    raise StopIteration
            for _ in range(waiting):
                request, arrival = self._inbox.popleft()
                self._obey(request, arrival)
                if request.HasField("time"):
                    return self._pose(self._checked(request.time))
            if self._clock() >= self._due():
                tick = self._tick(self._clock())
                self._next_tick = tick + 1
                return self._pose(tick / self._poses_per_second)

    def _clock(self, moment: float | None = None) -> float:
        if self._started is None:
            return 0
        return max((time.monotonic() if moment is None else moment) - self._started, 0)

    def _due(self) -> float:
        """When the next pose is, in real time."""
        is_ticking = self._poses_per_second and self._query.subject
        return self._next_tick / self._poses_per_second if is_ticking else math.inf

    def _tick(self, clock: float) -> int:
        return max(self._next_tick, math.floor(clock * self._poses_per_second))

    def _obey(self, request: StreamPlaybackRequest, arrival: float) -> None:
        if request.HasField("draft"):
            self._draft = request.draft
        if self._started is None:
            self._begin(request)
        if request.HasField("cue"):
            self._add(request.cue, self._clock(arrival))
        # The clock starts once the names are looked up, so that the first pose is that of 0.
        self._started = self._started or time.monotonic()

    def _begin(self, request: StreamPlaybackRequest) -> None:
        if not 0 <= request.poses_per_second <= _MOST_POSES_PER_SECOND:
            raise _invalid(
                f"poses_per_second is {request.poses_per_second:g}; it must be at most "
                f"{_MOST_POSES_PER_SECOND}, and 0 for the client's own clock"
            )
        self._library, self._poses_per_second = request.library, request.poses_per_second
        self._query.CopyFrom(request.query)
        self._cues.keeps_all = _enums.POSE_FORMAT.name(self._query.format) == "property_values"
        if address := self._query.subject:
            subject = self._previewing(self._draft, lambda read: self._find_subject(address, read))
            self._query.subject = subject.id
            self._cues.keeps_first = subject.HasField("object")

    def _add(self, given: Cue, clock: float) -> None:
        cue = Cue(time=clock if self._poses_per_second else self._time or 0)
        cue.MergeFrom(given)
        cue = self._previewing(self._draft, lambda read: self._admit(cue, read))
        self._cues.add(cue)
        self._query.subject = self._query.subject or cue.animation
        if self._poses_per_second:
            self._cues.reach(self._tick(clock) / self._poses_per_second)
        elif self._time is not None:
            self._cues.reach(self._time)

    def _admit(self, given: Cue, read: ReadOptions) -> Cue:
        """Has the server check a cue. Returns it with ids, so that it follows renames."""
        # Without the query's targets, which may be properties that only other clips have.
        query = PoseQuery(subject=self._query.subject, slot=self._query.slot)
        query.format = self._query.format
        checked = self._evaluate(query, [Voice(given, self._cues.next_number())], 0, read)
        read.revision = checked.revision
        cue = Cue()
        cue.CopyFrom(given)
        cue.animation = self._find(cue.animation, read, "animation").id
        if cue.named_range:
            request = ListNamedRangesRequest(animation=cue.animation, read=read)
            pages = self._pages(_methods.LIST_NAMED_RANGES, request)
            ids = {each.name: each.id for page in pages for each in page.named_ranges}
            cue.named_range = ids.get(cue.named_range, cue.named_range)
        return cue

    def _checked(self, seconds: float) -> float:
        if self._poses_per_second:
            raise _invalid("a time is given, but the server keeps this playback's clock")
        if not math.isfinite(seconds):
            raise _invalid(f"a time is {seconds}; it must be a finite number")
        if seconds < self._cues.earliest:
            raise _invalid(
                f"the time {seconds:g} s is before a cue that has started; the stream goes back to "
                f"{self._cues.earliest:g} s, and EvaluatePlayback to any time"
            )
        return seconds

    def _pose(self, seconds: float) -> StreamPlaybackResponse:
        self._cues.reach(seconds)
        found = self._previewing(self._draft, lambda read: self._mix(seconds, read))
        layout = None if found.layout.fingerprint == self._layout else found.layout
        self._time, self._layout = seconds, found.layout.fingerprint
        return StreamPlaybackResponse(
            revision=found.revision, layout=layout, time=seconds, pose=found.poses
        )

    def _mix(self, seconds: float, read: ReadOptions) -> EvaluatePlaybackResponse:
        try:
            return self._evaluate(self._query, self._cues.voices(), seconds, read)
        except NotFoundError as error:
            if self._query.subject and not self._exists(self._query.subject, read):
                raise NotFoundError("the subject has been deleted", error.code) from None
        # What has been deleted may have faded out by now, and need not end the stream.
        self._cues.forget_before(seconds)
        for id in [id for id in self._cues.silent if not self._exists(id, read)]:
            del self._cues.silent[id]
        voices = self._cues.voices()
        try:
            return self._evaluate(self._query, voices, seconds, read)
        except NotFoundError as error:
            for cue, number in voices:
                if not self._exists(cue.animation, read):
                    message = f"cue {number}: its animation has been deleted"
                    raise NotFoundError(message, error.code) from None
            raise

    def _evaluate(
        self, query: PoseQuery, voices: list[Voice], seconds: float, read: ReadOptions
    ) -> EvaluatePlaybackResponse:
        cues = [voice.cue for voice in voices]
        request = EvaluatePlaybackRequest(query=query, cues=cues, times=[seconds], read=read)
        try:
            return self._call(_methods.EVALUATE_PLAYBACK, request)
        except PegbarError as error:
            # The server counts the cues of the list, and the caller those of the stream.
            if named := re.match(r"cue (\d+)(.*)", str(error), re.DOTALL):
                error.args = (f"cue {voices[int(named[1]) - 1].number}{named[2]}",)
            raise


def _invalid(message: str) -> InvalidValueError:
    return InvalidValueError(message, "INVALID_ARGUMENT")
