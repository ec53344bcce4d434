"""Tools on transforms that are no joints of their slot's skeleton, as a DCC's controls are not.

The judge is the same tool on the same keys in a slot that has the joint. Both results are played
by an Object with that skeleton.
"""

import numpy as np
import pytest

import pegbar
from cleaning import make, values
from motions import run

FRAMES, KEYED = np.arange(41.0), [0, 20, 40]
ARM = 'pose.bones["arm"]'
EULER = f"{ARM}.rotation_euler"
BASES = {
    "euler": [(0.3, 0.9, 0.8), (1, 0.2, 0.5), (0.2, -0.4, 1)],
    "axis_angle": [(0.9, 0, 1, 0), (1.3, 0, 0.6, 0.8), (0.5, 0, 1, 0)],
    "quaternion": [(0.8, 0.6, 0, 0), (-0.6, 0, -0.8, 0), (0.8, 0, 0, 0.6)],
}
FIXES = {
    "euler": [(0, 0.2, 0.8), (0.4, 0, 0.1), (0.1, 0.1, 0)],
    "axis_angle": [(0.8, 1, 0, 0), (0.4, 1, 0, 0), (0.6, 1, 0, 0)],
    "quaternion": [(0.8, 0, 0, 0.6), (1, 0, 0, 0), (0.8, 0.6, 0, 0)],
}
TOOLS = [
    ("retime", {"pairs": {20: 10}}),
    ("smooth_motion", {"cutoff": 1}),
    ("smooth_motion", {"cutoff": 2, "strength": 0.5, "range": (12, 30)}),
    ("make_loop", {}),
]


class Twins:
    """The Animations "control", without a skeleton, and "joint", with one."""

    NAMES = ("control", "joint")

    def __init__(self, client, curves, mode="xyz", **layer):
        self.client = client
        joints = [pegbar.Joint("root"), pegbar.Joint("arm", 0, (0, 1, 0), rotation_mode=mode)]
        for name in self.NAMES:
            make(client, name, curves, joints=joints if name == "joint" else None)
        if layer:
            self.edit("update_layer", "Base", **layer)

    def edit(self, method, *arguments, **settings):
        with self.client.edit() as edit:
            for name in self.NAMES:
                getattr(edit, method)(name, *arguments, **settings)

    def add_fix(self, path, keys, **layer):
        self.edit("create_layer", "Fix", mix_mode="combine", influence=0.5, **layer)
        self.edit("set_keys", path, KEYED, keys, layer="Fix", interpolations="linear")

    def poses(self, name, tool=None, frames=FRAMES, **settings):
        edit = self.client.edit()
        if tool:
            getattr(edit, tool)(name, **settings)
        edit.create_object("player", skeleton="joint rig")
        edit.assign("player", settings.get("to_animation", name))
        assert not [each for each in edit.try_out().warnings if "rotation" in each]
        return self.client.at(draft=edit).evaluate("player", frames).values

    def agree(self, tool, **settings):
        wanted = self.poses("joint", tool, **settings)
        assert wanted != pytest.approx(self.poses("joint"), abs=0.005)
        assert self.poses("control", tool, **settings) == pytest.approx(wanted, abs=2e-4)


@pytest.mark.parametrize("form", [*BASES, "zxy"])
def test_each_form_and_order_ends_as_a_joints_does(client, form):
    kind = "euler" if form == "zxy" else form
    twins = Twins(client, {f"{ARM}.rotation_{kind}": (KEYED, BASES[kind])})
    if form == "zxy":
        twins.edit("update_channels", euler_order=form)
    for tool, settings in TOOLS:
        twins.agree(tool, **settings)
        twins.agree(tool, **settings, overwrite=True)
    twins.agree("make_loop", to_animation="copy")


@pytest.mark.parametrize("stated", [None, "xyz", "yxz"])
@pytest.mark.parametrize("tool", ["resample", "reduce_keys"])
def test_an_order_stays_stated_or_left_to_the_player(client, tool, stated):
    twins = Twins(client, {EULER: (KEYED, BASES["euler"])}, mode="zxy")
    if stated:
        twins.edit("update_channels", euler_order=stated)
    for place in ({}, {"overwrite": True}, {"to_animation": "copy"}):
        made = twins.poses("control", tool, **place)
        assert made == pytest.approx(twins.poses("control"), abs=0.005)


@pytest.mark.parametrize("fix", FIXES)
@pytest.mark.parametrize("base", BASES)
def test_a_combine_layer_is_overwritten_in_its_own_form(client, base, fix):
    twins = Twins(client, {f"{ARM}.rotation_{base}": (KEYED, BASES[base])})
    twins.add_fix(f"{ARM}.rotation_{fix}", FIXES[fix])
    if base == "euler":
        twins.edit("update_channels", layer="Base", euler_order="zxy")
    if fix == "euler":
        twins.edit("update_channels", layer="Fix", euler_order="yzx")
    for tool, settings in TOOLS:
        twins.agree(tool, **settings)
        twins.agree(tool, **settings, overwrite="Fix")
    run(client, "retime", "control", pairs={20: 10}, overwrite="Fix")
    paths = {each.path.split("[")[1] for each in client.list_channels("control", layer="Fix")}
    assert paths == {f'"arm"].rotation_{fix}'}


