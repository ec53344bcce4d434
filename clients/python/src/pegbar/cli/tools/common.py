"""What the commands of `pegbar tool` share: their options, and how they run."""

from __future__ import annotations

import argparse
import re
from argparse import Namespace
from typing import Callable

from pegbar import _enums
from pegbar.cli import arguments, lengths, selection
from pegbar.cli.arguments import Commands, Parser
from pegbar.cli.tools import reporting
from pegbar.client import Client
from pegbar.edit import Edit
from pegbar.errors import InvalidValueError, NotFoundError
from pegbar.reader import Reader
from pegbar.tools import Contact, ContactSettings, Falloff, ToolScope

# As a path, these are no Animation's name even where one is called so.
_TRANSFORM_PATHS = ("location", "rotation_euler", "rotation_quaternion", "scale")

# Adds one tool to an edit, and says what it does, as in 'Smooth "walk"'.
AddTool = Callable[[Client, Edit, Namespace], str]


def add_tool(commands: Commands, name: str, add: AddTool, summary: str, examples: str) -> Parser:
    """Adds a command that commits one tool, and reports its result."""
    parser = commands.add(name, lambda client, args: _run(client, args, add), summary, examples)
    parser.add_argument("--dry-run", action="store_true", help="report, and change nothing")
    return parser


def add_scope(parser: Parser, *, layers: bool = True, writes: bool = True) -> None:
    """Takes A, channels, a range and a destination. Without `layers`, that is a new Animation."""
    parser.add_animation()
    selection.add_arguments(parser, layer=False, joints=True)
    parser.add_argument(
        "--range",
        type=frames,
        metavar="START:END",
        help="or the name of a range; default: the key range",
    )
    parser.set_defaults(to=None, to_layer=None, overwrite=False)
    if not writes:
        return
    places = parser.add_argument_group("destination").add_mutually_exclusive_group()
    places.add_argument("--to", metavar="B", help="a new Animation")
    if layers:
        places.add_argument("--to-layer", metavar="NAME", help="a new layer on top; the default")
        places.add_argument(
            "--overwrite", action="store_true", help="replace the keys of the only layer"
        )
        places.add_argument(
            "--layer", dest="overwrite", metavar="NAME", help="replace the keys of this layer"
        )


def scope(args: Namespace) -> ToolScope:
    """What `add_scope` took."""
    return {
        "channels": selection.selector(args),
        "range": args.range,
        "to_layer": args.to_layer,
        "to_animation": args.to,
        "overwrite": args.overwrite,
    }


def refuse_further_animations(client: Client, args: Namespace) -> None:
    """In `check walk run`, "run" would be a path that takes in nothing, and so would pass."""
    for path in getattr(args, "paths", ()):
        if path in _TRANSFORM_PATHS or "[" in path:
            continue
        try:
            client.get_data_block(path, "animation")
        except NotFoundError:
            continue
        raise InvalidValueError(
            f'a tool takes one Animation and then channel paths; run it again for "{path}", '
            "or give a property of that name with --pattern"
        )


def add_falloff(parser: Parser) -> None:
    """Takes how a change fades out."""
    parser.add_argument(
        "--falloff",
        type=_one_or_two,
        metavar="FRAMES",
        help="on each side, or BEFORE,AFTER; default: half a second",
    )
    parser.add_choice("--falloff-shape", _enums.FALLOFF_SHAPE.choices, "default: smooth")


def falloff(args: Namespace) -> Falloff:
    """What `add_falloff` took."""
    before, after = args.falloff or (None, None)
    return Falloff(before, after, args.falloff_shape or "smooth")


def add_contact_settings(parser: Parser) -> None:
    """Takes how to tell that a foot is planted."""
    group = parser.add_argument_group("contacts", "The defaults suit the figure.")
    group.add_argument("--feet", type=arguments.names, default=(), metavar="LIST", help="joints")
    group.add_argument("--floor", type=lengths.one, metavar="LENGTH", help="its height")
    group.add_argument("--max-height", type=lengths.one, metavar="LENGTH", help="of a planted foot")
    group.add_argument("--max-speed", type=lengths.one, metavar="LENGTH", help="likewise, a second")
    group.add_argument("--min-seconds", type=float, metavar="S", help="of a contact or a gap")


def contact_settings(reader: Reader, args: Namespace) -> ContactSettings:
    """What `add_contact_settings` took."""
    return ContactSettings(
        args.feet,
        lengths.in_units(reader, args, args.floor),
        lengths.in_units(reader, args, args.max_height) or 0,
        lengths.in_units(reader, args, args.max_speed) or 0,
        args.min_seconds,
    )


def frames(text: str) -> tuple[float, float] | str:
    """Parses "START:END", or the name of a range."""
    return arguments.span(text) if re.fullmatch(r"[-+.\de]*:[-+.\de]*", text) else text


def contact(text: str) -> Contact:
    """Parses "JOINT@START:END"."""
    joint, _, planted = text.rpartition("@")
    if not joint:
        raise argparse.ArgumentTypeError(f'"{text}" is not a contact such as foot.L@0:12')
    return Contact(joint, arguments.span(planted))


def _one_or_two(text: str) -> tuple[float, float]:
    sides = arguments.numbers(text)
    if len(sides) > len(("before", "after")):
        raise argparse.ArgumentTypeError(f'"{text}" is not a falloff such as 12 or 4,12')
    return sides[0], sides[-1]


def _run(client: Client, args: Namespace, add: AddTool) -> None:
    refuse_further_animations(client, args)
    # Without --message, the message is known only once the tool is added.
    edit = client.edit()
    what = add(client, edit, args)
    edit.message = edit.message or what
    with reporting.progress_line() as progress:
        outcome = (
            edit.try_out(progress=progress) if args.dry_run else edit.commit(progress=progress)
        )
    reporting.print_outcome(client, args, outcome, what)
