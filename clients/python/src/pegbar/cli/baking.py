"""The commands merge, bake and extract."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from pegbar.cli import arguments, extraction, output
from pegbar.cli.arguments import Commands, Parser
from pegbar.client import Client
from pegbar.records import CommitResult


def register(commands: Commands) -> None:
    """Adds the commands."""
    summary = "replace neighbouring layers by one that plays the same"
    parser = commands.add("merge", _merge, summary, "pegbar merge walk --layers Base,Tweak")
    parser.add_animation()
    parser.add_argument(
        "--layers", type=arguments.names, default=(), metavar="LIST", help="default: all unmuted"
    )
    parser.add_argument("--name", default="", help="default: that of the lowest")
    _add_sampling(parser)

    examples = "pegbar bake shot --range 0:48\npegbar bake shot --to final"
    parser = commands.add("bake", _bake, "write an Animation's result as plain keys", examples)
    parser.add_animation()
    places = parser.add_mutually_exclusive_group()
    places.add_argument("--to-layer", metavar="NAME", help="a new layer on top; default: Baked")
    places.add_argument("--to", metavar="B", help="a new Animation")
    _add_sampling(parser)

    examples = """
        pegbar extract take jump --range 60:240
        pegbar extract shot wave --named-range greeting --subtree shoulder.R
    """
    summary = "cut a clip out of a take or shot, as a new Animation from frame 0"
    parser = commands.add("extract", _extract, summary, examples)
    parser.add_animation()
    parser.add_argument("name", metavar="NEW")
    extraction.add_arguments(parser)


def _add_sampling(parser: Parser) -> None:
    parser.add_argument(
        "--range", type=arguments.span, metavar="START:END", help="default: the key range"
    )
    parser.add_argument("--step", type=float, default=1, metavar="S", help="frames between keys")
    parser.add_argument(
        "--tolerance", type=float, default=0.001, metavar="T", help="default: 0.001"
    )


def _sampling(args: Namespace) -> dict[str, Any]:
    return {"range": args.range, "step": args.step, "tolerance": args.tolerance}


def _merge(client: Client, args: Namespace) -> None:
    what = f'layers of "{args.animation}"'
    with client.edit(f"Merge {what}") as edit:
        edit.merge_layers(args.animation, args.layers, name=args.name, **_sampling(args))
    _report(args, edit.result, f"Merged {what}")


def _bake(client: Client, args: Namespace) -> None:
    with client.edit(f'Bake "{args.animation}"') as edit:
        edit.bake(args.animation, to_layer=args.to_layer, to_animation=args.to, **_sampling(args))
    _report(args, edit.result, f'Baked "{args.animation}"')


def _extract(client: Client, args: Namespace) -> None:
    what = f'"{args.name}" from "{args.animation}"'
    with client.edit(f"Extract {what}") as edit:
        edit.extract_clip(args.animation, args.name, **extraction.settings(args))
    _report(args, edit.result, f"Extracted {what}")


def _report(args: Namespace, commit: CommitResult, done: str) -> None:
    (made,) = commit.results
    done += (
        f" into {output.count(made.key_count, 'key')}, differing by {made.deviation:.2g} at most"
    )
    output.report_commit(
        args, commit, done, id=made.id, key_count=made.key_count, deviation=made.deviation
    )
