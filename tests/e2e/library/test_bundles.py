"""Bundles, out of one server and into another."""

import json

import pytest

import pegbar
from library.studio import (
    PNG,
    commit,
    create_shot,
    everything,
    found,
    id_of,
    joints,
    names,
    pose_bytes,
    set_speed,
    speed_of,
)
from pegbar import Range, Reference

FORMS = pytest.mark.parametrize("suffix", [".pegbar", ".json"])


@FORMS
def test_a_bundle_loses_nothing_and_comes_out_the_same(client, heroes, second, tmp_path, suffix):
    with heroes.edit() as edit:
        edit.update_info("walk", catalogue="hero", tags="歩く", description='"Brisk"\n')
        edit.set_preview("walk", PNG)
        edit.update_data_block("run", fake_user=True)
        edit.create_event("walk", "step", 4)
        edit.publish("walk", "first", note="Rough", status="approved")
    create_shot(client, Reference("walk", version=1))
    create_shot(client, Reference("walk", latest="approved"), "approved")
    commit(client, "create_override", "run", "limp")
    set_speed(heroes, 3)
    commit(heroes, "update_skeleton", "figure", joints=joints(arm=2))
    out, back = tmp_path / f"out{suffix}", tmp_path / f"back{suffix}"
    written = client.export_bundle(out, libraries=["main", "heroes"])
    assert (written.size, written.revision) == (out.stat().st_size, client.revision())
    assert second.import_bundle(out).created_count == 6
    assert everything(second) == everything(client)
    assert found(second.search("歩く")) == ["walk"]
    second.export_bundle(back, libraries=["heroes", "main"])
    assert back.read_bytes() == out.read_bytes()
    assert second.import_bundle(out).unchanged_count == 6


@FORMS
def test_a_pin_to_a_revision_plays_the_same_elsewhere(client, heroes, second, tmp_path, suffix):
    create_shot(client, Reference("walk", client.revision()))
    before = pose_bytes(client)
    set_speed(heroes, 3)
    commit(heroes, "update_skeleton", "figure", joints=joints(arm=2))
    client.export_bundle(tmp_path / f"shot{suffix}", "shot")
    result = second.import_bundle(tmp_path / f"shot{suffix}")
    assert [block.address for block in result.data_blocks] == ["main/animation/shot"]
    assert (pose_bytes(second), names(second.in_library("heroes"))) == (before, ["figure", "walk"])
    commit(second, "update_links")
    assert pose_bytes(second) == pose_bytes(client, "walk")


@FORMS
def test_real_motion_plays_the_same_elsewhere(shared, client, second, tmp_path, suffix):
    files = ["bvh/cmu_02_01_walk.bvh", "gltf/Fox.glb", "gltf/InterpolationTest.gltf"]
    clips = client.import_files(shared / "files" / file for file in files).animations
    client.export_bundle(tmp_path / f"real{suffix}", [clip.id for clip in clips])
    second.import_bundle(tmp_path / f"real{suffix}")
    for clip in clips:
        frames = Range(*clip.key_range, 0.7)
        here, there = (each.evaluate(clip.id, frames).values for each in (client, second))
        assert here.tobytes() == there.tobytes(), clip.name


def test_placeholders_heal_when_a_bundle_brings_their_library(client, heroes, second, tmp_path):
    commit(heroes, "publish", "walk")
    create_shot(client, Reference("walk", version=1))
    client.export_bundle(tmp_path / "shot.pegbar", "shot", without_links=True)
    client.export_bundle(tmp_path / "heroes.pegbar", libraries="heroes")
    assert second.import_bundle(tmp_path / "shot.pegbar").placeholder_count == 2
    assert [each.name for each in second.list_libraries() if each.absent] == ["heroes"]
    assert any("walk" in warning for warning in second.evaluate("shot", 1).layout.warnings)
    second.import_bundle(tmp_path / "heroes.pegbar")
    assert everything(second) == everything(client)
    assert not any(library.absent for library in second.list_libraries())
    second.undo()
    assert second.get_data_block(id_of(client, "walk")).placeholder


def test_a_conflict_is_refused_unless_a_side_is_chosen(client, heroes, tmp_path):
    file = tmp_path / "walk.pegbar"
    client.export_bundle(file, "walk")
    set_speed(heroes, 3)
    with pytest.raises(pegbar.AlreadyExistsError, match="walk"):
        client.import_bundle(file)
    client.import_bundle(file, on_conflict="keep")
    assert speed_of(client, "walk") == 3
    assert client.import_bundle(file, on_conflict="replace").replaced_count == 1
    assert speed_of(client, "walk") == 1
    client.undo()
    assert speed_of(client, "walk") == 3


def test_a_bundle_goes_into_a_chosen_library(client, heroes, second, tmp_path):
    client.export_bundle(tmp_path / "walk.pegbar", "walk")
    second.import_bundle(tmp_path / "walk.pegbar", into_library="main")
    assert (names(second), len(list(second.list_libraries()))) == (["figure", "walk"], 1)


def test_a_damaged_bundle_is_refused_whole(client, heroes, second, tmp_path):
    file = tmp_path / "heroes.pegbar"
    client.export_bundle(file, libraries="heroes")
    good = file.read_bytes()
    places = [*range(0, len(good), len(good) // 20), len(good) - 1]
    flipped = [good[:at] + bytes([good[at] ^ 0x10]) + good[at + 1 :] for at in places]
    for bad in [*flipped, *(good[:at] for at in places), good + b"x"]:
        file.write_bytes(bad)
        with pytest.raises(pegbar.InvalidFileError, match=r"heroes\.pegbar"):
            second.import_bundle(file)
    assert second.revision() == 0


def test_a_newer_or_incomplete_json_bundle_is_refused_whole(client, heroes, second, tmp_path):
    file = tmp_path / "heroes.json"
    client.export_bundle(file, libraries="heroes")
    text = file.read_text()
    good = json.loads(text)
    clips = [block for block in good["data_blocks"] if "animation" in block["settings"]]
    for bad, reason in [
        (json.dumps({**good, "pegbar_bundle": 2, "novelty": 1}), "newer"),
        (json.dumps({**good, "data_blocks": clips}), f"{id_of(client, 'figure')}"),
        (text[: len(text) // 2], "JSON"),
    ]:
        file.write_text(bad)
        with pytest.raises(pegbar.InvalidFileError, match=reason):
            second.import_bundle(file)
    assert second.revision() == 0


def test_a_failed_export_leaves_the_old_file(client, heroes, tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "walk.pegbar").write_bytes(b"old")
    with pytest.raises(pegbar.NotFoundError):
        client.export_bundle(folder / "walk.pegbar", ["walk", "crawl"])
    with pytest.raises(FileNotFoundError, match=r"walk\.pegbar"):
        client.export_bundle(folder / "absent" / "walk.pegbar", "walk")
    assert [(file.name, file.read_bytes()) for file in folder.iterdir()] == [
        ("walk.pegbar", b"old")
    ]
