"""What a search by motion finds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from pegbar import _methods
from pegbar._session import Session
from pegbar.search import SearchResult, decode_result
from pegbar.v1 import search_service_pb2


@dataclass(frozen=True)
class MotionResult:
    """One Animation that was found, and how it moves.

    Attributes:
        animation: As `Reader.search` gives it.
        speed: Over the floor, in metres a second.
        turning: In radians a second, positive to its left.
        loop_quality: From 0 to 1, which is a seam no rougher than its own steps.
        frame: Where it comes nearest to the pose, if one was looked for.
        distance: How near: the root mean square between the joints, in metres.
    """

    animation: SearchResult
    speed: float
    turning: float
    loop_quality: float
    frame: float | None
    distance: float | None


class MotionResults:
    """One page of a search by motion. Iterating gives its results and those of all later pages.

    Attributes:
        revision: The head when this page was read. Later pages are read at the head too.
        page: This page's results.
        next_page_token: The `page_token` for the next, or "" on the last.
        total_count: The results on all pages.
        warnings: Which Animations could not be measured, and why.
    """

    def __init__(self, session: Session, request: search_service_pb2.SearchMotionRequest) -> None:
        self._session = session
        self._request = request
        reply = session.call(_methods.SEARCH_MOTION, request)
        self.revision = reply.revision
        self.page = tuple(map(self._result, reply.results))
        self.next_page_token = reply.next_page_token
        self.total_count = reply.total_count
        self.warnings = tuple(reply.warnings)

    def __iter__(self) -> Iterator[MotionResult]:
        yield from self.page
        if self.next_page_token:
            request = search_service_pb2.SearchMotionRequest()
            request.CopyFrom(self._request)
            request.page_token = self.next_page_token
            for page in self._session.pages(_methods.SEARCH_MOTION, request):
                yield from map(self._result, page.results)

    def _result(self, message: search_service_pb2.MotionResult) -> MotionResult:
        has_pose = self._request.HasField("like")
        return MotionResult(
            decode_result(message.animation),
            message.speed,
            message.turning,
            message.loop_quality,
            message.frame if has_pose else None,
            message.distance if has_pose else None,
        )
