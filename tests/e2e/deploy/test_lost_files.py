"""A store whose files are taken away while it is served, and its restored copy."""

import pytest

import pegbar
from deploy.running import eventually, get, serving
from harness import PATIENCE, pegbard
from sharing.slide import create_slide, set_x, x_at


@pytest.mark.parametrize("name", ["library.db", "library.db-wal"])
def test_no_commit_is_taken_while_a_file_is_away(tmp_path, name):
    with serving(tmp_path / "a") as it, pegbar.Client(it.address, "ana", timeout=PATIENCE) as ana:
        create_slide(ana)
        (it.data / name).rename(tmp_path / "away")
        hasty = pegbar.Client(it.address, "ana", timeout=0.5)
        with hasty, pytest.raises(pegbar.PegbarError):
            set_x(hasty, 10, 1)
        eventually(lambda: get(it.http_address, "/healthz")[0] == 503)
        assert "deleted, moved or replaced" in it.log.read_text()
        assert x_at(ana, 10) == 10
        (tmp_path / "away").rename(it.data / name)
        assert set_x(ana, 10, 2) == 2


def test_a_restored_store_is_its_owners_alone(server, tmp_path):
    pegbard("backup", "--data", server.data, tmp_path / "backup")
    (tmp_path / "backup").chmod(0o644)
    pegbard("restore", "--data", tmp_path / "new", tmp_path / "backup")
    assert (tmp_path / "new/library.db").stat().st_mode & 0o777 == 0o600
