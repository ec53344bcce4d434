"""A server at the limit of open files, and with certificates that OpenSSL refuses."""

import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import pegbar
from deploy.running import ANY_PORT, ready, refusal, run
from harness import PATIENCE, PEGBARD


@contextmanager
def flooded(data, limit):
    """A server under `ulimit LIMIT 64` that has been sent 80 connections, and its address."""
    serve = [PEGBARD, "serve", "--data", data, "--listen", ANY_PORT]
    command = ["sh", "-c", f'ulimit {limit} 64 && exec "$@"', "sh", *serve]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as process, ExitStack() as connections:
        try:
            address, _ = ready(process)
            host, port = address.split(":")
            with suppress(ConnectionError):
                for _ in range(80):
                    connections.enter_context(socket.create_connection((host, port)))
            yield process, address
        finally:
            process.kill()


def test_the_soft_limit_of_open_files_is_raised(tmp_path):
    with flooded(tmp_path / "a", "-Sn") as (_, address):
        assert pegbar.Client(address, "ana", timeout=PATIENCE).revision() == 0


def test_at_the_hard_limit_the_server_stops_and_says_why(tmp_path, monkeypatch):
    monkeypatch.setenv("GRPC_VERBOSITY", "NONE")
    with flooded(tmp_path / "a", "-n") as (process, _):
        assert process.wait(PATIENCE) == 1
        assert b"ulimit -Hn" in process.stderr.read()


def test_a_broken_chain_gives_one_line(tmp_path):
    key, chain = tmp_path / "key.pem", tmp_path / "chain.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=a"
    run("openssl", *request.split(), "-keyout", key, "-out", chain)
    chain.write_text(chain.read_text() + chain.read_text()[:200])
    flags = ("--data", tmp_path / "a", "--listen", ANY_PORT, "--tls-cert", chain, "--tls-key", key)
    assert "OpenSSL refuses the certificates" in refusal("serve", *flags)
