"""The particle with a jet, against closed forms and its constraints."""

import dataclasses
import json

import numpy as np
import pytest

import pegbar
from motions import positions, run
from pegbar import Joint, Obstacle, Waypoint
from solvers.figure_physics import G, distance

STEPS, RATE, SECONDS, FAR = 40, 20, 2, 3
FRAMES = np.arange(STEPS + 1)
U = FRAMES / STEPS
STILL = (0, 0, 0)
REST_TO_REST = (Waypoint(0, STILL, STILL), Waypoint(STEPS, (FAR, 0, 0), STILL))
LEAST_COST = 12 * FAR**2 / SECONDS**3


@pytest.fixture(autouse=True)
def probe(client):
    with client.edit() as edit:
        edit.create_animation("probe", rate=RATE)
        edit.create_layer("probe", "Base")
        edit.create_slot("probe")
        edit.set_keys("probe", "location", [0, STEPS], [(0, 1, 0), (FAR, 2, 1)])


def path_of(client, frames=FRAMES):
    return positions(client, "probe", frames)[:, 0]


def solve(client, waypoints=REST_TO_REST, **settings):
    result, warnings = run(client, "solve_trajectory", "probe", waypoints, **settings)
    assert result.solver.converged
    assert result.solver.residual < 1e-4
    assert not warnings
    return path_of(client), {name: each.value for name, each in result.measurements.items()}


def forces(path, gravity=0):
    return np.linalg.norm(np.diff(path, 2, axis=0) * RATE**2 + [0, gravity, 0], axis=1)


@pytest.mark.parametrize("gravity", [0, G])
def test_from_rest_to_rest_it_follows_the_closed_form(client, gravity):
    path, measured = solve(client, mass=2.5, gravity=gravity)
    assert abs(path - np.outer(FAR * (3 * U**2 - 2 * U**3), [1, 0, 0])).max() < 1e-5 * FAR
    assert measured["cost"] == pytest.approx(2.5**2 * (LEAST_COST + gravity**2 * SECONDS), rel=1e-4)
    peak = 2.5 * np.hypot(6 * FAR / SECONDS**2, gravity)
    assert measured["peak_force"] == pytest.approx(peak, rel=1e-4)


def test_with_free_end_velocities_it_is_the_unpowered_parabola(client):
    path, measured = solve(client, ())
    parabola = np.linspace((0, 1, 0), (FAR, 2, 1), STEPS + 1)
    parabola[:, 1] += G / 2 * SECONDS**2 * U * (1 - U)
    assert abs(path - parabola).max() < 1e-4
    assert measured["cost"] < 1e-6


def test_a_position_and_a_velocity_throw_it(client):
    path, _ = solve(client, [Waypoint(0, (1, 0, 0), (2, 5, 0))])
    t = U * SECONDS
    assert abs(path - np.transpose([1 + 2 * t, 5 * t - G / 2 * t**2, 0 * t])).max() < 1e-4


def test_a_waypoint_between_frames_is_met(client):
    solve(client, [*REST_TO_REST, Waypoint(12.5, (1, 2, -1))])
    assert path_of(client, [12.5])[0] == pytest.approx((1, 2, -1), abs=1e-4)


def test_a_force_limit_holds_down_to_the_least_that_can_arrive(client):
    least = 4 * FAR / SECONDS**2
    path, measured = solve(client, gravity=0, max_force=1.02 * least)
    assert 1.01 * least < forces(path).max() < 1.021 * least
    assert path[-1] == pytest.approx((FAR, 0, 0), abs=1e-4)
    # Full thrust one way and then the other would cost a third more.
    assert 1.1 * LEAST_COST < measured["cost"] < LEAST_COST * 4 / 3
    with pytest.raises(pegbar.UnsolvableError, match="the force limit is missed by"):
        solve(client, gravity=0, max_force=0.98 * least)


@pytest.mark.parametrize(
    "obstacle",
    [
        Obstacle((1.5, 0, 0), radius=0.5),
        Obstacle((1, 0.1, -0.2), radius=0.4),
        Obstacle((1.23, 0, 0), (0.01, 1, 9)),
        Obstacle((1.5, 0, 0), (1, 9, 0.6), 0.1),
    ],
)
@pytest.mark.parametrize("radius", [0, 0.2])
def test_it_grazes_an_obstacle_even_between_frames(client, obstacle, radius):
    _, measured = solve(client, gravity=0, obstacles=[obstacle], radius=radius)
    gaps = distance(path_of(client, np.arange(0, STEPS, 0.01)), obstacle)
    assert gaps.min() == pytest.approx(radius, abs=1e-3)
    assert measured["cost"] > LEAST_COST


@pytest.mark.parametrize("thickness", [0.001, 0.01, 0.1])
def test_a_steep_throw_goes_over_a_thin_wall_and_not_through_it(client, thickness):
    ends = [Waypoint(0, STILL), Waypoint(STEPS, (FAR, 0, 0))]
    path, measured = solve(client, ends, obstacles=[Obstacle((0.98, 0, 0), (thickness, 12, 40))])
    faces = 0.98 + np.array([-0.5, 0.5]) * thickness
    assert np.interp(faces, path[:, 0], path[:, 1]).min() == pytest.approx(6, abs=1e-3)
    # It costs less than only lifting the parabola to the top, as a beam is bent by a point load.
    before = 0.98 / FAR * SECONDS
    spans = before * (SECONDS - before)
    assert measured["cost"] < 3 * SECONDS * ((6 - G / 2 * spans) / spans) ** 2


