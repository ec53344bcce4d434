"""The key commands that make keys: set, pose and zero."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from pegbar import _enums
from pegbar.cli import arguments, output, selection
from pegbar.cli.arguments import Commands, Parser
from pegbar.client import Client
from pegbar.errors import InvalidValueError
from pegbar.keys import Values

_PATH = """such as location, layer.influence or 'pose.bones["head"].rotation_euler[1]'"""
_ONLY = "needed unless there is only one"
_ONLY_PLAIN = ("kind", "id_type", "easing", "handles", "back", "amplitude", "period")
_ONLY_VISIBLE = ("only_if_changed", "only_existing", "player")


def register(group: Commands) -> None:
    """Adds the commands to those of `key`."""
    _register_set(group)
    for name, summary, example in (
        ("pose", "key channels at the values that they show", "--set legs"),
        ("zero", "set keys with which a layer changes nothing", "--subtree spine"),
    ):
        examples = f"pegbar key {name} walk {example} --layer Tweak --frame 12"
        parser = group.add(name, _key_shown, summary, examples)
        parser.add_animation()
        selection.add_arguments(parser)
        parser.add_argument("--frame", type=float, required=True, metavar="F")
        parser.add_choice("--interpolation", _enums.INTERPOLATION.choices, "towards the next key")
        parser.add_choice("--type", _enums.KEY_TYPE.choices, "what the keys mean to the animator")
        _add_auto_key(parser)
        parser.set_defaults(zero=name == "zero")


def _register_set(group: Commands) -> None:
    examples = """
        pegbar key set ball 'location[2]' --layer Base --frame 48 --value -1.5
        pegbar key set walk 'pose.bones["head"].rotation_euler' --frame 8 --value 0,0.6,0
        pegbar key set ball 'location[1]' --layer Tweak --frame 12 --value 2 --visible
        pegbar key set ball '["mood"]' --layer Base --frame 0 --name happy
    """
    parser = group.add("set", _set, "insert or replace a key", examples)
    parser.add_animation()
    parser.add_argument("path", metavar="PATH", help=_PATH)
    parser.add_argument("--layer", default="", metavar="NAME", help=_ONLY)
    parser.add_argument("--strip", default="", help="instead, if the layer has several with keys")
    parser.add_argument("--slot", default="", help=_ONLY)
    parser.add_argument("--frame", type=float, required=True, metavar="F")
    values = parser.add_mutually_exclusive_group(required=True)
    values.add_argument(
        "--value",
        type=lambda text: (
            text == "true" if text in ("true", "false") else arguments.numbers_or_angles(text)
        ),
        metavar="LIST",
        help="a number for each component, or true or false; angles such as 0.5 or 30deg",
    )
    values.add_argument("--name", help='an item, drawing, data-block or child layer; "" for none')
    parser.add_choice("--kind", _enums.CHANNEL_KIND.choices, "of a new channel")
    parser.add_choice("--id-type", _enums.DATA_BLOCK_TYPE.choices, "what a new ID chooser chooses")
    add_attributes(parser)
    parser.add_argument(
        "--visible", action="store_true", help="store whatever makes all layers show this value"
    )
    _add_auto_key(parser)


def add_attributes(parser: Parser) -> None:
    """Takes all that a key has besides its frame and value."""
    parser.add_choice("--interpolation", _enums.INTERPOLATION.choices, "towards the next key")
    parser.add_choice("--easing", _enums.EASING.choices, "for the interpolations from sine on")
    parser.add_choice("--handles", _enums.HANDLE_TYPE.choices, "how both handles are kept")
    parser.add_choice("--type", _enums.KEY_TYPE.choices, "what the key means to the animator")
    parser.add_argument("--back", type=float, metavar="N", help="how far back overshoots")
    parser.add_argument("--amplitude", type=float, metavar="V", help="for elastic")
    parser.add_argument("--period", type=float, metavar="N", help="for elastic, in frames")


def _add_auto_key(parser: Parser) -> None:
    for option, meaning in (
        ("--only-if-changed", "pass over what already shows its value"),
        ("--only-existing", "pass over what has no channel there yet"),
    ):
        parser.add_argument(option, action="store_const", const=True, help=meaning)
    parser.add_argument("--player", metavar="NAME", help="take rest from this data-block")


def _solver_options(args: Namespace) -> dict[str, Any]:
    options = {name: getattr(args, name) for name in (*_ONLY_VISIBLE, "interpolation", "type")}
    return {name: value for name, value in options.items() if value is not None}


def _set(client: Client, args: Namespace) -> None:
    for name in _ONLY_PLAIN if args.visible else _ONLY_VISIBLE:
        if getattr(args, name) is not None:
            relation = "does not go with" if args.visible else "needs"
            raise InvalidValueError(f"--{name.replace('_', '-')} {relation} --visible")
    value: Values = args.value if args.name is None else args.name
    place = {"layer": args.layer, "strip": args.strip, "slot": args.slot}
    what = f"{args.path} at frame {output.number(args.frame)}"
    edit = client.edit(f"Key {what} in {_place(args)}")
    if args.visible:
        options = _solver_options(args)
        edit.key_visible(args.animation, args.frame, {args.path: value}, **place, **options)
    else:
        edit.set_keys(
            args.animation,
            args.path,
            args.frame,
            value,
            **place,
            kind=args.kind,
            id_type=args.id_type,
            interpolations=args.interpolation,
            easings=args.easing,
            left_types=args.handles,
            right_types=args.handles,
            types=args.type,
            backs=args.back,
            amplitudes=args.amplitude,
            periods=args.period,
        )
    result = edit.commit()
    count = result.results[0].key_count
    done = f"Keyed {what}" if count else f"Passed over {what}"
    output.report_commit(args, result, done, key_count=count)


def _place(args: Namespace) -> str:
    """The Animation and where in it, as far as they were named, for the log."""
    animation = f'"{args.animation}"'
    if args.strip:
        return f'the strip "{args.strip}" of {animation}'
    return f'the layer "{args.layer}" of {animation}' if args.layer else animation


def _key_shown(client: Client, args: Namespace) -> None:
    noun = "zero key" if args.zero else "key"
    where = f"at frame {output.number(args.frame)}"
    with client.edit(f'Set {noun}s of "{args.animation}" {where}') as edit:
        chosen = selection.selector(args)
        options = _solver_options(args)
        edit.key_visible(args.animation, args.frame, channels=chosen, zero=args.zero, **options)
    count = edit.result.results[0].key_count
    done = f"Set {output.count(count, noun)} {where}"
    output.report_commit(args, edit.result, done, key_count=count)
