"""The tools that find motion from constraints over space and time."""

from __future__ import annotations

import argparse
from argparse import Namespace
from dataclasses import dataclass

from pegbar.cli import arguments, lengths
from pegbar.cli.arguments import Commands, Parser
from pegbar.cli.lengths import Length
from pegbar.cli.tools import common
from pegbar.client import Client
from pegbar.edit import Edit
from pegbar.spacetime import Load, Obstacle, Waypoint


def register(commands: Commands) -> None:
    """Adds the commands."""
    _register_trajectory(commands)
    _register_adapt(commands)


def _register_trajectory(commands: Commands) -> None:
    summary = "find the path through waypoints that takes the least force"
    example = (
        "pegbar tool trajectory ball --range 0:48 --waypoint 0:0,1,0 --waypoint 48:4,1,0:0,0,0"
    )
    parser = common.add_tool(commands, "trajectory", _trajectory, summary, example)
    parser.add_argument("--joint", default="", help="default: the slot's own transform")
    _add_constraints(parser, "FRAME:POSITION[:VELOCITY]", mass=1)
    parser.add_argument("--radius", type=lengths.one, metavar="LENGTH", help="of the particle")
    parser.add_argument("--floor", type=lengths.one, metavar="LENGTH", help="its height")
    common.add_scope(parser)


def _register_adapt(commands: Commands) -> None:
    summary = "change a jump so that it obeys physics and meets constraints"
    examples = """pegbar tool adapt jump --landing-offset 0,0,0.5m --box 0,0.2,0.65:1,0.4,0.05
pegbar tool adapt jump --load chest=30 --free-timing"""
    parser = common.add_tool(commands, "adapt", _adapt, summary, examples)
    parser.add_argument(
        "--landing-offset", type=lengths.several, metavar="X,Y,Z", help="how much further it lands"
    )
    _add_constraints(parser, "[JOINT@]FRAME:POSITION[:VELOCITY]", mass=70)
    parser.add_argument("--free-timing", action="store_true", help="flights may change in length")
    for option, parse, form, meaning in (
        ("--load", _load, "JOINT=KG", "a mass that it carries"),
        ("--flight", arguments.span, "START:END", "default: between the contacts"),
        ("--contact", common.contact, "JOINT@START:END", "default: those that are found"),
    ):
        parser.add_argument(
            option, type=parse, action="append", default=[], metavar=form, help=meaning
        )
    common.add_contact_settings(parser)
    common.add_scope(parser)


def _add_constraints(parser: Parser, waypoint: str, mass: float) -> None:
    group = parser.add_argument_group("constraints", "Each may be repeated. Vectors are X,Y,Z.")
    for option, dest, parse, form, meaning in (
        ("--waypoint", "waypoints", _waypoint, waypoint, "the position may be empty"),
        ("--box", "obstacles", _box, "[NAME=]CENTER:SIZE[:MARGIN]", "to keep out of"),
        ("--ball", "obstacles", _ball, "[NAME=]CENTER:RADIUS", "likewise"),
    ):
        group.add_argument(
            option, dest=dest, type=parse, action="append", default=[], metavar=form, help=meaning
        )
    parser.add_argument("--mass", type=float, default=mass, metavar="KG", help=f"default: {mass}")
    parser.add_argument("--max-force", type=float, metavar="NEWTONS", help="default: no limit")
    parser.add_argument("--gravity", type=float, metavar="G", help="in m/s²; default: 9.80665")


def _trajectory(client: Client, edit: Edit, args: Namespace) -> str:
    edit.solve_trajectory(
        args.animation,
        [each.in_units(client, args) for each in args.waypoints],
        joint=args.joint,
        mass=args.mass,
        max_force=args.max_force,
        obstacles=[each.in_units(client, args) for each in args.obstacles],
        radius=lengths.in_units(client, args, args.radius) or 0,
        gravity=args.gravity,
        floor=lengths.in_units(client, args, args.floor),
        **common.scope(args),
    )
    return f'Solve a trajectory in "{args.animation}"'


def _adapt(client: Client, edit: Edit, args: Namespace) -> str:
    settings = common.contact_settings(client, args)
    edit.adapt_motion(
        args.animation,
        landing_offset=lengths.point(client, args, args.landing_offset),
        waypoints=[each.in_units(client, args) for each in args.waypoints],
        obstacles=[each.in_units(client, args) for each in args.obstacles],
        mass=args.mass,
        loads=args.load,
        max_force=args.max_force,
        free_timing=args.free_timing,
        flights=args.flight,
        contacts=args.contact,
        settings=settings,
        gravity=args.gravity,
        floor=settings.floor,
        **common.scope(args),
    )
    return f'Adapt "{args.animation}"'


@dataclass(frozen=True)
class _GivenWaypoint:
    joint: str
    frame: float
    position: list[Length] | None
    velocity: list[Length] | None

    def in_units(self, client: Client, args: Namespace) -> Waypoint:
        position, velocity = (
            lengths.point(client, args, v) for v in (self.position, self.velocity)
        )
        return Waypoint(self.frame, position, velocity, self.joint)


@dataclass(frozen=True)
class _GivenObstacle:
    name: str
    center: list[Length]
    size: list[Length] | None
    radius: Length | None

    def in_units(self, client: Client, args: Namespace) -> Obstacle:
        center, size = (lengths.point(client, args, v) for v in (self.center, self.size))
        return Obstacle(center, size, lengths.in_units(client, args, self.radius) or 0, self.name)


def _fields(text: str, mark: str, counts: tuple[int, int], example: str) -> tuple[str, list[str]]:
    """Any name before the last `mark`, and the fields after it. One that is left out is empty."""
    name, _, rest = text.rpartition(mark)
    fields = rest.split(":")
    if len(fields) not in counts:
        raise argparse.ArgumentTypeError(f'"{text}" is not {example}')
    return name, [*fields, ""]


def _number(text: str, whole: str, example: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f'"{whole}" is not {example}') from None


def _waypoint(text: str) -> _GivenWaypoint:
    example = "a waypoint such as 12:0,1,0 or 12:0,1,0:2,0,0"
    joint, fields = _fields(text, "@", (2, 3), example)
    position, velocity = (lengths.several(each) if each else None for each in fields[1:3])
    return _GivenWaypoint(joint, _number(fields[0], text, example), position, velocity)


def _box(text: str) -> _GivenObstacle:
    name, fields = _fields(text, "=", (2, 3), "a box such as 0,0.25,1:1,0.5,0.05")
    margin = lengths.one(fields[2]) if fields[2] else None
    return _GivenObstacle(name, lengths.several(fields[0]), lengths.several(fields[1]), margin)


def _ball(text: str) -> _GivenObstacle:
    name, fields = _fields(text, "=", (2, 2), "a ball such as 0,1,2:0.5")
    return _GivenObstacle(name, lengths.several(fields[0]), None, lengths.one(fields[1]))


def _load(text: str) -> Load:
    joint, _, mass = text.rpartition("=")
    return Load(joint, _number(mass, text, "a load such as chest=20"))
