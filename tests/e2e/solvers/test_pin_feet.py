"""Pinning feet."""

import numpy as np
import pytest

import pegbar
from motions import frames_of, import_capture, matrices, run
from pegbar import Contact
from pegbar.demo import create_demo
from solvers.chains import axes, key, make_chain, norms, trail

TOE_TIP = (0, -0.01, 0.06, 1)


def foot_points(client, animation, side, frames):
    """The demo figure's ankle, ball and tip, as [frame, point, 3]."""
    poses = client.evaluate(animation, frames)
    foot, toe = (np.asarray(poses[f"{part}.{side}"], float) for part in ("foot", "toe"))
    return np.stack([foot[..., 3], toe[..., 3], toe @ TOE_TIP], axis=1)


def slide(client, animation, contacts, ground=(0, 0, 0)):
    """How far the stillest point of each planted foot goes over the floor, step by step."""
    total = 0
    for contact in contacts:
        frames = np.arange(contact.range[0], contact.range[1] + 1)
        steps = np.diff(foot_points(client, animation, contact.joint[-1], frames), axis=0) - ground
        total += norms(steps[..., [0, 2]]).min(axis=1).sum()
    return total


def knees(client, animation, frames):
    """How far each knee is bent, in radians."""
    bends = []
    for side in "LR":
        hip, knee, ankle = (
            trail(client, animation, f"{j}.{side}", frames) for j in ("thigh", "shin", "foot")
        )
        sine = norms(np.cross(knee - hip, ankle - knee))
        bends.append(np.arctan2(sine, ((knee - hip) * (ankle - knee)).sum(axis=1)))
    return np.array(bends)


def marked_contacts(client, animation):
    run(client, "detect_contacts", animation)
    first, last = client.get_data_block(f"animation/{animation}").key_range
    contacts, down = [], {}
    for event in sorted(client.list_events(animation), key=lambda each: each.frame):
        if event.name == "foot_down":
            down[event.payload] = event.frame
        elif event.name == "foot_up":
            contacts.append(Contact(event.payload, (down.pop(event.payload, first), event.frame)))
    return contacts + [Contact(joint, (start, last)) for joint, start in down.items()]


def overstride(client, animation, factor):
    """Makes the hips travel too far for the feet."""
    frames = frames_of(client, animation)
    hips = trail(client, animation, "hips", frames)
    hips[:, [0, 2]] *= factor
    with client.edit() as edit:
        edit.create_layer(animation, "Stride")
        edit.set_keys(animation, 'pose.bones["hips"].location', frames, hips, layer="Stride")


@pytest.mark.parametrize("stride", [1, 1.15])
def test_pinning_cuts_the_slide_of_the_retargeted_cmu_walk(client, shared, stride):
    create_demo(client)
    import_capture(client, shared, "cmu_02_01_walk.bvh", "capture")
    (slot,) = client.list_slots("wave")
    run(client, "retarget", "capture", slot.skeleton.data_block, to_animation="stroll")
    overstride(client, "stroll", stride)
    frames = frames_of(client, "stroll")
    contacts = marked_contacts(client, "stroll")
    assert len(contacts) >= 5
    before, old_knees = slide(client, "stroll", contacts), knees(client, "stroll", frames)
    old_feet = foot_points(client, "stroll", "L", frames)
    old_tilt = axes(client, "stroll", "foot.L", frames)[:, 1]
    assert before > 0.05

    result, warnings = run(client, "pin_feet", "stroll")
    assert (result.solver.converged, len(warnings)) == (True, 0)
    after = slide(client, "stroll", contacts)
    assert after < 0.1 * before
    # The feet roll as they did and stay near, and no knee snaps.
    assert axes(client, "stroll", "foot.L", frames)[:, 1] == pytest.approx(old_tilt, abs=1e-4)
    feet = foot_points(client, "stroll", "L", frames)
    assert norms(feet - old_feet).max() < 0.12
    assert feet[..., 1].min() > old_feet[..., 1].min() - 0.003
    new_knees = knees(client, "stroll", frames)
    assert (new_knees > 0.79 * old_knees).all()
    assert abs(np.diff(new_knees)).max() < 1.6 * abs(np.diff(old_knees)).max()
    assert abs(np.diff(new_knees, 2)).max() < np.radians(4)


@pytest.fixture
def drifting(client):
    """The demo's figure, standing on straight legs, drifts 24 cm sideways."""
    create_demo(client)
    with client.edit() as edit:
        edit.create_animation("shot")
        edit.create_slot("shot", skeleton=next(iter(client.list_slots("wave"))).skeleton)
    key(client, 'pose.bones["hips"].location', [0, 48], [(0, 0.98, 0), (0.24, 0.98, 0)])
    key(client, 'pose.bones["shin.L"].rotation_euler', [0, 48], [(0, 0, 0), (0.02, 0, 0)])


