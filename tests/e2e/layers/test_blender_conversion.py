"""What an NLA stack becomes, and what is refused."""

from dataclasses import replace

import numpy as np
import pytest
from reference import stacks

import pegbar
from pegbar import blender, joint_path
from pegbar.blender import Action, ActiveAction, Bone, Channel, Curve, Key, Stack, Strip, Track


def ramp(first, last):
    return Curve([Key(0, first), Key(10, last)])


def action(path, index=0, curve=None):
    return Action("Move", [Channel(path, index, curve or ramp(0, 10))])


SLIDE = action("location")


def clip(name, start, played=SLIDE, **settings):
    return Strip(name, start, start + 10, action=played, action_end=10, **settings)


def track(*strips, **fields):
    return Stack([Track("Body", strips)], **fields)


def create(client, stack, static=None):
    with client.edit() as edit:
        _, layers = stacks.create(edit, "rig", static, stack)
    return layers


def values(client, frames, path="location"):
    poses = client.evaluate("object/rig", frames, format="property_values")
    return poses[path].astype(float).round(4).tolist()


def xs(client, frames):
    return [x for x, _, _ in values(client, frames)]


def test_tracks_become_layers_and_actions_key_groups(client):
    tracks = [
        Track("Body", [clip("Walk", 0), clip("Walk", 20, extrapolation="NOTHING")]),
        Track("Body", [clip("Lean", 0, blend_mode="ADD", influence=0.5)], muted=True),
    ]
    tweak = ActiveAction(Action("Tweak", SLIDE.channels), "COMBINE", 0.25)
    made = create(client, Stack(tracks, tweak))
    layers = list(client.list_layers("animation/rig"))
    assert [layer.id for layer in layers] == [made.defaults, *made.tracks, made.active_action]
    assert [(each.name, each.mix_mode, each.influence, each.mute) for each in layers] == [
        ("Defaults", "replace", 1, False),
        ("Body", "replace", 1, False),
        ("Body.001", "add", 1, True),
        ("Tweak", "combine", 0.25, False),
    ]
    strips = {strip.name: strip for strip in client.list_strips("animation/rig")}
    instances = [strips[name] for name in ("Walk", "Walk.001", "Lean")]
    assert [(s.start, s.end, s.hold, s.influence) for s in instances] == [
        (0, 10, "both", 1),
        (20, 30, "none", 1),
        (0, 10, "both", 0.5),
    ]
    assert {strip.reference for strip in instances} == {strips["Move"].id}
    assert client.get_keys("animation/rig", "location[0]", strip="Move").frames.tolist() == [0, 10]


def test_a_change_to_an_action_reaches_its_strips_and_the_active_action(client):
    create(client, track(clip("A", 0), clip("B", 20), active_action=ActiveAction(SLIDE, "ADD")))
    assert xs(client, [5, 25]) == [5 + 5, 5 + 10]
    with client.edit() as edit:
        edit.scale_keys("animation/rig", strip="Move", value_factor=2)
    assert xs(client, [5, 25]) == [20, 30]


def test_touching_strips_leave_no_frame_uncovered(client):
    played = action("location", curve=ramp(1, 2))
    create(client, track(*(clip("A", at, played, extrapolation="NOTHING") for at in (0, 10))))
    assert xs(client, [10 - 1e-9, 10, 10 + 1e-9, 10 + 1e-5]) == [2, 2, 2, 1]


def test_a_ramp_may_be_shorter_than_the_distance_at_which_keys_merge(client):
    create(client, track(clip("A", 0, action("location", curve=ramp(8, 8)), blend_in=2**-8)))
    assert xs(client, [0, 2**-9, 1]) == [0, 4, 8]


def test_an_active_action_with_one_key_and_no_extrapolation_has_one_frame(client):
    pose = ActiveAction(action("location", curve=Curve([Key(5, 9)])), extrapolation="NOTHING")
    create(client, track(clip("A", 0), active_action=pose))
    assert xs(client, [4, 5, 6]) == [4, 9, 6]


def test_the_active_actions_layer_takes_keys_like_any_other(client):
    tweak = ActiveAction(Action("Tweak", []), "COMBINE", 0.5)
    create(client, track(clip("A", 0), active_action=tweak))
    with client.edit() as edit:
        edit.set_keys("animation/rig", "location[0]", 0, 2, layer="Tweak")
        edit.key_visible("animation/rig", 10, {"location[0]": 20}, layer="Tweak")
    assert xs(client, [0, 10]) == [1, 20]


@pytest.mark.parametrize("path", ["lens", '["zoom"]'])
def test_combine_adds_the_difference_from_the_default(client, path):
    zoom = action(path, None, ramp(50, 60))
    tracks = [
        Track("A", [clip("A", 0, zoom)]),
        Track("B", [clip("B", 0, zoom, blend_mode="COMBINE")]),
    ]
    create(client, Stack(tracks, defaults={path: [50]}), {path: 35})
    assert np.ravel(values(client, [0, 5, 10], path)).tolist() == [50, 60, 70]


