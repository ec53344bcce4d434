"""The commands lock, unlock and who."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable

from pegbar.cli import lookup, output
from pegbar.cli.arguments import Commands, Parser
from pegbar.client import Client
from pegbar.errors import InvalidValueError, NotFoundError
from pegbar.team import Lock, Presence

_NAMED = 3


def register(commands: Commands) -> None:
    """Adds the commands."""
    examples = "pegbar lock walk --note Polishing\npegbar lock shot --layer Face --minutes 480"
    summary = "bar others from changing a data-block, layer or slot for a time"
    parser = commands.add("lock", _lock, summary, examples)
    parser.add_address()
    _add_part(parser)
    parser.add_argument("--note", default="", metavar="TEXT", help="for those whom it bars")
    parser.add_argument("--minutes", type=float, default=15, metavar="N", help="default: 15")

    examples = "pegbar unlock walk\npegbar unlock shot --layer Face --force"
    parser = commands.add("unlock", _unlock, "end a lock", examples)
    parser.add_argument("address", metavar="NAME", help="a data-block, or a lock's id")
    _add_part(parser)
    parser.add_argument("--force", action="store_true", help="as an admin, break another user's")

    summary = "say who has what open, and what is locked"
    parser = commands.add("who", _who, summary, "pegbar who\npegbar who walk")
    parser.add_argument("address", nargs="?", default="", metavar="NAME", help="only on this one")


def _add_part(parser: Parser) -> None:
    parts = parser.add_mutually_exclusive_group()
    parts.add_argument("--layer", default="", metavar="NAME", help="only this, with its children")
    parts.add_argument("--slot", default="", help="only this")


def _lock(client: Client, args: Namespace) -> None:
    client, block = lookup.find_subject(client, args, args.address)
    lock = client.acquire_lock(
        block.id, layer=args.layer, slot=args.slot, note=args.note, seconds=args.minutes * 60
    )
    output.report(args, lock, f"Locked {lock.description} until {output.time(lock.expire_time)}.")


def _unlock(client: Client, args: Namespace) -> None:
    lock = _find_lock(client, args)
    client.release_lock(lock, force=args.force)
    whose = f', which "{lock.user}" held' if args.force else ""
    output.report(args, lock, f"Unlocked {lock.description}{whose}.")


def _find_lock(client: Client, args: Namespace) -> Lock:
    for lock in client.get_team().locks:
        if lock.id == args.address:
            if args.layer or args.slot:
                raise InvalidValueError("a lock's id takes no --layer or --slot")
            return lock
    block = client.get_data_block(args.address)
    layers, slots = {args.layer}, {args.slot}
    if args.layer:
        layers |= {each.id for each in client.list_layers(block.id) if each.name == args.layer}
    if args.slot:
        slots |= {each.id for each in client.list_slots(block.id) if each.label == args.slot}
    locks = [lock for lock in client.get_team(block.id).locks if lock.data_block.id == block.id]
    for lock in locks:
        if lock.layer in layers and lock.slot in slots:
            return lock
    if not locks:
        raise NotFoundError(f"{lookup.phrase(block)} is not locked")
    others = "; ".join(lock.description for lock in locks[:_NAMED])
    raise NotFoundError(f"there is no lock on just that, but on {others}; see `pegbar who`")


def _who(client: Client, args: Namespace) -> None:
    team = client.get_team(args.address)
    if team.truncated:
        output.warn(["the team is too large to send whole; name a data-block"])
    if args.json:
        presences = [{**vars(each), "draft": each.draft is not None} for each in team.presences]
        print(output.to_json({**vars(team), "presences": presences}))
        return
    if team.presences:
        rows = [_presence_cells(client, each) for each in team.presences]
        output.table(("USER", "HAS OPEN", "PROGRAM", "FRAME", "DRAFT", "SELECTION"), rows)
    else:
        output.say(
            "Nobody is present." if team.locks else "Nobody is present, and nothing is locked."
        )
    print_locks(team.locks)


def print_locks(locks: Iterable[Lock]) -> None:
    """Prints a further table, unless there are none."""
    rows = [
        (lock.user, lock.description, output.time(lock.expire_time), lock.id, lock.note)
        for lock in locks
    ]
    output.section(("USER", "HAS LOCKED", "UNTIL", "ID", "NOTE"), rows)


def _presence_cells(client: Client, presence: Presence) -> tuple[str, ...]:
    return (
        presence.user,
        lookup.short_address(client, presence.data_block),
        presence.program or "-",
        "-" if presence.playhead is None else output.number(presence.playhead),
        output.count(len(presence.draft.messages), "edit") if presence.draft else "-",
        output.some(presence.selection, _NAMED),
    )
