"""The checks find faults that are planted in clean clips, and nothing else."""

import json
import re

import numpy as np
import pytest

import pegbar
from cleaning import arm, bone, make
from motions import CMU_UNIT, import_capture, run
from pegbar.demo import create_demo
from tools.figures import places_of


@pytest.fixture
def demo(client):
    create_demo(client)


def plant(client, animation, path, frames, values, interpolation="linear"):
    with client.edit() as edit:
        edit.create_layer(animation, "Fault", mix_mode="combine")
        edit.set_keys(animation, path, frames, values, layer="Fault", interpolations=interpolation)


def only(client, animation, kind, **settings):
    (fault,) = client.check_motion(animation, **settings).faults
    assert fault.kind == kind
    return fault


def test_the_demo_is_clean(client, demo):
    for name in ("walk", "run", "jump", "wave", "ball"):
        check = client.check_motion(name)
        assert (check.faults, check.fault_count, check.warnings) == ((), 0, ())
    for name in ("walk", "run"):
        assert client.check_motion(name, kinds="loop_seam").faults == ()


def test_a_spike_is_found_and_then_removed(client, demo):
    plant(client, "wave", bone("forearm.L", "rotation_euler[0]"), [19, 20, 21], [0, 1.2, 0])
    fault = only(client, "wave", "spike")
    assert (fault.joint, fault.frame, fault.range, fault.unit) == (
        "forearm.L",
        20,
        (20, 20),
        "radians",
    )
    assert fault.size == pytest.approx(1.2, abs=0.01)
    for narrowed in (
        {"leniency": 50},
        {"range": (25, 40)},
        {"channels": bone("head")},
        {"kinds": "flip"},
    ):
        assert client.check_motion("wave", **narrowed).faults == ()
    run(client, "remove_spikes", "wave")
    assert client.check_motion("wave").faults == ()
    assert client.at(client.revision() - 1).check_motion("wave").faults == (fault,)


def test_a_jump_is_a_flip(client, demo):
    plant(client, "wave", bone("hand.L", "rotation_euler[1]"), [0, 15], [0, 3], "constant")
    fault = only(client, "wave", "flip")
    assert (fault.joint, fault.frame) == ("hand.L", 15)
    assert fault.size == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize("end", [1, 12])
def test_the_long_way_between_keys_is_a_flip_but_a_full_spin_is_not(client, end):
    path = bone("shoulder", "rotation_euler[2]")
    make(client, "a", {path: ([0, end], np.radians([170, -170]))}, joints=arm())
    fault = only(client, "a", "flip")
    assert fault.range == (0, end)
    assert np.degrees(fault.size) == pytest.approx(320, abs=0.1)
    run(client, "filter_rotations", "a")
    assert client.check_motion("a").faults == ()
    make(client, "spin", {path: ([0, 40], [0, 2 * np.pi])}, joints=arm())
    assert client.check_motion("spin").faults == ()


def test_a_seam_counts_in_what_is_tagged_as_a_loop(client, demo):
    plant(client, "wave", bone("forearm.L", "rotation_euler[0]"), [0, 40], [0, 0.5])
    assert client.check_motion("wave").faults == ()
    with client.edit() as edit:
        edit.update_info("wave", tags=["loop"])
    fault = only(client, "wave", "loop_seam")
    assert (fault.frame, fault.unit) == (client.get_data_block("wave").key_range[1], "units")
    assert 0.1 < fault.size < 0.3


def test_a_change_of_speed_is_a_seam_too(client):
    make(client, "a", {"location[1]": (range(25), np.sin(np.arange(25) * np.pi / 24))})
    fault = only(client, "a", "loop_seam", kinds="loop_seam")
    assert (fault.unit, fault.size) == ("units a frame", pytest.approx(2 * np.sin(np.pi / 24)))


def test_feet_that_slide(client, demo):
    plant(client, "wave", "location[0]", [10, 30], [0, 0.1])
    faults = client.check_motion("wave").faults
    assert {(each.kind, each.joint) for each in faults} == {
        ("foot_slide", "foot.L"),
        ("foot_slide", "foot.R"),
    }
    assert [each.size for each in faults] == pytest.approx([0.1, 0.1], abs=0.005)
    assert all(each.frame >= 30 for each in faults)


