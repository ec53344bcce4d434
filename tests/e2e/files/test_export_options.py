"""Each option of an export, and the known faults of exporters, as other readers see them."""

import numpy as np
import pytest
from pxr import Usd, UsdGeom

from pegbar import ExportClip, Joint, joint_path

from . import outside
from .exhibits import frames_of, play, start

FORMATS = ["glb", "usda", "bvh"]
Y_TO_Z = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
X, TURN = joint_path("root", "location[0]"), joint_path("root", "rotation_euler[2]")


@pytest.fixture(params=FORMATS)
def file(request, tmp_path):
    return tmp_path / f"out.{request.param}"


def create(client, path, frames, values, rate=24):
    """The Animation "clip", with linear keys on its one joint."""
    with client.edit() as edit:
        edit.create_skeleton("one", [Joint("root", rotation_mode="xyz")])
        start(edit, "clip", "one", rate)
        edit.set_keys("clip", path, frames, values, interpolations="linear")


def samples(gltf, file):
    """The seconds of the file's samples, and the root's x at each."""
    if file.suffix == ".bvh":
        rate, played = outside.play_bvh(file)
        return np.arange(len(played["root"])) / rate, played["root"][:, 0, 3]
    if file.suffix == ".glb":
        times = max((channel["times"] for channel in gltf.channels(file)), key=len)
        return np.array(times), play(gltf, file, times)["root"][:, 0, 3]
    stage = Usd.Stage.Open(str(file))
    attributes = [each for prim in stage.Traverse() for each in prim.GetAttributes()]
    codes = np.array(max((each.GetTimeSamples() for each in attributes), key=len))
    rate = stage.GetTimeCodesPerSecond()
    played = outside.play_usd(file, (codes - stage.GetStartTimeCode()) / rate)
    return codes / rate, outside.pick(played, "root")[:, 0, 3]


def test_a_range(studio, gltf, file):
    studio.export(ExportClip("blended", range=(10, 22)), file)
    frames = np.arange(10, 23)
    outside.assert_matches(play(gltf, file, (frames - 10) / 24), studio.evaluate("blended", frames))


def test_a_range_that_cuts_kept_curves_between_keys(studio, gltf, tmp_path):
    file = tmp_path / "out.glb"
    studio.export(ExportClip("ball", range=(2.5, 17.5)), file)
    frames = np.arange(2.5, 18)
    outside.assert_matches(play(gltf, file, (frames - 2.5) / 30), studio.evaluate("ball", frames))
    assert max(each["times"][-1] for each in gltf.channels(file)) == pytest.approx(0.5)


def test_one_frame(studio, gltf, file):
    studio.export(ExportClip("jump", range=(7, 7)), file)
    outside.assert_matches(play(gltf, file, [0]), studio.evaluate("jump", 7))


@pytest.mark.parametrize("rate", [8, 60])
def test_a_rate(studio, gltf, file, rate):
    studio.export(ExportClip("layered", range=(0, 24)), file, rate=rate)
    seconds = np.arange(rate + 1) / rate
    outside.assert_matches(play(gltf, file, seconds), studio.evaluate("layered", seconds=seconds))


@pytest.mark.parametrize("name", ["layered", "armature"])
def test_joints_that_are_left_out_are_folded_into_those_beneath(studio, gltf, file, name):
    part = {"layered": ("head", "hand.R"), "armature": ("bone.0", "bone.3")}[name]
    studio.export(name, file, joints=part[0], subtrees=part[1])
    frames, seconds = frames_of(studio, name)
    played = play(gltf, file, seconds)
    outside.assert_matches(played, studio.evaluate(name, frames, targets=part[0], subtrees=part[1]))
    with pytest.raises(AssertionError, match="not among"):
        outside.pick(played, "foot.L" if name == "layered" else "bone.1")


def test_one_slot_of_several(studio, gltf, file):
    studio.export("crowd", file, slot="Runner")
    frames, seconds = frames_of(studio, "crowd")
    played = play(gltf, file, seconds)
    outside.assert_matches(played, studio.evaluate("crowd", frames, slot="Runner"))
    assert not any("Rider" in name for name in played)


