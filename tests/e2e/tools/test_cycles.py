"""A cycle that is cut from a capture goes on repeating through the tools that follow."""

import numpy as np
import pytest

import pegbar
from motions import CMU_UNIT, import_capture, positions, run
from tools.figures import skeleton_of

START, END = 50, 182
FRAMES = np.arange(START, END, 6.5)


@pytest.fixture(autouse=True)
def take(client, shared):
    import_capture(client, shared, "cmu_02_01_walk.bvh", "take")


def stride_of(client, animation):
    """How far all joints go in each cycle, before the keys and after them."""
    first = positions(client, animation, FRAMES)
    stride = (positions(client, animation, FRAMES + END - START) - first)[0, 0]
    for cycles in (-2, 1, 4):
        later = positions(client, animation, FRAMES + cycles * (END - START))
        assert abs(later - first - cycles * stride).max() < 1e-4 * np.linalg.norm(stride)
    return np.linalg.norm(stride)


@pytest.mark.parametrize(
    "tool", ["smooth_motion", "reduce_keys", "split_bands", "mirror", "extract_root_motion"]
)
@pytest.mark.parametrize("place", [{}, {"to_animation": "next"}])
def test_after_a_loop_layer_on_part_of_the_take(client, tool, place):
    loop, _ = run(client, "make_loop", "take", range=(START, END))
    _, warnings = run(client, tool, "take", **place)
    assert not warnings
    stride = stride_of(client, place.get("to_animation", "take"))
    assert stride == pytest.approx(loop.measurements["travel"].value, rel=1e-3)
    if place:
        assert client.get_data_block("next").key_range == (START, END)


def test_what_shows_beside_the_loop_keeps_the_whole_range(client):
    run(client, "make_loop", "take", range=(START, END))
    with client.edit() as edit:
        edit.create_layer("take", "Stumble", mix_mode="combine")
        edit.set_keys("take", "location[1]", [330, 335, 340], [0, -2, 0], layer="Stumble")
    run(client, "mirror", "take", to_animation="next")
    assert client.get_data_block("next").key_range == (1, 343)


@pytest.mark.parametrize("tool", ["mirror", "reduce_keys", "split_bands", "restore_root_motion"])
def test_root_motion_adds_up(client, tool):
    run(client, "make_loop", "take", range=(START, END), to_animation="cycle")
    stride = stride_of(client, "cycle")
    run(client, "extract_root_motion", "cycle")
    root = client.evaluate("cycle", [START, START + 3 * (END - START)], format="property_values")
    assert np.linalg.norm(np.diff(root["location"], axis=0)) == pytest.approx(3 * stride, rel=1e-4)
    run(client, tool, "cycle", to_animation="next")
    assert stride_of(client, "next") == pytest.approx(stride, rel=1e-3)


def test_root_motion_adds_up_on_another_skeleton(client, shared):
    import_capture(client, shared, "cmu_daz_pirouette.bvh", "other", unit="cm")
    run(client, "make_loop", "take", range=(START, END), to_animation="cycle")
    run(client, "extract_root_motion", "cycle")
    result, _ = run(client, "retarget", "cycle", skeleton_of(client, "other"), to_animation="made")
    wanted = stride_of(client, "cycle") * result.measurements["travel_scale"].value
    assert stride_of(client, "made") == pytest.approx(wanted, rel=1e-3)


def curved_cycle(client):
    hips = 'pose.bones["Hips"].rotation_euler[1]'
    with client.edit() as edit:
        edit.create_layer("take", "Bend", mix_mode="combine")
        edit.set_keys("take", hips, [START, END], [0, 0.6], layer="Bend")
    run(client, "make_loop", "take", range=(START, END), to_animation="cycle")


@pytest.mark.parametrize("place", [{}, {"to_animation": "next"}, {"overwrite": True}])
def test_root_motion_that_turns_goes_round(client, place):
    curved_cycle(client)
    frames = np.arange(-300, 600, 7)
    before = positions(client, "cycle", frames)
    _, warnings = run(client, "extract_root_motion", "cycle", **place)
    assert not warnings
    made = place.get("to_animation", "cycle")
    assert abs(positions(client, made, frames) - before).max() * CMU_UNIT < 1e-4
    # It is the own transform that goes round: equal chords, in another direction each time.
    ends = START + (END - START) * np.arange(4)
    chords = np.diff(client.evaluate(made, ends, format="property_values")["location"], axis=0)
    lengths = np.linalg.norm(chords, axis=1)
    assert lengths == pytest.approx(lengths[0], rel=1e-3)
    assert chords[0] @ chords[2] < 0.8 * lengths[0] ** 2


