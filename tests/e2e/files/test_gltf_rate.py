"""glTF has no frame rate, yet a clip comes back from it at its own."""

import json
from fractions import Fraction

import pytest

import pegbar

from .takes import stage, take, write


def export(client, path, rate, frames, change=lambda document: None):
    with client.edit() as edit:
        edit.create_animation("clip", rate=rate)
        edit.create_slot("clip", "Box")
        edit.create_layer("clip", "Base")
        keys = [(i * i, 0, 0) for i in range(len(frames))]
        edit.set_keys("clip", "location", frames, keys, interpolations="linear")
    client.export("clip", path)
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))
    return path


def forget_rate(document):
    del document["animations"][0]["extras"]["pegbar_rate"]


def round_trip(client, *clip):
    (animation,) = client.import_files(export(client, *clip)).animations
    return animation.rate, tuple(animation.key_range)


@pytest.mark.parametrize("rate", [30, 120, Fraction(24000, 1001), 7])
def test_keys_between_frames_do_not_raise_the_rate(client, tmp_path, rate):
    found = round_trip(client, tmp_path / "clip.gltf", rate, [0, 0.5, 0.875, 8])
    assert found == (rate, (0, 8))


@pytest.mark.parametrize("noted", ["fast", [0, 1], [30], [-1, 1], [2**31, 1], [1.5, 1], {}])
def test_a_note_that_is_no_rate_is_ignored(client, tmp_path, noted):
    def spoil(document):
        document["animations"][0]["extras"]["pegbar_rate"] = noted

    assert round_trip(client, tmp_path / "clip.gltf", 24, [0, 1, 8], spoil) == (24, (0, 8))


@pytest.mark.parametrize("whole_folder", [False, True])
@pytest.mark.parametrize(
    ("given", "rate"), [("24", 24), ("7", 7), ("29.97", Fraction(30000, 1001))]
)
def test_the_import_names_the_rate_and_the_keys_keep_their_seconds(
    cli, client, tmp_path, whole_folder, given, rate
):
    (tmp_path / "in").mkdir()
    path = export(client, tmp_path / "in/clip.gltf", 120, [0, 7, 60], forget_rate)
    done = cli("import", path.parent if whole_folder else path, "--rate", given, "--json")
    assert done.stderr == ""
    made = client.get_data_block(json.loads(done.stdout)["animations"][0]["id"])
    assert made.rate == rate
    assert tuple(made.key_range) == pytest.approx((0, float(rate) / 2))
    poses = client.evaluate(made.id, seconds=[7 / 120, 0.5], format="world_positions")
    assert poses.values[:, 0, 0] == pytest.approx([1, 4], abs=1e-5)


def test_a_file_keeps_a_rate_of_its_own_with_a_warning(client, tmp_path):
    write(tmp_path / "take.bvh", take(1))
    write(tmp_path / "box.usda", stage(5))
    export(client, tmp_path / "clip.gltf", 48, [0, 8])
    for name in ("take.bvh", "box.usda", "clip.gltf"):
        told = client.import_files(tmp_path / name, rate=7)
        assert f"{name}: The file has a rate of its own, which was kept." in told.warnings
        own = told.animations[0].rate
        assert own != 7
        assert not any("rate" in w for w in client.import_files(tmp_path / name, rate=own).warnings)


@pytest.mark.parametrize("rate", [0, -24, "fast"])
def test_what_is_no_rate_is_refused(client, tmp_path, rate):
    path = export(client, tmp_path / "clip.gltf", 24, [0, 8], forget_rate)
    with pytest.raises(pegbar.InvalidValueError, match="frame rate"):
        client.import_files(path, rate=rate)
