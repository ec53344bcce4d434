"""Which joints are which parts of a body, and how two skeletons pair."""

import json

import pytest

import pegbar
from pegbar.demo import create_demo
from tools.figures import SCHEMES, create_figure, names_of, parts_of

PARTS = ("hips", "chest", "head")
PARTS += tuple(
    f"left_{p}"
    for p in ["shoulder", "upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe"]
)
REAL = {
    "bvh/assimp_boxing_toes.bvh": "Hips Chest Head LeftCollar LeftShoulder LeftElbow LeftWrist "
    "LeftHip LeftKnee LeftAnkle LeftToes",
    "bvh/biovision_example.bvh": "Hips Chest Head LeftCollar LeftUpArm LeftLowArm LeftHand "
    "LeftUpLeg LeftLowLeg LeftFoot -",
    "bvh/cmu_02_03_run.bvh": "Hips Spine1 Head LeftShoulder LeftArm LeftForeArm LeftHand "
    "LeftUpLeg LeftLeg LeftFoot LeftToeBase",
    "bvh/cmu_daz_pirouette.bvh": "hip chest head lCollar lShldr lForeArm lHand "
    "lThigh lShin lFoot -",
    "bvh/makehuman_tpose.bvh": "root spine01 head clavicle.L upperarm01.L lowerarm01.L wrist.L "
    "upperleg01.L lowerleg01.L foot.L toe4-1.L",
    "bvh/rokoko_jesse_dance.bvh": "Hips Spine2 Head LeftShoulder LeftArm LeftForeArm LeftHand "
    "LeftUpLeg LeftLeg LeftFoot LeftToeBase",
    "fbx/maya_kenney_character_7700_binary.fbx": "Hips UpperChest Head LeftShoulder LeftArm "
    "LeftForeArm LeftHand LeftUpLeg LeftLeg LeftFoot LeftToes",
    "fbx/pab_walk.fbx": "Hips Spine3 Head LeftShoulder LeftArm LeftForeArm Lefthand "
    "LeftUpLeg LeftLeg LeftFoot LeftFootThumb1",
    "gltf/Fox.glb": "b_Hip_01 b_Spine02_03 b_Head_05 - b_LeftUpperArm_09 b_LeftForeArm_010 "
    "b_LeftHand_011 b_LeftLeg01_015 b_LeftLeg02_016 b_LeftFoot01_017 b_LeftFoot02_018",
}


def test_the_parts_of_real_skeletons(client, shared):
    for file, names in REAL.items():
        found = parts_of(client, client.import_files(shared / "files" / file).skeletons[0].id)
        assert [found.get(part, "-") for part in PARTS] == names.split(), file
        assert {p.replace("left", "right") for p in found if "left" in p} <= found.keys(), file


def test_the_parts_of_each_naming_scheme(client):
    for scheme in SCHEMES:
        create_figure(client, scheme)
        found = {pair.source: pair.body_part for pair in client.map_joints(scheme).pairs}
        expected = {
            joint: part.replace("middle", "spine") for part, joint in names_of(scheme).items()
        }
        assert {joint: part for joint, part in found.items() if part} == expected, scheme


def test_a_map_pairs_parts_and_says_what_is_left_out(client):
    create_demo(client)
    create_figure(client, "unreal")
    found = client.map_joints("walk", "unreal")
    pairs = {pair.source: pair.target for pair in found.pairs}
    assert (pairs["hips"], pairs["chest"], pairs["shin.R"]) == ("pelvis", "spine_03", "calf_r")
    assert found.unmapped_sources == ()
    assert {"spine_01", "thumb_01_l", "calf_twist_01_r"} <= set(found.unmapped_targets)

    given = {"toe.L": None, "hand.L": "ik_foot_l"}
    found = client.map_joints("walk", "unreal", pairs=given)
    assert found.unmapped_sources == ("toe.L",)
    assert pegbar.JointPair("hand.L", "ik_foot_l") in found.pairs
    assert len(client.map_joints("walk", "unreal", pairs=given, only_pairs=True).pairs) == 1
    with pytest.raises(pegbar.InvalidValueError, match='"pelvis" is in two pairs'):
        client.map_joints("walk", "unreal", pairs={"hips": "pelvis", "spine": "pelvis"})
    with pytest.raises(pegbar.NotFoundError, match='no joint called "tail"'):
        client.map_joints("walk", "unreal", pairs={"tail": "pelvis"})
    with pytest.raises(pegbar.InvalidValueError, match="has no skeleton"):
        client.map_joints("ball")


