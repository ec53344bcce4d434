"""A small store of each format, and the poses that it must give. As a program, it adds one."""

import json
import lzma
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pegbar
from deploy.running import BVH, serving
from harness import pegbard
from library.studio import ARM, HIPS_Z, commit, create_clip, create_heroes, create_shot, joints

FOLDER = Path(__file__).with_name("stores")
FRAMES = [0, 0.5, 2, 7.25, 10]


def formats():
    return sorted(int(file.stem) for file in FOLDER.glob("*.json"))


def ask(file, sql):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(sql).fetchall()


def format_of(file):
    return ask(file, "PRAGMA user_version")[0][0]


def unpack(number, data):
    """Makes `data` the folder of that format's store. Returns the poses that it must give."""
    data.mkdir()
    (data / "library.db").write_bytes(lzma.decompress((FOLDER / f"{number}.db.xz").read_bytes()))
    return json.loads((FOLDER / f"{number}.json").read_text())


def pose(client, subject, revision):
    matrices = client.at(revision).evaluate(subject, FRAMES).values
    return matrices.astype(float).round(6).tolist()


def animate(client, scratch):
    """Makes imported and Bézier keys, layers, a strip and history. Returns what to evaluate."""
    (scratch / "take.bvh").write_text(BVH)
    client.import_files(scratch / "take.bvh")
    with client.edit() as edit:
        edit.create_skeleton("figure", joints())
        create_clip(edit, "stroll")
    create_shot(client, "stroll")
    with client.edit() as edit:
        edit.create_layer("stroll", "Tweak", mix_mode="combine", influence=0.5)
        edit.set_keys(
            "stroll", ARM, [0, 4, 10], [(0, 0, 0), (0, 0.9, 0.2), (0, 0, 0)], layer="Tweak"
        )
        edit.set_keys("stroll", HIPS_Z, [0, 10], [0, 3], layer="Tweak")
    return [("take", 1), ("shot", 3), ("shot", 4)]


def share(client):
    """Makes a library, a version, a link into it and a token. Returns what to evaluate."""
    heroes = create_heroes(client)
    commit(heroes, "publish", "run")
    create_shot(client, "heroes/run", "chase")
    commit(heroes, "set_keys", "run", HIPS_Z, 5, 1)
    last = client.revision()
    return [("chase", last - 1), ("chase", last)]


def keep(scratch):
    with serving(scratch / "data") as server, pegbar.Client(server.address, "ana") as client:
        wanted = animate(client, scratch) + share(client)
        poses = [[subject, at, pose(client, subject, at)] for subject, at in wanted]
        client.create_token("lead", pegbar.Grant("admin"))
    pegbard("backup", "--data", server.data, scratch / "backup")
    number = format_of(scratch / "backup")
    if number in formats():
        sys.exit(f"The store of format {number} is kept already, and must stay as it is.")
    (FOLDER / f"{number}.db.xz").write_bytes(lzma.compress((scratch / "backup").read_bytes()))
    (FOLDER / f"{number}.json").write_text("[\n" + ",\n".join(map(json.dumps, poses)) + "\n]\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        keep(Path(folder))
