"""The strip commands."""

from __future__ import annotations

import math
from argparse import Namespace
from typing import Any

from pegbar.cli import arguments, binding, lookup, output, overruns, stack, strip_options, when
from pegbar.cli.arguments import Commands, Parser, Run
from pegbar.client import Client
from pegbar.errors import AmbiguousError, InvalidValueError, NotFoundError
from pegbar.reader import Reader
from pegbar.records import Reference
from pegbar.strips import Placement, Strip


def register(commands: Commands) -> None:
    """Adds the commands."""
    group = commands.group("strip", "play clips on layers, and trim, move and split them")

    examples = """
        pegbar strip add shot --layer Base --source walk --start 0 --repeat 3 --travel
        pegbar strip add shot --layer Top --source wave --start 20 --fade-in 6:smooth --pin
        pegbar strip add shot --layer Base --source heroes/run --start 64 --version final --match
    """
    parser = group.add("add", _add, "add a strip; by default it holds keys", examples)
    parser.add_animation()
    parser.add_argument("--layer", metavar="NAME", help="needed if there are several")
    _add_content(parser).add_argument("--meta", action="store_true", help="hold layers")
    when.add_arguments(parser)
    parser.add_argument("--named-range", default="", metavar="NAME", help="a part of the source")
    meaning = "move and turn it to go on from the strip before, as `tool match-strip` does"
    parser.add_argument("--match", action="store_true", help=meaning)
    strip_options.add_arguments(parser)

    summary = "add a key group: a strip in no layer, for --reference to play"
    parser = group.add("group", _add_group, summary, "pegbar strip group shot blink")
    parser.add_animation()
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--meta", action="store_true", help="hold layers, not keys")

    parser = group.add("ls", _list, "list strips and key groups", "pegbar strip ls shot")
    parser.add_animation()
    parser.add_argument("--layer", default="", metavar="NAME", help="only in this layer")
    parser.add_revision()

    _register_changes(group)


def _register_changes(group: Commands) -> None:
    def add(name: str, run: Run, summary: str, example: str) -> Parser:
        parser = group.add(name, run, summary, f"pegbar strip {name} shot stroll {example}")
        parser.add_animation()
        parser.add_argument("strip", metavar="STRIP", help="a strip's id or name")
        return parser

    parser = add("set", _set, "change or trim a strip", "--speed 1.5")
    _add_content(parser)
    when.add_arguments(parser).add_argument(
        "--unpin", dest="pin", action="store_const", const=False, help="follow the source's head"
    )
    strip_options.add_arguments(parser)

    parser = add("move", _move, "shift a strip with its motion, or change its layer", "--by 12")
    parser.add_argument("--by", type=float, metavar="N", help="frames later")
    parser.add_argument("--layer", metavar="NAME", help="to this layer")

    parser = add("split", _split, "cut a strip in two", "--frame 40 --name rest")
    parser.add_argument("--frame", type=float, required=True, metavar="F")
    parser.add_argument("--name", default="", help="for the later part")

    add("rm", _remove, "delete a strip with its keys and layers", "")


def _add_content(parser: Parser) -> arguments.Options:
    content = parser.add_mutually_exclusive_group()
    content.add_argument("--source", metavar="B", help="play this Animation")
    content.add_argument("--reference", metavar="STRIP", help="play this strip or key group")
    return content


def _add(client: Client, args: Namespace) -> None:
    source = args.source
    if when.is_given(args):
        if source is None:
            raise InvalidValueError("a version, --latest or --pin needs a --source")
        source = when.reference(client, args, client.get_data_block(source, "animation"))
    what = "a strip" if args.source is None else f'a strip of "{args.source}"'
    settings = {
        "layer": args.layer or _only_layer(client, args.animation),
        "source": source,
        "reference": args.reference,
        "type": "meta" if args.meta else None,
        "named_range": args.named_range,
        **strip_options.settings(args, Placement()),
    }
    if _is_placed_by_its_end(args):
        settings["start"] = args.end - _fitted_length(client, args.animation, settings)
    with client.edit(f'Add {what} to "{args.animation}"') as edit:
        created = edit.create_strip(args.animation, **settings)
        if args.match:
            edit.match_strip(args.animation, created)
    binding.report_commit(args, edit.result, f"Added {what}", id=created)


def _only_layer(reader: Reader, animation: str) -> str:
    layers = list(reader.list_layers(animation))
    if not layers:
        raise NotFoundError(f'"{animation}" has no layers; `pegbar layer add` makes one')
    if len(layers) > 1:
        raise AmbiguousError(
            f'"{animation}" has {len(layers)} layers; name one with --layer, from `pegbar layer ls`'
        )
    return layers[0].id