def test_a_turn_that_the_root_may_not_take_plays_once(client):
    curved_cycle(client)
    frames = np.arange(0, 600, 7)
    before = positions(client, "cycle", frames)
    _, (warning,) = run(client, "extract_root_motion", "cycle", without_heading=True)
    assert "does not repeat" in warning
    assert abs(positions(client, "cycle", frames) - before).max() * CMU_UNIT < 1e-4


def test_root_motion_adds_up_by_overwriting(client):
    run(client, "make_loop", "take", range=(START, END), to_animation="cycle")
    frames = np.arange(-300, 600, 7)
    before = positions(client, "cycle", frames)
    for tool in ("extract_root_motion", "restore_root_motion"):
        _, warnings = run(client, tool, "cycle", overwrite=True)
        assert not warnings
        assert abs(positions(client, "cycle", frames) - before).max() * CMU_UNIT < 1e-4


def stepping(client, **hips):
    """The Animation "step", a loop in which "hips" travel beneath "root"."""
    joints = [pegbar.Joint("root"), pegbar.Joint("hips", parent=0, location=(0, 1, 0))]
    joints.append(pegbar.Joint("head", parent=1, location=(0, 1, 0)))
    with client.edit() as edit:
        skeleton = edit.create_skeleton("rooted", joints)
        edit.create_animation("once")
        edit.create_slot("once", skeleton=skeleton)
        edit.create_layer("once", "Base")
        path = pegbar.joint_path("hips", "location")
        edit.set_keys("once", path, [0, 5, 10], [(0, 1, 0), (0, 1.1, 1), (0, 1, 2)])
        for name, values in hips.items():
            edit.set_keys("once", pegbar.joint_path("hips", name), [0, 5, 10], values)
    run(client, "make_loop", "once", joint="hips", to_animation="step")


def test_a_root_joint_carries_a_loop_on_by_overwriting(client):
    stepping(client)
    frames = np.arange(-20, 40)
    before = positions(client, "step", frames)
    run(client, "extract_root_motion", "step", joint="hips", root="root", overwrite=True)
    after = positions(client, "step", frames)
    assert after[:, 1:] == pytest.approx(before[:, 1:], abs=1e-4)
    assert after[:, 0] == pytest.approx(before[:, 1] * [1, 0, 1], abs=1e-4)
    run(client, "restore_root_motion", "step", joint="hips", root="root", overwrite=True)
    assert positions(client, "step", frames) == pytest.approx(before, abs=1e-4)


def test_the_own_transform_carries_on_a_loop_with_rotation_channels(client):
    stepping(client, rotation_quaternion=[(1, 0, 0, 0), (0.995, 0.1, 0, 0), (1, 0, 0, 0)])
    frames = np.arange(-20, 40)
    before = positions(client, "step", frames)
    run(client, "extract_root_motion", "step", joint="hips", overwrite=True)
    assert positions(client, "step", frames)[:, 1:] == pytest.approx(before[:, 1:], abs=1e-4)


def test_root_motion_by_overwriting_is_refused_where_it_would_break_a_loop(client):
    curved_cycle(client)
    with pytest.raises(pegbar.PegbarError, match="cannot carry this loop on"):
        run(client, "extract_root_motion", "cycle", without_heading=True, overwrite=True)


def test_each_foot_of_a_cycle_lands_and_lifts_once_wherever_the_seam_is(client):
    for start in (140, 146, 150, 200, 204, 208):
        name = f"from {start}"
        run(client, "make_loop", "take", range=(start, start + 132), to_animation=name)
        run(client, "detect_contacts", name)
        events = sorted((each.payload, each.name) for each in client.list_events(name))
        feet, kinds = ("LeftFoot", "RightFoot"), ("foot_down", "foot_up")
        assert events == [(foot, kind) for foot in feet for kind in kinds], start
