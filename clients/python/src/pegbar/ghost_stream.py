"""Ghosts that the server keeps up to date."""

from __future__ import annotations

import dataclasses
import threading
from collections.abc import Iterable

from pegbar import _decode, _encode, _enums, _ghost_queries, _methods
from pegbar._conversation import Conversation
from pegbar._feed import Feed
from pegbar._ghost_queries import SeriesDrafts
from pegbar._retry import Attempts
from pegbar._session import Session
from pegbar.drafts import Edits, encode_draft
from pegbar.errors import InvalidValueError, NotFoundError, PegbarError
from pegbar.ghost_settings import GhostChoice, GhostSeries, GhostSettings
from pegbar.ghosts import Ghosts, decode_ghosts, find_series
from pegbar.poses import decode_layout
from pegbar.selector import Names, names
from pegbar.v1 import ghost_pb2, library_service_pb2, pose_pb2
from pegbar.v1.ghost_service_pb2 import StreamGhostsRequest, StreamGhostsResponse


class GhostStream(Feed[Ghosts]):
    """Sets of ghosts: one at first, then one whenever the query or anyone's edit changes them.

    Each set is whole, though only the poses that changed travel. The server is asked for a set only
    when the reader is, so a slow reader skips to the latest state. It resumes by itself, with a
    set. One thread may read while others steer or close. Close it, or use a `with` block.
    """

    def __init__(
        self,
        session: Session,
        pose: pose_pb2.PoseQuery,
        playhead: float,
        choice: GhostSettings | str,
        draft: Edits | None,
        series_drafts: SeriesDrafts | None,
    ) -> None:
        super().__init__("stream of ghosts")
        self._session = session
        # Held through a change of the query. That may make calls, for which no reader should wait.
        self._steering = threading.RLock()
        self._choice = choice
        # The names of the series that `lock` added for single frames.
        self._locked_frames: set[str] = set()
        self._query = _ghost_queries.query(session, session.head(), pose, playhead, choice)
        self._query.drafts.extend(_ghost_queries.drafts(series_drafts))
        self._draft = encode_draft(draft)
        self._waiting: tuple[int, Ghosts] | None = None
        self._shown_revision: int | None = None
        self._unacknowledged = 0
        self._call = self._open()
        self._start()

    @property
    def settings(self) -> GhostSettings | str:
        """What it shows now, with any locks, or the name of the saved settings that it follows."""
        return self._choice

    def next(self, timeout: float | None = None) -> Ghosts | None:
        """The next set, or None after `timeout` seconds or once closed. A timeout of 0 polls.

        Raises what ended the stream, such as `NotFoundError` if its subject was deleted.
        """
        with self._changed:
            if self._unacknowledged:
                self._call.send(StreamGhostsRequest(acknowledged_set=self._unacknowledged))
                self._unacknowledged = 0
            self._changed.wait_for(lambda: self._waiting or self._has_ended(), timeout)
            if self._closed.is_set():
                return None
            if self._waiting is not None:
                (self._unacknowledged, ghosts), self._waiting = self._waiting, None
                self._shown_revision = ghosts.revision
                return ghosts
            if self._failure is not None:
                raise self._failure
            return None

    def move(self, playhead: float) -> None:
        """Moves the playhead, without waiting."""
        with self._changed:
            self._query.playhead = playhead
            self._call.send(StreamGhostsRequest(playhead=playhead))

    def preview(self, draft: Edits | None) -> None:
        """Applies edits, as they stand now, to all later sets, without waiting. None ends that.

        A draft that cannot be applied ends the stream.
        """
        message = encode_draft(draft)
        with self._changed:
            self._draft = message
            self._call.send(StreamGhostsRequest(draft=message))

    def change(
        self,
        *,
        subject: str | None = None,
        playhead: float | None = None,
        settings: GhostChoice | None = None,
        before: int | None = None,
        after: int | None = None,
        step: float | None = None,
        keys_only: bool | None = None,
        series_drafts: SeriesDrafts | None = None,
        format: str | None = None,
        targets: Names | None = None,
        subtrees: Names | None = None,
        slot: str | None = None,
        solo: Names | None = None,
        mute: Names | None = None,
    ) -> None:
        """Changes the parts of the query that are not None, without waiting for the new set.

        `before`, `after`, `step` and `keys_only` are those of the first series. Like a lock, they
        make the stream go on with its own copy of saved settings.
        """
        plain = _ghost_queries.given(before=before, after=after, step=step, keys_only=keys_only)
        with self._steering:
            old = self._query.pose
            pose = pose_pb2.PoseQuery(
                subject=old.subject if subject is None else subject,
                slot=old.slot if slot is None else slot,
                format=old.format if format is None else _enums.POSE_FORMAT.number(format),
                targets=old.targets if targets is None else names(targets),
                subtrees=old.subtrees if subtrees is None else names(subtrees),
                view=_encode.view(
                    old.view.solo_layers if solo is None else solo,
                    old.view.muted_layers if mute is None else mute,
                ),
            )
            choice = self._choice
            if settings is not None:
                choice = _ghost_queries.chosen(settings, plain)
            elif plain:
                own = self._own_settings(pose.subject)
                first, *others = own.series or [GhostSeries()]
                choice = _with_series(own, [dataclasses.replace(first, **plain), *others])
            self._ask(choice, pose, playhead, series_drafts)

    def lock(self, series: str | int | None = None, *, frame: float | None = None) -> None:
        """Keeps ghosts as they are in the set that `next` gave last, without any draft.

        Args:
            series: A name or position. None means all that are not locked and show no shared draft.
            frame: Instead, adds a series with one locked ghost, called such as "frame 12". It stays
                wherever the playhead goes.
        """
        with self._steering:
            own = self._own_settings(self._query.pose.subject)
            revision = self._head() if self._shown_revision is None else self._shown_revision
            if frame is None:
                chosen = self._positions(own, series, None, locked=False)
                self._ask(_with_series(own, _locked(own, chosen, revision)))
                return
            name = _frame_name(series, frame)
            added = GhostSeries(name, frames=[frame], locked_revision=revision)
            self._ask(_with_series(own, [*(s for s in own.series if s.name != name), added]))
            self._locked_frames.add(name)

    def refresh(self, series: str | int | None = None, *, frame: float | None = None) -> None:
        """Locks a series or frame again at the head of the library, or by default all that are."""
        with self._steering:
            own = self._own_settings(self._query.pose.subject)
            chosen = self._positions(own, series, frame, locked=True)
            # Not the revision on show: edits that leave stale ghosts stale bring no new set.
            self._ask(_with_series(own, _locked(own, chosen, self._head())))

    def unlock(self, series: str | int | None = None, *, frame: float | None = None) -> None:
        """Lets a series follow edits again, or takes a locked frame away. By default, all."""
        with self._steering:
            own = self._own_settings(self._query.pose.subject)
            chosen = self._positions(own, series, frame, locked=True)
            gone = self._locked_frames & {own.series[position].name for position in chosen}
            kept = [each for each in _locked(own, chosen, None) if each.name not in gone]
            self._ask(_with_series(own, kept))

    def _positions(
        self, own: GhostSettings, series: str | int | None, frame: float | None, *, locked: bool
    ) -> list[int]:
        """Of the series that is named, or else of all that are `locked`, or that could be."""
        if frame is not None:
            series = _frame_name(series, frame)
        if series is None:
            return [
                position
                for position, each in enumerate(own.series)
                if (each.locked_revision is not None) == locked and each.shared_draft is None
            ]
        position = find_series([each.name for each in own.series], series)
        label = f'"{series}"' if isinstance(series, str) else f"at position {series}"
        if own.series[position].shared_draft is not None:
            raise InvalidValueError(f"the series {label} shows a shared draft, which has no lock")
        if locked and own.series[position].locked_revision is None:
            raise InvalidValueError(f"the series {label} is not locked")
        return [position]

    def _own_settings(self, subject: str) -> GhostSettings:
        """Reads them if they are saved."""
        if not isinstance(self._choice, str):
            return self._choice
        request = library_service_pb2.GetDataBlockRequest(
            data_block=subject,
            type=_enums.DATA_BLOCK_TYPE.number("scene"),
            read=self._session.head(),
        )
        scene = self._session.call(_methods.GET_DATA_BLOCK, request).data_block
        for saved in scene.scene.ghosts:
            if saved.name == self._choice:
                return _decode.ghost_settings(saved)
        raise NotFoundError(f'the scene "{scene.name}" has no ghost settings "{self._choice}"')

    def _head(self) -> int:
        request = library_service_pb2.ListDataBlocksRequest(read=self._session.head(), page_size=1)
        return self._session.call(_methods.LIST_DATA_BLOCKS, request).revision

    def _ask(
        self,
        choice: GhostSettings | str,
        pose: pose_pb2.PoseQuery | None = None,
        playhead: float | None = None,
        series_drafts: SeriesDrafts | None = None,
    ) -> None:
        """Sends a new query. What is None stays, but for the drafts of series that are gone."""
        session = self._session
        query = _ghost_queries.query(session, session.head(), pose or self._query.pose, 0, choice)
        present = {each.name for each in query.settings.series}
        drafts: Iterable[ghost_pb2.SeriesDraft] = _ghost_queries.drafts(series_drafts)
        if series_drafts is None:
            stays = choice == self._choice
            drafts = [each for each in self._query.drafts if stays or each.series in present]
        query.drafts.extend(drafts)
        self._choice = choice
        self._locked_frames &= present
        with self._changed:
            query.playhead = self._query.playhead if playhead is None else playhead
            self._query = query
            self._call.send(StreamGhostsRequest(query=query))

    def _open(self) -> Conversation[StreamGhostsResponse]:
        first = StreamGhostsRequest(
            query=self._query,
            draft=self._draft if self._draft.edits else None,
            acknowledged_set=0,
            library=self._session.library,
        )
        return Conversation(self._session, _methods.STREAM_GHOSTS, first)

    def _hang_up(self) -> None:
        self._call.end()

    def _take_in_replies(self) -> None:
        attempts = Attempts(self._session.contact, stop=self._closed)
        while True:
            try:
                self._take_in_sets(attempts)
                return
            except PegbarError as error:
                self._call.end()
                attempts.wait_or_raise(error)
            with self._changed:
                if self._closed.is_set():
                    return
                # The new call counts its sets from 1 again.
                self._waiting = self._waiting and (0, self._waiting[1])
                self._unacknowledged = 0
                self._call = self._open()

    def _take_in_sets(self, attempts: Attempts) -> None:
        ghosts: Ghosts | None = None
        parts: list[ghost_pb2.GhostSet] = []
        for reply in self._call.replies:
            attempts.replied()
            parts.append(reply.set)
            if reply.continued:
                continue
            if ghosts is None or parts[0].HasField("layout"):
                layout = decode_layout(parts[0].layout)
            else:
                layout = ghosts.layout
            ghosts = decode_ghosts(reply.revision, reply.playhead, parts, layout, ghosts)
            parts = []
            with self._changed:
                self._waiting = (reply.set_number, ghosts)
                self._changed.notify_all()


def _with_series(settings: GhostSettings, series: Iterable[GhostSeries]) -> GhostSettings:
    return dataclasses.replace(settings, series=tuple(series))


def _locked(settings: GhostSettings, chosen: list[int], revision: int | None) -> list[GhostSeries]:
    """All the series, with `revision` as the lock of those at the chosen positions."""
    return [
        dataclasses.replace(each, locked_revision=revision) if position in chosen else each
        for position, each in enumerate(settings.series)
    ]


def _frame_name(series: str | int | None, frame: float) -> str:
    if series is not None:
        raise InvalidValueError("give either a series or a frame")
    return f"frame {frame + 0.0:.15g}"
