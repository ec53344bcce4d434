"""The commands eval and ghosts."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import Any

from pegbar.cli import arguments, output, when
from pegbar.cli.arguments import Commands, Parser
from pegbar.cli.lookup import find_data_block
from pegbar.cli.pose_output import PoseTable, add_format, format_word, nested, pose_query
from pegbar.client import Client
from pegbar.errors import InvalidValueError
from pegbar.ghosts import Ghosts
from pegbar.poses import Poses, PoseStream, Progress
from pegbar.reader import Reader

_LONG_RANGE = 500


def register(commands: Commands) -> None:
    """Adds the commands."""
    examples = """
        pegbar eval walk --frames 0,8,16 --joints foot.L,foot.R
        pegbar eval walk --range 0:32:0.5 --json > walk.json
        pegbar eval heroes/walk --version 2 --frames 8
        pegbar eval ball --seconds 0.25 --format values
    """
    parser = commands.add("eval", _evaluate, "print poses", examples)
    _add_query(parser)
    times = parser.add_mutually_exclusive_group(required=True)
    times.add_argument("--frames", type=arguments.numbers, metavar="LIST", help="these frames")
    times.add_argument("--seconds", type=arguments.numbers, metavar="LIST", help="these times")
    times.add_argument(
        "--range",
        type=arguments.time_range,
        metavar="START:END[:STEP]",
        help="frames, with both ends included",
    )

    examples = """
        pegbar ghosts walk --frame 12 --before 3 --after 3 --step 2 --joints hand.L
        pegbar ghosts jump --frame 20 --keys-only --follow --json
    """
    parser = commands.add("ghosts", _ghosts, "print the poses around a frame", examples)
    _add_query(parser)
    parser.add_argument("--frame", type=float, required=True, metavar="F", help="the playhead")
    parser.add_argument("--before", type=int, default=2, metavar="N", help="default: 2")
    parser.add_argument("--after", type=int, default=2, metavar="N", help="default: 2")
    parser.add_argument("--step", type=float, default=1, metavar="S", help="frames or keys apart")
    parser.add_argument("--keys-only", action="store_true", help="only frames that have a key")
    parser.add_argument("--follow", action="store_true", help="print again at every change")


def _add_query(parser: Parser) -> None:
    parser.add_argument("subject", metavar="A", help="an Animation, Object, Collection or Scene")
    add_format(parser)
    for option, meaning in (("--solo", "play only"), ("--mute", "leave out")):
        parser.add_argument(
            option,
            type=arguments.names,
            action="extend",
            default=[],
            metavar="LIST",
            help=f"{meaning} these layers, for this command alone",
        )
    when.add_arguments(parser, pin=False)
    parser.add_revision()


def _subject(client: Client, args: Namespace) -> tuple[Reader, str]:
    """What to evaluate, and what reads it as the options have it."""
    reader = client.at(args.revision)
    if not when.is_given(args):
        return reader, args.subject
    block = find_data_block(reader, args.subject)
    return when.reader(reader, args, block), block.id


def _query(args: Namespace) -> dict[str, Any]:
    return {**pose_query(args), "solo": args.solo, "mute": args.mute}


def _evaluate(client: Client, args: Namespace) -> None:
    reader, subject = _subject(client, args)
    frames = args.range or args.frames
    with reader.stream_poses(subject, frames, seconds=args.seconds, **_query(args)) as stream:
        output.warn(stream.layout.warnings)
        # Rows on the terminal would tear the bar, and show progress themselves.
        wanted = stream.total_count >= _LONG_RANGE and not sys.stdout.isatty()
        with output.progress_bar("Evaluating", " poses", wanted=wanted) as progress:
            runs = _tracked(stream, progress)
            if args.json:
                _print_json(stream, runs, format_word(args))
            else:
                table = PoseTable(client.at(stream.revision), stream.layout)
                for run in runs:
                    table.add(run)


def _tracked(stream: PoseStream, progress: Progress) -> Iterator[Poses]:
    done = 0
    for run in stream:
        yield run
        done += len(run)
        progress(done, stream.total_count)


def _print_json(stream: PoseStream, runs: Iterable[Poses], field: str) -> None:
    """Prints a run at a time, so that the poses need not fit in memory."""
    targets = output.to_json(stream.layout.targets)
    print(f'{{"revision": {stream.revision}, "targets": {targets}, "{field}": [', end="")
    frames: list[str] = []
    for run in filter(len, runs):
        print(", " if frames else "", output.to_json(nested(run))[1:-1], sep="", end="")
        frames.append(output.to_json(run.frames.tolist())[1:-1])
    print(f'], "frames": [{", ".join(frames)}]}}')


def _ghosts(client: Client, args: Namespace) -> None:
    query = _query(args)
    query.update(before=args.before, after=args.after, step=args.step, keys_only=args.keys_only)
    if not args.follow:
        reader, subject = _subject(client, args)
        ghosts = reader.ghosts(subject, args.frame, **query)
        _print_sets(client, [ghosts], args)
    elif args.revision is not None:
        raise InvalidValueError("a past revision never changes; leave out --follow or --revision")
    elif when.is_given(args):
        raise InvalidValueError("--follow watches the head; leave out it or the version")
    else:
        with client.stream_ghosts(args.subject, args.frame, **query) as stream:
            _print_sets(client, stream, args)


def _print_sets(client: Client, sets: Iterable[Ghosts], args: Namespace) -> None:
    warned: tuple[str, ...] = ()
    for ghosts in sets:
        output.warn(warning for warning in ghosts.layout.warnings if warning not in warned)
        warned = ghosts.layout.warnings
        if args.json:
            entries = [
                {"frame": frame, format_word(args): pose}
                for frame, pose in zip(ghosts.frames.tolist(), nested(ghosts))
            ]
            value = {"revision": ghosts.revision, "targets": ghosts.targets, "ghosts": entries}
            print(output.to_json(value))
        elif args.follow:
            output.say(_summary(ghosts))
        else:
            PoseTable(client.at(ghosts.revision), ghosts.layout).add(ghosts)
        sys.stdout.flush()


def _summary(ghosts: Ghosts) -> str:
    """One line for a set: its frames, each with the first target's numbers."""
    text = f"revision {ghosts.revision}: {output.count(len(ghosts), 'ghost')}"
    if not (ghosts.targets and len(ghosts)):
        return text
    first = ghosts.targets[0]
    places = (
        f"{output.number(frame)} ({output.number_list(values.ravel().tolist())})"
        for frame, values in zip(ghosts.frames.tolist(), ghosts[first])
    )
    return f"{text}, {first} at frames {', '.join(places)}"
