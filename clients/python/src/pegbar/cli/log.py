"""The commands log, blame and watch, which say who changed what."""

from __future__ import annotations

import itertools
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from pegbar.cli import arguments, keys, lookup, output, selection
from pegbar.cli.arguments import Commands
from pegbar.cli.stack import Stack
from pegbar.client import Client
from pegbar.errors import InvalidValueError
from pegbar.history import Blame, Change, Commit, HistoryEntry
from pegbar.reader import Reader

_NAMED = 3
_SIGNS = {"created": "+", "deleted": "-"}


def register(commands: Commands) -> None:
    """Adds the commands."""
    examples = "pegbar log\npegbar log walk --author ana --limit 5"
    parser = commands.add("log", _log, "list commits, the newest first", examples)
    whose = parser.add_mutually_exclusive_group()
    whose.add_argument("address", nargs="?", metavar="NAME", help="only this data-block's")
    whose.add_argument("--all-libraries", action="store_true", help="not only the working one's")
    parser.add_argument("--author", default="", metavar="NAME", help="only this user's")
    parser.add_argument(
        "--limit", type=arguments.amount, default=50, metavar="N", help="default: 50; 0 means all"
    )
    parser.add_revision()

    examples = "pegbar blame ball location --range 0:24"
    parser = commands.add("blame", _blame, "say who last changed each key", examples)
    keys.add_selection(parser, required=False)
    parser.add_revision()

    examples = "pegbar watch\npegbar watch shot --after 120 --changes --json"
    parser = commands.add("watch", _watch, "print a line for each commit as it is made", examples)
    meaning = "only these, and what they use; default: the working library"
    parser.add_argument("addresses", nargs="*", default=[], metavar="NAME", help=meaning)
    parser.add_argument("--all-libraries", action="store_true", help="not only the working one")
    parser.add_argument("--after", type=int, metavar="REVISION", help="default: the head")
    parser.add_argument(
        "--limit", type=arguments.amount, default=0, metavar="N", help="end after N commits"
    )
    parser.add_argument("--changes", action="store_true", help="with --json, what each changed")


def _log(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    # One more than is wanted tells whether there are more.
    wanted = args.limit + 1 if args.limit else None
    listed = reader.list_history(
        args.address or "",
        all_libraries=args.all_libraries,
        author=args.author,
        page_size=min(wanted or 0, 1000),
    )
    found = list(itertools.islice(listed, wanted))
    entries = found[: args.limit or None]
    has_more = len(found) > len(entries)
    if args.json:
        value = {"revision": revision, "oldest_revision": client.oldest_revision()}
        print(output.to_json({**value, "entries": entries, "more": has_more}))
    elif entries:
        rows = [(*_cells(entry), _changed(reader, entry), _message(entry)) for entry in entries]
        output.table(("REVISION", "TIME", "AUTHOR", "CHANGED", "MESSAGE"), rows)
        if has_more:
            output.say("There are earlier commits; --limit 0 lists all.")
    else:
        output.say("There are no such commits.")


def _cells(entry: HistoryEntry) -> tuple[object, ...]:
    return entry.revision, output.time(entry.commit_time), entry.author or "-"


def _message(entry: HistoryEntry) -> str:
    if not entry.reverted_revision:
        return entry.message or "-"
    return f"({entry.kind} of {entry.reverted_revision}) {entry.message}".rstrip()


def _changed(reader: Reader, entry: HistoryEntry) -> str:
    names = [
        _SIGNS.get(each.kind, "") + lookup.short_address(reader, each.data_block)
        for each in entry.data_blocks[:_NAMED]
    ]
    rest = entry.data_block_count - len(names)
    return (", ".join(names) or "-") + (f" and {rest} more" if rest > 0 else "")


def _blame(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    found = [
        (c, reader.blame_keys(args.animation, c.path, range=args.frames, **keys.place(c)))
        for c in reader.list_channels(args.animation, selection.selector(args))
    ]
    if args.json:
        channels = [
            {"path": channel.path, **keys.place(channel), "keys": _key_objects(blame)}
            for channel, blame in found
        ]
        entries = {number: entry for _, blame in found for number, entry in blame.entries.items()}
        newest_first = [entries[number] for number in sorted(entries, reverse=True)]
        print(output.to_json({"revision": revision, "channels": channels, "entries": newest_first}))
        return
    contents = Stack.read(reader, args.animation)
    rows = [
        (*contents.place(channel), frames, *_cells(entry), _message(entry))
        for channel, blame in found
        for frames, entry in _runs(blame)
    ]
    output.table(("LAYER", "SLOT", "PATH", "FRAME", "REVISION", "TIME", "AUTHOR", "MESSAGE"), rows)


def _blamed(blame: Blame) -> list[tuple[float, HistoryEntry]]:
    entries = [blame.entries[number] for number in blame.revisions.tolist()]
    return list(zip(blame.frames.tolist(), entries))


def _runs(blame: Blame) -> Iterator[tuple[str, HistoryEntry]]:
    """Each key's frame, but one range for many neighbours from one commit, as in a capture."""
    for revision, run in itertools.groupby(_blamed(blame), key=lambda key: key[1].revision):
        frames, entry = [frame for frame, _ in run], blame.entries[revision]
        if len(frames) > _NAMED:
            yield f"{output.frame_range((frames[0], frames[-1]))} ({len(frames)} keys)", entry
        else:
            yield from ((output.number(frame), entry) for frame in frames)


def _key_objects(blame: Blame) -> list[dict[str, object]]:
    return [
        {"frame": frame, "revision": entry.revision, "author": entry.author}
        for frame, entry in _blamed(blame)
    ]


def _watch(client: Client, args: Namespace) -> None:
    if args.addresses and args.all_libraries:
        raise InvalidValueError("give either data-blocks or --all-libraries")
    if args.changes and not args.json:
        raise InvalidValueError("--changes goes with --json")
    with client.watch(
        args.addresses,
        libraries=() if args.addresses or args.all_libraries else client.library,
        after_revision=args.after,
        without_changes=not args.changes,
    ) as watch:
        commits = (update for update in watch if isinstance(update, Commit))
        for commit in itertools.islice(commits, args.limit or None):
            entry = commit.entry
            changes = {"changes": [*map(_change_object, commit.changes)]} if args.changes else {}
            cells = (*_cells(entry), _changed(client, entry), _message(entry))
            output.report(args, {**vars(entry), **changes}, "  ".join(map(str, cells)))
            sys.stdout.flush()


def _change_object(change: Change) -> dict[str, Any]:
    patches = [
        {"range": each.range, "keys": None if each.keys is None else keys.key_objects(each.keys)}
        for each in change.key_patches
    ]
    return {**vars(change), "key_patches": patches}
