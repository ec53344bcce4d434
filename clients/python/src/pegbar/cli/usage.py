"""The commands users and links, which say what uses what."""

from __future__ import annotations

from argparse import Namespace

from pegbar.cli import lookup, output
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.library import Link, User
from pegbar.reader import Reader


def register(commands: Commands) -> None:
    """Adds the commands."""
    examples = "pegbar users walk\npegbar users skeleton/humanoid --transitive"
    parser = commands.add("users", _users, "say where a data-block is used", examples)
    parser.add_address()
    parser.add_argument("--transitive", action="store_true", help="also the users of those")
    parser.add_revision()

    examples = "pegbar links shot --with-indirect\npegbar links --outdated --all-libraries"
    parser = commands.add("links", _links, "list links and pins", examples)
    whose = parser.add_mutually_exclusive_group()
    whose.add_argument("address", nargs="?", metavar="NAME", help="only this data-block's")
    whose.add_argument("--all-libraries", action="store_true", help="not only the working one's")
    for option, meaning in (
        ("--outdated", "only pins that `pegbar update-links` would move"),
        ("--missing", "only links to placeholders"),
        ("--with-indirect", "also the links of what is linked"),
        ("--approved-only", "only an approved version outdates a pin"),
    ):
        parser.add_argument(option, action="store_true", help=meaning)
    parser.add_revision()


def _users(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    block = reader.get_data_block(args.address)
    users = list(reader.list_users(block.id, transitive=args.transitive))
    if args.json:
        value = {"count": block.user_count, "users": users, "fake_user": block.fake_user}
        print(output.to_json({**value, "id": block.id, "revision": revision}))
        return
    fake = ", and a fake user" if block.fake_user else ""
    what = lookup.phrase(block).removeprefix("the")
    output.say(f"The{what} has {output.count(block.user_count, 'user')}{fake}.")
    rows = [(user.depth, *_place(reader, user), _when(user)) for user in users]
    skipped = 0 if args.transitive else 1
    headings = ("DEPTH", "USER", "TYPE", "WHERE", "WHEN")
    output.section(headings[skipped:], [row[skipped:] for row in rows])


def _when(user: User) -> str:
    """What lies beneath a pin or a version has no time of its own."""
    return "-" if user.kind in ("version", "beneath_pin") else lookup.spell_when(user.reference)


def _place(reader: Reader, user: User) -> tuple[str, ...]:
    parts = {
        "layer": user.layer_name,
        "strip": user.strip_name,
        "slot": user.slot_label,
        "path": user.path,
    }
    kind = f"version {user.version}" if user.kind == "version" else user.kind.replace("_", " ")
    where = ", ".join([kind, *(f"{noun} {name}" for noun, name in parts.items() if name)])
    return lookup.short_address(reader, user.data_block), user.data_block.type, where


def _links(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    links = list(
        reader.list_links(
            "" if args.address is None else reader.get_data_block(args.address).id,
            all_libraries=args.all_libraries,
            with_indirect=args.with_indirect,
            outdated=args.outdated,
            missing=args.missing,
            approved_only=args.approved_only,
        )
    )
    if args.json:
        print(output.to_json({"revision": revision, "count": len(links), "links": links}))
    elif links:
        rows = [
            (
                *_place(reader, link.user),
                link.target.address,
                lookup.spell_when(link.user.reference),
                _notes(link),
            )
            for link in links
        ]
        output.table(("USER", "TYPE", "WHERE", "TARGET", "WHEN", "NOTES"), rows)
    else:
        output.say("There are no such links.")


def _notes(link: Link) -> str:
    newer = f": version {link.newer_version} is newer" if link.newer_version else ""
    notes = {
        "missing": link.missing,
        f"plays version {link.version} ({link.status})": link.version,
        f"outdated{newer}": link.outdated,
        "indirect": link.indirect,
    }
    return ", ".join(note for note, holds in notes.items() if holds)
