"""What rigs do to poses, and which rigs are refused."""

import numpy as np
import pytest

import pegbar
from motions import matrices, positions
from pegbar import rigs
from pegbar.rigs import Control, Target
from solvers.rigging import ARM, HAND, key, make_arm, near, place, reach


def angles(client):
    local = np.asarray(client.evaluate("shot", [0], format="local_transforms").values)[0]
    return np.degrees(2 * np.arctan(local[:2, 6] / local[:2, 3]))


def replace(client, nodes):
    with client.edit() as edit:
        edit.update_rig("rig", nodes=nodes)


def test_two_bones_bend_as_the_pole_says_and_report_what_is_left(client):
    make_arm(client, reach())
    near(angles(client), (0, 90), 1e-4)
    replace(client, reach(pole=(-5, 5, 0)))
    near(angles(client), (90, -90), 1e-4)
    limb = reach(target=(0, 5, 0))
    replace(client, [limb, rigs.write_property('["left"]', limb)])
    near(place(client), (0, 2, 0))
    near(client.evaluate("shot", [0], format="property_values")['["left"]'], [[3]])
    # A straight limb bends about its hinge, and then rolls to the pole.
    replace(client, reach(hinge=(0, 1, 0)))
    near(place(client, "lower"), (1, 0, 0))
    near(matrices(client, "shot", [0])[0, :2, :, 1], [(0, 0, 1)] * 2)


def test_every_way_of_looking_shows_the_rig(client, tmp_path):
    make_arm(client, reach())
    key(client, pegbar.joint_path("upper", "rotation_euler[2]"), [0, 10], [0.3, 0.6])
    key(client, HAND.path, [0, 10], [(1, 1, 0), (0, 1, 1)], interpolations="linear")
    frames = np.arange(11)
    path = np.linspace((1, 1, 0), (0, 1, 1), 11)
    near(positions(client, "shot", frames)[:, 2], path)
    near(positions(client, "shot", frames[::-1], targets=["hand"])[::-1, 0], path)
    values = client.evaluate("shot", [0], format="property_values")
    near(
        np.abs(values[pegbar.joint_path("lower", "rotation_quaternion")]),
        [[0.5**0.5, 0, 0, 0.5**0.5]],
    )
    with client.edit() as edit:
        edit.create_object("dancer")
    for subject in ("shot", "dancer"):
        cues = [pegbar.Cue("shot", 0)]
        played = client.evaluate_playback(
            cues, frames / 24, subject=subject, format="world_positions"
        )
        near(played["hand"], path)
    ghosts = client.ghosts("shot", 5, before=2, after=2, format="world_positions")
    near(np.asarray(ghosts.values)[:, 2], path[np.asarray(ghosts.frames, int)])
    for file in ("out.glb", "out.bvh"):
        client.export("shot", tmp_path / file)
        (made,) = client.import_files(tmp_path / file).animations
        rate = float(client.get_data_block(made.id).rate)
        near(positions(client, made.id, frames / 24 * rate, targets=["hand"])[:, 0], path, 1e-3)


def test_changed_keys_and_rigs_are_seen(client):
    make_arm(client, reach())
    for target in ((1, 0.5, 0), (0, 1, 1), (1, 0, 1)):
        key(client, HAND.path, [0], [target])
        near(place(client), target)
    before = client.revision()
    replace(client, reach(weight=0))
    near(place(client), (2, 0, 0))
    near(place(client.at(before)), (1, 0, 1))


def test_keys_choose_the_rig(client):
    make_arm(client, reach())
    with client.edit() as edit:
        edit.create_rig("other", reach(target=(0, 0, 1)))
        edit.set_keys("shot", "rig", [0, 10, 20], ["rig", "other", ""])
        edit.create_animation("outer")
        edit.link("shot", "outer")
    for subject in ("shot", "outer"):
        near(positions(client, subject, [5, 15, 20])[:, 2], [(1, 1, 0), (0, 0, 1), (2, 0, 0)])
    with client.edit() as edit:
        edit.update_rig("other", nodes=reach(target=(0, 0, -1)))
    near(place(client, subject="outer", frame=15), (0, 0, -1))


