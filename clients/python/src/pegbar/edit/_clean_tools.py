"""The tools that clean motion up, and that split it by frequency."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pegbar import _encode, _tool_messages
from pegbar.edit._batch import Batch
from pegbar.tools import ToolScope
from pegbar.v1 import clean_tool_pb2, time_tool_pb2

if TYPE_CHECKING:
    from typing_extensions import Unpack


class CleanToolEdits(Batch):
    """The methods of `Edit` that clean motion up. `scope` is as in `ToolScope`."""

    def filter_rotations(self, animation: str, **scope: Unpack[ToolScope]) -> None:
        """Takes the jumps out of rotation curves. Each key keeps its frame and orientation."""
        where = _tool_messages.scope(animation, scope)
        self._add(filter_rotations=clean_tool_pb2.FilterRotations(scope=where))

    def smooth_motion(
        self, animation: str, *, cutoff: float = 6, strength: float = 1, **scope: Unpack[ToolScope]
    ) -> None:
        """Takes out a share, `strength`, of the motion above `cutoff` hertz, and delays nothing."""
        where = _tool_messages.scope(animation, scope)
        self._add(
            smooth_motion=clean_tool_pb2.SmoothMotion(
                scope=where, cutoff=_encode.nonzero("cutoff", cutoff), strength=strength
            )
        )

    def remove_spikes(
        self,
        animation: str,
        *,
        threshold: float | None = None,
        max_frames: int = 3,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Replaces samples that leap away and back within `max_frames`, and changes no others.

        A leap must be `threshold` times the usual roughness around it; None means 8.
        """
        where = _tool_messages.scope(animation, scope)
        self._add(
            remove_spikes=clean_tool_pb2.RemoveSpikes(
                scope=where,
                threshold=_encode.nonzero("threshold", threshold),
                max_frames=max_frames,
            )
        )

    def reduce_keys(
        self,
        animation: str,
        *,
        tolerance: float | None = None,
        skin_distance: float | None = None,
        value_tolerance: float | None = None,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Fits Bézier curves with few keys. The result's `deviation` says how far off they are.

        Args:
            animation: An address.
            tolerance: How far any joint may move in world space, in the skeleton's units, between
                frames too. None means 1 mm.
            skin_distance: Points this far from each joint count too. None means 3 cm.
            value_tolerance: For numbers that move no joint. None means 0.001.
            scope: As in `ToolScope`.
        """
        self._add(
            reduce_keys=clean_tool_pb2.ReduceKeys(
                scope=_tool_messages.scope(animation, scope),
                tolerance=_encode.nonzero("tolerance", tolerance),
                skin_distance=skin_distance,
                value_tolerance=_encode.nonzero("value tolerance", value_tolerance),
            )
        )

    def split_bands(
        self,
        animation: str,
        cutoffs: Iterable[float] = (1, 4),
        *,
        headroom: float = 2,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Splits motion at `cutoffs`, in hertz, into layers that together play as it did.

        The result's `ids` are theirs, slowest first. Each band but that is stored `headroom` times
        as large at an influence of 1 / `headroom`, so that its influence can exaggerate it too.
        """
        where = _tool_messages.scope(animation, scope)
        self._add(
            split_bands=time_tool_pb2.SplitBands(scope=where, cutoffs=cutoffs, headroom=headroom)
        )
