"""The export of motion files."""

from __future__ import annotations

import math
import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import BinaryIO

from pegbar import _enums, _files, _origins, _units
from pegbar.cli import arguments, export_warnings, exported_events, output, when
from pegbar.cli.arguments import Parser
from pegbar.client import Client
from pegbar.errors import InvalidValueError
from pegbar.files import ExportClip, ExportedClip, WorstError
from pegbar.reader import Reader

# Arguments of `Reader.export`.
_SETTINGS = (
    *("slot", "joints", "subtrees", "rate", "filter", "loop", "start_frame", "unit", "up_axis"),
    *("source_unit", "source_up_axis", "with_model"),
)
_FILES = ("events", "overwrite")
# By where each is stored.
OPTIONS = {
    name: f"--{name.replace('_', '-')}"
    for name in (*_SETTINGS, "range", "named_ranges", "all_ranges", "clip_names", *_FILES)
} | {"subtrees": "--subtree", "version": "--version", "latest": "--latest or --latest-approved"}

_HEADINGS = ("CLIP", "SECONDS", "KEPT", "BAKED", "DROPPED", "WORST DISTANCE", "WORST ANGLE")


def add_arguments(parser: Parser) -> None:
    """Takes `OPTIONS`."""
    meaning = "even if FILE is the one that a clip was imported from; any other is replaced anyway"
    parser.add_argument("--overwrite", action="store_true", help=meaning)
    _add_contents(parser)
    add = parser.add_argument_group("time").add_argument
    add("--rate", metavar="R", help="sample everything at this, such as 30 or 30000/1001")
    add("--filter", action="store_true", help="first smooth away what would strobe at --rate")
    add("--loop", action="store_true", help="end with the first pose, a frame after the last")
    meaning = "where each clip begins; default: 0, but in USD its first frame"
    add("--start-frame", type=float, metavar="F", help=meaning)

    add = parser.add_argument_group("space").add_argument
    add("--unit", help=f"convert to this: {', '.join(_units.METERS)}, or a length in meters")
    axes = _enums.UP_AXIS.choices
    add("--up-axis", type=str.lower, choices=axes, help="turn this axis up")
    meaning = "the present one, if the Skeleton does not say"
    add("--source-unit", metavar="UNIT", help=meaning)
    add("--source-up-axis", type=str.lower, choices=axes, help=meaning)


def _add_contents(parser: Parser) -> None:
    group = parser.add_argument_group("what a motion file holds")
    published = group.add_mutually_exclusive_group()
    when.add_version(published)
    when.add_latest(published)
    add = group.add_mutually_exclusive_group().add_argument
    add("--range", type=arguments.span, metavar="START:END", help="default: the key range")
    add("--named-ranges", type=arguments.names, metavar="LIST", help="a clip for each of these")
    add("--all-ranges", action="store_true", help="a clip for each named range")
    add = group.add_argument
    add("--clip-names", type=arguments.names, metavar="LIST", help="one for each clip")
    add("--slot", default="", help="only this one")
    add("--joints", type=arguments.names, default=[], metavar="LIST", help="only these")
    meaning = "only this joint and all that hang from it; repeatable"
    add("--subtree", dest="subtrees", action="append", default=[], metavar="JOINT", help=meaning)
    add("--with-model", action="store_true", help="for glTF: the meshes that the Skeleton came in")
    add("--events", metavar="FILE", help="also write the clips' events to this file, as JSON")


def run(client: Client, args: Namespace) -> None:
    """Exports `args.addresses` to `args.file`."""
    reader = client.at(args.revision).snapshot()
    addresses = args.addresses
    if not args.overwrite:
        animations = (reader.get_data_block(each, "animation") for each in addresses)
        _origins.refuse_replacing(args.file, animations, "--overwrite")
    if args.version is not None or args.latest:
        if len(addresses) > 1:
            raise InvalidValueError(
                "a version is of one Animation; export each to its own file, "
                "or play them in pinned strips and export those Animations"
            )
        block = reader.get_data_block(addresses[0], "animation")
        reader, addresses = when.reader(reader, args, block), [block.id]
    clips = _clips(reader, addresses, args)
    with ExitStack() as stack:
        # Opened first, so that a place that cannot be written leaves the old motion file too.
        events_file = stack.enter_context(_opening_events(args)) if args.events else None
        with output.writing(args.file):
            settings = {name: vars(args)[name] for name in _SETTINGS}
            result = reader.export(clips, args.file, overwrite=True, **settings)
        if events_file:
            events_file.write(exported_events.as_json(reader, clips, result.clips).encode())
    output.warn(export_warnings.folded(result, has_events_file=bool(args.events)))
    size = output.count(result.size, "byte")
    files = f'"{args.file}"' + (f', and the events to "{args.events}"' if args.events else "")
    output.report(args, result, f"Wrote {size} to {files} (revision {result.revision}).")
    if not args.json:
        unit = f" {args.unit}" if args.unit in _units.METERS else ""
        output.section(_HEADINGS, [_row(clip, unit) for clip in result.clips])
        if note := export_warnings.table_note(result):
            output.say(note)


@contextmanager
def _opening_events(args: Namespace) -> Iterator[BinaryIO]:
    if os.path.realpath(args.events) == os.path.realpath(args.file):
        raise InvalidValueError("--events needs a file of its own, such as events.json")
    with output.writing(args.events), _files.replacing(args.events) as file:
        yield file


def _clips(reader: Reader, addresses: list[str], args: Namespace) -> list[ExportClip]:
    clips: list[ExportClip] = []
    for address in addresses:
        if args.all_ranges:
            ranges = [each.id for each in reader.list_named_ranges(address)]
            if not ranges:
                raise InvalidValueError(
                    f'"{address}" has no named ranges; `pegbar range add` adds one'
                )
        else:
            ranges = args.named_ranges or [""]
        clips += [ExportClip(address, range=args.range, named_range=each) for each in ranges]
    if args.clip_names is None:
        return clips
    if len(args.clip_names) != len(clips):
        given, wanted = output.count(len(args.clip_names), "name"), output.count(len(clips), "clip")
        raise InvalidValueError(f"--clip-names has {given} for {wanted}")
    return [replace(clip, name=name) for clip, name in zip(clips, args.clip_names)]


def _row(clip: ExportedClip, unit: str) -> tuple[object, ...]:
    return (
        clip.name,
        output.number(clip.seconds),
        clip.kept_count,
        clip.baked_count,
        clip.dropped_count,
        _worst(f"{clip.position_error.size:.2g}{unit}", clip.position_error),
        _worst(f"{math.degrees(clip.angle_error.size):.2g} deg", clip.angle_error),
    )


def _worst(size: str, error: WorstError) -> str:
    return f"{size} ({error.target}, frame {output.number(error.frame)})" if error.size else "0"
