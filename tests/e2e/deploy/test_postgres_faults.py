"""Three servers behind a load balancer, while they and their database fail."""

import itertools
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
import yaml

import pegbar
from deploy.cluster import BALANCER_CONFIG, PASSWORD, free_port, program, wait_until
from deploy.running import ANY_PORT, get
from harness import PATIENCE, PEGBARD, ROOT, pegbard
from sharing.api import Api, animation, key, refused
from sharing.test_many_clients import hold_against_model


def is_passing(error):
    """The last two are how a balancer ends a stream whose server has gone."""
    name = error.code().name
    return name in ("UNAVAILABLE", "CANCELLED") or error.details().startswith("Stream removed")


class Patient(Api):
    """Sends a call again until it has an answer. A watch that breaks just ends."""

    def __init__(self, address, author, before_write):
        super().__init__(address, author)
        self._before_write = before_write
        self._attempts = ThreadPoolExecutor(2)

    def _insist(self, call):
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return call()
            except grpc.RpcError as error:
                if not is_passing(error) or time.monotonic() > deadline:
                    raise
            time.sleep(0.1)

    def __call__(self, name, request=""):
        return self._insist(lambda: Api.__call__(self, name, request))

    def start(self, name, request):
        self._before_write()
        return self._attempts.submit(self, name, request)

    def watch(self, request=""):
        return Unbreakable(self._insist(lambda: Api.watch(self, request)))


class Unbreakable:
    def __init__(self, stream):
        self._stream = stream
        self.cancel = stream.cancel

    def __iter__(self):
        try:
            yield from self._stream
        except grpc.RpcError as error:
            if not is_passing(error):
                raise


def test_no_edit_is_lost_and_no_watcher_skips_one_when_a_server_and_the_database_crash(
    postgres, database, servers, balancer
):
    def restart_database():
        postgres.crash()
        postgres.start()

    # Each is done by one client, before the write with that number, while the others go on.
    faults = {200: servers[0].kill, 450: restart_database, 900: servers[1].kill}
    writes = itertools.count()

    def before_each_write():
        if fault := faults.pop(next(writes), None):
            fault()

    def connect(author):
        return Patient(balancer.address, author, before_each_write)

    connect("ana").commit(*animation())
    hold_against_model(connect, seed=3)
    assert not faults
    assert all("revision" in server.log.read_text().partition("commit")[2] for server in servers)
    assert pegbard("check", "--store", database).startswith("ok")


def test_the_python_client_rides_out_the_loss_of_its_watchs_server(servers, balancer):
    Api(balancer.address).commit(*animation())
    with pegbar.Client(balancer.address, "ana", timeout=PATIENCE) as client:
        watch = iter(client.watch(after_revision=1))
        for server in servers:
            revision = Api(servers[2].address).commit(key("hand", 0, 1))
            assert next(watch).revision == revision
            server.kill()
            server.start()
        revision = Api(servers[0].address).commit(key("hand", 0, 2))
        assert next(watch).revision == revision


def test_the_balancer_passes_on_http_and_many_streams(balancer):
    assert get(balancer.http_address, "/healthz")[0] == 200
    ana = Api(balancer.address, "ana")
    ana.commit(*animation())
    streams = [ana.watch("progress_seconds: 3600") for _ in range(110)]
    revision = ana.commit(key("hand", 0, 1))
    assert {next(stream).revision for stream in streams} == {revision}


def test_a_server_that_freezes_while_it_sends_a_commit_loses_its_turn(
    postgres, database, serve_store
):
    frozen, other = serve_store(database), serve_store(database)
    Api(other.address).commit(*animation())
    frames = np.arange(500_000)

    def commit_much():
        with pegbar.Client(frozen.address, "ana") as client, client.edit() as edit:
            edit.set_keys("shot", "location", frames, np.sin(frames[:, None] * [1, 2, 3]))

    def count(condition):
        sessions = "pg_stat_activity WHERE datname = current_database()"
        return int(postgres.sql(f"SELECT count(*) FROM {sessions} AND {condition}", database))

    # While the database waits for this row, the rest of the commit fills the socket.
    psql = [program("psql"), "-Xq", database]
    with ThreadPoolExecutor(1) as pool:
        with subprocess.Popen(psql, stdin=subprocess.PIPE, text=True) as holder:
            holder.stdin.write("BEGIN; SELECT FROM pegbar.head FOR UPDATE;\n")
            holder.stdin.flush()
            wait_until(lambda: count("state = 'idle in transaction' AND query LIKE '%FOR UPDATE;'"))
            committed = pool.submit(commit_much)
            wait_until(lambda: count("wait_event_type = 'Lock'"))
            frozen.process.send_signal(signal.SIGSTOP)
        try:
            wait_until(lambda: count("state = 'active' AND wait_event = 'ClientRead'"))
            assert Api(other.address, "ben").commit(key("hand", 0, 1)) == 2
        finally:
            frozen.process.send_signal(signal.SIGCONT)
        committed.result()
    assert Api(other.address).head() == 3


