"""Adapting a figure's jump, checked from its evaluated poses."""

import dataclasses
import re

import numpy as np
import pytest

import pegbar
from motions import CMU_UNIT, frames_of, import_capture, matrices, positions, run
from pegbar import Contact, ContactSettings, Joint, Load, Obstacle, Waypoint
from pegbar.demo import create_demo
from solvers.figure_physics import Figure, G

OFF, DOWN = 21, 35
HURDLE = Obstacle((0, 0.2, 0.7), (1, 0.4, 0.05), name="hurdle")


@pytest.fixture(autouse=True)
def demo(client):
    create_demo(client)


def adapt(client, animation="jump", **settings):
    """The figure as a draft shows it, the frames of its take-off and landing, and the result."""
    edit = client.edit()
    edit.adapt_motion(animation, **settings)
    outcome = edit.try_out()
    (result,) = outcome.results
    assert result.solver.converged
    assert not outcome.warnings
    flight = [result.measurements[name].value for name in ("take_off", "landing")]
    return Figure(client, animation, client.at(draft=edit)), flight, result


def assert_physical(figure, flight, loads=(), gravity=G):
    assert figure.off_arc(*flight, loads, gravity) < 0.002
    assert figure.spin_change(*flight, loads) < 0.05
    assert figure.push(loads, gravity)[:, 1].min() > -10
    assert figure.knee_bends().min() > 0


def assert_planted(figure, old, flight, offset=(0, 0, 0)):
    """Until take-off the feet are where they were, and from landing on they are moved along."""
    before = figure.frames <= flight[0]
    after = figure.within(flight[1], flight[1] + 60 - DOWN)
    for part in ("foot", "toe"):
        for side in (0, 1):
            now, was = figure.part(part, side), old.part(part, side)
            assert abs(now[before] - was[: before.sum()]).max() < 0.002
            assert abs(now[after] - was[DOWN:] - offset).max() < 0.002


def test_the_captured_jump_lands_a_metre_ahead_over_a_hurdle(client, shared):
    import_capture(client, shared, "cmu_02_04_jump.bvh", "capture")
    old = Figure(client, "capture")
    # The toes stand 4 cm above 0, and the hurdle stands on that floor, half way.
    hurdle = Obstacle(
        np.array([0.55, 0.04 + 0.25, 0.6]) / CMU_UNIT, tuple(np.array([1.5, 0.5, 0.05]) / CMU_UNIT)
    )
    new, flight, result = adapt(
        client, "capture", landing_offset=(0, 0, 1 / CMU_UNIT), obstacles=[hurdle]
    )
    assert 108 <= flight[0] <= 113
    assert 173 <= flight[1] <= 180
    assert result.solver.residual * CMU_UNIT < 0.001
    assert old.off_arc(*flight) > 0.005
    assert old.spin_change(*flight) > 1
    assert_physical(new, flight)
    assert new.clearance(hurdle) > 0.01
    assert (
        min(each[:, 1].min() for each in new.points.values())
        > min(each[:, 1].min() for each in old.points.values()) - 0.001
    )
    # Later the figure lifts a foot, to balance.
    standing = old.within(1, flight[0]) | old.within(flight[1], 230)
    moved = np.outer(old.frames > flight[0], (0, 0, 1))
    for part in ("foot", "toe"):
        for side in (0, 1):
            assert abs(new.part(part, side) - old.part(part, side) - moved)[standing].max() < 0.002
    # It leans into the leap, and lands with its feet ahead.
    lead = (new.center() - new.part("toe", 0) - old.center() + old.part("toe", 0))[:, 2]
    assert lead[new.frames == flight[0]] > 0.1
    assert lead[new.frames == flight[1]] < -0.1
    # Both knees are drawn up together.
    knees = np.degrees(new.knee_bends()[:, new.within(*flight)])
    assert knees.max(axis=1).min() > 70
    assert abs(knees[0] - knees[1]).max() < 20
    # No pop: the change in the knees' bend never gains 2 radians a second in a frame, but for a
    # little more where the capture itself jolts, as the heels strike.
    jolts, old_jolts = (
        abs(np.diff(bends, 2)).max(axis=0) * new.rate
        for bends in (new.knee_bends() - old.knee_bends(), old.knee_bends())
    )
    heel_strike = new.within(186, 190)[1:-1]
    assert jolts[~heel_strike].max() < 2
    assert jolts[heel_strike].max() < 2.5 < old_jolts[heel_strike].max()