def converted(scale, turn):
    """The whole pose is turned and its lengths scaled, but no joint is."""
    return lambda matrices: turn @ matrices * [1, 1, 1, scale]


@pytest.mark.parametrize(
    ("name", "options", "scale", "turn"),
    [
        ("layered", {"unit": "cm"}, 100, np.eye(3)),
        ("layered", {"up_axis": "z"}, 1, Y_TO_Z),
        ("layered", {"unit": "m", "up_axis": "y"}, 1, np.eye(3)),
        ("armature", {"unit": "in", "up_axis": "y"}, 1 / 0.0254, Y_TO_Z.T),
        ("walk", {"source_unit": "ft", "unit": "in"}, 12, np.eye(3)),
        ("walk", {"source_up_axis": "z", "up_axis": "y"}, 1, Y_TO_Z.T),
    ],
)
def test_units_and_up_axes(studio, gltf, file, name, options, scale, turn):
    studio.export(name, file, **options)
    frames, seconds = frames_of(studio, name)
    poses = studio.evaluate(name, frames)
    outside.assert_matches(play(gltf, file, seconds), poses, converted(scale, turn))


def test_a_stage_is_converted_from_its_own_unit_and_axis(studio, gltf, tmp_path):
    frames, seconds = frames_of(studio, "animation/set")
    poses = studio.evaluate("animation/set", frames)
    for file in (tmp_path / "out.glb", tmp_path / "out.usda"):
        studio.export("animation/set", file, unit="m", up_axis="y")
        outside.assert_matches(play(gltf, file, seconds), poses, converted(0.01, Y_TO_Z.T))
    stage = Usd.Stage.Open(str(file))
    assert (UsdGeom.GetStageMetersPerUnit(stage), UsdGeom.GetStageUpAxis(stage)) == (1, "Y")


@pytest.mark.parametrize("file", ["glb", "usda"], indirect=True)
def test_a_start_frame(client, gltf, file):
    create(client, X, [10, 34], [0, 1])
    client.export("clip", file, start_frame=48)
    seconds, x = samples(gltf, file)
    assert (seconds[[0, -1]], x[[0, -1]]) == (pytest.approx([2, 3]), pytest.approx([0, 1]))


def test_filtering_removes_strobing_and_keeps_the_motion(client, gltf, file):
    """At 30 a second, a shake of 28 Hz would show as a sway of 2 Hz."""
    time = np.arange(481) / 120
    motion, shake = np.sin(2 * np.pi * time), 0.5 * np.sin(2 * np.pi * 28 * time)
    create(client, X, np.arange(481), motion + shake, rate=120)

    def sway(**options):
        client.export("clip", file, rate=30, **options)
        seconds, x = samples(gltf, file)
        assert len(x) == 121
        return np.abs(x - np.sin(2 * np.pi * seconds))[10:-10].max()

    assert sway() > 0.45
    assert sway(filter=True) < 0.02


def test_filtering_takes_a_spin_the_short_way(client, gltf, file):
    create(client, TURN, [0, 240], [0, 4 * np.pi], rate=120)
    client.export("clip", file, rate=30, filter=True)
    seconds = np.arange(61) / 30
    poses = client.evaluate("clip", seconds=seconds)
    outside.assert_matches(play(gltf, file, seconds), poses, tolerance=1e-3)


def degrees(gltf, file, frames):
    """How far the root has turned about Z at each frame, counting whole turns."""
    axes = outside.pick(play(gltf, file, frames / 24), "root")[:, :, 0]
    np.testing.assert_allclose(np.linalg.norm(axes, axis=1), 1, atol=1e-4)
    return np.degrees(np.unwrap(np.arctan2(axes[:, 1], axes[:, 0])))


def test_case_15_a_full_turn_does_not_collapse(client, gltf, file):
    create(client, TURN, [0, 40], [0, 2 * np.pi])
    client.export("clip", file)
    assert degrees(gltf, file, np.arange(41))[::10] == pytest.approx(range(0, 361, 90), abs=0.01)


def test_case_16_winding_is_kept(client, gltf, file):
    create(client, TURN, [0, 20], np.radians([400, 150]))
    client.export("clip", file)
    assert degrees(gltf, file, np.arange(21))[::10] + 360 == pytest.approx(
        [400, 275, 150], abs=0.01
    )


