"""Finds where one Animation passes smoothly into another."""

from __future__ import annotations

from pegbar import _encode, _methods, _tool_messages
from pegbar._encode import Span
from pegbar.reader._state import State
from pegbar.selector import Channels
from pegbar.transitions import Transition
from pegbar.v1 import tool_service_pb2


class TransitionReads(State):
    """The method of `Reader` that finds transitions."""

    def find_transitions(
        self,
        source: str,
        target: str,
        *,
        window: float | None = None,
        count: int = 5,
        channels: Channels = (),
        source_range: Span | str | None = None,
        target_range: Span | str | None = None,
        source_slot: str = "",
        target_slot: str = "",
    ) -> list[Transition]:
        """The frames at which `source` passes into `target` most smoothly, the best first.

        Args:
            source: The Animation to leave.
            target: The one to enter, whose skeleton shares joints with it. It may be the same.
            window: The source's frames over which to compare. None means a quarter of a second.
            count: At most so many, up to 100.
            channels: Chooses the source's joints that count. By default all do.
            source_range: (first, last), or the name of a range. By default the key range.
            target_range: Likewise.
            source_slot: "" means the only one.
            target_slot: Likewise.
        """
        request = tool_service_pb2.FindTransitionsRequest(
            source=_tool_messages.scope(
                source, {"channels": channels, "range": source_range, "slot": source_slot}
            ),
            target=_tool_messages.scope(target, {"range": target_range, "slot": target_slot}),
            window=_encode.nonzero("window", window),
            count=count,
            read=self._read,
        )
        found = self._session.call(_methods.FIND_TRANSITIONS, request).transitions
        return [Transition(each.source_frame, each.target_frame, each.distance) for each in found]
