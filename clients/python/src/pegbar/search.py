"""What a search asks for and finds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from typing import TypedDict

from pegbar import _decode, _enums, _library_messages, _methods
from pegbar._encode import Rate
from pegbar._session import Session
from pegbar.library import DataBlockName
from pegbar.records import Info
from pegbar.selector import Names
from pegbar.v1 import search_service_pb2


class SearchConditions(TypedDict, total=False):
    """The keywords that narrow any search.

    Attributes:
        libraries: Names.
        tags: It must have all of them.
        catalogues: Each takes in those beneath it.
        statuses: "approved", "work_in_progress", "retired" or "unpublished".
        authors: Names.
        kinds: "clip", "pose", "snippet" or "cache".
        min_seconds: The least length.
        max_seconds: The greatest.
        rates: Frames a second.
        compatible_with: A Skeleton, or what has one. Finds Animations whose joints it has.
        min_joint_share: The share of their joints that it must have. The default is all.
    """

    libraries: Names
    tags: Names
    catalogues: Names
    statuses: Names
    authors: Names
    kinds: Names
    min_seconds: float | None
    max_seconds: float | None
    rates: Rate | Iterable[Rate]
    compatible_with: str
    min_joint_share: float | None


@dataclass(frozen=True)
class SearchResult:
    """One data-block that was found.

    `rate`, `range` and `seconds` are those of an Animation or Scene. `statuses` has "approved" if
    any version is, and "work_in_progress" if the newest that is not retired is; otherwise "retired"
    or "unpublished". `skeletons` has ids.
    """

    data_block: DataBlockName
    info: Info
    rate: Fraction | None
    range: tuple[float, float] | None
    seconds: float
    statuses: tuple[str, ...]
    newest_version: int
    user_count: int
    fake_user: bool
    create_time: datetime | None
    update_time: datetime | None
    skeletons: tuple[str, ...]


@dataclass(frozen=True)
class FacetCounts:
    """How many data-blocks have each value, the most common first. If `truncated`, more do."""

    counts: dict[str, int]
    truncated: bool


class SearchResults:
    """One page of a search. Iterating gives its results and those of all later pages.

    Attributes:
        revision: The head when this page was read. Later pages are read at the head too.
        page: This page's results.
        next_page_token: The `page_token` for the next, or "" on the last.
        total_count: The results on all pages.
        facets: By the names that were asked for. Only a first page has them.
        corrections: For each word that was taken for a typo, what it was taken for.
    """

    def __init__(self, session: Session, request: search_service_pb2.SearchRequest) -> None:
        self._session = session
        self._request = request
        reply = session.call(_methods.SEARCH, request)
        self.revision = reply.revision
        self.page = tuple(map(decode_result, reply.results))
        self.next_page_token = reply.next_page_token
        self.total_count = reply.total_count
        self.facets = {
            _enums.FACET.name(each.facet): FacetCounts(
                {entry.value: entry.count for entry in each.values}, each.truncated
            )
            for each in reply.facets
        }
        self.corrections = {each.word: tuple(each.taken_for) for each in reply.corrections}

    def __iter__(self) -> Iterator[SearchResult]:
        yield from self.page
        if self.next_page_token:
            request = search_service_pb2.SearchRequest()
            request.CopyFrom(self._request)
            request.page_token = self.next_page_token
            for page in self._session.pages(_methods.SEARCH, request):
                yield from map(decode_result, page.results)


def decode_result(message: search_service_pb2.SearchResult) -> SearchResult:
    """From its message."""
    return SearchResult(
        data_block=_library_messages.name(message.data_block),
        info=_decode.info(message.info),
        rate=_decode.rate(message.rate) if message.rate.denominator else None,
        range=_decode.optional_range(message, "range"),
        seconds=message.seconds,
        statuses=tuple(map(_enums.VERSION_STATUS.name, message.statuses)),
        newest_version=message.newest_version,
        user_count=message.user_count,
        fake_user=message.fake_user,
        create_time=_decode.time(message, "create_time"),
        update_time=_decode.time(message, "update_time"),
        skeletons=tuple(message.skeletons),
    )
