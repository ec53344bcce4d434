"""Overwriting a Combine layer that alone has a property, or that multiplies one."""

import numpy as np
import pytest

from cleaning import values
from motions import run
from tools.test_overwrite_properties import BUMP, FRAMES, X, bump, stack

OWN, SCALE = 4 + FRAMES / 5, "data.scale[0]"


@pytest.mark.parametrize(
    ("beneath", "path", "before"),
    [
        ("location[0]", f"{X}[0]", OWN / 2),
        ("location[0]", SCALE, OWN**0.5),
        (SCALE, SCALE, (2 + FRAMES / 5) * OWN**0.5),
    ],
)
def test_the_layer_mixes_onto_rest_and_multiplies_a_scale(client, beneath, path, before):
    stack(client, {beneath: [2, 10]}, {path: [4, 12]})
    bump(client, path)
    shown = values(client, "a", path.removesuffix("[0]"), FRAMES)[:, 0]
    assert shown == pytest.approx(before + BUMP, abs=1e-4)


TURNS = {
    "euler": ([(0.3, 0.9, 0), (1, 0.2, 0.5)], [(0, 0, 0.8), (0.4, 0, 0)]),
    "axis_angle": ([(0.9, 0, 1, 0), (1.3, 0, 1, 0)], [(0.8, 1, 0, 0), (0.4, 1, 0, 0)]),
    "quaternion": ([(0.8, 0.6, 0, 0), (0.6, 0, 0.8, 0)], [(0.8, 0, 0, 0.6), (1, 0, 0, 0)]),
}


@pytest.mark.parametrize("blend", [None, "per_component"])
@pytest.mark.parametrize("form", TURNS)
def test_the_turn_of_a_control_is_divided_out(client, form, blend):
    path = f'pose.bones["control"].rotation_{form}'
    stack(client, {path: TURNS[form][0]}, {path: TURNS[form][1]})
    if blend:
        with client.edit() as edit:
            for layer in ("Base", "Fix"):
                edit.update_layer("a", layer, rotation_blend=blend)
    old_frames = np.interp(FRAMES, [0, 10, 40], [0, 20, 40])
    wanted = values(client, "a", path, old_frames)
    assert values(client, "a", path, FRAMES) != pytest.approx(wanted, abs=0.01)
    run(client, "retime", "a", pairs={20: 10}, overwrite="Fix")
    assert values(client, "a", path, FRAMES) == pytest.approx(wanted, abs=1e-4)
