"""What the tests of diffs, impacts and explanations share."""

import numpy as np
import pytest

import pegbar
from harness import PATIENCE


def commit(server, author, *changes):
    """Commits as that author, and returns the revision. Each change adds to the edit."""
    with pegbar.Client(server.address, author, timeout=PATIENCE) as client, client.edit() as edit:
        for change in changes:
            change(edit)
    return edit.result.revision


def runs(frames, differs):
    """The (first, last) of each run of frames on which `differs` holds."""
    edges = np.flatnonzero(np.diff([0, *map(int, differs), 0])).reshape(-1, 2)
    return tuple((frames[first], frames[end - 1]) for first, end in edges)


def gaps(before, after):
    """The distances and degrees between unscaled world matrices, for each frame."""
    before, after = np.asarray(before, float), np.asarray(after, float)
    turn = before[:, :, :3].transpose(0, 2, 1) @ after[:, :, :3]
    sine = np.linalg.norm(turn - turn.transpose(0, 2, 1), axis=(1, 2)) / np.sqrt(8)
    cosine = (np.trace(turn, axis1=1, axis2=2) - 1) / 2
    return np.linalg.norm(after[:, :, 3] - before[:, :, 3], axis=1), np.degrees(
        np.arctan2(sine, cosine)
    )


def near(value):
    return pytest.approx(value, rel=1e-4, abs=1e-4)
