"""The command eval."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator

from pegbar.cli import arguments, output, shutter_options, subject
from pegbar.cli.arguments import Commands
from pegbar.cli.pose_output import PoseTable, add_format, format_word, nested, pose_query
from pegbar.client import Client
from pegbar.poses import Poses, PoseStream, Progress
from pegbar.shutter import Shutter, ShutterSamples

_LONG_RANGE = 500


def register(commands: Commands) -> None:
    """Adds the command."""
    examples = """
        pegbar eval walk --frames 0,8,16 --joints foot.L,foot.R
        pegbar eval walk --range 0:32:0.5 --json > walk.json
        pegbar eval heroes/walk --version 2 --frames 8
        pegbar eval ball --seconds 0.25 --format values
        pegbar eval ball --frames 15 --shutter 180 --shutter-samples 4
    """
    parser = commands.add("eval", _evaluate, "print poses", examples)
    subject.add_arguments(parser)
    add_format(parser)
    times = parser.add_mutually_exclusive_group(required=True)
    times.add_argument("--frames", type=arguments.numbers, metavar="LIST", help="these frames")
    times.add_argument("--seconds", type=arguments.numbers, metavar="LIST", help="these times")
    times.add_argument(
        "--range",
        type=arguments.time_range,
        metavar="START:END[:STEP]",
        help="frames, with both ends included",
    )
    text = "Any of these gives weighted samples around each time, for motion blur."
    shutter_options.add_arguments(
        parser.add_argument_group("shutter", text).add_argument, Shutter()
    )


def _evaluate(client: Client, args: Namespace) -> None:
    reader, address = subject.find(client, args)
    frames = args.range or args.frames
    query = {**pose_query(args), "seconds": args.seconds, "solo": args.solo, "mute": args.mute}
    if shutter := shutter_options.shutter(args, Shutter()):
        _print_samples(client, args, reader.sample_shutter(address, frames, shutter, **query))
        return
    with reader.stream_poses(address, frames, **query) as stream:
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


def _print_samples(client: Client, args: Namespace, samples: ShutterSamples) -> None:
    output.warn(samples.layout.warnings)
    weights = samples.weights.tolist()
    if args.json:
        value = {
            "revision": samples.revision,
            "targets": samples.targets,
            format_word(args): nested(samples),
            "frames": samples.frames.tolist(),
            "offsets": samples.offsets.tolist(),
            "weights": weights,
        }
        print(output.to_json(value))
    else:
        cells = [f"{weight:.4f}" for weight in weights] * len(samples.by_time())
        PoseTable(client.at(samples.revision), samples.layout, notes={"WEIGHT": cells}).add(samples)