def test_walking_on_the_spot_is_no_slide_but_too_long_a_stride_is(client, demo):
    plant(client, "walk", "location[2]", [0, 32], [0, -1.2])
    assert client.check_motion("walk").faults == ()
    with client.edit() as edit:
        edit.set_keys("walk", "location[2]", 32, 0.25, layer="Fault")
    assert {each.kind for each in client.check_motion("walk").faults} == {"foot_slide"}


def test_going_through_the_floor(client, demo):
    plant(client, "wave", "location[1]", [14, 20, 26], [0, -0.08, 0], "bezier")
    fault = only(client, "wave", "floor_penetration")
    assert (fault.frame, fault.size) == (20, pytest.approx(0.08, abs=0.005))
    assert 14 < fault.range[0] < 20 < fault.range[1] < 26
    assert client.check_motion("wave", contacts=pegbar.ContactSettings(floor=-1)).faults == ()


def test_what_has_no_feet_needs_the_floor(client, demo):
    (warning,) = client.check_motion("ball", kinds="floor_penetration").warnings
    assert "give its height" in warning
    assert client.check_motion("ball", contacts=pegbar.ContactSettings(floor=0.5)).faults


def test_a_channel_of_no_joint(client, demo):
    plant(client, "wave", bone("tail"), [0, 10], [(0, 0, 0), (1, 0, 0)])
    fault = only(client, "wave", "unbound_channel")
    assert (fault.path, fault.joint, fault.size) == (bone("tail"), "tail", 3)
    assert "has none called" in fault.description


def test_a_capture_has_its_t_pose_and_little_else(client, shared):
    import_capture(client, shared, "cmu_02_01_walk.bvh", "walk", first_row=0)
    first, floor, slide = client.check_motion("walk").faults
    assert (first.kind, first.frame) == ("spike", 0)
    assert "T-pose" in first.description
    # The T-pose stands lower than the walk does.
    assert (floor.kind, floor.range[0]) == ("floor_penetration", 0)
    # Of its seven contacts one does slide: the ball of the foot creeps 5 cm on the floor.
    assert (slide.kind, slide.joint) == ("foot_slide", "LeftFoot")
    down, up = places_of(client, "walk", list(slide.range))["LeftToeBase"] * CMU_UNIT
    assert abs(up[1] - down[1]) < 0.01
    assert slide.size * CMU_UNIT == pytest.approx(np.linalg.norm(up - down), abs=0.01)
    assert client.check_motion("walk", range=(1, 343), leniency=1.25).faults == ()


def test_a_range_without_keys_is_not_passed_in_silence(client, demo):
    (warning,) = client.check_motion("wave", range=(500, 600)).warnings
    assert "outside the keys" in warning


@pytest.mark.parametrize("file", ["rokoko_jesse_dance.bvh", "cmu_daz_pirouette.bvh"])
def test_the_euler_filter_mends_the_flips_of_real_captures(client, shared, file):
    import_capture(client, shared, file, "take", unit="cm")
    assert client.check_motion("take", kinds="flip").fault_count >= 10
    run(client, "filter_rotations", "take", overwrite=True)
    assert client.check_motion("take", kinds="flip").faults == ()


def test_bad_settings_are_refused(client, demo):
    with pytest.raises(pegbar.InvalidValueError, match="leniency"):
        client.check_motion("walk", leniency=-1)
    with pytest.raises(pegbar.InvalidValueError, match="no fault kind"):
        client.check_motion("walk", kinds="wobble")
    with pytest.raises(pegbar.NotFoundError, match="paw"):
        client.check_motion("walk", contacts=pegbar.ContactSettings(joints=["paw"]))


def test_the_command_has_a_status_of_its_own_for_faults(client, demo, quick_cli, cli):
    assert "no faults" in quick_cli("tool check wave").out
    plant(client, "wave", bone("forearm.L", "rotation_euler[0]"), [19, 20, 21], [0, 1.2, 0])
    failed = cli("tool", "check", "wave", check=False)
    assert (failed.returncode, failed.stderr) == (3, 'pegbar: "wave" has 1 fault\n')
    assert re.search(r'20 +20:20 +spike +68.8 degrees +Joint "forearm.L" leaps', failed.stdout)
    failed = cli("tool", "check", "wave", "--json", check=False)
    assert (failed.returncode, json.loads(failed.stdout)["faults"][0]["frame"]) == (3, 20)
    assert "reason" not in failed.stderr
    assert cli("tool", "check", "nope", check=False).returncode == 1
