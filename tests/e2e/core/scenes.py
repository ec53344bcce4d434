"""Small inputs, and a transport that watches, shared by these tests."""

from __future__ import annotations

import base64
import json

import numpy as np

import pegbar
from harness import PATIENCE
from pegbar.grpc_transport import GrpcTransport

MESSAGE_LIMIT = 4 << 20


def bvh(rows=3, arm=1.0):
    """A root that is at x = frame, with an arm `arm` above it."""
    header = f"""HIERARCHY
ROOT root
{{
  OFFSET 0 0 0
  CHANNELS 3 Xposition Yposition Zposition
  JOINT arm
  {{
    OFFSET 0 {arm} 0
    CHANNELS 3 Zrotation Xrotation Yrotation
    End Site
    {{
      OFFSET 0 1 0
    }}
  }}
}}
MOTION
Frames: {rows}
Frame Time: 0.04
"""
    return header + "".join(f"{row}.000 0.000 0.000 0.000 0.000 0.000\n" for row in range(rows))


# Two times, and two locations.
GLTF_BUFFER = np.array([0, 1, 0, 0, 0, 2, 0, 0], "<f4").tobytes()


def gltf(uri=None):
    """A node that slides to x = 2 in a second. Its buffer is at `uri`, or else embedded."""
    embedded = "data:application/octet-stream;base64," + base64.b64encode(GLTF_BUFFER).decode()
    floats = {"bufferView": 0, "componentType": 5126, "count": 2}
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"name": "box"}],
        "buffers": [{"uri": uri or embedded, "byteLength": len(GLTF_BUFFER)}],
        "bufferViews": [{"buffer": 0, "byteLength": len(GLTF_BUFFER)}],
        "accessors": [
            {**floats, "type": "SCALAR", "min": [0], "max": [1]},
            {**floats, "type": "VEC3", "byteOffset": 8},
        ],
        "animations": [
            {
                "name": "slide",
                "samplers": [{"input": 0, "output": 1}],
                "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
            }
        ],
    }
    return json.dumps(document)


def write(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def create_slide(client, name="slide"):
    """An Animation without a skeleton, whose layer "Base" has x = frame from 0 to 100."""
    with client.edit(f"Create {name}") as edit:
        edit.create_animation(name)
        edit.create_slot(name)
        edit.create_layer(name, "Base")
        edit.set_keys(name, "location[0]", [0, 100], [0, 100], interpolations="linear")
    return edit.result.revision


def create_chain(client, joints):
    """The Animation "chain", where joint "j<n>" is at (frame, n, 0)."""
    with client.edit("Create a chain") as edit:
        bones = [pegbar.Joint(f"j{n}", n - 1, (0, 1, 0)) for n in range(1, joints)]
        skeleton = edit.create_skeleton("links", [pegbar.Joint("j0"), *bones])
        edit.create_animation("chain")
        edit.create_slot("chain", skeleton=skeleton)
        edit.create_layer("chain", "Base")
        path = pegbar.joint_path("j0", "location[0]")
        edit.set_keys("chain", path, [0, 8192], [0, 8192], interpolations="linear")


def set_x(client, frame, value, *, animation="slide", layer="Base", **settings):
    """Commits one linear key, and returns the revision."""
    with client.edit(f"Set {value} at {frame}", **settings) as edit:
        edit.set_keys(animation, "location[0]", frame, value, layer=layer, interpolations="linear")
    return edit.result.revision


def xs(poses):
    """The first target's x in each of some world matrices, to four decimals."""
    return poses.values[:, 0, 0, 3].astype(float).round(4).tolist()


def x_at(reader, frame, subject="slide"):
    return xs(reader.evaluate(subject, frame))[0]


def names(reader, kind=None):
    return [block.name for block in reader.list_data_blocks(kind)]


class Spy(GrpcTransport):
    """Records each unary call that succeeds, and then tells `after_call`, which may raise."""

    def __init__(self, server, after_call=None):
        super().__init__(server.address, timeout=PATIENCE, use_proxy=False)
        self._after_call = after_call
        self._calls = []

    def call(self, method, request, metadata, timeout=None):
        reply = super().call(method, request, metadata, timeout)
        self._calls.append((method.descriptor.name, type(request)(), type(reply)()))
        self._calls[-1][1].CopyFrom(request)
        self._calls[-1][2].CopyFrom(reply)
        if self._after_call:
            self._after_call(method.descriptor.name)
        return reply

    def requests(self, name):
        return [request for called, request, _ in self._calls if called == name]

    def replies(self, name):
        return [reply for called, _, reply in self._calls if called == name]
