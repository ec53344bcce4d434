"""The options that say which state of a data-block is meant."""

from __future__ import annotations

from argparse import Namespace

from pegbar import _versions
from pegbar.cli.arguments import Options, Parser
from pegbar.client import Client
from pegbar.library import Version
from pegbar.reader import Reader
from pegbar.records import DataBlock, Reference


def add_arguments(parser: Parser, *, pin: bool = True) -> Options:
    """Takes at most one. A command that only reads or copies has no use for `pin`."""
    group = parser.add_mutually_exclusive_group()
    if pin:
        meaning = "keep it as it is now, whatever is done to it later"
        group.add_argument("--pin", action="store_const", const=True, help=meaning)
    add_version(group)
    add_latest(group)
    parser.set_defaults(pin=None)
    return group


def add_version(group: Options) -> None:
    """Takes a version to pin or read."""
    group.add_argument("--version", metavar="V", help="the version with this number or name")


def add_latest(group: Options) -> None:
    """Takes which versions to follow."""
    for option, latest, meaning in (
        ("--latest", "published", "the newest version that is not retired"),
        ("--latest-approved", "approved", "the newest approved version"),
    ):
        group.add_argument(option, dest="latest", action="store_const", const=latest, help=meaning)


def is_given(args: Namespace) -> bool:
    """Whether any of the options is."""
    return any(value is not None for value in (args.pin, args.version, args.latest))


def reference(client: Client, args: Namespace, block: DataBlock) -> Reference:
    """A reference to `block`, as the options have it."""
    if args.version is not None:
        return Reference(block.id, version=find_version(client, block, args.version).number)
    return Reference(block.id, client.revision() if args.pin else None, latest=args.latest)


def reader(base: Reader, args: Namespace, block: DataBlock) -> Reader:
    """What reads `block` as the options have it."""
    if args.version is not None:
        number = find_version(base, block, args.version).number
        return base.within(Reference(block.id, version=number))
    return base.within(Reference(block.id, latest=args.latest)) if args.latest else base


def find_version(reader: Reader, block: DataBlock, word: str | None) -> Version:
    """Digits are a number if there is such a version, and otherwise a name. None is the newest."""
    versions = list(reader.list_versions(block.id))
    by_number = [each for each in versions if str(each.number) == word]
    return by_number[0] if by_number else _versions.choose(versions, word, block.name)
