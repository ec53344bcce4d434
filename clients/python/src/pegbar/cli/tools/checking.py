"""The command that checks motion before it is published."""

from __future__ import annotations

import sys
from argparse import Namespace

from pegbar import _enums
from pegbar.checks import Fault, MotionCheck
from pegbar.cli import arguments, lengths, output, selection, when
from pegbar.cli.arguments import Commands
from pegbar.cli.failures import FaultsFoundError
from pegbar.cli.tools import common, reporting
from pegbar.client import Client


def register(commands: Commands) -> None:
    """Adds the command."""
    summary = "find flips, spikes, loop seams, foot slide and more; exits with 3 if there are any"
    example = "pegbar tool check walk\npegbar tool check walk --kinds loop_seam --leniency 2"
    parser = commands.add("check", _check, summary, example)
    kinds = f"of {', '.join(_enums.FAULT_KIND.choices)}"
    parser.add_argument("--kinds", type=arguments.names, default=(), metavar="LIST", help=kinds)
    scale = "multiplies the size from which something is a fault"
    parser.add_argument("--leniency", type=float, default=1, metavar="N", help=scale)
    common.add_scope(parser, writes=False)
    common.add_contact_settings(parser)
    when.add_arguments(parser, pin=False)
    parser.add_revision()


def _check(client: Client, args: Namespace) -> None:
    common.refuse_further_animations(client, args)
    reader, name = client.at(args.revision), args.animation
    if when.is_given(args):
        block = reader.get_data_block(name, "animation")
        # The version may have had another name.
        reader, args.animation = when.reader(reader, args, block), block.id
    check = reader.check_motion(
        args.animation,
        kinds=[kind.replace("-", "_") for kind in args.kinds],
        leniency=args.leniency,
        contacts=common.contact_settings(reader, args),
        channels=selection.selector(args),
        range=args.range,
    )
    output.warn(check.warnings)
    if args.json or not check.faults:
        output.report(args, check, f'Found no faults in "{name}".')
    else:
        _print_faults(check, lengths.meters_per_unit(reader, args))
    if check.fault_count:
        sys.stdout.flush()
        raise FaultsFoundError(f'"{name}" has {output.count(check.fault_count, "fault")}')


def _print_faults(check: MotionCheck, unit: float) -> None:
    several_slots = len({fault.slot for fault in check.faults}) > 1

    def row(fault: Fault) -> tuple[str, ...]:
        amount, rate, _ = fault.unit.partition(" a frame")
        subject = f"{fault.path}: " if fault.kind == "unbound_channel" else ""
        return (
            output.number(fault.frame),
            output.frame_range(fault.range),
            fault.kind.replace("_", " "),
            reporting.size(fault.size, amount, unit) + rate,
            (f"{fault.slot}: " if several_slots else "") + subject + fault.description,
        )

    output.table(("FRAME", "RANGE", "FAULT", "SIZE", "WHAT"), map(row, check.faults))
