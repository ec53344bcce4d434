"""Runs tests/reference/replay, and compares numbers with Blender's."""

import json
import subprocess

import numpy as np
from reference import cases

from harness import PATIENCE, ROOT

TOLERANCE = 1e-4


def run_replay(*arguments):
    command = [ROOT / "tests/reference/replay", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)


def replay(kind, inputs, folder):
    """The printed line for each case."""
    file = folder / "inputs.jsonl"
    file.write_text("".join(json.dumps(case) + "\n" for case in inputs))
    result = run_replay(kind, file)
    assert (result.returncode, result.stderr) == (0, "")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [line["id"] for line in lines] == [case["id"] for case in inputs]
    return lines


def replay_blind(kind, answer, shared, folder):
    """Pairs each case of a reference file with what replay prints when not shown its `answer`."""
    expected = cases.read(shared / f"blender/{kind}.jsonl")
    inputs = [cases.pick(case, set(case) - {answer, "keying"}) for case in expected]
    return list(zip(expected, replay(kind, inputs, folder)))


def close(ours, theirs, slack=0):
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    limit = TOLERANCE * np.maximum(1, abs(theirs)) + slack
    return ours.shape == theirs.shape and bool((abs(ours - theirs) <= limit).all())
