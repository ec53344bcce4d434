"""The import of motion files and of folders."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pegbar import _enums, _sources, _units
from pegbar._folder_walk import SUFFIXES
from pegbar.cli import describe, filing, output
from pegbar.cli.arguments import Parser
from pegbar.client import Client
from pegbar.errors import InvalidFileError, InvalidValueError, PegbarError
from pegbar.files import ImportedFile, ImportResult
from pegbar.records import Info

# By where each is stored.
OPTIONS = {
    name: f"--{name.replace('_', '-')}"
    for name in ("refresh", "skip_duplicates", "unit", "up_axis", "rate", "without_models")
}


def add_arguments(parser: Parser) -> None:
    """Takes `OPTIONS`."""
    group = parser.add_argument_group("motion files")
    meaning = "the cache that this stage replaces, if it came from another path"
    group.add_argument("--refresh", metavar="B", help=meaning)
    meaning = "pass over files that the library has, as in a folder"
    group.add_argument("--skip-duplicates", action="store_true", help=meaning)
    meaning = f"of files that do not say: {', '.join(_units.METERS)}, or a length in meters"
    group.add_argument("--unit", help=meaning)
    meaning = "of files that do not say"
    group.add_argument("--up-axis", type=str.lower, choices=_enums.UP_AXIS.choices, help=meaning)
    meaning = "of files that do not say, as glTF: frames a second, such as 24 or 30000/1001"
    group.add_argument("--rate", metavar="R", help=meaning)
    group.add_argument("--without-models", action="store_true", help="keep no glTF meshes")


def run(client: Client, args: Namespace) -> None:
    """Imports `args.files`."""
    settings = {
        name: getattr(args, name)
        for name in ("unit", "up_axis", "rate", "without_models", "message")
    }
    settings["info"] = Info(**filing.given(args)) if filing.given(args) else None
    if any(Path(file).is_dir() for file in args.files):
        _import_folders(client, args, settings)
    else:
        _import_files(client, args, settings)


def _import_files(client: Client, args: Namespace, settings: dict[str, Any]) -> None:
    with output.progress_bar("Importing", "B") as progress:
        result = client.import_files(
            args.files,
            refresh=args.refresh or "",
            skip_duplicates=args.skip_duplicates,
            progress=progress,
            **settings,
        )
    output.warn(result.warnings)
    if args.json:
        print(output.to_json(_json(result)))
        return
    for file in result.files:
        if file.outcome != "created":
            output.say(_line(file))
    blocks = {block.id: block for block in (*result.animations, *result.skeletons)}
    changed = [file for file in result.files if file.outcome != "duplicate"]
    for name in (name for file in changed for name in file.data_blocks if name.id not in blocks):
        blocks[name.id] = client.at(result.revision).get_data_block(name.id)
    if blocks:
        describe.print_data_blocks(client, blocks.values())


def _import_folders(client: Client, args: Namespace, settings: dict[str, Any]) -> None:
    if args.refresh:
        raise InvalidValueError("--refresh takes one file; in a folder, stages go by their paths")
    done: list[ImportedFile] = []

    def show(file: ImportedFile) -> None:
        done.append(file)
        with output.beside_progress_bar():
            output.warn(file.warnings)
            if file.outcome == "failed":
                output.complain(file.reason)
            elif file.outcome != "duplicate" and not args.json:
                output.say(_line(file))
                sys.stdout.flush()

    try:
        with output.progress_bar("Importing", "file") as progress:
            result = client.import_folder(args.files, progress=progress, on_file=show, **settings)
    except (KeyboardInterrupt, PegbarError):
        if done:
            output.complain(f"stopped with {_tally(done)}; the same command goes on from there")
        raise
    if not done:
        output.warn([f"no file there ends in {', '.join(SUFFIXES)}"])
    output.report(args, _json(result), f"Done: {_tally(done)} (revision {result.revision}).")
    if result.failures:
        sys.stdout.flush()
        raise InvalidFileError(f"{len(result.failures)} of {len(done)} could not be imported")


def _line(file: ImportedFile) -> str:
    if file.outcome == "part":
        return f"Passed over: {file.reason}"
    verb = {"created": "Imported", "refreshed": "Refreshed from"}.get(file.outcome, "Already have")
    names = list(dict.fromkeys(block.name for block in file.data_blocks))
    return f'{verb} "{_sources.text(file.path)}": {output.some(names, 5) or "no motion"}'


def _tally(files: Sequence[ImportedFile]) -> str:
    counts = Counter(file.outcome for file in files)
    others = {
        "refreshed": f"{counts['refreshed']} refreshed",
        "duplicate": f"{counts['duplicate']} there already",
        "part": f"{counts['part']} within others",
        "failed": f"{counts['failed']} failed",
    }
    imported = f"{output.count(counts['created'], 'file')} imported"
    return ", ".join([imported, *(text for outcome, text in others.items() if counts[outcome])])


def _json(result: ImportResult) -> dict[str, Any]:
    return {
        "animations": [{"id": block.id, "name": block.name} for block in result.animations],
        "skeletons": [{"id": block.id, "name": block.name} for block in result.skeletons],
        "revision": result.revision,
        "warnings": result.warnings,
        "files": [{**vars(file), "path": _sources.text(file.path)} for file in result.files],
    }
