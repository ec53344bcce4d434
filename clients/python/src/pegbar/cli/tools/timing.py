"""The tools that change timing and spacing."""

from __future__ import annotations

from argparse import Namespace

from pegbar import _enums
from pegbar.cli import arguments, output, pose_change
from pegbar.cli.arguments import Commands
from pegbar.cli.tools import common
from pegbar.client import Client
from pegbar.edit import Edit
from pegbar.errors import InvalidValueError


def register(commands: Commands) -> None:
    """Adds the commands."""
    _add_proportional(commands)
    _add_retime(commands)
    _add_resample(commands)
    _add_breakdown(commands)
    _add_ease(commands)
    _add_overlap(commands)
    _add_squash(commands)


def _add_proportional(commands: Commands) -> None:
    examples = """
        pegbar tool proportional jump --frame 30 --joint hips --move 0,10cm,0 --falloff 8
        pegbar tool proportional ball --frame 28 --add 'location[1]' 0.2
    """
    summary = "make a change on one frame, and less of it on those around"
    parser = common.add_tool(commands, "proportional", _proportional, summary, examples)
    add = parser.add_argument
    add("--frame", type=float, required=True, metavar="F")
    meaning = "to move, turn or scale; repeatable; default: the slot itself"
    add("--joint", action="append", default=[], help=meaning)
    pose_change.add_arguments(parser)
    common.add_falloff(parser)
    common.add_scope(parser)


def _proportional(client: Client, edit: Edit, args: Namespace) -> str:
    transforms = pose_change.transforms(client, args, args.joint)
    if not transforms and (args.joint or args.in_world or not args.add):
        raise InvalidValueError("nothing to change; give --move, --turn or --scale, or only --add")
    if transforms and args.chosen_joints and not args.joint:
        raise InvalidValueError("--joints only narrows the channels; say what changes with --joint")
    edit.edit_proportionally(
        args.animation,
        args.frame,
        transforms,
        offsets=pose_change.offsets(args),
        falloff=common.falloff(args),
        **common.scope(args),
    )
    return f'Edit "{args.animation}" around frame {output.number(args.frame)}'


def _add_retime(commands: Commands) -> None:
    examples = """
        pegbar tool retime walk --factor 1.25 --to stroll
        pegbar tool retime jump --pair 20:16 --pair 40:42 --smooth
    """
    parser = common.add_tool(commands, "retime", _retime, "change when things happen", examples)
    add = parser.add_argument
    add("--factor", type=float, metavar="N", help="make the range this many times as long")
    meaning = "a frame, and the one that it is to become; repeatable"
    add("--pair", type=arguments.span, action="append", default=[], metavar="OLD:NEW", help=meaning)
    add("--smooth", action="store_true", help="change speed smoothly through the pairs")
    common.add_scope(parser)


def _retime(_: Client, edit: Edit, args: Namespace) -> str:
    pairs = dict(args.pair)
    if len(pairs) < len(args.pair):
        raise InvalidValueError("two pairs move the same frame")
    edit.retime(args.animation, args.factor, pairs=pairs, smooth=args.smooth, **common.scope(args))
    return f'Retime "{args.animation}"'


def _add_resample(commands: Commands) -> None:
    examples = """
        pegbar tool resample walk --step 2 --stepped
        pegbar tool resample walk --rate 30 --to walk30
    """
    parser = common.add_tool(commands, "resample", _resample, "write evenly spaced keys", examples)
    add = parser.add_argument
    add("--step", type=float, default=1, metavar="FRAMES", help="between keys, at the new rate")
    add("--rate", metavar="R", help="frames a second, such as 24 or 30000/1001; needs --to")
    add("--stepped", action="store_true", help="hold each key until the next")
    common.add_scope(parser)


def _resample(_: Client, edit: Edit, args: Namespace) -> str:
    edit.resample(
        args.animation, step=args.step, rate=args.rate, stepped=args.stepped, **common.scope(args)
    )
    return f'Resample "{args.animation}"'


def _add_breakdown(commands: Commands) -> None:
    summary = "key a pose between the previous key and the next"
    example = "pegbar tool breakdown ball 'location[1]' --frame 8 --favor 0.2 --overwrite"
    parser = common.add_tool(commands, "breakdown", _breakdown, summary, example)
    add = parser.add_argument
    add("--frame", type=float, required=True, metavar="F")
    meaning = "0 is the previous pose and 1 the next; default: 0.5"
    add("--favor", type=float, default=0.5, metavar="N", help=meaning)
    meaning = "the frame of that pose; default: the nearest key"
    add("--previous", type=float, metavar="F", help=meaning)
    add("--next", type=float, metavar="F", help=meaning)
    common.add_scope(parser)


def _breakdown(_: Client, edit: Edit, args: Namespace) -> str:
    edit.breakdown(
        args.animation,
        args.frame,
        args.favor,
        previous_frame=args.previous,
        next_frame=args.next,
        **common.scope(args),
    )
    return f'Breakdown in "{args.animation}" at frame {output.number(args.frame)}'


def _add_ease(commands: Commands) -> None:
    summary = "start and end a range slowly, on the same path"
    example = "pegbar tool ease wave --range 0:24 --ease-end 0"
    parser = common.add_tool(commands, "ease", _ease, summary, example)
    for end in ("--ease-start", "--ease-end"):
        meaning = "from 0, at the old speed, to 1, standing still; default: 1"
        parser.add_argument(end, type=float, default=1, metavar="N", help=meaning)
    common.add_scope(parser)


def _ease(_: Client, edit: Edit, args: Namespace) -> str:
    edit.ease_motion(
        args.animation, ease_start=args.ease_start, ease_end=args.ease_end, **common.scope(args)
    )
    return f'Ease "{args.animation}"'


def _add_overlap(commands: Commands) -> None:
    summary = "delay each joint of a chain more than its parent"
    example = "pegbar tool overlap wave --joint upper_arm.R --delay 1.5"
    parser = common.add_tool(commands, "overlap", _overlap, summary, example)
    parser.add_argument("--joint", required=True, help="the first, which is not delayed")
    parser.add_argument("--end-joint", default="", help="default: all that hang from the first")
    parser.add_argument("--delay", type=float, default=1, metavar="FRAMES", help="at each joint")
    common.add_scope(parser)


def _overlap(_: Client, edit: Edit, args: Namespace) -> str:
    edit.overlap(
        args.animation, args.joint, end_joint=args.end_joint, delay=args.delay, **common.scope(args)
    )
    return f'Overlap in "{args.animation}"'


def _add_squash(commands: Commands) -> None:
    summary = "stretch a transform at speed and squash it at a stop, keeping its volume"
    example = "pegbar tool squash ball --amount 0.2"
    parser = common.add_tool(commands, "squash", _squash, summary, example)
    add = parser.add_argument
    add("--joint", default="", help="default: the main root joint, or else the slot itself")
    meaning = "its greatest length, less 1; default: 0.3"
    add("--amount", type=float, default=0.3, metavar="N", help=meaning)
    parser.add_choice("--axis", _enums.AXIS.choices, "its own, by default that of most motion")
    common.add_scope(parser)


def _squash(_: Client, edit: Edit, args: Namespace) -> str:
    edit.squash_and_stretch(
        args.animation, args.joint, amount=args.amount, axis=args.axis, **common.scope(args)
    )
    return f'Squash and stretch "{args.animation}"'
