"""An edited bundle cannot bring in what no edit could make."""

import copy
import json
from types import SimpleNamespace

import pytest

import pegbar
from library.studio import commit, create_shot, speed_of

OTHER = "f" * 32


def parts_of(bundle):
    blocks = {block["settings"]["name"]: block for block in bundle["data_blocks"]}
    walk, shot = blocks["walk"], blocks["shot"]
    images = {image["data_block"]["settings"]["name"]: image for image in bundle["images"]}
    instance = next(strip for strip in shot["strips"] if "animation" in strip)
    return SimpleNamespace(
        bundle=bundle,
        walk=walk,
        shot=shot,
        layer=walk["layers"][0]["settings"],
        curve=walk["channels"][0],
        channel=walk["channels"][0]["settings"],
        version=walk["versions"][0],
        strip=instance,
        instance=instance["animation"],
        state=bundle["states"][0],
        image=images["walk"]["data_block"],
    )


def twice(items):
    items.append(copy.deepcopy(items[0]))


def instance_itself(p):
    del p.strip["animation"]
    p.strip["reference"] = {"strip": p.strip["id"]}


def play_itself(p):
    slot = p.shot["slots"][0]["settings"]["id"]
    p.instance.update(
        source={"data_block": p.shot["settings"]["id"]},
        slots=[{"slot": slot, "source_slot": slot}],
    )


def of_layer(p, path):
    del p.channel["strip"], p.channel["slot"]
    p.channel.update(path=path, layer=p.layer["id"])


def discrete(p, **settings):
    p.channel.update(path='["on"]', kind="CHANNEL_KIND_BOOL", **settings)


MISTAKES = [
    ('library "heroes" is given twice', lambda p: twice(p.bundle["libraries"])),
    ("state .* is given twice", lambda p: twice(p.bundle["states"])),
    ("image .* is given twice", lambda p: twice(p.bundle["images"])),
    ("has no image", lambda p: p.bundle["images"].pop()),
    ("has no state", lambda p: p.version.update(state="0" * 64)),
    ("lacks its root", lambda p: p.state.update(root=OTHER)),
    ("must have no versions", lambda p: p.image.update(versions=[p.version])),
    (
        "lies beneath itself",
        lambda p: p.image["slots"][0]["settings"]["skeleton"].update(state=p.state["name"]),
    ),
    ("counts from 1", lambda p: p.instance["source"].update(version=0)),
    (
        "no pins to revisions",
        lambda p: p.instance.update(source={"data_block": OTHER, "revision": 1}),
    ),
    ("pairs a slot twice", lambda p: twice(p.instance["slots"])),
    (
        "must be mapped as",
        lambda p: p.instance.update(paths=[{"source_path": "location[0]", "path": "scale"}]),
    ),
    ("instances no keyframe or Meta strip", instance_itself),
    ("would play itself", play_itself),
    ("parent is no layer", lambda p: p.layer.update(parent=OTHER)),
    ("lie within itself", lambda p: p.layer.update(parent=p.layer["id"])),
    ("has no strip", lambda p: p.shot.update(strips=[])),
    ("names no animation", lambda p: p.layer.update(mask=[{"channels": {"layer": "Base"}}])),
    ("in no keyframe strip and slot", lambda p: p.channel.update(slot=OTHER)),
    ("must name a strip and a slot", lambda p: p.channel.pop("slot")),
    ("must name a layer", lambda p: p.channel.update(path="layer.influence")),
    ("no layer or strip has such a channel", lambda p: of_layer(p, "layer.colour")),
    ("must be spelled", lambda p: p.channel.update(path="location[00]")),
    ("do not suit its path", lambda p: p.channel.update(path="location")),
    ("do not suit its path", lambda p: p.channel.update(kind="CHANNEL_KIND_ROTATION")),
    ("do not suit its path", lambda p: p.channel.update(kind="CHANNEL_KIND_BOOL")),
    ("only F-curves and vectors", lambda p: discrete(p, round_to_integer=True)),
    ("has an `id_type`", lambda p: p.channel.update(id_type="DATA_BLOCK_TYPE_OBJECT")),
    ("choices does not suit", lambda p: p.curve.update(choices=[{"name": "up"}])),
]


def test_each_mistake_is_named_and_nothing_is_stored(client, heroes, second, tmp_path):
    file = tmp_path / "shot.json"
    commit(heroes, "publish", "walk")
    create_shot(client, pegbar.Reference("walk", version=1))
    client.export_bundle(file, "shot")
    good = file.read_text()
    for words, spoil in MISTAKES:
        bundle = json.loads(good)
        spoil(parts_of(bundle))
        file.write_text(json.dumps(bundle))
        with pytest.raises(pegbar.InvalidFileError, match=words):
            second.import_bundle(file)
    assert second.revision() == 0
    file.write_text(json.dumps(json.loads(good)))
    second.import_bundle(file)
    assert speed_of(second) == 1
