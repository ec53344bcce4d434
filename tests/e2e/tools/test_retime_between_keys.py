"""What retiming does to rotations and markers that lie between its pairs and keys."""

import numpy as np
import pytest

from cleaning import make, values
from motions import run

TURN = "rotation_quaternion"


def turned(angles):
    """Quaternions that turn about (1, 2, 2)."""
    return np.c_[np.cos(angles / 2), np.outer(np.sin(angles / 2), (1, 2, 2)) / 3]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_pair_splits_a_rotation_on_its_arc(client, sign):
    ends = turned(np.array([0.4, 2.8])) * [[1], [sign]]
    make(client, "a", {TURN: ([0, 40], ends)}, kind="rotation")
    run(client, "retime", "a", pairs={10: 25}, overwrite=True)
    keys = client.get_keys("a", TURN)
    assert (keys.frames.tolist(), keys.types[1]) == ([0, 25, 40], "breakdown")
    frames = np.arange(0, 40, 0.7)
    wanted = turned(np.interp(frames, [0, 25, 40], [0.4, 1, 2.8]))
    shown = values(client, "a", TURN, frames)
    assert shown * np.sign(shown[:, :1]) == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("place", [{"overwrite": True}, {"to_animation": "b"}])
def test_markers_stay_with_their_poses_under_a_smooth_retiming(client, place):
    # It shows its old frame.
    make(client, "a", {"location[0]": ([0, 60], [0, 60])})
    with client.edit() as edit:
        edit.create_event("a", "hit", 4)
        edit.create_named_range("a", "swing", (20, 56))
    run(client, "retime", "a", pairs={10: 30, 50: 45}, smooth=True, **place)
    name = place.get("to_animation", "a")
    (event,), (named,) = client.list_events(name), client.list_named_ranges(name)
    shown = values(client, name, "location", [event.frame, *named.range])[:, 0]
    # The result is straight between whole frames, and the markers follow the curve.
    assert shown == pytest.approx([4, 20, 56], abs=0.06)
