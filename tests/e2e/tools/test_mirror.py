"""Swapping left and right."""

import numpy as np
import pytest

import pegbar
from motions import frames_of, import_capture, matrices, run
from pegbar.demo import create_demo
from tools.figures import Z_UP, create_clip, create_figure, places_of


def miss(client, original, image, result, frames, flip=(-1, 1, 1)):
    """How far any joint is from the mirror image of its pair."""
    before, after = places_of(client, original, frames), places_of(client, image, frames)
    other = {pair.source: pair.target for pair in result.joint_map.pairs}
    other |= {target: source for source, target in other.items()}
    return max(abs(after[j] - before[other.get(j, j)] * flip).max() for j in before)


def events(client, animation):
    return [(each.name, each.payload) for each in client.list_events(animation)]


@pytest.mark.parametrize(
    ("scheme", "turn", "flip"),
    [
        ("mixamo", np.eye(3), (-1, 1, 1)),
        ("rigify", Z_UP, (-1, 1, 1)),
        ("unreal", np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0.0]]), (1, -1, 1)),
    ],
)
def test_the_axes_of_joints_may_lie_any_way(client, scheme, turn, flip):
    create_figure(client, scheme, turn=turn)
    random = np.random.default_rng(1)
    keys = {}
    for joint in client.list_joints(scheme):
        keys[joint.name, "rotation_quaternion"] = ([0, 4], random.normal(size=(2, 4)))
        keys[joint.name, "location"] = ([0, 4], random.normal(size=(2, 3)) / 10)
        keys[joint.name, "scale"] = ([0, 4], np.repeat(random.uniform(0.9, 1.1, (2, 1)), 3, 1))
    create_clip(client, "flail", scheme, keys)
    result, warnings = run(client, "mirror", "flail", to_animation="image")
    assert not warnings
    assert miss(client, "flail", "image", result, range(5), flip) < 1e-5
    run(client, "mirror", "image", overwrite=True)
    assert matrices(client, "image", range(5)) == pytest.approx(
        matrices(client, "flail", range(5)), abs=1e-5
    )


@pytest.mark.parametrize(
    ("file", "near"), [("cmu_02_01_walk.bvh", 1.0), ("rokoko_jesse_dance.bvh", 0.2)]
)
def test_a_capture_mirrored_twice_is_the_original(client, shared, file, near):
    import_capture(client, shared, file, "take")
    frames = frames_of(client, "take")
    result, warnings = run(client, "mirror", "take", to_animation="image")
    assert ["told from the motion" in each for each in warnings] == [True] * ("rokoko" in file)
    assert miss(client, "take", "image", result, frames) < near
    run(client, "mirror", "image")
    original = matrices(client, "take", frames)
    assert abs(matrices(client, "image", frames) - original).max() < 1e-5 * abs(original).max()


def test_a_skeleton_that_rests_in_mid_stride(client, shared):
    take = client.import_files(shared / "files/fbx/pab_walk.fbx").animations[0].id
    result, warnings = run(client, "mirror", take, to_animation="image")
    assert ["told from their bones" in each for each in warnings] == [True]
    before, after = places_of(client, take, range(57)), places_of(client, "image", range(57))
    for pair in result.joint_map.pairs:
        assert abs(after[pair.source] - before[pair.target] * (-1, 1, 1)).max() < 0.5, pair
    run(client, "mirror", "image")
    original = matrices(client, take, range(57))
    assert abs(matrices(client, "image", range(57)) - original).max() < 1e-5 * abs(original).max()


def test_events_and_properties_swap_sides(client):
    create_demo(client)
    with client.edit() as edit:
        edit.create_event("wave", "foot_down", 1, payload="foot.L")
        edit.create_event("wave", "stepLeft", 2, payload="RIGHT hand, leftover")
        for path, value in [('["blink_L"]', 1), ('["tint_r"]', 2), ('["tint_g"]', 3)]:
            edit.set_keys("wave", path, [0], [value])
        edit.set_keys("wave", 'pose.bones["hand.R"]["grip"]', [0], [4])
    before = events(client, "wave")
    swapped = [("foot_down", "foot.R"), ("stepRight", "LEFT hand, leftover")]
    run(client, "mirror", "wave", to_animation="image")
    assert (events(client, "wave"), events(client, "image")) == (before, swapped)

    run(client, "mirror", "wave")
    assert events(client, "wave") == swapped
    for animation in ("image", "wave"):
        values = client.evaluate(animation, [5], format="property_values")
        paths = ('["blink_R"]', '["tint_r"]', 'pose.bones["hand.L"]["grip"]')
        assert [values[path].item() for path in paths] == [1, 2, 4]
    assert values['["blink_L"]'] == 0
    client.undo()
    assert events(client, "wave") == before


def test_a_pose_of_one_arm_becomes_one_of_the_other(client):
    create_demo(client)
    with client.edit() as edit:
        edit.extract_clip("wave", "hello", pegbar.Selector(subtrees="upper_arm.R"), range=(30, 30))
    result, _ = run(client, "mirror", "hello", to_animation="image")
    assert client.get_data_block("image").info.kind == "pose"
    paths = [channel.path for channel in client.list_channels("image")]
    assert {path.split('"')[1] for path in paths} == {"upper_arm.L", "forearm.L", "hand.L"}
    assert miss(client, "hello", "image", result, [0]) < 1e-5


def test_an_additive_clip_and_an_object_without_a_skeleton(client):
    create_demo(client)
    create_figure(client, "unreal")
    keys = {("upperarm_l", "rotation_euler"): ([0, 4], [(0, 0, 0), (0.5, 0.2, 0.9)])}
    create_clip(client, "delta", "unreal", keys, additive=True)
    result, _ = run(client, "mirror", "delta", to_animation="other")
    with client.edit() as edit:
        for name in ("delta", "other"):
            shot = edit.create_animation(f"with {name}")
            edit.create_slot(shot, "Body", skeleton="unreal")
            edit.create_strip(shot, edit.create_layer(shot, "Top", mix_mode="combine"), source=name)
    assert np.ptp(places_of(client, "with other", [0, 4])["hand_r"], axis=0).max() > 0.05
    assert miss(client, "with delta", "with other", result, [4]) < 1e-5

    run(client, "mirror", "ball", to_animation="back")
    place = matrices(client, "ball", [40])[0, 0, :, 3]
    assert matrices(client, "back", [40])[0, 0, :, 3] == pytest.approx(place * (-1, 1, 1))


def test_pairs_are_checked_against_the_rest_pose(client, quick_cli):
    create_demo(client)
    joints = [pegbar.Joint("root")]
    for name, x in [("a", 1), ("b", -1), ("fin.L", 1), ("fin.R", -2), ("horn.L", 1)]:
        joints.append(pegbar.Joint(name, 0, (x, 0, 0)))
    with client.edit() as edit:
        edit.create_skeleton("fish", joints)
    create_clip(client, "swim", "fish", {("a", "location[1]"): ([0, 4], [0, 1])})
    printed = quick_cli("tool mirror swim --pair a b --axis x")
    assert 'not the mirror images of their pairs: "fin.L"' in printed.err
    assert "Left out of the source: horn.L." in printed.out
    places = places_of(client, "swim", [4])
    assert (places["a"].tolist(), places["b"].tolist()) == ([[1, 0, 0]], [[-1, 1, 0]])
    with pytest.raises(pegbar.InvalidValueError, match="in two pairs"):
        run(client, "mirror", "swim", pairs={"a": "b", "fin.L": "b"})
