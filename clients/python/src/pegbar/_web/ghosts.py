"""StreamGhosts, made of GetGhosts and Watch."""

from __future__ import annotations

from typing import Any, NamedTuple

from pegbar import _methods
from pegbar._web.call import Call
from pegbar._web.dialogue import Dialogue
from pegbar.errors import CancelledError, ConflictError, NotFoundError, PegbarError
from pegbar.v1.ghost_pb2 import GhostQuery, GhostSet
from pegbar.v1.ghost_service_pb2 import (
    GetGhostsRequest,
    GetGhostsResponse,
    StreamGhostsRequest,
    StreamGhostsResponse,
)
from pegbar.v1.history_service_pb2 import WatchRequest, WatchResponse
from pegbar.v1.read_pb2 import Draft, ReadOptions


class _Concern(NamedTuple):
    """What may change a set: a subject and all that it uses, or with "" anything; and the team."""

    subject: str
    with_team: bool


class GhostDialogue(Dialogue[StreamGhostsResponse]):
    """Asks for a set after each request and each commit that may matter. Sets travel whole."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # Under the lock. A query or a draft is replaced, and never changed.
        self._query: GhostQuery | None = None
        self._playhead = 0.0
        self._draft = Draft()
        self._is_asked = False
        self._acknowledged: int | None = None
        self._latest_commit = 0
        self._has_team_changed = False
        self._watch: Call[WatchResponse] | None = None
        # Only the reader's thread uses these.
        self._concern: _Concern | None = None
        self._subject = ("", "")  # As it was given, and its id.
        self._revision = 0
        self._set_number = 0
        self._layout = 0
        self._shown: GhostSet | None = None

    def _take(self, request: StreamGhostsRequest) -> None:
        if self._query is None:
            self._library = request.library
        if request.HasField("query"):
            self._query = GhostQuery()
            self._query.CopyFrom(request.query)
            self._playhead = request.query.playhead
        elif request.HasField("playhead"):
            self._playhead = request.playhead
        if request.HasField("draft"):
            self._draft = request.draft
        if request.HasField("acknowledged_set"):
            self._acknowledged = request.acknowledged_set
        self._is_asked |= bool(request.WhichOneof("change")) or request.HasField("draft")

    def _is_due(self) -> bool:
        has_news = self._latest_commit > self._revision or self._has_team_changed
        is_awaited = self._acknowledged in (None, self._set_number) or self._has_heard_all
        return self._query is not None and (self._is_asked or has_news) and is_awaited

    def _next_reply(self) -> StreamGhostsResponse:
        while True:
            query = GhostQuery()
            with self._changed:
                self._wait(self._is_due)
                query.CopyFrom(self._query or query)
                query.playhead, draft, was_asked = self._playhead, self._draft, self._is_asked
                self._is_asked = self._has_team_changed = False
            if (reply := self._answer(query, draft, was_asked)) is not None:
                return reply

    def _answer(
        self, query: GhostQuery, draft: Draft, was_asked: bool
    ) -> StreamGhostsResponse | None:
        """None if nobody asked, and the set is as it was."""
        found, subject = self._previewing(draft, lambda read: self._read(query, read))
        self._subject, self._revision = (query.pose.subject, subject), found.revision
        self._follow(_concern(query, draft, subject, found.set))
        reply = StreamGhostsResponse(
            revision=found.revision,
            set=found.set,
            set_number=self._set_number + 1,
            playhead=query.playhead,
        )
        if has_new_layout := found.set.HasField("layout"):
            self._layout = found.set.layout.fingerprint
            found.set.ClearField("layout")
        if not (was_asked or has_new_layout) and found.set == self._shown:
            return None
        self._shown, self._set_number = found.set, reply.set_number
        return reply

    def _read(self, query: GhostQuery, read: ReadOptions) -> tuple[GetGhostsResponse, str]:
        """The ghosts, and the id of their subject, which is followed through renames."""
        request = GetGhostsRequest(query=query, read=read, known_layout=self._layout)
        name, id = self._subject
        if name != query.pose.subject or not id:
            found = self._whole_set(request)
            then = ReadOptions(library=read.library, draft=read.draft, revision=found.revision)
            return found, self._find_subject(query.pose.subject, then).id
        request.query.pose.subject = id
        try:
            return self._whole_set(request), id
        except NotFoundError as error:
            if self._exists(id, read):
                raise
            raise NotFoundError(f'"{name}" has been deleted', error.code) from None

    def _whole_set(self, request: GetGhostsRequest) -> GetGhostsResponse:
        while True:
            try:
                first, *others = pages = list(self._pages(_methods.GET_GHOSTS, request))
                break
            except ConflictError:  # A shared draft has changed between two pages.
                if not request.page_token:
                    raise
                request.page_token = ""
        if others:
            first.set.poses = b"".join([page.set.poses for page in pages])
            first.set.values = b"".join([page.set.values for page in pages])
        return first

    def _follow(self, concern: _Concern) -> None:
        """Sees to it that the right watch is open, from the revision of the latest set."""
        if concern == self._concern:
            return
        request = WatchRequest(
            after_revision=self._revision,
            data_blocks=[concern.subject] if concern.subject else [],
            without_changes=True,
            with_team=concern.with_team,
            library=self._library,
        )
        watch = self._start(_methods.WATCH, request)
        with self._changed:
            self._concern, old, self._watch = concern, self._watch, watch
        if old is not None:
            old.cancel()
        self._spawn("watch for ghosts", lambda: self._take_in_news(watch))

    def _take_in_news(self, watch: Call[WatchResponse]) -> None:
        drafts = None
        try:
            for news in watch:
                with self._changed:
                    if news.HasField("entry"):
                        self._latest_commit = max(self._latest_commit, news.entry.revision)
                    elif news.HasField("team"):
                        before, drafts = drafts, [p for p in news.team.presences if p.draft]
                        self._has_team_changed |= drafts != before
                    self._changed.notify_all()
            raise CancelledError("the server ended the stream of ghosts")
        except PegbarError:
            if watch is self._watch:
                raise


def _concern(query: GhostQuery, draft: Draft, subject: str, ghosts: GhostSet) -> _Concern:
    # Saved settings are not seen here, and may show a shared draft too.
    with_team = query.HasField("saved_settings") or any(
        series.HasField("shared_draft") for series in query.settings.series
    )
    # A draft may use anything, and anything may mend a problem.
    has_problem = any(series.problem for series in ghosts.series)
    is_open = with_team or draft.edits or query.drafts or has_problem
    return _Concern("" if is_open else subject, with_team)