def test_layer_tools_work_beneath_the_rig(client):
    make_arm(client, reach())
    turn = pegbar.joint_path("lower", "rotation_euler")
    key(client, turn, [0, 10], [(0, 0, 0.2), (0, 0, 0.4)])
    with client.edit() as edit:
        edit.create_layer("shot", "Tweak", mix_mode="combine")
        edit.key_visible("shot", 0, {HAND.path: (1, 1.5, 0), turn: (0, 0, 0.3)}, layer="Tweak")
    near(place(client), (1, 1.5, 0))
    near(client.explain("shot", turn, 0).value, (0, 0, 0.3))
    with client.edit() as edit:
        edit.bake("shot", to_animation="flat")
        edit.merge_layers("shot", ["Base", "Tweak"])
        edit.update_slot("flat", "Arm", rig="")
    near(place(client), (1, 1.5, 0), 1e-3)
    near(place(client, subject="flat"), (1 + np.cos(0.3), np.sin(0.3), 0), 1e-3)


def test_chains_keep_limits_and_goals_are_met_together(client):
    joints = [pegbar.Joint("root")]
    for side, x in (("L", 1), ("R", -1)):
        joints += [
            pegbar.Joint(f"{side}{i}", len(joints) + i - 1 if i else 0, (x, 0, 0)) for i in range(4)
        ]
    flat = rigs.limit(["L0", "L1", "L2"], minimum=(0, 0, 0), maximum=(0, 0, 1.2))
    make_arm(client, rigs.chain_ik(["L0", "L3"], HAND, limits=[flat]), joints)
    key(client, HAND.path, [0, 1], [(2, 2, 0), (1, 9, 0)])
    # As near as it can be with its first joint at the limit.
    best = np.hypot(np.cos(1.2), 9 - np.sin(1.2)) - 2
    near(np.linalg.norm(place(client, "L3", frame=1) - (1, 9, 0)), best, 2e-3)
    near(place(client, "L3"), (2, 2, 0), 1e-3)
    local = np.asarray(client.evaluate("shot", [0, 1], format="local_transforms").values)[:, 1:4]
    near(local[..., 4:6], 0)
    assert (np.abs(2 * np.arctan(local[..., 6] / local[..., 3]) - 0.6) <= 0.6 + 1e-6).all()

    # Straight at the start, and with a target along itself.
    replace(client, rigs.chain_ik(["L0", "L3"], (3, 0, 0)))
    near(place(client, "L3"), (3, 0, 0))
    replace(client, rigs.chain_ik(["L0", "L3"], (1, 300, 0)))
    near(place(client, "L3"), (1, 3, 0), 1e-2)
    goals = [rigs.goal(["L3", "R3"], "together"), rigs.goal("L3", target=(0, 1, 1))]
    replace(client, rigs.solve(["L0", "R0"], goals))
    near([place(client, "L3"), place(client, "R3")], [(0, 1, 1)] * 2, 1e-4)


def test_a_solves_weight_fades_its_limits_on_any_joint(client):
    squeeze = rigs.limit("hand", "scale", minimum=(0, 0, 0), maximum=(0.5, 0.5, 0.5))
    make_arm(client, rigs.chain_ik(ARM[:2], (1, 0, 0), limits=[squeeze], weight=0.5))
    near(np.diag(matrices(client, "shot", [0])[0, 2]), [0.75] * 3)


def test_a_long_sum_is_a_rig_like_any_other(client):
    total = sum([Control("step", 0.001)] * 2000)
    make_arm(client, rigs.offset("hand", location=rigs.math("vector", 0, total, 0)))
    near(place(client), (2, 2, 0))


def test_rigs_reach_across_objects_and_slots(client):
    make_arm(client, reach(space=Target()))
    follow = rigs.copy("", Target("hand", "Arm"), "location")
    watch = rigs.aim(Target(object="eye"), Target(object="cup"))
    with client.edit() as edit:
        edit.create_rig("follow", follow)
        edit.create_rig("watch", watch)
        edit.create_slot("shot", "Cup", rig="follow")
        edit.create_object("hero", animation="shot", slot="Arm", properties={"location": (0, 0, 5)})
        edit.create_object("cup", animation="shot", slot="Cup")
        edit.create_object("eye")
        edit.create_collection("cast", ["eye", "cup", "hero"], rig="watch")
    near(place(client, "Cup", slot="Cup"), (1, 1, 0))
    near(place(client, "cup", "cast"), (1, 1, 5))
    near(matrices(client, "cast", [0], targets=["eye"])[0, 0, :, 2], np.array([1, 1, 5]) / 27**0.5)
    alone = client.evaluate("object/cup", [0], format="world_positions")
    near(alone.values, [[(0, 0, 0)]])
    assert 'no object or slot called "Arm"' in alone.layout.warnings[0]


