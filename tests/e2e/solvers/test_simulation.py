"""Motion from initial conditions, ballistic arcs and follow-through, against closed forms."""

import numpy as np
import pytest

import pegbar
from manual.pages import examples
from motions import frames_of, matrices, positions, run
from pegbar import InitialCondition
from pegbar.demo import create_demo
from solvers.chains import axes, key, make_chain, norms, trail

G = 9.80665
LOCATION = 'pose.bones["j0"].location'


def simulate(client, condition, seconds, rate=24, **settings):
    """The times and places of a joint, on each frame."""
    frames = np.arange(seconds * rate + 1)
    run(client, "simulate", "shot", condition, range=(0, frames[-1]), **settings)
    return frames[:, None] / rate, trail(client, "shot", "j0", frames)


@pytest.mark.parametrize(("rate", "drag"), [(24, 0), (2, 0.7), (120, 5000)])
def test_a_throw_with_drag_follows_its_closed_form_in_the_skeletons_units(client, rate, drag):
    make_chain(client, [1], rate=rate, meters_per_unit=0.01, up_axis="z")
    start, speed, wind = np.array([(1, 2, 3), (300, 0, 900), (0, 50, 0)])
    t, path = simulate(client, InitialCondition(LOCATION, start, speed, wind, drag), 2, rate)
    a = wind - np.array([0, 0, 100 * G])
    if drag:
        wanted = start + a * t / drag + (speed - a / drag) * (1 - np.exp(-drag * t)) / drag
    else:
        wanted = start + speed * t + a * t**2 / 2
    assert path == pytest.approx(wanted, rel=1e-6, abs=1e-4)


@pytest.mark.parametrize("rate", [3, 60])
def test_bounces_are_exact_at_any_rate_and_come_to_rest(client, rate):
    make_chain(client, [1], rate=rate)
    ball = InitialCondition(LOCATION, (0, 3.5, 0), (1, 0, 0), bounce=0.6, radius=0.5)
    t, path = simulate(client, ball, 4, rate, floor=1)
    fall = np.sqrt(2 * 2 / G)
    height, landing = 2 - G * t**2 / 2, fall
    for bounce in range(1, 40):
        speed, since = G * fall * 0.6**bounce, t - landing
        height = np.maximum(height, speed * since - G * since**2 / 2)
        landing += 2 * speed / G
    assert path == pytest.approx(np.hstack([t, 1.5 + height.clip(0), 0 * t]), abs=1e-5)


def test_friction_stops_a_slide_where_it_should(client):
    make_chain(client, [1])
    box = InitialCondition(LOCATION, velocity=(3, 0, 4), friction=0.4)
    t, path = simulate(client, box, 2, floor=0)
    t = t.clip(0, 5 / (0.4 * G))
    assert path == pytest.approx((5 * t - 0.4 * G * t**2 / 2) * (0.6, 0, 0.8), abs=1e-5)


def test_a_joint_flies_on_in_the_world_as_it_arrived(client):
    make_chain(client, [1, 1])
    key(client, LOCATION, [0, 12, 48], [(0, 0, 0), (1, 2, 0), (-5, 0, 0)])
    key(client, 'pose.bones["j0"].rotation_euler', [0, 12, 48], [(0, 0, 0), (0, 0.5, 0), (2, 0, 1)])
    parts = [InitialCondition(f'pose.bones["j1"].{p}') for p in ("rotation_euler", "location")]
    run(client, "simulate", "shot", parts, range=(12, 36))
    t = np.arange(25)[:, None] / 24
    cos, sin = np.cos(0.5), np.sin(0.5)
    wanted = (1 + cos, 2, -sin) + t * (2 - sin, 4, -cos) - t**2 * (0, G / 2, 0)
    assert trail(client, "shot", "j1", range(12, 37)) == pytest.approx(wanted, abs=1e-4)
    heading = np.hstack([np.cos(0.5 + t), 0 * t, -np.sin(0.5 + t)])
    assert axes(client, "shot", "j1", range(12, 37))[..., 0] == pytest.approx(heading, abs=1e-4)


def test_a_spin_about_a_changing_axis_matches_small_steps(client):
    make_chain(client, [1])
    spin = InitialCondition(
        'pose.bones["j0"].rotation_quaternion', (1, 0, 0, 1), (5, 0, 0), (0, 8, 0)
    )
    simulate(client, spin, 1)
    wanted, steps = np.array([(0, -1, 0), (1, 0, 0), (0, 0, 1)]), 2000
    for t in (np.arange(steps) + 0.5) / steps:
        half = np.cross(np.eye(3), (5, 8 * t, 0)) / steps / 2
        wanted = np.linalg.solve(np.eye(3) - half, np.eye(3) + half) @ wanted
    assert axes(client, "shot", "j0", [24])[0] == pytest.approx(wanted, abs=1e-4)


