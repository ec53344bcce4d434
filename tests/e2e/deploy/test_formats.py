"""Stores of every format, and their upgrades."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

import pegbar
from deploy.kept_stores import (
    DUMPS,
    ask,
    differences,
    dump,
    format_of,
    format_of_database,
    formats,
    pose,
    read_all,
    restore_dump,
    unpack,
)
from deploy.running import ANY_PORT, refusal, serving
from harness import pegbard
from library.studio import HIPS_Z, commit


def schema(file):
    return ask(file, "SELECT name, sql FROM sqlite_schema ORDER BY name")


def contents(file):
    with closing(sqlite3.connect(file)) as database:
        return format_of(file), sorted(database.iterdump())


@pytest.fixture(scope="module")
def new_file(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("new") / "a") as server:
        return server.data / "library.db"


@pytest.fixture(scope="module")
def new_database(postgres, tmp_path_factory):
    url = postgres.new_database()
    with serving(tmp_path_factory.mktemp("new") / "a", "--store", url):
        return url


def assert_is_whole(client, kept, scratch):
    for subject, revision, matrices in kept["poses"]:
        np.testing.assert_allclose(pose(client, subject, revision), matrices, atol=1e-5)
    assert list(differences(kept["seen"], read_all(client, scratch))) == []


def assert_gives(data, kept):
    with serving(data) as it, pegbar.Client(it.address, token=kept["token"]) as client:
        assert_is_whole(client, kept, data.parent)
    assert pegbard("check", "--data", data).startswith("ok")
    return it.log.read_text()


def test_every_format_has_a_kept_store(new_file):
    assert formats() == list(range(1, format_of(new_file) + 1)), "run tests/keep-store"


@pytest.mark.parametrize("number", formats())
def test_a_kept_store_opens_whole_and_is_backed_up_if_it_is_upgraded(number, tmp_path, new_file):
    data = tmp_path / "a"
    kept = unpack(number, data)
    before = contents(data / "library.db")
    assert before[0] == number
    log = assert_gives(data, kept)
    assert schema(data / "library.db") == schema(new_file), "changed tables need a migration"
    backups = list(data.glob("library-format-*"))
    if number == format_of(new_file):
        assert backups == []
        backup = tmp_path / "backup/library.db"
        unpack(number, backup.parent)
    else:
        (backup,) = backups
        assert str(backup) in log
        assert contents(backup) == before
        assert backup.stat().st_mode & 0o777 == 0o600
    pegbard("restore", "--data", tmp_path / "restored", backup)
    assert_gives(tmp_path / "restored", kept)


def test_every_format_of_postgres_has_a_kept_dump(postgres, new_database):
    newest = format_of_database(postgres, new_database)
    assert formats(DUMPS) == list(range(1, newest + 1)), "run tests/keep-store"


@pytest.mark.parametrize("number", formats(DUMPS))
def test_a_kept_dump_opens_whole_and_takes_new_keys(
    number, tmp_path, postgres, database, new_database, serve_store
):
    kept = restore_dump(number, database)
    assert format_of_database(postgres, database) == number
    with pegbar.Client(serve_store(database).address, token=kept["token"]) as client:
        assert_is_whole(client, kept, tmp_path)
        commit(client, "set_keys", "stroll", HIPS_Z, 20, 11, layer="Tweak")
    # Another server has nothing in its caches.
    with pegbar.Client(serve_store(database).address, token=kept["token"]) as client:
        keys = client.get_keys("stroll", HIPS_Z, layer="Tweak")
        assert (keys.frames[-1], keys.values[-1]) == (20, 11)
    assert pegbard("check", "--store", database).startswith("ok")

    tables = [dump(url, "--schema-only") for url in (database, new_database)]
    assert tables[0] == tables[1], "changed tables need a migration"
    is_upgraded = number < format_of_database(postgres, new_database)
    backups = postgres.sql("SELECT nspname FROM pg_namespace WHERE nspname ~ '^pegbar_'", database)
    assert backups == (f"pegbar_format_{number}" if is_upgraded else "")


def test_the_comparison_allows_new_fields_and_nothing_else():
    kept = {"a": [{"b": 1}]}
    assert list(differences(kept, {"a": [{"b": 1, "c": 2}], "d": 3})) == []
    for now in ({}, {"a": []}, {"a": [{}]}, {"a": [{"b": 2}]}, {"a": [{"b": 1}, {"b": 1}]}):
        assert len(list(differences(kept, now))) == 1


@pytest.mark.parametrize("command", ["serve", "check", "reindex", "token ls"])
def test_a_newer_format_is_refused_and_left_alone(tmp_path, new_file, command):
    file = tmp_path / "a/library.db"
    unpack(formats()[-1], file.parent)
    newer = format_of(new_file) + 1
    ask(file, f"PRAGMA user_version = {newer}")
    before = file.read_bytes()
    said = refusal(*command.split(), "--data", file.parent, PEGBARD_LISTEN=ANY_PORT)
    assert f"newer format {newer}" in said
    assert file.read_bytes() == before
