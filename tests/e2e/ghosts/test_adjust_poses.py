"""One change to the same joints on several frames."""

import random

import numpy as np
import pytest

import pegbar
from ghosts.arm import ELBOW, MOOD, ROOT_X, create_arm
from layers.history import check_history
from layers.scenes import X, create_ramp
from layers.sources import create_shot, yaw
from pegbar import Joint, TransformChange, joint_path


def adjust(client, *arguments, animation="shot", **options):
    with client.edit() as edit:
        edit.adjust_poses(animation, *arguments, **options)
    return edit.result


def turn_about(axis, angle):
    """As (w, x, y, z), and as a matrix."""
    axis = np.array(axis) / np.linalg.norm(axis)
    cross = np.cross(np.eye(3), axis)
    matrix = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    return (np.cos(angle / 2), *np.sin(angle / 2) * axis), matrix


def check_change(client, animation, subject, joint, frames, *, in_world, size=1, **options):
    """Moves and turns a joint by weights, and compares its world matrices before and after."""
    weights, move, axis, angle = [0, 0.4, 1], size * np.array([0.3, -0.2, 0.5]), (1, 2, 3), 0.7
    target = joint or client.evaluate(subject, 0).targets[0]
    before = client.evaluate(subject, frames)[target]
    local = client.evaluate(subject, frames, format="local_transforms")[target]
    change = TransformChange(joint, move, turn_about(axis, angle)[0], in_world=in_world)
    adjust(client, frames, change, weights=weights, animation=animation, **options)
    after = client.evaluate(subject, frames)[target]
    for old, new, weight in zip(before, after, weights):
        _, turn = turn_about(axis, weight * angle)
        wanted = turn @ old[:, :3] if in_world else old[:, :3] @ turn
        assert np.allclose(new[:, :3], wanted, atol=1e-3 * abs(wanted).max())
        assert not in_world or np.allclose(new[:, 3] - old[:, 3], weight * move, atol=1e-3 * size)
    moved = client.evaluate(subject, frames, format="local_transforms")[target] - local
    assert in_world or np.allclose(moved[:, :3], np.outer(weights, move), atol=1e-3 * size)


def test_it_is_one_revision_and_one_step_of_undo(server, client):
    create_ramp(client)
    lift = TransformChange(move=(0, 1, 0), scale=(2, 2, 2))
    check_history(server, client, lambda edit: edit.adjust_poses("clip", [5, 10, 15], lift))
    assert client.revision() == 4  # The edit, its undo and its redo.


def test_each_frame_starts_from_what_showed_before_any_was_keyed(client):
    create_arm(client)
    with client.edit() as edit:
        edit.create_layer("shot", "Fix", mix_mode="combine", influence=0.5)
    change = TransformChange("root", move=(2, 0, 0), scale=(4, 1, 1))
    result = adjust(client, [25, 5, 15], change, weights=[0, 0.5, 1], layer="Fix", type="breakdown")
    shown = client.evaluate("shot", [5, 15, 25, 40], format="local_transforms")["root"]
    assert np.allclose(shown[:, [0, 7]], [[6, 2], [17, 4], [25, 1], [40, 1]], atol=1e-4)
    keys = client.get_keys("shot", joint_path("root", "location"), layer="Fix")
    assert np.allclose(keys.values[:, 0], [2, 4, 0], atol=1e-3)
    assert (set(keys.types), result.results[0].key_count) == ({"breakdown"}, 6)


def test_offsets_and_values(client):
    create_arm(client)
    frames, count = [4, 8, 12], '["count"]'
    with client.edit() as edit:
        edit.set_keys("shot", count, 0, 1, kind="int")
    offsets, values = {ROOT_X: 10, count: 3}, {ELBOW: (0, 0, 1), MOOD: "sad"}
    adjust(client, frames, weights=[0.4, 0.6, 1], offsets=offsets, values=values)
    shown = client.evaluate("shot", frames, format="property_values")
    assert np.allclose(shown[joint_path("root", "location")][:, 0], [8, 14, 22])
    assert np.allclose(shown[ELBOW][:, 2], [0.4, 0.6, 1])
    assert (shown[count][:, 0].tolist(), shown.names(MOOD)) == ([2, 3, 4], ["calm", "sad", "sad"])


