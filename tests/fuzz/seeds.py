"""Writes the first inputs of a fuzz target.

Usage: seeds.py TARGET FOLDER
"""

import sys
import tempfile
from pathlib import Path

import pegbar
from files import takes
from harness import SHARED, Server
from pegbar import convert
from robustness.examples import EDITS, REQUESTS
from sharing.api import request_of

LARGEST = 20_000


def real_files(*suffixes):
    return [path for path in sorted(SHARED.glob("files/**/*")) if path.suffix in suffixes]


def from_server(target, scratch):
    """Exports of a take with a layer on it, and of a stage."""
    server = Server(scratch / "library")
    server.start()
    try:
        with pegbar.Client(server.address, "fuzzer") as client:
            client.import_files([scratch / "take.bvh", scratch / "stage.usda"])
            with client.edit() as edit:
                edit.create_layer("take", "Lift", mix_mode="combine")
                edit.set_keys("take", "location", [0, 2], [[0, 0, 0], [1, 2, 3]], layer="Lift")
                edit.publish("take")
            for name in ("animation/take", "animation/stage"):
                for suffix in {"bvh": [".bvh"], "gltf": [".gltf", ".glb"]}.get(target, []):
                    client.export(name, scratch / f"out{suffix}")
                    yield (scratch / f"out{suffix}").read_bytes()
                for as_json in (False, True) if target == "bundle" else ():
                    client.export_bundle(scratch / "out", name, json=as_json)
                    yield (scratch / "out").read_bytes()
    finally:
        server.stop()


def edit_seeds():
    """One of each kind. Those for the two-legged clip are turned on the target's own."""
    for kind, text in EDITS.items():
        own = text.replace("'gait'", "'stroll'")
        for name, joint in {"LeftFoot": "hand", "LeftUpLeg": "arm", "spine": "arm"}.items():
            own = own.replace(name, joint)
        yield request_of("Commit", f"edits {{ {kind} {{ {own} }} }}").SerializeToString()


def web_seeds():
    for message in (b"", request_of("Evaluate", REQUESTS["Evaluate"]).SerializeToString()):
        yield b"\0" + len(message).to_bytes(4, "big") + message
    yield from (b"250m", b"99999999H", b"Bearer secret", b"w5xiZXI=", "100% é\r\n".encode())


def seeds(target, scratch):
    if target in ("edits", "web_wire"):
        yield from edit_seeds() if target == "edits" else web_seeds()
        return
    takes.write(scratch / "take.bvh", takes.take())
    stage = takes.write(scratch / "stage.usda", takes.stage(5))
    if target == "converted_file":
        small = [path for path in real_files(".usda", ".usd", ".abc") if "xforms" not in path.name]
        yield from (convert.read(path).message.SerializeToString() for path in [stage, *small])
        return
    yield from from_server(target, scratch)
    suffixes = {"bvh": [".bvh"], "gltf": [".gltf", ".glb"]}.get(target, [])
    yield from (path.read_bytes() for path in real_files(*suffixes))


def main(target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for number, seed in enumerate(seeds(target, Path(scratch))):
            if len(seed) <= LARGEST:
                (folder / f"seed{number}").write_bytes(seed)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
