"""The commands for whole data-blocks: import, demo, ls, show, new, rename and rm."""

from __future__ import annotations

from argparse import Namespace

from pegbar import _enums
from pegbar.cli import describe, output
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.demo import create_demo
from pegbar.errors import AmbiguousError, InvalidValueError, NotFoundError
from pegbar.reader import Reader
from pegbar.records import DataBlock

_ADDRESS = "an id, a name, or type/name"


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
    parser.add_argument("address", metavar="NAME", help=_ADDRESS)
    parser.add_argument("--channels", action="store_true", help="list every channel")
    parser.add_argument(
        "--joints", action="store_true", help="list the joints that it has or poses"
    )
    parser.add_revision()

    _register_new(commands.group("new", "create an Animation or an Object"))

    parser = commands.add("rename", _rename, "rename a data-block", "pegbar rename walk stroll")
    parser.add_argument("address", metavar="NAME", help=_ADDRESS)
    parser.add_argument("name", metavar="NEW")

    summary = "delete a data-block that nothing uses"
    parser = commands.add("rm", _remove, summary, "pegbar rm walk\npegbar rm skeleton/humanoid")
    parser.add_argument("address", metavar="NAME", help=_ADDRESS)


def _register_new(commands: Commands) -> None:
    examples = "pegbar new animation limp --like walk\npegbar new animation door --rate 30000/1001"
    parser = commands.add("animation", _new_animation, "create one with no layers", examples)
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--like", metavar="A", help="copy this Animation's rate and slots")
    parser.add_argument("--rate", metavar="R", help="frames a second (default: A's, or 24)")

    examples = "pegbar new object hero --skeleton humanoid --animation walk"
    parser = commands.add("object", _new_object, "create one, to play an Animation", examples)
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--skeleton", metavar="S", help="the Skeleton that it carries")
    parser.add_argument("--animation", metavar="A", help="the Animation that it plays")
    parser.add_argument("--slot", default="", help="which of A's slots, if it has several")


def _find(reader: Reader, address: str) -> DataBlock:
    """A name that several types share means the Animation, as it does in every other command."""
    try:
        return reader.get_data_block(address)
    except AmbiguousError as ambiguity:
        try:
            return reader.get_data_block(address, "animation")
        except NotFoundError:
            raise ambiguity from None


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
    details = describe.gather(reader, _find(reader, args.address), with_joints=args.joints)
    if args.json:
        print(output.to_json(describe.details_json(details, with_channels=args.channels)))
    else:
        describe.print_details(details, with_channels=args.channels)


def _new_animation(client: Client, args: Namespace) -> None:
    like = None if args.like is None else client.get_data_block(args.like, "animation")
    with client.edit(f'Create the animation "{args.name}"') as edit:
        rate = args.rate or (like and like.rate) or 24
        created = edit.create_animation(args.name, rate=rate)
        if like is None:
            edit.create_slot(created)
        else:
            for slot in client.list_slots(like.id):
                edit.create_slot(created, slot.label, skeleton=slot.skeleton, type=slot.type)
    output.report_commit(args, edit.result, f'Created the animation "{args.name}"', id=created)


def _new_object(client: Client, args: Namespace) -> None:
    with client.edit(f'Create the object "{args.name}"') as edit:
        created = edit.create_object(
            args.name, skeleton=args.skeleton, animation=args.animation, slot=args.slot
        )
    output.report_commit(args, edit.result, f'Created the object "{args.name}"', id=created)


def _rename(client: Client, args: Namespace) -> None:
    block = _find(client, args.address)
    what = f'the {block.type} "{block.name}" to "{args.name}"'
    with client.edit(f"Rename {what}") as edit:
        edit.update_data_block(block.id, name=args.name)
    output.report_commit(args, edit.result, f"Renamed {what}", id=block.id)


def _remove(client: Client, args: Namespace) -> None:
    block = _find(client, args.address)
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
