"""A stage becomes a Collection, a cache and an Animation to layer on, and can be refreshed."""

import numpy as np
import pytest

import pegbar
from harness import pegbard

from .takes import write


def prim(name, reach, inside="", kind="Xform"):
    """It goes from x = 0 at frame 0 to x = reach at frame 10."""
    return f"""def {kind} "{name}" {{
    double3 xformOp:translate.timeSamples = {{0: (0, 0, 0), 10: ({reach}, 0, 0)}}
    uniform token[] xformOpOrder = ["xformOp:translate"]
    {inside}
}}
"""


@pytest.fixture
def bring(client, tmp_path):
    """Imports a version of one file."""

    def import_version(*prims, name="shot.usda", rate=24, more="", **options):
        rates = f"timeCodesPerSecond = {rate}\nframesPerSecond = {rate}"
        header = f"#usda 1.0\n(\n{rates}\n{more}\n)\n"
        return client.import_files(write(tmp_path / name, header + "".join(prims)), **options)

    return import_version


def places(client, subject="animation/shot", frame=10):
    poses = client.evaluate(subject, [frame], format="world_positions")
    return {name: place.round(5).tolist() for name, place in zip(poses.targets, poses.values[0])}


def lift(client, slot, animation="animation/shot"):
    with client.edit() as edit:
        edit.create_layer(animation, "Lift", mix_mode="combine")
        edit.set_keys(animation, "location", [0], [[0, 1, 0]], layer="Lift", slot=slot)


def test_the_animation_the_cache_and_the_collection_play_alike(client, bring):
    (file,) = bring(prim("cart", 2, prim("wheel", 3))).files
    assert [block.type for block in file.data_blocks] == ["animation", "animation", "collection"]
    expected = {"/cart": [2, 0, 0], "/cart/wheel": [5, 0, 0]}
    assert [places(client, block.id) for block in file.data_blocks] == [expected] * 3
    assert client.get_data_block("shot.usda").info.kind == "cache"
    assert client.evaluate("animation/shot", [10], slot="/cart/wheel").values[0, 0, 0, 3] == 5


def test_keys_go_over_and_under_the_cache_but_not_into_it(client, bring):
    bring(prim("cart", 2))
    lift(client, "/cart")
    with client.edit() as edit:
        edit.create_layer("animation/shot", "Under", position=0)
        edit.set_keys("animation/shot", "location", [0], [[4, 0, 8]], layer="Under")
        edit.update_layer("animation/shot", "Cache", influence=0.5)
    assert places(client) == {"/cart": [3, 1, 4]}
    with pytest.raises(pegbar.ProtectedError), client.edit() as edit:
        edit.set_keys("shot.usda", "location", [0], [[1, 1, 1]])


def test_a_new_version_keeps_the_layers_and_is_undone_in_one_step(client, server, bring):
    first = bring(prim("cart", 2, prim("wheel", 3)), prim("sign", 1))
    lift(client, "/cart")
    before = places(client)

    second = bring(prim("cart", 7, prim("wheel", 3) + prim("lamp", 1, kind="Camera")))
    assert second.files[0].outcome == "refreshed"
    assert second.files[0].data_blocks == first.files[0].data_blocks
    assert any("Removed" in warning and "/sign" in warning for warning in second.warnings)
    after = {"/cart": [7, 1, 0], "/cart/wheel": [10, 1, 0], "/cart/lamp": [8, 1, 0]}
    assert places(client) == places(client, "collection/shot") == after

    client.undo()
    assert places(client) == places(client, "collection/shot") == before
    client.redo()
    assert places(client, "collection/shot") == after
    server.stop()
    pegbard("check", "--data", server.data)


