"""The seam that `loop` adds, switches, and options that a format cannot take."""

import base64
import json
import struct

import pytest

import pegbar
from pegbar import Joint, joint_path

from .exhibits import play, start


@pytest.fixture
def clip(client):
    """The root eases from x = 0 to 4 over 10 frames."""
    with client.edit() as edit:
        edit.create_skeleton("one", [Joint("root")])
        start(edit, "clip", "one", 24)
        edit.set_keys("clip", joint_path("root", "location[0]"), [0, 10], [0, 4])
    return "clip"


def test_a_looped_curve_returns_in_a_straight_line(client, clip, gltf, tmp_path):
    file = tmp_path / "out.glb"
    client.export(clip, file, loop=True)
    played = play(gltf, file, [frame / 24 for frame in (2.5, 10, 10.25, 10.5, 11)])
    assert played["root"][:, 0, 3] == pytest.approx([0.625, 4, 3, 2, 0], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        ("out.bvh", {"with_model": True}, "only glTF is written into a model"),
        ("out.glb", {"start_frame": -1}, "no times before 0"),
    ],
)
def test_an_option_that_the_format_lacks_is_refused(client, clip, tmp_path, name, options, reason):
    with pytest.raises(pegbar.InvalidValueError, match=reason):
        client.export(clip, tmp_path / name, **options)
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("options", [{}, {"rate": 12}, {"rate": 12, "filter": True}])
def test_visibility_stays_a_switch_of_bytes(client, tmp_path, options):
    pointer = "/nodes/0/extensions/KHR_node_visibility/visible"
    target = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}}
    data = base64.b64encode(struct.pack("<3f4B", 0, 1, 2, 1, 0, 1, 0)).decode()
    scalars = {"bufferView": 0, "count": 3, "type": "SCALAR"}
    source = {
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_animation_pointer", "KHR_node_visibility"],
        "nodes": [{"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": True}}}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 2}, "mode": 0}]}],
        "buffers": [{"byteLength": 16, "uri": f"data:application/octet-stream;base64,{data}"}],
        "bufferViews": [{"buffer": 0, "byteLength": 16}],
        "accessors": [
            {**scalars, "componentType": 5126, "min": [0], "max": [2]},
            {**scalars, "componentType": 5121, "byteOffset": 12},
            {"componentType": 5126, "count": 1, "type": "VEC3", "min": [0] * 3, "max": [0] * 3},
        ],
        "animations": [
            {
                "channels": [{"sampler": 0, "target": target}],
                "samplers": [{"input": 0, "output": 1, "interpolation": "STEP"}],
            }
        ],
    }
    (tmp_path / "in.gltf").write_text(json.dumps(source))
    (blink,) = client.import_files([tmp_path / "in.gltf"]).animations
    client.export(blink.id, tmp_path / "out.gltf", with_model=True, **options)
    out = json.loads((tmp_path / "out.gltf").read_text())
    (animation,) = out["animations"]
    (channel,) = (each for each in animation["channels"] if each["target"] == target)
    sampler = animation["samplers"][channel["sampler"]]
    buffer = base64.b64decode(out["buffers"][0]["uri"].partition(",")[2])

    def read(index, component_type, code):
        accessor = out["accessors"][index]
        assert accessor["componentType"] == component_type
        view = out["bufferViews"][accessor["bufferView"]]
        at = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        return struct.unpack_from(f"<{accessor['count']}{code}", buffer, at)

    times, states = read(sampler["input"], 5126, "f"), read(sampler["output"], 5121, "B")
    assert sampler["interpolation"] == "STEP"
    assert {0, 1, 2} <= set(times)
    assert list(states) == [0 if 1 <= time < 2 else 1 for time in times]