def test_any_number_can_be_integrated(client):
    make_chain(client, [1])
    key(client, '["tint"]', [-24, 0], [(0, 7), (2, 7)])
    conditions = [
        InitialCondition('["tint"][0]'),
        InitialCondition('["fuel"]', 10, -1, -2),
        InitialCondition("scale", velocity=(1, 0, 0), drag=1),
    ]
    run(client, "simulate", "shot", conditions, range=(0, 48))
    values = client.evaluate("shot", [48], format="property_values")
    assert values['["tint"]'][0] == pytest.approx((6, 7), abs=1e-4)
    assert values['["fuel"]'][0] == pytest.approx(4)
    assert values["scale"][0] == pytest.approx((2 - np.exp(-2), 1, 1))


def test_a_simulation_is_a_clip_that_another_shot_instances(client):
    with client.edit() as edit:
        for name in ("prop", "shot"):
            edit.create_animation(name)
            edit.create_slot(name)
        toss = InitialCondition(value=(0, 1, 0), velocity=(2, 5, 0))
        edit.simulate("prop", toss, range=(0, 24), to_animation="toss")
        edit.create_layer("shot", "Props")
        edit.create_strip("shot", "Props", source="toss", start=100, end=124, offset=100)
    assert not list(client.list_layers("prop"))
    assert client.get_data_block("animation/toss").user_count == 1
    t = np.arange(25)[:, None] / 24
    shown = client.evaluate("shot", range(100, 125), format="property_values")["location"]
    assert shown == pytest.approx((0, 1, 0) + t * (2, 5, 0) - t**2 * (0, G / 2, 0), abs=1e-5)


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [
        ([], "at least one"),
        ([InitialCondition(velocity=(1, 2))], "has 2 numbers, and needs 3"),
        ([InitialCondition(velocity=(1, 2, np.inf))], "is inf"),
        ([InitialCondition(bounce=0.5)], "there is no floor"),
        ([InitialCondition(drag=-1)], "the drag is -1"),
        ([InitialCondition("location[1]")], "is one component"),
        ([InitialCondition('["fuel"]')], "is not animated"),
        ([InitialCondition("rotation_euler"), InitialCondition("rotation_quaternion")], "twice"),
    ],
)
def test_a_bad_condition_says_why(client, conditions, cause):
    make_chain(client, [1])
    with pytest.raises(pegbar.InvalidValueError, match=cause):
        run(client, "simulate", "shot", conditions, range=(0, 10))


def test_an_arc_joins_two_keys_under_gravity(client):
    make_chain(client, [1])
    key(client, LOCATION, [0, 6, 30, 40], [(0, 0, 0), (1, 0, 0), (4, 0, 2), (5, 0, 2)])
    outside = positions(client, "shot", [3, 35])
    result, _ = run(client, "ballistic_arc", "shot", range=(6, 30), gravity=8)
    t = np.arange(25)[:, None] / 24
    wanted = (1, 0, 0) + t * (3, 4, 2) - t**2 * (0, 4, 0)
    assert trail(client, "shot", "j0", range(6, 31)) == pytest.approx(wanted, abs=1e-5)
    assert np.array_equal(positions(client, "shot", [3, 35]), outside)
    apex = result.measurements["apex"]
    assert (apex.value, apex.frame) == pytest.approx((1, 18))
    with pytest.raises(pegbar.PegbarError, match="beneath the floor"):
        run(client, "ballistic_arc", "shot", range=(6, 30), floor=0.5)


def test_a_tumbling_stick_turns_about_its_center_of_mass(client):
    make_chain(client, [1, 1])
    key(client, LOCATION, [0, 24], [(0, 0, 0), (4, 0, 0)])
    key(client, 'pose.bones["j0"].rotation_euler', [0, 24], [(0, 0, 0), (0, 0, 5)])
    run(client, "ballistic_arc", "shot", center_of_mass=True)
    middle = trail(client, "shot", "j1", range(25))
    assert np.diff(middle, 2, axis=0) * 24**2 == pytest.approx(
        np.array([(0, -G, 0)] * 23), abs=2e-3
    )


def jerked_antenna(client, count, rate, speed):
    """An upright chain of length 1, whose base sets off along X on frame 1."""
    make_chain(client, [1 / count] * count, rate=rate, way=(0, 1, 0))
    end = 2 * rate + 1
    key(client, LOCATION, [0, 1, end], [(0, 0, 0), (0, 0, 0), (2 * speed, 0, 0)])
    return np.arange(1, end + 1)