def test_a_missing_target_warns_and_the_rest_runs(client):
    lost = rigs.read_transform("tail", name="lost")
    make_arm(client, [lost, rigs.aim("upper", lost), rigs.offset("upper", location=(0, 0, 1))])
    poses = client.evaluate("shot", [0], format="world_positions")
    near(poses["hand"], [(2, 0, 1)])
    assert list(poses.layout.warnings) == [
        'node "lost" of rig "rig" does nothing: "Arm" has no joint called "tail"'
    ]


def test_nothing_becomes_nan(client):
    huge = rigs.math("power", 1e30, 10) * (1e30, 1, 0)
    make_arm(client, [
        reach(target=(0, 0, 0), pole=(0, 0, 0), rotation=Control("turn", (1, 0, 0, 0))),
        rigs.aim("hand", Target("hand"), axis=(0, 0, 0), up=(0, 0, 0)),
        rigs.chain_ik(["upper", "hand"], huge),
        rigs.write_transform("lower", location=huge, scale=(1, 1, 1)),
        rigs.offset("upper", "world", rotation=rigs.math("turn", huge, 1), weight=2),
    ])  # fmt: skip
    key(client, "scale", [0, 1], [(1, 1, 1), (0, 0, 0)])
    key(client, '["turn"]', [0], [(0, 0, 0, 0)])
    local = np.asarray(client.evaluate("shot", [0, 1], format="local_transforms").values)
    near(np.linalg.norm(local[..., 3:7], axis=-1), 1)
    assert np.abs(local).max() < 10


def test_too_much_work_is_refused(client):
    nodes = [rigs.offset("$a", location=(0, 0, 1))]
    for name in "abcd":
        nodes = [rigs.loop(name, ["0", "199"], nodes)]
    make_arm(client, nodes, [pegbar.Joint(str(i), i - 1 if i else None) for i in range(200)])
    with pytest.raises(pegbar.LimitExceededError, match=r'rig "rig".*too long for one pose'):
        client.evaluate("shot", [0])


BAD = {
    'node "a": it lies on a cycle: "a" needs "b" needs "a"': [
        rigs.math("add", "b", 1, name="a"),
        rigs.math("add", "a", 1, name="b"),
    ],
    'node "reach": input "pole" must be a vector, not a number': reach(pole=1),
    'node "reach": two_bone_ik has no input "poll"; there are target, pole': reach(poll=1),
    'node "reach": input "target" takes the unknown node "gone"': reach(target="gone"),
    'node "reach": input "target" takes the unknown control "gone"': reach(target=Control("gone")),
    'node "reach": input "pole" must have finite numbers': reach(pole=(np.nan, 0, 0)),
    'node "reach": input "pole" has 2 numbers': reach(pole=(1, 2)),
    'node "n": it has 2 targets, and two_bone_ik takes 3': rigs.two_bone_ik(
        ARM[:2], HAND, name="n"
    ),
    'node "n": it needs the input "maximum"': rigs.limit("hand", minimum=HAND, name="n"),
    'node "n": math has no mode "sum"': rigs.math("sum", 1, name="n"),
    'node "n": add cannot take (a: a number, b: a vector)': rigs.math("add", 1, HAND, name="n"),
    'node "n": a goal must lie within a solve': rigs.goal("hand", target=HAND, name="n"),
    'node "n": "location" is part of a transform': rigs.read_property("location", name="n"),
    'takes node "n", which has no value': [rigs.aim("hand", HAND, name="n"), reach(target="n")],
    'takes node "n", whose value does not leave "if"': [
        rigs.conditional(1, [rigs.read_transform("hand", name="n")], name="if"),
        reach(target="n"),
    ],
    'two nodes are called "reach"': [reach(), reach()],
    'control "c": its match needs node "reach"': [reach(weight=Control("c", 1, "reach"))],
}


def test_bad_rigs_are_refused_by_name(client):
    make_arm(client, reach())
    for message, nodes in BAD.items():
        with pytest.raises(pegbar.InvalidValueError) as refusal:
            replace(client, nodes)
        assert message in str(refusal.value)
    near(place(client), (1, 1, 0))
