"""The tools that change timing and spacing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from pegbar import _encode, _enums, _tool_messages
from pegbar._arrays import ArrayLike
from pegbar._tool_messages import transform_change, visible_value
from pegbar.edit._batch import Batch
from pegbar.poses import TransformChange
from pegbar.tools import Falloff, ToolScope
from pegbar.v1 import time_tool_pb2

if TYPE_CHECKING:
    from typing_extensions import Unpack


class TimeToolEdits(Batch):
    """The methods of `Edit` that change timing and spacing. `scope` is as in `ToolScope`."""

    def edit_proportionally(
        self,
        animation: str,
        frame: float,
        transforms: TransformChange | Iterable[TransformChange] = (),
        *,
        offsets: Mapping[str, ArrayLike] | None = None,
        falloff: Falloff | float | None = None,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Makes a change, as in `adjust_poses`, on one frame and less of it on those around."""
        given = [transforms] if isinstance(transforms, TransformChange) else transforms
        tool = time_tool_pb2.EditProportionally(
            scope=_tool_messages.scope(animation, scope),
            frame=frame,
            falloff=_tool_messages.falloff(falloff),
            transforms=map(transform_change, given),
            offsets=[visible_value(path, value) for path, value in (offsets or {}).items()],
        )
        self._add(edit_proportionally=tool)

    def retime(
        self,
        animation: str,
        factor: float | None = None,
        *,
        pairs: Mapping[float, float] | None = None,
        smooth: bool = False,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Changes when things happen. What follows the range moves with its end.

        Args:
            animation: What to retime.
            factor: Makes the range this many times as long.
            pairs: For some frames of the range, the frame that each is to become.
            smooth: The speed changes smoothly through the pairs, and not at them.
            **scope: As in `ToolScope`.
        """
        tool = time_tool_pb2.Retime(
            scope=_tool_messages.scope(animation, scope),
            factor=factor,
            pairs=[
                time_tool_pb2.FramePair(from_frame=old, to_frame=new)
                for old, new in sorted((pairs or {}).items())
            ],
            smooth=smooth,
        )
        self._add(retime=tool)

    def resample(
        self,
        animation: str,
        *,
        step: float = 1,
        rate: _encode.Rate | None = None,
        stepped: bool = False,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Writes keys `step` frames apart, held if `stepped`. A `rate` needs `to_animation`."""
        tool = time_tool_pb2.Resample(
            scope=_tool_messages.scope(animation, scope),
            step=step,
            rate=None if rate is None else _encode.rate(rate),
            stepped=stepped,
        )
        self._add(resample=tool)

    def breakdown(
        self,
        animation: str,
        frame: float,
        favor: float = 0.5,
        *,
        previous_frame: float | None = None,
        next_frame: float | None = None,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Keys a pose between the previous one, at a `favor` of 0, and the next, at 1.

        Unless their frames are given, those are the chosen channels' nearest keys.
        """
        tool = time_tool_pb2.Breakdown(
            scope=_tool_messages.scope(animation, scope),
            frame=frame,
            favor=favor,
            previous_frame=previous_frame,
            next_frame=next_frame,
        )
        self._add(breakdown=tool)

    def ease_motion(
        self,
        animation: str,
        *,
        ease_start: float = 1,
        ease_end: float = 1,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Starts and ends the range slowly: from 0, at the old speed, to 1, standing still."""
        where = _tool_messages.scope(animation, scope)
        self._add(
            ease_motion=time_tool_pb2.EaseMotion(
                scope=where, ease_start=ease_start, ease_end=ease_end
            )
        )

    def squash_and_stretch(
        self,
        animation: str,
        joint: str = "",
        *,
        amount: float = 0.3,
        axis: str | None = None,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Stretches a transform as it speeds along, and squashes it as it is stopped.

        Args:
            animation: What moves it.
            joint: "" means the main root joint, or without a skeleton the slot's own transform.
            amount: Its greatest length, less 1.
            axis: Its own "x", "y" or "z". By default the one along which it moves most.
            **scope: As in `ToolScope`.
        """
        tool = time_tool_pb2.SquashAndStretch(
            scope=_tool_messages.scope(animation, scope),
            joint=joint,
            amount=amount,
            axis=_enums.AXIS.number(axis),
        )
        self._add(squash_and_stretch=tool)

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
