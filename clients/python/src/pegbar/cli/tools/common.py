"""What the commands of `pegbar tool` share: their scope, and how they run and report."""

from __future__ import annotations

import argparse
import dataclasses
import math
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Callable

from pegbar import _enums, _units
from pegbar.cli import arguments, measures, output, selection
from pegbar.cli.arguments import Commands, Parser
from pegbar.client import Client
from pegbar.edit import Edit
from pegbar.errors import InvalidValueError, NotFoundError
from pegbar.reader import Reader
from pegbar.records import EditResult
from pegbar.tools import ContactSettings, Falloff, ToolProgress, ToolScope

# A smaller measurement is what arithmetic leaves of 0.
_ROUNDING = 1e-9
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
    group.add_argument("--floor", type=length, metavar="LENGTH", help="its height")
    group.add_argument("--max-height", type=length, metavar="LENGTH", help="of a planted foot")
    group.add_argument("--max-speed", type=length, metavar="LENGTH", help="likewise, a second")
    group.add_argument("--min-seconds", type=float, metavar="S", help="of a contact or a gap")


def contact_settings(client: Reader, args: Namespace) -> ContactSettings:
    """What `add_contact_settings` took."""
    return ContactSettings(
        args.feet,
        in_units(client, args, args.floor),
        in_units(client, args, args.max_height) or 0,
        in_units(client, args, args.max_speed) or 0,
        args.min_seconds,
    )


@dataclass(frozen=True)
class Length:
    """A number, in the skeleton's units or else in a unit of so many meters."""

    amount: float
    meters: float | None


def length(text: str) -> Length:
    """Parses "0.2" or "5mm"."""
    parts = re.fullmatch(rf"(.*?) ?({'|'.join(_units.METERS)})?", text)
    try:
        return Length(
            float(parts[1] if parts else text), _units.METERS.get((parts and parts[2]) or "")
        )
    except ValueError:
        raise argparse.ArgumentTypeError(f'"{text}" is not a length such as 0.2 or 5mm') from None


def lengths(text: str) -> list[Length]:
    """Parses "0,0,1m"."""
    return [length(part) for part in text.split(",")]


def in_units(client: Reader, args: Namespace, given: Length | None) -> float | None:
    """A length in the units of the Animation's skeleton."""
    if given is None:
        return None
    if given.meters is None:
        return given.amount
    unit = meters_per_unit(client, args)
    if not unit:
        raise InvalidValueError(
            f'the unit of "{args.animation}" is unknown; give lengths as plain numbers, '
            "or set its skeleton's with `pegbar set SKELETON --unit`"
        )
    return given.amount * given.meters / unit


def point(client: Client, args: Namespace, given: list[Length] | None) -> list[float]:
    """Likewise for what `lengths` took. Empty for None."""
    return [in_units(client, args, each) or 0 for each in given or ()]


def meters_per_unit(client: Reader, args: Namespace) -> float:
    """That of the chosen slot's skeleton, or 0 if it is unknown."""
    chosen = getattr(args, "slot", "")
    for slot in client.list_slots(args.animation):
        if slot.skeleton and chosen in ("", slot.id, slot.label):
            return client.get_data_block(slot.skeleton.data_block).meters_per_unit or 0
    return 0


def _run(client: Client, args: Namespace, add: AddTool) -> None:
    refuse_further_animations(client, args)
    # Without --message, the message is known only once the tool is added.
    edit = client.edit()
    what = add(client, edit, args)
    edit.message = edit.message or what
    with _progress() as progress:
        outcome = (
            edit.try_out(progress=progress) if args.dry_run else edit.commit(progress=progress)
        )
    (result,) = outcome.results
    done = what + (f": {output.count(result.key_count, 'key')}" if result.key_count else "")
    fields = {name: getattr(result, name) for name in _REPORTED}
    if args.dry_run:
        output.warn(outcome.warnings)
        value = {**fields, "revision": outcome.revision, "warnings": outcome.warnings}
        output.report(args, value, f"{done} (nothing was changed).")
    else:
        output.report_commit(args, outcome, done, **fields)
    if args.json:
        return
    if result.id and not args.dry_run and "to_layer" in args:
        _print_place(client, args, result.id)
    _print_figures(result, meters_per_unit(client, args) if "animation" in args else 0)


def _print_place(client: Client, args: Namespace, made: str) -> None:
    """Names a layer or Animation whose name the tool chose."""
    if args.to or args.to_layer or args.overwrite:
        return
    for layer in client.list_layers(args.animation):
        if layer.id == made:
            output.say(f'The result is in the new layer "{layer.name}".')
            return
    with suppress(NotFoundError):
        name = client.get_data_block(made, "animation").name
        output.say(f'The result is the new Animation "{name}".')


_REPORTED = ("id", "ids", "key_count", "deviation", "measurements", "solver", "joint_map")


def _print_figures(result: EditResult, unit: float) -> None:
    rows = [dataclasses.astuple(each) for each in result.measurements.values()]
    if result.deviation:
        rows.insert(0, ("deviation", result.deviation, "units", None, ""))
    if solver := result.solver:
        name = "residual" if solver.converged else "residual (not met)"
        rows.insert(0, (name, solver.residual, "units", solver.frame, solver.constraint))
    cells = [
        (name.replace("_", " "), size(value, kind, unit), _place(frame, joint))
        for name, value, kind, frame, joint in rows
    ]
    output.section(("MEASURED", "VALUE", "WHERE"), cells)
    if pairs := result.joint_map:
        output.say(f"Paired {output.count(len(pairs.pairs), 'joint')}.")
        for side, left in (("source", pairs.unmapped_sources), ("target", pairs.unmapped_targets)):
            if left:
                output.say(f"Left out of the {side}: {output.some(left, 12)}.")


def size(value: float, unit: str, meters: float) -> str:
    """A measurement for people. `meters` is the length of the skeleton's unit, or 0."""
    if abs(value) < _ROUNDING:
        value = 0
    if unit == "units a second" and meters:
        return f"{measures.distance(value, meters)}/s"
    if unit == "units":
        return measures.distance(value, meters)
    if unit == "radians":
        return measures.angle(math.degrees(value))
    return f"{measures.figure(value)} {unit}".strip()


def _place(frame: float | None, joint: str) -> str:
    at = "" if frame is None else f"frame {output.number(frame)}"
    return ", ".join(filter(None, (at, joint))) or "-"


@contextmanager
def _progress() -> Iterator[ToolProgress | None]:
    """One line on stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return

    def show(step: str, share: float) -> None:
        print(f"\r\033[K{output.printable(step)}: {share:.0%}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print("\r\033[K", end="", file=sys.stderr, flush=True)


def frames(text: str) -> tuple[float, float] | str:
    """Parses "START:END", or the name of a range."""
    return arguments.span(text) if re.fullmatch(r"[-+.\de]*:[-+.\de]*", text) else text


def _one_or_two(text: str) -> tuple[float, float]:
    sides = arguments.numbers(text)
    if len(sides) > len(("before", "after")):
        raise argparse.ArgumentTypeError(f'"{text}" is not a falloff such as 12 or 4,12')
    return sides[0], sides[-1]
