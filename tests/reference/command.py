"""The replay command."""

import argparse
import json
import signal
import sys
import tempfile
from pathlib import Path

import pegbar
from harness import PATIENCE, Server

from . import cases, curves, poses, stacks

# For each kind: what replays a case, the only fields that it is given, and its result's name.
KINDS = {
    "curves": (curves.replay, ("curve", "frames"), "values"),
    "stacks": (stacks.replay, ("static", "actions", "tracks", "active_action", "frames"), "values"),
    "poses": (poses.replay, ("bones", "channels", "frames"), "pose_matrices"),
}
OPTIONAL = {"active_action": None}
REFUSALS = (
    cases.RefusedError,
    pegbar.InvalidPathError,
    pegbar.InvalidValueError,
    pegbar.LimitExceededError,
)


def main():
    """Returns the exit status. A refused case is not a failure."""
    parser = argparse.ArgumentParser(
        prog="tests/reference/replay", description="Replay Blender's reference inputs."
    )
    parser.add_argument("kind", choices=KINDS, metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("file", type=Path, metavar="FILE", help="JSON Lines, a case a line")
    args = parser.parse_args()
    replay, fields, result = KINDS[args.kind]
    try:
        complete = [{**OPTIONAL, **case} for case in cases.read(args.file)]
        inputs = [(case["id"], [case[name] for name in fields]) for case in complete]
    except (OSError, ValueError) as error:
        return f"replay: cannot read {args.file}: {error}"
    except (KeyError, TypeError):
        needed = ", ".join(name for name in fields if name not in OPTIONAL)
        return f"replay: each case of {args.kind} needs id, {needed}"

    # So that the server is stopped and its folder removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="pegbar-replay-") as folder:
        server = Server(Path(folder) / "library")
        try:
            server.start()
            with pegbar.Client(server.address, "replay", timeout=PATIENCE) as client:
                for number, (case_id, values) in enumerate(inputs):
                    try:
                        outcome = {result: replay(client, f"case {number}", *values)}
                    except REFUSALS as refusal:
                        outcome = {"refused": str(refusal)}
                    print(json.dumps({"id": case_id, **outcome}), flush=True)
        finally:
            server.stop()
    return 0
