"""Checks of motion before it is published."""

from __future__ import annotations

from pegbar import _decode, _enums, _methods, _tool_messages
from pegbar._encode import Span
from pegbar.checks import Fault, MotionCheck
from pegbar.reader._state import State
from pegbar.selector import Channels, Names, names
from pegbar.tools import ContactSettings, ToolScope
from pegbar.v1 import tool_service_pb2


class CheckReads(State):
    """The method of `Reader` that looks for faults."""

    def check_motion(
        self,
        animation: str,
        *,
        kinds: Names = (),
        leniency: float = 1,
        contacts: ContactSettings | None = None,
        channels: Channels = (),
        slot: str = "",
        range: Span | str | None = None,
    ) -> MotionCheck:
        """Looks for what should be mended before an Animation is published.

        Args:
            animation: An address.
            kinds: As in `Fault`. By default all, but loop seams only if it is tagged "loop" or
                repeats.
            leniency: Multiplies the size from which something is a fault.
            contacts: Which joints are feet, where the floor is, and when a foot is planted.
            channels: What to look at. The default is everything.
            slot: The default is all.
            range: (first, last), or the name of a range. The default is the key range.
        """
        scope: ToolScope = {"channels": channels, "slot": slot, "range": range}
        request = tool_service_pb2.CheckMotionRequest(
            scope=_tool_messages.scope(animation, scope),
            kinds=[_enums.FAULT_KIND.number(kind) for kind in names(kinds)],
            contacts=_tool_messages.contact_settings(contacts),
            leniency=leniency,
            read=self._read,
        )
        reply = self._session.call(_methods.CHECK_MOTION, request)
        faults = tuple(map(_fault, reply.faults))
        return MotionCheck(reply.revision, faults, reply.fault_count, tuple(reply.warnings))


def _fault(message: tool_service_pb2.Fault) -> Fault:
    return Fault(
        _enums.FAULT_KIND.name(message.kind),
        message.frame,
        _decode.frame_range(message.range),
        message.size,
        message.unit,
        message.slot,
        message.joint,
        message.path,
        message.description,
    )
