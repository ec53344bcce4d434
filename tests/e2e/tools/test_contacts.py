"""Finding where feet are planted."""

import numpy as np
import pytest

import pegbar
from motions import import_capture, run
from pegbar.demo import create_demo
from tools.figures import places_of

HIPS = 'pose.bones["hips"].location'


def steps(client, animation, **settings):
    """By foot, the frames of its events: negative where it lifts."""
    run(client, "detect_contacts", animation, pegbar.ContactSettings(**settings))
    found = {}
    for event in client.list_events(animation):
        sign = {"foot_down": 1, "foot_up": -1}[event.name]
        found.setdefault(event.payload, []).append(sign * event.frame)
    return found


def near(frames, by=1):
    return {foot: pytest.approx(each, abs=by) for foot, each in frames.items()}


def drift(client, animation, frames, distance):
    with client.edit() as edit:
        layer = edit.create_layer(animation, "Drift", mix_mode="combine")
        values = [(0, 0, 0), (0, 0, distance)]
        edit.set_keys(animation, HIPS, [0, frames], values, layer=layer, interpolations="linear")


WALK = {"foot.L": [0, -19], "foot.R": [-3, 16]}
RUN = {"foot.L": [0, -7], "foot.R": [11, -18]}


def test_the_demo_clips_as_they_were_authored(client):
    create_demo(client)
    assert steps(client, "walk") == near(WALK)
    assert steps(client, "run") == near(RUN)
    assert steps(client, "jump") == near({"foot.L": [-21, 35], "foot.R": [-21, 35]})
    assert steps(client, "wave") == {"foot.L": [0], "foot.R": [0]}


@pytest.mark.parametrize("share", [-1, 0.25], ids=["on the spot", "sliding"])
def test_feet_that_move_over_the_floor(client, share):
    create_demo(client)
    drift(client, "walk", 32, 1.2 * share)
    drift(client, "run", 22, 2.3 * share)
    assert steps(client, "walk") == near(WALK)
    assert steps(client, "run") == near(RUN)


def planted(found, foot, count):
    down = np.zeros(count, bool)
    for frame in found[foot]:
        down[int(frame) if frame > 0 else int(1 - frame) :] = frame > 0
    return down


def test_captures(client, shared):
    down = {}
    for name, file, count in [("walk", "01", 344), ("run", "03", 174), ("jump", "04", 484)]:
        import_capture(client, shared, f"cmu_02_{file}_{name}.bvh", name)
        found = steps(client, name)
        feet = [planted(found, f"{side}Foot", count) for side in ("Left", "Right")]
        down[name] = np.sum(feet, axis=0)[1:]
        places = places_of(client, name, range(count))
        for side in ("Left", "Right"):
            toe = places[f"{side}ToeBase"]
            for landing, lift in zip(found[f"{side}Foot"], found[f"{side}Foot"][1:]):
                if landing > 0:
                    # Under 11 cm, which the ball of a foot that rolls over covers.
                    assert np.ptp(toe[int(landing) : int(-lift) + 1], axis=0).max() < 2
        assert name == "jump" or 3 <= sum(f > 0 for each in found.values() for f in each) <= 7
    assert down["walk"].min() == 1
    assert 0.1 < (down["walk"] == 2).mean() < 0.35
    assert down["run"].max() == 1
    assert 0.1 < (down["run"] == 0).mean() < 0.5
    flight = np.flatnonzero(down["jump"] == 0) + 1
    # The toes are over 7 cm up from 112 to 174, and at rest on the floor again at 182.
    assert 107 <= flight[0] <= 112
    assert 174 <= flight[-1] <= 182
    assert len(flight) == np.ptp(flight) + 1


def test_settings_and_what_is_replaced(client, quick_cli):
    create_demo(client)
    with client.edit() as edit:
        edit.create_event("jump", "foot_down", 28, payload="foot.L")
        edit.create_event("jump", "foot_down", 29, payload="hand.L")
    assert steps(client, "jump", joints=["foot.L"]) == near({"foot.L": [-21, 35], "hand.L": [29]})
    assert steps(client, "walk", floor=-1) == {}
    assert steps(client, "run", min_seconds=0.3) == {}
    assert steps(client, "run", max_height=1, max_speed=100) == {"foot.L": [0], "foot.R": [0]}
    assert "floor" in quick_cli("tool contacts walk --range 10:24 --floor 0mm").out
    assert [e.name for e in client.list_events("walk")] == ["foot_down", "foot_down", "foot_up"]


def test_refusals(client, shared):
    create_demo(client)
    (standing,) = client.import_files(shared / "files/bvh/pybvh_z_up.bvh").animations
    for animation, settings, scope, message in [
        ("ball", None, {}, "no skeleton"),
        (standing.id, None, {}, "seems to stand along Z"),
        ("walk", pegbar.ContactSettings(["paw"]), {}, 'no joint called "paw"'),
        ("walk", pegbar.ContactSettings(max_speed=-1), {}, "greatest speed"),
        ("walk", None, {"to_layer": "x"}, "takes no destination"),
        ("walk", None, {"channels": HIPS}, "no foot"),
    ]:
        with pytest.raises(pegbar.PegbarError, match=message):
            run(client, "detect_contacts", animation, settings, **scope)
