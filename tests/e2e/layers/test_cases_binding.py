"""Faults of matching joint names that users of other animation software have met."""

import pytest

import pegbar
from layers.scenes import X, rounded
from layers.sources import create_source
from pegbar import Joint, joint_path


def create_clip_and_actor(client, paths, joints):
    """A clip that keys 5 at each path, and an Object with those joints that plays nothing yet."""
    with client.edit() as edit:
        create_source(edit, "clip", {path: {0: 5} for path in paths})
        skeleton = edit.create_skeleton("figure", [Joint(name, None) for name in joints])
        edit.create_object("actor", skeleton=skeleton)


def assign(client, **binding):
    """The report, and then the x of each joint."""
    with client.edit() as edit:
        edit.assign("actor", "clip", **binding)
    positions = client.evaluate("actor", 0, format="world_positions").values
    return edit.result.results[0].binding, rounded(positions[0, :, 0])


def test_a_nested_namespace_is_matched(client):
    create_clip_and_actor(client, [joint_path("a:hand", X)], ["seq:hero:hand", "seq:foe:hand"])
    with pytest.raises(pegbar.AmbiguousError) as refusal:
        assign(client)
    assert "seq:hero:hand" in str(refusal.value)
    assert "seq:foe:hand" in str(refusal.value)
    report, xs = assign(client, joint_namespace="seq:hero")
    assert (report.bound_count, report.unbound, xs) == (1, (), [5, 0])


def test_a_numbered_prefix_does_not_break_matching(client):
    hips, tail = joint_path("rig1:Hips", X), joint_path("rig1:Tail", X)
    create_clip_and_actor(client, [hips, tail], ["rig:Hips"])
    report, xs = assign(client)
    assert (report.bound_count, [each.path for each in report.unbound], xs) == (1, [tail], [5])


def test_an_assignment_that_binds_nothing_says_so_and_why(client):
    members = ("location", "rotation_euler", "scale")
    paths = [joint_path("wing", f"{member}[{index}]") for member in members for index in range(3)]
    create_clip_and_actor(client, paths, ["hips"])
    report, xs = assign(client)
    assert (report.bound_count, report.channel_count, xs) == (0, 9, [0])
    assert sorted(each.path for each in report.unbound) == sorted(paths)
    assert all("wing" in each.reason for each in report.unbound)
