"""The tools that simulate."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pegbar import _encode, _tool_messages
from pegbar.edit._batch import Batch
from pegbar.selector import names
from pegbar.simulation import InitialCondition
from pegbar.tools import ToolScope
from pegbar.v1 import physics_tool_pb2

if TYPE_CHECKING:
    from typing_extensions import Unpack


class SimulationToolEdits(Batch):
    """The methods of `Edit` that simulate. `scope` is as in `ToolScope`.

    Lengths are in the skeleton's units. `gravity` is in meters a second squared, and 9.80665 by
    default. `floor` is a height, and by default there is none.
    """

    def simulate(
        self,
        animation: str,
        conditions: InitialCondition | Iterable[InitialCondition],
        *,
        gravity: float | None = None,
        floor: float | None = None,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Integrates values and velocities from the start of the range."""
        several = [conditions] if isinstance(conditions, InitialCondition) else conditions
        self._add(
            simulate=physics_tool_pb2.Simulate(
                scope=_tool_messages.scope(animation, scope),
                conditions=[_condition(each) for each in several],
                environment=physics_tool_pb2.Environment(gravity=gravity, floor=floor),
            )
        )

    def ballistic_arc(
        self,
        animation: str,
        joint: str = "",
        *,
        center_of_mass: bool = False,
        gravity: float | None = None,
        floor: float | None = None,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Lets a joint, or else what carries the body, fly freely between the ends of the range."""
        self._add(
            ballistic_arc=physics_tool_pb2.BallisticArc(
                scope=_tool_messages.scope(animation, scope),
                joint=joint,
                center_of_mass=center_of_mass,
                environment=physics_tool_pb2.Environment(gravity=gravity, floor=floor),
            )
        )

    def follow_through(
        self,
        animation: str,
        joints: str | Iterable[str],
        *,
        frequency: float = 2,
        damping: float = 0.3,
        radius: float = 0,
        gravity: float | None = None,
        floor: float | None = None,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Lets the chains that start at `joints` trail, overshoot and settle.

        Their ends swing `frequency` times a second. A `damping` of 1 settles without overshooting.
        They stay `radius` above the floor.
        """
        self._add(
            follow_through=physics_tool_pb2.FollowThrough(
                scope=_tool_messages.scope(animation, scope),
                joints=names(joints),
                frequency=frequency,
                damping=damping,
                radius=radius,
                environment=physics_tool_pb2.Environment(gravity=gravity, floor=floor),
            )
        )


def _condition(given: InitialCondition) -> physics_tool_pb2.InitialCondition:
    return physics_tool_pb2.InitialCondition(
        path=given.path,
        value=_encode.numbers(given.value),
        velocity=_encode.numbers(given.velocity),
        acceleration=_encode.numbers(given.acceleration),
        drag=given.drag,
        bounce=given.bounce,
        radius=given.radius,
        friction=given.friction,
    )
