"""What a tool prints: its progress, where its result went, and what it measured."""

from __future__ import annotations

import dataclasses
import math
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pegbar.cli import lengths, measures, output
from pegbar.client import Client
from pegbar.errors import NotFoundError
from pegbar.records import CommitResult, EditResult
from pegbar.tools import ToolProgress

# A smaller measurement is what arithmetic leaves of 0.
_ROUNDING = 1e-9
_REPORTED = ("id", "ids", "key_count", "deviation", "measurements", "solver", "joint_map")


def print_outcome(client: Client, args: Namespace, outcome: CommitResult, what: str) -> None:
    """Prints the commit or the dry run of one tool. `what` is such as 'Smooth "walk"'."""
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
    _print_figures(result, lengths.meters_per_unit(client, args) if "animation" in args else 0)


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
def progress_line() -> Iterator[ToolProgress | None]:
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