def _is_placed_by_its_end(args: Namespace) -> bool:
    """Whether a clip of some length has an end, and nothing else says when it plays."""
    plays_a_clip = args.source is not None or args.reference is not None
    has_end = args.end is not None and math.isfinite(args.end)
    is_free = args.start is None and args.offset is None and args.fit is not False
    return plays_a_clip and has_end and is_free and not args.loop


def _fitted_length(client: Client, animation: str, settings: dict[str, Any]) -> float:
    """The frames that a new strip takes to play through, as the server fits it in a draft."""
    draft = client.edit()
    from_zero: dict[str, Any] = {**settings, "start": 0, "end": None}
    trial = draft.create_strip(animation, **from_zero)
    strips = client.at(draft=draft).list_strips(animation, layer=settings["layer"])
    return next(strip.end or 0 for strip in strips if strip.id == trial)


def _add_group(client: Client, args: Namespace) -> None:
    what = f'the key group "{args.name}"'
    with client.edit(f'Add {what} to "{args.animation}"') as edit:
        type = "meta" if args.meta else "keyframe"
        created = edit.create_key_group(args.animation, args.name, type=type)
    output.report_commit(args, edit.result, f"Added {what}", id=created)


def _list(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    strips = list(reader.list_strips(args.animation, layer=args.layer))
    if args.json:
        print(output.to_json({"revision": revision, "strips": strips}))
    else:
        names = lookup.read_names(reader, stack.sources(strips))
        contents = stack.Stack.read(reader, args.animation)
        shown = [each for each in strips if not _is_unused(reader, args.animation, each, strips)]
        output.table(stack.STRIP_HEADINGS, contents.strip_rows(shown, names))
        output.warn(overruns.warnings(reader, args.animation, strips))


def _is_unused(reader: Reader, animation: str, strip: Strip, strips: list[Strip]) -> bool:
    """Whether it is the strip that its layer came with, still empty and now beside others."""
    return (
        stack.is_plain(strip)
        and any(each.layer == strip.layer and not stack.is_plain(each) for each in strips)
        and not any(reader.list_channels(animation, strip=strip.id, page_size=1))
    )


def _set(client: Client, args: Namespace) -> None:
    revision = client.revision()
    strip = _find(client.at(revision), args.animation, args.strip)
    settings = strip_options.settings(args, strip.placement)
    content = {"source": _new_source(client, args, strip), "reference": args.reference}
    arguments.require_change({**settings, **content}, "a setting such as --start or --speed")
    needs_range = args.loop or args.reverse or args.travel or args.from_origin
    if needs_range and strip.source_range is None and args.source_range is None:
        settings.setdefault("fit", args.end is None)
    what = f'the strip "{args.strip}"'
    with client.edit(f'Change {what} of "{args.animation}"', base_revision=revision) as edit:
        edit.update_strip(args.animation, strip.id, type=strip.type, **settings | content)
    binding.report_commit(args, edit.result, f"Changed {what}")


def _find(reader: Reader, animation: str, address: str) -> Strip:
    strips = list(reader.list_strips(animation))
    by_address = {each.name: each for each in strips if each.name}
    by_address.update((each.id, each) for each in strips)
    if address not in by_address:
        raise NotFoundError(f'"{animation}" has no strip "{address}"; `pegbar strip ls` lists them')
    return by_address[address]


def _new_source(client: Client, args: Namespace, strip: Strip) -> Reference | None:
    if args.source is None and not when.is_given(args):
        return None
    if strip.source is None:
        raise InvalidValueError(f'the strip "{args.strip}" plays no Animation, so has no source')
    source = client.get_data_block(args.source or strip.source.data_block, "animation")
    return when.reference(client, args, source)


def _move(client: Client, args: Namespace) -> None:
    arguments.require_change({"by": args.by, "layer": args.layer}, "--by or --layer")
    what = f'the strip "{args.strip}"'
    with client.edit(f'Move {what} of "{args.animation}"') as edit:
        edit.move_strip(args.animation, args.strip, args.by or 0, layer=args.layer or "")
    output.report_commit(args, edit.result, f"Moved {what}")


def _split(client: Client, args: Namespace) -> None:
    what = f'the strip "{args.strip}" at frame {output.number(args.frame)}'
    with client.edit(f"Split {what}") as edit:
        created = edit.split_strip(args.animation, args.strip, args.frame, args.name)
    output.report_commit(args, edit.result, f"Split {what}", id=created)


def _remove(client: Client, args: Namespace) -> None:
    what = f'the strip "{args.strip}"'
    with client.edit(f'Delete {what} of "{args.animation}"') as edit:
        edit.delete_strip(args.animation, args.strip)
    output.report_commit(args, edit.result, f"Deleted {what}")