@pytest.mark.parametrize(
    ("count", "rate", "damping"), [(1, 24, 0), (1, 5, 0.3), (8, 120, 0.3), (1, 24, 1), (3, 24, 4)]
)
def test_a_chains_end_swings_as_a_damped_oscillator(client, count, rate, damping):
    frames = jerked_antenna(client, count, rate, 0.1)
    run(client, "follow_through", "shot", "j0", frequency=1.5, damping=damping, gravity=0)
    joints = positions(client, "shot", frames)
    t, rate = (frames - 1) / rate, 3 * np.pi
    swing = rate * np.sqrt(complex(1 - damping**2)) + 1e-9
    wanted = -0.1 * np.exp(-damping * rate * t) * (np.sin(swing * t) / swing).real
    assert joints[:, -1, 0] - joints[:, 0, 0] == pytest.approx(wanted, abs=1e-5)


def test_a_hanging_bone_swings_as_a_pendulum(client):
    make_chain(client, [0.5], way=(0, -1, 0))
    key(client, LOCATION, [0, 1, 49], [(0, 0, 0), (0, 0, 0), (0.1, 0, 0)])
    run(client, "follow_through", "shot", "j0", frequency=0.01, damping=0)
    joints, rate = positions(client, "shot", range(1, 50)), np.sqrt(G / 0.5)
    wanted = -0.05 / rate * np.sin(rate * np.arange(49) / 24)
    # Keeping the bone's length takes about 1% off the swing in these two seconds.
    assert joints[:, 1, 0] - joints[:, 0, 0] == pytest.approx(wanted, abs=0.015 * wanted.max())


@pytest.mark.parametrize(
    ("rate", "frequency", "damping"), [(1, 1e6, 0), (24, 300, 0), (240, 0.05, 0), (24, 2, 1000)]
)
def test_violent_motion_keeps_lengths_and_the_floor_at_any_stiffness(
    client, rate, frequency, damping
):
    lengths = [0.2, 0, 0.3, 0.01, 0.2, 0.3]
    make_chain(client, lengths, rate=rate)
    shaken = np.random.default_rng(2).uniform((-1, 0.2, -1), 1, (20, 3))
    key(client, LOCATION, np.arange(20) * 3, shaken)
    key(client, 'pose.bones["j0"].rotation_euler', [0, 57], [(0, 0, 0), (0, 3, -9)])
    before = positions(client, "shot", range(58))
    settings = {"frequency": frequency, "damping": damping, "floor": 0, "radius": 0.1}
    run(client, "follow_through", "shot", "j0", **settings)
    joints = positions(client, "shot", range(58))
    assert norms(np.diff(joints, axis=1)) == pytest.approx(np.array([lengths] * 58), abs=1e-5)
    assert before[..., 1].min() < 0
    assert joints[..., 1].min() == pytest.approx(0.1, abs=1e-5)
    if frequency > 100:
        clear = before[..., 1].min(axis=1) > 0.2
        assert norms(joints - before)[clear].max() < 0.1


def test_a_chain_that_cannot_leave_the_floor_warns(client):
    make_chain(client, [1, 1])
    key(client, "location", [0, 9], [(0, 0, 0), (1, 0, 0)])
    _, warnings = run(client, "follow_through", "shot", "j0", floor=-0.01)
    assert warnings == ()
    _, (warning,) = run(client, "follow_through", "shot", "j0", floor=3)
    assert 'joint "j0" stays 2 units into the floor' in warning


def test_a_tail_starts_sagged_and_still(client):
    make_chain(client, [0.25] * 4)
    run(client, "follow_through", "shot", "j0", frequency=3, range=(0, 24))
    tip = trail(client, "shot", "j4", range(25))
    assert tip[:, 1] == pytest.approx(-G / (6 * np.pi) ** 2, rel=0.02)
    assert np.ptp(tip, axis=0).max() < 1e-4


def test_a_cycle_stays_one_and_a_range_joins_the_rest(client):
    create_demo(client)
    frames = frames_of(client, "run")
    result, _ = run(client, "follow_through", "run", ["forearm.L", "forearm.R"], frequency=4)
    assert result.measurements["swing"].value > 0.03
    hand = trail(client, "run", "hand.L", frames) - trail(client, "run", "hips", frames)
    assert hand[-1] == pytest.approx(hand[0], abs=1e-4)
    bends = norms(np.diff(np.vstack([hand[-2], hand]), 2, axis=0))
    assert bends[0] < 1.2 * bends[1:].max()

    before = matrices(client, "wave", [20, 35, 50])
    run(client, "follow_through", "wave", "forearm.R", range=(20, 50))
    change = abs(matrices(client, "wave", [20, 35, 50]) - before).max(axis=(1, 2, 3))
    assert max(change[0], change[2]) < 1e-5 < 0.02 < change[1]
    with pytest.raises(pegbar.InvalidValueError, match="nothing can swing"):
        run(client, "follow_through", "wave", "forearm.R", channels="location")


@pytest.mark.parametrize("page", ["ik.md", "physics.md"])
def test_the_examples_of_the_manual_run(client, follower, page):
    for language, text in examples(page):
        revision = client.revision()
        follower.run(language, text)
        assert client.revision() > revision
