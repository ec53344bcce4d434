"""The options of the command search that ask about motion."""

from __future__ import annotations

import math
from argparse import Namespace
from typing import Any

from pegbar.cli import arguments, measures, output, strip_options
from pegbar.cli.arguments import Parser
from pegbar.client import Client
from pegbar.errors import InvalidValueError
from pegbar.motion_search import MotionResult, MotionResults

_LIMITS = {
    "min_speed": ("M/S", "over the floor, in metres a second"),
    "max_speed": ("M/S", None),
    "min_turning": ("ANGLE/S", "to either side, in radians a second or such as 30deg"),
    "max_turning": ("ANGLE/S", None),
    "min_loop_quality": ("Q", "from 0 to 1, which is a seam that does not show"),
}


def add_arguments(parser: Parser) -> None:
    """Takes the conditions on motion."""
    group = parser.add_argument_group("motion", "Any of these measures the Animations found.")
    group.add_argument("--motion", action="store_true", help="show how each moves")
    for name, (metavar, meaning) in _LIMITS.items():
        parse = arguments.angle if name.endswith("turning") else float
        group.add_argument(f"--{name.replace('_', '-')}", type=parse, metavar=metavar, help=meaning)
    group.add_argument(
        "--like",
        type=strip_options.parse_reference_pose,
        metavar="A:FRAME",
        help="first those that come nearest to this pose",
    )
    group.add_argument(
        "--subtree",
        action="append",
        default=[],
        metavar="JOINT",
        help="of that pose, only this joint and all that hang from it; repeatable",
    )


def is_asked(args: Namespace) -> bool:
    """Whether any condition on motion was given."""
    has_limit = any(getattr(args, name) is not None for name in _LIMITS)
    return bool(args.motion or args.like or args.subtree or has_limit)


def find(client: Client, args: Namespace, conditions: dict[str, Any]) -> MotionResults:
    """Searches among what `conditions` find, which are as for `Reader.search`."""
    if args.order or args.descending or args.facets or args.facet_size:
        raise InvalidValueError(
            "a search by motion has no facets, and sorts by name or by --like alone"
        )
    if conditions.pop("types") not in ([], ["animation"]):
        raise InvalidValueError("a search by motion finds only Animations, and takes no --type")
    limits = {name: getattr(args, name) for name in _LIMITS}
    return client.search_motion(like=args.like, subtrees=args.subtree, **limits, **conditions)


def print_results(results: tuple[MotionResult, ...]) -> None:
    """Prints a line for each. There is at least one."""
    nearest = () if results[0].distance is None else ("FRAME", "DISTANCE")
    headings = ("NAME", "LIBRARY", "LENGTH", "SPEED", "TURNING", "LOOP", *nearest)
    output.table(headings, map(_row, results))


def _row(result: MotionResult) -> list[str]:
    found = result.animation
    row = [
        found.data_block.name,
        found.data_block.library,
        f"{output.number(round(found.seconds, 2))} s",
        f"{result.speed:.2f} m/s",
        f"{round(math.degrees(result.turning))}°/s",
        f"{result.loop_quality:.2f}",
    ]
    if result.frame is not None and result.distance is not None:
        row += [output.number(result.frame), measures.distance(round(result.distance, 4), 1)]
    return row
