"""The tools that change timing and spacing."""

from __future__ import annotations

from argparse import Namespace

from pegbar.cli.arguments import Commands
from pegbar.cli.tools import common
from pegbar.client import Client
from pegbar.edit import Edit


def register(commands: Commands) -> None:
    """Adds the commands."""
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
