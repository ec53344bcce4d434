"""NLA stacks, converted to layers, play and take keys as in Blender."""

import collections

import numpy as np
import pytest
from reference import cases, stacks

import pegbar
from layers import plain_nla
from layers.replays import close, replay, replay_blind

STATIC = {
    "location": (1, 2, 3),
    "rotation_euler": (0.5, -1, 4),
    "rotation_quaternion": (0.5, 2, 0, 1),
    "scale": (2, 3, 4),
}


@pytest.fixture(scope="module")
def reference(shared):
    return cases.read(shared / "blender/stacks.jsonl")


def stack_of(case):
    return stacks.convert(case["actions"], case["tracks"], case.get("active_action"))


def test_stacks(shared, tmp_path):
    pairs = replay_blind("stacks", "values", shared, tmp_path)
    assert [line for _, line in pairs if "refused" in line] == []
    differing = [
        (case["id"], path)
        for case, line in pairs
        for path, values in case["values"].items()
        if not close(line["values"][path], values)
    ]
    assert (differing, len(pairs)) == ([], 205)


def test_replay_names_the_strip_that_it_refuses(tmp_path):
    sound = {"type": "SOUND", "start": 0, "end": 10}
    case = {"static": {"location": [1, 2, 3]}, "actions": [], "frames": [0]}
    inputs = [
        {"id": "sound", "tracks": [{"strips": [sound]}], **case},
        {"id": "nothing", "tracks": [{"strips": []}], **case},
    ]
    refused, played = replay("stacks", inputs, tmp_path)
    assert 'the strip "Strip 0.0" of the track "Track 0" is a SOUND strip' in refused["refused"]
    assert played["values"] == {"location": [[1, 2, 3]]}


def is_linear(fields):
    if isinstance(fields, dict):
        return fields.get("interpolation", "LINEAR") == "LINEAR" and is_linear([*fields.values()])
    return not isinstance(fields, list) or all(map(is_linear, fields))


def test_the_plain_rules_are_blenders(reference):
    linear = [case for case in reference if is_linear(case)]
    assert len(linear) == 27
    for case in linear:
        ours = [plain_nla.evaluate(stack_of(case), case["static"], t) for t in case["frames"]]
        for path, values in case["values"].items():
            assert close([each[path] for each in ours], values), (case["id"], path)


@pytest.mark.parametrize("first_seed", [0, 50])
def test_random_stacks_follow_the_plain_rules(client, first_seed):
    for seed in range(first_seed, first_seed + 50):
        stack = plain_nla.RandomStacks(seed).stack()
        last = max(track.strips[-1].end for track in stack.tracks)
        frames = np.arange(-9, last + 2, 0.25)
        with client.edit() as edit:
            subject, _ = stacks.create(edit, f"seed {seed}", STATIC, stack)
        ours = stacks.read(client, subject, STATIC, frames)
        for position, frame in enumerate(frames):
            for path, value in plain_nla.evaluate(stack, STATIC, frame).items():
                assert close(ours[path][position], value), (seed, frame, path)


def keyed(client, subject, layers, frame, values):
    """The library with a draft that keys what is seen in the active action."""
    animation = client.get_data_block(subject).animation.data_block
    (strip,) = client.list_strips(animation, layer=layers.active_action)
    edit = client.edit()
    if strip.start is not None:
        # In Blender, an action that does not extrapolate grows to take in a new key.
        start, end = min(strip.start, frame), max(strip.end, frame)
        edit.update_strip(animation, strip.id, start=start, end=end)
    edit.key_visible(animation, frame, values, layer=layers.active_action, player=subject)
    return client.at(draft=edit)


def stored_at(reader, animation, layer, path, frame):
    """One component's key, from its own F-curve or from a vector channel."""
    name, _, index = path.rstrip("]").partition("[")
    is_vector = any(each.path == name for each in reader.list_channels(animation, layer=layer))
    keys = reader.get_keys(animation, name if is_vector else path, layer=layer)
    return keys.values[keys.frames.tolist().index(frame), int(index) if is_vector else 0]


def compare_keying(client, case, subject, layers, entry):
    """Yields each component's path, and how keying it went beside Blender's."""
    frame, name = entry["frame"], entry["path"]
    paths = [f"{name}[{index}]" for index in range(len(entry["wanted"]))]
    wanted, stored = dict(zip(paths, entry["wanted"])), dict(zip(paths, entry["stored"]))
    for path in [path for path in paths if stored[path] is None]:
        draft = keyed(client, subject, layers, frame, {path: wanted.pop(path)})
        with pytest.raises(pegbar.UnsolvableError):
            draft.evaluate(subject, frame)
        yield path, "refused"
    if not wanted:
        return
    values = {name: entry["wanted"]} if len(wanted) == len(paths) else wanted
    draft = keyed(client, subject, layers, frame, values)
    shown = dict(zip(paths, stacks.read(draft, subject, [name], [frame])[name][0]))
    for path, value in wanted.items():
        ours = stored_at(draft, f"animation/{case['id']}", layers.active_action, path, frame)
        if close(ours, stored[path]):
            yield path, "same"
        else:
            yield path, "shows the value" if close(shown[path], value) else "wrong"


def test_keying(reference, client):
    outcomes = collections.defaultdict(list)
    for case in (case for case in reference if "keying" in case):
        with client.edit() as edit:
            subject, layers = stacks.create(edit, case["id"], case["static"], stack_of(case))
        for entry in case["keying"]:
            for path, outcome in compare_keying(client, case, subject, layers, entry):
                outcomes[outcome].append(f"{case['id']} {path}")
    assert outcomes["wrong"] == []
    # Nothing animates these yet. Blender's first key moves what is beneath it from the stored
    # value to the default, and ours leaves it there.
    assert outcomes["shows the value"] == [
        *("stack-069 scale[1]", "stack-069 scale[2]"),
        *("stack-071 scale[0]", "stack-071 scale[1]"),
    ]
    assert (len(outcomes["same"]), len(outcomes["refused"])) == (146, 6)
