"""The tools that make clips fit for reuse: additive, looping, with root motion, and joined up."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pegbar import _encode, _tool_messages
from pegbar.edit._batch import Batch
from pegbar.errors import InvalidValueError
from pegbar.records import Reference
from pegbar.strips import ReferencePose
from pegbar.tools import ToolScope
from pegbar.v1 import clip_tool_pb2, strip_pb2

if TYPE_CHECKING:
    from typing_extensions import Unpack


class ClipToolEdits(Batch):
    """The methods of `Edit` for a set of clips. `scope` is as in `ToolScope`."""

    def make_additive(
        self,
        animation: str,
        *,
        pose: float | ReferencePose | None = None,
        clip: str | Reference | None = None,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Makes an Animation of what must be combined onto a reference to give this one.

        The reference is a `pose`, which is a frame of its own or a `ReferencePose`, or another
        `clip` second by second. By default it is the first frame of the range.
        """
        if pose is not None and clip is not None:
            raise InvalidValueError("give a pose or a clip as the reference, not both")
        tool = clip_tool_pb2.MakeAdditive(
            scope=_tool_messages.scope(animation, scope), clip=self._reference(clip, "animation")
        )
        if pose == ReferencePose():
            tool.rest = True
        elif pose is not None:
            given = pose if isinstance(pose, ReferencePose) else ReferencePose(pose)
            source = self._reference(given.animation, "animation")
            tool.pose.CopyFrom(strip_pb2.ReferencePose(animation=source, frame=given.frame))
        self._add(make_additive=tool)

    def make_loop(
        self,
        animation: str,
        *,
        blend: float | None = None,
        joint: str = "",
        on_the_spot: bool = False,
        search: bool = False,
        min_length: float | None = None,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Makes the range end as it begins, in pose and speed, and measures the seam.

        Args:
            animation: The clip.
            blend: Frames on each side of the seam that change. None means half the loop.
            joint: The one that travels. "" means the one that carries the body.
            on_the_spot: Takes the travel out too.
            search: Loops between the two frames of the range that are most alike.
            min_length: The shortest loop to look for, in frames. None means half a second.
            **scope: As in `ToolScope`.
        """
        tool = clip_tool_pb2.MakeLoop(
            scope=_tool_messages.scope(animation, scope),
            blend=blend,
            joint=joint,
            on_the_spot=on_the_spot,
            search=search,
            min_length=_encode.nonzero("least length", min_length),
        )
        self._add(make_loop=tool)

    def extract_root_motion(
        self,
        animation: str,
        *,
        joint: str = "",
        root: str = "",
        without_heading: bool = False,
        with_height: bool = False,
        cutoff: float = 0,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Moves a joint's travel over the floor to a transform above it. World poses stay.

        Args:
            animation: The clip.
            joint: "" means the one that carries the body.
            root: One of its ancestors. "" means the slot's own transform.
            without_heading: Leaves its turning with the joint.
            with_height: Takes its rise and fall too.
            cutoff: In hertz: only slower motion is taken. 0 means all.
            **scope: As in `ToolScope`.
        """
        tool = clip_tool_pb2.ExtractRootMotion(
            scope=_tool_messages.scope(animation, scope),
            joint=joint,
            root=root,
            without_heading=without_heading,
            with_height=with_height,
            cutoff=cutoff,
        )
        self._add(extract_root_motion=tool)

    def restore_root_motion(
        self, animation: str, *, joint: str = "", root: str = "", **scope: Unpack[ToolScope]
    ) -> None:
        """Moves a root's motion back to the joint, and leaves the root at rest."""
        where = _tool_messages.scope(animation, scope)
        self._add(
            restore_root_motion=clip_tool_pb2.RestoreRootMotion(scope=where, joint=joint, root=root)
        )

    def match_strip(
        self,
        animation: str,
        strip: str,
        *,
        previous: str = "",
        joint: str = "",
        frame: float | None = None,
        without_heading: bool = False,
        with_height: bool = False,
        slot: str = "",
    ) -> None:
        """Places a strip so that it goes on from where the one before it has got to.

        Args:
            animation: That has both strips.
            strip: The one to place.
            previous: "" means the strip of its layer that starts last before it.
            joint: That is to match. "" means the one that carries the body.
            frame: By default the middle of their overlap, or else the ends that face each other.
            without_heading: Only moves it, and does not turn it.
            with_height: Matches the joint's height too.
            slot: "" means the only one.
        """
        tool = clip_tool_pb2.MatchStrip(
            animation=animation,
            strip=strip,
            previous=previous,
            joint=joint,
            frame=frame,
            without_heading=without_heading,
            with_height=with_height,
            slot=slot,
        )
        self._add(match_strip=tool)
