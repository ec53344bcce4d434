"""A strip's settings on the command line: their options, and the same words for printing them."""

from __future__ import annotations

import dataclasses
import shlex
from argparse import ArgumentTypeError, Namespace
from collections.abc import Mapping
from typing import Any

from pegbar import _enums
from pegbar.cli import arguments, output
from pegbar.cli.arguments import Parser
from pegbar.records import Reference
from pegbar.strips import Fade, Placement, ReferencePose, Strip

_PLAIN = (
    *("name", "start", "end", "offset", "speed", "source_range", "repeat", "loop", "reverse"),
    *("hold", "fit", "mute", "influence", "fade_in", "fade_out", "joint_namespace"),
)


def add_arguments(parser: Parser) -> None:
    """Takes all the settings. What is not given is None."""
    parser.add_argument("--name", help="unique within the Animation")
    _add_timing(parser)
    parser.add_switch("--mute", "--unmute", ("take it out of the mix", "put it back"))
    parser.add_argument("--influence", type=float, metavar="W", help="from 0 to 1; at first: 1")
    parser.add_choice("--mix", (*_enums.MIX_MODE.choices, "layer"), "its own mode, or the layer's")
    shapes = ", ".join(_enums.FADE_SHAPE.choices)
    for option in ("--fade-in", "--fade-out"):
        meaning = f"frames, or auto for the overlap with another strip; then one of {shapes}"
        parser.add_argument(option, type=_parse_fade, metavar="LENGTH[:SHAPE]", help=meaning)
    _add_placement(parser)
    _add_mappings(parser)


def _add_timing(parser: Parser) -> None:
    for option, metavar, meaning in (
        ("--start", "F", "the first frame that it covers, or -inf"),
        ("--end", "F", "the last, or inf; alone on a new clip, where that finishes"),
        ("--offset", "F", "where the source's frame 0 plays, or its range begins"),
        ("--speed", "K", "2 is twice as fast"),
        ("--repeat", "N", "how many times the source range plays"),
    ):
        parser.add_argument(option, type=float, metavar=metavar, help=meaning)
    parser.add_argument(
        "--source-range",
        type=lambda text: () if text == "none" else arguments.span(text),
        metavar="START:END",
        help="the source's frames to play, or none",
    )
    parser.add_switch("--loop", "--no-loop", ("repeat without end", "stop after the repeats"))
    parser.add_switch("--reverse", "--forward", ("play backward", "play forward"))
    parser.add_choice("--hold", _enums.HOLD.choices, "go on where no other strip plays")
    meanings = ("work out the source range and the end", "take the timing as it is given")
    parser.add_switch("--fit", "--no-fit", meanings)


def _add_placement(parser: Parser) -> None:
    parser.add_argument("--location", type=arguments.numbers, metavar="X,Y,Z", help="move it")
    parser.add_argument(
        "--heading", type=arguments.angle, metavar="ANGLE", help="turn it about the up axis"
    )
    parser.add_argument("--rotation", type=arguments.numbers, metavar="W,X,Y,Z", help="tilt it")
    meanings = ("start each repeat where the last ended", "start each in the same place")
    parser.add_switch("--travel", "--no-travel", meanings)
    meanings = ("take out where the motion starts", "leave that in")
    parser.add_switch("--from-origin", "--no-from-origin", meanings)
    parser.add_argument("--joint", help="the joint that these move; at first: the root")
    meanings = ("move the data-block itself, although it has a skeleton", "move a joint")
    parser.add_switch("--own-transform", "--no-own-transform", meanings)
    parser.add_choice("--up-axis", _enums.UP_AXIS.choices, "instead of the skeleton's")


