"""The tools that find motion from constraints over space and time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pegbar import _encode, _tool_messages
from pegbar.edit._batch import Batch
from pegbar.spacetime import Load, Obstacle, Waypoint
from pegbar.tools import Contact, ContactSettings, ToolScope
from pegbar.v1 import physics_tool_pb2

if TYPE_CHECKING:
    from typing_extensions import Unpack


class SpacetimeToolEdits(Batch):
    """The methods of `Edit` that solve for motion. `scope` is as in `ToolScope`.

    Lengths are in the skeleton's units, masses in kilograms, forces in newtons and `gravity` in
    metres a second squared. They raise `UnsolvableError`, naming what cannot be met.
    """

    def solve_trajectory(
        self,
        animation: str,
        waypoints: Iterable[Waypoint] = (),
        *,
        joint: str = "",
        mass: float = 1,
        max_force: float | None = None,
        obstacles: Iterable[Obstacle] = (),
        radius: float = 0,
        gravity: float | None = None,
        floor: float | None = None,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Moves the slot, or a joint, as a particle whose jet does the least that it can.

        Without waypoints it starts and ends where it did. It stays `radius` from the obstacles
        and the floor.
        """
        self._add(
            solve_trajectory=physics_tool_pb2.SolveTrajectory(
                scope=_tool_messages.scope(animation, scope),
                joint=joint,
                waypoints=map(_waypoint, waypoints),
                mass=mass,
                max_force=max_force,
                obstacles=map(_obstacle, obstacles),
                radius=radius,
                environment=physics_tool_pb2.Environment(gravity=gravity, floor=floor),
            )
        )

    def adapt_motion(
        self,
        animation: str,
        *,
        landing_offset: Sequence[float] | None = None,
        waypoints: Iterable[Waypoint] = (),
        obstacles: Iterable[Obstacle] = (),
        mass: float = 70,
        loads: Iterable[Load] = (),
        max_force: float | None = None,
        free_timing: bool = False,
        flights: Iterable[tuple[float, float]] = (),
        contacts: Iterable[Contact] = (),
        settings: ContactSettings | None = None,
        gravity: float | None = None,
        floor: float | None = None,
        **scope: Unpack[ToolScope],
    ) -> None:
        """Changes a figure's motion so that it obeys physics and meets the constraints.

        Each flight lands `landing_offset` further, and with `free_timing` may change its length.
        `flights` are the first and last frames off the ground. By default they lie between the
        `contacts`, which by default are those that `settings` find.
        """
        self._add(
            adapt_motion=physics_tool_pb2.AdaptMotion(
                scope=_tool_messages.scope(animation, scope),
                flights=[span for each in flights if (span := _encode.span(each)) is not None],
                contacts=_tool_messages.contacts(contacts),
                settings=_tool_messages.contact_settings(settings),
                landing_offset=_vector(landing_offset),
                waypoints=map(_waypoint, waypoints),
                obstacles=map(_obstacle, obstacles),
                mass=mass,
                loads=[physics_tool_pb2.Load(joint=each.joint, mass=each.mass) for each in loads],
                max_force=max_force,
                environment=physics_tool_pb2.Environment(gravity=gravity, floor=floor),
                free_timing=free_timing,
            )
        )


def _vector(value: Sequence[float] | None) -> list[float]:
    return [] if value is None else _encode.numbers(value)


def _waypoint(value: Waypoint) -> physics_tool_pb2.Waypoint:
    return physics_tool_pb2.Waypoint(
        frame=value.frame,
        position=_vector(value.position),
        velocity=_vector(value.velocity),
        joint=value.joint,
    )


def _obstacle(value: Obstacle) -> physics_tool_pb2.Obstacle:
    return physics_tool_pb2.Obstacle(
        name=value.name, center=_vector(value.center), size=_vector(value.size), radius=value.radius
    )
