"""A small store of each format, and what must be read from it. As a program, it adds one."""

import dataclasses
import hashlib
import json
import lzma
import sqlite3
import sys
import tempfile
from collections.abc import Mapping
from contextlib import closing
from datetime import datetime
from fractions import Fraction
from pathlib import Path

import pegbar
from deploy.kept_contents import fill
from deploy.running import serving
from harness import pegbard
from library.studio import HIPS_Z, found, names

FOLDER = Path(__file__).with_name("stores")
FRAMES = [0, 0.5, 2, 7.25, 10]


def formats():
    return sorted(int(file.name.partition(".")[0]) for file in FOLDER.glob("*.db.xz"))


def ask(file, sql):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(sql).fetchall()


def format_of(file):
    return ask(file, "PRAGMA user_version")[0][0]


def unpack(number, data):
    """Makes `data` the folder of that format's store. Returns what was kept with it."""
    data.mkdir()
    (data / "library.db").write_bytes(lzma.decompress((FOLDER / f"{number}.db.xz").read_bytes()))
    return json.loads(lzma.decompress((FOLDER / f"{number}.json.xz").read_bytes()))


def pose(client, subject, revision):
    matrices = client.at(revision).evaluate(subject, FRAMES).values
    return matrices.astype(float).round(6).tolist()


def plain(value):
    """As JSON would hold it."""

    def convert(part):
        if isinstance(part, datetime):
            return part.timestamp()
        if isinstance(part, Fraction):
            return str(part)
        if isinstance(part, Mapping):
            return dict(part)
        if dataclasses.is_dataclass(part):
            return {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}
        return list(part)

    return json.loads(json.dumps(value, default=convert))


def bundle(client, scratch):
    client.export_bundle(scratch / "all.json", libraries=["main", "heroes"], json=True)
    whole = json.loads((scratch / "all.json").read_text())
    # The rest is the number of the bundle format, which may go up.
    return {name: part for name, part in whole.items() if isinstance(part, list)}


def read_all(client, scratch):
    """What a client sees, other than poses. To see what undo and redo do, it changes the store."""
    blocks = list(client.list_data_blocks(all_libraries=True))
    seen = {
        "bundle": bundle(client, scratch),
        "user_counts": {block.id: block.user_count for block in blocks},
        "users": {b.id: sorted(u.data_block.id for u in client.list_users(b.id)) for b in blocks},
        "links": client.list_links(all_libraries=True),
        "search": [found(client.search(text, order="name")) for text in ("", "calm", "strol")],
        "log": client.list_history(all_libraries=True),
        "log_of_one": client.list_history("stroll"),
        "trash": client.list_trash(all_libraries=True),
        "tokens": client.list_tokens(),
        "model": hashlib.sha256(client.get_model("skeleton/kite")).hexdigest(),
    }
    seen = plain(seen)
    seen["steps"] = []
    for step in (client.redo, client.undo, client.undo, client.undo):
        step()
        keys = client.get_keys("stroll", HIPS_Z, layer="Tweak")
        seen["steps"].append([keys.values.tolist(), names(client)])
    return seen


def differences(kept, now, place=""):
    """Where `now` has lost or changed something. It may have gained fields."""
    if isinstance(kept, dict) and isinstance(now, dict):
        for name, part in kept.items():
            yield from differences(part, now.get(name, "<absent>"), f"{place}/{name}")
    elif isinstance(kept, list) and isinstance(now, list) and len(kept) == len(now):
        for index, pair in enumerate(zip(kept, now, strict=True)):
            yield from differences(*pair, f"{place}/{index}")
    elif kept != now:
        yield f"{place}: {kept!r:.200} is now {now!r:.200}"


def keep(scratch):
    with serving(scratch / "data") as server:
        with pegbar.Client(server.address, "ana") as client:
            poses = [[what, at, pose(client, what, at)] for what, at in fill(client, scratch)]
            # It opens nothing but this store, and shows that a token outlasts an upgrade.
            token = client.create_token("ana", pegbar.Grant("admin"), note="Kept").secret
        with pegbar.Client(server.address, token=token) as client:
            client.revoke_token(
                client.create_token("ben", pegbar.Grant("reader", "heroes")).token.id
            )
            pegbard("backup", "--data", server.data, scratch / "backup")
            kept = {"token": token, "poses": poses, "seen": read_all(client, scratch)}
    number = format_of(scratch / "backup")
    if number in formats():
        sys.exit(f"The store of format {number} is kept already, and must stay as it is.")
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{number}.json.xz").write_bytes(lzma.compress(json.dumps(kept, indent=1).encode()))
    (FOLDER / f"{number}.db.xz").write_bytes(lzma.compress((scratch / "backup").read_bytes()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        keep(Path(folder))
