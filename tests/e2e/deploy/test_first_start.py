"""What a container or a service needs of a start."""

import socket

import pytest

import pegbar
from deploy.running import ANY_PORT, configured, refusal, serving
from harness import PATIENCE, pegbard

MAKE = "--make-admin-token"


def test_the_first_start_makes_one_admin_token_and_says_where(tmp_path):
    data = tmp_path / "a"
    file = data / "admin-token"
    with serving(data, MAKE) as server:
        secret = file.read_text().strip()
        with pegbar.Client(server.address, token=secret) as admin:
            admin.create_token("ana", pegbar.Grant("editor"))
        with pegbar.Client(server.address) as stranger, pytest.raises(pegbar.PegbarError):
            stranger.create_token("eve", pegbar.Grant("editor"))
    assert file.stat().st_mode & 0o777 == 0o600
    assert str(file) in server.log.read_text()
    assert secret[-64:] not in server.log.read_text()

    file.unlink()
    with serving(data, MAKE):
        assert not file.exists()
        assert len(pegbard("token", "ls", "--data", data).splitlines()) == 2


def test_no_token_is_made_that_cannot_be_handed_over(tmp_path):
    (tmp_path / "admin-token").mkdir()
    assert "cannot write" in refusal("serve", "--data", tmp_path, "--listen", ANY_PORT, MAKE)
    assert pegbard("token", "ls", "--data", tmp_path) == ""


def test_systemd_is_told_of_the_start_and_the_stop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("notify")
        manager.settimeout(PATIENCE)
        with configured("--data", "a", "--listen", ANY_PORT, NOTIFY_SOCKET="notify"):
            assert manager.recv(100) == b"READY=1"
        assert manager.recv(100) == b"STOPPING=1"
