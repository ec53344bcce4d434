"""How far a diff says that things move, against plain evaluations; and its limits."""

import math

import numpy as np
import pytest

import pegbar
from ghosts.arm import ELBOW, MOOD, ROOT_X, bend, create_arm, create_scene, move_root
from ghosts.reviewing import gaps, near, runs
from layers.scenes import X, create_source
from pegbar import DiffSide, Reference, joint_path
from pegbar.demo import create_demo
from pegbar.review import Peak
from sharing.api import Api, refused


def check_targets(diff, before, after, distance, degrees):
    """`before` and `after` are the world matrices on the frames that were compared."""
    frames, found = after.frames.tolist(), {each.target: each for each in diff.targets}
    anywhere = np.zeros(len(frames), bool)
    for target in after.targets:
        far, turned = gaps(before[target], after[target])
        differs = (far > distance) | (turned > degrees)
        anywhere |= differs
        assert (target in found) == differs.any(), target
        if target not in found:
            continue
        assert found[target].frames == runs(frames, differs), target
        for peak, values, least in (
            (found[target].distance, far, distance),
            (found[target].degrees, turned, degrees),
        ):
            assert peak.value == near(values.max() if values.max() > least else 0), target
            assert not peak.value or values[frames.index(peak.frame)] == near(peak.value), target
    assert diff.motion.frames == runs(frames, anywhere)
    assert diff.motion.target_count == len(found)
    assert diff.motion.distance == found[diff.motion.farthest_target].distance
    assert diff.motion.distance.value == near(max(each.distance.value for each in found.values()))
    assert diff.motion.degrees == found[diff.motion.most_turned_target].degrees
    assert diff.motion.degrees.value == near(max(each.degrees.value for each in found.values()))


def test_random_tweaks_measure_as_plain_evaluations_do(client):
    create_demo(client)
    joints = [joint.name for joint in client.list_joints("humanoid")]
    for seed in range(8):
        dice = np.random.default_rng(seed)
        draft = client.edit()
        draft.create_layer("walk", "Tweak", mix_mode="combine")
        turned = dice.choice(joints, 3, replace=False).tolist()
        for joint in turned:
            frames = np.sort(dice.choice(33, 6, replace=False))
            angles = dice.uniform(-1, 1, (6, 3)) * [[0], [1], [0], [0], [1], [0]]
            draft.set_keys(
                "walk", joint_path(joint, "rotation_euler"), frames, angles, layer="Tweak"
            )
        step = dice.choice([0.5, 1])
        diff = client.diff(
            "walk",
            DiffSide("walk", draft=draft),
            step=step,
            distance_tolerance=0.003,
            degrees_tolerance=0.3,
        )
        assert (diff.motion.range, diff.motion.step, diff.motion.meters_per_unit) == (
            (0, 32),
            step,
            1,
        )
        sides = (
            reader.evaluate("walk", pegbar.Range(0, 32, step))
            for reader in (client, client.at(draft=draft))
        )
        check_targets(diff, *sides, 0.003, 0.3)
        assert {each.target for each in diff.targets if each.changed_itself} == set(turned)


def test_two_captures_measure_as_plain_evaluations_do(client, shared):
    files = [shared / "files" / "bvh" / f"cmu_02_0{name}.bvh" for name in ("1_walk", "3_run")]
    walk, run = (each.id for each in client.import_files(files).animations)
    diff = client.diff(walk, run, distance_tolerance=2, degrees_tolerance=45)
    assert (diff.motion.range, diff.motion.meters_per_unit) == ((0, 343), 0)
    check_targets(
        diff, *(client.evaluate(each, pegbar.Range(0, 343)) for each in (walk, run)), 2, 45
    )


def test_a_turned_joint_carries_its_children(client):
    create_arm(client)
    bend(client).commit()
    diff = client.diff(DiffSide(mute="Bend"), "shot")
    assert diff.parts == ()
    elbow, hand = diff.targets
    assert (elbow.target, elbow.frames, elbow.changed_itself) == ("elbow", ((11, 29),), True)
    assert (elbow.distance.value, elbow.degrees.value, elbow.degrees.frame) == near((0, 90, 20))
    assert (hand.target, hand.changed_itself) == ("hand", False)
    assert (diff.motion.farthest_target, diff.motion.most_turned_target) == ("hand", "elbow")
    assert (hand.distance.value, hand.distance.frame) == near((math.sqrt(2), 20))

    narrow = client.diff(DiffSide(mute="Bend"), "shot", subtrees="hand", range=(0, 15))
    assert [(each.target, each.frames) for each in narrow.targets] == [("hand", ((11, 15),))]
    assert narrow.properties == ()
    assert client.diff(DiffSide(mute="Bend"), "shot", without_motion=True).motion is None