def test_it_takes_the_short_way_round_unless_that_is_under_the_floor(client):
    wall = Obstacle((1.5, 0.4, 0), (0.1, 1.2, 9))
    assert solve(client, gravity=0, obstacles=[wall])[0][:, 1].min() < -0.19
    path, _ = solve(client, gravity=0, obstacles=[wall], floor=-0.1)
    assert path[:, 1].max() > 0.99
    assert path[:, 1].min() > -0.1001


def test_seeded_fields_of_balls_are_crossed(client):
    random = np.random.default_rng(12)
    for _ in range(12):
        centers = random.uniform((0.6, -0.3, -0.3), (2.4, 0.3, 0.3), (4, 3))
        balls = [Obstacle(center, radius=random.uniform(0.1, 0.35)) for center in centers]
        path, _ = solve(client, obstacles=balls)
        assert min(distance(path, ball).min() for ball in balls) > -1e-4


def test_the_floor_stops_a_dive(client):
    dive = [Waypoint(0, (0, 1, 0), (1, -8, 0)), Waypoint(STEPS, (FAR, 1, 0))]
    assert solve(client, dive)[0][:, 1].min() < -0.5
    assert solve(client, dive, floor=0, radius=0.1)[0][:, 1].min() == pytest.approx(0.1, abs=1e-4)


def test_a_joint_flies_in_the_world_in_its_skeletons_units(client):
    joints = [Joint("base", None, (5, 0, 0), (0.6, 0, 0.8, 0), (2, 2, 2)), Joint("drone", 0)]
    with client.edit() as edit:
        skeleton = edit.create_skeleton("rig", joints, meters_per_unit=0.01, up_axis="z")
        edit.create_animation("shot", rate=RATE)
        edit.create_slot("shot", skeleton=skeleton)
    ends = [Waypoint(0, STILL), Waypoint(STEPS, (300, 0, 0))]
    settings = {"joint": "drone", "range": (0, STEPS)}
    run(client, "solve_trajectory", "shot", ends, **settings)
    assert positions(client, "shot", [20])[0, 1] == pytest.approx((150, 0, 50 * G), abs=0.01)
    stops = [dataclasses.replace(each, velocity=STILL) for each in ends]
    result, _ = run(client, "solve_trajectory", "shot", stops, gravity=0, **settings)
    assert result.measurements["cost"].value == pytest.approx(LEAST_COST, rel=1e-4)

    with client.edit() as edit:
        edit.update_skeleton(skeleton, meters_per_unit=0)
    (warning,) = run(client, "solve_trajectory", "shot", ends, **settings)[1]
    assert "is unknown, so gravity takes it to be a metre" in warning


def test_what_cannot_be_is_refused_by_name(client):
    invalid, unsolvable = pegbar.InvalidValueError, pegbar.UnsolvableError
    rock = Obstacle((FAR, 0, 0), radius=0.5, name="rock")
    revision = client.revision()
    for settings, error, cause in [
        ({"obstacles": [rock]}, unsolvable, 'obstacle "rock" is missed by .* at frame'),
        ({"floor": 1}, unsolvable, "waypoint 1 is missed"),
        ({"max_force": 5}, unsolvable, "the force limit"),
        ({"waypoints": [*REST_TO_REST, Waypoint(0, (1, 0, 0))]}, unsolvable, "waypoint 3"),
        ({"waypoints": [Waypoint(3, STILL)]}, invalid, "leave the path open"),
        ({"waypoints": [Waypoint(3)]}, invalid, "neither a position nor a velocity"),
        ({"waypoints": [Waypoint(41, STILL)]}, invalid, "outside the range"),
        ({"waypoints": [Waypoint(np.nan, STILL)]}, invalid, "the frame of waypoint 1"),
        ({"waypoints": [Waypoint(0, (1, 2))]}, invalid, "has 2 numbers"),
        ({"obstacles": [Obstacle(STILL, (1, 0, 1))]}, invalid, "obstacle 1 has no thickness"),
        ({"obstacles": [Obstacle(STILL, (1, -1, 1), 2)]}, invalid, "negative"),
        ({"mass": -1}, invalid, "the mass"),
        ({"gravity": -9.8}, invalid, "acts downwards"),
        ({"max_force": np.inf}, invalid, "the force limit"),
        ({"channels": "scale"}, invalid, "leave out the location"),
        ({"range": (0, 1e6)}, pegbar.LimitExceededError, "shorter range"),
    ]:
        with pytest.raises(error, match=cause):
            solve(client, **settings)
    assert client.revision() == revision


def test_the_command(client, quick_cli):
    line = "tool trajectory probe --waypoint 0:0,0,0:0,0,0 --waypoint 40:3,0,0 --waypoint 40::0,0,0"
    reply = json.loads(quick_cli(f"{line} --gravity 0 --mass 2 --dry-run --json").out)
    assert reply["measurements"]["cost"]["value"] == pytest.approx(4 * LEAST_COST, rel=1e-4)
    more = "--ball rock=1,0,0:0.3 --box 2,0,0:0.1,1,9:0.1 --radius 0.1 --floor -0.1 --max-force 30"
    assert "peak force" in quick_cli(f"{line} {more}").out
    path = path_of(client)
    assert distance(path, Obstacle((1, 0, 0), radius=0.3)).min() > 0.099
    assert distance(path, Obstacle((2, 0, 0), (0.1, 1, 9))).min() > 0.199
    assert path[:, 1].min() > -1e-4
