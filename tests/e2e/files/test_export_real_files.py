"""Real files go in and out again, and other people's readers find what they held."""

import json

import numpy as np
import pytest

import pegbar
from harness import SHARED

from . import outside
from .exhibits import frames_of, play
from .takes import PNG, write, write_textured

POINTERS = "gltf/blender_24_animation_pointer/24_animation_pointer.gltf"
POSITION = [0, 0, 0, 1]  # Keeps that column of a matrix.


def files(*suffixes):
    """With no files there is still one case, which the fixture skips or which fails."""
    found = (path for path in SHARED.glob("files/**/*") if path.suffix in suffixes)
    return sorted(str(path.relative_to(SHARED / "files")) for path in found) or ["missing"]


def times_of(client, animation):
    """Frames that are mostly between keys, and the seconds of each from the first."""
    first, last = animation.key_range
    frames = first + (last - first) * np.array([0, 0.137, 0.413, 0.771, 1.00001])
    return frames, (frames - first) / float(animation.rate)


def original_vertices(gltf, file, animation, frames, clip=0):
    return gltf.play(file, frames / float(animation.rate), clip, "vertices", normalize=True)


def new_errors(gltf, file, original):
    """A mesh is kept as it came, with any fault that the validator finds in it."""
    old = [error for error in gltf.errors(original) if error["pointer"].startswith("/meshes/")]
    return [error for error in gltf.errors(file) if error not in old]


def assert_same_weights(client, animation, frames, played):
    values = client.evaluate(animation.id, frames, format="property_values")
    for node, weights in played.items():
        if (path := pegbar.joint_path(node, "weights")) in values.targets:
            np.testing.assert_allclose(weights, values[path], atol=1e-4, err_msg=node)


def assert_same_vertices(found, wanted):
    assert wanted.size
    np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-4 * max(1, np.abs(wanted).max()))


@pytest.mark.parametrize("name", files(".gltf", ".glb"))
def test_gltf_comes_back_valid_and_unbaked_alone_and_in_its_model(
    shared, client, gltf, tmp_path, name
):
    original, file = shared / "files" / name, tmp_path / "out.glb"
    imported = client.import_files(original)
    file.write_bytes(client.get_model(imported.skeletons[0].id))
    assert new_errors(gltf, file, original) == []
    assert "animations" not in gltf.document(file)
    if not imported.animations:
        return
    for with_model in (False, True):
        report = client.export([a.id for a in imported.animations], file, with_model=with_model)
        assert new_errors(gltf, file, original) == []
        for place, animation in enumerate(imported.animations):
            frames, seconds = times_of(client, animation)
            assert report.clips[place].baked_count == 0
            poses = client.evaluate(animation.id, frames)
            outside.assert_matches(gltf.play(file, seconds, place), poses)
            if with_model:
                assert report.clips[place].dropped_count == 0
                assert_same_weights(
                    client, animation, frames, gltf.play(file, seconds, place, "weights")
                )
            # three.js does not play the pointers to nodes that this original has.
            if with_model and name != POINTERS:
                wanted = original_vertices(gltf, original, animation, frames, place)
                assert_same_vertices(gltf.play(file, seconds, place, "vertices"), wanted)


@pytest.mark.parametrize("name", ["Fox.glb", "CesiumMan.glb", "AnimatedMorphCube.glb"])
def test_a_model_is_converted_with_its_skin_and_morphs(shared, client, gltf, tmp_path, name):
    original, file = shared / "files/gltf" / name, tmp_path / "out.gltf"
    animation = client.import_files(original).animations[0]
    client.export(animation.id, file, with_model=True, unit="cm", up_axis="z")
    assert new_errors(gltf, file, original) == []
    frames, seconds = times_of(client, animation)
    wanted = original_vertices(gltf, original, animation, frames)
    turned = wanted[..., [0, 2, 1]] * [100, -100, 100]
    assert_same_vertices(gltf.play(file, seconds, 0, "vertices"), turned)


def test_options_work_within_a_model(shared, client, gltf, tmp_path):
    client.import_files(shared / "files/gltf/Fox_meshopt.glb")
    with client.edit() as edit:
        edit.create_layer("Walk", "Nod", mix_mode="combine")
        head = pegbar.joint_path("b_Head_05", "rotation_euler[2]")
        edit.set_keys("Walk", head, [0, 10], [0, 0.6], layer="Nod")
    file, seconds = tmp_path / "out.glb", np.arange(7) / 10
    client.export(["Walk", "Run"], file, with_model=True, rate=10, unit="mm")
    assert gltf.errors(file) == []
    for place, name in enumerate(["Walk", "Run"]):
        poses = client.evaluate(name, seconds=seconds)
        # A model is scaled as a whole, with its joints' axes.
        outside.assert_matches(gltf.play(file, seconds, place), poses, lambda each: each * 1000)


