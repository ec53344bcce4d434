"""The channel-set commands."""

from __future__ import annotations

from argparse import Namespace

from pegbar.cli import output, selection, stack
from pegbar.cli.arguments import Commands, Parser, Run
from pegbar.client import Client


def register(commands: Commands) -> None:
    """Adds the commands."""
    group = commands.group("channel-set", "name choices of channels, for use with --set")

    def add(name: str, run: Run, summary: str, example: str) -> Parser:
        parser = group.add(name, run, summary, f"pegbar channel-set {name} {example}")
        parser.add_animation()
        if run is not _list:
            parser.add_argument("channel_set", metavar="NAME", help="the channel set")
        return parser

    parser = add("add", _add, "add a channel set", "walk legs --subtree thigh.L --subtree thigh.R")
    selection.add_arguments(parser, layer=False, sets=False)

    add("ls", _list, "list channel sets", "walk").add_revision()

    parser = add("set", _set, "replace a set's channels", "walk legs --pattern '*shin*'")
    selection.add_arguments(parser, layer=False, sets=False)

    parser = add("rename", _rename, "rename a channel set", "walk legs shins")
    parser.add_argument("name", metavar="NEW")

    add("rm", _remove, "delete a set that no mask uses; its channels stay", "walk legs")


def _add(client: Client, args: Namespace) -> None:
    what = f'the channel set "{args.channel_set}"'
    with client.edit(f'Add {what} to "{args.animation}"') as edit:
        chosen = selection.selector(args)
        created = edit.create_channel_set(args.animation, args.channel_set, chosen)
    output.report_commit(args, edit.result, f"Added {what}", id=created)


def _list(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    contents = stack.Stack.read(client.at(revision), args.animation)
    if args.json:
        print(output.to_json({"revision": revision, "channel_sets": contents.channel_sets}))
    else:
        output.table(stack.SET_HEADINGS, contents.set_rows())


def _set(client: Client, args: Namespace) -> None:
    what = f'the channel set "{args.channel_set}"'
    with client.edit(f'Change {what} of "{args.animation}"') as edit:
        edit.update_channel_set(args.animation, args.channel_set, channels=selection.selector(args))
    output.report_commit(args, edit.result, f"Changed {what}")


def _rename(client: Client, args: Namespace) -> None:
    what = f'the channel set "{args.channel_set}" to "{args.name}"'
    with client.edit(f"Rename {what}") as edit:
        edit.update_channel_set(args.animation, args.channel_set, name=args.name)
    output.report_commit(args, edit.result, f"Renamed {what}")


def _remove(client: Client, args: Namespace) -> None:
    what = f'the channel set "{args.channel_set}"'
    with client.edit(f'Delete {what} of "{args.animation}"') as edit:
        edit.delete_channel_set(args.animation, args.channel_set)
    output.report_commit(args, edit.result, f"Deleted {what}")
