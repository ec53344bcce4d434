"""The command trail."""

from __future__ import annotations

import math
from argparse import Namespace
from typing import Any

from pegbar.cli import arguments, measures, output, subject
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.trails import Trail


def register(commands: Commands) -> None:
    """Adds the command."""
    examples = """
        pegbar trail walk --joints hand.L --range 0:16:2
        pegbar trail jump --subtree thigh.L --tips --summary
    """
    summary = "print the paths of joints or objects, with their speed and keys"
    parser = commands.add("trail", _trail, summary, examples)
    subject.add_arguments(parser)
    parser.add_argument(
        "--joints", type=arguments.names, default=(), metavar="LIST", help="only these targets"
    )
    subject.add_subtrees(parser)
    parser.add_argument("--slot", default="", help="only this slot")
    parser.add_argument(
        "--range",
        type=arguments.time_range,
        metavar="START:END[:STEP]",
        help="default: a Scene's range, or that of all keys",
    )
    followed = parser.add_mutually_exclusive_group()
    followed.add_argument(
        "--point",
        type=arguments.vector(3),
        default=(),
        metavar="X,Y,Z",
        help="follow this point in each target's own space, and not its origin",
    )
    followed.add_argument("--tips", action="store_true", help="follow the tip of each joint")
    parser.add_argument("--without-keys", action="store_true", help="leave out the key marks")
    parser.add_argument("--summary", action="store_true", help="only each length and top speed")


def _trail(client: Client, args: Namespace) -> None:
    reader, address = subject.find(client, args)
    trails = reader.trails(
        address,
        args.joints,
        subtrees=args.subtrees,
        **arguments.sampling(args.range),
        point=args.point,
        tips=args.tips,
        without_keys=args.without_keys,
        slot=args.slot,
        solo=args.solo,
        mute=args.mute,
    )
    output.warn(trails.layout.warnings)
    unit = trails.meters_per_unit
    if args.json:
        frames = {} if args.summary else {"frames": trails.frames.tolist()}
        entries = [_totals(each) | ({} if args.summary else _samples(each)) for each in trails]
        value = {"revision": trails.revision, "meters_per_unit": unit, **frames, "trails": entries}
        print(output.to_json(value))
        return
    if not args.summary:
        rows = [row for each in trails for row in _rows(each, unit)]
        output.table(("TARGET", "FRAME", "X", "Y", "Z", "SPEED", "KEY"), rows)
        output.say()
    totals = [_total_row(each, unit) for each in trails]
    output.table(("TARGET", "FRAMES", "LENGTH", "TOP SPEED", "AT FRAME"), totals)


def _totals(trail: Trail) -> dict[str, Any]:
    positions, speeds = trail.positions.tolist(), trail.speeds.tolist()
    fastest = speeds.index(max(speeds))
    return {
        "target": trail.target,
        "length": math.fsum(map(math.dist, positions, positions[1:])),
        "top_speed": speeds[fastest],
        "top_speed_frame": float(trail.frames[fastest]),
    }


def _samples(trail: Trail) -> dict[str, Any]:
    columns = (trail.key_frames, trail.key_positions, trail.key_types, trail.own_keys)
    keys = [
        dict(zip(("frame", "position", "type", "own"), key))
        for key in zip(*(column.tolist() for column in columns))
    ]
    return {"positions": trail.positions.tolist(), "speeds": trail.speeds.tolist(), "keys": keys}


def _rows(trail: Trail, unit: float) -> list[tuple[str, ...]]:
    """A key that lies between samples has a row of its own."""
    samples = _samples(trail)
    frames = trail.frames.tolist()
    speeds = dict(zip(frames, samples["speeds"]))
    keys = {key["frame"]: key for key in samples["keys"]}
    positions = {frame: key["position"] for frame, key in keys.items()}
    positions.update(zip(frames, samples["positions"]))
    return [
        (
            trail.target,
            output.number(frame),
            *map(output.number, position),
            f"{measures.distance(speeds[frame], unit)}/s" if frame in speeds else "-",
            _key_cell(keys[frame]) if frame in keys else "",
        )
        for frame, position in sorted(positions.items())
    ]


def _key_cell(key: dict[str, Any]) -> str:
    return f"{key['type']}{'' if key['own'] else ' of a parent'}"


def _total_row(trail: Trail, unit: float) -> tuple[str, ...]:
    totals = _totals(trail)
    return (
        trail.target,
        output.frame_range((float(trail.frames[0]), float(trail.frames[-1]))),
        measures.distance(totals["length"], unit),
        f"{measures.distance(totals['top_speed'], unit)}/s",
        output.number(totals["top_speed_frame"]),
    )
