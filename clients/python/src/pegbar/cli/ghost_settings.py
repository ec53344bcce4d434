"""The ghost-settings commands."""

from __future__ import annotations

import dataclasses
from argparse import Namespace
from collections.abc import Iterable

from pegbar.cli import ghost_options, lookup, output, subject
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.errors import NotFoundError
from pegbar.ghost_settings import GhostSettings
from pegbar.records import CommitResult, DataBlock


def register(commands: Commands) -> None:
    """Adds the commands."""
    group = commands.group("ghost-settings", "keep ghost settings with a Scene")

    examples = "pegbar ghost-settings save one blocking --key-types extreme --subtree hero"
    summary = "save settings for `ghosts --saved`, in the place of any with that name"
    parser = group.add("save", _save, summary, examples)
    parser.add_argument("scene", metavar="SCENE")
    parser.add_argument("name", metavar="NAME")
    subject.add_subtrees(parser)
    ghost_options.add_arguments(parser)

    parser = group.add("ls", _list, "list them", "pegbar ghost-settings ls one")
    parser.add_argument("scene", metavar="SCENE")
    parser.add_revision()

    parser = group.add("rm", _remove, "remove some", "pegbar ghost-settings rm one blocking")
    parser.add_argument("scene", metavar="SCENE")
    parser.add_argument("name", metavar="NAME")


def _save(client: Client, args: Namespace) -> None:
    revision = client.revision()
    scene = client.at(revision).get_data_block(args.scene, "scene")
    settings = ghost_options.settings(client.at(revision), args, scene.id)
    saved = {each.name: each for each in scene.ghosts or ()}
    saved[args.name] = dataclasses.replace(settings, name=args.name, subtrees=args.subtrees)
    what = f'the ghost settings "{args.name}" with {lookup.phrase(scene)}'
    result = _replace(client, args, scene, revision, saved.values(), f"Save {what}")
    output.report_commit(args, result, f"Saved {what}")


def _list(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    scene = client.at(revision).get_data_block(args.scene, "scene")
    if args.json:
        print(output.to_json({"revision": revision, "ghosts": scene.ghosts}))
    elif scene.ghosts:
        rows = [row for each in scene.ghosts for row in ghost_options.rows(each)]
        output.table(ghost_options.HEADINGS, rows)
    else:
        output.say(f'The scene "{scene.name}" has no ghost settings.')


def _remove(client: Client, args: Namespace) -> None:
    revision = client.revision()
    scene = client.at(revision).get_data_block(args.scene, "scene")
    saved = {each.name: each for each in scene.ghosts or ()}
    if saved.pop(args.name, None) is None:
        raise NotFoundError(f'{lookup.phrase(scene)} has no ghost settings "{args.name}"')
    what = f'the ghost settings "{args.name}" from {lookup.phrase(scene)}'
    result = _replace(client, args, scene, revision, saved.values(), f"Remove {what}")
    output.report_commit(args, result, f"Removed {what}")


def _replace(
    client: Client,
    args: Namespace,
    scene: DataBlock,
    revision: int,
    saved: Iterable[GhostSettings],
    message: str,
) -> CommitResult:
    """The list is replaced whole, so this fails if a colleague has changed it since `revision`."""
    edit = lookup.client_for(client, args, args.scene, scene).edit(message, base_revision=revision)
    edit.update_scene(scene.id, ghosts=saved)
    return edit.commit()
