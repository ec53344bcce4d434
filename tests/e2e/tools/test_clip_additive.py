"""Additive clips of controls, of properties that the reference lacks, and of loops."""

import numpy as np
import pytest

import pegbar
from motions import run
from tools.figures import create_clip, matrix_of

CONTROL = 'pose.bones["control"]'


def shown(client, animation, path, frames):
    return np.squeeze(client.evaluate(animation, frames, format="property_values")[path])


def about(angle, *axis):
    return (np.cos(angle / 2), *(np.sin(angle / 2) * np.array(axis)))


def turn(angle, *axis):
    return matrix_of(about(angle, *axis))


MATRIX_OF = {
    "quaternion": matrix_of,
    "axis_angle": lambda numbers: turn(*numbers),
    "euler": lambda zyx: turn(zyx[0], 1, 0, 0) @ turn(zyx[1], 0, 1, 0) @ turn(zyx[2], 0, 0, 1),
}


@pytest.mark.parametrize(
    ("form", "values", "settings"),
    [
        ("quaternion", [about(0.7, 0, 0, 1), about(0.4, 1, 0, 0)], {}),
        ("axis_angle", [(0.7, 0, 0, 1), (0.4, 1, 0, 0)], {}),
        ("euler", [(0, 0, 0.7), (0.4, 0, 0.7)], {"euler_order": "zyx"}),
    ],
)
def test_the_turn_of_a_control_is_relative_in_every_form(client, form, values, settings):
    create_clip(client, "a", None, {f"{CONTROL}.rotation_{form}": ([0, 10], values)})
    first, last = turn(0.7, 0, 0, 1), turn(0.4, 1, 0, 0)
    if settings:
        last = last @ first
        with client.edit() as edit:
            edit.update_channels("a", **settings)
    run(client, "make_additive", "a", to_animation="b")
    made = shown(client, "b", f"{CONTROL}.rotation_{form}", [0, 10])
    assert MATRIX_OF[form](made[0]) == pytest.approx(np.eye(3), abs=1e-5)
    assert MATRIX_OF[form](made[1]) == pytest.approx(first.T @ last, abs=1e-5)


def test_properties_that_the_reference_lacks_are_named_and_stay_as_they_are(client):
    given = {'["smile"]': 0.5, f"{CONTROL}.rotation_quaternion": about(0.4, 1, 0, 0)}
    given[f"{CONTROL}.scale"] = (2, 3, 4)
    create_clip(client, "a", None, {path: ([0], [value]) for path, value in given.items()})
    create_clip(client, "reference", None, {'["frown"]': ([0], [1])})
    pose = pegbar.ReferencePose(0, "reference")
    _, (warning,) = run(client, "make_additive", "a", pose=pose, to_animation="b")
    assert all(word in warning for word in ("lacks", "smile", "quaternion", "scale", "rest"))
    for path, value in given.items():
        assert shown(client, "b", path, 0) == pytest.approx(value, abs=1e-6)


def test_the_difference_of_a_loop_loops(client):
    create_clip(client, "bob", None, {"location[1]": ([10, 15, 30], [1, 2, 1])})
    with client.edit() as edit:
        edit.update_strip("bob", "Base", source_range=(10, 30), offset=10, loop=True, fit=False)
    run(client, "make_additive", "bob", to_animation="b")
    frames = np.arange(-20, 80)
    wanted = np.interp(frames, [10, 15], [0, 1], period=20)
    assert shown(client, "b", "location", frames)[:, 1] == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("path", ["location[2]", '["distance"]'])
def test_the_difference_of_a_cycle_that_goes_on_does_not_jump_back(client, path):
    create_clip(client, "roll", None, {path: ([0, 20], [1, 3])})
    with client.edit() as edit:
        edit.update_channels("roll", modifiers=[pegbar.Cycles(mode_after="repeat_offset")])
    assert not run(client, "make_additive", "roll", to_animation="b")[1]
    made = shown(client, "b", path.removesuffix("[2]"), [10, 20, 50]).reshape(3, -1)
    assert made[:, -1] == pytest.approx([1, 2, 5])


def test_the_difference_of_a_loop_that_travels_plays_once_and_says_so(client):
    create_clip(client, "roll", None, {"location[0]": ([0, 20], [1, 3])})
    run(client, "make_loop", "roll", to_animation="rolling")
    assert shown(client, "rolling", "location", 50)[0] == pytest.approx(6)
    _, (warning,) = run(client, "make_additive", "rolling", to_animation="b")
    assert "plays once" in warning
    assert shown(client, "b", "location", [10, 50])[:, 0] == pytest.approx([1, 2])
    run(client, "make_loop", "b", to_animation="c")
    assert shown(client, "c", "location", [10, 50])[:, 0] == pytest.approx([1, 5])
