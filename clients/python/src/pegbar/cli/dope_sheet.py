"""The key summary command."""

from __future__ import annotations

from argparse import Namespace

from pegbar import _enums
from pegbar.cli import arguments, lookup, output, selection
from pegbar.cli.arguments import Commands
from pegbar.cli.stack import Stack
from pegbar.client import Client
from pegbar.timeline import KeyMark, ValueBar


def register(group: Commands) -> None:
    """Adds the command to those of `key`."""
    summary = "print a dope sheet, through strips and repeats"
    examples = "pegbar key summary shot --by joint --bucket 8"
    parser = group.add("summary", _summarize, summary, examples)
    parser.add_animation()
    selection.add_arguments(parser)
    parser.add_argument(
        "--range", type=arguments.span, metavar="START:END", help="default: the key range"
    )
    parser.add_argument(
        "--bucket", type=float, default=0, metavar="N", help="gather the keys of so many frames"
    )
    parser.add_choice("--by", _enums.GROUPING.choices, "what a row stands for")
    parser.add_revision()


def _summarize(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    rows = reader.summarize_keys(
        args.animation,
        selection.selector(args),
        range=args.range,
        bucket=args.bucket,
        grouping=args.by or "property",
    )
    if args.json:
        print(output.to_json({"revision": revision, "rows": list(rows)}))
        return
    contents = Stack.read(reader, args.animation)
    chosen = lookup.ChosenNames(reader)
    cells = [
        (
            contents.name(row.layer),
            contents.name(row.slot),
            row.path or "-",
            " ".join([*map(_mark, row.marks), *(_bar(bar, contents, chosen) for bar in row.bars)]),
        )
        for row in rows
    ]
    output.table(("LAYER", "SLOT", "PATH", "KEYS"), cells)


def _mark(mark: KeyMark) -> str:
    """Such as "4", or "4:7(3)" for three keys on several frames."""
    first, last = mark.range
    if first == last:
        return output.number(first)
    return f"{output.frame_range(mark.range)}({mark.key_count})"


def _bar(bar: ValueBar, contents: Stack, chosen: lookup.ChosenNames) -> str:
    value = contents.key_value(bar.path, bar.kind, [bar.value], chosen)
    more = "..." if bar.mixed else ""
    return f"[{output.frame_range(bar.range)} {value}{more}]"
