"""pegbard check and pegbard reindex, on copies of one library in which damage is planted."""

import contextlib
import ctypes
import ctypes.util
import hashlib
import shutil
import sqlite3
import subprocess
import threading
from types import SimpleNamespace

import pytest

import pegbar
from harness import PATIENCE, PEGBARD, Server
from library.studio import HIPS_X, PNG, commit, create_heroes, create_shot, id_of, set_speed


def pegbard(command, data):
    arguments = [PEGBARD, command, "--data", data]
    return subprocess.run(arguments, capture_output=True, text=True, timeout=PATIENCE, check=False)


def checksum(revision, key, value):
    """As storage/checksum.h, so that a record can be wrong and yet look sound."""
    xxh3 = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits_withSeed
    xxh3.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_int64
    xxh3.restype = ctypes.c_int64
    return xxh3(value, len(value), xxh3(key, len(key), revision))


class Database:
    """The file of a library whose server is stopped."""

    def __init__(self, folder, names):
        self.folder = folder
        self.file = folder / "library.db"
        self.names = names

    def run(self, sql, *parameters):
        with contextlib.closing(sqlite3.connect(self.file)) as connection, connection:
            return connection.execute(sql, parameters).fetchall()

    def remove(self, prefix):
        """Without a trace, all records whose keys start so."""
        start = prefix.format(**self.names).encode()
        for table in "record_versions", "record_keys":
            sql = f"DELETE FROM {table} WHERE substr(key, 1, ?) = ? RETURNING 1"
            assert self.run(sql, len(start), start)

    def forge(self, key, change):
        """Changes a record's latest version, or makes one, with a checksum to match."""
        key = key.format(**self.names).encode()
        latest = "SELECT revision, value FROM record_versions WHERE key = ? ORDER BY 1 DESC"
        revision, value = next(iter(self.run(latest, key)), (1, b""))
        value = change(value)
        row = key, revision, checksum(revision, key, value), value
        [(version,)] = self.run(
            "REPLACE INTO record_versions VALUES (NULL, ?, ?, ?, ?) RETURNING id", *row
        )
        self.run("REPLACE INTO record_keys VALUES (?, ?, ?)", key, revision, version)

    def lose_chunk(self, name):
        assert self.run("DELETE FROM chunks WHERE hash = ? RETURNING 1", self.names[name])

    def overwrite_page(self, table):
        [(page,)] = self.run("SELECT rootpage FROM sqlite_schema WHERE name = ?", table)
        [(size,)] = self.run("PRAGMA page_size")
        with self.file.open("r+b") as file:
            file.seek((page - 1) * size)
            file.write(b"\x55" * size)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """It has a version, a preview, a deep tree of keys, a pin, and something in the trash."""
    server = Server(tmp_path_factory.mktemp("check") / "library")
    server.start()
    with pegbar.Client(server.address, "tester", timeout=PATIENCE) as client:
        heroes = create_heroes(client)
        commit(heroes, "set_preview", "walk", PNG)
        commit(heroes, "publish", "walk")
        create_shot(client, "walk")
        pinned = commit(client, "create_animation", "spare")
        create_shot(client, pegbar.Reference("run", revision=heroes.search().revision), "pinned")
        commit(client, "delete_data_block", pinned.id)
        commit(heroes, "set_keys", "walk", HIPS_X, range(3000), [f * f % 97 for f in range(3000)])
        set_speed(heroes, 7, "run")
        names = {name: id_of(client, name) for name in ("walk", "run", "figure", "shot")}
        names["state"] = bytes.fromhex(next(iter(client.list_versions("walk"))).state)
        names["preview"] = hashlib.sha256(PNG).digest()
    server.stop()
    return SimpleNamespace(folder=server.data, names=names)


@pytest.fixture
def database(original, tmp_path):
    return Database(shutil.copytree(original.folder, tmp_path / "copy"), original.names)


def faults(database):
    result = pegbard("check", database.folder)
    assert result.returncode == 3, result
    assert "found; pegbard reindex mends" in result.stderr
    return result.stdout


@contextlib.contextmanager
def serving(database):
    server = Server(database.folder)
    server.start()
    try:
        with pegbar.Client(server.address, "tester", timeout=PATIENCE) as client:
            yield client
    finally:
        server.stop()


def test_a_sound_library_passes_and_is_left_alone(database):
    before = database.file.read_bytes()
    result = pegbard("check", database.folder)
    [(head,)] = database.run("SELECT max(revision) FROM log")
    assert (result.returncode, result.stdout) == (0, f"ok: 5 data-blocks at revision {head}\n")
    assert database.file.read_bytes() == before


@pytest.mark.parametrize("command", ["check", "reindex"])
def test_no_library_is_made(command, tmp_path):
    for folder in tmp_path, tmp_path / "absent":
        result = pegbard(command, folder)
        assert (result.returncode, list(tmp_path.iterdir())) == (1, [])
        assert "no store in" in result.stderr
    (tmp_path / "library.db").write_text("a shopping list")
    assert "not a Pegbar store" in pegbard(command, tmp_path).stderr


