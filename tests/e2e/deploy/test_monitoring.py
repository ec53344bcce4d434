"""The log, metrics and health."""

import re
import sqlite3
from contextlib import closing

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

import pegbar
from deploy.running import ANY_PORT, events, eventually, get, refusal, run, serving
from harness import PATIENCE, ROOT, pegbard
from sharing.slide import create_slide, set_x, x_at

JSON = ("--log-format", "json")


def metrics(server):
    """Each sample's value, by its name followed by the values of its labels."""
    status, text = get(server.http_address, "/metrics")
    assert status == 200
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    return {(s.name, *(s.labels[key] for key in sorted(s.labels))): s.value for s in samples}


def test_each_commit_has_a_line_in_which_text_stays_text(tmp_path):
    user, note = 'Zoë "\\ level=error', 'a\n{"message": "commit"}\x1b[2J\u2028\x9b%s {}'
    with serving(tmp_path / "a", *JSON) as server, pegbar.Client(server.address, user) as client:
        create_slide(client)
        set_x(client, 5, 1, note)
        client.undo()
    log = server.log.read_text()
    commits = events(log, "commit")
    assert [(c["revision"], c["user"], c["data_blocks"]) for c in commits] == [
        (revision, user, 1) for revision in (1, 2, 3)
    ]
    assert commits[1]["text"] == note
    assert log.replace("\n", "").isprintable()
    assert events(log, "serving")[0]["grpc"] == server.address
    assert all(call["seconds"] >= 1 for call in events(log, "slow call"))


def test_slow_calls_are_logged_as_warnings(tmp_path):
    flags = ("--slow-call", 0, "--log-level", "warning")
    with serving(tmp_path / "a", *flags) as server, pegbar.Client(server.address, "ana") as client:
        create_slide(client)
        with pytest.raises(pegbar.NotFoundError):
            client.evaluate("absent", 0)
    line = r'time="\S+Z" level="warning" message="slow call" method="(\w+)" user="ana" '
    line += r'result="(\w+)" seconds=[\d.]+'
    found = [re.fullmatch(line, each).groups() for each in server.log.read_text().splitlines()]
    assert found[-2:] == [("Commit", "OK"), ("Evaluate", "NOT_FOUND")]


def test_no_token_or_password_is_logged_even_if_a_user_pastes_one(tmp_path):
    with serving(tmp_path / "a", *JSON, "--slow-call", 0) as server:
        secret = pegbard("token", "create", "--data", server.data, "ana", "--role", "admin").strip()
        with pegbar.Client(server.address, token=secret) as client:
            create_slide(client)
            set_x(client, 5, 1, f"{secret} postgres://a:hunter2@b/c?password=hunter2&d")
        wrong = pegbar.Client(server.address, token=secret + "0")
        with wrong, pytest.raises(pegbar.PegbarError):
            x_at(wrong, 0)
    log = server.log.read_text()
    assert (
        events(log, "commit")[1]["text"] == f"{secret[:17]}*** postgres://a:***@b/c?password=***&d"
    )
    assert events(log, "slow call")[-1]["result"] == "UNAUTHENTICATED"
    assert secret[-64:] not in log


def test_metrics_count_calls_commits_the_cache_and_streams(server, client):
    create_slide(client)
    server.stop()
    server.start()
    with pegbar.Client(server.address, "tester") as again:
        set_x(again, 5, 1)
        for frame in range(3):
            x_at(again, frame)
        with pytest.raises(pegbar.NotFoundError):
            again.evaluate("absent", 0)
        with again.watch(), again.stream_ghosts("slide", 1) as ghosts:
            ghosts.next(PATIENCE)
            now = metrics(server)
    assert now["pegbar_calls_total", "Evaluate", "OK"] == 3
    assert now["pegbar_calls_total", "Evaluate", "NOT_FOUND"] == 1
    name = "pegbar_call_duration_seconds"
    buckets = [n for key, n in now.items() if (key[0], key[-1]) == (f"{name}_bucket", "Evaluate")]
    assert buckets == sorted(buckets)
    assert buckets[-1] == now[f"{name}_count", "Evaluate"] == 4
    assert now[f"{name}_sum", "Evaluate"] > 0
    assert now["pegbar_open_calls", "Evaluate"] == now["pegbar_commit_queue_length",] == 0
    assert (now["pegbar_commit_duration_seconds_count",], now["pegbar_revision",]) == (1, 2)
    assert 0 < now["pegbar_cache_bytes",] < now["pegbar_cache_budget_bytes",] == 1 << 30
    assert now["pegbar_cache_hits_total",] > 0
    assert now["pegbar_cache_misses_total",] > 0
    streams = [("pegbar_open_streams", method) for method in ("Watch", "StreamGhosts")]
    assert [now[key] for key in streams] == [1, 1]
    eventually(lambda: not any(metrics(server)[key] for key in streams))

    _, text = get(server.http_address, "/metrics")
    assert not re.search("slide|tester|absent", text)
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert set(re.findall(r"# TYPE (\w+)", text)) == set(
        re.findall(r"`((?:pegbar|process)_\w+)`", manual)
    )


