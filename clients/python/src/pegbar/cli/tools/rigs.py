"""The tools that bake, match and switch rigs."""

from __future__ import annotations

import argparse
from argparse import Namespace

from pegbar.cli import arguments, output
from pegbar.cli.arguments import Commands
from pegbar.cli.tools import common
from pegbar.client import Client
from pegbar.edit import Edit
from pegbar.errors import InvalidValueError
from pegbar.paths import custom_path


def register(commands: Commands) -> None:
    """Adds the commands."""
    summary = "write what the rig makes of the pose as plain keys"
    examples = "pegbar tool bake-rig shot --to shot-baked"
    bake = common.add_tool(commands, "bake-rig", _bake, summary, examples)

    summary = "key a rig's controls so that it gives a clip's poses"
    examples = """
        pegbar tool match-rig walk --rig limbs
        pegbar tool match-rig shot --clip walk
    """
    match = common.add_tool(commands, "match-rig", _match, summary, examples)
    match.add_argument("--rig", metavar="NAME", help="default: the active one")
    match.add_argument("--clip", metavar="B", help="default: what A's own layers give")

    summary = "change the rig or a space from a frame on, and keep the pose"
    examples = """
        pegbar tool switch-rig shot --frame 20 --control arm.L.space 1
        pegbar tool switch-rig shot --frame 30 --rig ''
    """
    switch = common.add_tool(commands, "switch-rig", _switch, summary, examples)
    switch.add_argument("--frame", type=float, required=True, metavar="F")
    switch.add_argument("--rig", metavar="NAME", help='the one to make active, or "" for none')
    switch.add_argument(
        "--control",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "LIST"),
        help="a control's new value; repeatable",
    )

    for parser in (bake, match, switch):
        meaning = "the Object, Collection or Scene whose rig is meant; default: the slot's"
        parser.add_argument("--player", default="", metavar="NAME", help=meaning)
        common.add_scope(parser)


def _bake(_: Client, edit: Edit, args: Namespace) -> str:
    edit.bake_rig(args.animation, player=args.player, **common.scope(args))
    return f'Bake the rig of "{args.animation}"'


def _match(_: Client, edit: Edit, args: Namespace) -> str:
    edit.match_rig(
        args.animation, args.rig, clip=args.clip, player=args.player, **common.scope(args)
    )
    return f'Match the rig of "{args.animation}"'


def _switch(_: Client, edit: Edit, args: Namespace) -> str:
    try:
        values = {custom_path(name): arguments.numbers(text) for name, text in args.control}
    except argparse.ArgumentTypeError as error:
        raise InvalidValueError(str(error)) from None
    edit.switch_rig(
        args.animation,
        args.frame,
        args.rig,
        values=values,
        player=args.player,
        **common.scope(args),
    )
    return f'Switch the rig of "{args.animation}" at frame {output.number(args.frame)}'
