"""Reads of what changed, what would change, and why."""

from __future__ import annotations

from collections.abc import Iterator

from pegbar import _encode, _methods, _review_messages, _versions
from pegbar._encode import Span
from pegbar.drafts import Edits
from pegbar.poses import encode_query
from pegbar.reader._state import State
from pegbar.records import Reference
from pegbar.review import Diff, DiffSide, Explanation, Impact
from pegbar.selector import Names, names
from pegbar.v1 import diff_pb2, reference_pb2, review_service_pb2


class ReviewReads(State):
    """The methods of `Reader` for diffs, impacts and explanations."""

    def diff(
        self,
        before: str | Reference | DiffSide,
        after: str | Reference | DiffSide,
        *,
        range: Span | None = None,
        step: float = 0,
        distance_tolerance: float | None = None,
        degrees_tolerance: float | None = None,
        subtrees: Names = (),
        without_parts: bool = False,
        without_motion: bool = False,
    ) -> Diff:
        """What differs between two states of a data-block, or between two data-blocks.

        Args:
            before: An address, a reference, or a side with a view or a draft. An address of ""
                means that of `after`. The reader itself may have no draft.
            after: Likewise. Frames and distances are counted as it counts them.
            range: Where to compare the motion. By default a Scene's range, or that of all keys.
            step: Between samples. 0 means one frame, or more over a very long range.
            distance_tolerance: A target has moved if it is further off than this, in its units.
                By default, that is just above rounding.
            degrees_tolerance: Or if it is turned by more than this. By default 0.01.
            subtrees: As in `evaluate`. They bear only on the motion.
            without_parts: Leaves out layers, strips, channels and the like.
            without_motion: Leaves out targets and properties.
        """
        later = self._side(after, "")
        request = review_service_pb2.DiffRequest(
            before=self._side(before, later.source.data_block),
            after=later,
            comparison=_comparison(range, step, distance_tolerance, degrees_tolerance),
            subtrees=names(subtrees),
            without_parts=without_parts,
            without_motion=without_motion,
            read=self._read,
        )
        return _review_messages.diff(list(self._session.pages(_methods.DIFF, request)))

    def list_impacts(
        self,
        candidate: str | Reference,
        *,
        draft: Edits | None = None,
        range: Span | None = None,
        step: float = 0,
        distance_tolerance: float | None = None,
        degrees_tolerance: float | None = None,
        page_size: int = 0,
    ) -> Iterator[Impact]:
        """What would move if all who play a data-block pinned, or by version, took `candidate`.

        An address means the head, as a version that is yet to be published. `draft` has edits over
        that, which would also move those who follow the head. The rest is as in `diff`. They come
        by depth, library and name.
        """
        request = review_service_pb2.ListImpactsRequest(
            candidate=self._source(candidate, ""),
            draft=draft.messages if draft else (),
            comparison=_comparison(range, step, distance_tolerance, degrees_tolerance),
            read=self._read,
            page_size=page_size,
        )
        for page in self._session.pages(_methods.LIST_IMPACTS, request):
            yield from map(_review_messages.impact, page.impacts)

    def explain(
        self,
        subject: str,
        path: str,
        frame: float,
        *,
        slot: str = "",
        solo: Names = (),
        mute: Names = (),
    ) -> Explanation:
        """Follows one property through the layers and strips on one frame.

        `path` is as a target of property values, and may have an index. The other arguments are as
        in `evaluate`.
        """
        request = review_service_pb2.ExplainRequest(
            query=encode_query(subject, "property_values", (), slot, solo, mute),
            path=path,
            frame=frame,
            read=self._read,
        )
        return _review_messages.explanation(self._session.call(_methods.EXPLAIN, request))

    def _side(self, value: str | Reference | DiffSide, other: str) -> review_service_pb2.DiffSide:
        side = value if isinstance(value, DiffSide) else DiffSide(value)
        return review_service_pb2.DiffSide(
            source=self._source(side.source, other),
            slot=side.slot,
            view=_encode.view(side.solo, side.mute),
            draft=side.draft.messages if side.draft else (),
        )

    def _source(self, value: str | Reference, other: str) -> reference_pb2.Reference | None:
        """`other` is what an empty address means."""
        if isinstance(value, Reference):
            value = _versions.numbered_subject(self._session, self._read, value, other)
        return _encode.reference(value)


def _comparison(
    range: Span | None, step: float, distance: float | None, degrees: float | None
) -> diff_pb2.Comparison:
    return diff_pb2.Comparison(
        range=_encode.span(range),
        step=step,
        distance_tolerance=distance,
        degrees_tolerance=degrees,
    )
