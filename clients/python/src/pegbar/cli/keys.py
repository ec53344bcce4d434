"""The key commands."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from pegbar.cli import adjusting, arguments, dope_sheet, keying, lookup, output, selection
from pegbar.cli.arguments import Commands, Parser
from pegbar.cli.stack import Stack
from pegbar.client import Client
from pegbar.edit import Edit
from pegbar.errors import NotFoundError
from pegbar.keys import Keys
from pegbar.records import Channel


def register(commands: Commands) -> None:
    """Adds the commands."""
    group = commands.group("key", "set, list, change, copy and delete keys")

    keying.register(group)
    adjusting.register(group)
    dope_sheet.register(group)

    parser = group.add("ls", _list, "list keys", "pegbar key ls ball location --range 0:24")
    add_selection(parser, required=False)
    parser.add_revision()

    examples = """pegbar key move wave 'pose.bones["hand.R"]' --range 20:50 --by 2"""
    parser = group.add("move", _move, "shift keys in time", examples)
    add_selection(parser, required=True)
    parser.add_argument("--by", type=float, required=True, metavar="N", help="frames later")

    examples = """
        pegbar key scale walk --all --time 1.5
        pegbar key scale ball 'location[1]' --all --value 2 --pivot-value 0.12
    """
    parser = group.add("scale", _scale, "stretch keys in time or value", examples)
    add_selection(parser, required=True)
    parser.add_argument("--time", type=float, metavar="K", help="the factor for frames")
    parser.add_argument("--pivot-frame", type=float, default=0, metavar="F", help="default: 0")
    parser.add_argument("--value", type=float, metavar="K", help="the factor for values")
    parser.add_argument("--pivot-value", type=float, default=0, metavar="V", help="default: 0")

    examples = "pegbar key copy wave --subtree spine --all --to walk --to-layer Tweak"
    parser = group.add("copy", _copy, "copy one strip's keys elsewhere or in time", examples)
    add_selection(parser, required=True)
    same = "default: the same, or the only one in B"
    parser.add_argument("--to", metavar="B", help="another Animation")
    parser.add_argument("--to-layer", metavar="NAME", help=same)
    parser.add_argument("--to-strip", metavar="STRIP", help="instead of --to-layer")
    parser.add_argument("--to-slot", metavar="SLOT", help=same)
    parser.add_argument("--by", type=float, metavar="N", help="frames later")
    parser.add_argument(
        "--overwrite", action="store_true", help="delete the keys that the copies span"
    )

    examples = "pegbar key update ball location --range 0:24 --interpolation bounce"
    parser = group.add("update", _update, "change keys' interpolation, handles or type", examples)
    add_selection(parser, required=True)
    keying.add_attributes(parser)

    examples = "pegbar key rm ball scale --all\npegbar key rm walk --layer Tweak --frame 8"
    add_selection(group.add("rm", _remove, "delete keys", examples), required=True)


def add_selection(parser: Parser, *, required: bool) -> None:
    """Takes an Animation, channels and frames."""
    parser.add_animation()
    selection.add_arguments(parser)
    frames = parser.add_mutually_exclusive_group(required=required)
    frames.add_argument("--frame", dest="frames", type=float, metavar="F", help="on this frame")
    frames.add_argument(
        "--range", dest="frames", type=arguments.span, metavar="START:END", help="both included"
    )
    frames.add_argument("--all", action="store_true", help="on every frame")


def _list(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    found = [
        reader.get_keys(args.animation, c.path, range=args.frames, **place(c))
        for c in reader.list_channels(args.animation, selection.selector(args))
    ]
    if args.json:
        channels = [{**vars(keys.channel), "keys": key_objects(keys)} for keys in found]
        print(output.to_json({"revision": revision, "channels": channels}))
        return
    contents = Stack.read(reader, args.animation)
    chosen = lookup.ChosenNames(reader)
    rows = [
        (
            *contents.place(keys.channel),
            output.number(frame),
            contents.key_value(keys.channel.path, keys.channel.kind, value, chosen),
            interpolation,
        )
        for keys in found
        for frame, value, interpolation in zip(
            keys.frames.tolist(), keys.values.tolist(), keys.interpolations
        )
    ]
    output.table(("LAYER", "SLOT", "PATH", "FRAME", "VALUE", "INTERPOLATION"), rows)


def place(channel: Channel) -> dict[str, Any]:
    """The arguments that, with its path, name a channel."""
    return {"layer": channel.layer, "strip": channel.strip, "slot": channel.slot}


def key_objects(keys: Keys) -> list[dict[str, Any]]:
    """An object for each key, whose fields are the columns' names in the singular."""
    columns = {
        name.removesuffix("s"): column.tolist()
        for name, column in vars(keys).items()
        if name not in ("revision", "channel")
    }
    return [dict(zip(columns, key)) for key in zip(*columns.values())]


