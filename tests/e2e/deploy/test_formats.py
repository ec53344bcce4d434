"""Stores of every format, and their upgrades."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

import pegbar
from deploy.kept_stores import ask, format_of, formats, pose, unpack
from deploy.running import ANY_PORT, refusal, serving
from harness import pegbard
from library.studio import found

LATEST = formats()[-1]


def schema(file):
    return ask(file, "SELECT name, sql FROM sqlite_schema ORDER BY name")


def contents(file):
    with closing(sqlite3.connect(file)) as database:
        return format_of(file), sorted(database.iterdump())


@pytest.fixture(scope="module")
def new_file(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("new") / "a") as server:
        return server.data / "library.db"


def assert_gives(data, poses):
    with serving(data, "--ignore-tokens") as it, pegbar.Client(it.address, "ana") as client:
        for subject, revision, matrices in poses:
            np.testing.assert_allclose(pose(client, subject, revision), matrices, atol=1e-5)
        assert found(client.search("stroll")) == ["stroll"]
        client.undo()
    assert pegbard("check", "--data", data).startswith("ok")
    return it.log.read_text()


def test_every_format_has_a_kept_store(new_file):
    assert formats() == list(range(1, format_of(new_file) + 1)), "run tests/keep-store"


@pytest.mark.parametrize("number", formats())
def test_a_kept_store_gives_its_poses_after_a_backup_and_an_upgrade(number, tmp_path, new_file):
    data = tmp_path / "a"
    poses = unpack(number, data)
    before = contents(data / "library.db")
    assert before[0] == number
    log = assert_gives(data, poses)
    assert schema(data / "library.db") == schema(new_file), "changed tables need a migration"
    backups = list(data.glob("library-format-*"))
    if number == LATEST:
        assert backups == []
        return
    (backup,) = backups
    assert str(backup) in log
    assert contents(backup) == before
    assert backup.stat().st_mode & 0o777 == 0o600
    pegbard("restore", "--data", tmp_path / "restored", backup)
    assert_gives(tmp_path / "restored", poses)


def test_an_upgrade_that_fails_halfway_changes_nothing(tmp_path):
    file = tmp_path / "a/library.db"
    poses = unpack(1, file.parent)
    # The name of a table that the upgrade makes after several others.
    ask(file, "CREATE INDEX words ON leases (checksum)")
    before = contents(file)
    flags = ("--listen", ANY_PORT, "--log-level", "warning")
    assert "stays at format 1" in refusal("serve", "--data", file.parent, *flags)
    assert contents(file) == before
    ask(file, "DROP INDEX words")
    assert_gives(file.parent, poses)


@pytest.mark.parametrize("command", ["serve", "check", "reindex", "token list"])
def test_a_newer_format_is_refused_and_left_alone(tmp_path, command):
    file = tmp_path / "a/library.db"
    unpack(LATEST, file.parent)
    ask(file, f"PRAGMA user_version = {LATEST + 1}")
    before = file.read_bytes()
    said = refusal(*command.split(), "--data", file.parent, PEGBARD_LISTEN=ANY_PORT)
    assert f"newer format {LATEST + 1}" in said
    assert file.read_bytes() == before
