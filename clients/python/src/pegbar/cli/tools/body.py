"""The tools that know a body's parts: mirror, contacts, retarget and map-joints."""

from __future__ import annotations

import json
from argparse import Namespace
from pathlib import Path

from pegbar import _enums, _files
from pegbar.cli import output, strip_options
from pegbar.cli.arguments import Commands, Parser
from pegbar.cli.tools import common
from pegbar.client import Client
from pegbar.edit import Edit
from pegbar.errors import InvalidFileError, InvalidValueError
from pegbar.tools import JointMap


def register(commands: Commands) -> None:
    """Adds the commands."""
    example = "pegbar tool mirror wave --to wave_left"
    parser = common.add_tool(commands, "mirror", _mirror, "swap left and right", example)
    parser.add_choice("--axis", _enums.AXIS.choices, "from side to side; default: as at rest")
    _add_pairs(parser)
    common.add_scope(parser)

    summary = "mark with events where feet are planted and lifted"
    parser = common.add_tool(commands, "contacts", _contacts, summary, "pegbar tool contacts walk")
    common.add_contact_settings(parser)
    common.add_scope(parser, writes=False)

    _register_retarget(commands)

    summary = "show which joints of two skeletons go together, or one's body parts"
    examples = """
        pegbar tool map-joints humanoid
        pegbar tool map-joints capture humanoid --save-map capture.json
    """
    parser = commands.add("map-joints", _map_joints, summary, examples)
    parser.add_argument("source", metavar="SOURCE", help="a Skeleton, or what has one")
    parser.add_argument("target", nargs="?", metavar="TARGET", help="likewise")
    _add_pairs(parser, saves=True)


def _register_retarget(commands: Commands) -> None:
    examples = """
        pegbar tool retarget capture --skeleton humanoid --to stroll
        pegbar tool retarget walk --skeleton suit --target-pose dance:0 --map suit.json
    """
    summary = "make an Animation that plays A on another skeleton"
    parser = common.add_tool(commands, "retarget", _retarget, summary, examples)
    parser.add_argument("--skeleton", required=True, metavar="S", help="the target")
    for side, form in (("source", "[B:]FRAME"), ("target", "B:FRAME")):
        parser.add_argument(
            f"--{side}-pose",
            type=strip_options.parse_reference_pose,
            metavar=form,
            help=f"where the {side} stands upright; default: rest",
        )
    meaning = "of travel over the floor; default: as the legs' length"
    parser.add_argument("--travel-scale", type=float, metavar="FACTOR", help=meaning)
    _add_pairs(parser, saves=True)
    common.add_scope(parser, layers=False)


def _add_pairs(parser: Parser, *, saves: bool = False) -> None:
    group = parser.add_argument_group("pairs", "They come before what names give.")
    group.add_argument(
        "--pair",
        nargs=2,
        action="append",
        default=[],
        metavar=("JOINT", "OTHER"),
        help='an OTHER of "" leaves the joint out; repeatable',
    )
    group.add_argument("--map", metavar="FILE", help='JSON: {"pairs": {"JOINT": "OTHER" or null}}')
    if saves:
        group.add_argument("--only-pairs", action="store_true", help="pair no others")
        group.add_argument("--save-map", metavar="FILE", help="write all pairs there, for --map")


def _pairs(args: Namespace) -> dict[str, str | None]:
    given = dict(args.pair)
    if len(given) < len(args.pair):
        raise InvalidValueError("a joint is given --pair twice")
    saved = _read_map(args.map) if args.map else {}
    taken = set(filter(None, given.values()))
    return {source: target for source, target in saved.items() if target not in taken} | given


def _read_map(file: str) -> dict[str, str | None]:
    try:
        value = json.loads(Path(file).read_bytes())
    except OSError as error:
        raise InvalidFileError(f'cannot read "{file}": {error.strerror}') from None
    except (ValueError, RecursionError) as error:
        raise InvalidFileError(f'"{file}" is not JSON: {error}') from None
    pairs = value.get("pairs") if isinstance(value, dict) else None
    if isinstance(pairs, dict) and all(t is None or isinstance(t, str) for t in pairs.values()):
        return pairs
    raise InvalidFileError(
        f'"{file}" is not a joint map, such as {{"pairs": {{"Hips": "pelvis", "Tail": null}}}}'
    )


def _save_map(file: str, found: JointMap) -> None:
    pairs = {pair.source: pair.target for pair in found.pairs}
    value = {"pairs": pairs | dict.fromkeys(found.unmapped_sources)}
    with output.writing(file), _files.replacing(file) as saved:
        saved.write(f"{json.dumps(value, indent=2, ensure_ascii=False)}\n".encode())


def _mirror(_: Client, edit: Edit, args: Namespace) -> str:
    edit.mirror(args.animation, axis=args.axis, pairs=_pairs(args), **common.scope(args))
    return f'Mirror "{args.animation}"'


def _contacts(client: Client, edit: Edit, args: Namespace) -> str:
    edit.detect_contacts(
        args.animation, common.contact_settings(client, args), **common.scope(args)
    )
    return f'Detect the contacts of "{args.animation}"'


def _retarget(_: Client, edit: Edit, args: Namespace) -> str:
    pairs = _pairs(args)
    edit.retarget(
        args.animation,
        args.skeleton,
        pairs=pairs,
        only_pairs=args.only_pairs,
        source_pose=args.source_pose,
        target_pose=args.target_pose,
        travel_scale=args.travel_scale,
        **common.scope(args),
    )
    # The server keeps what it has worked out, so the commit does not repeat this.
    if args.save_map and (found := edit.try_out().results[0].joint_map):
        _save_map(args.save_map, found)
    return f'Retarget "{args.animation}" onto "{args.skeleton}"'


def _map_joints(client: Client, args: Namespace) -> None:
    found = client.map_joints(
        args.source, args.target, pairs=_pairs(args), only_pairs=args.only_pairs
    )
    if args.save_map:
        _save_map(args.save_map, found)
    if args.json:
        print(output.to_json(found))
    elif args.target is None:
        output.table(("JOINT", "PART"), [(p.source, p.body_part or "-") for p in found.pairs])
    else:
        rows = [(pair.source, pair.target, pair.body_part or "-") for pair in found.pairs]
        rows += [(joint, "-", "-") for joint in found.unmapped_sources]
        rows += [("-", joint, "-") for joint in found.unmapped_targets]
        output.table(("SOURCE", "TARGET", "PART"), rows)
