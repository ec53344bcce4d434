"""Exports that could come out wrong without a word."""

import pytest
from pxr import Usd, UsdGeom

import pegbar
from pegbar import ExportClip, Joint, joint_path

from .exhibits import start
from .takes import write


def create(client, name, rest=(0, 0, 0), **space):
    """Its one joint, "box", goes from x = 0 to x = 3 in 10 frames."""
    with client.edit() as edit:
        edit.create_skeleton(f"{name} rig", [Joint("box", location=rest)], **space)
        start(edit, name, f"{name} rig")
        path = joint_path("box", "location[0]")
        edit.set_keys(name, path, [0, 1, 10], [0, 1, 3], interpolations="linear")


def test_clips_in_different_spaces_must_be_converted(client, gltf, tmp_path):
    create(client, "a", meters_per_unit=1, up_axis="y")
    create(client, "b", meters_per_unit=0.01, up_axis="z")
    file = tmp_path / "out.glb"
    with pytest.raises(pegbar.InvalidValueError, match="another unit"):
        client.export(["a", "b"], file)
    with pytest.raises(pegbar.InvalidValueError, match="another up axis"):
        client.export(["a", "b"], file, unit="m")
    with pytest.raises(pegbar.InvalidValueError, match=r"another unit.*without the model"):
        client.export(["a", "b"], file, unit="m", up_axis="y", with_model=True)
    client.export(["a", "b"], file, unit="m", up_axis="y")
    assert gltf.errors(file) == []


@pytest.mark.parametrize("frames", [(1 - 1e-10, 10), (1, 1 + 1e-10)])
def test_gltf_times_rise_where_a_range_starts_next_to_a_key(client, gltf, tmp_path, frames):
    create(client, "a")
    client.export(ExportClip("a", range=frames), tmp_path / "out.glb")
    assert gltf.errors(tmp_path / "out.glb") == []


def test_a_rest_pose_that_overflows_in_the_new_unit_is_refused(client, tmp_path):
    create(client, "a", rest=(0, 1e37, 0), meters_per_unit=1)
    with pytest.raises(pegbar.InvalidValueError, match='"box" is too large'):
        client.export("a", tmp_path / "out.glb", unit="mm")


def test_usd_keeps_visibility_and_reports_renamed_prims(client, tmp_path):
    text = """#usda 1.0
    def Xform "héros" {
        token visibility.timeSamples = {0: "inherited", 5: "invisible", 8: "inherited"}
    }
    def Xform "plain" {
    }
    """
    client.import_files(write(tmp_path / "shot.usda", text))
    (warning,) = client.export("animation/shot", tmp_path / "out.usda").warnings
    assert "héros" in warning
    assert "plain" not in warning
    stage = Usd.Stage.Open(str(tmp_path / "out.usda"))
    prim = UsdGeom.Imageable(stage.GetPrimAtPath("/h_ros"))
    hidden = [prim.ComputeVisibility(frame) == "invisible" for frame in (0, 4.9, 5, 7.9, 8)]
    assert hidden == [False, False, True, True, False]


@pytest.mark.parametrize("option", ["--version 1", "--latest-approved"])
def test_the_command_exports_a_published_version(client, quick_cli, tmp_path, option):
    create(client, "a")
    quick_cli(f"export a {tmp_path}/then.bvh")
    quick_cli("publish a --status approved")
    with client.edit() as edit:
        edit.set_keys("a", joint_path("box", "location[0]"), [10], [9])
    quick_cli(f"export a {tmp_path}/now.bvh")
    quick_cli(f"export a {tmp_path}/version.bvh {option}")
    then, now, version = (
        (tmp_path / f"{name}.bvh").read_text() for name in ("then", "now", "version")
    )
    assert version == then != now
