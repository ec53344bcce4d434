"""The channel commands."""

from __future__ import annotations

from argparse import Namespace

from pegbar import _enums
from pegbar.cli import arguments, modifier_text, output, selection, stack
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.errors import NotFoundError

_EULER_ORDERS = [
    mode for mode in _enums.ROTATION_MODE.choices if mode not in ("quaternion", "axis_angle")
]


def register(commands: Commands) -> None:
    """Adds the commands."""
    group = commands.group("channel", "list channels, and change their settings and modifiers")

    parser = group.add("ls", _list, "list channels", "pegbar channel ls walk --subtree thigh.L")
    parser.add_animation()
    selection.add_arguments(parser)
    parser.add_revision()

    examples = """
        pegbar channel set walk --modifier cycles:mode_after=repeat_offset --modifier stepped:step=2
        pegbar channel set ball location --modifier limits:min_value=0,range=0:48:4:4
        pegbar channel set ball --pattern 'loc*' --extrapolation linear --no-modifiers
    """
    parser = group.add("set", _set, "change the settings of channels", examples)
    parser.add_animation()
    selection.add_arguments(parser)
    parser.add_choice("--extrapolation", _enums.EXTRAPOLATION.choices, "beyond the end keys")
    parser.add_choice("--smoothing", _enums.SMOOTHING.choices, "of automatic handles")
    parser.add_choice("--euler-order", _EULER_ORDERS, "for rotation_euler")
    parser.add_switch("--round", "--no-round", ("give whole numbers", "give any number"))
    modifiers = parser.add_mutually_exclusive_group()
    modifiers.add_argument(
        "--modifier",
        dest="modifiers",
        type=modifier_text.parse,
        action="append",
        metavar="KIND[:FIELD=VALUE,...]",
        help="cycles, stepped or limits; repeatable, and together they replace the old ones",
    )
    modifiers.add_argument(
        "--no-modifiers", dest="modifiers", action="store_const", const=(), help="take all away"
    )


def _list(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    channels = list(reader.list_channels(args.animation, selection.selector(args)))
    if args.json:
        print(output.to_json({"revision": revision, "channels": channels}))
    else:
        contents = stack.Stack.read(reader, args.animation)
        output.table(stack.CHANNEL_HEADINGS, contents.channel_rows(channels))


def _set(client: Client, args: Namespace) -> None:
    settings = {
        "extrapolation": args.extrapolation,
        "smoothing": args.smoothing,
        "euler_order": args.euler_order,
        "round_to_integer": args.round,
        "modifiers": args.modifiers,
    }
    arguments.require_change(settings, "a setting such as --extrapolation or --modifier")
    chosen = selection.selector(args)
    if next(client.list_channels(args.animation, chosen, page_size=1), None) is None:
        raise NotFoundError(
            f'"{args.animation}" has no such channels; `pegbar channel ls` lists them'
        )
    what = f'channels of "{args.animation}"'
    with client.edit(f"Change {what}") as edit:
        edit.update_channels(args.animation, chosen, **settings)
    output.report_commit(args, edit.result, f"Changed {what}")
