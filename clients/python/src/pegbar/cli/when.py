"""The options that say which state of a data-block is meant."""

from __future__ import annotations

from argparse import Namespace

from pegbar import _versions
from pegbar.cli.arguments import Options, Parser, amount
from pegbar.cli.lookup import spell_when
from pegbar.client import Client
from pegbar.library import Version
from pegbar.reader import Reader
from pegbar.records import DataBlock, Reference

# The word of each option, what it means in a reference, and in words.
LATEST = (
    ("latest", "published", "the newest version that is not retired"),
    ("latest-approved", "approved", "the newest approved version"),
)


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


def add_version(group: Options, prefix: str = "") -> None:
    """Takes a version to pin or read."""
    meaning = "the version with this number or name"
    group.add_argument(f"--{prefix}version", metavar="V", help=meaning)


def add_latest(group: Options, prefix: str = "") -> None:
    """Takes which versions to follow."""
    for word, latest, meaning in LATEST:
        group.add_argument(
            f"--{prefix}{word}",
            dest=_dest(prefix, "latest"),
            action="store_const",
            const=latest,
            help=meaning,
        )


def add_state(parser: Parser, prefix: str = "") -> Options:
    """Takes at most one revision or version, for `state`. The options begin with `prefix`."""
    group = parser.add_mutually_exclusive_group()
    meaning = "as it was after this commit"
    group.add_argument(f"--{prefix}revision", type=amount, metavar="N", help=meaning)
    add_version(group, prefix)
    add_latest(group, prefix)
    return group


def is_given(args: Namespace) -> bool:
    """Whether a pin or a version was asked for."""
    return any(value is not None for value in (args.pin, args.version, args.latest))


def reference(client: Client, args: Namespace, block: DataBlock) -> Reference:
    """A reference to `block`, as the options have it."""
    if args.version is not None:
        return Reference(block.id, version=find_version(client, block, args.version).number)
    return Reference(block.id, client.revision() if args.pin else None, latest=args.latest)


def state(base: Reader, args: Namespace, address: str, prefix: str = "") -> Reference:
    """A reference to a data-block by its id, as the options of `add_state` have it."""
    block = base.get_data_block(address)
    revision, word, latest = (
        vars(args)[_dest(prefix, n)] for n in ("revision", "version", "latest")
    )
    version = None if word is None else find_version(base, block, word).number
    return Reference(block.id, revision, version, latest)


def spell(reference: Reference) -> str:
    """Such as "version 2"."""
    return spell_when(reference).removeprefix("pinned at ")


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


def _dest(prefix: str, name: str) -> str:
    return prefix.replace("-", "_") + name