@pytest.mark.parametrize("offset", [(0, 0, 0.5), (0.5, 0, 0.3), (0, -0.4, 0.5), (0, 0.3, 0.5)])
def test_the_demos_jump_lands_elsewhere_over_a_hurdle(client, offset):
    old = Figure(client, "jump")
    new, flight, result = adapt(client, landing_offset=offset, obstacles=[HURDLE])
    assert flight == [OFF, DOWN]
    assert_physical(new, flight)
    assert_planted(new, old, flight, offset)
    between = Figure(client, "jump", frames=np.arange(0, 60, 0.1))
    assert between.clearance(HURDLE) < 0 < new.clearance(HURDLE)
    assert new.sharpest() < 1.5 * old.sharpest()
    push = np.linalg.norm(new.push(), axis=1)
    assert result.measurements["peak_force"].value == pytest.approx(push.max(), rel=0.01)
    assert result.measurements["cost"].value == pytest.approx((push**2).sum() / 30, rel=0.01)


def test_a_jump_is_put_right_and_then_changes_little(client):
    def change(new, old):
        return np.max([abs(new.points[name] - was) for name, was in old.points.items()], (0, 2))

    # The demo's hips follow a parabola, but its centre of mass does not.
    drawn = Figure(client, "jump")
    assert drawn.off_arc(OFF, DOWN) > 0.04
    run(client, "adapt_motion", "jump")
    right = Figure(client, "jump")
    assert_physical(right, (OFF, DOWN))
    assert change(right, drawn).max() < 0.2
    assert change(right, drawn)[[0, -1]].max() < 1e-3
    again, flight, _ = adapt(client)
    assert_physical(again, flight)
    assert change(again, right).max() < 0.05


def test_it_ducks_under_a_bar_and_swerves_round_a_post(client):
    for obstacle in (
        Obstacle((0, 2.1, 0.45), (4, 0.2, 0.2)),
        Obstacle((0.3, 1.5, 0.45), (0.2, 3, 0.2)),
    ):
        new, flight, _ = adapt(client, obstacles=[obstacle])
        assert Figure(client, "jump").clearance(obstacle) < 0 < new.clearance(obstacle)
        assert_physical(new, flight)


def test_a_heavier_load_makes_a_lower_jump_and_a_figure_that_leans_against_it(client):
    light, light_flight, _ = adapt(client, free_timing=True)
    pack = [Load("chest", 40)]
    heavy, flight, _ = adapt(client, loads=pack, free_timing=True)
    assert_physical(heavy, flight, pack)
    assert_planted(heavy, Figure(client, "jump"), flight)
    assert flight[1] <= light_flight[1] - 2
    assert heavy.points["hips"][:, 1].max() < light.points["hips"][:, 1].max() - 0.08

    case = [Load("hand.L", 20)]
    lopsided, flight, _ = adapt(client, loads=case)
    assert_physical(lopsided, flight, case)
    assert lopsided.center()[10:20, 0].mean() < -0.01
    assert abs(lopsided.center(case)[10:20, 0].mean()) < 0.02


def test_a_force_limit_makes_it_crouch_deeper(client):
    free, _, _ = adapt(client)
    most = 0.7 * np.linalg.norm(free.push(), axis=1).max()
    weak, flight, _ = adapt(client, max_force=most)
    assert_physical(weak, flight)
    assert np.linalg.norm(weak.push(), axis=1).max() < most + 5
    assert weak.center()[:, 1].min() < free.center()[:, 1].min() - 0.02


def test_a_smaller_character_is_quicker_in_the_air(client):
    (slot,) = client.list_slots("jump")
    with client.edit() as edit:
        edit.update_skeleton(slot.skeleton.data_block, meters_per_unit=0.5)
    old = Figure(client, "jump")
    assert old.off_arc(OFF, DOWN) > 0.1
    new, flight, _ = adapt(client, free_timing=True)
    assert flight[1] - flight[0] == pytest.approx((DOWN - OFF) * np.sqrt(0.5), abs=1.2)
    assert_physical(new, flight)
    assert_planted(new, old, flight)
    # Held to the old timing, it has to jump as high as the tall one did.
    held, flight, _ = adapt(client)
    assert_physical(held, flight)
    assert held.center()[:, 1].max() > old.center()[:, 1].max() + 0.08


