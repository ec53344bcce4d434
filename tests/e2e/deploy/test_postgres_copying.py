"""Moving a library between a folder and a database, and backing one up."""

import contextlib
import sqlite3

import pytest

from deploy.cluster import PASSWORD
from harness import Server, pegbard
from sharing.api import Api, animation, batch, key, refused

RETRIED = batch(key("hand", 0, 2), rest="request_id: 'once'")
# Longer than PostgreSQL can index.
LONG = "".join(f"{n * 7919:x}" for n in range(700))[:3000]


@pytest.fixture
def lead(server):
    """An admin's caller, whose library has history, a pruned start, a lock and a revoked token."""
    ana = Api(server.address, "ana")
    ana.commit(*animation())
    caller = ana.token_for("lead", "admin")
    caller.commit(key("hand", 0, 1), key(LONG + "a", 0, 5), key(LONG + "b", 0, 6))
    caller("PruneHistory", "from_revision: 2")
    caller("Commit", RETRIED)
    caller("AcquireLock", "data_block: 'shot'")
    caller.editor = caller.token_for("ben", "editor").token
    gone = caller.token_for("cy", "editor")
    caller("RevokeToken", f"token: '{gone.id}'")
    caller.revoked = gone.token
    return caller


def assert_is_the_library_of(lead, server):
    there = Api(server.address, token=lead.token)
    for call in ("ListHistory", "Search", "GetTeam", "ListTokens", "GetUndoState"):
        assert there(call) == lead(call)
    assert [there.value(path) for path in ("hand", LONG + "a", LONG + "b")] == [2, 5, 6]
    assert there.value("hand", rest="read { revision: 2 }") == 1
    assert there("Commit", RETRIED).revision == 3
    with refused("REVISION_UNAVAILABLE", "pruned"):
        there.value("hand", rest="read { revision: 1 }")
    with refused("LOCKED"):
        Api(server.address, token=lead.editor).commit(key("hand", 0, 9))
    with refused("UNAUTHENTICATED", "revoked"):
        Api(server.address, token=lead.revoked).head()
    assert there.watch().first.history_id != lead.watch().first.history_id
    return there


def test_a_served_library_is_copied_whole_to_a_database_and_back(
    tmp_path, server, lead, database, serve_store
):
    assert pegbard("copy", server.data, database) == (
        "copied and checked 1 data-block at revision 3\n"
    )
    shared = assert_is_the_library_of(lead, serve_store(database))
    back = Server(tmp_path / "back")
    pegbard("copy", database, back.data)
    back.start()
    try:
        for caller in (shared, assert_is_the_library_of(lead, back)):
            caller("Undo")
            assert caller.value("hand") == 1
    finally:
        back.stop()
    assert pegbard("check", "--store", database).startswith("ok")
    assert pegbard("check", "--data", back.data).startswith("ok")


def test_a_database_is_backed_up_to_a_file_and_restored(
    tmp_path, postgres, server, lead, database, serve_store
):
    pegbard("copy", server.data, database)
    file, other = tmp_path / "monday.db", postgres.new_database()
    assert "at revision 3" in pegbard("backup", "--store", database, file)
    assert file.stat().st_mode & 0o077 == 0
    assert "exists already" in pegbard("backup", "--store", database, file, check=False)
    assert "at revision 3" in pegbard("restore", "--store", other, file)
    assert_is_the_library_of(lead, serve_store(other))


def test_a_copy_overwrites_nothing_and_leaves_nothing_of_a_damaged_library(
    tmp_path, postgres, server, lead, database, serve_store
):
    def refusal(source, target):
        line = pegbard("copy", source, target, check=False)
        assert PASSWORD not in line
        return line

    assert "no store in postgresql://" in refusal(database, tmp_path / "new")
    assert not (tmp_path / "new").exists()
    idle = serve_store(database)
    assert "a server is using it" in refusal(server.data, database)
    idle.stop()
    pegbard("copy", server.data, database)
    assert "holds a store" in refusal(server.data, database)
    server.stop()
    assert "holds a store" in refusal(database, server.data)

    with contextlib.closing(sqlite3.connect(server.data / "library.db")) as file, file:
        file.execute("UPDATE chunks SET data = x'00'")
    empty = postgres.new_database()
    assert "is not kept" in refusal(server.data, empty)
    assert "no store" in pegbard("check", "--store", empty, check=False)
    postgres.sql("UPDATE pegbar.log SET entry = 'damaged'", database)
    assert "damaged" in refusal(database, tmp_path / "new")
    assert "no store" in pegbard("check", "--data", tmp_path / "new", check=False)
