"""glTF has no frame rate, yet a clip comes back from it at its own."""

import json
from fractions import Fraction

import pytest


def round_trip(client, path, rate, frames, change=lambda document: None):
    with client.edit() as edit:
        edit.create_animation("clip", rate=rate)
        edit.create_slot("clip", "Box")
        edit.create_layer("clip", "Base")
        keys = [(i * i, 0, 0) for i in range(len(frames))]
        edit.set_keys("clip", "location", frames, keys, interpolations="linear")
    client.export("clip", path)
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))
    (animation,) = client.import_files(path).animations
    return animation.rate, tuple(animation.key_range)


@pytest.mark.parametrize("rate", [30, 120, Fraction(24000, 1001), 7])
def test_keys_between_frames_do_not_raise_the_rate(client, tmp_path, rate):
    found = round_trip(client, tmp_path / "clip.gltf", rate, [0, 0.5, 0.875, 8])
    assert found == (rate, (0, 8))


@pytest.mark.parametrize("noted", ["fast", [0, 1], [30], [-1, 1], [2**31, 1], [1.5, 1], {}])
def test_a_note_that_is_no_rate_is_ignored(client, tmp_path, noted):
    def spoil(document):
        document["animations"][0]["extras"]["pegbar_rate"] = noted

    assert round_trip(client, tmp_path / "clip.gltf", 24, [0, 1, 8], spoil) == (24, (0, 8))
