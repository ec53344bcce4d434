"""The slot commands."""

from __future__ import annotations

from argparse import Namespace

from pegbar import _enums
from pegbar.cli import arguments, lookup, output, stack
from pegbar.cli.arguments import Commands, Parser, Run
from pegbar.client import Client
from pegbar.records import Reference

_SHARING = ("let several data-blocks play it at once", "let only one")


def register(commands: Commands) -> None:
    """Adds the commands."""
    group = commands.group("slot", "add, list and change the things that an Animation animates")

    def add(name: str, run: Run, summary: str, example: str) -> Parser:
        parser = group.add(name, run, summary, f"pegbar slot {name} {example}")
        parser.add_animation()
        if run is not _list:
            parser.add_argument("slot", metavar="SLOT", help="its label")
        if run in (_add, _set):
            parser.add_argument("--skeleton", metavar="S", help='the one that it poses, or ""')
            parser.add_argument(
                "--parent", metavar="SLOT", help='the one that it moves with, or ""'
            )
            parser.add_argument("--rig", metavar="NAME", help='the one that poses it, or ""')
            parser.add_switch("--shared", "--exclusive", _SHARING)
        return parser

    parser = add("add", _add, "add a slot", "shot Lens --type camera")
    parser.add_choice("--type", _enums.DATA_BLOCK_TYPE.choices, "what may play it")
    add("ls", _list, "list slots, and what plays them", "shot").add_revision()
    parser = add("set", _set, "change a slot", "shot Lens --exclusive")
    parser.add_argument("--label", metavar="NEW")
    add("rm", _remove, "delete a slot that nothing plays, with its channels", "shot Lens")


def _add(client: Client, args: Namespace) -> None:
    what = f'the slot "{args.slot}"'
    with client.edit(f'Add {what} to "{args.animation}"') as edit:
        created = edit.create_slot(
            args.animation,
            args.slot,
            skeleton=args.skeleton,
            type=args.type,
            is_shared=args.shared is not False,
            parent=args.parent or "",
            rig=args.rig,
        )
    output.report_commit(args, edit.result, f"Added {what}", id=created)


def _list(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    slots = list(reader.list_slots(args.animation))
    if args.json:
        print(output.to_json({"revision": revision, "slots": slots}))
        return
    users = [Reference(user) for slot in slots for user in slot.users]
    used = [each for slot in slots for each in (slot.skeleton, slot.rig)]
    names = lookup.read_names(reader, [*users, *used])
    rows = []
    for slot in slots:
        players = sorted(names[Reference(user)] for user in slot.users)
        if slot.user_count > len(players):
            players.append(f"and {slot.user_count - len(players)} more")
        skeleton = lookup.spell(slot.skeleton, names)
        shared = "yes" if slot.is_shared else "no"
        rows.append((slot.label, slot.type, skeleton, shared, ", ".join(players)))
    headings = ("SLOT", "TYPE", "SKELETON", "SHARED", "PLAYED BY")
    output.table(*stack.with_parents(headings, rows, slots, names))


def _set(client: Client, args: Namespace) -> None:
    settings = {"label": args.label, "skeleton": args.skeleton, "is_shared": args.shared}
    settings.update(parent=args.parent, rig=args.rig)
    arguments.require_change(
        settings, "--label, --skeleton, --parent, --rig, --shared or --exclusive"
    )
    what = f'the slot "{args.slot}"'
    with client.edit(f'Change {what} of "{args.animation}"') as edit:
        edit.update_slot(args.animation, args.slot, **settings)
    output.report_commit(args, edit.result, f"Changed {what}")


def _remove(client: Client, args: Namespace) -> None:
    what = f'the slot "{args.slot}"'
    with client.edit(f'Delete {what} of "{args.animation}"') as edit:
        edit.delete_slot(args.animation, args.slot)
    output.report_commit(args, edit.result, f"Deleted {what}")