def test_a_change_of_scale_is_a_difference(client):
    create_arm(client)
    draft = client.edit()
    draft.set_keys(
        "shot", joint_path("hand", "scale"), [0, 10, 20], [(1, 1, 1), (1, 4, 1), (1, 1, 1)]
    )
    (hand,) = client.diff("shot", DiffSide("shot", draft=draft), without_parts=True).targets
    assert (hand.scale, hand.degrees.value, hand.changed_itself) == (Peak(0.75, 10), 0, True)


def test_rates_and_units_are_those_of_the_later_side(client):
    with client.edit() as edit:
        for name, rate, unit, length in (("metres", 24, 1, 2), ("centimetres", 60, 0.01, 200)):
            skeleton = edit.create_skeleton(
                f"in {name}", [pegbar.Joint("root")], meters_per_unit=unit
            )
            create_source(edit, name, {ROOT_X: {0: 0, rate: length}}, skeleton, rate=rate)
    same = client.diff("metres", "centimetres")
    assert (same.targets, same.motion.range) == ((), (0, 60))
    assert "frame rates differ" in same.warnings[0]
    with client.edit() as edit:
        edit.set_keys("metres", ROOT_X, 48, 2.5)
    for before, after, frames, distance, unit in (
        ("metres", "centimetres", (61, 120), 50, 0.01),
        ("centimetres", "metres", (25, 48), 0.5, 1),
    ):
        motion = client.diff(before, after).motion
        assert motion.frames == (frames,)
        assert (motion.distance.value, motion.meters_per_unit) == near((distance, unit))


def test_the_usual_range_has_whole_frames_and_a_long_one_is_thinned(client):
    with client.edit() as edit:
        create_source(edit, "a", {X: {0.5: 0, 9.25: 1}})
        create_source(edit, "b", {X: {0.5: 0, 9.25: 2}})
        create_source(edit, "long", {X: {0: 0, 300_000: 2}})
    motion = client.diff("a", "b").motion
    assert (motion.range, motion.frames) == ((0, 10), ((1, 10),))
    diff = client.diff("a", "long")
    assert diff.motion.step == 3
    assert "3 apart" in diff.warnings[0]


def test_the_last_run_takes_in_all_later_ones(client):
    with client.edit() as edit:
        create_source(edit, "still", {X: {0: 0}})
        create_source(edit, "shaky", {X: {frame: frame % 2 for frame in range(201)}})
    frames = client.diff("still", "shaky").targets[0].frames
    assert frames == (*((odd, odd) for odd in range(1, 127, 2)), (127, 199))


def test_other_properties_give_their_values(client):
    create_arm(client)
    control = joint_path("ik target", "location")
    with client.edit() as edit:
        edit.set_keys("shot", '["grip"]', [0, 40], [0, 1], interpolations="linear")
        edit.set_keys("shot", '["old"]', 0, 1)
        edit.set_keys("shot", control, 0, (1, 2, 3))
    draft = client.edit()
    draft.set_keys("shot", '["grip"]', 40, 3)
    draft.move_keys("shot", MOOD, range=(20, 20), offset=5)
    draft.delete_keys("shot", '["old"]')
    draft.set_keys("shot", '["new"]', 0, 1)
    draft.set_keys("shot", control, 0, (1, 2, 7))
    diff = client.diff("shot", DiffSide("shot", draft=draft))
    assert (diff.targets, diff.motion.property_count) == ((), 5)
    assert [(p.path, p.kind, p.frames, p.change, p.before, p.after) for p in diff.properties] == [
        ('["grip"]', "updated", ((1, 40),), Peak(2, 40), (1,), (3,)),
        (MOOD, "updated", ((20, 24),), Peak(1, 20), "glad", "calm"),
        ('["new"]', "created", (), Peak(0, 0), None, None),
        (control, "updated", ((0, 40),), Peak(4, 0), (1, 2, 3), (1, 2, 7)),
        ('["old"]', "deleted", (), Peak(0, 0), None, None),
    ]


