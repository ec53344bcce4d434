"""The search."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pegbar import _encode, _enums, _versions
from pegbar._suggest import check_keywords
from pegbar.motion_search import MotionResults
from pegbar.reader._state import State
from pegbar.records import Reference
from pegbar.search import SearchConditions, SearchResults
from pegbar.selector import Names, names
from pegbar.strips import ReferencePose
from pegbar.v1 import search_service_pb2, strip_pb2

if TYPE_CHECKING:
    from typing_extensions import Unpack


class SearchReads(State):
    """The methods of `Reader` that search."""

    def search(
        self,
        text: str = "",
        *,
        types: Names = (),
        order: str = "relevance",
        descending: bool = False,
        facets: Names = (),
        facet_size: int = 0,
        page_size: int = 0,
        page_token: str = "",
        **conditions: Unpack[SearchConditions],
    ) -> SearchResults:
        """Finds the data-blocks of all libraries that meet every condition. Reads only the head.

        A condition with several values is met by any of them, except for `tags`.

        Args:
            text: Words, none of which is an operator. Each must start a word of the name, tags,
                catalogue, description, author or versions, or else is taken for a typo.
            types: Such as "animation".
            order: "relevance", "name", "length", "create_time" or "update_time".
            descending: Turns the order round.
            facets: What to count by: "library", "type", "tag", "catalogue", "status", "author",
                "kind" or "rate".
            facet_size: The most values for each. 0 means 20.
            page_size: 0 means 50.
            page_token: The `next_page_token` of the same search, to go on from there.
            **conditions: Such as `tags`. `SearchConditions` lists them.
        """
        request = search_service_pb2.SearchRequest(
            types=map(_enums.DATA_BLOCK_TYPE.number, names(types)),
            order=_enums.SEARCH_ORDER.number(order),
            descending=descending,
            facets=map(_enums.FACET.number, names(facets)),
            facet_size=facet_size,
            read=self._read,
            page_size=page_size,
            page_token=page_token,
        )
        request.MergeFrom(_request(text, conditions))
        return SearchResults(self._session, request)

    def search_motion(
        self,
        text: str = "",
        *,
        min_speed: float | None = None,
        max_speed: float | None = None,
        min_turning: float | None = None,
        max_turning: float | None = None,
        min_loop_quality: float | None = None,
        like: ReferencePose | None = None,
        subtrees: Names = (),
        page_size: int = 0,
        page_token: str = "",
        **conditions: Unpack[SearchConditions],
    ) -> MotionResults:
        """Finds Animations by how they move, in the order of their names. Reads only the head.

        Args:
            text: As in `search`.
            min_speed: Over the floor, in metres a second.
            max_speed: Likewise.
            min_turning: To either side, in radians a second.
            max_turning: Likewise.
            min_loop_quality: From 0 to 1, which is a seam no rougher than the clip's own steps.
            like: A frame of an Animation. Finds only those on a compatible skeleton, and first
                those that come nearest to it, wherever they stand and whichever way they face.
            subtrees: The joints of that pose that count, each with all that hang from it.
            page_size: 0 means 50.
            page_token: The `next_page_token` of the same search, to go on from there.
            **conditions: As in `search`.
        """
        request = search_service_pb2.SearchMotionRequest(
            among=_request(text, conditions),
            min_speed=min_speed,
            max_speed=max_speed,
            min_turning=min_turning,
            max_turning=max_turning,
            min_loop_quality=min_loop_quality,
            subtrees=names(subtrees),
            read=self._read,
            page_size=page_size,
            page_token=page_token,
        )
        if like is not None:
            animation = like.animation
            if isinstance(animation, Reference):
                animation = _versions.numbered(self._session, self._read, animation, "animation")
            pose = strip_pb2.ReferencePose(animation=_encode.reference(animation), frame=like.frame)
            request.like.CopyFrom(pose)
        return MotionResults(self._session, request)


def _request(text: str, given: SearchConditions) -> search_service_pb2.SearchRequest:
    check_keywords("this search", given, SearchConditions.__annotations__)
    rates = given.get("rates", ())
    several = rates if isinstance(rates, Iterable) and not isinstance(rates, str) else [rates]
    return search_service_pb2.SearchRequest(
        text=text,
        libraries=names(given.get("libraries", ())),
        tags=names(given.get("tags", ())),
        catalogues=names(given.get("catalogues", ())),
        statuses=map(_enums.VERSION_STATUS.number, names(given.get("statuses", ()))),
        authors=names(given.get("authors", ())),
        kinds=map(_enums.MOTION_KIND.number, names(given.get("kinds", ()))),
        min_seconds=given.get("min_seconds"),
        max_seconds=given.get("max_seconds"),
        rates=map(_encode.rate, several),
        compatible_with=given.get("compatible_with", ""),
        min_joint_share=given.get("min_joint_share"),
    )
