"""Loops whose travel moves between a root and the hips, and the seams of what lies beside them."""

import numpy as np
import pytest

import pegbar
from motions import matrices, run
from pegbar.paths import joint_path
from tools.figures import create_clip

HIPS = joint_path("hips", "location")
ONWARD = pegbar.Cycles(mode_before="repeat_offset", mode_after="repeat_offset")
STRIDE = ([0, 10, 20], [(0, 1, 0), (0.1, 1.1, 0.5), (0, 1, 2)])
SWING = ([0, 10, 20], [0, 0.5, 0])
CYCLES = np.arange(-40, 81)


@pytest.fixture(autouse=True)
def skeleton(client):
    joints = [
        pegbar.Joint("root"),
        pegbar.Joint("hips", 0, (0, 1, 0)),
        pegbar.Joint("leg", 1, (0, -0.5, 0)),
        pegbar.Joint("prop", 0, (1, 0, 0)),
    ]
    with client.edit() as edit:
        edit.create_skeleton("figure", joints, up_axis="y")


def create_walk(client, more=None):
    """Curves that repeat by modifiers, and go on by 2 along Z every 20 frames."""
    keys = {HIPS: STRIDE, ("leg", "rotation_euler[0]"): SWING}
    create_clip(client, "walk", "figure", keys | (more or {}))
    with client.edit() as edit:
        edit.update_channels("walk", modifiers=[ONWARD])


def shown(client, path, frames):
    return np.squeeze(client.evaluate("walk", frames, format="property_values")[path])


@pytest.mark.parametrize("root", ["", "root"])
def test_curves_that_cycle_hand_their_travel_to_the_root_and_back(client, root):
    create_walk(client)
    before = matrices(client, "walk", CYCLES)
    location = joint_path(root, "location") if root else "location"
    run(client, "extract_root_motion", "walk", joint="hips", root=root, overwrite=True)
    assert matrices(client, "walk", CYCLES)[:, 1:3] == pytest.approx(before[:, 1:3], abs=1e-3)
    floor = before[:, 1, :, 3] * (1, 0, 1)
    assert floor[-1] == pytest.approx([0, 0, 8])
    assert shown(client, location, CYCLES) == pytest.approx(floor, abs=1e-3)

    run(client, "restore_root_motion", "walk", joint="hips", root=root, overwrite=True)
    assert matrices(client, "walk", CYCLES)[:, :3] == pytest.approx(before[:, :3], abs=1e-3)


@pytest.mark.parametrize("keys", [([4, 6, 8], [0, 1, 0]), ([0, 20], [0, 1])])
def test_a_curve_that_plays_once_is_left_alone_by_the_handover(client, keys):
    create_walk(client)
    with client.edit() as edit:
        edit.set_keys("walk", '["blink"]', *keys)
    before = shown(client, '["blink"]', CYCLES)
    run(client, "extract_root_motion", "walk", joint="hips", overwrite=True)
    assert shown(client, "location", 60) == pytest.approx([0, 0, 6], abs=1e-3)
    assert shown(client, '["blink"]', CYCLES) == pytest.approx(before)


def create_sway_over_travel(client):
    """The slot travels by its curve, and the hips bob in the looping strip of a layer above."""
    create_clip(client, "walk", "figure", {"location": ([0, 20], [(0, 0, 0), (0, 0, 2)])})
    with client.edit() as edit:
        edit.update_channels("walk", modifiers=[ONWARD])
        edit.create_layer("walk", "Sway")
        edit.set_keys("walk", HIPS, [0, 10, 20], [(0, 1, 0), (0, 1.1, 0), (0, 1, 0)], layer="Sway")
        edit.update_strip("walk", "Sway", source_range=(0, 20), loop=True, fit=False)


def test_a_looping_strip_that_takes_the_travel_repeats_by_its_curves(client):
    create_sway_over_travel(client)
    before = matrices(client, "walk", CYCLES)
    run(client, "restore_root_motion", "walk", joint="hips", overwrite="Sway")
    assert matrices(client, "walk", CYCLES)[:, 1:3] == pytest.approx(before[:, 1:3], abs=1e-3)
    assert shown(client, HIPS, [-20, 60]) == pytest.approx(np.array([(0, 1, -2), (0, 1, 6)]))
    assert not shown(client, "location", CYCLES).any()


def test_a_looping_strip_with_discrete_keys_cannot_take_the_travel(client):
    create_sway_over_travel(client)
    with client.edit() as edit:
        edit.set_keys("walk", '["planted"]', [0, 10], [True, False], layer="Sway")
    with pytest.raises(pegbar.UnsolvableError, match="cannot carry this loop on"):
        run(client, "restore_root_motion", "walk", joint="hips", overwrite="Sway")


def test_a_looping_strip_with_a_shorter_curve_cannot_take_the_travel(client):
    create_sway_over_travel(client)
    with client.edit() as edit:
        edit.set_keys("walk", '["blink"]', [4, 6, 8], [0, 1, 0], layer="Sway")
    with pytest.raises(pegbar.UnsolvableError, match="cannot carry this loop on"):
        run(client, "restore_root_motion", "walk", joint="hips", overwrite="Sway")


def test_a_loop_ends_on_the_discrete_value_that_it_begins_with(client):
    create_clip(client, "walk", "figure", {HIPS: STRIDE})
    with client.edit() as edit:
        edit.set_keys("walk", '["mood"]', [0, 12], ["calm", "glad"])
    run(client, "make_loop", "walk", overwrite=True)
    values = client.evaluate("walk", [0, 11, 12, 19, 20], format="property_values")
    assert values.names('["mood"]') == ["calm", "calm", "glad", "glad", "calm"]


@pytest.mark.parametrize(
    ("end", "gap"),
    [((1, 0, 0), 0), ((1, 0, 2), 0), ((1, 0, 0.3), 0.3), ((1, 0, 1.6), 0.4)],
    ids=["stays", "goes along", "nearly stays", "nearly goes along"],
)
def test_a_joint_beside_the_hips_has_no_seam_if_it_stays_or_goes_along(client, end, gap):
    keys = {HIPS: STRIDE, ("prop", "location"): ([0, 20], [(1, 0, 0), end])}
    create_clip(client, "walk", "figure", keys)
    result, _ = run(client, "make_loop", "walk", joint="hips")
    seam = result.measurements["seam_position_before"]
    assert seam.value == pytest.approx(gap, abs=1e-5)
    assert seam.joint == ("prop" if gap else "")
