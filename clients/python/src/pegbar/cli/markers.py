"""The range and event commands."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable

from pegbar.cli import arguments, output
from pegbar.cli.arguments import Commands, Parser, Run
from pegbar.cli.stack import Row
from pegbar.client import Client
from pegbar.timeline import Event, NamedRange

RANGE_HEADINGS = ("RANGE", "FRAMES")
EVENT_HEADINGS = ("EVENT", "FRAME", "ID", "PAYLOAD")


def register(commands: Commands) -> None:
    """Adds the commands."""
    _register_ranges(commands.group("range", "name parts of an Animation, for strips to play"))
    _register_events(commands.group("event", "mark what happens on a frame, and find it again"))


def range_rows(ranges: Iterable[NamedRange]) -> list[Row]:
    """The cells under `RANGE_HEADINGS`."""
    return [(each.name, output.frame_range(each.range)) for each in ranges]


def event_rows(events: Iterable[Event]) -> list[Row]:
    """The cells under `EVENT_HEADINGS`."""
    return [(each.name, output.number(each.frame), each.id, each.payload) for each in events]


def _register_ranges(group: Commands) -> None:
    def add(name: str, run: Run, summary: str, example: str) -> Parser:
        parser = group.add(name, run, summary, f"pegbar range {name} jump {example}")
        parser.add_animation()
        if run is not _list_ranges:
            parser.add_argument("named_range", metavar="NAME", help="the range")
        if run in (_add_range, _set_range):
            parser.add_argument(
                "--range", type=arguments.span, required=run is _add_range, metavar="START:END"
            )
        return parser

    add("add", _add_range, "name some frames", "flight --range 14:30")
    add("ls", _list_ranges, "list named ranges", "").add_revision()
    parser = add("set", _set_range, "change a named range", "flight --name air")
    parser.add_argument("--name", metavar="NEW")
    add("rm", _remove_range, "delete a named range", "flight")


def _register_events(group: Commands) -> None:
    def add(name: str, run: Run, summary: str, example: str) -> Parser:
        parser = group.add(name, run, summary, f"pegbar event {name} walk {example}")
        parser.add_animation()
        if run in (_list_events, _find_events):
            parser.add_revision()
        else:
            parser.add_argument("event", metavar="NAME", help="the event")
        if run in (_add_event, _set_event):
            parser.add_argument("--frame", type=float, required=run is _add_event, metavar="F")
            parser.add_argument("--payload", metavar="TEXT", help="for whoever listens")
        return parser

    add("add", _add_event, "add an event", "step --frame 16 --payload left")
    add("ls", _list_events, "list an Animation's own events", "")
    summary = "find its events and those of all that it plays"
    add("find", _find_events, summary, "--range 0:100").add_argument(
        "--range", type=arguments.span, required=True, metavar="START:END", help="without END"
    )
    parser = add("set", _set_event, "change an event", "step --frame 15")
    parser.add_argument("--name", metavar="NEW")
    add("rm", _remove_event, "delete an event", "step")


def _add_range(client: Client, args: Namespace) -> None:
    what = f'the range "{args.named_range}"'
    with client.edit(f'Add {what} to "{args.animation}"') as edit:
        created = edit.create_named_range(args.animation, args.named_range, args.range)
    output.report_commit(args, edit.result, f"Added {what}", id=created)


def _list_ranges(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    ranges = list(client.at(revision).list_named_ranges(args.animation))
    if args.json:
        print(output.to_json({"revision": revision, "named_ranges": ranges}))
    else:
        output.table(RANGE_HEADINGS, range_rows(ranges))


def _set_range(client: Client, args: Namespace) -> None:
    settings = {"name": args.name, "range": args.range}
    arguments.require_change(settings, "--name or --range")
    what = f'the range "{args.named_range}"'
    with client.edit(f'Change {what} of "{args.animation}"') as edit:
        edit.update_named_range(args.animation, args.named_range, **settings)
    output.report_commit(args, edit.result, f"Changed {what}")


def _remove_range(client: Client, args: Namespace) -> None:
    what = f'the range "{args.named_range}"'
    with client.edit(f'Delete {what} of "{args.animation}"') as edit:
        edit.delete_named_range(args.animation, args.named_range)
    output.report_commit(args, edit.result, f"Deleted {what}")


def _add_event(client: Client, args: Namespace) -> None:
    what = f'the event "{args.event}"'
    with client.edit(f'Add {what} to "{args.animation}"') as edit:
        payload = args.payload or ""
        created = edit.create_event(args.animation, args.event, args.frame, payload=payload)
    output.report_commit(args, edit.result, f"Added {what}", id=created)


def _list_events(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    events = list(client.at(revision).list_events(args.animation))
    if args.json:
        print(output.to_json({"revision": revision, "events": events}))
    else:
        output.table(EVENT_HEADINGS, event_rows(events))


def _find_events(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    found = list(reader.find_events(args.animation, *args.range))
    if args.json:
        print(output.to_json({"revision": revision, "occurrences": found}))
        return
    # One that is only played pinned may have been deleted since.
    names = {block.id: block.name for block in reader.list_data_blocks("animation")}
    rows = [
        (output.number(o.frame), o.event.name, names.get(o.animation, o.animation), o.event.payload)
        for o in found
    ]
    output.table(("FRAME", "EVENT", "FROM", "PAYLOAD"), rows)


def _set_event(client: Client, args: Namespace) -> None:
    settings = {"name": args.name, "frame": args.frame, "payload": args.payload}
    arguments.require_change(settings, "--name, --frame or --payload")
    what = f'the event "{args.event}"'
    with client.edit(f'Change {what} of "{args.animation}"') as edit:
        edit.update_event(args.animation, args.event, **settings)
    output.report_commit(args, edit.result, f"Changed {what}")


def _remove_event(client: Client, args: Namespace) -> None:
    what = f'the event "{args.event}"'
    with client.edit(f'Delete {what} of "{args.animation}"') as edit:
        edit.delete_event(args.animation, args.event)
    output.report_commit(args, edit.result, f"Deleted {what}")