def test_what_is_keyed_stays_when_the_file_loses_it_and_plays_when_it_is_back(client, bring):
    bring(prim("cart", 2, prim("wheel", 3)), prim("sign", 1))
    lift(client, "/cart/wheel")
    warnings = bring(prim("sign", 1)).warnings
    assert any("stay because" in warning and "/cart/wheel" in warning for warning in warnings)
    assert places(client)["/cart/wheel"] == [0, 1, 0]
    assert list(places(client, "collection/shot")) == ["/sign"]

    bring(prim("cart", 2, prim("wheel", 4)), prim("sign", 1))
    assert places(client, "collection/shot")["/cart/wheel"] == [6, 1, 0]


def test_renamed_slots_and_objects_and_an_artists_parent_are_kept(client, bring):
    bring(prim("cart", 2, prim("wheel", 3)))
    with client.edit() as edit:
        edit.create_object("ship", properties={"location": [0, 0, 9]})
        edit.update_object("object//cart", parent="ship")
        edit.update_data_block("object//cart", name="Cart")
        edit.update_slot("animation/shot", "/cart", label="Wagon")
    bring(prim("cart", 4, prim("wheel", 3) + prim("seat", 1)))
    assert places(client) == {"Wagon": [4, 0, 0], "/cart/wheel": [7, 0, 0], "/cart/seat": [5, 0, 0]}
    assert places(client, "collection/shot")["Cart"] == [4, 0, 9]


def test_other_shots_follow_the_cache_unless_they_are_pinned(client, bring):
    revision = bring(prim("cart", 2, prim("wheel", 3)), prim("sign", 1)).revision
    with client.edit() as edit:
        for name, source in (
            ("live", "shot.usda"),
            ("held", pegbar.Reference("shot.usda", revision=revision)),
        ):
            edit.create_animation(name)
            edit.create_layer(name, "Base")
            edit.create_strip(name, "Base", source=source)
    warnings = bring(prim("cart", 4, prim("wheel", 3))).warnings
    assert any("stay because" in warning for warning in warnings)
    assert places(client, "live")["/cart/wheel"] == [7, 0, 0]
    assert places(client, "held") == {
        "/cart": [2, 0, 0],
        "/cart/wheel": [5, 0, 0],
        "/sign": [1, 0, 0],
    }


def test_a_version_at_another_rate_keeps_its_speed(client, bring):
    bring(prim("cart", 2))
    bring(prim("cart", 2), rate=48)
    assert places(client, frame=2.5) == {"/cart": [1, 0, 0]}


def test_a_namesake_from_another_folder_replaces_nothing_unless_told_to(client, bring):
    bring(prim("cart", 2))
    other = bring(prim("cart", 9), name="other/shot.usda")
    assert other.files[0].outcome == "created"
    assert any("another path" in warning for warning in other.warnings)
    assert places(client) == {"/cart": [2, 0, 0]}

    bring(prim("cart", 5), name="shot_v2.usda", refresh="collection/shot")
    assert places(client) == {"/cart": [5, 0, 0]}
    assert places(client, other.animations[0].id) == {"/cart": [9, 0, 0]}


def test_a_copy_is_no_part_of_the_stage(client, bring):
    bring(prim("cart", 2))
    with client.edit() as edit:
        edit.duplicate("shot.usda", "kept")
    with pytest.raises(pegbar.InvalidValueError, match="did not come from a stage"):
        bring(prim("cart", 5), refresh="kept")
    bring(prim("cart", 5))
    assert places(client, "kept") == {"/cart": [2, 0, 0]}


def test_a_deleted_collection_comes_back_with_the_next_version(client, bring):
    bring(prim("cart", 2))
    with client.edit() as edit:
        edit.delete_data_block("collection/shot")
    bring(prim("cart", 5))
    assert places(client, "collection/shot") == {"/cart": [5, 0, 0]}