def test_off_loopback_metrics_need_their_own_token(tmp_path):
    data, file = tmp_path / "a", tmp_path / "token"
    with serving(data, "--make-admin-token", http="0.0.0.0:0") as server:
        status, text = get(server.http_address, "/metrics")
        assert (status, "metrics-token-file" in text) == (403, True)
        assert get(server.http_address, "/healthz") == (200, "ok\n")
        assert pegbard("health", "--http", server.http_address) == "ok\n"
    file.write_text("short\n")
    flags = ("--metrics-token-file", file)
    assert "at least 16" in refusal("serve", "--data", data, "--listen", ANY_PORT, *flags)
    file.write_text("0123456789abcdef\n")
    with serving(data, *flags, http="0.0.0.0:0") as server:
        tokens = None, "0123456789abcde", (data / "admin-token").read_text().strip()
        assert [get(server.http_address, "/metrics", token)[0] for token in tokens] == [401] * 3
        assert "pegbar_store_up 1" in get(server.http_address, "/metrics", "0123456789abcdef")[1]


def test_health_follows_the_store(tmp_path):
    def rename_table(old, new):
        with closing(sqlite3.connect(server.data / "library.db")) as database:
            database.execute(f"ALTER TABLE {old} RENAME TO {new}")

    def grpc_says():
        with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
            ask = health_pb2_grpc.HealthStub(channel).Check
            reply = ask(health_pb2.HealthCheckRequest(), timeout=PATIENCE)
        return reply.ServingStatus.Name(reply.status)

    with serving(tmp_path / "a", *JSON) as server:
        ways = [("--data", server.data), ("--http", server.http_address)]
        rename_table("log", "gone")
        eventually(lambda: get(server.http_address, "/healthz")[0] == 503)
        assert (grpc_says(), metrics(server)["pegbar_store_up",]) == ("NOT_SERVING", 0)
        assert all("store is unavailable" in refusal("health", *way) for way in ways)
        rename_table("gone", "log")
        eventually(lambda: get(server.http_address, "/healthz")[0] == 200)
        assert grpc_says() == "SERVING"
        assert all(pegbard("health", *way) == "ok\n" for way in ways)
    (lost,) = events(server.log.read_text(), "the store is unavailable")
    assert "no such table" in lost["cause"]
    assert "no server answers" in refusal("health", "--data", server.data)


def test_health_works_with_tls_and_tokens_and_sees_a_crash(tmp_path):
    key, chain = tmp_path / "key.pem", tmp_path / "chain.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=other"
    run("openssl", *request.split(), "-keyout", key, "-out", chain)
    flags = ("--tls-cert", chain, "--tls-key", key, "--make-admin-token")
    with serving(tmp_path / "a", *flags, *JSON) as server:
        assert pegbard("health", "--data", server.data) == "ok\n"
        assert pegbard("health", "--http", server.http_address) == "ok\n"
        assert "no server answers for HTTP" in refusal("health", "--http", server.address)
        eventually(lambda: '"from":"grpc"' in server.log.read_text())
        server.kill()
    assert events(server.log.read_text(), "serving")
    assert "no server answers" in refusal("health", "--data", server.data)
