"""The key commands."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from pegbar import _enums
from pegbar.cli import arguments, output
from pegbar.cli.arguments import Commands, Parser
from pegbar.client import Client
from pegbar.edit import Edit
from pegbar.errors import NotFoundError
from pegbar.keys import Keys

_PATH = """such as location or 'pose.bones["head"].rotation_euler[1]'"""


def register(commands: Commands) -> None:
    """Adds the commands."""
    group = commands.group("key", "set, list, move and delete keys")

    examples = """
        pegbar key set ball 'location[2]' --layer Base --frame 48 --value -1.5
        pegbar key set walk 'pose.bones["head"].rotation_euler' --frame 8 --value 0,0.6,0
    """
    parser = group.add("set", _set, "insert or replace a key", examples)
    parser.add_animation()
    parser.add_argument("path", metavar="PATH", help=_PATH)
    _add_place(parser, "needed unless there is only one")
    parser.add_argument("--frame", type=float, required=True, metavar="F")
    parser.add_argument(
        "--value",
        type=arguments.numbers,
        required=True,
        metavar="LIST",
        help="a number for each component; angles in radians, quaternions as w,x,y,z",
    )
    for option, enum, meaning in (
        ("--interpolation", _enums.INTERPOLATION, "towards the next key"),
        ("--easing", _enums.EASING, "for the interpolations from sine on"),
        ("--handles", _enums.HANDLE_TYPE, "how both handles are kept"),
        ("--type", _enums.KEY_TYPE, "what the key means to the animator"),
    ):
        choices = enum.choices
        text = f"{meaning}: {', '.join(choices)}"
        parser.add_argument(option, choices=choices, metavar="NAME", help=text)

    parser = group.add("ls", _list, "list keys", "pegbar key ls ball location --range 0:24")
    _add_selection(parser, required=False)
    parser.add_revision()

    examples = """pegbar key move wave 'pose.bones["hand.R"]' --range 20:50 --by 2"""
    parser = group.add("move", _move, "shift keys in time", examples)
    _add_selection(parser, required=True)
    parser.add_argument("--by", type=float, required=True, metavar="N", help="frames later")

    examples = "pegbar key rm ball scale --all\npegbar key rm walk --layer Tweak --frame 8"
    _add_selection(group.add("rm", _remove, "delete keys", examples), required=True)


def _add_place(parser: Parser, default: str) -> None:
    parser.add_argument("--layer", default="", metavar="NAME", help=default)
    parser.add_argument("--slot", default="", help=default)


def _add_selection(parser: Parser, *, required: bool) -> None:
    parser.add_animation()
    parser.add_argument(
        "paths", nargs="*", default=[], metavar="PATH", help="with all beneath it; default: all"
    )
    _add_place(parser, "default: all")
    frames = parser.add_mutually_exclusive_group(required=required)
    frames.add_argument("--frame", dest="frames", type=float, metavar="F", help="on this frame")
    frames.add_argument(
        "--range", dest="frames", type=arguments.span, metavar="START:END", help="both included"
    )
    frames.add_argument("--all", action="store_true", help="on every frame")


def _set(client: Client, args: Namespace) -> None:
    what = f"{args.path} at frame {output.number(args.frame)}"
    with client.edit(f"Key {what}") as edit:
        edit.set_keys(
            args.animation,
            args.path,
            args.frame,
            args.value,
            layer=args.layer,
            slot=args.slot,
            interpolations=args.interpolation,
            easings=args.easing,
            left_types=args.handles,
            right_types=args.handles,
            types=args.type,
        )
    output.report_commit(args, edit.result, f"Keyed {what}")


def _list(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    found = [
        reader.get_keys(args.animation, c.path, frames=args.frames, layer=c.layer, slot=c.slot)
        for c in reader.list_channels(args.animation, args.paths, layer=args.layer, slot=args.slot)
    ]
    if args.json:
        channels = [{**vars(keys.channel), "keys": _key_objects(keys)} for keys in found]
        print(output.to_json({"revision": revision, "channels": channels}))
        return
    layers = {layer.id: layer.name for layer in reader.list_layers(args.animation)}
    slots = {slot.id: slot.label for slot in reader.list_slots(args.animation)}
    rows = [
        (
            layers[keys.channel.layer],
            slots[keys.channel.slot],
            keys.channel.path,
            output.number(frame),
            output.number_list(value),
            interpolation,
        )
        for keys in found
        for frame, value, interpolation in zip(
            keys.frames.tolist(), keys.values.tolist(), keys.interpolations
        )
    ]
    output.table(("LAYER", "SLOT", "PATH", "FRAME", "VALUE", "INTERPOLATION"), rows)


def _key_objects(keys: Keys) -> list[dict[str, Any]]:
    """An object for each key, whose fields are the columns' names in the singular."""
    columns = {
        name.removesuffix("s"): column.tolist()
        for name, column in vars(keys).items()
        if name not in ("revision", "channel")
    }
    return [dict(zip(columns, key)) for key in zip(*columns.values())]


def _move(client: Client, args: Namespace) -> None:
    edit = client.edit(f'Move keys of "{args.animation}" by {output.number(args.by)}')
    edit.move_keys(args.animation, args.paths, offset=args.by, **_selection(args))
    _commit(client, args, edit, "Moved")


def _remove(client: Client, args: Namespace) -> None:
    edit = client.edit(f'Delete keys of "{args.animation}"')
    edit.delete_keys(args.animation, args.paths, **_selection(args))
    _commit(client, args, edit, "Deleted")


def _selection(args: Namespace) -> dict[str, Any]:
    return {"frames": args.frames, "layer": args.layer, "slot": args.slot}


def _commit(client: Client, args: Namespace, edit: Edit, verb: str) -> None:
    """Refuses a choice without keys, which is a slip and would leave an empty step to undo."""
    channels = client.list_channels(args.animation, args.paths, layer=args.layer, slot=args.slot)
    first_pages = (
        next(
            client.list_keys(
                args.animation, c.path, frames=args.frames, layer=c.layer, slot=c.slot, page_size=1
            )
        )
        for c in channels
    )
    if not any(map(len, first_pages)):
        raise NotFoundError(f'"{args.animation}" has no keys there; `pegbar key ls` lists them')
    result = edit.commit()
    count = result.results[0].key_count
    output.report_commit(args, result, f"{verb} {output.count(count, 'key')}", key_count=count)