def test_case_18_the_last_sample_is_kept(client, gltf, file):
    create(client, X, [0, 120], [0, 2], rate=60)
    client.export("clip", file, rate=24)
    seconds, x = samples(gltf, file)
    assert (len(x), seconds[-1], x[-1]) == (49, pytest.approx(2, rel=1e-5), pytest.approx(2))


def test_case_19_a_cycle_is_not_one_frame_short(client, gltf, file):
    create(client, X, range(12), np.arange(12) ** 2 + 1)
    assert client.export("clip", file, loop=True).clips[0].seconds == 0.5
    seconds, x = samples(gltf, file)
    assert (len(x), seconds[-1], x[-1], x[-2]) == (13, pytest.approx(0.5, rel=1e-5), 1, 122)


def test_a_cycle_that_is_closed_gets_no_further_frame(client, gltf, file):
    create(client, X, [0, 6, 12], [1, 5, 1])
    client.export("clip", file, loop=True)
    assert samples(gltf, file)[0][-1] == pytest.approx(0.5, rel=1e-5)


@pytest.mark.parametrize("file", ["glb", "bvh"], indirect=True)
def test_case_20_a_start_frame_is_no_pause(client, gltf, file):
    create(client, X, [1001, 1025], [0, 1])
    client.export("clip", file)
    seconds, x = samples(gltf, file)
    assert seconds[[0, -1]] == pytest.approx([0, 1], rel=1e-5)
    assert x[[0, -1]] == pytest.approx([0, 1])


def test_case_21_a_length_between_samples_is_not_cut(client, gltf, file):
    create(client, X, [0, 6], [0, 0.25])
    client.export("clip", file, rate=10)
    seconds, x = samples(gltf, file)
    # A BVH has only whole rows, so its last pose comes late.
    assert seconds == pytest.approx([0, 0.1, 0.2, 0.3 if file.suffix == ".bvh" else 0.25])
    assert x == pytest.approx([0, 0.1, 0.2, 0.25])


def test_case_22_the_divisor_of_a_rate_counts(client, gltf, tmp_path):
    create(client, X, [0, 300, 108_000], [0, 5, 6], rate="30000/1001")
    for file in (tmp_path / "out.glb", tmp_path / "out.usda"):
        assert client.export("clip", file).clips[0].seconds == pytest.approx(3603.6)
        assert samples(gltf, file)[0] == pytest.approx([0, 10.01, 3603.6])
    client.export(ExportClip("clip", range=(0, 300)), tmp_path / "out.bvh")
    assert samples(gltf, tmp_path / "out.bvh")[0][-1] == pytest.approx(10.01, rel=1e-5)


def test_case_23_a_rate_is_converted_once(client, gltf, file):
    create(client, X, [0, 45, 60], [0, 9, 0], rate=30)
    with client.edit() as edit:
        start(edit, "shot", "one")
        edit.create_strip("shot", "Base", source="clip", start=0, end=48)
    client.export("shot", file)
    x = outside.pick(play(gltf, file, np.arange(49) / 24), "root")[:, 0, 3]
    assert (x.argmax(), x.max()) == (36, pytest.approx(9))


def test_a_filtered_loop_has_no_seam(client, gltf, file):
    time = np.arange(120) / 120
    create(client, X, range(120), np.sin(2 * np.pi * time) + np.cos(56 * np.pi * time), rate=120)
    client.export("clip", file, rate=30, filter=True, loop=True)
    seconds, x = samples(gltf, file)
    assert (len(x), x[-1]) == (31, x[0])
    assert x == pytest.approx(np.sin(2 * np.pi * seconds), abs=0.03)


def test_filtering_keeps_the_ends_of_steady_travel(client, gltf, file):
    create(client, X, [0, 120], [0, 6], rate=120)
    client.export("clip", file, rate=24, filter=True)
    seconds, x = samples(gltf, file)
    assert x == pytest.approx(6 * seconds, abs=1e-3)