def test_layers_over_morphs_are_baked_into_the_model(shared, client, gltf, tmp_path):
    (clip,) = client.import_files(shared / "files/gltf/AnimatedMorphCube.glb").animations
    (channel,) = client.list_channels(clip.id)
    with client.edit() as edit:
        edit.create_layer(clip.id, "More", mix_mode="add")
        edit.set_keys(clip.id, channel.path, [0, 60], [(0, 0.5), (0.25, 0)], layer="More")
    client.export(clip.id, tmp_path / "out.glb", with_model=True)
    assert gltf.errors(tmp_path / "out.glb") == []
    frames, seconds = frames_of(client, clip.id)
    (played,) = gltf.play(tmp_path / "out.glb", seconds, part="weights").values()
    wanted = client.evaluate(clip.id, frames, format="property_values")[channel.path]
    np.testing.assert_allclose(played, wanted, atol=1e-4)


def test_pointers_and_images_come_back_in_the_model(shared, client, gltf, tmp_path):
    original, file = shared / "files" / POINTERS, tmp_path / "out.glb"
    animations = client.import_files(original).animations
    client.export([each.id for each in animations], file, with_model=True)

    def pointers(file, clip):
        found = {}
        for channel in gltf.channels(file, clip):
            extension = channel["target"].get("extensions", {}).get("KHR_animation_pointer", {})
            if not extension.get("pointer", "/nodes/").startswith("/nodes/"):
                values = np.reshape(channel["values"], (len(channel["times"]), -1))
                at = np.linspace(0.01, 3, 17)
                found[extension["pointer"]] = [np.interp(at, channel["times"], v) for v in values.T]
        return found

    wanted, found = pointers(original, 0), pointers(file, 0)
    assert len(wanted) > 20
    assert found.keys() == wanted.keys()
    for pointer, values in wanted.items():
        np.testing.assert_allclose(found[pointer], values, rtol=1e-4, atol=1e-4, err_msg=pointer)
    written = file.read_bytes()
    for image in json.loads(original.read_text())["images"]:
        assert original.with_name(image["uri"]).read_bytes() in written


@pytest.mark.parametrize("has_image", [True, False])
def test_a_model_stands_alone_with_or_without_its_image(client, gltf, tmp_path, has_image):
    if has_image:
        write(tmp_path / "in/maps/the skin.png", PNG)
    client.import_files(write_textured(tmp_path / "in/sail.gltf"))
    client.export("slide", tmp_path / "out.glb", with_model=True)
    assert gltf.errors(tmp_path / "out.glb") == []
    assert (PNG in (tmp_path / "out.glb").read_bytes()) == has_image
    corners = gltf.play(tmp_path / "out.glb", [0.5], part="vertices")
    assert corners.tolist() == [[[1, 0, 0], [2, 0, 0], [1, 1, 0]]]


@pytest.mark.parametrize("name", files(".bvh"))
def test_bvh_comes_back_as_bvh(shared, client, gltf, tmp_path, name):
    (animation,) = client.import_files(shared / "files" / name).animations
    frames = np.arange(min(animation.key_range[1], 40) + 1)
    client.export(pegbar.ExportClip(animation.id, range=(0, frames[-1])), tmp_path / "out.bvh")
    rate, played = outside.play_bvh(tmp_path / "out.bvh")
    assert rate == pytest.approx(float(animation.rate), rel=1e-5)
    outside.assert_matches(played, client.evaluate(animation.id, frames))


@pytest.mark.parametrize(
    ("name", "suffixes"),
    [
        ("bvh/cmu_02_03_run.bvh", "glb usda"),
        ("gltf/Fox.glb", "bvh usda"),
        ("gltf/CesiumMan.glb", "bvh usda"),
        ("fbx/pab_run.fbx", "glb usda bvh"),
        ("fbx/maya_game_sausage_7500_binary_wiggle.fbx", "glb usda bvh"),
        ("fbx/maya_null_pivots_7700_binary.fbx", "glb usda"),
        ("usd/CesiumMan.usdz", "glb usda"),
        ("usd/BoxAnimated.usdz", "glb usda"),
        ("usd/maya_animated_camera.usda", "glb usda"),
        ("usd/pixar_skinnedArm.usda", "glb usda"),
        ("abc/cortex_rotatingCube.abc", "glb usda"),
    ],
)
def test_one_format_comes_out_as_another(shared, client, gltf, tmp_path, name, suffixes):
    animation = client.import_files(shared / "files" / name).animations[0]
    first, last = animation.key_range
    frames = np.arange(np.ceil(first), min(np.floor(last), first + 60) + 1)
    for suffix in suffixes.split():
        file = tmp_path / f"out.{suffix}"
        report = client.export(pegbar.ExportClip(animation.id, range=(frames[0], frames[-1])), file)
        played = play(gltf, file, (frames - frames[0]) / float(animation.rate))
        poses = client.evaluate(animation.id, frames)
        if any("BVH has no scale" in warning for warning in report.warnings):
            positions = {name: matrices * POSITION for name, matrices in played.items()}
            outside.assert_matches(positions, poses, lambda matrices: matrices * POSITION)
        else:
            outside.assert_matches(played, poses, tolerance=outside.tolerance_after(report))
