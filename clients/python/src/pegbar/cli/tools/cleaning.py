"""The tools that clean motion up, and that split it by frequency."""

from __future__ import annotations

from argparse import Namespace

from pegbar.cli import arguments, lengths
from pegbar.cli.arguments import Commands
from pegbar.cli.tools import common
from pegbar.client import Client
from pegbar.edit import Edit


def register(commands: Commands) -> None:
    """Adds the commands."""
    summary = "take the jumps out of Euler and quaternion curves"
    example = "pegbar tool filter-rotations take --overwrite"
    common.add_scope(common.add_tool(commands, "filter-rotations", _filter, summary, example))

    summary = "take out jitter, without delaying the motion"
    example = "pegbar tool smooth take --cutoff 8"
    parser = common.add_tool(commands, "smooth", _smooth, summary, example)
    parser.add_argument("--cutoff", type=float, default=6, metavar="HZ", help="default: 6")
    parser.add_argument("--strength", type=float, default=1, metavar="W", help="from 0 to 1")
    common.add_scope(parser)

    summary = "replace samples that leap away and back"
    example = "pegbar tool despike take --max-frames 5"
    parser = common.add_tool(commands, "despike", _despike, summary, example)
    usual = "times the usual roughness; default: 8"
    parser.add_argument("--threshold", type=float, metavar="N", help=usual)
    parser.add_argument("--max-frames", type=int, default=3, metavar="N", help="default: 3")
    common.add_scope(parser)

    summary = "fit Bézier curves with few keys, within a distance in world space"
    example = "pegbar tool reduce take --tolerance 2mm --overwrite"
    parser = common.add_tool(commands, "reduce", _reduce, summary, example)
    parser.add_argument("--tolerance", type=lengths.one, metavar="LENGTH", help="default: 1mm")
    skin = "points this far from each joint count too; default: 3cm"
    parser.add_argument("--skin-distance", type=lengths.one, metavar="LENGTH", help=skin)
    other = "for numbers that move no joint; default: 0.001"
    parser.add_argument("--value-tolerance", type=float, metavar="N", help=other)
    common.add_scope(parser)

    summary = "split motion by frequency into layers, to calm or exaggerate each"
    example = "pegbar tool bands walk --cutoffs 1,4"
    parser = common.add_tool(commands, "bands", _bands, summary, example)
    parser.add_argument(
        "--cutoffs", type=arguments.numbers, default=(), metavar="LIST", help="in Hz; default: 1,4"
    )
    most = "how far a band's influence can exaggerate it; default: 2"
    parser.add_argument("--headroom", type=float, default=2, metavar="N", help=most)
    common.add_scope(parser)


def _filter(_: Client, edit: Edit, args: Namespace) -> str:
    edit.filter_rotations(args.animation, **common.scope(args))
    return f'Filter the rotations of "{args.animation}"'


def _smooth(_: Client, edit: Edit, args: Namespace) -> str:
    edit.smooth_motion(
        args.animation, cutoff=args.cutoff, strength=args.strength, **common.scope(args)
    )
    return f'Smooth "{args.animation}"'


def _despike(_: Client, edit: Edit, args: Namespace) -> str:
    edit.remove_spikes(
        args.animation, threshold=args.threshold, max_frames=args.max_frames, **common.scope(args)
    )
    return f'Remove spikes from "{args.animation}"'


def _reduce(client: Client, edit: Edit, args: Namespace) -> str:
    edit.reduce_keys(
        args.animation,
        tolerance=lengths.in_units(client, args, args.tolerance),
        skin_distance=lengths.in_units(client, args, args.skin_distance),
        value_tolerance=args.value_tolerance,
        **common.scope(args),
    )
    return f'Reduce the keys of "{args.animation}"'


def _bands(_: Client, edit: Edit, args: Namespace) -> str:
    edit.split_bands(args.animation, args.cutoffs, headroom=args.headroom, **common.scope(args))
    return f'Split "{args.animation}" into bands'