def test_a_check_runs_beside_a_busy_server_and_a_reindex_does_not(server, heroes):
    done = threading.Event()

    def work():
        for number in range(100_000):
            create_shot(heroes, "walk", f"shot {number}")
            if done.is_set():
                return

    worker = threading.Thread(target=work)
    worker.start()
    results = [pegbard("check", server.data) for _ in range(4)]
    done.set()
    worker.join()
    assert [result.returncode for result in results] == [0] * 4, results
    assert "in use by another server" in pegbard("reindex", server.data).stderr


def sql(statement):
    return lambda database: database.run(statement)


STRAY = "f" * 32
LOST = {
    "page": (lambda d: d.overwrite_page("log_scopes"), "the database file"),
    "old record": (
        sql("UPDATE record_versions SET value = x'00' WHERE id = 1"),
        "of revision 1 fails its checksum",
    ),
    "log entry": (
        sql("UPDATE log SET entry = x'00' WHERE revision = 2"),
        "the log entry of revision 2 fails its checksum",
    ),
    "gap": (sql("DELETE FROM log WHERE revision = 3"), "the log goes from revision 2 to 4"),
    "last commit": (
        sql("DELETE FROM log WHERE revision = (SELECT max(revision) FROM log)"),
        "has changes but no log entry",
    ),
    "key list": (sql("UPDATE record_keys SET version = 1"), "does not name the latest version"),
    "chunk": (sql("UPDATE chunks SET data = x'00' WHERE id = 1"), "does not have its hash"),
    "preview": (lambda d: d.lose_chunk("preview"), "is missing"),
    "state": (lambda d: d.lose_chunk("state"), "no sound state"),
    "target": (lambda d: d.remove("b{figure}"), "which does not exist"),
    "header": (lambda d: d.remove("b{shot}h"), "no header"),
    "unparsed": (lambda d: d.forge("b{shot}h", lambda _: b"\xff"), "does not parse"),
    "invalid": (
        lambda d: d.forge("b{shot}h", lambda value: value.replace(b"shot", b"sh\nt")),
        "control character",
    ),
}
MENDABLE = {
    "index entry": (lambda d: d.remove("ir{walk}"), "the index lacks the entry"),
    "stray entry": (lambda d: d.forge("if" + STRAY, bytes), "the index has the stray entry"),
    "no count": (lambda d: d.remove("c{walk}"), "user count is 0, and a recount gives 1"),
    "count": (lambda d: d.forge("c{walk}", lambda _: b"9"), "user count is 9, and a recount"),
    "stray count": (lambda d: d.forge("c" + STRAY, lambda _: b"1"), "and a recount gives 0"),
    "kept": (
        lambda d: d.forge("b{shot}h", lambda value: value + b"\xa2\x01\x20" + STRAY.encode()),
        "beneath its pins",
    ),
    "no items": (sql("DELETE FROM items"), "search item is missing"),
    "item": (sql("UPDATE items SET checksum = 0"), "fails its checksum"),
    "stale item": (
        lambda d: d.forge("b{shot}h", lambda value: value.replace(b"tester", b"toster")),
        "search item is out of date",
    ),
    "stray item": (lambda d: d.remove("b{shot}"), "a search finds"),
    "full text": (sql("DELETE FROM item_words"), "has the wrong words"),
    "postings": (sql("DELETE FROM item_words_data WHERE id > 10"), "index"),
    "word list": (sql("DELETE FROM words"), 'miscounts "walk"'),
    "no table": (sql("DROP TABLE item_words"), "the search index cannot be read"),
}


@pytest.mark.parametrize("kind", LOST)
def test_damage_is_named(database, kind):
    plant, words = LOST[kind]
    plant(database)
    assert words in faults(database)


@pytest.mark.parametrize("kind", MENDABLE)
def test_wrong_derived_data_is_named_and_then_mended(database, kind):
    plant, words = MENDABLE[kind]
    plant(database)
    assert words in faults(database)
    assert pegbard("reindex", database.folder).returncode == 0
    assert pegbard("check", database.folder).stdout.startswith("ok")


def test_the_loss_of_any_chunk_that_the_head_needs_is_found(database):
    """No edit in this library left a chunk that is not in a version, pin, or the head."""
    for row in database.run("SELECT * FROM chunks"):
        database.run("DELETE FROM chunks WHERE id = ?", row[0])
        assert row[1].hex()[:16] in faults(database)
        database.run("INSERT INTO chunks VALUES (?, ?, ?)", *row)


def test_at_most_a_hundred_faults_are_listed(database):
    for number in range(103):
        database.forge(f"if{number:032}", bytes)
    assert faults(database).splitlines()[100:] == ["and 3 more"]


def test_a_reindex_keeps_results_and_undo(database):
    with serving(database) as client:
        before = list(client.search())
    database.run("DELETE FROM items")
    assert pegbard("reindex", database.folder).stdout.startswith("indexed 5 data-blocks")
    with serving(database) as client:
        assert list(client.search()) == before
        client.undo()
    assert pegbard("check", database.folder).returncode == 0