def test_waypoints_place_a_joint_and_the_centre_of_mass(client):
    waypoints = [
        Waypoint(28, (-0.3, 2.2, 0.7), joint="hand.R"),
        Waypoint(12, (0, 0.7, 0.05)),
        Waypoint(28, velocity=(0, 0, 1.2)),
    ]
    new, flight, _ = adapt(client, waypoints=waypoints)
    assert_physical(new, flight)
    assert new.points["hand.R"][28] == pytest.approx((-0.3, 2.2, 0.7), abs=1e-3)
    assert new.center()[12] == pytest.approx((0, 0.7, 0.05), abs=1e-3)
    assert (new.center()[29] - new.center()[27]) * 15 == pytest.approx((0, 0, 1.2), abs=0.01)


def test_given_flights_contacts_gravity_and_floor_are_used(client):
    contacts = [Contact(f"foot.{side}", span) for side in "LR" for span in ((0, 20), (37, 60))]
    for settings in ({"contacts": contacts}, {"flights": [(21, 36)]}):
        new, flight, _ = adapt(client, gravity=7, floor=0.02, **settings)
        assert flight == [20, 37]
        assert_physical(new, flight, gravity=7)
        assert min(each[:, 1].min() for each in new.points.values()) == pytest.approx(
            0.02, abs=1e-3
        )


def test_each_flight_of_a_run_lands_further(client):
    old = Figure(client, "run")
    new, flight, result = adapt(client, "run", landing_offset=(0, 0, 0.1))
    second = [result.measurements[name].value for name in ("take_off_2", "landing_2")]
    assert max(new.off_arc(*flight), new.off_arc(*second)) < 0.002
    assert (new.center() - old.center())[-1] == pytest.approx((0, 0, 0.2), abs=0.002)


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("gravity", [G, 4, 20])
def test_all_after_the_range_moves_along(client, overwrite, gravity):
    frames = frames_of(client, "jump")
    old = positions(client, "jump", frames)
    settings = {"range": (5, 50), "overwrite": overwrite, "gravity": gravity, "free_timing": True}
    result, _ = run(client, "adapt_motion", "jump", landing_offset=(0, 0, 0.3), **settings)
    later = result.measurements["landing"].value - DOWN
    assert later == pytest.approx((DOWN - OFF) * (np.sqrt(G / gravity) - 1), abs=3.5)
    assert positions(client, "jump", frames[:6]) == pytest.approx(old[:6], abs=2e-3)
    after = positions(client, "jump", [*frames[50:] + later, 80])
    assert after - (0, 0, 0.3) == pytest.approx(old[[*range(50, 61), 60]], abs=2e-3)


def test_only_the_chosen_channels_change(client):
    frames = frames_of(client, "jump")
    legs = [f'pose.bones["{bone}.{side}"]' for bone in ("thigh", "shin", "foot") for side in "LR"]
    old = client.evaluate("jump", frames, format="local_transforms")
    settings = {"landing_offset": (0, 0, 0.3), "channels": ['pose.bones["hips"]', *legs]}
    run(client, "adapt_motion", "jump", **settings)
    new = client.evaluate("jump", frames, format="local_transforms")
    assert np.array_equal(new["upper_arm.L"], old["upper_arm.L"])
    assert_physical(Figure(client, "jump"), (OFF, DOWN))


def test_a_lamp_in_centimetres_with_z_up_has_its_mass_along_its_bones(client):
    # The lamp's pole leans forwards, and its arm back.
    joints = [
        Joint("base", None, tip=(0, 12, 0)),
        Joint("pole", 0, (0, 0, 4)),
        Joint("arm", 1, (0, -18, 25)),
        Joint("shade", 2, (0, 22, 22), tip=(0, 12, -4)),
    ]
    with client.edit() as edit:
        skeleton = edit.create_skeleton("lamp", joints, meters_per_unit=0.01, up_axis="z")
        edit.create_animation("hop", rate=30)
        edit.create_layer("hop", "Base")
        edit.create_slot("hop", skeleton=skeleton)
        places = [(0, 0, 0), (0, 0, 0), (0, 10, 8), (0, 20, 0), (0, 20, 0)]
        path = 'pose.bones["base"].location'
        edit.set_keys("hop", path, [0, 20, 24, 28, 50], places, interpolations="linear")
    run(
        client,
        "adapt_motion",
        "hop",
        mass=2,
        settings=ContactSettings("base"),
        landing_offset=(0, 10, 0),
    )
    world = matrices(client, "hop", np.arange(51))
    points = np.concatenate([world[..., 3], world[:, 3:] @ [0, 12, -4, 1]], axis=1)
    lengths = np.linalg.norm(np.diff(points[0], axis=0), axis=1)
    center = np.average((points[:, 1:] + points[:, :-1]) / 2, axis=1, weights=lengths)
    assert np.diff(center[20:29], 2, axis=0) * 30**2 == pytest.approx(
        np.tile((0, 0, -100 * G), (7, 1)), abs=3
    )
    assert points[:21, 0] == pytest.approx(np.zeros((21, 3)), abs=0.1)
    assert points[28:, 0] == pytest.approx(np.tile((0, 30, 0), (23, 1)), abs=0.1)
    # It dips and then springs up before it hops, where it stood still.
    assert center[:20, 2].min() < min(center[0, 2] - 0.3, center[20, 2] - 3)


