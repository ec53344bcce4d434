"""The value that a simulation starts from, and starts that it warns of or refuses."""

import numpy as np
import pytest

import pegbar
from cleaning import bone, make, values
from motions import run
from pegbar import InitialCondition
from solvers.chains import axes, key, make_chain, trail

X, Y, Z = np.eye(3)


def about(axis, angle):
    cross = np.cross(np.eye(3), axis / np.linalg.norm(axis))
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


@pytest.mark.parametrize(
    ("mode", "member", "value", "start"),
    [
        ("xyz", "rotation_euler", (0.3, 0.5, 1), about(Z, 1) @ about(Y, 0.5) @ about(X, 0.3)),
        ("zxy", "rotation_euler", (0.3, 0.5, 1), about(Y, 0.5) @ about(X, 0.3) @ about(Z, 1)),
        ("quaternion", "rotation_euler", (0.3, 0, 1), about(Z, 1) @ about(X, 0.3)),
        ("axis_angle", "rotation_axis_angle", (0.8, 1, 2, 2), about(X + 2 * Y + 2 * Z, 0.8)),
        ("xyz", "rotation_axis_angle", (0.8, 0, 1, 0), about(Y, 0.8)),
    ],
)
def test_a_spin_starts_from_a_value_as_a_key_would_hold_it(client, mode, member, value, start):
    make(client, "shot", {}, joints=[pegbar.Joint("top", rotation_mode=mode)])
    spin = InitialCondition(bone("top", member), value, velocity=(0, 0, 2))
    run(client, "simulate", "shot", spin, range=(0, 24))
    wanted = np.array([about(Z, frame / 12) @ start for frame in range(25)])
    assert axes(client, "shot", "top", range(25)) == pytest.approx(wanted, abs=1e-5)


def test_euler_angles_keep_the_turns_that_they_start_with(client):
    make_chain(client, [1])
    spin = InitialCondition(bone("j0"), (0, 0, 7), velocity=(0, 0, 6))
    run(client, "simulate", "shot", spin, range=(0, 24))
    wanted = np.outer(7 + np.arange(25) / 4, Z)
    assert values(client, "shot", bone("j0"), range(25)) == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize(("speed", "warns"), [(75, False), (76, True)])
def test_a_spin_of_over_half_a_turn_a_frame_gets_a_warning(client, speed, warns):
    make_chain(client, [1])
    spin = InitialCondition(bone("j0"), velocity=(0, 0, speed))
    _, warnings = run(client, "simulate", "shot", spin, range=(0, 6))
    assert any("radians a second" in each for each in warnings) == warns
    assert axes(client, "shot", "j0", [6])[0] == pytest.approx(about(Z, speed / 4), abs=1e-4)


def test_a_start_in_the_floor_is_lifted_out(client):
    make_chain(client, [1])
    ball = InitialCondition(bone("j0", "location"), (0, 1, 0), (2, 0, 0), radius=0.25)
    _, (warning,) = run(client, "simulate", "shot", ball, range=(0, 12), floor=1.5)
    assert "0.75 units into the floor" in warning
    wanted = np.array([(0, 1.75, 0), (1, 1.75, 0)])
    assert trail(client, "shot", "j0", [0, 12]) == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ('["mood"]', "changes in steps"),
        ('["tint"][2]', "has only 2 components"),
        (bone("j1", "location"), "j1.* beneath a scale of 0 at frame 5"),
    ],
)
def test_what_cannot_move_freely_is_refused(client, path, cause):
    make_chain(client, [1])
    key(client, '["tint"]', [0, 10], [(0, 1), (1, 0)])
    key(client, bone("j0", "scale[0]"), [0, 5], [1, 0])
    with client.edit() as edit:
        edit.set_keys("shot", '["mood"]', [0, 10], ["calm", "glad"])
    with pytest.raises(pegbar.PegbarError, match=cause):
        run(client, "simulate", "shot", InitialCondition(path), range=(0, 10))
