"""The layer commands."""

from __future__ import annotations

from argparse import Namespace

from pegbar import _enums
from pegbar.cli import arguments, output, selection, stack, team
from pegbar.cli.arguments import Commands, Parser, Run
from pegbar.client import Client
from pegbar.errors import InvalidValueError, NotFoundError
from pegbar.paths import LAYER_CHOICE, LAYER_INFLUENCE
from pegbar.selector import MaskEntry


def register(commands: Commands) -> None:
    """Adds the commands."""
    group = commands.group("layer", "add, list, change and delete layers")

    def add(name: str, run: Run, summary: str, example: str) -> Parser:
        parser = group.add(name, run, summary, f"pegbar layer {name} {example}")
        parser.add_animation()
        if run is not _list:
            parser.add_argument("layer", metavar="NAME", help="the layer")
        return parser

    position = "among its siblings, counting from 0 at the bottom; default: on top"
    parser = add("add", _add, "add a layer on top", "walk Tweak --mix combine --influence 0.5")
    _add_settings(parser)
    parser.add_argument("--position", type=int, metavar="N", help=position)
    parser.add_argument(
        "--parent", default="", metavar="NAME", help="within this layer or Meta strip"
    )
    parser.set_defaults(mix="replace", influence=1, mute=False, protect=False, child_mode="mix")

    add("ls", _list, "draw the tree of layers, from the bottom up", "walk").add_revision()

    parser = add("set", _set, "change a layer's settings", "walk Tweak --influence 0.25")
    _add_settings(parser)
    parser.add_argument(
        "--choose", metavar="CHILD", help="the child that plays under --child-mode choice"
    )

    summary = "add an entry to a layer's mask; a channel's weight is its last entry's, or 0"
    parser = add("mask", _mask, summary, "walk Tweak --subtree spine --weight 0.5")
    selection.add_arguments(parser, layer=False)
    parser.add_argument("--weight", type=float, default=1, metavar="W", help="from 0 to 1")

    add("unmask", _unmask, "let a layer act on everything again", "walk Tweak")

    parser = add("rename", _rename, "rename a layer", "walk Tweak Swagger")
    parser.add_argument("name", metavar="NEW")

    parser = add("move", _move, "move a layer within the stack", "walk Tweak 0")
    parser.add_argument("position", type=int, nargs="?", metavar="POSITION", help=position)
    parents = parser.add_mutually_exclusive_group()
    parents.add_argument("--parent", metavar="NAME", help="into this layer or Meta strip")
    parents.add_argument(
        "--no-parent", dest="parent", action="store_const", const="", help="out to the top level"
    )

    add("rm", _remove, "delete a layer with its strips, keys and children", "walk Tweak")


def _add_settings(parser: Parser) -> None:
    parser.add_argument("--mix", choices=_enums.MIX_MODE.choices, help="at first: replace")
    parser.add_argument("--influence", type=float, metavar="W", help="from 0 to 1; at first: 1")
    parser.add_switch("--mute", "--unmute", ("take it out of the mix", "put it back"))
    parser.add_switch("--protect", "--unprotect", ("refuse changes to it", "allow them again"))
    parser.add_choice("--child-mode", _enums.CHILD_MODE.choices, "how its children join")
    parser.add_choice("--rotation-blend", _enums.ROTATION_BLEND.choices, "how rotations mix")


def _add(client: Client, args: Namespace) -> None:
    with client.edit(f'Add the layer "{args.layer}" to "{args.animation}"') as edit:
        created = edit.create_layer(
            args.animation,
            args.layer,
            mix_mode=args.mix,
            influence=args.influence,
            mute=args.mute,
            protect=args.protect,
            rotation_blend=args.rotation_blend or "shortest_arc",
            child_mode=args.child_mode,
            parent=args.parent,
            position=args.position,
        )
    output.report_commit(args, edit.result, f'Added the layer "{args.layer}"', id=created)


def _list(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    contents = stack.Stack.read(reader, args.animation)
    if args.json:
        print(output.to_json({"revision": revision, "layers": contents.layers}))
        return
    channels = list(reader.list_channels(args.animation, (LAYER_INFLUENCE, LAYER_CHOICE)))
    rows = contents.layer_rows(channels)
    output.table(
        (*stack.LAYER_HEADINGS, "NOTES"),
        [(*row, notes) for row, notes in zip(rows, contents.layer_notes(channels))],
    )
    output.section(stack.MASK_HEADINGS, contents.mask_rows())
    if args.revision is None:
        block = reader.get_data_block(args.animation, "animation")
        locks = client.get_team(block.id).locks
        team.print_locks(each for each in locks if each.data_block.id == block.id)


def _set(client: Client, args: Namespace) -> None:
    settings = {
        "mix_mode": args.mix,
        "influence": args.influence,
        "mute": args.mute,
        "protect": args.protect,
        "rotation_blend": args.rotation_blend,
        "child_mode": args.child_mode,
        "chosen_child": args.choose,
    }
    arguments.require_change(settings, "a setting such as --mix, --influence or --mute")
    with client.edit(f'Change the layer "{args.layer}" of "{args.animation}"') as edit:
        edit.update_layer(args.animation, args.layer, **settings)
    output.report_commit(args, edit.result, f'Changed the layer "{args.layer}"')


def _mask(client: Client, args: Namespace) -> None:
    revision = client.revision()
    layers = list(client.at(revision).list_layers(args.animation))
    by_address = {each.name: each for each in layers} | {each.id: each for each in layers}
    if args.layer not in by_address:
        raise NotFoundError(
            f'"{args.animation}" has no layer "{args.layer}"; `pegbar layer ls` lists them'
        )
    layer = by_address[args.layer]
    mask = [*layer.mask, MaskEntry(selection.selector(args), args.weight)]
    what = f'the layer "{args.layer}"'
    with client.edit(f'Mask {what} of "{args.animation}"', base_revision=revision) as edit:
        edit.update_layer(args.animation, layer.id, mask=mask)
    output.report_commit(args, edit.result, f"Masked {what}")


def _unmask(client: Client, args: Namespace) -> None:
    with client.edit(f'Unmask the layer "{args.layer}" of "{args.animation}"') as edit:
        edit.update_layer(args.animation, args.layer, mask=())
    output.report_commit(args, edit.result, f'Unmasked the layer "{args.layer}"')


def _rename(client: Client, args: Namespace) -> None:
    what = f'the layer "{args.layer}" to "{args.name}"'
    with client.edit(f"Rename {what}") as edit:
        edit.update_layer(args.animation, args.layer, name=args.name)
    output.report_commit(args, edit.result, f"Renamed {what}")


def _move(client: Client, args: Namespace) -> None:
    if args.position is None and args.parent is None:
        raise InvalidValueError("nowhere to move to; give a position, --parent or --no-parent")
    what = f'the layer "{args.layer}"'
    if args.parent is not None:
        what += f' into "{args.parent}"' if args.parent else " out of its parent"
    if args.position is not None:
        what += f" to position {args.position}"
    with client.edit(f"Move {what}") as edit:
        edit.move_layer(args.animation, args.layer, args.position, parent=args.parent)
    output.report_commit(args, edit.result, f"Moved {what}")


def _remove(client: Client, args: Namespace) -> None:
    with client.edit(f'Delete the layer "{args.layer}" of "{args.animation}"') as edit:
        edit.delete_layer(args.animation, args.layer)
    output.report_commit(args, edit.result, f'Deleted the layer "{args.layer}"')
