"""Measures the disk that clips and edits take, and the memory that open streams do."""

import contextlib
import re
import sqlite3
import tempfile
from pathlib import Path

import numpy as np

import pegbar
from harness import PATIENCE, Server

JOINTS, FRAMES, CLIPS, EDITS, ARTISTS = 65, 300, 20, 500, 100
RANDOM = np.random.default_rng(1)


def capture():
    """A BVH file of a chain of joints, with a key on every frame and no two keys alike."""
    joint = "OFFSET 0 1 0\nCHANNELS 3 Zrotation Xrotation Yrotation\n"
    chain = "".join(f"{'JOINT' if i else 'ROOT'} j{i}\n{{\n{joint}" for i in range(JOINTS))
    rows = RANDOM.normal(size=(FRAMES, 3 * JOINTS)).cumsum(axis=0)
    motion = "\n".join(" ".join(f"{value:.4f}" for value in row) for row in rows)
    ends = "}\n" * JOINTS
    return f"HIERARCHY\n{chain}{ends}MOTION\nFrames: {FRAMES}\nFrame Time: 0.04\n{motion}\n"


def import_capture(client, folder, number):
    file = folder / f"capture{number}.bvh"
    file.write_text(capture())
    client.import_files(file)


def key_by_hand(client, _folder, number):
    """A clip with a key on every eighth frame."""
    frames = np.arange(0, FRAMES, 8)
    with client.edit() as edit:
        clip = edit.create_animation(f"keyed{number}")
        edit.create_slot(clip, "Body", skeleton="capture0")
        edit.create_layer(clip, "Base")
        for joint in range(JOINTS):
            path = pegbar.joint_path(f"j{joint}", "rotation_euler")
            edit.set_keys(clip, path, frames, RANDOM.normal(size=(len(frames), 3)))


def set_one_key(client, _folder, number):
    with client.edit() as edit:
        path = pegbar.joint_path(f"j{number % JOINTS}", "rotation_euler")
        edit.set_keys("keyed0", path, number % FRAMES, RANDOM.normal(size=3), layer="Base")


def stored_bytes(server):
    """Without uploaded files, which expire."""
    with contextlib.closing(sqlite3.connect(server.data / "library.db")) as file:
        query = "SELECT sum(pgsize) FROM dbstat WHERE name != 'leases'"
        return file.execute(query).fetchone()[0]


def resident_bytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) * 1024


def measure(server, folder):
    with pegbar.Client(server.address, "ana") as client:
        for work, count in (import_capture, CLIPS), (key_by_hand, CLIPS), (set_one_key, EDITS):
            before = stored_bytes(server)
            for number in range(count):
                work(client, folder, number)
            print(f"{work.__name__}: {(stored_bytes(server) - before) / count / 1024:.1f} KiB")
    server.stop()
    server.start()
    with contextlib.ExitStack() as streams:
        for number in range(ARTISTS + 1):
            artist = streams.enter_context(pegbar.Client(server.address, f"artist{number}"))
            streams.enter_context(artist.watch())
            ghosts = artist.stream_ghosts("capture0", number, before=5, after=5)
            streams.enter_context(ghosts).next(PATIENCE)
            if number == 0:
                before = resident_bytes(server)
        each = (resident_bytes(server) - before) / ARTISTS
        print(f"a watch and a stream of 10 ghosts: {each / 1024:.0f} KiB of memory")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        running = Server(Path(scratch) / "library")
        running.start()
        try:
            measure(running, Path(scratch))
        finally:
            running.stop()
