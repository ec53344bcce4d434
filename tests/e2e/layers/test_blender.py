"""Curves, handles and armatures come out as Blender computed them."""

from dataclasses import replace

import numpy as np
import pytest
from reference import cases, curves

import pegbar
from layers.replays import close, replay, replay_blind, run_replay
from pegbar import blender

TYPES = ("left_type", "right_type")


def test_curves(shared, tmp_path):
    pairs = replay_blind("curves", "values", shared, tmp_path)
    refused = {line["id"]: line["refused"] for _, line in pairs if "refused" in line}
    assert list(refused) == ["curve-403", "curve-404"], refused
    assert all("negative sub-frames" in reason for reason in refused.values())
    played = [(case, line) for case, line in pairs if "refused" not in line]
    assert [case["id"] for case, line in played if not close(line["values"], case["values"])] == []
    assert len(played) == 408


def test_armatures(shared, tmp_path):
    pairs = replay_blind("poses", "pose_matrices", shared, tmp_path)
    assert [line for _, line in pairs if "refused" in line] == []
    differing = [
        (case["id"], bone)
        for case, line in pairs
        for bone, matrices in case["pose_matrices"].items()
        if not close(line["pose_matrices"][bone], matrices)
    ]
    assert (differing, len(pairs)) == ([], 30)


def calculate_handles(client, case):
    """Has the server calculate a curve's handles exactly once, and returns its keys."""
    name = case["id"]
    curve = replace(curves.convert(case["curve"]), value_kind="FLOAT")
    keys = [
        replace(
            key, left=given["left_before"], right=given["right_before"], **cases.pick(given, TYPES)
        )
        for key, given in zip(curve.keys, case["curve"]["keys"])
    ]
    columns = replace(curve, keys=keys).key_columns()
    # Settings need a channel, and a channel needs a key. A real key replaces this one.
    placeholder = min(columns["frames"], key=columns["frames"].count)
    with client.edit() as edit:
        curves.create_animation(edit, name)
        edit.set_keys(name, curves.PATH, placeholder, 0)
        edit.update_channels(name, **curve.settings())
        edit.set_keys(name, curves.PATH, **columns)
    return client.get_keys(name, curves.PATH)


def handles_match(ours, keys, side):
    handles = getattr(ours, f"{side}_handles")[:, 0]
    frames, values = np.array([key[side] for key in keys], float).T
    # Blender stores a handle's frame as a float32, so that is only good to one step.
    step = np.spacing(abs(frames).astype(np.float32))
    return close(handles[:, 0], frames - ours.frames, step) and close(
        ours.values[:, 0] + handles[:, 1], values
    )


def test_handles(shared, client):
    keyed = [c for c in cases.read(shared / "blender/curves.jsonl") if "keys" in c["curve"]]
    differing = []
    for case in keyed:
        ours, keys = calculate_handles(client, case), case["curve"]["keys"]
        assert ours.frames.tolist() == [key["frame"] for key in keys], case["id"]
        if not (handles_match(ours, keys, "left") and handles_match(ours, keys, "right")):
            differing.append(case["id"])
    # At their large frames, Blender's rounding of one handle's frame moves another's value.
    assert (differing, len(keyed)) == (["curve-349", "curve-356", "curve-357"], 402)


def test_a_refusal_follows_from_the_inputs(client, tmp_path):
    samples = {"samples": [[-2, 0], [-1, 4], [0, 6], [1, 10]]}
    key = {"frame": 0, "value": 1, "interpolation": "LINEAR"}
    inputs = [
        {"id": "curve-403", "curve": samples, "frames": [-2.5, -1, 0.5]},
        {"id": "fault", "curve": samples, "frames": [-1.5]},
        {"id": "noise", "curve": {"keys": [key], "modifiers": [{"type": "NOISE"}]}, "frames": [0]},
        {"id": "far", "curve": {"keys": [{**key, "frame": 2e9}]}, "frames": [0]},
    ]
    played, *refused = replay("curves", inputs, tmp_path)
    assert played["values"] == [0, 4, 8]
    for line, cause in zip(refused, ["negative sub-frames", "NOISE", "frame"]):
        assert cause in line["refused"]

    with client.edit() as edit:
        curves.convert(samples).write(edit, curves.create_animation(edit, "clip"), "location[0]")
    assert client.evaluate("clip", -1.5).values[0, 0, 0, 3] == 2


@pytest.mark.parametrize(
    ("kind", "contents", "cause"),
    [
        ("scenes", "", "invalid choice"),
        ("stacks", '{"id": "a", "frames": []}', "tracks"),
        ("curves", None, "No such file"),
        ("curves", "{", "cannot read"),
        ("poses", '{"id": "a", "frames": []}', "bones"),
    ],
)
def test_replay_explains_what_it_cannot_read(tmp_path, kind, contents, cause):
    file = tmp_path / "cases.jsonl"
    if contents is not None:
        file.write_text(contents)
    result = run_replay(kind, file)
    assert (result.returncode > 0, result.stdout) == (True, "")
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_a_bone_needs_its_parent_first():
    with pytest.raises(pegbar.InvalidValueError, match=r"hand.*arm"):
        blender.joints([blender.Bone("hand", "arm", np.eye(4))])
