"""Usage: plain_plugin.py ADDRESS BVH_FILE.

What a plugin does, from plain lists. It prints as JSON all that it reads, and what it ran on.
"""

import array
import dataclasses
import json
import sys

from google.protobuf.internal import api_implementation

import pegbar
from pegbar import GhostOffset, GhostSeries, GhostSettings

PATIENCE = 120
HIPS, TURN = pegbar.joint_path("hips", "location"), pegbar.joint_path("hand", "rotation_euler")
FORMATS = ("world_matrices", "world_positions", "local_transforms", "property_values")
# These are chosen at random, or follow from what is.
IDS = {"id", "layer", "strip", "slot", "fingerprint", "entries"}


class Vector:
    """Like a host's own: it has a length and items, and is no Sequence."""

    def __len__(self):
        return 3

    def __getitem__(self, axis):
        return (0.1, 0.2, 0.3)[axis]


def plain(value):
    if hasattr(value, "tolist"):
        return {"shape": value.shape, "dtype": str(value.dtype), "values": value.tolist()}
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.name not in IDS]
        return {name: getattr(value, name) for name in names}
    return str(value)


def set_keys(client):
    with client.edit("Tweak") as edit:
        edit.create_layer("walk", "Tweak", mix_mode="combine", influence=0.3)
        keys = {"layer": "Tweak"}
        edit.set_keys("walk", HIPS, range(0, 9, 4), [(0, 1, 0), Vector(), [0, 2.5, 0]], **keys)
        edit.set_keys(
            "walk",
            f"{TURN}[0]",
            array.array("d", [0, 2.5]),
            [0.25, 1],
            interpolations=["bezier", "back"],
            types="extreme",
            left_types="free",
            right_types="free",
            backs=1.5,
            left_handles=[[(-1, 0)], [(-0.5, 0.1)]],
            right_handles=[[(1, 0.2)], [(0.5, 0)]],
            **keys,
        )
        edit.set_samples("walk", '["samples"]', 0, [(1, 2), (3, 4), (5, 6)], **keys)
        edit.set_keys("walk", '["mood"]', [0, 2], ["calm", "glad"], **keys)
        edit.set_keys("walk", '["lit"]', [0, 2], [True, False], **keys)
        edit.set_keys("walk", '["count"]', 1, -3, kind="int", **keys)
        rest = [[1, 0, 0, 0.1], [0, 1, 0, 0], [0, 0, 1, 0]]
        edit.create_skeleton("bone", [pegbar.Joint("a", offset=rest, location=(0.3, 1e-7, 1 / 3))])


def read_keys(client):
    channels = sorted(client.list_channels("walk", layer="Tweak"), key=lambda each: each.path)
    keys = [client.get_keys("walk", each.path, layer="Tweak") for each in channels]
    turn = client.get_keys("walk", f"{TURN}[0]", layer="Tweak")
    with client.edit("Copy what was read") as edit:
        columns = {"types": turn.types, "left_handles": turn.left_handles, "left_types": "free"}
        edit.set_keys("walk", '["copy"]', turn.frames, turn.values, layer="Tweak", **columns)
    return {
        "keys": keys,
        "copy": client.get_keys("walk", '["copy"]', layer="Tweak"),
        "pages": list(client.list_keys("walk", HIPS, layer="Tweak", page_size=2)),
        "none": client.get_keys("walk", HIPS, layer="Tweak", range=(50, 60)),
        "blame": client.blame_keys("walk", HIPS, layer="Tweak", range=4),
        "joints": list(client.list_joints("bone")),
    }


def evaluate(client):
    poses = {format: client.evaluate("walk", [0, 0.5, 2], format=format) for format in FORMATS}
    matrices, values = poses["world_matrices"], poses["property_values"]
    many = client.evaluate("walk", pegbar.Range(0, 2, 2 / 50_000))
    return {
        "poses": poses,
        "picked": [matrices["hand"], matrices.matrices(), matrices.values[1, :, :, 3]],
        "properties": [values[HIPS], values.names('["mood"]')],
        "many": [many.values.shape, many.values[::9999], many.frames[-3:]],
        "trails": client.trails("walk", range=(0, 4), point=(0, 1, 0)),
        "blur": client.sample_shutter("walk", 1, pegbar.Shutter(sample_count=2)).by_time(),
        "cued": client.evaluate_playback([pegbar.Cue("walk", fade=1)], [0.02, 0.5]),
    }


def follow(client):
    series = [GhostSeries("a", 1, 2), GhostSeries("b", frames=1, offset=GhostOffset((0.1, 2, 3)))]
    settings, seen = GhostSettings(series, values="all"), []
    for format in FORMATS[:2]:
        ghosts = client.ghosts("walk", 1, settings, format=format)
        seen += [ghosts, ghosts.of_series("b"), ghosts.placed()]
    with client.watch("walk") as watch, client.stream_ghosts("walk", 1, settings) as stream:
        seen.append(stream.next(PATIENCE))
        stream.move(2)
        seen.append(stream.next(PATIENCE))
        with client.edit("Lift") as edit:
            edit.set_keys("walk", HIPS, 4, (0, 9, 0), layer="Tweak")
        seen.append(stream.next(PATIENCE))
        seen.append([change.key_patches for change in watch.next(PATIENCE).changes])
        seen += [client.undo(), stream.next(PATIENCE), watch.next(PATIENCE).entry.kind]
    with client.stream_playback("walk", "walk") as playback:
        seen.append(playback.pose_at(0.04))
    return seen


def refusals(client):
    edit, seen = client.edit(), []
    for frames, values in [
        ([1, 2], [1, 2, 3]),
        ([1, 2], [1, "calm"]),
        ([1, 2], [(1, 2), (3,)]),
        ("soon", 1),
    ]:
        try:
            edit.set_keys("walk", HIPS, frames, values)
        except ValueError:
            seen.append("refused")
    try:
        edit.set_keys("walk", '["huge"]', 1, 1e39, layer="Tweak")
        edit.commit()
    except pegbar.InvalidValueError as error:
        seen.append(str(error))
    return seen


def main(address, file):
    with pegbar.Client(address, "plugin", timeout=PATIENCE) as client:
        client.import_files(file)
        set_keys(client)
        results = {step.__name__: step(client) for step in (read_keys, evaluate, follow, refusals)}
        results["names"] = sorted(block.name for block in client.list_data_blocks())
        results["layers"] = list(client.list_layers("walk"))
    compiled = [name for name in ("grpc", "numpy") if name in sys.modules]
    compiled += ["protobuf"] if api_implementation.Type() != "python" else []
    json.dump({"compiled": compiled, "results": results}, sys.stdout, default=plain)


if __name__ == "__main__":
    main(*sys.argv[1:])
