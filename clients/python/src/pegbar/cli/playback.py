"""The play command."""

from __future__ import annotations

import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Sequence
from typing import Any, Callable

from pegbar.cli import arguments, output
from pegbar.cli.arguments import Commands
from pegbar.cli.pose_output import PoseTable, add_format, format_word, nested, pose_query
from pegbar.client import Client
from pegbar.errors import InvalidValueError
from pegbar.playback import Cue
from pegbar.strips import Placement

_CUE_FIELDS: dict[str, Callable[[str], Any]] = {
    "time": float,
    "fade": float,
    "fade_shape": str,
    "speed": float,
    "source_range": arguments.span,
    "named_range": str,
    "location": arguments.numbers,
    "heading": arguments.angle,
    "rotation": arguments.numbers,
    "joint": str,
    "up_axis": str,
}
_CUE_SWITCHES = ("loop", "travel", "from_origin", "own_transform")


def register(commands: Commands) -> None:
    """Adds the command."""
    examples = """
        pegbar play --cue walk loop --cue run time=1 fade=0.3 loop --seconds 0.9,1.15,1.4
        pegbar play --cue walk loop travel --real-time 30 --until 2 --joints hips
    """
    parser = commands.add("play", _play, "play clips with fades, storing nothing", examples)
    fields = ", ".join([*(f"{name}=" for name in _CUE_FIELDS), *_CUE_SWITCHES])
    parser.add_argument(
        "--cue",
        nargs="+",
        action="append",
        required=True,
        metavar=("A", "FIELD"),
        help=f"an Animation, then any of {fields}; repeatable, in time order",
    )
    parser.add_argument("--subject", metavar="NAME", help="an Object to pose")
    clocks = parser.add_mutually_exclusive_group(required=True)
    clocks.add_argument("--seconds", type=arguments.numbers, metavar="LIST", help="these times")
    clocks.add_argument("--real-time", type=float, metavar="N", help="print N poses a second")
    parser.add_argument("--until", type=float, metavar="S", help="when --real-time stops")
    add_format(parser)


def _play(client: Client, args: Namespace) -> None:
    cues = [_parse_cue(words) for words in args.cue]
    subject = args.subject or cues[0].animation
    if args.real_time is not None:
        _play_in_real_time(client, args, subject, cues)
        return
    if args.until is not None:
        raise InvalidValueError("--until goes with --real-time")
    poses = client.evaluate_playback(cues, args.seconds, subject=subject, **pose_query(args))
    output.warn(poses.layout.warnings)
    if args.json:
        value = {"revision": poses.revision, "targets": poses.targets, "seconds": args.seconds}
        print(output.to_json({**value, format_word(args): nested(poses)}))
    else:
        PoseTable(client.at(poses.revision), poses.layout, "SECONDS").add(poses, args.seconds)


def _play_in_real_time(client: Client, args: Namespace, subject: str, cues: Sequence[Cue]) -> None:
    if not args.real_time > 0:
        raise InvalidValueError("--real-time needs a count of poses a second that is above 0")
    query = pose_query(args)
    with client.stream_playback(
        subject, cues[0], poses_per_second=args.real_time, **query
    ) as stream:
        for cue in cues[1:]:
            stream.play(cue)
        layout = table = None
        for pose in stream:
            if pose.layout is not layout:
                layout = pose.layout
                output.warn(layout.warnings)
                reader = client.at(pose.revision)
                table = None if args.json else PoseTable(reader, layout, "SECONDS")
            if table:
                table.add(pose, [pose.time])
            else:
                value = {"revision": pose.revision, "targets": pose.targets, "time": pose.time}
                print(output.to_json({**value, format_word(args): nested(pose)[0]}))
            sys.stdout.flush()
            if args.until is not None and pose.time >= args.until:
                return


def _parse_cue(words: Sequence[str]) -> Cue:
    settings: dict[str, Any] = {}
    for word in words[1:]:
        field, _, value = word.partition("=")
        if word in _CUE_SWITCHES:
            settings[word] = True
        elif field in _CUE_FIELDS:
            try:
                settings[field] = _CUE_FIELDS[field](value)
            except (ValueError, ArgumentTypeError):
                raise InvalidValueError(f'"{value}" is not a value for {field}') from None
        else:
            known = ", ".join([*_CUE_FIELDS, *_CUE_SWITCHES])
            raise InvalidValueError(f'a cue has no "{word}"; use any of {known}')
    moves = {name: settings.pop(name) for name in vars(Placement()) if name in settings}
    return Cue(words[0], placement=Placement(**moves), **settings)