def _move(client: Client, args: Namespace) -> None:
    edit = client.edit(f'Move keys of "{args.animation}" by {output.number(args.by)}')
    edit.move_keys(args.animation, offset=args.by, **_selection(args))
    _commit(client, args, edit, "Moved")


def _scale(client: Client, args: Namespace) -> None:
    factors = {"time_factor": args.time, "value_factor": args.value}
    arguments.require_change(factors, "--time or --value")
    edit = client.edit(f'Scale keys of "{args.animation}"')
    pivots = {"pivot_frame": args.pivot_frame, "pivot_value": args.pivot_value}
    edit.scale_keys(args.animation, **_selection(args), **factors, **pivots)
    _commit(client, args, edit, "Scaled")


def _copy(client: Client, args: Namespace) -> None:
    destination = {
        "to_animation": args.to,
        "to_layer": args.to_layer,
        "to_strip": args.to_strip,
        "to_slot": args.to_slot,
        "offset": args.by,
    }
    arguments.require_change(destination, "--to, --to-layer, --to-strip, --to-slot or --by")
    given = {name: value for name, value in destination.items() if value is not None}
    edit = client.edit(f'Copy keys of "{args.animation}"')
    edit.copy_keys(args.animation, overwrite=args.overwrite, **_selection(args), **given)
    _commit(client, args, edit, "Copied")


def _update(client: Client, args: Namespace) -> None:
    attributes = {
        "interpolation": args.interpolation,
        "easing": args.easing,
        "type": args.type,
        "left_type": args.handles,
        "right_type": args.handles,
        "back": args.back,
        "amplitude": args.amplitude,
        "period": args.period,
    }
    arguments.require_change(attributes, "an attribute such as --interpolation or --handles")
    edit = client.edit(f'Change keys of "{args.animation}"')
    edit.update_keys(args.animation, **_selection(args), **attributes)
    _commit(client, args, edit, "Changed")


def _remove(client: Client, args: Namespace) -> None:
    edit = client.edit(f'Delete keys of "{args.animation}"')
    edit.delete_keys(args.animation, **_selection(args))
    _commit(client, args, edit, "Deleted")


def _selection(args: Namespace) -> dict[str, Any]:
    return {"channels": selection.selector(args), "range": args.frames}


def _commit(client: Client, args: Namespace, edit: Edit, verb: str) -> None:
    """Refuses a choice without keys, which is a slip and would leave an empty step to undo."""
    channels = client.list_channels(args.animation, selection.selector(args))
    first_pages = (
        next(client.list_keys(args.animation, c.path, range=args.frames, **place(c), page_size=1))
        for c in channels
    )
    if not any(map(len, first_pages)):
        raise NotFoundError(f'"{args.animation}" has no keys there; `pegbar key ls` lists them')
    result = edit.commit()
    count = result.results[0].key_count
    output.report_commit(args, result, f"{verb} {output.count(count, 'key')}", key_count=count)