@pytest.mark.usefixtures("drifting")
@pytest.mark.parametrize("keep_hips", [False, True])
def test_the_hips_sink_or_the_miss_is_reported(client, keep_hips):
    contacts = [Contact(f"foot.{side}", (0, 48)) for side in "LR"]
    result, warnings = run(client, "pin_feet", "shot", contacts=contacts, keep_hips=keep_hips)
    assert (result.solver.converged, bool(warnings)) == (not keep_hips, keep_hips)
    drop = 0.98 - trail(client, "shot", "hips", range(49))[:, 1].min()
    assert drop == pytest.approx(result.measurements["hips_drop"].value, abs=1e-6)
    if keep_hips:
        assert drop == pytest.approx(0, abs=1e-6)
        assert result.solver.residual == pytest.approx(np.hypot(0.86, 0.12) - 0.86, abs=2e-3)
        return
    assert 0.005 < drop < 0.02
    assert slide(client, "shot", contacts) < 1e-4
    for side in "LR":
        ahead = trail(client, "shot", f"shin.{side}", [48]) - trail(
            client, "shot", f"thigh.{side}", [48]
        )
        assert ahead[0, 2] > -1e-3


@pytest.mark.usefixtures("drifting")
def test_events_give_the_contacts_and_a_foot_is_eased_in_and_out(client):
    before = foot_points(client, "shot", "R", range(49))[:, 1]
    with client.edit() as edit:
        edit.create_event("shot", "foot_down", 14, payload="toe.R")
        edit.create_event("shot", "foot_up", 30, payload="toe.R")
    other = foot_points(client, "shot", "L", range(49))
    run(client, "pin_feet", "shot", blend=6)
    moved = (foot_points(client, "shot", "R", range(49))[:, 1] - before)[:, 0]
    wanted = {8: 0, 11: 0.021875, 14: 0.04, 22: 0, 30: -0.04, 33: -0.021875, 36: 0}
    assert moved[list(wanted)] == pytest.approx(list(wanted.values()), abs=1e-5)
    assert foot_points(client, "shot", "L", range(49)) == pytest.approx(other, abs=1e-5)


@pytest.mark.usefixtures("drifting")
def test_a_range_joins_the_motion_around_it(client):
    before = matrices(client, "shot", [10, 40])
    contacts = [Contact("foot.L", (0, 20)), Contact("foot.R", (30, 48))]
    run(client, "pin_feet", "shot", contacts=contacts, range=(10, 40))
    assert matrices(client, "shot", [10, 40]) == pytest.approx(before, abs=1e-5)
    assert slide(client, "shot", [Contact("foot.L", (10, 20)), Contact("foot.R", (30, 40))]) < 1e-4


def test_a_keyed_cycle_goes_on_rolling_over_its_heel_and_repeating(client):
    create_demo(client)
    run(client, "make_loop", "walk", to_animation="cycle")
    frames = frames_of(client, "cycle")
    before = foot_points(client, "cycle", "L", frames)
    run(client, "pin_feet", "cycle")
    after = foot_points(client, "cycle", "L", frames)
    assert 1e-3 < norms(after - before).max() < 0.02
    later = foot_points(client, "cycle", "L", frames + 3 * (frames[-1] - frames[0]))
    assert later - later[0] == pytest.approx(after - after[0], abs=1e-4)


def test_a_walk_on_the_spot_is_pinned_to_ground_that_moves(client):
    create_demo(client)
    overstride(client, "walk", 0)
    frames = frames_of(client, "walk")
    before = foot_points(client, "walk", "L", frames)
    result, _ = run(client, "pin_feet", "walk")
    assert 0.8 < result.measurements["ground_speed"].value < 2
    assert norms(foot_points(client, "walk", "L", frames) - before).max() < 0.04


def test_a_body_without_legs_or_contacts_is_refused(client):
    make_chain(client, [1, 1])
    key(client, 'pose.bones["j0"].location', [0, 10], [(0, 0, 0), (1, 0, 0)])
    with pytest.raises(pegbar.InvalidValueError, match="no joint is known to be a foot"):
        run(client, "pin_feet", "shot")
    with pytest.raises(pegbar.InvalidValueError, match="no leg of two bones"):
        run(client, "pin_feet", "shot", contacts=[Contact("j1", (0, 5))])
    with pytest.raises(pegbar.PegbarError, match="no foot is planted"):
        run(client, "pin_feet", "shot", contacts=[Contact("j2", (20, 25))])
