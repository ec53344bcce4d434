"""The tools of inverse kinematics."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pegbar import _arrays, _encode, _enums, _tool_messages
from pegbar.edit._batch import Batch
from pegbar.errors import InvalidValueError
from pegbar.ik import Effector, JointLimit
from pegbar.tools import Contact, ContactSettings, Falloff, ToolScope
from pegbar.v1 import ik_tool_pb2

if TYPE_CHECKING:
    from typing_extensions import Unpack


class IkToolEdits(Batch):
    """The methods of `Edit` that pose by inverse kinematics. `scope` is as in `ToolScope`.

    A goal out of reach is no error. It gets a warning, and the result's `solver` says how near
    the joint came.
    """

    def reach(
        self,
        animation: str,
        effectors: Effector | Iterable[Effector],
        *,
        frame: float | None = None,
        falloff: Falloff | float | None = None,
        limits: Iterable[JointLimit] = (),
        **scope: Unpack[ToolScope],
    ) -> None:
        """Turns joints so that effectors meet their goals, on `frame` or else over the range."""
        several = [effectors] if isinstance(effectors, Effector) else effectors
        self._add(
            reach=ik_tool_pb2.Reach(
                scope=_tool_messages.scope(animation, scope),
                effectors=[_effector(each) for each in several],
                frame=frame,
                falloff=_tool_messages.falloff(falloff),
                limits=_limits(limits),
            )
        )

    def pin_feet(
        self,
        animation: str,
        *,
        contacts: Iterable[Contact] = (),
        settings: ContactSettings | None = None,
        blend: float | None = None,
        keep_hips: bool = False,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Holds each foot where it is planted, easing in and out over `blend` frames.

        Without `contacts` it takes the Animation's contact events, or else finds them.
        """
        self._add(
            pin_feet=ik_tool_pb2.PinFeet(
                scope=_tool_messages.scope(animation, scope),
                contacts=_tool_messages.contacts(contacts),
                settings=_tool_messages.contact_settings(settings),
                blend=blend,
                keep_hips=keep_hips,
            )
        )

    def drag_trail(
        self,
        animation: str,
        joint: str,
        frame: float,
        target: Sequence[float],
        *,
        falloff: Falloff | float | None = None,
        chain: int | None = None,
        limits: Iterable[JointLimit] = (),
        **scope: Unpack[ToolScope],
    ) -> None:
        """Moves one point of a joint's trail to `target`, and the points around it less.

        An empty `joint` is the slot's own transform. `chain` ancestors turn; 0 moves the joint.
        """
        self._add(
            drag_trail=ik_tool_pb2.DragTrail(
                scope=_tool_messages.scope(animation, scope),
                joint=joint,
                frame=frame,
                target=_encode.numbers(target),
                falloff=_tool_messages.falloff(falloff),
                chain=chain,
                limits=_limits(limits),
            )
        )

    def generate_skeleton(
        self,
        name: str,
        points: Sequence[Sequence[float]],
        *,
        bone_count: int = 0,
        prefix: str = "",
        meters_per_unit: float = 0,
        up_axis: str | None = None,
        id: str | None = None,
    ) -> str:
        """Creates a Skeleton that is one chain along a polyline, and returns its id.

        It has `bone_count` bones spaced evenly, or else one for each segment.
        """
        tool = ik_tool_pb2.GenerateSkeleton(
            name=name,
            id=id or self._new_id(),
            points=_points(points),
            bone_count=bone_count,
            prefix=prefix,
            meters_per_unit=meters_per_unit,
            up_axis=_enums.UP_AXIS.number(up_axis),
        )
        self._add(generate_skeleton=tool)
        return tool.id


def _points(given: object) -> list[float]:
    points = _arrays.as_array(given, "<f8")
    if points.ndim > 1 and points.shape[-1] != len("xyz"):
        raise InvalidValueError(f"each point needs 3 numbers, not {points.shape[-1]}")
    return _encode.numbers(points)


def _effector(given: Effector) -> ik_tool_pb2.Effector:
    return ik_tool_pb2.Effector(
        joint=given.joint,
        chain=given.chain,
        target=_points(given.target),
        target_frames=_encode.numbers(given.target_frames),
        rotation=_encode.numbers(given.rotation),
        keep_rotation=given.keep_rotation,
        pole=_encode.numbers(given.pole),
        tip=given.tip,
        weight=given.weight,
    )


def _limits(given: Iterable[JointLimit]) -> list[ik_tool_pb2.JointLimit]:
    return [
        ik_tool_pb2.JointLimit(
            joint=each.joint, min=_encode.numbers(each.min), max=_encode.numbers(each.max)
        )
        for each in given
    ]
