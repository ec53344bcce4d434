"""Small stores of each format, and what must be read from them. As a program, it adds today's."""

import dataclasses
import hashlib
import json
import lzma
import re
import sqlite3
import sys
import tempfile
from collections.abc import Mapping
from contextlib import closing
from datetime import datetime
from fractions import Fraction
from pathlib import Path

import pegbar
from deploy.cluster import Postgres, program
from deploy.kept_contents import fill
from deploy.running import run, serving
from harness import PATIENCE, pegbard
from library.studio import HIPS_Z, found, names

FOLDER = Path(__file__).with_name("stores")
# PostgreSQL's formats have numbers of their own.
DUMPS = FOLDER / "postgres"
FRAMES = [0, 0.5, 2, 7.25, 10]


def formats(folder=FOLDER):
    return sorted(int(file.name.partition(".")[0]) for file in folder.glob("*.json.xz"))


def load(file):
    return lzma.decompress(file.read_bytes())


def ask(file, sql):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(sql).fetchall()


def format_of(file):
    return ask(file, "PRAGMA user_version")[0][0]


def unpack(number, data):
    """Makes `data` the folder of that format's store. Returns what was kept with it."""
    data.mkdir()
    (data / "library.db").write_bytes(load(FOLDER / f"{number}.db.xz"))
    return json.loads(load(FOLDER / f"{number}.json.xz"))


def format_of_database(postgres, url):
    return int(postgres.sql("SELECT format FROM pegbar.head", url))


def dump(url, *options):
    """The store as plain SQL, without what ties it to one user or one build of PostgreSQL."""
    command = [program("pg_dump"), "--schema=pegbar", "--no-owner", "--no-privileges", *options]
    text = run(*command, url, timeout=PATIENCE)
    return re.sub(r"^(-- Dumped |\\(un)?restrict ).*\n", "", text, flags=re.MULTILINE)


def restore_dump(number, url):
    """Puts that format's store in an empty database. Returns what was kept with it."""
    script = load(DUMPS / f"{number}.sql.xz").decode()
    command = [program("psql"), "-Xq", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file=-"]
    run(*command, url, input=script, timeout=PATIENCE)
    return json.loads(load(DUMPS / f"{number}.json.xz"))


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


def make(scratch, copy, *flags):
    """Fills a new store. Returns what `copy` gives once it is at rest, and what is read from it."""
    scratch.mkdir()
    with serving(scratch / "data", *flags) as server:
        with pegbar.Client(server.address, "ana") as client:
            poses = [[what, at, pose(client, what, at)] for what, at in fill(client, scratch)]
            # It opens nothing but this store, and shows that a token outlasts an upgrade.
            token = client.create_token("ana", pegbar.Grant("admin"), note="Kept").secret
        with pegbar.Client(server.address, token=token) as client:
            client.revoke_token(
                client.create_token("ben", pegbar.Grant("reader", "heroes")).token.id
            )
        server.stop()
        store = copy()
        server.start()
        with pegbar.Client(server.address, token=token) as client:
            return store, {"token": token, "poses": poses, "seen": read_all(client, scratch)}


def keep(folder, number, suffix, store, kept):
    """Returns whether it added them: what is kept already must stay as it is."""
    if number in formats(folder):
        return False
    folder.mkdir(exist_ok=True)
    for ending, contents in ((suffix, store), ("json", json.dumps(kept, indent=1).encode())):
        file = folder / f"{number}.{ending}.xz"
        file.write_bytes(lzma.compress(contents))
        print(f"Added {file}")
    return True


def keep_sqlite(scratch):
    def back_up():
        pegbard("backup", "--data", scratch / "data", scratch / "backup")
        return (scratch / "backup").read_bytes()

    store, kept = make(scratch, back_up)
    return keep(FOLDER, format_of(scratch / "backup"), "db", store, kept)


def keep_postgres(scratch):
    with closing(Postgres()) as postgres:
        url = postgres.new_database()
        store, kept = make(scratch, lambda: dump(url).encode(), "--store", url)
        return keep(DUMPS, format_of_database(postgres, url), "sql", store, kept)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as top:
        added = [keep_sqlite(Path(top, "sqlite")), keep_postgres(Path(top, "postgres"))]
    if not any(added):
        sys.exit("The stores of today's formats are kept already, and must stay as they are.")
