"""The pose commands."""

from __future__ import annotations

import dataclasses
from argparse import Namespace

from pegbar.cli import arguments, binding, extraction, output, selection, when
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.errors import InvalidValueError
from pegbar.records import Info


def register(commands: Commands) -> None:
    """Adds the commands."""
    group = commands.group("pose", "keep poses and snippets, and apply them")

    examples = """
        pegbar pose save shot fist --frame 12 --subtree hand.L --catalogue hero/hands
        pegbar pose save shot nod --range 20:28 --joints neck,head
    """
    summary = "keep one frame as a pose, or a few as a snippet"
    parser = group.add("save", _save, summary, examples)
    parser.add_animation()
    parser.add_argument("name", metavar="NEW")
    parser.add_argument("--to-library", metavar="LIBRARY", help="default: the working library")
    extraction.add_arguments(parser)

    examples = "pegbar pose apply shot fist --frame 30 --layer Hands --set 'left hand' --weight 0.5"
    parser = group.add("apply", _apply, "key a layer towards a pose or snippet", examples)
    parser.add_animation()
    parser.add_argument("pose", metavar="POSE", help="any Animation")
    parser.add_argument("--frame", type=float, required=True, metavar="F", help="where it starts")
    parser.add_argument("--weight", type=float, default=1, metavar="W", help="default: 1")
    parser.add_argument(
        "--source-range", type=arguments.span, metavar="START:END", help="the pose's frames to use"
    )
    parser.add_argument("--pose-slot", default="", metavar="SLOT", help="if the pose has several")
    parser.add_argument(
        "--map-path",
        nargs=2,
        action="append",
        default=[],
        metavar=("FROM", "TO"),
        help="key a path of the pose at another; repeatable",
    )
    parser.add_argument(
        "--joint-namespace", default="", metavar="NAME", help="that of the joints to bind to"
    )
    when.add_arguments(parser, pin=False)
    selection.add_arguments(parser, joints=True)


def _save(client: Client, args: Namespace) -> None:
    settings = extraction.settings(args)
    if not settings.keys() & {"range", "named_range"}:
        raise InvalidValueError("say what to keep, with --frame, --range or --named-range")
    kind = args.kind or ("snippet" if args.frame is None else "pose")
    settings["info"] = dataclasses.replace(settings.get("info", Info()), kind=kind)
    source = client.get_data_block(args.animation, "animation")
    what = f'the {kind} "{args.name}"'
    with client.in_library(args.to_library or client.library).edit(f"Save {what}") as edit:
        created = edit.extract_clip(source.id, args.name, **settings)
    keys = edit.result.results[0].key_count
    done = f"Saved {what}, with {output.count(keys, 'key')}"
    output.report_commit(args, edit.result, done, id=created, key_count=keys)


def _apply(client: Client, args: Namespace) -> None:
    pose = client.get_data_block(args.pose, "animation")
    what = f'"{pose.name}" to "{args.animation}" at frame {output.number(args.frame)}'
    with client.edit(f"Apply {what}") as edit:
        edit.apply_pose(
            args.animation,
            when.reference(client, args, pose),
            args.frame,
            channels=selection.selector(args),
            weight=args.weight,
            source_range=args.source_range,
            pose_slot=args.pose_slot,
            path_map=arguments.path_map(args.map_path),
            joint_namespace=args.joint_namespace,
        )
    keys = edit.result.results[0].key_count
    done = f"Applied {what}, with {output.count(keys, 'key')}"
    binding.report_commit(args, edit.result, done, key_count=keys)