@pytest.mark.parametrize("reverted", ["shot.usda", "shot.usda animation/shot"])
def test_a_reverted_cache_is_still_refreshed_with_its_stage(client, quick_cli, bring, reverted):
    first = bring(prim("cart", 2))
    bring(prim("cart", 3))
    quick_cli(f"restore-revision {first.revision} {reverted}")
    lift(client, "/cart")
    assert bring(prim("cart", 5)).files[0].data_blocks == first.files[0].data_blocks
    assert places(client, "collection/shot") == {"/cart": [5, 1, 0]}


def test_a_deleted_animation_comes_back_without_doubling_the_collection(client, bring):
    bring(prim("cart", 2))
    with client.edit() as edit:
        edit.delete_data_block("animation/shot", unlink=True)
    bring(prim("cart", 5))
    assert list(places(client, "collection/shot").values()) == [[5, 0, 0]]


def test_an_animation_in_another_library_is_not_made_again(client, bring):
    bring(prim("cart", 2))
    lift(client, "/cart")
    with client.edit() as edit:
        edit.create_library("shots")
        edit.move_data_blocks("animation/shot", "shots")
    result = bring(prim("cart", 5))
    assert any("Only the cache" in each and '"shots"' in each for each in result.warnings)
    assert places(client, "collection/shot") == {"/cart": [5, 1, 0]}


def test_a_version_in_another_unit_or_up_axis_says_that_layers_are_not(bring):
    bring(prim("cart", 2), more="metersPerUnit = 1")
    assert not bring(prim("cart", 3), more="metersPerUnit = 1").warnings
    unit, up = bring(prim("cart", 300), more='metersPerUnit = 0.01\nupAxis = "Z"').warnings
    assert "from 1 m to 0.01 m" in unit
    assert "up axis has changed" in up


def test_a_version_that_names_no_unit_keeps_the_declared_one(client, shared):
    file = shared / "files/abc/cortex_rotatingCube.abc"
    client.import_files(file, unit="cm", up_axis="z")
    origin = client.import_files(file).animations[0].info.origin
    assert (origin.meters_per_unit, origin.up_axis) == (0.01, "z")


def test_what_plays_a_cache_is_exported_from_its_unit(client, bring, tmp_path):
    bring(prim("cart", 200), more="metersPerUnit = 0.01")
    with client.edit() as edit:
        edit.duplicate("animation/shot", "copy")
        edit.create_override("animation/shot", "over")
    for name in ("copy", "over"):
        client.export(name, tmp_path / f"{name}_out.usda", unit="m")
        (back,) = client.import_files(tmp_path / f"{name}_out.usda").animations
        assert places(client, back.id) == {"/cart": [2, 0, 0]}


def test_one_slot_is_played_with_its_parents(client, bring):
    bring(prim("cart", 2, prim("wheel", 3)), prim("sign", 1))
    poses = client.evaluate_playback(
        [pegbar.Cue("animation/shot")], [5 / 24], slot="/cart/wheel", format="world_positions"
    )
    np.testing.assert_allclose(poses.values, [[[2.5, 0, 0]]], atol=1e-5)


def test_a_bake_keeps_the_parents_of_slots(client, bring):
    bring(prim("cart", 2, prim("wheel", 3)))
    with client.edit() as edit:
        edit.bake("animation/shot", to_animation="flat")
    np.testing.assert_allclose(places(client, "flat")["/cart/wheel"], [5, 0, 0])


def test_the_parents_of_slots_are_there_and_make_no_circle(client, bring):
    bring(prim("cart", 2))
    with client.edit() as edit:
        edit.create_slot("animation/shot", "a", parent="/cart")
        edit.create_slot("animation/shot", "b", parent="a")
    with pytest.raises(pegbar.InvalidValueError, match="its own parent"), client.edit() as edit:
        edit.update_slot("animation/shot", "a", parent="b")
    with pytest.raises(pegbar.InUseError, match="has a parent"), client.edit() as edit:
        edit.delete_slot("animation/shot", "a")
    with pytest.raises(pegbar.NotFoundError, match="nobody"), client.edit() as edit:
        edit.update_slot("animation/shot", "a", parent="nobody")
