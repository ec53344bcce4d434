"""The options for one change to a pose, which `key adjust` and `tool proportional` share."""

from __future__ import annotations

from argparse import ArgumentTypeError, Namespace
from collections.abc import Sequence

from pegbar.cli import arguments, lengths
from pegbar.cli.arguments import Parser
from pegbar.errors import InvalidValueError
from pegbar.poses import TransformChange
from pegbar.reader import Reader


def add_arguments(parser: Parser) -> None:
    """Takes a move, a turn, a scale, and numbers to add to properties."""
    add = parser.add_argument
    meaning = "lengths to add to the location, as in 0,2cm,0"
    add("--move", type=_move, metavar="X,Y,Z", help=meaning)
    meaning = "angles about X, then Y, then Z, as in 0,0.5,30deg; or a quaternion as w,x,y,z"
    add("--turn", type=arguments.rotation, default=(), metavar="LIST", help=meaning)
    add("--scale", type=arguments.vector(3), default=(), metavar="X,Y,Z", help="factors")
    add("--in-world", action="store_true", help="move and turn along the world's axes")
    meaning = "numbers to add to a property; repeatable"
    add("--add", nargs=2, action="append", default=[], metavar=("PATH", "LIST"), help=meaning)


def transforms(
    reader: Reader, args: Namespace, joints: Sequence[str] | None
) -> list[TransformChange]:
    """One for each joint, or else for the slot itself. Empty without a move, turn or scale."""
    if not (args.move or args.turn or args.scale):
        return []
    change = (lengths.point(reader, args, args.move), args.turn, args.scale, args.in_world)
    return [TransformChange(joint, *change) for joint in joints or [""]]


def offsets(args: Namespace) -> dict[str, list[float]]:
    """What --add took, by path."""
    return {path: _offset(path, text) for path, text in args.add}


def _move(text: str) -> list[lengths.Length]:
    if text.count(",") != len("xyz") - 1:
        raise ArgumentTypeError(f'"{text}" is not 3 numbers or lengths, such as 0,2cm,0')
    return lengths.several(text)


def _offset(path: str, text: str) -> list[float]:
    try:
        return arguments.numbers_or_angles(text)
    except ArgumentTypeError:
        raise InvalidValueError(
            f'"{text.strip()}" is not a list of numbers to add to {path}'
        ) from None
