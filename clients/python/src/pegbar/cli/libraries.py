"""The library commands, and mv."""

from __future__ import annotations

from argparse import Namespace

from pegbar.cli import lookup, output
from pegbar.cli.arguments import Commands, Parser, Run
from pegbar.client import Client


def register(commands: Commands) -> None:
    """Adds the commands."""
    group = commands.group("library", "list, add, detach and attach libraries")

    def add(name: str, run: Run, summary: str, options: str = "") -> Parser:
        parser = group.add(name, run, summary, f"pegbar library {name} heroes {options}")
        parser.add_argument("name", metavar="LIBRARY")
        return parser

    group.add("ls", _list, "list libraries", "pegbar library ls").add_revision()
    example = "--description 'Approved clips'"
    add("add", _add, "add one", example).add_argument("--description", default="", metavar="TEXT")
    add("set", _set, "change one", example).add_argument(
        "--description", required=True, metavar="TEXT"
    )
    add("rm", _remove, "delete one that is empty")
    add("detach", _detach, "put its data-blocks away; links to them become placeholders")
    add("attach", _attach, "bring it back, and heal the links to it")

    examples = """
        pegbar mv walk run --to-library heroes --with-dependencies
        pegbar mv heroes/walk --to-library main
    """
    summary = "move data-blocks to another library, with their ids, versions and users"
    parser = commands.add("mv", _move, summary, examples)
    parser.add_argument("addresses", nargs="+", metavar="NAME")
    parser.add_argument("--to-library", required=True, metavar="LIBRARY")
    parser.add_argument(
        "--with-dependencies", action="store_true", help="also what they use from their library"
    )


def _list(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    libraries = list(client.at(revision).list_libraries())
    if args.json:
        print(output.to_json({"revision": revision, "libraries": libraries}))
        return
    rows = [
        (
            each.name,
            "absent" if each.absent else "working" if each.name == client.library else "-",
            each.description,
        )
        for each in libraries
    ]
    output.table(("LIBRARY", "STATE", "DESCRIPTION"), rows)


def _add(client: Client, args: Namespace) -> None:
    with client.edit(f'Create the library "{args.name}"') as edit:
        edit.create_library(args.name, description=args.description)
    output.report_commit(args, edit.result, f'Created the library "{args.name}"')


def _set(client: Client, args: Namespace) -> None:
    with client.edit(f'Change the library "{args.name}"') as edit:
        edit.update_library(args.name, description=args.description)
    output.report_commit(args, edit.result, f'Changed the library "{args.name}"')


def _remove(client: Client, args: Namespace) -> None:
    with client.edit(f'Delete the library "{args.name}"') as edit:
        edit.delete_library(args.name)
    output.report_commit(args, edit.result, f'Deleted the library "{args.name}"')


def _detach(client: Client, args: Namespace) -> None:
    with client.edit(f'Detach the library "{args.name}"') as edit:
        edit.detach_library(args.name)
    output.report_commit(args, edit.result, f'Detached the library "{args.name}"')


def _attach(client: Client, args: Namespace) -> None:
    with client.edit(f'Attach the library "{args.name}"') as edit:
        edit.attach_library(args.name)
    output.report_commit(args, edit.result, f'Attached the library "{args.name}"')


def _move(client: Client, args: Namespace) -> None:
    blocks = [client.get_data_block(address) for address in args.addresses]
    client = lookup.client_for(client, args, args.addresses[0], blocks[0])
    where = f'to the library "{args.to_library}"'
    what = lookup.phrase_for_all(blocks)
    with client.edit(f"Move {what} {where}") as edit:
        edit.move_data_blocks(
            [block.id for block in blocks],
            args.to_library,
            with_dependencies=args.with_dependencies,
        )
    output.report_ids(args, edit.result, f"Moved {output.changed(edit.result)} {where}")
