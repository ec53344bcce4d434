"""Calls and watches over gRPC-Web, beside the same over gRPC."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pegbar
from clients.http_peers import Relay, shut
from deploy.running import BVH, do_the_main_job, serving
from harness import PATIENCE, Cli
from sharing.slide import X, create_slide, set_x, x_at
from sharing.test_tls import files, refusal  # noqa: F401 - a fixture

# ruff: noqa: F811


@pytest.fixture
def web(server):
    with pegbar.Client(f"http://{server.http_address}", "Zoë", timeout=PATIENCE) as connected:
        yield connected


@pytest.fixture
def relay(server):
    with Relay(server.http_address) as running:
        yield running


@pytest.fixture
def secure(request, tmp_path, files):
    name = getattr(request, "param", "here")
    flags = "--tls-cert", files / f"{name}.pem", "--tls-key", files / f"{name}.key"
    with serving(tmp_path / "secure", *flags) as running:
        yield running


def test_the_command_does_the_main_job(server, tmp_path):
    (tmp_path / "walk.bvh").write_text(BVH)
    cli, url = Cli(server), f"http://{server.http_address}/"
    do_the_main_job(lambda *words: cli(*words, "--server", url).stdout, tmp_path / "walk.bvh")


def test_errors_are_those_of_grpc(web, client):
    create_slide(web)
    set_x(web, 1, 5)

    def commit_late(caller):
        with caller.edit(base_revision=1) as edit:
            edit.set_keys("slide", X, 1, 6)

    for mistake in [
        lambda caller: caller.evaluate("100% wälk\\", 0),
        lambda caller: caller.evaluate("slide", float("nan")),
        lambda caller: caller.at(revision=99).stream_poses("slide", 0),
        lambda caller: caller.watch("gone"),
        lambda caller: caller.stream_ghosts("gone", 0).next(PATIENCE),
        lambda caller: caller.redo(),
        create_slide,
        commit_late,
    ]:
        seen = []
        for caller in (web, client):
            with pytest.raises(pegbar.PegbarError) as caught:
                mistake(caller)
            error = caught.value
            words = re.sub("Zoë|tester", "someone", str(error))
            seen.append((type(error), error.code, error.reason, error.request_id, words))
        assert seen[0] == seen[1]


def test_big_uploads_commits_and_replies(web, client, tmp_path):
    rows = 150_000
    motion = "".join(
        f"{row}.000000 0.000000 0.000000 0.0000 0.0000 0.0000\n" for row in range(rows)
    )
    file = tmp_path / "long.bvh"
    file.write_text(f"{BVH.partition('Frames')[0]}Frames: {rows}\nFrame Time: 0.04\n{motion}")
    assert file.stat().st_size > 4 << 20
    web.import_files(file)
    poses = web.evaluate("long", pegbar.Range(0, rows - 1))
    assert poses.values.nbytes > 8 << 20
    np.testing.assert_array_equal(poses["hand"][:, 0, 3], np.arange(rows))
    runs = list(web.stream_poses("long", pegbar.Range(0, 4999)))
    assert all(run.values.flags.aligned and run.frames.flags.aligned for run in runs)
    np.testing.assert_array_equal(np.concatenate([run.values for run in runs]), poses.values[:5000])

    web.export_bundle(tmp_path / "web.pegbar", "animation/long")
    client.export_bundle(tmp_path / "grpc.pegbar", "animation/long")
    assert (tmp_path / "web.pegbar").read_bytes() == (tmp_path / "grpc.pegbar").read_bytes()

    edit = web.edit()
    edit.set_samples("long", '["noise"]', 0, np.zeros((17 << 10, 1024), np.float32))
    with pytest.raises(pegbar.LimitExceededError, match="64 MiB") as caught:
        edit.commit()
    assert (caught.value.request_id, web.revision()) == (None, 1)


def test_threads_share_a_client_and_each_gets_its_own_replies(web):
    create_slide(web)
    frames = list(range(100)) * 3
    with ThreadPoolExecutor(12) as threads:
        assert list(threads.map(lambda frame: x_at(web, frame), frames)) == frames


def test_a_watch_goes_on_over_a_restart_and_misses_nothing(server, web):
    create_slide(web)
    with web.watch() as watch:
        for stop in (server.kill, server.stop):
            before = set_x(web, 1, server.process.pid)
            stop()
            server.start()
            after = set_x(web, 2, server.process.pid)
            commits = [watch.next(PATIENCE), watch.next(PATIENCE)]
            assert [each.revision for each in commits] == [before, after]
            assert commits[1].entry.author == "Zoë"


def test_connections_are_kept_and_one_that_has_ended_is_not_used(relay):
    with pegbar.Client(relay.url, retry_for=0) as client:
        create_slide(client)
        for frame in range(50):
            x_at(client, frame)
        assert len(relay.sockets) < 10
        shut(*relay.sockets)
        assert set_x(client, 1, 2) == 2


def test_a_forked_child_leaves_its_parents_connections_alone(relay):
    with pegbar.Client(relay.url, retry_for=0) as client:
        client.revision()
        before = len(relay.sockets)
        if (child := os.fork()) == 0:
            try:
                os._exit(create_slide(client))
            finally:
                os._exit(99)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1
        assert len(relay.sockets) > before
        assert client.revision() == 1


def test_a_commit_whose_reply_is_lost_applies_once(relay, client):
    create_slide(client)
    with pegbar.Client(relay.url) as patient:
        relay.cut_reply_to("Commit")
        assert (set_x(patient, 1, 2), relay.cuts) == (2, 1)
    with pegbar.Client(relay.url, retry_for=0) as hasty:
        hasty.revision()
        relay.cut_reply_to("Commit")
        edit = hasty.edit()
        edit.scale_keys("slide", value_factor=2)
        with pytest.raises(pegbar.UnreachableError, match="lost the connection") as caught:
            edit.commit()
        assert (caught.value.connected, caught.value.request_id) == (True, edit.request_id)
        assert edit.commit().revision == 3
    assert (x_at(client, 100), client.revision()) == (200, 3)


def test_a_call_that_cannot_be_repeated_is_sent_once(relay):
    with pegbar.Client(relay.url) as client:
        secret = client.create_token("root", pegbar.Grant("admin")).secret
    with pegbar.Client(relay.url, token=secret) as root:
        root.revision()
        relay.cut_reply_to("CreateToken")
        with pytest.raises(pegbar.UnreachableError):
            root.create_token("ana", pegbar.Grant("editor"))
        assert [token.user for token in root.list_tokens()].count("ana") <= 1


def test_a_broken_stream_of_poses_goes_on(relay, client):
    create_slide(client)
    with pegbar.Client(relay.url) as web:
        relay.cut_reply_to("StreamPoses", after=1 << 20)
        poses = web.evaluate("slide", pegbar.Range(0, 100, 0.001))
    assert relay.cuts == 1
    np.testing.assert_allclose(poses.values[:, 0, 0, 3], np.arange(100_001) / 1000, atol=1e-4)


def test_a_relay_with_no_server_behind_it_leaves_no_doubt(server, relay):
    server.stop()
    assert "hung up before any call" in refusal(relay.url)


def test_a_proxy_is_used_only_on_request(server, monkeypatch):
    url = f"http://{server.http_address}"
    with Relay(server.http_address, is_proxy=True) as proxy:
        monkeypatch.setenv("grpc_proxy", f"http://ana:p%40ss@{proxy.address}")
        for use_proxy, exempt, count in [
            (False, "", 0),
            (True, "studio.invalid, 127.0.0.0/8", 0),
            (True, "studio.invalid", 1),
        ]:
            monkeypatch.setenv("no_grpc_proxy", exempt)
            with pegbar.Client(url, use_proxy=use_proxy) as client:
                assert (client.revision(), len(proxy.connects)) == (0, count)
        assert proxy.connects[0].startswith(f"CONNECT {server.http_address} ")
        assert "Proxy-Authorization: Basic YW5hOnBAc3M=" in proxy.connects[0]


@pytest.mark.parametrize("scheme", ["https://", "http://"])
def test_calls_streams_and_tokens_go_over_tls(secure, files, scheme):
    address, authority = scheme + secure.http_address, files / "studio.pem"
    with pegbar.Client(address, ca_file=authority) as client:
        secret = client.create_token("ana", pegbar.Grant("editor")).secret
        with pytest.raises(pegbar.UnauthenticatedError):
            client.revision()
    with pegbar.Client(address, ca_file=authority, token=secret) as ana, ana.watch() as watch:
        secure.kill()
        secure.start()
        create_slide(ana)
        assert watch.next(PATIENCE).entry.author == "ana"
        assert len(ana.evaluate("slide", pegbar.Range(0, 100, 0.001))) == 100_001
        with ana.stream_ghosts("slide", 5) as stream:
            assert stream.next(PATIENCE).frames.tolist() == [3, 4, 6, 7]
        with pytest.raises(pegbar.PermissionDeniedError):
            list(ana.list_tokens())


def test_mistakes_with_tls_are_explained(server, secure, files):
    url = f"https://{secure.http_address}"
    assert f"write its address as {url}" in refusal(f"http://{secure.http_address}")
    assert "did not answer in TLS" in refusal(f"https://{server.http_address}")
    assert "not trusted" in refusal(url)
    assert "not trusted" in refusal(url, ca_file=files / "stranger.pem")
    with pytest.raises(pegbar.InvalidFileError, match="no certificate"):
        pegbar.Client(url, ca_file=files / "studio.key")


@pytest.mark.parametrize("secure", ["elsewhere"], indirect=True)
def test_a_certificate_for_another_host_is_refused(secure, files):
    url = f"https://{secure.http_address}"
    assert "for another host" in refusal(url, ca_file=files / "studio.pem")


def test_each_port_is_told_from_the_other(server, secure, files):
    for running, grpc, http, settings in [
        (server, "", "http://", {}),
        (secure, "tls://", "https://", {"ca_file": files / "studio.pem"}),
    ]:
        said = refusal(http + running.address, **settings)
        assert f"gRPC port, not the HTTP port; write it as {grpc}{running.address}," in said
        said = refusal(grpc + running.http_address, **settings)
        assert f"HTTP port, not the gRPC port; write it as {http}{running.http_address}," in said