def test_changes_in_random_spaces_and_rotation_modes(client):
    for seed in range(24):
        rng = random.Random(seed)

        def turn(rng=rng):
            return turn_about([rng.uniform(-1, 1) for _ in range(3)], rng.uniform(0, 3))

        name, mode = f"{seed}", rng.choice(["quaternion", "xyz", "zxy", "axis_angle"])
        offset = np.hstack([turn()[1], [[1], [2], [3]]]).ravel()
        joints = [
            Joint("a", None, (1, 0, 0), turn()[0], (rng.choice([2, -2]), 2, 2), offset=offset),
            Joint("b", 0, (0, 1, 0), turn()[0], rotation_mode=mode, offset=offset),
        ]
        stand = {"location": (1, 2, 3), "rotation_euler": (0.3, 1, 2), "scale": (3, 3, 3)}
        with client.edit() as edit:
            skeleton = edit.create_skeleton(f"bones {name}", joints)
            create_shot(edit, name, skeleton)
            path = joint_path("a", "rotation_quaternion")
            edit.set_keys(name, path, [0, 10], [turn()[0], turn()[0]])
            edit.create_layer(name, "Fix", mix_mode=rng.choice(["combine", "replace"]))
            parent = edit.create_object(f"stand {name}", properties=stand)
            hero = edit.create_object(f"o{name}", skeleton=skeleton, animation=name, parent=parent)
        options = {"in_world": seed % 3 > 0, "layer": "Fix", "player": hero}
        check_change(client, name, hero, rng.choice("ab"), [2, 5, 9], **options)


def test_an_object_moves_in_the_world_with_or_without_a_skeleton(client):
    create_arm(client)
    with client.edit() as edit:
        create_shot(edit, "slide")
        edit.set_keys("slide", X, [0, 10], [0, 10])
        turned = {"rotation_quaternion": yaw(70), "scale": (2, 2, 2)}
        edit.create_object("stand", rotation_mode="quaternion", properties=turned)
        edit.create_object("box", animation="slide", parent="stand")
        edit.create_object("hero", skeleton="arm", animation="shot", parent="stand")
    check_change(client, "slide", "box", "", [2, 5, 9], in_world=True, player="box")
    before = client.evaluate("hero", [3, 7], format="world_positions").values
    adjust(client, [3, 7], TransformChange(move=(1, 2, 3), in_world=True), player="hero")
    after = client.evaluate("hero", [3, 7], format="world_positions").values
    assert np.allclose(after - before, (1, 2, 3), atol=1e-4)


def test_many_frames_over_several_strips(client):
    create_arm(client)
    with client.edit() as edit:
        edit.create_layer("shot", "Fix", mix_mode="combine")
        edit.create_strip("shot", "Fix", "early", start=0, end=19.9)
        edit.create_strip("shot", "Fix", "late", start=20, end=40, offset=20, speed=2)
    frames = np.linspace(0, 40, 161)
    weights = np.sin(frames) ** 2
    changes = [TransformChange("root", move=(0, 0, 2)), TransformChange("elbow", turn=yaw(40))]
    adjust(client, frames, changes, weights=weights, layer="Fix")
    shown = client.evaluate("shot", frames, format="property_values")
    assert np.allclose(shown[joint_path("root", "location")][:, 2], 2 * weights, atol=1e-4)
    assert np.allclose(shown[ELBOW][:, 1], np.radians(40) * weights, atol=1e-4)


@pytest.mark.parametrize("prefix", ["", "rig:"])
def test_a_player_may_have_other_names_for_the_joints(client, prefix):
    create_arm(client)
    with client.edit() as edit:
        joints = [Joint("rig:root"), Joint("rig:elbow", 0, (0, 1, 0), rotation_mode="xyz")]
        edit.create_object("hero", skeleton=edit.create_skeleton("rig", joints), animation="shot")
    change = TransformChange(f"{prefix}elbow", move=(0, 0, 1))
    offsets = {joint_path(f"{prefix}root", "location[0]"): 1}
    adjust(client, [5, 15, 25], change, offsets=offsets, player="hero")
    shown = client.evaluate("hero", [5, 15, 25], format="world_positions")
    assert np.allclose(shown["rig:elbow"], [(6, 1, 1), (16, 1, 1), (26, 1, 1)], atol=1e-4)
    assert not any("rig" in channel.path for channel in client.list_channels("shot"))