def test_a_push_that_no_person_could_give_is_warned_of(client):
    _, (warning,) = run(client, "adapt_motion", "jump", landing_offset=(0, 3, 0))
    assert "times the figure's weight" in warning


def test_what_cannot_be_is_refused_by_name(client):
    invalid, unsolvable = pegbar.InvalidValueError, pegbar.UnsolvableError
    wall = dataclasses.replace(HURDLE, size=(4, 4, 0.05))
    revision = client.revision()
    for settings, error, cause in [
        ({"obstacles": [wall]}, unsolvable, 'obstacle "hurdle" is missed by .* m at frame'),
        ({"max_force": 800}, unsolvable, r"the force limit is missed by \d+ N"),
        ({"waypoints": [Waypoint(28, (0, 4, 0), joint="head")]}, unsolvable, "of waypoint 1"),
        ({"landing_offset": (0, -1, 0), "floor": 0}, unsolvable, "the floor is missed"),
        # It would still be rising too fast to stay on its feet.
        ({"landing_offset": (0, 4, 0)}, unsolvable, "the ground cannot pull is missed"),
        ({"obstacles": [Obstacle((0, 0.5, 0), radius=0.4)]}, unsolvable, "obstacle 1 is"),
        ({"floor": 0.5}, unsolvable, "above where the feet stand"),
        ({"animation": "walk", "landing_offset": (0, 0, 1)}, unsolvable, "needs a flight"),
        ({"animation": "ball"}, invalid, "no skeleton"),
        ({"landing_offset": (0, np.nan, 0)}, invalid, "the landing offset"),
        ({"loads": [Load("chest", -1)]}, invalid, 'the load at joint "chest"'),
        ({"loads": [Load("back", 1)]}, pegbar.NotFoundError, "no joint called"),
        ({"flights": [(50, 70)]}, invalid, "the end of a flight"),
        ({"range": (3, 4)}, invalid, "three frames"),
        ({"channels": 'pose.bones["head"]'}, invalid, "leave out the location"),
        ({"range": (0, 5000)}, pegbar.LimitExceededError, "shorter range"),
    ]:
        with pytest.raises(error, match=cause):
            run(client, "adapt_motion", **{"animation": "jump", **settings})
    assert client.revision() == revision


def test_the_command(client, quick_cli):
    old = Figure(client, "jump")
    contacts = " ".join(f"--contact foot.{s}@{span}" for s in "LR" for span in ("0:21", "35:60"))
    printed = quick_cli(
        "tool adapt jump --landing-offset 0,0,50cm --box hurdle=0,20cm,0.7:1,0.4,50mm --mass 70 "
        f"--load chest=10 --waypoint hand.R@28:-0.3,2.2,0.9 --flight 22:34 {contacts}"
    )
    assert re.search(r"take off +21", printed.out)
    new = Figure(client, "jump")
    assert_physical(new, (OFF, DOWN), [Load("chest", 10)])
    assert_planted(new, old, (OFF, DOWN), (0, 0, 0.5))
    assert new.clearance(HURDLE) > 0
    assert new.points["hand.R"][28] == pytest.approx((-0.3, 2.2, 0.9), abs=1e-3)


def test_the_examples_of_the_manual_run(client, follower):
    follower.follow("spacetime.md")
    assert [layer.name for layer in client.list_layers("jump")] == ["Base", "Adapt"]
