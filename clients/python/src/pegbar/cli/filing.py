"""The commands that file a data-block: info, tag, untag, fake-user and preview-image."""

from __future__ import annotations

from argparse import ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from pegbar import _enums, _files
from pegbar.cli import arguments, lookup, output
from pegbar.cli.arguments import Commands, Parser
from pegbar.client import Client
from pegbar.errors import InvalidFileError, LimitExceededError, NotFoundError
from pegbar.records import DataBlock, Info

MAX_PREVIEW_BYTES = 2 << 20


def register(commands: Commands) -> None:
    """Adds the commands."""
    examples = """
        pegbar info walk
        pegbar info walk --catalogue hero/locomotion --description 'A brisk walk'
    """
    parser = commands.add("info", _info, "show or change how a data-block is filed", examples)
    parser.add_address()
    add_arguments(parser)
    parser.add_argument(
        "--preview-frame", type=_parse_frame, metavar="F", help="the one that shows it, or none"
    )

    for name, summary in (("tag", "add tags"), ("untag", "remove tags")):
        parser = commands.add(name, _tag, summary, f"pegbar {name} walk loop calm")
        parser.add_address()
        parser.add_argument("tags", nargs="+", type=arguments.names, metavar="TAG")
        parser.set_defaults(remove=name == "untag")

    summary = "keep a data-block, and all that it uses, from a purge"
    parser = commands.add("fake-user", _fake_user, summary, "pegbar fake-user shot")
    parser.add_address()
    parser.add_argument("--off", action="store_true", help="take the fake user away")

    group = commands.group("preview-image", "set, save or remove a data-block's preview image")
    for name, run, summary in (
        ("set", _set_preview, "set it from a PNG, JPEG, GIF or WebP file"),
        ("get", _get_preview, "write it to a file"),
    ):
        parser = group.add(name, run, summary, f"pegbar preview-image {name} walk walk.png")
        parser.add_address()
        parser.add_argument("file", metavar="FILE")
    group.add("rm", _remove_preview, "remove it", "pegbar preview-image rm walk").add_address()


def add_arguments(parser: Parser) -> None:
    """Takes the fields of `Info`. What is not given is None."""
    group = parser.add_argument_group("filing")
    group.add_argument("--catalogue", metavar="PATH", help="such as hero/locomotion")
    group.add_argument("--tags", type=arguments.names, metavar="LIST", help="all its tags")
    group.add_argument("--description", metavar="TEXT")
    group.add_argument("--author", metavar="NAME", help="at first: you")
    group.add_argument("--kind", choices=_enums.MOTION_KIND.choices, help="of an Animation")


def given(args: Namespace) -> dict[str, Any]:
    """What `add_arguments` took, by the fields of `Info`."""
    fields = [name for name in vars(Info()) if name not in ("preview", "origin")]
    values = {name: getattr(args, name, None) for name in fields}
    return {name: value for name, value in values.items() if value is not None}


def rows(block: DataBlock) -> list[tuple[str, str]]:
    """The fields that are set, for people."""
    info = block.info
    cells = {
        "catalogue": info.catalogue,
        "tags": ", ".join(info.tags),
        "description": info.description,
        "author": info.author,
        "kind": info.kind,
        "preview frame": "" if info.preview_frame is None else output.number(info.preview_frame),
        "preview image": "yes" if info.preview else "",
        "imported from": info.origin.path if info.origin else "",
    }
    return [(name, value) for name, value in cells.items() if value]


def _parse_frame(text: str) -> float | tuple[()]:
    try:
        return () if text == "none" else float(text)
    except ValueError:
        raise ArgumentTypeError(f'"{text}" is not a frame, or none') from None


def _info(client: Client, args: Namespace) -> None:
    client, block = lookup.find_subject(client, args, args.address)
    settings = given(args)
    if settings:
        what = f"the info of {lookup.phrase(block)}"
        with client.edit(f"Change {what}") as edit:
            edit.update_info(block.id, **settings)
        output.report_commit(args, edit.result, f"Changed {what}", id=block.id)
    elif args.json:
        print(output.to_json({"id": block.id, **vars(block.info)}))
    else:
        output.table(("FIELD", "VALUE"), rows(block))


def _tag(client: Client, args: Namespace) -> None:
    client, block = lookup.find_subject(client, args, args.address)
    tags = [tag for listed in args.tags for tag in listed]
    verb, done = ("Untag", "Untagged") if args.remove else ("Tag", "Tagged")
    with client.edit(f"{verb} {lookup.phrase(block)}") as edit:
        edit.tag(block.id, **{"remove" if args.remove else "add": tags})
    now = client.at(edit.result.revision).get_data_block(block.id).info.tags
    done += f" {lookup.phrase(block)}, which now has {', '.join(now) or 'no tags'}"
    output.report_commit(args, edit.result, done, id=block.id, tags=now)


def _fake_user(client: Client, args: Namespace) -> None:
    client, block = lookup.find_subject(client, args, args.address)
    what = f"the fake user of {lookup.phrase(block)}"
    with client.edit(f"{'Clear' if args.off else 'Set'} {what}") as edit:
        edit.update_data_block(block.id, fake_user=not args.off)
    output.report_commit(
        args, edit.result, f"{'Cleared' if args.off else 'Set'} {what}", id=block.id
    )


def _set_preview(client: Client, args: Namespace) -> None:
    client, block = lookup.find_subject(client, args, args.address)
    with Path(args.file).open("rb") as file:
        image = file.read(MAX_PREVIEW_BYTES + 1)
    if not image:
        raise InvalidFileError(f'"{args.file}" is empty')
    if len(image) > MAX_PREVIEW_BYTES:
        raise LimitExceededError(f'"{args.file}" is over the limit of 2 MiB for a preview')
    what = f"the preview of {lookup.phrase(block)}"
    with client.edit(f"Set {what}") as edit:
        edit.set_preview(block.id, image)
    output.report_commit(args, edit.result, f"Set {what}", id=block.id)


def _get_preview(client: Client, args: Namespace) -> None:
    block = client.get_data_block(args.address)
    preview = client.get_preview(block.id)
    if preview is None:
        raise NotFoundError(
            f"{lookup.phrase(block)} has no preview; `pegbar preview-image set` sets one"
        )
    with output.writing(args.file), _files.replacing(args.file) as file:
        file.write(preview.image)
    value = {"id": block.id, "media_type": preview.media_type, "size": len(preview.image)}
    output.report(args, value, f'Wrote "{args.file}" ({preview.media_type}).')


def _remove_preview(client: Client, args: Namespace) -> None:
    client, block = lookup.find_subject(client, args, args.address)
    what = f"the preview of {lookup.phrase(block)}"
    with client.edit(f"Remove {what}") as edit:
        edit.set_preview(block.id, None)
    output.report_commit(args, edit.result, f"Removed {what}", id=block.id)
