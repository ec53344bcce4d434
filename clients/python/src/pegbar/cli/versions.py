"""The commands publish, versions and version."""

from __future__ import annotations

from argparse import Namespace

from pegbar.cli import arguments, extraction, filing, lookup, output, overruns, when
from pegbar.cli.arguments import Commands, Parser
from pegbar.client import Client
from pegbar.errors import InvalidValueError
from pegbar.records import DataBlock

_STATUSES = ("work_in_progress", "approved", "retired")


def register(commands: Commands) -> None:
    """Adds the commands."""
    examples = """
        pegbar publish walk --version-name final --note 'Feet planted' --status approved
        pegbar publish shot --as wave --range 20:60 --subtree shoulder.R --to-library heroes
    """
    summary = "freeze a data-block as its next version, or a part of a shot as a new clip"
    parser = commands.add("publish", _publish, summary, examples)
    parser.add_address()
    parser.add_argument(
        "--version-name", default="", metavar="V", help="to call it by, beside its number"
    )
    _add_settings(parser)
    parser.add_argument(
        "--as", dest="clip", metavar="NEW", help="a new clip, of the frames and channels below"
    )
    parser.add_argument("--to-library", metavar="LIBRARY", help="where that goes")
    extraction.add_arguments(parser)

    parser = commands.add("versions", _list, "list published versions", "pegbar versions walk")
    parser.add_address()
    parser.add_revision()

    group = commands.group("version", "approve, retire or annotate a published version")
    for name, status, summary, options in (
        ("approve", "approved", "approve it", ""),
        ("retire", "retired", "retire it; it still plays where it is pinned", ""),
        ("set", None, "change its status or note", "--note 'Pops at 12'"),
    ):
        parser = group.add(name, _set, summary, f"pegbar version {name} walk 2 {options}")
        parser.add_address()
        parser.add_argument("version", nargs="?", metavar="V", help="default: the newest")
        _add_settings(parser, status=status is None)
        parser.set_defaults(status=status)


def _add_settings(parser: Parser, *, status: bool = True) -> None:
    parser.add_argument("--note", metavar="TEXT")
    if status:
        parser.add_choice("--status", _STATUSES, "where it stands")


def _publish(client: Client, args: Namespace) -> None:
    client, block = lookup.find_subject(client, args, args.address)
    if args.clip is not None:
        _publish_part(
            client if args.to_library is None else client.in_library(args.to_library), args, block
        )
        return
    if args.paths:
        raise InvalidValueError(
            f'publish takes one data-block; "{args.paths[0]}" would be a channel of a new clip, '
            "which needs --as"
        )
    if args.to_library is not None or extraction.settings(args).keys() - {"info"}:
        raise InvalidValueError(
            "frames, channels and --to-library are for a new clip; name it with --as"
        )
    with client.edit(f"Publish {lookup.phrase(block)}") as edit:
        if filing.given(args):
            edit.update_info(block.id, **filing.given(args))
        edit.publish(block.id, args.version_name, note=args.note or "", status=args.status)
    number = edit.result.results[-1].version
    done = f"Published {lookup.phrase(block)} as version {number}"
    result = overruns.with_those_of_followers(client, edit.result, block)
    output.report_commit(args, result, done, id=block.id, version=number)


def _publish_part(client: Client, args: Namespace, source: DataBlock) -> None:
    what = f'a part of "{source.name}" as "{args.clip}"'
    with client.edit(f"Publish {what}") as edit:
        created = edit.extract_clip(
            source.id,
            args.clip,
            publish=True,
            version_name=args.version_name,
            note=args.note or "",
            status=args.status,
            **extraction.settings(args),
        )
    (made,) = edit.result.results
    output.report_commit(
        args,
        edit.result,
        f"Published {what}, version {made.version}, with {output.count(made.key_count, 'key')}",
        id=created,
        version=made.version,
        key_count=made.key_count,
        deviation=made.deviation,
    )


def _list(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    block = reader.get_data_block(args.address)
    versions = list(reader.list_versions(block.id))
    changed = reader.has_changed_since_publish(block.id)
    if args.json:
        value = {"revision": revision, "id": block.id, "versions": versions}
        print(output.to_json({**value, "changed_since": changed}))
    elif versions:
        rows = [
            (v.number, v.name or "-", v.status, output.time(v.publish_time), v.author, v.note)
            for v in versions
        ]
        output.table(("VERSION", "NAME", "STATUS", "PUBLISHED", "BY", "NOTE"), rows)
        if changed:
            output.say(f"It has changed since version {versions[-1].number}.")
    else:
        output.say("It has no versions. `pegbar publish` makes one.")


def _set(client: Client, args: Namespace) -> None:
    arguments.require_change({"status": args.status, "note": args.note}, "--status or --note")
    client, block = lookup.find_subject(client, args, args.address)
    version = when.find_version(client, block, args.version)
    what = f"version {version.number} of {lookup.phrase(block)}"
    verb = {"approved": "Approve", "retired": "Retire"}.get(args.status, "Change")
    with client.edit(f"{verb} {what}") as edit:
        edit.update_version(block.id, version.number, status=args.status, note=args.note)
    status = args.status or version.status
    done = f"{verb}d {what}"
    if verb == "Change":
        done += f", which is {status.replace('_', ' ')}"
    result = overruns.with_those_of_followers(client, edit.result, block)
    output.report_commit(args, result, done, id=block.id, version=version.number, status=status)
