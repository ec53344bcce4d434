"""The layer commands."""

from __future__ import annotations

from argparse import Namespace

from pegbar import _enums
from pegbar.cli import describe, output
from pegbar.cli.arguments import Commands, Parser, Run
from pegbar.client import Client
from pegbar.errors import InvalidValueError


def register(commands: Commands) -> None:
    """Adds the commands."""
    group = commands.group("layer", "add, list, change and delete layers")

    def add(name: str, run: Run, summary: str, example: str) -> Parser:
        parser = group.add(name, run, summary, f"pegbar layer {name} {example}")
        parser.add_animation()
        if run is not _list:
            parser.add_argument("layer", metavar="NAME", help="the layer")
        return parser

    position = "counting from 0 at the bottom"
    parser = add("add", _add, "add a layer on top", "walk Tweak --mix combine --influence 0.5")
    _add_settings(parser)
    parser.add_argument("--position", type=int, metavar="N", help=position)
    parser.set_defaults(mix="replace", influence=1, mute=False)

    add("ls", _list, "list layers from the bottom up", "walk").add_revision()

    _add_settings(add("set", _set, "change a layer's settings", "walk Tweak --influence 0.25"))

    parser = add("rename", _rename, "rename a layer", "walk Tweak Swagger")
    parser.add_argument("name", metavar="NEW")

    parser = add("move", _move, "move a layer within the stack", "walk Tweak 0")
    parser.add_argument("position", type=int, metavar="POSITION", help=position)

    add("rm", _remove, "delete a layer with its keys", "walk Tweak")


def _add_settings(parser: Parser) -> None:
    parser.add_argument("--mix", choices=_enums.MIX_MODE.choices, help="at first: replace")
    parser.add_argument("--influence", type=float, metavar="W", help="from 0 to 1; at first: 1")
    muting = parser.add_mutually_exclusive_group()
    muting.add_argument("--mute", action="store_const", const=True, help="take it out of the mix")
    muting.add_argument(
        "--unmute", dest="mute", action="store_const", const=False, help="put it back"
    )


def _add(client: Client, args: Namespace) -> None:
    with client.edit(f'Add the layer "{args.layer}" to "{args.animation}"') as edit:
        created = edit.create_layer(
            args.animation,
            args.layer,
            mix_mode=args.mix,
            influence=args.influence,
            mute=args.mute,
            position=args.position,
        )
    output.report_commit(args, edit.result, f'Added the layer "{args.layer}"', id=created)


def _list(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    layers = list(client.at(revision).list_layers(args.animation))
    if args.json:
        print(output.to_json({"revision": revision, "layers": layers}))
    else:
        rows = [describe.layer_row(position, layer) for position, layer in enumerate(layers)]
        output.table(describe.LAYER_HEADINGS, rows)


def _set(client: Client, args: Namespace) -> None:
    if args.mix is None and args.influence is None and args.mute is None:
        raise InvalidValueError("nothing to change; give --mix, --influence, --mute or --unmute")
    with client.edit(f'Change the layer "{args.layer}" of "{args.animation}"') as edit:
        edit.update_layer(
            args.animation, args.layer, mix_mode=args.mix, influence=args.influence, mute=args.mute
        )
    output.report_commit(args, edit.result, f'Changed the layer "{args.layer}"')


def _rename(client: Client, args: Namespace) -> None:
    what = f'the layer "{args.layer}" to "{args.name}"'
    with client.edit(f"Rename {what}") as edit:
        edit.update_layer(args.animation, args.layer, name=args.name)
    output.report_commit(args, edit.result, f"Renamed {what}")


def _move(client: Client, args: Namespace) -> None:
    what = f'the layer "{args.layer}" to position {args.position}'
    with client.edit(f"Move {what}") as edit:
        edit.move_layer(args.animation, args.layer, args.position)
    output.report_commit(args, edit.result, f"Moved {what}")


def _remove(client: Client, args: Namespace) -> None:
    with client.edit(f'Delete the layer "{args.layer}" of "{args.animation}"') as edit:
        edit.delete_layer(args.animation, args.layer)
    output.report_commit(args, edit.result, f'Deleted the layer "{args.layer}"')
