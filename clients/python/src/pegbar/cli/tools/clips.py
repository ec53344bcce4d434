"""The tools that make clips fit for reuse: additive, looping, with root motion, and joined up."""

from __future__ import annotations

from argparse import Namespace

from pegbar.cli import lengths, output, selection
from pegbar.cli.arguments import Commands, Parser
from pegbar.cli.strip_options import parse_reference_pose
from pegbar.cli.tools import common, reporting
from pegbar.client import Client
from pegbar.edit import Edit

_CARRIER = "default: the one that carries the body"


def register(commands: Commands) -> None:
    """Adds the commands."""
    _add_additive(commands)
    _add_loop(commands)
    _add_root_motion(commands)
    _add_match_strip(commands)
    _add_transitions(commands)


def _add_additive(commands: Commands) -> None:
    examples = """
        pegbar tool additive wave --subtree shoulder.R
        pegbar tool additive run --clip walk --to hurry
    """
    summary = "make an additive Animation, of the difference from a pose or a clip"
    parser = common.add_tool(commands, "additive", _additive, summary, examples)
    references = parser.add_mutually_exclusive_group()
    references.add_argument(
        "--pose",
        type=parse_reference_pose,
        metavar="[C:]FRAME",
        help="a frame of A or of C, or rest; default: the first of the range",
    )
    references.add_argument("--clip", metavar="C", help="another Animation, second by second")
    common.add_scope(parser, layers=False)


def _additive(_: Client, edit: Edit, args: Namespace) -> str:
    edit.make_additive(args.animation, pose=args.pose, clip=args.clip, **common.scope(args))
    return f'Make "{args.animation}" additive' + (f' as "{args.to}"' if args.to else "")


def _add_loop(commands: Commands) -> None:
    examples = """
        pegbar tool loop take --search --min-length 100 --to cycle
        pegbar tool loop walk --on-the-spot
    """
    summary = "make a range end as it begins, and measure the seam"
    parser = common.add_tool(commands, "loop", _loop, summary, examples)
    add = parser.add_argument
    meaning = "on each side of the seam; default: half the loop"
    add("--blend", type=float, metavar="FRAMES", help=meaning)
    add("--joint", default="", help=f"that travels; {_CARRIER}")
    add("--on-the-spot", action="store_true", help="take the travel out too")
    add("--search", action="store_true", help="loop between the two frames most alike")
    meaning = "of the loop to look for; default: half a second"
    add("--min-length", type=float, metavar="FRAMES", help=meaning)
    common.add_scope(parser)


def _loop(_: Client, edit: Edit, args: Namespace) -> str:
    edit.make_loop(
        args.animation,
        blend=args.blend,
        joint=args.joint,
        on_the_spot=args.on_the_spot,
        search=args.search,
        min_length=args.min_length,
        **common.scope(args),
    )
    return f'Loop "{args.animation}"'


def _add_root_motion(commands: Commands) -> None:
    summary = "move a joint's travel over the floor to a transform above it"
    example = "pegbar tool extract-root walk --cutoff 0.5"
    parser = common.add_tool(commands, "extract-root", _extract_root, summary, example)
    _add_joints(parser)
    add = parser.add_argument
    add("--without-heading", action="store_true", help="leave its turning with the joint")
    add("--with-height", action="store_true", help="take its rise and fall too")
    add("--cutoff", type=float, default=0, metavar="HZ", help="take only slower motion")
    common.add_scope(parser)

    summary = "move a root's motion back to the joint"
    example = "pegbar tool restore-root walk"
    parser = common.add_tool(commands, "restore-root", _restore_root, summary, example)
    _add_joints(parser)
    common.add_scope(parser)


def _add_joints(parser: Parser) -> None:
    parser.add_argument("--joint", default="", help=_CARRIER)
    meaning = "one of its ancestors; default: the slot's own transform"
    parser.add_argument("--root", default="", metavar="JOINT", help=meaning)


def _extract_root(_: Client, edit: Edit, args: Namespace) -> str:
    edit.extract_root_motion(
        args.animation,
        joint=args.joint,
        root=args.root,
        without_heading=args.without_heading,
        with_height=args.with_height,
        cutoff=args.cutoff,
        **common.scope(args),
    )
    return f'Extract the root motion of "{args.animation}"'


def _restore_root(_: Client, edit: Edit, args: Namespace) -> str:
    edit.restore_root_motion(args.animation, joint=args.joint, root=args.root, **common.scope(args))
    return f'Restore the root motion of "{args.animation}"'


def _add_match_strip(commands: Commands) -> None:
    summary = "place a strip so that it goes on from the one before it"
    example = "pegbar tool match-strip shot run --joint foot.L"
    parser = common.add_tool(commands, "match-strip", _match_strip, summary, example)
    parser.add_animation()
    add = parser.add_argument
    add("strip", metavar="STRIP", help="its id or name")
    meaning = "default: the one of its layer that starts last before it"
    add("--previous", default="", metavar="STRIP", help=meaning)
    add("--joint", default="", help=_CARRIER)
    add("--frame", type=float, metavar="F", help="default: the middle of their overlap")
    add("--without-heading", action="store_true", help="move it, and do not turn it")
    add("--with-height", action="store_true", help="match the joint's height too")
    add("--slot", default="", help="needed unless there is only one")


def _match_strip(_: Client, edit: Edit, args: Namespace) -> str:
    edit.match_strip(
        args.animation,
        args.strip,
        previous=args.previous,
        joint=args.joint,
        frame=args.frame,
        without_heading=args.without_heading,
        with_height=args.with_height,
        slot=args.slot,
    )
    return f'Match strip "{args.strip}" of "{args.animation}"'


def _add_transitions(commands: Commands) -> None:
    summary = "find the frames at which one Animation passes into another most smoothly"
    example = "pegbar tool transitions walk run --count 3"
    parser = commands.add("transitions", _transitions, summary, example)
    parser.add_animation()
    add = parser.add_argument
    add("target", metavar="B", help="the Animation to pass into")
    selection.add_arguments(parser, layer=False, joints=True)
    meaning = "of A, or the name of a range; default: the key range"
    add("--range", type=common.frames, metavar="START:END", help=meaning)
    meaning = "of A, over which to compare; default: a quarter of a second"
    add("--window", type=float, metavar="FRAMES", help=meaning)
    add("--count", type=int, default=5, metavar="N", help="default: 5")
    add("--target-range", type=common.frames, metavar="START:END", help="as --range, for B")
    add("--target-slot", default="", metavar="SLOT", help="as --slot, for B")


def _transitions(client: Client, args: Namespace) -> None:
    found = client.find_transitions(
        args.animation,
        args.target,
        window=args.window,
        count=args.count,
        channels=selection.selector(args),
        source_range=args.range,
        target_range=args.target_range,
        target_slot=args.target_slot,
    )
    if args.json or not found:
        output.report(args, {"transitions": found}, "No transitions were found.")
        return
    unit = lengths.meters_per_unit(client, args)
    rows = [
        (
            output.number(each.source_frame),
            output.number(each.target_frame),
            reporting.size(each.distance, "units", unit),
        )
        for each in found
    ]
    output.table(("FROM FRAME", "TO FRAME", "DISTANCE"), rows)