def test_a_scene_is_compared_over_its_range_and_an_object_stays_itself_when_renamed(client):
    create_arm(client)
    create_scene(client)
    first = client.revision()
    with move_root(client, 40, 50) as edit:
        edit.update_scene("one", range=(0, 35))
        edit.update_data_block("hero", name="lead")
        edit.update_object("prop", parent="lead", parent_joint="hand")
    diff = client.diff(Reference("", revision=first), "one", range=(0, 35))
    assert [(t.target, t.kind, t.frames) for t in diff.targets] == [
        *((f"lead:{joint}", "updated", ((31, 35),)) for joint in ("root", "elbow", "hand")),
        ("prop", "updated", ((0, 35),)),
    ]
    assert client.diff("one", "one").motion.range == (0, 35)
    beneath = client.diff(Reference("", revision=first), "one", subtrees="lead:hand").targets
    assert [each.target for each in beneath] == ["lead:hand", "prop"]


def test_a_large_diff_comes_in_pages_at_one_revision(server, client):
    paths = [f'["{number:04} {"x" * 600}"]' for number in range(2500)]
    with client.edit() as edit:
        create_source(edit, "wide", {path: {0: 0} for path in paths})
    with client.edit() as edit:
        edit.move_keys("wide", offset=1)
        edit.set_keys("wide", paths[-1], 1, 5)
    api = Api(server.address)
    request = "before { source { revision: 1 } } after { source { data_block: 'wide' } }"
    first = api("Diff", request)
    assert first.next_page_token
    assert len(first.entries) == 1
    diff = client.diff(Reference("", revision=1), "wide")
    assert [part.name for part in diff.parts] == paths
    with client.edit() as edit:
        edit.delete_data_block("wide")
    second = api("Diff", f"{request} page_token: '{first.next_page_token}'")
    assert [part.name for part in (*first.parts, *second.parts)] == paths
    assert ([each.path for each in second.properties], len(second.entries)) == (paths[-1:], 0)


def test_bad_input_is_refused_by_name(server, client):
    create_arm(client)
    bend(client).commit()
    broken = client.edit()
    broken.set_keys("shot", ELBOW, 0, (0, 0, 0), layer="Bnd")
    old = Reference("", revision=1)
    for error, words, before, after, options in [
        (pegbar.NotFoundError, "shoot", "shoot", "shot", {}),
        (pegbar.NotFoundError, "no published version", Reference("", version=1), "shot", {}),
        (
            pegbar.NotFoundError,
            "does not exist at revision 0",
            Reference("", revision=0),
            "shot",
            {},
        ),
        (pegbar.RevisionUnavailableError, "99", Reference("", revision=99), "shot", {}),
        (pegbar.NotFoundError, "Bnd", "shot", DiffSide("shot", draft=broken), {}),
        (pegbar.NotFoundError, "Bend", DiffSide(old, solo="Bend"), "shot", {}),
        (pegbar.NotFoundError, "Leg", old, DiffSide("shot", slot="Leg"), {}),
        (pegbar.NotFoundError, "tail", old, "shot", {"subtrees": "tail"}),
        (pegbar.InvalidValueError, "step", old, "shot", {"step": -1}),
        (
            pegbar.InvalidValueError,
            "tolerance of distance",
            old,
            "shot",
            {"distance_tolerance": math.nan},
        ),
        (pegbar.InvalidValueError, "tolerance in degrees", old, "shot", {"degrees_tolerance": -1}),
        (pegbar.InvalidValueError, "range", old, "shot", {"range": (9, 1)}),
        (pegbar.LimitExceededError, "samples", old, "shot", {"step": 1e-5}),
    ]:
        with pytest.raises(error, match=words):
            client.diff(before, after, **options)
    with pytest.raises(pegbar.InvalidValueError, match="in its own fields"):
        client.at(draft=move_root(client, 0, 1)).diff(old, "shot")
    with refused("INVALID_VALUE", "no data-block is named"):
        Api(server.address)("Diff", "before { source { data_block: 'shot' } }")
    with refused("INVALID_VALUE", "token"):
        Api(server.address)("Diff", "after { source { data_block: 'shot' } } page_token: 'x'")
