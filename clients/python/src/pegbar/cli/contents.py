"""The commands for whole data-blocks: demo, ls, show and rename."""

from __future__ import annotations

from argparse import Namespace

from pegbar import _enums
from pegbar.cli import describe, output, when
from pegbar.cli.arguments import Commands
from pegbar.cli.lookup import find_subject
from pegbar.client import Client
from pegbar.reader import Reader


def register(commands: Commands) -> None:
    """Adds the commands."""
    commands.add("demo", _demo, "create a humanoid, four clips for it, and a ball", "pegbar demo")

    parser = commands.add("ls", _list, "list data-blocks", "pegbar ls --type animation")
    parser.add_argument("--type", choices=_enums.DATA_BLOCK_TYPE.choices, help="only this type")
    parser.add_argument("--all-libraries", action="store_true", help="not only the working one")
    parser.add_revision()

    examples = "pegbar show walk --channels\npegbar show skeleton/humanoid --joints"
    parser = commands.add("show", _show, "describe a data-block", examples)
    parser.add_address()
    parser.add_argument("--channels", action="store_true", help="list every channel")
    parser.add_argument(
        "--joints", action="store_true", help="list the joints that it has or poses"
    )
    when.add_arguments(parser, pin=False)
    parser.add_revision()

    parser = commands.add("rename", _rename, "rename a data-block", "pegbar rename walk stroll")
    parser.add_address()
    parser.add_argument("name", metavar="NEW")


def _demo(client: Client, args: Namespace) -> None:
    from pegbar.demo import create_demo  # noqa: PLC0415 - other commands work without NumPy

    demo = create_demo(client)
    animations = [{"id": block.id, "name": block.name} for block in demo.animations]
    value = {"created": demo.created, "revision": demo.revision, "animations": animations}
    names = ", ".join(block.name for block in demo.animations)
    if demo.created:
        output.report(args, value, f"Created the demo: {names} (revision {demo.revision}).")
    else:
        output.report(args, value, "The demo is already in the library, so nothing was changed.")


def _list(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    blocks = list(client.at(revision).list_data_blocks(args.type, all_libraries=args.all_libraries))
    if args.json:
        print(
            output.to_json({"revision": revision, "data_blocks": [*map(describe.fields, blocks)]})
        )
    elif blocks:
        describe.print_data_blocks(client, blocks)
    else:
        output.say(f"Nothing here. {_where_else(client.at(revision), client.library, args)}")


def _where_else(reader: Reader, working: str, args: Namespace) -> str:
    libraries = () if args.all_libraries else reader.list_libraries()
    others = [each.name for each in libraries if each.name != working and not each.absent]
    if others:
        return f"Other libraries, for --library or --all-libraries: {output.some(others, 12)}."
    return "Try `pegbar import FILE` or `pegbar demo`."


def _show(client: Client, args: Namespace) -> None:
    reader = client.at(args.revision).snapshot()
    block = reader.get_data_block(args.address)
    if when.is_given(args):
        reader = when.reader(reader, args, block)
        block = reader.get_data_block(block.id)
    details = describe.gather(reader, block, with_joints=args.joints)
    if args.json:
        print(output.to_json(describe.details_json(details, with_channels=args.channels)))
    else:
        describe.print_details(details, with_channels=args.channels)


def _rename(client: Client, args: Namespace) -> None:
    client, block = find_subject(client, args, args.address)
    what = f'the {block.type} "{block.name}" to "{args.name}"'
    with client.edit(f"Rename {what}") as edit:
        edit.update_data_block(block.id, name=args.name)
    output.report_commit(args, edit.result, f"Renamed {what}", id=block.id)
