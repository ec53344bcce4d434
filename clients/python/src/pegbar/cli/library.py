"""The commands for whole data-blocks: import, demo, ls, show, rename and rm."""

from __future__ import annotations

from argparse import Namespace

from pegbar import _enums
from pegbar.cli import describe, output
from pegbar.cli.arguments import Commands
from pegbar.cli.lookup import find_data_block
from pegbar.client import Client
from pegbar.demo import create_demo
from pegbar.errors import InvalidValueError


def register(commands: Commands) -> None:
    """Adds the commands."""
    summary = "import BVH, glTF and GLB files, all or none"
    parser = commands.add("import", _import, summary, "pegbar import walk.bvh run.bvh fox.glb")
    parser.add_argument("files", nargs="+", metavar="FILE")

    commands.add("demo", _demo, "create a humanoid, four clips for it, and a ball", "pegbar demo")

    parser = commands.add("ls", _list, "list data-blocks", "pegbar ls --type animation")
    parser.add_argument("--type", choices=_enums.DATA_BLOCK_TYPE.choices, help="only this type")
    parser.add_revision()

    examples = "pegbar show walk --channels\npegbar show skeleton/humanoid --joints"
    parser = commands.add("show", _show, "describe a data-block", examples)
    parser.add_address()
    parser.add_argument("--channels", action="store_true", help="list every channel")
    parser.add_argument(
        "--joints", action="store_true", help="list the joints that it has or poses"
    )
    parser.add_revision()

    parser = commands.add("rename", _rename, "rename a data-block", "pegbar rename walk stroll")
    parser.add_address()
    parser.add_argument("name", metavar="NEW")

    summary = "delete a data-block that nothing uses"
    parser = commands.add("rm", _remove, summary, "pegbar rm walk\npegbar rm skeleton/humanoid")
    parser.add_address()


def _import(client: Client, args: Namespace) -> None:
    with output.progress_bar("Importing", "B") as progress:
        result = client.import_files(args.files, progress=progress)
    output.warn(result.warnings)
    if args.json:
        value = {
            "animations": [{"id": block.id, "name": block.name} for block in result.animations],
            "skeletons": [{"id": block.id, "name": block.name} for block in result.skeletons],
            "revision": result.revision,
            "warnings": result.warnings,
        }
        print(output.to_json(value))
    else:
        blocks = {block.id: block for block in (*result.animations, *result.skeletons)}
        describe.print_data_blocks(blocks.values())


def _demo(client: Client, args: Namespace) -> None:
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
    blocks = list(client.at(revision).list_data_blocks(args.type))
    if args.json:
        print(
            output.to_json({"revision": revision, "data_blocks": [*map(describe.fields, blocks)]})
        )
    elif blocks:
        describe.print_data_blocks(blocks)
    else:
        output.say("Nothing here. Try `pegbar import FILE` or `pegbar demo`.")


def _show(client: Client, args: Namespace) -> None:
    reader = client.at(client.at(args.revision).revision())
    details = describe.gather(
        reader, find_data_block(reader, args.address), with_joints=args.joints
    )
    if args.json:
        print(output.to_json(describe.details_json(details, with_channels=args.channels)))
    else:
        describe.print_details(details, with_channels=args.channels)


def _rename(client: Client, args: Namespace) -> None:
    block = find_data_block(client, args.address)
    what = f'the {block.type} "{block.name}" to "{args.name}"'
    with client.edit(f"Rename {what}") as edit:
        edit.update_data_block(block.id, name=args.name)
    output.report_commit(args, edit.result, f"Renamed {what}", id=block.id)


def _remove(client: Client, args: Namespace) -> None:
    block = find_data_block(client, args.address)
    # An import gives its Animation and Skeleton one name. Repeating `rm` must not take both.
    if block.type == "skeleton" and args.address == block.name:
        raise InvalidValueError(
            f'there is no animation "{block.name}"; to delete the skeleton of that name, '
            f'write "skeleton/{block.name}"'
        )
    what = f'the {block.type} "{block.name}"'
    with client.edit(f"Delete {what}") as edit:
        edit.delete_data_block(block.id)
    output.report_commit(args, edit.result, f"Deleted {what}", id=block.id)
