"""The commands duplicate, append, override and make-local."""

from __future__ import annotations

from argparse import Namespace

from pegbar.cli import lookup, output, when
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.edit import Edit

_COPIES = {
    "duplicate": (Edit.duplicate, "copy a data-block; the copy uses what the source uses"),
    "append": (Edit.append, "copy a data-block, and all that it uses from other libraries"),
    "override": (Edit.create_override, "follow a data-block, with local changes on top"),
}


def register(commands: Commands) -> None:
    """Adds the commands."""
    for name, (_, summary) in _COPIES.items():
        parser = commands.add(name, _copy, summary, f"pegbar {name} heroes/walk --name limp")
        parser.add_address()
        parser.add_argument("--name", default="", metavar="NEW", help="default: the source's")
        when.add_arguments(parser, pin=name == "override")
        parser.set_defaults(verb=name)

    summary = "copy a linked data-block, and point its local users at the copy"
    parser = commands.add("make-local", _make_local, summary, "pegbar make-local heroes/walk")
    parser.add_address()
    parser.add_argument("--user", metavar="USER", help="only in this data-block")
    parser.add_argument("--with-dependencies", action="store_true", help="as `append` does")


def _copy(client: Client, args: Namespace) -> None:
    block = client.get_data_block(args.address)
    make, _ = _COPIES[args.verb]
    with client.edit(f"{args.verb.capitalize()} {lookup.phrase(block)}") as edit:
        created = make(edit, when.reference(client, args, block), args.name)
    copy = client.at(edit.result.revision).get_data_block(created)
    more = max(edit.result.results[0].id_count - 1, 0)
    done = f"Created {lookup.phrase(copy)} from {lookup.full_address(block)}"
    done += f", with {output.count(more, 'data-block')} that it uses" if more else ""
    ids = edit.result.results[0].ids or [created]
    output.report_commit(args, edit.result, done, id=created, name=copy.name, ids=ids)


def _make_local(client: Client, args: Namespace) -> None:
    user = ""
    if args.user is not None:
        client, holder = lookup.find_subject(client, args, args.user)
        user = holder.id
    block = client.get_data_block(args.address)
    with client.edit(f"Make {lookup.phrase(block)} local") as edit:
        edit.make_local(block.id, user=user, with_dependencies=args.with_dependencies)
    done = f"Made {lookup.phrase(block)} local"
    output.report_ids(args, edit.result, done, id=edit.result.results[0].id)
