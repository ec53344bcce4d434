"""Backups, disks that are full, and disks that are not local."""

import resource
import sqlite3
import threading
from contextlib import closing

import pytest

from harness import ROOT, pegbard
from sharing.api import Api, key, refused


def test_a_backup_under_writes_is_one_revision_and_restores_whole(server, admin, serve, tmp_path):
    stop = threading.Event()

    def write():
        frame = 0
        while not stop.is_set():
            frame += 1
            admin.commit(key("hand", frame, frame), key("jaw", frame, frame))

    history = admin.watch().first.history_id
    admin.commit(key("hand", 0, 0), key("jaw", 0, 0))
    writer = threading.Thread(target=write)
    writer.start()
    try:
        said = pegbard("backup", "--data", server.data, tmp_path / "night's ?.db")
    finally:
        stop.set()
        writer.join()
    revision = int(said.split()[-1])
    assert said.replace("backed up", "restored") == pegbard(
        "restore", "--data", tmp_path / "restored", tmp_path / "night's ?.db"
    )
    assert not list(tmp_path.rglob("*partial*"))
    restored = Api(serve("restored").address, token=admin.token)
    expected = admin.keys("hand", rest=f"read {{ revision: {revision} }}")
    assert restored.keys("hand") == restored.keys("jaw") == expected
    with refused("REVISION_UNAVAILABLE", "restored from a backup"):
        restored.watch(f"after_revision: 1 history_id: '{history}'")
    assert restored("Undo").undone_revision == revision


def test_a_backup_into_a_folder_is_named_for_its_time(server, ana, tmp_path):
    ana.commit(key("hand", 0, 1))
    folder = tmp_path / "backups"
    assert "No such file" in pegbard("backup", "--data", server.data, f"{folder}/", check=False)
    folder.mkdir()
    said = pegbard("backup", "--data", server.data, folder)
    (file,) = folder.glob("pegbar-????????T??????Z.db")
    assert said.splitlines()[-1] == str(file)
    assert pegbard("restore", "--data", tmp_path / "new", file).startswith("restored")


def test_the_log_tells_a_new_library_from_an_old_one(server):
    server.stop()
    server.start()
    log = server.log.read_text()
    assert (log.count("made a new, empty store"), log.count('"serving"')) == (1, 2)


def test_backup_and_restore_overwrite_nothing_and_refuse_damage(server, ana, tmp_path):
    ana.commit(key("hand", 0, 1))
    good, bad, new = tmp_path / "good", tmp_path / "bad", tmp_path / "new"
    pegbard("backup", "--data", server.data, good)
    assert "exists already" in pegbard("backup", "--data", server.data, good, check=False)
    assert "in use" in pegbard("restore", "--data", server.data, good, check=False)
    assert "in use" in pegbard("restore", "--data", new, server.data / "library.db", check=False)
    server.stop()
    assert "holds a store" in pegbard("restore", "--data", server.data, good, check=False)
    for contents in (good.read_bytes()[:-5000], b"junk" * 2000):
        bad.write_bytes(contents)
        assert "no sound backup" in pegbard("restore", "--data", new, bad, check=False)
    bad.unlink()
    for file in (good, server.data / "library.db"):
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("UPDATE chunks SET data = x'00'")
    assert "fails its check" in pegbard("restore", "--data", new, good, check=False)
    assert "fails its check" in pegbard("backup", "--data", server.data, bad, check=False)
    assert not bad.exists()
    assert not (new / "library.db").exists()


def test_the_operator_prunes_a_served_library(server, ana):
    for value in range(5):
        ana.commit(key("hand", 0, value))
    data = ["prune", "--data", server.data]
    assert "from revision 0" in pegbard(*data, "--keep-days", 1)
    assert "would free" in pegbard(*data, "--keep-days", 0, "--dry-run")
    assert ana.value("hand", rest="read { revision: 2 }") == 0
    assert "chunks: 4), keeping all from revision 6" in pegbard(*data, "--keep-days", 0)
    assert "either" in pegbard(*data, check=False)
    assert "no store" in pegbard(
        "prune", "--data", server.data / "x", "--keep-days", 0, check=False
    )
    assert pegbard("check", "--data", server.data).startswith("ok")


def test_on_a_full_disk_writes_fail_clearly_reads_go_on_and_writes_resume(server, ana):
    head = ana.commit(key("hand", 0, 1))
    size = (server.data / "library.db-wal").stat().st_size
    resource.prlimit(
        server.process.pid, resource.RLIMIT_FSIZE, (size + 100, resource.RLIM_INFINITY)
    )
    for _ in range(3):
        with refused("DISK_FULL", "disk is full", "nothing was changed"):
            ana.commit(key("hand", 0, 2), rest="request_id: 'r'")
        assert (ana.head(), ana.value("hand"), ana("Search").total_count) == (head, 1, 1)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert ana.commit(key("hand", 0, 2), rest="request_id: 'r'") == head + 1
    assert pegbard("check", "--data", server.data).startswith("ok")


@pytest.mark.parametrize(
    ("magic", "name"), [("0x6969", "NFS"), ("0x65735546", "virtiofs"), ("0x01021997", "9p")]
)
def test_a_folder_on_a_shared_file_system_is_refused(tmp_path, magic, name):
    """Case 44."""
    mock = ROOT / "build" / "tests" / "libmock_file_system.so"
    assert mock.exists()
    said = pegbard(
        *("serve", "--data", tmp_path, "--listen", "127.0.0.1:0"),
        check=False,
        LD_PRELOAD=str(mock),
        PEGBAR_MOCK_FILE_SYSTEM=magic,
    )
    assert name in said
    assert "named volume" in said
    assert not (tmp_path / "library.db").exists()
