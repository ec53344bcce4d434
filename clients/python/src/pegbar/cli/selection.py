"""A selector on the command line: its arguments, and the same words for printing it."""

from __future__ import annotations

import shlex
from argparse import Namespace
from collections.abc import Mapping

from pegbar.cli import arguments
from pegbar.cli.arguments import Parser
from pegbar.paths import joint_path
from pegbar.selector import Selector


def add_arguments(
    parser: Parser, *, layer: bool = True, sets: bool = True, joints: bool = False
) -> None:
    """Takes a selector. A mask has no use for `layer`, and a channel set for either."""
    group = parser.add_argument_group(
        "channels", "Those that any path or repeatable option takes in, or all if there is none."
    )
    group.add_argument("paths", nargs="*", default=[], metavar="PATH", help="with all beneath it")
    lists = [
        ("subtree", "JOINT", "this joint and all that hang from it"),
        ("pattern", "TEXT", "whole paths, where * is any text and ? any character"),
    ]
    if sets:
        lists.append(("set", "NAME", "a channel set"))
    for name, metavar, meaning in lists:
        group.add_argument(
            f"--{name}",
            dest=f"{name}s",
            action="append",
            default=[],
            metavar=metavar,
            help=f"{meaning}; repeatable",
        )
    if joints:
        group.add_argument(
            "--joints",
            dest="chosen_joints",
            type=arguments.names,
            metavar="LIST",
            help="these joints alone",
        )
    if layer:
        group.add_argument("--layer", dest="in_layer", metavar="NAME", help="only in this layer")
        group.add_argument("--strip", default="", help="only in this strip")
    group.add_argument("--slot", default="", help="only in this slot")
    parser.set_defaults(in_layer="", strip="", sets=[], chosen_joints=[])


def selector(args: Namespace) -> Selector:
    """What `add_arguments` took."""
    return Selector(
        [*args.paths, *map(joint_path, args.chosen_joints)],
        subtrees=args.subtrees,
        patterns=args.patterns,
        sets=args.sets,
        layer=args.in_layer,
        strip=args.strip,
        slot=args.slot,
    )


def text(chosen: Selector, names: Mapping[str, str]) -> str:
    """The arguments for a stored selector. `names` has those of slots and sets, by id."""
    words = list(chosen.paths)
    for option, values in (
        ("--subtree", chosen.subtrees),
        ("--pattern", chosen.patterns),
        ("--set", [names[each] for each in chosen.sets]),
        ("--slot", [names[chosen.slot]] if chosen.slot else []),
    ):
        words += [word for value in values for word in (option, value)]
    return shlex.join(words) or "all"