@pytest.mark.parametrize("place", [{}, {"overwrite": "Fix"}])
@pytest.mark.parametrize("form", BASES)
def test_numbers_that_mix_per_component_are_retimed(client, form, place):
    path, blend = f"{ARM}.rotation_{form}", {"rotation_blend": "per_component"}
    Twins(client, {path: (KEYED, np.abs(BASES[form]))}, **blend).add_fix(path, FIXES[form], **blend)
    wanted = values(client, "control", path, np.interp(FRAMES, [0, 10, 40], KEYED))
    assert values(client, "control", path, FRAMES) != pytest.approx(wanted, abs=0.01)
    run(client, "retime", "control", pairs={20: 10}, **place)
    assert values(client, "control", path, FRAMES) == pytest.approx(wanted, abs=1e-4)


def test_a_new_layer_says_which_numbers_it_cannot_change(client):
    keys = (KEYED, BASES["euler"])
    make(client, "a", {EULER: keys, "rotation_euler": keys})
    with client.edit() as edit:
        edit.update_layer("a", "Base", rotation_blend="per_component")
    _, warnings = run(client, "retime", "a", pairs={20: 10})
    assert any(EULER in each and "on them alone" in each for each in warnings)
    run(client, "retime", "a", pairs={20: 10}, channels=EULER)
    assert values(client, "a", EULER, [10])[0] == pytest.approx(BASES["euler"][1], abs=1e-5)


@pytest.mark.parametrize("frame", [0, 17])
@pytest.mark.parametrize("name", ["rotation_euler", "scale"])
def test_a_spike_goes_and_nothing_else_changes(client, name, frame):
    path, clean = f"{ARM}.{name}", np.c_[1 + FRAMES / 50, 1 - FRAMES / 100, 7 + FRAMES / 40]
    spiked = clean.copy()
    spiked[frame] += 3 if name == "scale" else (3, 0, 0)
    make(client, "a", {path: (FRAMES, spiked)})
    run(client, "remove_spikes", "a", overwrite=True)
    made = values(client, "a", path, FRAMES)
    assert made == pytest.approx(clean, abs=0.005)
    assert np.delete(made, frame, 0) == pytest.approx(np.delete(clean, frame, 0), abs=1e-5)


def test_a_scale_is_smoothed_but_not_split_into_bands(client):
    noisy = 2 + 0.2 * (-1) ** FRAMES[:, None] * np.ones(3)
    twins = Twins(client, {f"{ARM}.scale": (FRAMES, noisy), f"{ARM}.location": (FRAMES, noisy)})
    twins.agree("smooth_motion")
    assert twins.poses("control", "split_bands") == pytest.approx(twins.poses("control"), abs=1e-4)


def test_a_loop_keeps_a_full_spin_and_repeats_what_was_closed_already(client):
    spin = np.outer(FRAMES, (0, 0, np.pi / 20))
    make(client, "a", {EULER: (FRAMES, spin)})
    with client.edit() as edit:
        edit.set_keys("a", '["lit"]', [0, 10, 30], [0, 1, 0], kind="bool")
    run(client, "make_loop", "a")
    assert values(client, "a", EULER, FRAMES[:40] + 40) == pytest.approx(spin[:40], abs=1e-4)
    assert values(client, "a", '["lit"]', [45, 55, 75]).ravel().tolist() == [0, 1, 0]


def wrapped(angles):
    return (angles + np.pi) % (2 * np.pi) - np.pi


def spin(degrees_a_frame, start=0.0):
    return np.outer(start + np.radians(degrees_a_frame) * FRAMES, (0, 0, 1))


def arms(poses):
    """The arm's matrices, without its place."""
    return np.asarray(poses)[:, -1, :, :3]


def stack_of_turns(client, kind):
    """Curves whose numbers are not the nearest to zero, and the layer that has them."""
    wobble = np.outer(np.sin(FRAMES * 2) / 20, (0, 0, 1))
    if kind == "wrapped":
        return Twins(client, {EULER: (FRAMES, wrapped(spin(9) + wobble))}), "Base"
    twins = Twins(client, {f"{ARM}.rotation_quaternion": (KEYED, BASES["quaternion"])})
    twins.edit("create_layer", "Fix", mix_mode="combine" if kind == "combine" else "replace")
    twins.edit("set_keys", EULER, FRAMES, spin(3, 4) + wobble, layer="Fix", interpolations="linear")
    return twins, "Fix"


