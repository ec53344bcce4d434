"""The model commands."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress

from pegbar import _files, _origins
from pegbar.cli import lookup, output
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.errors import NotFoundError
from pegbar.reader import Reader
from pegbar.records import DataBlock


def register(commands: Commands) -> None:
    """Adds the commands."""
    group = commands.group("model", "save or drop the glTF model that a Skeleton came in")
    summary = "write it to a GLB file, without animations"
    parser = group.add("get", _get, summary, "pegbar model get Fox fox.glb")
    parser.add_argument("skeleton", metavar="S", help="a Skeleton's id or name")
    parser.add_argument("file", metavar="FILE")
    meaning = "even if FILE is the one that it was imported from; any other is replaced anyway"
    parser.add_argument("--overwrite", action="store_true", help=meaning)
    parser.add_revision()
    parser = group.add("rm", _remove, "drop it, and keep the Skeleton", "pegbar model rm Fox")
    parser.add_argument("skeleton", metavar="S", help="a Skeleton's id or name")


def _get(client: Client, args: Namespace) -> None:
    reader = client.at(args.revision).snapshot()
    skeleton = reader.get_data_block(args.skeleton, "skeleton")
    if not args.overwrite:
        _origins.refuse_replacing(args.file, _users(reader, skeleton), "--overwrite")
    model = reader.get_model(skeleton.id)
    with output.writing(args.file), _files.replacing(args.file) as file:
        file.write(model)
    sentence = f'Wrote {output.count(len(model), "byte")} to "{args.file}".'
    output.report(args, {"id": skeleton.id, "size": len(model)}, sentence)


def _users(reader: Reader, skeleton: DataBlock) -> Iterator[DataBlock]:
    """It is the Animations that came with a Skeleton which know its file."""
    for id in dict.fromkeys(user.data_block.id for user in reader.list_users(skeleton.id)):
        with suppress(NotFoundError):
            yield reader.get_data_block(id)


def _remove(client: Client, args: Namespace) -> None:
    skeleton = client.get_data_block(args.skeleton, "skeleton")
    if skeleton.model is None:
        raise NotFoundError(f"{lookup.phrase(skeleton)} has no model")
    what = f"the model of {lookup.phrase(skeleton)}"
    with client.edit(f"Drop {what}") as edit:
        edit.drop_model(skeleton.id)
    output.report_commit(args, edit.result, f"Dropped {what}", id=skeleton.id)
