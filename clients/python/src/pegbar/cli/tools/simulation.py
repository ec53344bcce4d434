"""The tools that simulate."""

from __future__ import annotations

from argparse import Namespace

from pegbar.cli import lengths
from pegbar.cli.arguments import Commands, Parser
from pegbar.cli.tools import common
from pegbar.client import Client
from pegbar.edit import Edit
from pegbar.simulation import InitialCondition


def register(commands: Commands) -> None:
    """Adds the commands."""
    _register_simulate(commands)

    summary = "let a body fly freely between the two ends of a range"
    example = "pegbar tool ballistic jump --range 22:36 --center-of-mass"
    parser = common.add_tool(commands, "ballistic", _ballistic, summary, example)
    parser.add_argument("--joint", default="", help="default: the one that carries the body")
    parser.add_argument("--center-of-mass", action="store_true", help="that follows the arc")
    _add_environment(parser)

    summary = "let chains trail, overshoot and settle"
    example = "pegbar tool follow-through run --joint forearm.L --joint forearm.R --frequency 4"
    parser = common.add_tool(commands, "follow-through", _follow_through, summary, example)
    add = parser.add_argument
    add("--joint", action="append", required=True, help="the first of a chain; repeatable")
    add("--frequency", type=float, default=2, metavar="HZ", help="of a chain's end; default: 2")
    add(
        "--damping",
        type=float,
        default=0.3,
        metavar="RATIO",
        help="1 does not overshoot; default: 0.3",
    )
    add("--radius", type=lengths.one, metavar="LENGTH", help="joints stay so far above the floor")
    _add_environment(parser)


def _register_simulate(commands: Commands) -> None:
    summary = "let a property move on from a value and a velocity"
    examples = """
        pegbar tool simulate ball --range 0:96 --velocity 1,4,0 --floor 0 --bounce 0.6
        pegbar tool simulate ball --range 0:96 --path rotation_euler --velocity 0,6,0 --drag 1
    """
    parser = common.add_tool(commands, "simulate", _simulate, summary, examples)
    add = parser.add_argument
    add("--path", default="location", help="of the property; default: location")
    for option, meaning in (
        ("--value", "at the start; default: what shows there"),
        ("--velocity", "a second; default: that with which it arrives"),
        ("--acceleration", "beside gravity"),
    ):
        add(option, type=lengths.several, metavar="LIST", help=meaning)
    add("--drag", type=float, default=0, metavar="RATE", help="it slows by this times its velocity")
    add("--bounce", type=float, default=0, metavar="SHARE", help="of its speed, off the floor")
    add("--friction", type=float, default=0, metavar="MU", help="the floor's coefficient")
    add("--radius", type=lengths.one, metavar="LENGTH", help="it stays so far above the floor")
    _add_environment(parser)


def _add_environment(parser: Parser) -> None:
    parser.add_argument("--gravity", type=float, metavar="G", help="in m/s²; default: 9.80665")
    parser.add_argument(
        "--floor", type=lengths.one, metavar="LENGTH", help="its height; default: none"
    )
    common.add_scope(parser)


def _simulate(client: Client, edit: Edit, args: Namespace) -> str:
    condition = InitialCondition(
        args.path,
        value=lengths.point(client, args, args.value),
        velocity=lengths.point(client, args, args.velocity),
        acceleration=lengths.point(client, args, args.acceleration),
        drag=args.drag,
        bounce=args.bounce,
        radius=lengths.in_units(client, args, args.radius) or 0,
        friction=args.friction,
    )
    floor = lengths.in_units(client, args, args.floor)
    edit.simulate(
        args.animation, condition, gravity=args.gravity, floor=floor, **common.scope(args)
    )
    return f'Simulate in "{args.animation}"'


def _ballistic(client: Client, edit: Edit, args: Namespace) -> str:
    edit.ballistic_arc(
        args.animation,
        args.joint,
        center_of_mass=args.center_of_mass,
        gravity=args.gravity,
        floor=lengths.in_units(client, args, args.floor),
        **common.scope(args),
    )
    return f'Ballistic arc in "{args.animation}"'


def _follow_through(client: Client, edit: Edit, args: Namespace) -> str:
    edit.follow_through(
        args.animation,
        args.joint,
        frequency=args.frequency,
        damping=args.damping,
        radius=lengths.in_units(client, args, args.radius) or 0,
        gravity=args.gravity,
        floor=lengths.in_units(client, args, args.floor),
        **common.scope(args),
    )
    return f'Follow through in "{args.animation}"'
