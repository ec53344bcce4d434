"""What a command evaluates: the subject, its state, and the layers that play."""

from __future__ import annotations

from argparse import Namespace

from pegbar.cli import arguments, when
from pegbar.cli.arguments import Parser
from pegbar.client import Client
from pegbar.reader import Reader


def add_arguments(parser: Parser) -> None:
    """Takes all three."""
    parser.add_argument("subject", metavar="A", help="an Animation, Object, Collection or Scene")
    add_view(parser, "for this command alone")
    when.add_arguments(parser, pin=False)
    parser.add_revision()


def add_view(parser: Parser, where: str, prefix: str = "") -> None:
    """Takes layers to solo and to mute."""
    for option, meaning in (("solo", "play only"), ("mute", "leave out")):
        parser.add_argument(
            f"--{prefix}{option}",
            type=arguments.names,
            action="extend",
            default=[],
            metavar="LIST",
            help=f"{meaning} these layers, {where}",
        )


def add_subtrees(parser: Parser) -> None:
    """Takes parts of the subject."""
    parser.add_argument(
        "--subtree",
        dest="subtrees",
        action="append",
        default=[],
        metavar="NAME",
        help="a joint, Object or Collection, with all that hangs from it; repeatable",
    )


def find(client: Client, args: Namespace) -> tuple[Reader, str]:
    """What reads the subject as the options have it, and its address there."""
    reader = client.at(args.revision)
    if not when.is_given(args):
        return reader, args.subject
    block = reader.get_data_block(args.subject)
    return when.reader(reader, args, block), block.id