@pytest.mark.parametrize("span", [(10, 30), (0, 30), (10, 40)])
@pytest.mark.parametrize("kind", ["replace", "combine", "wrapped"])
def test_overwriting_a_range_adds_no_spin_beside_it(client, kind, span):
    twins, layer = stack_of_turns(client, kind)
    halves = FRAMES[:-1] + 0.5
    for name in Twins.NAMES:
        old = arms(twins.poses(name, frames=halves))
        new = arms(twins.poses(name, "smooth_motion", halves, range=span, overwrite=layer))
        changes = np.abs(new - old).max(axis=(1, 2))
        assert changes[(halves < span[0]) | (halves > span[1])].max() < 1e-4
        assert changes.max() > 0.005
        # Wrapped angles spin between the two frames where they wrap, as they did before.
        assert np.count_nonzero(changes > 0.1) <= (kind == "wrapped")


@pytest.mark.parametrize("form", ["euler", "quaternion"])
def test_a_full_turn_ends_as_it_begins(client, form):
    angles = spin(9) + np.outer(np.sin(FRAMES * np.pi / 2 + 1) / 10, (0, 0, 1))
    halves = angles[:, 2:] / 2
    keys = angles if form == "euler" else np.c_[np.cos(halves), np.sin(halves) * (0, 0, 1)]
    twins = Twins(client, {f"{ARM}.rotation_{form}": (FRAMES, keys)})
    twins.agree("smooth_motion", cutoff=2)
    twins.edit("make_loop", overwrite=False)
    later = FRAMES[:40] + 40
    for tool, settings in [("smooth_motion", {}), ("make_additive", {"to_animation": "more"})]:
        made = twins.poses("control", tool, np.r_[FRAMES[:40], later], **settings)
        assert made[40:] == pytest.approx(made[:40], abs=1e-4)


def test_wrapped_angles_are_sampled_the_short_way(client):
    twins = Twins(client, {EULER: (FRAMES, wrapped(spin(20, 0.1)))})
    twins.agree("retime", pairs={20: 13})
    wanted = twins.poses("control")
    assert twins.poses("control", "resample", step=3) == pytest.approx(wanted, abs=1e-4)


def test_sparse_samples_keep_a_keyed_spin(client):
    twins = Twins(client, {EULER: (FRAMES, spin(30))})
    wanted = twins.poses("control")
    assert twins.poses("control", "resample", step=10) == pytest.approx(wanted, abs=1e-4)


def test_a_breakdown_leaves_the_order_to_the_player(client):
    twins = Twins(client, {EULER: (KEYED, BASES["euler"])}, mode="zxy")
    twins.agree("breakdown", frame=5, favor=0.8)


def test_numbers_that_come_through_a_strip_are_retimed(client):
    make(client, "clip", {EULER: (KEYED, BASES["euler"])})
    make(client, "shot", {})
    with client.edit() as edit:
        edit.create_strip("shot", "Base", source="clip")
        for name in ("clip", "shot"):
            edit.update_layer(name, "Base", rotation_blend="per_component")
    run(client, "retime", "shot", pairs={20: 10})
    assert values(client, "shot", EULER, [10])[0] == pytest.approx(BASES["euler"][1], abs=1e-5)


@pytest.mark.parametrize("blend", ["shortest_arc", "per_component"])
def test_an_additive_over_its_reference_gives_the_angles_back(client, blend):
    angles = np.array(BASES["euler"])
    make(client, "a", {EULER: (KEYED, angles)})
    make(client, "shot", {EULER: ([0], angles[:1])})
    with client.edit() as edit:
        for name in ("a", "shot"):
            edit.update_layer(name, "Base", rotation_blend=blend)
    run(client, "make_additive", "a", to_animation="more")
    assert {each.path.split('"]')[1][:15] for each in client.list_channels("more")} == {
        ".rotation_euler"
    }
    with client.edit() as edit:
        edit.create_layer("shot", "Top", mix_mode="combine", rotation_blend=blend)
        edit.create_strip("shot", "Top", source="more")
    wanted = values(client, "a", EULER, FRAMES)
    assert values(client, "shot", EULER, FRAMES) == pytest.approx(wanted, abs=1e-4)


def test_an_additive_keeps_the_keys_of_a_turn_about_one_axis(client):
    make(client, "a", {f"{EULER}[2]": (KEYED, [0.5, 2, 1])})
    run(client, "make_additive", "a", to_animation="more")
    assert [each.key_count for each in client.list_channels("more")] == [3]
    assert values(client, "more", EULER, KEYED)[:, 2] == pytest.approx([0, 1.5, 0.5], abs=1e-5)


def test_a_reference_in_another_form_is_not_said_to_lack_the_rotation(client):
    make(client, "a", {EULER: (KEYED, [(0, 0, 1), (0, 0, 2), (0, 0, 1.5)])})
    make(client, "pose", {f"{ARM}.rotation_quaternion": ([0], [(np.cos(0.5), 0, 0, np.sin(0.5))])})
    _, warnings = run(
        client, "make_additive", "a", pose=pegbar.ReferencePose(0, "pose"), to_animation="more"
    )
    assert not warnings
    assert values(client, "more", EULER, KEYED)[:, 2] == pytest.approx([0, 1, 0.5], abs=1e-5)
