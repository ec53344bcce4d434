"""The tools of inverse kinematics."""

from __future__ import annotations

import argparse
from argparse import Namespace

from pegbar import _enums, _units
from pegbar.cli import arguments, lengths
from pegbar.cli.arguments import Commands, Parser
from pegbar.cli.tools import common
from pegbar.client import Client
from pegbar.edit import Edit
from pegbar.ik import Effector, JointLimit

_MOST_JOINTS = 65_535


def register(commands: Commands) -> None:
    """Adds the commands."""
    _register_reach(commands)
    _register_pin(commands)
    _register_drag(commands)
    _register_skeleton(commands)


def _register_reach(commands: Commands) -> None:
    summary = "turn a chain so that a joint reaches a point, or follows a spline"
    examples = """
        pegbar tool reach wave --joint hand.L --chain 2 --frame 30 --target 0.3,1.3,0.3
        pegbar tool reach wave --joint hand.L --target 0.3,1.1,0.2 --target 0.2,1.4,0.3
    """
    parser = common.add_tool(commands, "reach", _reach, summary, examples)
    add = parser.add_argument
    add("--joint", required=True, help="the one that is to reach")
    meaning = "how many of its ancestors may turn; default: 2"
    add("--chain", type=_count, metavar="N", help=meaning)
    add("--frame", type=float, metavar="F", help="default: all of the range")
    meaning = "X,Y,Z; repeat it for a spline"
    add("--target", type=lengths.several, action="append", default=[], metavar="LIST", help=meaning)
    meaning = "one for each target; default: an even speed"
    add("--target-frames", type=arguments.numbers, default=(), metavar="LIST", help=meaning)
    add("--pole", type=lengths.several, metavar="LIST", help="a point that the chain bends towards")
    add("--tip", action="store_true", help="move its bone's tip; it is then one of the chain")
    turning = parser.add_mutually_exclusive_group().add_argument
    turning(
        "--rotation", type=arguments.vector(4), default=(), metavar="W,X,Y,Z", help="in the world"
    )
    turning("--keep-rotation", action="store_true", help="that which it has in the world")
    _add_limits(parser)
    common.add_falloff(parser)
    common.add_scope(parser)


def _reach(client: Client, edit: Edit, args: Namespace) -> str:
    for target in args.target:
        if len(target) % len("xyz"):
            args.parser.error(f"argument --target: a point needs 3 numbers, not {len(target)}")
    effector = Effector(
        args.joint,
        [number for target in args.target for number in lengths.point(client, args, target)],
        chain=args.chain,
        target_frames=args.target_frames,
        rotation=args.rotation,
        keep_rotation=args.keep_rotation,
        pole=lengths.point(client, args, args.pole),
        tip=args.tip,
    )
    edit.reach(
        args.animation,
        effector,
        frame=args.frame,
        falloff=common.falloff(args),
        limits=args.limit,
        **common.scope(args),
    )
    return f'Reach with "{args.joint}" in "{args.animation}"'


def _register_pin(commands: Commands) -> None:
    examples = """
        pegbar tool pin walk
        pegbar tool pin wave --contact foot.L@0:40 --contact foot.R@0:40 --keep-hips
    """
    parser = common.add_tool(commands, "pin", _pin, "hold feet where they are planted", examples)
    parser.add_argument(
        "--contact",
        type=common.contact,
        action="append",
        default=[],
        metavar="JOINT@START:END",
        help="repeatable; default: the contact events, or else those that are found",
    )
    parser.add_argument("--blend", type=float, metavar="FRAMES", help="in and out; default: 0.1 s")
    parser.add_argument("--keep-hips", action="store_true", help="even if a foot is out of reach")
    common.add_contact_settings(parser)
    common.add_scope(parser)


def _pin(client: Client, edit: Edit, args: Namespace) -> str:
    edit.pin_feet(
        args.animation,
        contacts=args.contact,
        settings=common.contact_settings(client, args),
        blend=args.blend,
        keep_hips=args.keep_hips,
        **common.scope(args),
    )
    return f'Pin the feet of "{args.animation}"'


def _register_drag(commands: Commands) -> None:
    summary = "move one point of a joint's trail, and those around it less"
    example = "pegbar tool drag wave --joint hand.R --frame 30 --target -0.3,1.6,0.2 --falloff 8"
    parser = common.add_tool(commands, "drag", _drag, summary, example)
    add = parser.add_argument
    add("--joint", default="", help="default: the slot's own transform")
    add("--frame", type=float, required=True, metavar="F", help="of the point")
    add("--target", type=lengths.several, required=True, metavar="LIST", help="where it goes")
    meaning = "how many ancestors turn; 0 moves the joint; default: 0 for the hips, or up to 2"
    add("--chain", type=_count, metavar="N", help=meaning)
    _add_limits(parser)
    common.add_falloff(parser)
    common.add_scope(parser)


def _drag(client: Client, edit: Edit, args: Namespace) -> str:
    edit.drag_trail(
        args.animation,
        args.joint,
        args.frame,
        lengths.point(client, args, args.target),
        falloff=common.falloff(args),
        chain=args.chain,
        limits=args.limit,
        **common.scope(args),
    )
    return f'Drag a trail of "{args.animation}"'


def _register_skeleton(commands: Commands) -> None:
    summary = "make a Skeleton that is one chain along a line"
    example = "pegbar tool skeleton tail --point 0,1,0 --point 0,1.2,-0.8 --bones 6 --unit m"
    add = common.add_tool(commands, "skeleton", _skeleton, summary, example).add_argument
    add("name", metavar="NAME", help="of the new Skeleton")
    point, meaning = arguments.vector(3), "of the line; give at least two"
    add("--point", type=point, action="append", required=True, metavar="X,Y,Z", help=meaning)
    meaning = "spaced evenly; default: one for each segment"
    add("--bones", type=_count, metavar="N", help=meaning)
    add("--prefix", default="", help="of the joints' names; default: bone")
    add("--unit", help=f"{', '.join(_units.METERS)}, or a length in meters")
    add("--up-axis", type=str.lower, choices=_enums.UP_AXIS.choices, help="default: unknown")


def _skeleton(_: Client, edit: Edit, args: Namespace) -> str:
    edit.generate_skeleton(
        args.name,
        args.point,
        bone_count=args.bones,
        prefix=args.prefix,
        meters_per_unit=_units.meters(args.unit),
        up_axis=args.up_axis,
    )
    return f'Generate skeleton "{args.name}"'


def _add_limits(parser: Parser) -> None:
    parser.add_argument(
        "--limit",
        type=_limit,
        action="append",
        default=[],
        metavar="JOINT=X,Y,Z",
        help="angles from rest, each MIN:MAX or one that is fixed, as in shin.L=0:140deg,0,0; "
        "repeatable",
    )


def _count(text: str) -> int:
    count = arguments.amount(text)
    if count > _MOST_JOINTS:
        raise argparse.ArgumentTypeError(f"{text} is more joints than a skeleton can have")
    return count


def _limit(text: str) -> JointLimit:
    joint, _, angles = text.rpartition("=")
    axes = [axis.split(":", 1) for axis in angles.split(",")]
    if not joint or len(axes) != len("xyz"):
        raise argparse.ArgumentTypeError(f'"{text}" is not a limit such as shin.L=0:2.5,0,0')
    ends = [(arguments.angle(axis[0]), arguments.angle(axis[-1])) for axis in axes]
    return JointLimit(joint, [low for low, _ in ends], [high for _, high in ends])