SHEAR = [1, 0.5, 0, 0, 0, 1, 0, 1, 0, 0, 1, 0]
MIRROR = [-1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 1, 0]
STRETCH = [2, 0, 0, 0, 0, 0.5, 0, 1, 0, 0, 1, 0]


@pytest.mark.parametrize("offset", [SHEAR, MIRROR, STRETCH], ids=["shear", "mirror", "stretch"])
def test_an_offset_that_is_not_rigid_matches_or_is_reported(client, gltf, file, offset):
    joints = [Joint("root", offset=offset, rotation_mode="xyz"), Joint("tip", 0, (1, 2, 0))]
    with client.edit() as edit:
        edit.create_skeleton("odd", joints)
        start(edit, "clip", "odd")
        edit.set_keys("clip", TURN, [0, 10], [0, 1])
    report = client.export("clip", file)
    poses = client.evaluate("clip", np.arange(11))
    played = play(gltf, file, np.arange(11) / 24)
    distance = np.linalg.norm((outside.pick(played, "tip") - poses["tip"])[..., 3], axis=1).max()
    assert distance <= report.clips[0].position_error.size + 1e-4
    if not any(word in " ".join(report.warnings) for word in ("shear", "scale")):
        outside.assert_matches(played, poses)


@pytest.mark.parametrize("file", ["glb", "usda"], indirect=True)
def test_a_scale_that_passes_through_zero_and_mirrors(client, gltf, file):
    create(client, joint_path("root", "scale"), [0, 8], [(1, 1, 1), (-1, 2, 1)])
    with client.edit() as edit:
        edit.create_layer("clip", "Turn", mix_mode="combine")
        edit.set_keys("clip", TURN, [0, 8], [0.5, 1], layer="Turn")
    for options, change in (({}, None), ({"source_up_axis": "y", "up_axis": "z"}, Y_TO_Z)):
        client.export("clip", file, **options)
        turn = converted(1, np.eye(3) if change is None else change)
        played = play(gltf, file, np.arange(9) / 24)
        outside.assert_matches(played, client.evaluate("clip", np.arange(9)), turn)


@pytest.mark.parametrize("file", ["glb", "usda"], indirect=True)
def test_held_keys_do_not_slide(client, gltf, file):
    create(client, X, [0], [0])
    with client.edit() as edit:
        edit.set_keys("clip", X, [0, 4, 8], [0, 1, 3], interpolations="constant")
    client.export("clip", file)
    x = outside.pick(play(gltf, file, np.array([3.5, 4.01, 7.5]) / 24), "root")[:, 0, 3]
    assert x.tolist() == [0, 1, 1]


def test_two_keys_on_a_frame_stay_a_jump(client, gltf, tmp_path):
    create(client, X, [0, 4, 4, 8], [0, 1, 5, 6])
    client.export("clip", tmp_path / "out.glb")
    played = play(gltf, tmp_path / "out.glb", np.array([3.5, 4.5]) / 24)
    assert played["root"][:, 0, 3] == pytest.approx([0.875, 5.125], abs=1e-3)


def test_awkward_names_stay_names(client, gltf, file):
    names = ['say "hi"', "two words", "two_words", "腕.L", "{", "End Site", "1/2", "back\\slash"]
    joints = [Joint(name, n - 1 if n else None, (n + 1, 0, 0)) for n, name in enumerate(names)]
    with client.edit() as edit:
        edit.create_skeleton("odd", joints)
        start(edit, '"""@clip@ \\', "odd")
        edit.set_keys('"""@clip@ \\', joint_path(names[0], "location[1]"), [0, 1], [0, 2])
    client.export(next(client.list_data_blocks("animation")).id, file)
    ends = {tuple(each[-1, :2, 3].round(4)) for each in play(gltf, file, [0, 1 / 24]).values()}
    assert ends >= {(x, 2) for x in np.cumsum(range(1, 9))}


def test_an_animation_without_keys_gives_its_rest_pose(client, gltf, file):
    with client.edit() as edit:
        edit.create_skeleton("one", [Joint("root", location=(1, 2, 3))])
        start(edit, "clip", "one")
    client.export("clip", file)
    outside.assert_matches(play(gltf, file, [0]), client.evaluate("clip", 0))