def test_an_axis_and_angle_starts_from_zero_only_where_it_is_claimed(client):
    turn = action("rotation_axis_angle", 0, ramp(0, 2))
    static = {"rotation_axis_angle": (3, 0, 2, 0)}
    with client.edit() as edit:
        stacks.create(edit, "rig", static, track(clip("A", 0, turn, influence=0.5)))
        edit.update_object("object/rig", rotation_mode="axis_angle")
    assert values(client, 10, "rotation_axis_angle") == [[1, 0, 2, 0]]


def test_an_action_alone_is_written_onto_the_stored_values(client):
    turn = ActiveAction(action("rotation_quaternion", 1), "ADD", 0.5, "NOTHING")
    made = create(client, Stack(active_action=turn), {"rotation_quaternion": (2, 0, 3, 0)})
    assert values(client, [5, 20], "rotation_quaternion") == [[2, 5, 3, 0], [2, 10, 3, 0]]
    assert made.defaults == ""


def test_what_blender_does_not_pose_with_is_left_out(client):
    bones = [Bone("root", None, np.eye(4), "XYZ"), Bone("arm", "root", np.eye(4), connected=True)]
    members = ("location", "rotation_euler", "rotation_quaternion")
    paths = [*members, *(joint_path(bone.name, member) for bone in bones for member in members)]
    everything = Action("All", [Channel(path, 1, ramp(0, 1)) for path in paths])
    stack = track(clip("A", 0, everything), bones=bones, rotation_mode="ZXY")
    with client.edit() as edit:
        skeleton = edit.create_skeleton("armature", blender.joints(bones))
        edit.create_animation("clip")
        edit.create_slot("clip", "Prop")
        edit.create_slot("clip", "Rig", skeleton=skeleton)
        blender.add_stack(edit, "clip", stack, slot="Rig")
    poses = client.evaluate("clip", 10, format="property_values", slot="Rig")
    assert set(poses.targets) == {
        *("location", "rotation_euler"),
        *(joint_path("root", "location"), joint_path("root", "rotation_euler")),
        joint_path("arm", "rotation_quaternion"),
    }
    assert poses.layout.warnings == ()
    # The quaternion is (1, 1, 0, 0): a quarter turn about X.
    arm = client.evaluate("clip", 10, format="local_transforms", slot="Rig")["arm"][0]
    np.testing.assert_allclose(arm[:7], [0, 0, 0, 0.5**0.5, 0.5**0.5, 0, 0], atol=1e-6)


def nested(depth):
    return Strip("M", 0, 10, "META", strips=[nested(depth - 1)]) if depth else clip("A", 0)


def test_metas_nest_as_deep_as_is_allowed(client):
    wrapped = replace(clip("A", 0), time_curve=ramp(0, 20), time_cyclic=True)
    for _ in range(30):
        wrapped = Strip("M", 0, 10, "META", strips=[wrapped])
    create(client, track(wrapped))
    assert xs(client, [2, 8]) == [4, 6]


A, B = clip("A", 0), clip("B", 15)
FADE = Strip("T", 10, 15, "TRANSITION")
EARLY_SAMPLES = Curve(samples=[(-1, 0), (0, 1)])
REFUSED = {
    'the strip "A" of the track "Body" is a SOUND strip': track(replace(A, type="SOUND")),
    '"A".* blend mode SCREEN': track(replace(A, blend_mode="SCREEN")),
    "active action has the extrapolation": Stack([], ActiveAction(SLIDE, extrapolation="LOOP")),
    '"A".* does not end after it starts': track(replace(A, end=0)),
    '"A".* starts before "B" ends': track(B, A),
    '"A".* negative length': track(replace(A, blend_in=-1)),
    '"A".* action range that ends before': track(replace(A, action_end=-1)),
    '"A".* scale and a repeat above 0': track(replace(A, scale=0)),
    '"A".* spans 10 frames.* make 20': track(replace(A, repeat=2)),
    '"A".* curve without keys': track(replace(A, influence=Curve())),
    '"M".* time curve': track(replace(nested(1), time_curve=ramp(0, 1))),
    '"Body" nests meta strips more than 30 deep': track(nested(31)),
    '"T".* does not fill the gap': track(A, FADE),
    '"T".* beside another': track(A, FADE, Strip("U", 15, 20, "TRANSITION"), clip("C", 20)),
    '"T".* beside a muted strip': track(A, FADE, replace(B, muted=True)),
    '"T".* influence curve or a blend out': track(A, replace(FADE, blend_out=1), B),
    '"X" and "Y" are soloed': Stack([Track(name, [A], solo=True) for name in "XY"]),
    "lens onto its default": track(clip("A", 0, action("lens", None))),
    r'"Move" has two curves for location\[0\]': track(
        clip("A", 0, Action("Move", [*SLIDE.channels] * 2))
    ),
    '"Move".* at negative frames': track(clip("A", 0, action("location", curve=EARLY_SAMPLES))),
    '"Move".* delta_scale blended with COMBINE': track(
        clip("A", 0, action("delta_scale"), blend_mode="COMBINE")
    ),
}


def test_a_refusal_names_its_cause_and_adds_no_edit(client):
    edit = client.edit()
    for cause, stack in REFUSED.items():
        with pytest.raises(pegbar.InvalidValueError, match=cause):
            blender.add_stack(edit, "clip", stack)
    assert edit.messages == ()
