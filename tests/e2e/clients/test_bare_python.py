"""The client in a Python with no grpcio, no NumPy and only protobuf's pure Python."""

import json
import socket
import sys
from pathlib import Path

import pytest

from clients.http_peers import Scripted, http
from deploy.running import BVH, do_the_main_job, run, serving
from harness import PATIENCE, ROOT
from sharing.test_tls import files  # noqa: F401 - a fixture

HERE = Path(__file__).parent
SOURCE = ROOT / "clients/python/src"
COMMAND = SOURCE / "pegbar/__main__.py"


def python(*arguments, **variables):
    variables["PYTHONPATH"] = str(SOURCE)
    return run(sys.executable, "-W", "error", *arguments, env=variables, timeout=PATIENCE)


def bare(*arguments, failure="ImportError", **variables):
    return python(HERE / "bare_python.py", failure, *arguments, **variables)


def port_before(address):
    """What leads a client without grpcio to this address."""
    host, _, port = address.rpartition(":")
    return f"{host}:{int(port) - 1}"


@pytest.fixture
def walk(tmp_path):
    (tmp_path / "walk.bvh").write_text(BVH)
    return tmp_path / "walk.bvh"


@pytest.fixture
def script(tmp_path):
    """Runs code there, and gives what it prints."""

    def run_code(code, **options):
        (tmp_path / "script.py").write_text(code)
        return bare(tmp_path / "script.py", **options)

    return run_code


def test_a_plugin_gets_what_it_gets_with_grpcio_and_numpy(server, walk, tmp_path):
    plugin = HERE / "plain_plugin.py"
    wanted = json.loads(python(plugin, server.address, walk))
    with serving(tmp_path / "second") as second:
        got = json.loads(bare(plugin, port_before(second.http_address), walk))
    assert (wanted["compiled"], got["compiled"]) == (["grpc", "numpy", "protobuf"], [])
    assert wanted["results"]["refusals"][:-1] == ["refused"] * 4
    for name, result in wanted["results"].items():
        assert got["results"][name] == result, name


def test_the_command_works_there_and_prints_the_same(server, cli, walk):
    def command(*words):
        return bare(COMMAND, *words, PEGBAR_SERVER=f"http://{server.http_address}")

    do_the_main_job(command, walk)
    for words in ("ghosts walk --frame 1 --before 1", "trail walk --joints hand"):
        assert command(*words.split()) == cli(*words.split()).stdout


def test_tls_falls_back_to_https_when_a_library_fails_to_load(files, tmp_path, script):  # noqa: F811
    flags = "--tls-cert", files / "here.pem", "--tls-key", files / "here.key"
    with serving(tmp_path / "secure", *flags) as secure:
        said = script(
            "import pegbar; print(pegbar.Client().revision())",
            failure="OSError",
            PEGBAR_SERVER=f"tls://{port_before(secure.http_address)}",
            SSL_CERT_FILE=str(files / "studio.pem"),
        )
    assert said == "0\n"


def test_another_program_on_the_next_port_gets_no_token(script):
    code = """
import pegbar
try:
    pegbar.Client(token="s3cret").undo()
except pegbar.UnreachableError as error:
    print(error.connected, error.request_id, error)
"""
    with Scripted(http(200, b"ok")) as stranger:
        said = script(code, PEGBAR_SERVER=port_before(stranger.address))
    assert said.startswith(f"False None cannot reach a Pegbar server at {stranger.url}")
    assert "no gRPC-Web of Pegbar's there, but HTTP status 200: ok" in said
    (call,) = stranger.calls
    assert "s3cret" not in call


def test_errors_tell_of_the_fallback_and_of_what_needs_numpy(script):
    code = """
import importlib, pegbar
for attempt in (
    pegbar.Client().revision,
    lambda: importlib.import_module("pegbar.demo"),
    lambda: importlib.import_module("pegbar.preview"),
    lambda: importlib.import_module("pegbar.blender"),
    lambda: pegbar.Client("unix:/no/port"),
):
    try:
        attempt()
    except Exception as error:
        print(type(error).__name__, error)
"""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        dead = f"127.0.0.1:{holder.getsockname()[1]}"
        said = script(code, PEGBAR_SERVER=port_before(dead))
    fallback, demo, preview, blender, form = said.splitlines()
    assert fallback.startswith(f"UnreachableError cannot reach a Pegbar server at http://{dead}")
    assert "grpcio cannot be imported (DLL load failed while importing grpc)" in fallback
    assert f"the port after that of {port_before(dead)}" in fallback
    cause = "needs NumPy, which this Python cannot import (DLL load failed while importing numpy)"
    assert demo == f"ImportError the demo {cause}"
    assert preview == f"ImportError drawing a preview {cause}"
    assert blender == f"ImportError converting Blender's data {cause}"
    assert form.startswith('InvalidValueError "unix:/no/port" is no address')
