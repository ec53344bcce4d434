"""The commands import and export."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from pegbar import _enums
from pegbar.cli import arguments, commit_options, exporting, filing, importing, output
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.errors import InvalidValueError
from pegbar.reader._exports import FORMATS

_BUNDLE_SUFFIXES = (".pegbar", ".json")
_ENDINGS = f".{', .'.join(FORMATS)}, or for a bundle .pegbar or .json"
# How the binary form and the JSON form begin.
_BUNDLE_START = re.compile(rb'.?PEGBAR|\s*\{\s*"pegbar_?[bB]undle"', re.DOTALL)


def register(commands: Commands) -> None:
    """Adds the commands."""
    examples = """
        pegbar import walk.bvh run.fbx fox.glb --catalogue hero/locomotion --tags mocap
        pegbar import mocap/ --unit cm --up-axis y
        pegbar import shot_v2.usd --refresh shot_v1
        pegbar import shot.pegbar
    """
    summary = "import BVH, glTF, FBX, USD and Alembic files, folders of them, or a bundle"
    parser = commands.add("import", _import, summary, examples)
    parser.add_argument("files", nargs="+", metavar="FILE", help="or a folder, with all below it")
    importing.add_arguments(parser)
    filing.add_arguments(parser)
    commit_options.add_message(parser)
    group = parser.add_argument_group("bundles")
    meaning = "where a bundle and the server differ; by default the first"
    group.add_argument("--on-conflict", choices=_enums.BUNDLE_CONFLICT.choices, help=meaning)
    group.add_argument("--to-library", metavar="LIBRARY", help="instead of those that it names")

    summary = "write Animations as glTF, BVH or USD, or data-blocks and libraries as a bundle"
    examples = """
        pegbar export walk walk.bvh --rate 30 --unit cm
        pegbar export walk run jump hero.glb --with-model
        pegbar export shot shot.pegbar
        pegbar export --libraries heroes,props cast.pegbar
    """
    parser = commands.add("export", _export, summary, examples)
    meaning = "an id, name or address; for a bundle the default is the working library"
    parser.add_argument("addresses", nargs="*", default=[], metavar="NAME", help=meaning)
    parser.add_argument("file", metavar="FILE", help=f"ending in {_ENDINGS}")
    parser.add_revision()
    exporting.add_arguments(parser)
    add = parser.add_argument_group("bundles").add_argument
    add(
        "--libraries", type=arguments.names, default=[], metavar="LIST", help="all that is in these"
    )
    add("--without-links", action="store_true", help="leave out what lies in other libraries")


def _is_bundle(path: Path) -> bool:
    if path.suffix.lower() == ".pegbar":
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1 << 16)
    # Tools may reorder a JSON bundle's fields, and glTF is sometimes kept as .json too.
    is_gltf = re.search(rb'"(asset|accessors|nodes|bufferViews)"\s*:\s*[{\[]', start)
    return bool(_BUNDLE_START.match(start)) or (path.suffix.lower() == ".json" and not is_gltf)


def _import(client: Client, args: Namespace) -> None:
    if not any(_is_bundle(Path(file)) for file in args.files):
        if args.on_conflict or args.to_library:
            raise InvalidValueError(
                "--on-conflict and --to-library are for bundles; other files take --library"
            )
        importing.run(client, args)
    elif len(args.files) > 1:
        raise InvalidValueError("a bundle is imported by itself; give one file")
    elif filing.given(args):
        raise InvalidValueError("a bundle has its own catalogues and tags; leave out those options")
    else:
        _refuse_for_bundle(args, importing.OPTIONS)
        _import_bundle(client, args)


def _refuse_for_bundle(args: Namespace, options: Mapping[str, str]) -> None:
    for name, option in options.items():
        if getattr(args, name) != args.parser.get_default(name):
            raise InvalidValueError(f"{option} is for motion files, and not for a bundle")


def _import_bundle(client: Client, args: Namespace) -> None:
    with output.progress_bar("Importing", "B") as progress:
        result = client.import_bundle(
            args.files[0],
            on_conflict=args.on_conflict or "refuse",
            into_library=args.to_library or "",
            message=args.message,
            progress=progress,
        )
    output.warn(result.warnings)
    named = {
        f"{type}s": [{"id": b.id, "name": b.name} for b in result.data_blocks if b.type == type]
        for type in ("animation", "skeleton")
    }
    sentence = (
        f"Created {output.count(result.created_count, 'data-block')}, replaced "
        f"{result.replaced_count}, left {result.unchanged_count} as they were, and made "
        f"{output.count(result.placeholder_count, 'placeholder')} (revision {result.revision})."
    )
    output.report(args, {**named, **vars(result)}, sentence)
    if not args.json:
        rows = [(b.library, b.type, b.name, b.id) for b in result.data_blocks]
        output.section(("LIBRARY", "TYPE", "NAME", "ID"), rows)


def _export(client: Client, args: Namespace) -> None:
    suffix = Path(args.file).suffix.lower()
    if suffix in _BUNDLE_SUFFIXES:
        _refuse_for_bundle(args, exporting.OPTIONS)
        _export_bundle(client, args)
    elif suffix[1:] not in FORMATS:
        raise InvalidValueError(f'cannot export to "{args.file}"; end it in {_ENDINGS}')
    elif args.without_links or args.libraries:
        option = "--libraries" if args.libraries else "--without-links"
        raise InvalidValueError(f"{option} is for bundles")
    elif not args.addresses:
        raise InvalidValueError(f'name the Animations to export, before "{args.file}"')
    else:
        exporting.run(client, args)


def _export_bundle(client: Client, args: Namespace) -> None:
    reader = client.at(args.revision).snapshot()
    ids = [reader.get_data_block(address).id for address in args.addresses]
    with output.writing(args.file):
        result = reader.export_bundle(
            args.file,
            ids,
            libraries=args.libraries or (() if ids else client.library),
            without_links=args.without_links,
        )
    output.warn(result.warnings)
    size = output.count(result.size, "byte")
    output.report(args, result, f'Wrote {size} to "{args.file}" (revision {result.revision}).')