def test_a_few_stored_parts_tell_the_rest_by_how_joints_hang(client):
    numbers = {}
    create_figure(
        client, "mixamo", rename=lambda name: numbers.setdefault(name, f"j{len(numbers)}")
    )
    assert parts_of(client, "mixamo") == {}
    wanted = {part: numbers[joint] for part, joint in names_of("mixamo").items()}
    ends = ("head", "left_hand", "right_hand", "left_foot", "right_foot")
    with client.edit() as edit:
        edit.update_skeleton("mixamo", body_parts={part: wanted[part] for part in ends})
    found = parts_of(client, "mixamo")
    for part in (*ends, "hips", "chest", "neck", "left_upper_arm", "right_shin", "left_toe"):
        assert found[part] == wanted[part]


def test_stored_parts_are_checked_compared_and_undone(client):
    create_demo(client)
    before = client.revision()

    def store(**settings):
        with client.edit() as edit:
            edit.update_skeleton("humanoid", **settings)

    store(body_parts={"left_foot": "toe.L", "head": ""})
    assert client.get_data_block("humanoid").body_parts == {"head": "", "left_foot": "toe.L"}
    found = parts_of(client, "humanoid")
    assert (found["left_foot"], "head" in found, "left_toe" in found) == ("toe.L", False, False)
    for settings, message in [
        ({"body_parts": {"left_paw": "foot.L"}}, '"left_paw" is no body part'),
        ({"body_parts": {"hips": "pelvis"}}, 'no joint called "pelvis"'),
        ({"body_parts": {"hips": "hips", "head": "hips"}}, "both head and hips"),
        ({"joints": [pegbar.Joint("hips")]}, 'no joint called "toe.L"'),
    ]:
        with pytest.raises(pegbar.PegbarError, match=message):
            store(**settings)
    assert client.revision() == before + 1
    client.undo()
    assert client.get_data_block("humanoid").body_parts == {}


def test_the_commands(client, quick_cli, cli, tmp_path):
    create_demo(client)
    create_figure(client, "unreal")
    before = client.revision()
    quick_cli("set unreal --unit cm --up-axis Z --body-part left_toe '' --body-part head neck_01")
    assert "body_parts.head" in quick_cli(f"diff unreal --revision {before}").out
    quick_cli("set unreal --no-body-part head")
    block = client.get_data_block("unreal")
    assert (block.meters_per_unit, block.up_axis, block.body_parts) == (0.01, "z", {"left_toe": ""})
    assert "left_toe" in quick_cli("show unreal").out
    assert "left_forearm" in quick_cli("tool map-joints humanoid").out

    file = tmp_path / "map.json"
    first = quick_cli(f"tool map-joints walk unreal --pair toe.R '' --save-map {file} --json").out
    saved = json.loads(file.read_text())["pairs"]
    assert (saved["hips"], saved["toe.L"], saved["toe.R"]) == ("pelvis", None, None)
    assert quick_cli(f"tool map-joints walk unreal --map {file} --only-pairs --json").out == first
    for text, message in [("{", "is not JSON"), ('{"hips": "pelvis"}', "is not a joint map")]:
        file.write_text(text)
        assert message in cli.fails("tool", "map-joints", "walk", "unreal", "--map", file)
