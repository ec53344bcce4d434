"""TLS, with certificates of a private authority."""

import subprocess

import pytest

import pegbar
from harness import PATIENCE, Cli
from sharing.slide import create_slide

NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Two authorities, and the first one's certificates for this host and for another."""
    folder = tmp_path_factory.mktemp("certificates")

    def make(name, options=""):
        line = f"req -x509 {NEW_KEY} -subj /CN={name} -keyout {name}.key -out {name}.pem {options}"
        command = ["openssl", *line.split()]
        subprocess.run(command, cwd=folder, capture_output=True, timeout=PATIENCE, check=True)

    make("studio")
    make("stranger")
    signed = "-CA studio.pem -CAkey studio.key -addext basicConstraints=CA:FALSE"
    make("here", f"{signed} -addext subjectAltName=IP:127.0.0.1")
    make("elsewhere", f"{signed} -addext subjectAltName=DNS:elsewhere.invalid")
    return folder


@pytest.fixture
def secure(request, serve, files):
    name = getattr(request, "param", "here")
    return serve("secure", "--tls-cert", files / f"{name}.pem", "--tls-key", files / f"{name}.key")


def refusal(address, **settings):
    client = pegbar.Client(address, **settings)
    with client, pytest.raises(pegbar.UnreachableError) as failure:
        create_slide(client)
    assert failure.value.request_id is None
    return str(failure.value)


@pytest.mark.parametrize("scheme", ["tls://", ""])
def test_calls_streams_and_tokens_go_over_tls(secure, files, scheme):
    address, authority = scheme + secure.address, files / "studio.pem"
    with pegbar.Client(address, ca_file=authority) as client:
        secret = client.create_token("ana", pegbar.Grant("editor")).secret
    with pegbar.Client(address, ca_file=authority, token=secret) as ana, ana.watch() as watch:
        secure.kill()
        secure.start()
        create_slide(ana)
        assert watch.next(PATIENCE).entry.author == "ana"


def test_a_plain_client_is_told_to_use_tls(secure):
    assert f"tls://{secure.address}" in refusal(secure.address)


def test_a_client_with_tls_is_told_that_the_server_has_none(server, files):
    assert "did not answer in TLS" in refusal(f"tls://{server.address}")
    assert "did not answer in TLS" in refusal(server.address, ca_file=files / "studio.pem")


def test_an_unknown_authority_is_not_trusted(secure, files):
    assert "not trusted" in refusal(f"tls://{secure.address}")
    assert "not trusted" in refusal(secure.address, ca_file=files / "stranger.pem")


@pytest.mark.parametrize("secure", ["elsewhere"], indirect=True)
def test_a_certificate_for_another_host_is_refused(secure, files):
    assert "for another host" in refusal(secure.address, ca_file=files / "studio.pem")


def test_the_command_takes_the_authority_from_the_environment(secure, files, monkeypatch):
    cli = Cli(secure)
    assert "tls://" in cli.fails("ls")
    for file, cause in [
        ("stranger.pem", "not trusted"),
        ("studio.key", "no certificate"),
        ("absent.pem", "No such file"),
    ]:
        monkeypatch.setenv("PEGBAR_CA_FILE", str(files / file))
        assert cause in cli.fails("ls")
    monkeypatch.setenv("PEGBAR_CA_FILE", str(files / "studio.pem"))
    assert cli.json("ls")["revision"] == 0