def _add_mappings(parser: Parser) -> None:
    for noun in ("slot", "path"):
        group = parser.add_mutually_exclusive_group()
        group.add_argument(
            f"--map-{noun}",
            nargs=2,
            action="append",
            metavar=("FROM", "TO"),
            help=f"play a {noun} of the source at another; together they replace the old pairs",
        )
        group.add_argument(
            f"--no-{noun}-map", dest=f"map_{noun}", action="store_const", const=(), help="no pairs"
        )
    parser.add_argument("--joint-namespace", metavar="NAME", help="that of the joints to bind to")
    parser.add_argument(
        "--reference-pose",
        type=parse_reference_pose,
        metavar="[C:]FRAME",
        help="what Combine divides out: a frame of the source or of C, or rest",
    )


def settings(args: Namespace, placement: Placement) -> dict[str, Any]:
    """The arguments for `create_strip` or `update_strip`. Options for `placement` change it."""
    given = {name: getattr(args, name) for name in _PLAIN}
    given["mix_mode"] = "" if args.mix == "layer" else args.mix
    given["reference_pose"] = args.reference_pose
    moves = _present({field: getattr(args, field) for field in vars(placement)})
    # Each of these two takes the place of the other.
    if args.own_transform:
        moves.setdefault("joint", "")
    if args.joint:
        moves.setdefault("own_transform", False)
    if moves:
        given["placement"] = dataclasses.replace(placement, **moves)
    if args.map_slot is not None:
        given["source_slots"] = {slot: source for source, slot in args.map_slot}
    if args.map_path is not None:
        given["path_map"] = arguments.path_map(args.map_path)
    return _present(given)


def text(strip: Strip, names: Mapping[Reference, str]) -> str:
    """The options for what differs from a new strip's settings, but for its ends and slots."""
    placement = strip.placement
    options = {
        "offset": strip.offset != 0 and output.number(strip.offset),
        "speed": strip.speed != 1 and output.number(strip.speed),
        "source-range": strip.source_range and output.frame_range(strip.source_range),
        "repeat": strip.repeat != 1 and output.number(strip.repeat),
        "loop": strip.loop,
        "reverse": strip.reverse,
        "hold": strip.hold != "none" and strip.hold,
        "mute": strip.mute,
        "influence": strip.influence != 1 and output.number(strip.influence),
        "mix": strip.mix_mode,
        "fade-in": _spell_fade(strip.fade_in),
        "fade-out": _spell_fade(strip.fade_out),
        "location": output.number_list(placement.location),
        "heading": placement.heading != 0 and output.number(placement.heading),
        "rotation": output.number_list(placement.rotation),
        "travel": placement.travel,
        "from-origin": placement.from_origin,
        "joint": placement.joint,
        "own-transform": placement.own_transform,
        "up-axis": placement.up_axis,
        "joint-namespace": strip.joint_namespace,
        "reference-pose": _spell_reference_pose(strip.reference_pose, names),
    }
    words = []
    for option, value in options.items():
        if value:
            words += [f"--{option}"] if value is True else [f"--{option}", str(value)]
    for pair in strip.path_map.items():
        words += ["--map-path", *pair]
    return shlex.join(words)


def _present(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _parse_fade(text: str) -> Fade:
    length, _, shape = text.partition(":")
    try:
        return Fade(None if length == "auto" else float(length), shape)
    except ValueError:
        raise ArgumentTypeError(f'"{text}" is not a fade such as 8, auto or 8:smooth') from None


def _spell_fade(fade: Fade) -> str:
    if fade == Fade():
        return ""
    length = "auto" if fade.length is None else output.number(fade.length)
    return f"{length}:{fade.shape}" if fade.shape else length


def parse_reference_pose(text: str) -> ReferencePose:
    """Parses "0", "idle:0" or "rest"."""
    animation, _, frame = text.rpartition(":")
    try:
        return ReferencePose() if text == "rest" else ReferencePose(float(frame), animation or None)
    except ValueError:
        raise ArgumentTypeError(f'"{text}" is not a pose such as 0, idle:0 or rest') from None


def _spell_reference_pose(pose: ReferencePose, names: Mapping[Reference, str]) -> str:
    if pose.frame is None:
        return ""
    owner = f"{names[pose.animation]}:" if isinstance(pose.animation, Reference) else ""
    return owner + output.number(pose.frame)
