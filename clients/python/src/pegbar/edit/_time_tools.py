"""The tools that change timing and spacing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pegbar import _tool_messages
from pegbar.edit._batch import Batch
from pegbar.tools import ToolScope
from pegbar.v1 import time_tool_pb2

if TYPE_CHECKING:
    from typing_extensions import Unpack


class TimeToolEdits(Batch):
    """The methods of `Edit` that change timing and spacing. `scope` is as in `ToolScope`."""

    def overlap(
        self,
        animation: str,
        joint: str,
        *,
        end_joint: str = "",
        delay: float = 1,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Delays each joint beneath `joint`, up to any `end_joint`, by `delay` frames more."""
        where = _tool_messages.scope(animation, scope)
        self._add(
            overlap=time_tool_pb2.Overlap(
                scope=where, joint=joint, end_joint=end_joint, delay=delay
            )
        )
