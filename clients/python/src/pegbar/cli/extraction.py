"""The options for taking a part of an Animation as a new one."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from pegbar.cli import arguments, filing, selection
from pegbar.cli.arguments import Parser
from pegbar.records import Info


def add_arguments(parser: Parser) -> None:
    """Takes the frames and channels, and how the new Animation is filed."""
    frames = parser.add_mutually_exclusive_group()
    frames.add_argument("--frame", type=float, metavar="F", help="one frame, as a pose")
    frames.add_argument(
        "--range", type=arguments.span, metavar="START:END", help="default: the key range"
    )
    frames.add_argument("--named-range", metavar="NAME", help="one of the Animation's")
    parser.add_argument("--start", type=float, metavar="F", help="where it begins; default: 0")
    parser.add_argument("--step", type=float, metavar="S", help="frames between keys; default: 1")
    parser.add_argument("--tolerance", type=float, metavar="T", help="default: 0.001")
    selection.add_arguments(parser, layer=False, joints=True)
    filing.add_arguments(parser)


def settings(args: Namespace) -> dict[str, Any]:
    """The arguments for `extract_clip` that were given."""
    channels, info = selection.selector(args), filing.given(args)
    given = {
        "range": args.range or args.frame,
        "named_range": args.named_range,
        "start": args.start,
        "step": args.step,
        "tolerance": args.tolerance,
        "channels": channels if any(vars(channels).values()) else None,
        "info": Info(**info) if info else None,
    }
    return {name: value for name, value in given.items() if value is not None}
