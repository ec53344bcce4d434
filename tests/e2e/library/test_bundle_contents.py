"""Long channels, rarer parts, and mistakes in a JSON bundle that was edited."""

import numpy as np
import pytest

import pegbar
from library.studio import ARM, HIPS_Z, commit, create_shot, everything, id_of, speed_of
from pegbar import joint_path

FORMS = pytest.mark.parametrize("suffix", [".pegbar", ".json"])


def send(client, second, folder, suffix):
    """Copies all to `second`, which must give the same file back."""
    out, back = folder / f"out{suffix}", folder / f"back{suffix}"
    client.export_bundle(out, libraries=["main", "heroes"])
    second.import_bundle(out)
    second.export_bundle(back, libraries=["main", "heroes"])
    assert back.read_bytes() == out.read_bytes()
    assert everything(second) == everything(client)


@FORMS
def test_a_long_channel_comes_back_equal(client, heroes, second, tmp_path, suffix):
    frames = np.arange(-100, 80_000)
    values = np.random.default_rng(1).normal(size=len(frames)).astype(np.float32)
    commit(heroes, "set_keys", "walk", HIPS_Z, frames, values, interpolations="linear")
    commit(heroes, "publish", "walk")
    send(client, second, tmp_path, suffix)
    keys = second.get_keys("walk", HIPS_Z, range=(70_000, 70_009))
    assert keys.values.ravel().tolist() == values[70_100:70_110].tolist()
    assert not second.has_changed_since_publish("walk")


@FORMS
def test_rarer_parts_come_back_equal(client, heroes, second, tmp_path, suffix):
    shot = create_shot(client, "walk")
    (keyed,) = heroes.list_strips("run")
    with heroes.edit() as edit:
        edit.create_layer("run", "Again")
        edit.create_strip("run", "Again", "echo", reference=keyed.id, offset=-3, influence=0.5)
        edit.update_info("walk", description="bell\x07 escape\x1b tab\t \\")
        edit.update_data_block("walk", properties={"depth": -3, "side": "left"})
        edit.create_named_range("walk", "step", (-2, 4))
        edit.set_keys(
            "walk", '["next"]', [0, 5], ["run", ""], kind="id_chooser", id_type="animation"
        )
    with client.edit() as edit:
        edit.update_strip(shot, "in", path_map={ARM: joint_path("hand", "rotation_euler")})
    send(client, second, tmp_path, suffix)
    assert list(second.list_named_ranges("walk")) == list(client.list_named_ranges("walk"))
    assert second.get_keys("walk", '["next"]').values.tolist() == [[id_of(client, "run")], [None]]


def test_a_mistake_in_the_json_is_named(client, heroes, second, tmp_path):
    file = tmp_path / "walk.json"
    client.export_bundle(file, "walk")
    good, key = file.read_text(), '{"frame": 10, "values": [10]'
    line = good[: good.index(key)].count("\n") + 1
    for old, new, reason in [
        (key, "<<<<<<< HEAD\n" + key, f"line {line}: a merge has left a conflict"),
        (key, key + ",,", f"line {line}: the JSON is not valid near"),
        (key, key + "\0", f"line {line}: the JSON has a zero byte"),
        (key, key + ', "frame": 11', f"line {line}: `frame` is given twice"),
        (key, key + ', "type": 99', "99"),
        (key, key + ', "name": "up"', "frame 10 has a name, and needs values"),
        (key, key + ', "cut": -1', "`cut` must be of the type uint32"),
        (key, '{"frame": 10, "values": [1, 2]', "frame 10 has 2 values and needs 1"),
        (key, '{"frame": 10, "values": 10', "`values` must be an array of the type float"),
        (key, '{"frame": "10", "values": [10]', "`frame` must be of the type double"),
        (key, '{"frame": 10, "values": [1e39]', "a number is too large"),
        (key, '{"frame": -1, "values": [10]', "time order"),
        (key, '{"values": [10]', "a key has no frame"),
        (id_of(client, "walk"), "walk", "is no id"),
        (good, "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (good, '{"asset": {"a": [null, true, -1, 0.5, ""]}}', "JSON, but no bundle"),
    ]:
        file.write_text(good.replace(old, new))
        with pytest.raises(pegbar.InvalidFileError, match=reason):
            second.import_bundle(file)
    assert second.revision() == 0


def test_an_edited_version_gets_a_new_state(client, heroes, second, tmp_path):
    file = tmp_path / "shot.json"
    commit(heroes, "publish", "walk")
    create_shot(client, pegbar.Reference("walk", version=1))
    client.export_bundle(file, "shot")
    file.write_text(file.read_text().replace('"values": [10]', '"values": [60]'))
    assert any("has a new name" in each for each in second.import_bundle(file).warnings)
    assert speed_of(second) == 6