def test_while_the_database_cannot_commit_health_fails_and_a_start_can_be_stopped(
    postgres, database, serve_store
):
    server = serve_store(database)
    stalled = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type IN ('IPC', 'Lock')"
    postgres.sql("ALTER SYSTEM SET synchronous_standby_names = 'absent'")
    try:
        postgres.sql("SELECT pg_reload_conf()")
        wait_until(lambda: get(server.http_address, "/healthz")[0] == 503)
        before = int(postgres.sql(stalled))
        with subprocess.Popen([PEGBARD, "serve", "--store", database, "--listen", ANY_PORT]) as new:
            try:
                wait_until(lambda: int(postgres.sql(stalled)) > before)
                new.terminate()
                assert new.wait(PATIENCE) == 0
            finally:
                new.kill()
    finally:
        postgres.sql("ALTER SYSTEM RESET synchronous_standby_names")
        postgres.sql("SELECT pg_reload_conf()")
    wait_until(lambda: get(server.http_address, "/healthz")[0] == 200)


def test_commands_on_a_folder_reach_its_servers_database(database, serve_store):
    server = serve_store(database)
    pegbard("token", "create", "--data", server.data, "bob", "--role", "admin")
    assert "bob" in pegbard("token", "ls", "--store", database)
    assert not (server.data / "library.db").exists()


def test_a_server_says_when_its_database_is_away_and_goes_on_when_it_is_back(
    postgres, database, serve_store
):
    one, other = serve_store(database), serve_store(database)
    ana, ben = Api(one.address, "ana"), Api(other.address, "ben")
    ana.commit(*animation())
    stream = ben.watch("progress_seconds: 3600")
    postgres.crash()
    try:
        with refused("UNAVAILABLE", "Cannot connect to postgresql://pegbar@127.0.0.1"):
            ana.head()
        with refused("UNAVAILABLE", "Cannot connect"):
            ana.commit(key("hand", 0, 9))
        wait_until(lambda: "lost touch with the database" in one.log.read_text())
    finally:
        postgres.start()
    assert ana.commit(key("hand", 0, 1)) == next(stream).revision == 2


def test_a_commit_that_meets_a_full_log_is_settled_by_the_recovery(postgres, database, serve_store):
    postgres.sql("ALTER SYSTEM SET restart_after_crash = off")
    postgres.sql("SELECT pg_reload_conf()")
    ana = Api(serve_store(database).address, "ana")
    ana.commit(*animation())
    name = postgres.sql("SELECT pg_walfile_name(pg_current_wal_insert_lsn() + (16 << 20))")
    segment = postgres.folder / "data/pg_wal" / name
    segment.unlink(missing_ok=True)
    segment.symlink_to("/dev/full")
    with ThreadPoolExecutor(1) as thread:
        try:
            postgres.sql("ALTER SYSTEM RESET restart_after_crash")  # From its next start.
            postgres.sql("SELECT pg_switch_wal()")
            commit = thread.submit(ana.commit, key("hand", 0, 1))
            wait_until(lambda: "No space left" in (postgres.folder / "log").read_text())
        finally:
            postgres.crash()
            segment.unlink()
            postgres.start()
        with refused("UNAVAILABLE", "database"):
            commit.result()
    assert ana.commit(key("hand", 0, 1)) == 2


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda url: url.replace(PASSWORD, f"{PASSWORD}x"), "password authentication failed"),
        (lambda url: f"{url}x", "does not exist"),
        (lambda url: f"{url}?port={free_port()}", "Connection refused"),
        (lambda url: f"{url}?sslmode=require", "does not support SSL"),
        (lambda url: f"{url}?colour=red", "malformed"),
        (lambda url: url.replace(PASSWORD, f"a@{PASSWORD}"), "%40"),
        (lambda url: url.replace("postgresql://", "postgresql:/"), "starts with postgresql://"),
    ],
)
def test_a_database_that_cannot_be_used_gives_one_line(postgres, spoil, words):
    url = f"postgresql://pegbar:{PASSWORD}@127.0.0.1:{postgres.port}/postgres"
    assert words in refusal_to_serve(spoil(url))


def refusal_to_serve(url):
    line = pegbard("serve", "--store", url, "--listen", "127.0.0.1:0", check=False)
    assert line.count("\n") == 1
    assert PASSWORD not in line
    return line


def test_a_certificate_is_verified_and_a_database_without_syncs_is_refused(postgres, database):
    def certificate(name):
        files = [postgres.folder / f"{name}.{kind}" for kind in ("crt", "key")]
        make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
        make += f" -subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
        command = [*make.split(), "-out", files[0], "-keyout", files[1]]
        subprocess.run(command, check=True, capture_output=True)
        return files

    (own, own_key), (strangers, _) = certificate("own"), certificate("stranger")
    verified = f"{database}?sslmode=verify-full&sslrootcert="
    postgres.crash()
    postgres.start("ssl=on", f"ssl_cert_file={own}", f"ssl_key_file={own_key}", "fsync=off")
    try:
        assert "certificate verify failed" in refusal_to_serve(f"{verified}{strangers}")
        assert "has fsync off" in refusal_to_serve(f"{verified}{own}")
    finally:
        postgres.crash()
        postgres.start()


def test_compose_names_the_servers_that_the_balancer_expects():
    services = yaml.safe_load((ROOT / "deploy/compose.postgres.yaml").read_text())["services"]
    lines = [line.split() for line in BALANCER_CONFIG.read_text().splitlines()]
    behind = {words[2] for words in lines if words[:1] == ["server"]}
    servers = {name: each for name, each in services.items() if each["image"] == "pegbar"}
    assert behind == {f"{name}:{port}" for name in servers for port in (7340, 7341)}
    for server in servers.values():
        settings = server["environment"]
        assert "postgresql://pegbar@database/pegbar" in pegbard("settings", **settings)
    subprocess.run([program("haproxy"), "-c", "-q", "-f", BALANCER_CONFIG], check=True)
