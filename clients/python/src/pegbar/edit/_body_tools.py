"""The tools that know a body's parts: mirroring, contacts and retargeting."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pegbar import _enums, _tool_messages
from pegbar.edit._batch import Batch
from pegbar.records import Reference
from pegbar.strips import ReferencePose
from pegbar.tools import ContactSettings, ToolScope
from pegbar.v1 import clip_tool_pb2, strip_pb2

if TYPE_CHECKING:
    from typing_extensions import Unpack


class BodyToolEdits(Batch):
    """The methods of `Edit` that know a body's parts. `scope` is as in `ToolScope`."""

    def mirror(
        self,
        animation: str,
        *,
        axis: str | None = None,
        pairs: Mapping[str, str | None] | None = None,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Swaps left and right, in events and properties too. The result has a `joint_map`.

        Args:
            animation: A clip or a pose.
            axis: "x", "y" or "z", from side to side. The default is what the rest pose shows.
            pairs: Joints that swap whatever their names say. One paired with None stays as it is.
            **scope: As in `ToolScope`.
        """
        self._add(
            mirror=clip_tool_pb2.Mirror(
                scope=_tool_messages.scope(animation, scope),
                axis=_enums.AXIS.number(axis),
                pairs=_tool_messages.joint_pairs(pairs),
            )
        )

    def detect_contacts(
        self, animation: str, settings: ContactSettings | None = None, **scope: Unpack[ToolScope]
    ) -> None:
        """Replaces the events "foot_down" and "foot_up", whose payload is the foot's joint."""
        self._add(
            detect_contacts=clip_tool_pb2.DetectContacts(
                scope=_tool_messages.scope(animation, scope),
                settings=_tool_messages.contact_settings(settings),
            )
        )

    def retarget(
        self,
        animation: str,
        skeleton: str | Reference,
        *,
        pairs: Mapping[str, str | None] | None = None,
        only_pairs: bool = False,
        source_pose: float | ReferencePose | None = None,
        target_pose: ReferencePose | None = None,
        travel_scale: float | None = None,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Makes an Animation that plays this one on another skeleton.

        The result has its `id`, and a `joint_map`.

        Args:
            animation: The source.
            skeleton: The target.
            pairs: For joints of the source, that of the target, or None to leave them out.
            only_pairs: No others are paired by body part or name.
            source_pose: Where the source stands upright, if not at rest. A number is its own frame.
            target_pose: Likewise, a frame of an Animation on the target.
            travel_scale: By how much travel over the floor grows. The default is as the legs do.
            **scope: As in `ToolScope`. The destination is `to_animation`.
        """
        self._add(
            retarget=clip_tool_pb2.Retarget(
                scope=_tool_messages.scope(animation, scope),
                skeleton=self._reference(skeleton, "skeleton"),
                pairs=_tool_messages.joint_pairs(pairs),
                only_pairs=only_pairs,
                source_pose=self._standing_pose(source_pose),
                target_pose=self._standing_pose(target_pose),
                travel_scale=travel_scale,
            )
        )

    def _standing_pose(self, value: float | ReferencePose | None) -> strip_pb2.ReferencePose | None:
        pose = value if isinstance(value, ReferencePose) else ReferencePose(value)
        if pose == ReferencePose():
            return None
        animation = self._reference(pose.animation, "animation")
        return strip_pb2.ReferencePose(animation=animation, frame=pose.frame)
