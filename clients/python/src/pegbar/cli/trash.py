"""The commands rm, trash, restore and purge."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Sequence

from pegbar.cli import lookup, output
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.errors import CancelledError, InvalidValueError
from pegbar.library import DataBlockName
from pegbar.records import DataBlock


def register(commands: Commands) -> None:
    """Adds the commands."""
    examples = """
        pegbar rm walk
        pegbar rm walk --remap-to stroll
        pegbar rm skeleton/humanoid --unlink
    """
    parser = commands.add("rm", _remove, "move data-blocks to the trash", examples)
    parser.add_argument("addresses", nargs="+", metavar="NAME", help="an id, name or address")
    users = parser.add_mutually_exclusive_group()
    users.add_argument("--remap-to", metavar="OTHER", help="its users use this one instead")
    users.add_argument("--unlink", action="store_true", help="its users do without")

    group = commands.group("trash", "list deleted data-blocks, or empty the trash")
    parser = group.add("ls", _list, "list deleted data-blocks", "pegbar trash ls")
    parser.add_argument("--all-libraries", action="store_true", help="not only the working one's")
    summary = "take data-blocks out of the trash, after which `restore` cannot bring them back"
    parser = group.add("empty", _empty, summary, "pegbar trash empty\npegbar trash empty walk")
    parser.add_argument(
        "addresses", nargs="*", default=[], metavar="NAME", help="default: all of the library's"
    )

    summary = "bring data-blocks back from the trash, with what they use"
    parser = commands.add("restore", _restore, summary, "pegbar restore walk")
    parser.add_argument("addresses", nargs="+", metavar="NAME", help="an id, name or address")

    summary = "move to the trash what no Scene, fake user, version or other library uses"
    parser = commands.add("purge", _purge, summary, "pegbar purge --dry-run\npegbar purge --yes")
    parser.add_argument("--all-libraries", action="store_true", help="not only the working one")
    answers = parser.add_mutually_exclusive_group()
    answers.add_argument("--dry-run", action="store_true", help="only list what would go")
    answers.add_argument("--yes", action="store_true", help="do not ask first")


def _find_to_remove(client: Client, address: str) -> DataBlock:
    block = client.get_data_block(address)
    # An import gives its Animation and Skeleton one name. Repeating `rm` must not take both.
    spelled = {
        block.name: "skeleton/",
        f"{block.library}/{block.name}": f"{block.library}/skeleton/",
    }
    if block.type == "skeleton" and address in spelled:
        raise InvalidValueError(
            f'there is no animation "{address}"; to delete the skeleton of that name, '
            f'write "{spelled[address]}{block.name}"'
        )
    return block


def _remove(client: Client, args: Namespace) -> None:
    found = [_find_to_remove(client, address) for address in args.addresses]
    blocks = {block.id: block for block in found}
    first = found[0]
    client = lookup.client_for(client, args, args.addresses[0], first)
    other = None if args.remap_to is None else client.get_data_block(args.remap_to, first.type).id
    what = lookup.phrase_for_all([*blocks.values()])
    with client.edit(f"Delete {what}") as edit:
        for id in blocks:
            edit.delete_data_block(id, remap_to=other, unlink=args.unlink)
    output.report_commit(args, edit.result, f"Deleted {what}", id=first.id, ids=[*blocks])


def _find_deleted(
    client: Client, args: Namespace, addresses: Sequence[str]
) -> tuple[Client, list[str]]:
    """As `lookup.find_subject`, in the trash. What is no Animation is left to the server."""
    deleted = [item.data_block for item in client.list_trash(all_libraries=True)]
    for block in deleted:
        client = lookup.client_for(client, args, addresses[0], block)

    def prefer_animation(address: str) -> str:
        for block in deleted:
            if block.type == "animation" and address == f"{block.library}/{block.name}":
                return block.address
        namesakes = [block for block in deleted if block.name == address]
        nearest = [block for block in namesakes if block.library == client.library] or namesakes
        is_animation = any(block.type == "animation" for block in nearest)
        return f"animation/{address}" if is_animation else address

    return client, [*map(prefer_animation, addresses)]


def _list(client: Client, args: Namespace) -> None:
    revision = client.revision()
    items = list(client.at(revision).list_trash(all_libraries=args.all_libraries))
    if args.json:
        print(output.to_json({"revision": revision, "items": items}))
    elif items:
        rows = [
            (*_cells(item.data_block), output.time(item.delete_time), item.author) for item in items
        ]
        output.table(("LIBRARY", "TYPE", "NAME", "ID", "DELETED", "BY"), rows)
    else:
        output.say("The trash is empty.")


def _empty(client: Client, args: Namespace) -> None:
    client, addresses = (
        _find_deleted(client, args, args.addresses) if args.addresses else (client, None)
    )
    with client.edit("Empty the trash") as edit:
        edit.empty_trash(addresses)
    output.report_ids(args, edit.result, f"Took {output.changed(edit.result)} out of the trash")


def _restore(client: Client, args: Namespace) -> None:
    client, addresses = _find_deleted(client, args, args.addresses)
    what = f'"{args.addresses[0]}"' if len(addresses) == 1 else f"{len(addresses)} data-blocks"
    with client.edit(f"Restore {what}") as edit:
        edit.restore_data_blocks(addresses)
    output.report_ids(args, edit.result, f"Restored {output.changed(edit.result)}")


def _purge(client: Client, args: Namespace) -> None:
    revision = client.revision()
    orphans = list(client.at(revision).list_orphans(all_libraries=args.all_libraries))
    what = output.count(len(orphans), "orphan")
    if args.dry_run or not orphans:
        if orphans and not args.json:
            _print_orphans(orphans)
        value = {"orphans": orphans, "ids": [], "count": 0, "revision": revision, "warnings": []}
        sentence = (
            f"A purge would move {what} to the trash." if orphans else "There are no orphans."
        )
        output.report(args, value, sentence)
        return
    if not args.yes:
        _confirm(args, orphans, what)
    with client.edit(f"Purge {what}") as edit:
        # Only what was listed goes, whatever has become an orphan since.
        edit.purge_orphans([block.id for block in orphans], all_libraries=args.all_libraries)
    done = f"Moved {output.changed(edit.result)} to the trash"
    output.report_ids(args, edit.result, done, orphans=orphans)


def _confirm(args: Namespace, orphans: Sequence[DataBlockName], what: str) -> None:
    if args.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InvalidValueError(
            f"a purge would move {what} to the trash, including any shot that nothing plays; "
            "list them with --dry-run, and go ahead with --yes"
        )
    _print_orphans(orphans)
    print(f"Move {what} to the trash? [y/N] ", end="", flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CancelledError("nothing was purged")


def _print_orphans(orphans: Sequence[DataBlockName]) -> None:
    output.table(("LIBRARY", "TYPE", "NAME", "ID"), map(_cells, orphans))


def _cells(block: DataBlockName) -> tuple[str, ...]:
    return block.library, block.type, block.name, block.id
