"""Reads of what lies where in an Animation's frames."""

from __future__ import annotations

from collections.abc import Iterator

from pegbar import _decode, _encode, _enums, _methods
from pegbar._encode import Span
from pegbar.reader._state import State
from pegbar.selector import Channels
from pegbar.timeline import Event, NamedRange, Occurrence, SummaryRow
from pegbar.v1 import (
    animation_service_pb2,
    timeline_service_pb2,
)


class TimelineReads(State):
    """The methods of `Reader` for named ranges, events and dope sheets."""

    def list_named_ranges(self, animation: str, *, page_size: int = 0) -> Iterator[NamedRange]:
        """Named ranges by start."""
        request = animation_service_pb2.ListNamedRangesRequest(
            animation=animation, read=self._read, page_size=page_size
        )
        for page in self._session.pages(_methods.LIST_NAMED_RANGES, request):
            yield from map(_decode.named_range, page.named_ranges)

    def list_events(self, animation: str, *, page_size: int = 0) -> Iterator[Event]:
        """The Animation's own events by frame."""
        request = animation_service_pb2.ListEventsRequest(
            animation=animation, read=self._read, page_size=page_size
        )
        for page in self._session.pages(_methods.LIST_EVENTS, request):
            yield from map(_decode.event, page.events)

    def find_events(
        self, animation: str, start: float, end: float, *, page_size: int = 0
    ) -> Iterator[Occurrence]:
        """Its own events and those of all that it plays, from `start` up to but without `end`."""
        request = timeline_service_pb2.FindEventsRequest(
            animation=animation, start=start, end=end, read=self._read, page_size=page_size
        )
        for page in self._session.pages(_methods.FIND_EVENTS, request):
            yield from map(_decode.occurrence, page.occurrences)

    def summarize_keys(
        self,
        animation: str,
        channels: Channels = (),
        *,
        range: Span | None = None,
        bucket: float = 0,
        grouping: str = "property",
        layer: str = "",
        strip: str = "",
        slot: str = "",
        page_size: int = 0,
    ) -> Iterator[SummaryRow]:
        """The rows of a dope sheet, in the Animation's own frames, over `range` or its key range.

        Keys are gathered in buckets of `bucket` frames, or with 0 by frame. `grouping` gives a row
        to each "property", "joint" or "layer", or one to "all". A `layer` or `strip` takes in all
        that it holds and plays.
        """
        request = timeline_service_pb2.SummarizeKeysRequest(
            channels=_encode.selector(animation, channels, layer, strip, slot),
            range=_encode.span(range),
            bucket=bucket,
            grouping=_enums.GROUPING.number(grouping),
            read=self._read,
            page_size=page_size,
        )
        for page in self._session.pages(_methods.SUMMARIZE_KEYS, request):
            yield from map(_decode.summary_row, page.rows)
