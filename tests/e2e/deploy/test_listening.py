"""The addresses and certificates that a server is started with."""

import socket

import pytest

import pegbar
from deploy.running import ANY_PORT, configured, refusal, run, serving
from harness import PATIENCE


def test_the_ipv6_loopback_needs_no_tokens(tmp_path):
    flags = ["--data", tmp_path, "--listen", "[::1]:0", "--http", "[::1]:0"]
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        # A machine without IPv6 must be told so.
        assert "cannot listen on" in refusal("serve", *flags)
        return
    with configured(*flags) as (grpc, http):
        assert grpc.startswith("[::1]:")
        assert http.startswith("[::1]:")
        with pegbar.Client(grpc, timeout=PATIENCE) as client:
            client.create_animation("walk")
        with pegbar.Client(f"http://{http}", timeout=PATIENCE) as client:
            assert [block.name for block in client.list_data_blocks()] == ["walk"]


def test_grpc_and_http_cannot_share_a_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        flags = ["--listen", f"localhost:{port}", "--http", f"127.0.0.1:{port}"]
        assert "--listen and --http are the same" in refusal("serve", "--data", tmp_path, *flags)


@pytest.fixture
def certificate(tmp_path):
    """Its key is own.key, beside it."""
    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=own"
    run("openssl", *new.split(), "-keyout", "own.key", "-out", "own.pem", cwd=tmp_path)
    return tmp_path / "own.pem"


@pytest.mark.parametrize(
    ("making", "words"),
    [
        ("pkey -in own.key -aes256 -passout pass:secret", "or one with a password"),
        ("ecparam -genkey -name prime256v1", "is not the key of the certificate"),
    ],
)
def test_a_key_that_cannot_serve_is_refused(tmp_path, certificate, making, words):
    run("openssl", *making.split(), "-out", "bad.key", cwd=tmp_path)
    flags = ["--tls-cert", certificate, "--tls-key", tmp_path / "bad.key", "--http", ANY_PORT]
    assert words in refusal("serve", "--data", tmp_path / "data", "--listen", ANY_PORT, *flags)
    assert not (tmp_path / "data").exists()


def test_an_expired_certificate_is_warned_of(tmp_path, certificate):
    signing = "x509 -in own.pem -signkey own.key -days -1 -out old.pem"
    run("openssl", *signing.split(), cwd=tmp_path)
    for file in (certificate, tmp_path / "old.pem"):
        flags = ["--tls-cert", file, "--tls-key", tmp_path / "own.key"]
        with serving(tmp_path / file.stem, *flags) as server:
            pass
        assert ("certificate has expired" in server.log.read_text()) == (file != certificate)
