"""The command key adjust."""

from __future__ import annotations

from argparse import Namespace

from pegbar import _enums
from pegbar.cli import arguments, output, pose_change
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.errors import InvalidValueError

_ONLY = "needed unless there is only one"


def register(group: Commands) -> None:
    """Adds the command to those of `key`."""
    examples = """
        pegbar key adjust walk --frames 4,8,12 --weights 0.5,1,0.5 --joints head --turn 0,0.4,0
        pegbar key adjust jump --layer Tweak --frames 16,20 --joints hips --move 0,0.1,0 --in-world
        pegbar key adjust ball --frames 0,28 --add 'location[1]' 0.5
    """
    summary = "make one change to the pose on several frames, and key it"
    parser = group.add("adjust", _adjust, summary, examples)
    parser.add_animation()
    add = parser.add_argument
    add("--frames", type=arguments.numbers, required=True, metavar="LIST")
    meaning = "each frame's share of the change, from 0 to 1"
    add("--weights", type=arguments.numbers, default=(), metavar="LIST", help=meaning)
    meaning = "what to move, turn or scale; default: the slot itself"
    add("--joints", type=arguments.names, metavar="LIST", help=meaning)
    pose_change.add_arguments(parser)
    meaning = "numbers or a name for a property to move to; repeatable"
    add("--property", nargs=2, action="append", default=[], metavar=("PATH", "VALUE"), help=meaning)
    add("--layer", default="", metavar="NAME", help=_ONLY)
    add("--strip", default="", help="instead, if the layer has several with keys")
    add("--slot", default="", help=_ONLY)
    add("--player", default="", metavar="NAME", help="take rest from this data-block")
    parser.add_choice("--interpolation", _enums.INTERPOLATION.choices, "towards the next key")
    parser.add_choice("--type", _enums.KEY_TYPE.choices, "what the keys mean to the animator")


def _adjust(client: Client, args: Namespace) -> None:
    transforms = pose_change.transforms(client, args, args.joints)
    if not transforms and (args.joints or args.in_world):
        raise InvalidValueError("--joints and --in-world need --move, --turn or --scale")
    if not (transforms or args.add or args.property):
        raise InvalidValueError(
            "nothing to change; give --move, --turn, --scale, --add or --property"
        )
    offsets = pose_change.offsets(args)
    what = f'"{args.animation}" on {output.count(len(args.frames), "frame")}'
    with client.edit(f"Adjust {what}") as edit:
        edit.adjust_poses(
            args.animation,
            args.frames,
            transforms,
            weights=args.weights,
            offsets=offsets,
            values={path: arguments.property_value(text) for path, text in args.property},
            layer=args.layer,
            strip=args.strip,
            slot=args.slot,
            player=args.player,
            interpolation=args.interpolation,
            type=args.type,
        )
    keys = edit.result.results[0].key_count
    done = f"Adjusted {what}, with {output.count(keys, 'key')}"
    output.report_commit(args, edit.result, done, key_count=keys)
