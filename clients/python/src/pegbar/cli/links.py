"""The commands that make links and repoint them."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from pegbar.cli import binding, lookup, output, when
from pegbar.cli.arguments import Commands, Parser
from pegbar.client import Client
from pegbar.library import Link
from pegbar.records import CommitResult, DataBlock, Reference


def register(commands: Commands) -> None:
    """Adds the commands."""
    examples = """
        pegbar link heroes/walk --into shot --latest-approved
        pegbar link heroes/object/hero --into cast
    """
    parser = commands.add("link", _link, "use a data-block without copying it", examples)
    parser.add_address()
    parser.add_argument("--into", required=True, metavar="USER", help="what is to use it")
    when.add_arguments(parser)

    summary = "take away the uses of a data-block, which itself stays"
    parser = commands.add("unlink", _unlink, summary, "pegbar unlink heroes/walk --user shot")
    parser.add_address()
    _add_scope(parser)

    summary = "point the uses of a data-block at another"
    parser = commands.add("remap", _remap, summary, "pegbar remap walk heroes/walk --latest")
    parser.add_address()
    parser.add_argument("other", metavar="OTHER")
    when.add_arguments(parser)
    _add_scope(parser)

    summary = "point links into one library at their namesakes in another"
    parser = commands.add("relocate", _relocate, summary, "pegbar relocate drafts heroes")
    parser.add_argument("from_library", metavar="FROM")
    parser.add_argument("to_library", metavar="TO")
    _add_scope(parser)

    _register_pins(commands)


def _register_pins(commands: Commands) -> None:
    summary = "pin the uses of a data-block to a version, or to how it is now"
    parser = commands.add("pin", _repin, summary, "pegbar pin walk --version 2 --user shot")
    parser.add_address()
    when.add_version(parser.add_mutually_exclusive_group())
    _add_scope(parser)
    parser.set_defaults(pin=True, latest=None)

    summary = "have the uses of a data-block follow its head, or its versions"
    parser = commands.add("follow", _repin, summary, "pegbar follow walk --latest-approved")
    parser.add_address()
    when.add_latest(parser.add_mutually_exclusive_group())
    _add_scope(parser)
    parser.set_defaults(pin=False, version=None)

    examples = "pegbar update-links\npegbar update-links heroes/walk --user shot --approved-only"
    parser = commands.add("update-links", _update, "move outdated pins on", examples)
    parser.add_argument("address", nargs="?", metavar="NAME", help="only pins of this data-block")
    parser.add_argument("--approved-only", action="store_true", help="pass over other versions")
    _add_scope(parser)


def _add_scope(parser: Parser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--user", metavar="USER", help="only in this data-block")
    group.add_argument("--all-libraries", action="store_true", help="not only in the working one")


def _scope(client: Client, args: Namespace) -> tuple[Client, dict[str, Any]]:
    """It is the user that changes, so that is the subject."""
    if args.user is None:
        return client, {"all_libraries": args.all_libraries}
    client, user = lookup.find_subject(client, args, args.user)
    return client, {"user": user.id}


def _report(args: Namespace, result: CommitResult, done: str) -> None:
    output.report_ids(args, result, f"{done} in {output.changed(result)}")


def _describe(block: DataBlock, reference: Reference) -> str:
    return lookup.spell(reference, {reference: lookup.phrase(block)})


def _link(client: Client, args: Namespace) -> None:
    client, user = lookup.find_subject(client, args, args.into)
    block = client.get_data_block(args.address)
    source = when.reference(client, args, block)
    what = f"{_describe(block, source)} into {lookup.phrase(user)}"
    with client.edit(f"Link {what}") as edit:
        edit.link(source, user.id)
    binding.report_commit(args, edit.result, f"Linked {what}", id=edit.result.results[0].id)


def _unlink(client: Client, args: Namespace) -> None:
    client, scope = _scope(client, args)
    block = client.get_data_block(args.address)
    with client.edit(f"Unlink {lookup.phrase(block)}") as edit:
        edit.unlink(block.id, **scope)
    _report(args, edit.result, f"Unlinked {lookup.phrase(block)}")


def _remap(client: Client, args: Namespace) -> None:
    client, scope = _scope(client, args)
    block = client.get_data_block(args.address)
    other = client.get_data_block(args.other, block.type)
    target = when.reference(client, args, other)
    what = f"{lookup.phrase(block)} to {_describe(other, target)}"
    with client.edit(f"Remap {what}") as edit:
        edit.remap_users(block.id, target, **scope)
    _report(args, edit.result, f"Remapped {what}")


def _repin(client: Client, args: Namespace) -> None:
    client, scope = _scope(client, args)
    block = client.get_data_block(args.address)
    target = when.reference(client, args, block)
    what = _describe(block, target)
    with client.edit(f"{'Pin' if args.pin else 'Follow'} {what}") as edit:
        edit.remap_users(block.id, target, **scope)
    _report(args, edit.result, f"Now using {what}")


def _update(client: Client, args: Namespace) -> None:
    client, scope = _scope(client, args)
    target = "" if args.address is None else client.get_data_block(args.address).id
    revision = client.revision()
    listed = client.at(revision).list_links(
        scope.get("user", ""),
        all_libraries=args.all_libraries,
        outdated=True,
        approved_only=args.approved_only,
    )
    outdated = [link for link in listed if target in ("", link.target.id)]
    # A commit that changed nothing would still be a step to undo.
    if not outdated:
        value = {"ids": [], "count": 0, "revision": revision, "warnings": []}
        output.report(args, value, "No pin is outdated.")
        return
    with client.edit("Update links") as edit:
        edit.update_links(target, approved_only=args.approved_only, **scope)
    _report(args, edit.result, "Updated links")
    if not args.json:
        output.section(("USER", "TARGET", "WAS", "NOW"), [_moved(client, it) for it in outdated])


def _moved(client: Client, link: Link) -> tuple[str, ...]:
    return (
        lookup.short_address(client, link.user.data_block),
        link.target.address,
        lookup.spell_when(link.user.reference).removeprefix("pinned at "),
        f"version {link.newer_version}" if link.newer_version else "as it is today",
    )


def _relocate(client: Client, args: Namespace) -> None:
    client, scope = _scope(client, args)
    what = f'links from "{args.from_library}" to "{args.to_library}"'
    with client.edit(f"Relocate {what}") as edit:
        edit.relocate_links(args.from_library, args.to_library, **scope)
    _report(args, edit.result, f"Relocated {what}")
