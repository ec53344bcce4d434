"""The commands undo, redo, restore-revision and prune."""

from __future__ import annotations

from argparse import Namespace
from datetime import timedelta

from pegbar.cli import arguments, lookup, output
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.errors import InvalidValueError, NotFoundError, PegbarError
from pegbar.records import DataBlock


def register(commands: Commands) -> None:
    """Adds the commands."""
    examples = "pegbar undo\nPEGBAR_USER=ana pegbar undo\npegbar undo --skip"
    parser = commands.add("undo", _undo, "take back your latest change", examples)
    meaning = "leave that change standing, so that the next undo gets at the one before"
    parser.add_argument("--skip", action="store_true", help=meaning)
    commands.add("redo", _redo, "take back your latest undo", "pegbar redo")

    summary = "give data-blocks the contents that they had at a revision"
    examples = "pegbar restore-revision 12 walk\npegbar restore-revision 12 --all"
    parser = commands.add("restore-revision", _restore_revision, summary, examples)
    parser.add_argument("revision", type=int, metavar="REVISION")
    parser.add_argument(
        "addresses", nargs="*", default=[], metavar="NAME", help="an id, name or address"
    )
    meaning = "the whole working library; what is newer goes to the trash"
    parser.add_argument("--all", action="store_true", help=meaning)

    summary = "free what only old revisions hold, for good"
    examples = "pegbar prune --keep-days 90 --dry-run\npegbar prune --from-revision 5000"
    parser = commands.add("prune", _prune, summary, examples)
    kept = parser.add_mutually_exclusive_group(required=True)
    kept.add_argument("--keep-days", type=arguments.days, metavar="N", help="keep this much")
    kept.add_argument("--from-revision", type=int, metavar="N", help="keep this one and all later")
    parser.add_argument("--dry-run", action="store_true", help="only count what would go")


def _undo(client: Client, args: Namespace) -> None:
    try:
        result = client.undo(skip=args.skip)
    except PegbarError as error:
        # The server advises to skip it, but does not know the option for that.
        error.args = (error.args[0].replace("; skip it ", "; skip it with `pegbar undo --skip` "),)
        raise
    what = result.message or f"revision {result.undone_revision}"
    done = f"Left standing: {what}" if args.skip else f"Undid: {what}"
    output.report(args, result, f"{done} (revision {result.revision}).")


def _redo(client: Client, args: Namespace) -> None:
    result = client.redo()
    what = result.message or "the last change undone"
    output.report(args, result, f"Redid: {what} (revision {result.revision}).")


def _restore_revision(client: Client, args: Namespace) -> None:
    if args.all == bool(args.addresses):
        raise InvalidValueError("give either the data-blocks to restore, or --all")
    blocks = [_find_now_or_then(client, address, args.revision) for address in args.addresses]
    if blocks:
        client = lookup.client_for(client, args, args.addresses[0], blocks[0])
        what = lookup.phrase_for_all(blocks)
    else:
        what = f'the library "{client.library}"'
    with client.edit(f"Restore {what} to revision {args.revision}") as edit:
        edit.restore_revision(args.revision, [block.id for block in blocks] or None)
    done = f"Restored {output.changed(edit.result)} to revision {args.revision}"
    output.report_ids(args, edit.result, done)


def _find_now_or_then(client: Client, address: str, revision: int) -> DataBlock:
    try:
        block = client.get_data_block(address)
    except NotFoundError:
        return client.at(revision).get_data_block(address)
    if block.type == "skeleton":
        # The Animation that was imported with it may have been deleted since.
        try:
            return client.at(revision).get_data_block(address, "animation")
        except NotFoundError:
            return block
    return block


def _prune(client: Client, args: Namespace) -> None:
    days: timedelta | None = args.keep_days
    result = client.prune_history(
        from_revision=args.from_revision,
        from_time=None if days is None else output.now() - days,
        dry_run=args.dry_run,
    )
    freed = (
        f"{output.count(result.record_count, 'record')} and "
        f"{output.count(result.chunk_count, 'chunk')} ({result.byte_count:,} bytes)"
    )
    kept = f"revision {result.oldest_revision} and later"
    if result.kept_revision_count:
        kept += f", and {result.kept_revision_count} earlier that pins or calls need"
    sentence = f"Would free {freed}, and keep" if args.dry_run else f"Freed {freed}, and kept"
    output.report(args, {**vars(result), "dry_run": args.dry_run}, f"{sentence} {kept}.")
