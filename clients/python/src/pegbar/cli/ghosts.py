"""The command ghosts."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from pegbar.cli import ghost_options, output, subject, when
from pegbar.cli.arguments import Commands
from pegbar.cli.pose_output import PoseTable, add_format, format_word, nested, pose_query
from pegbar.client import Client
from pegbar.errors import InvalidValueError
from pegbar.ghost_settings import GhostSettings
from pegbar.ghosts import Ghosts
from pegbar.reader import Reader

_NAMED = 5


def register(commands: Commands) -> None:
    """Adds the command."""
    examples = """
        pegbar ghosts walk --frame 12 --before 3 --after 3 --step 2 --joints hand.L
        pegbar ghosts jump --frame 20 --keys-only --follow --json
        pegbar ghosts walk --frame 12 --relative-frames 0 --compare-revision 1 --subtree hand.L
        pegbar ghosts jump --frame 20 --range 0:40 --step 10 --auto-spread --joints hips
    """
    parser = commands.add("ghosts", _ghosts, "print the poses around a frame", examples)
    subject.add_arguments(parser)
    add_format(parser)
    parser.add_argument("--frame", type=float, required=True, metavar="F", help="the playhead")
    parser.add_argument("--follow", action="store_true", help="print again at every change")
    parser.add_argument("--saved", metavar="NAME", help="use settings that are saved with a Scene")
    ghost_options.add_arguments(parser)


def _ghosts(client: Client, args: Namespace) -> None:
    if args.follow and args.revision is not None:
        raise InvalidValueError("a past revision never changes; leave out --follow or --revision")
    if args.follow and when.is_given(args):
        raise InvalidValueError("--follow watches the head; leave out it or the version")
    reader, address = subject.find(client, args)
    settings = _settings(client.at(args.revision), args)
    query = {**pose_query(args), "solo": args.solo, "mute": args.mute}
    if args.follow:
        with client.stream_ghosts(address, args.frame, settings, **query) as stream:
            _print_sets(client, stream, args)
    else:
        _print_sets(client, [reader.ghosts(address, args.frame, settings, **query)], args)


def _settings(reader: Reader, args: Namespace) -> GhostSettings | str:
    if args.saved is None:
        return ghost_options.settings(reader, args, args.subject)
    if others := ghost_options.given(args):
        raise InvalidValueError(f"{others[0]} does not go with --saved, which has all the settings")
    return str(args.saved)


def _print_sets(client: Client, sets: Iterable[Ghosts], args: Namespace) -> None:
    warned: list[str] = []
    for ghosts in sets:
        warnings = _warnings(ghosts)
        output.warn(warning for warning in warnings if warning not in warned)
        warned = warnings
        if args.json:
            print(output.to_json(_as_json(ghosts, format_word(args))))
        elif args.follow:
            output.say(_summary(ghosts))
        else:
            _print_tables(client.at(ghosts.revision), ghosts)
        sys.stdout.flush()


def _series_names(ghosts: Ghosts) -> list[str]:
    return [state.name or str(position) for position, state in enumerate(ghosts.series_states)]


def _warnings(ghosts: Ghosts) -> list[str]:
    warnings = list(ghosts.layout.warnings)
    for name, state in zip(_series_names(ghosts), ghosts.series_states):
        if state.problem:
            warnings.append(f'series "{name}": {state.problem}')
        if missing := (*state.missing_targets, *state.missing_properties):
            warnings.append(
                f'series "{name}" shows 0 for what it lacks: {output.some(missing, _NAMED)}'
            )
    return warnings


def _as_json(ghosts: Ghosts, pose_field: str) -> dict[str, Any]:
    paths = ghosts.properties.targets
    columns = {
        "frame": ghosts.frames.tolist(),
        pose_field: nested(ghosts),
        "series": ghosts.series.tolist(),
        "side": ghosts.sides.tolist(),
        "weight": ghosts.weights.tolist(),
        "stale": ghosts.stale.tolist(),
        "world_offset": ghosts.world_offsets.tolist(),
        "screen_offset": ghosts.screen_offsets.tolist(),
        "properties": [dict(zip(paths, row)) for row in nested(ghosts.properties)],
    }
    return {
        "revision": ghosts.revision,
        "targets": ghosts.targets,
        "ghosts": [dict(zip(columns, row)) for row in zip(*columns.values())],
        "series": ghosts.series_states,
    }


def _print_tables(reader: Reader, ghosts: Ghosts) -> None:
    """Columns that would say the same of every ghost are left out."""
    names = _series_names(ghosts)
    series = {"SERIES": [names[each] for each in ghosts.series]} if len(names) > 1 else {}
    notes = {**series, "WEIGHT": [f"{weight:.2f}" for weight in ghosts.weights.tolist()]}
    if any(ghosts.stale):
        notes["STALE"] = ["yes" if stale else "no" for stale in ghosts.stale]
    for heading, offsets in (("OFFSET", ghosts.world_offsets), ("SCREEN", ghosts.screen_offsets)):
        if any(offsets.ravel()):
            notes[heading] = [output.number_list(offset) for offset in offsets.tolist()]
    PoseTable(reader, ghosts.layout, notes=notes).add(ghosts)
    if ghosts.properties.targets:
        output.say()
        PoseTable(reader, ghosts.properties.layout, notes=series).add(ghosts.properties)


def _summary(ghosts: Ghosts) -> str:
    """One line for a set: its frames, each with the first target's numbers."""
    text = f"revision {ghosts.revision}: {output.count(len(ghosts), 'ghost')}"
    if any(ghosts.stale):
        text += f" ({sum(ghosts.stale.tolist())} stale)"
    if not (ghosts.targets and len(ghosts)):
        return text
    first = ghosts.targets[0]
    names = _series_names(ghosts)
    places = (
        f"{output.number(frame)}{f' [{names[series]}]' if series else ''} "
        f"({output.number_list(values.ravel().tolist())})"
        for frame, series, values in zip(ghosts.frames.tolist(), ghosts.series, ghosts[first])
    )
    return f"{text}, {first} at frames {', '.join(places)}"