@pytest.mark.parametrize(
    ("file", "joint", "size"),
    [("bvh/cmu_02_04_jump.bvh", "LeftArm", 5), ("gltf/Fox.glb", "b_Tail01_012", 5)],
)
def test_a_fix_on_a_combine_layer_over_real_motion(client, shared, file, joint, size):
    clip = client.import_files([shared / "files" / file]).animations[0].id
    with client.edit() as edit:
        edit.create_layer(clip, "Fix", mix_mode="combine")
    before = client.evaluate(clip, pegbar.Range(0, 10)).values
    check_change(client, clip, clip, joint, [10, 20, 30], in_world=True, size=size, layer="Fix")
    assert np.allclose(client.evaluate(clip, pegbar.Range(0, 10)).values, before, atol=1e-3 * size)


def test_what_cannot_be_done_is_refused_by_name_and_changes_nothing(client):
    create_arm(client)
    with client.edit() as edit:
        edit.create_layer("shot", "Off", mute=True)
        edit.create_layer("shot", "Loop")
        edit.create_strip("shot", "Loop", "s", start=100, source_range=(0, 10), repeat=2)
        edit.create_layer("shot", "Cover")
        edit.create_strip("shot", "Cover", "cover", start=50, end=60)
        edit.set_keys("shot", ROOT_X, 50, 0, strip="cover")
        edit.set_keys("shot", joint_path("elbow", "scale"), 0, [(0, 0, 0)], layer="Base")
    head, nan = client.revision(), float("nan")
    step = TransformChange("root", move=(1, 0, 0))
    quaternion = joint_path("root", "rotation_quaternion")
    for frames, options, words in [
        ([], {"transforms": step}, "no frames"),
        ([1, 1], {"transforms": step}, "frame 1 is given twice"),
        ([nan], {"transforms": step}, "a frame"),
        (range(1025), {"transforms": step}, "1025 frames .* limit is 1024"),
        ([1], {}, "nothing to adjust"),
        ([1, 2], {"transforms": step, "weights": [1]}, "weights"),
        ([1], {"transforms": step, "weights": [2]}, "weight"),
        ([1], {"transforms": [step, step]}, "root.* given twice"),
        ([1], {"transforms": TransformChange("root")}, 'joint "root" has no move'),
        ([1], {"transforms": TransformChange("tail", (1, 0, 0))}, 'no joint called "tail"'),
        ([1], {"transforms": TransformChange("root", (1, 0))}, 'the move of joint "root"'),
        ([1], {"transforms": TransformChange(turn=(0, 0, 0, 0))}, "all zeros"),
        ([1], {"transforms": TransformChange(scale=(1, 0, 1))}, "above 0"),
        ([1], {"transforms": TransformChange("hand", (1, 0, 0), in_world=True)}, "to nothing"),
        ([1], {"offsets": {MOOD: 1}}, "nothing can be added"),
        ([1], {"offsets": {quaternion: (1, 0, 0, 0)}}, "turn its joint"),
        ([1], {"offsets": {"location": (1, nan, 0)}}, "NaN"),
        ([1], {"offsets": {pegbar.LAYER_INFLUENCE: 1}}, "is a setting"),
        ([1], {"values": {quaternion: (0, 0, 0, 0)}, "weights": [0.5]}, "all zeros"),
        ([1], {"transforms": step, "layer": "Off"}, "muted"),
        ([1, 2, 55], {"transforms": step}, "at frame 55"),
        ([102, 112], {"transforms": step, "layer": "Loop"}, "same keys at frames 102 and 112"),
    ]:
        with pytest.raises(pegbar.PegbarError, match=words):
            adjust(client, list(frames), **{"layer": "Base", **options})
    assert client.revision() == head
