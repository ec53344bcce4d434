"""The Python client, installed as its users install it, outside the checkout."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from deploy.running import BVH, do_the_main_job, run
from harness import ROOT

# Seconds after which an install is taken to hang.
INSTALL_PATIENCE = 900
# Without what would let Python find the checkout.
VARIABLES = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}


def pip(python, *arguments):
    """The tests' own pip, acting on an interpreter that need not have one."""
    options = ["--quiet", "--disable-pip-version-check", "--cache-dir", ROOT / "build/pip-cache"]
    command = [sys.executable, "-m", "pip", "--python", python, *options, *arguments]
    run(*command, env=VARIABLES, timeout=INSTALL_PATIENCE)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The client and the API as they are now, without generated files, in a repository."""
    folder = tmp_path_factory.mktemp("repository")
    for part in ("clients/python", "proto"):
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.rmtree(folder / "clients/python/src/pegbar/v1", ignore_errors=True)
    settings = {"PATH": os.environ["PATH"]}
    author = "-c", "user.name=tester", "-c", "user.email=tester@example.invalid"
    for step in (["init"], ["add", "."], [*author, "commit", "--message", "Everything"]):
        run("git", *step, cwd=folder, env=settings)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", folder, repository / "clients/python")
    (built,) = folder.glob("pegbar-*-py3-none-any.whl")
    return built


@pytest.fixture
def environment(tmp_path):
    """The programs of a fresh virtual environment. Beside it is walk.bvh."""
    (tmp_path / "walk.bvh").write_text(BVH)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    yield tmp_path / "venv/bin"
    shutil.rmtree(tmp_path / "venv")


@pytest.mark.parametrize("source", ["wheel", "repository"])
def test_an_install_does_the_main_job(request, server, environment, tmp_path, source):
    made = request.getfixturevalue(source)
    wanted = made if source == "wheel" else f"git+{made.as_uri()}#subdirectory=clients/python"
    pip(environment / "python", "install", "--no-compile", wanted)
    settings = {"cwd": tmp_path, "env": {"PEGBAR_SERVER": server.address}}
    do_the_main_job(lambda *words: run(environment / "pegbar", *words, **settings), "walk.bvh")
    code = "import pegbar; print(pegbar.__file__, type(pegbar.Client().evaluate('walk', 1).values))"
    said = run(environment / "python", "-c", code, **settings)
    assert said.startswith(str(environment.parent))
    assert "numpy.ndarray" in said


def test_the_wheel_has_every_source_file_and_the_apis_types(wheel, repository):
    source = repository / "clients/python/src"
    wanted = {str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()}
    for proto in (repository / "proto/pegbar/v1").glob("*.proto"):
        wanted |= {f"pegbar/v1/{proto.stem}_pb2.{suffix}" for suffix in ("py", "pyi")}
    with zipfile.ZipFile(wheel) as archive:
        assert {"pegbar/py.typed", *wanted} <= set(archive.namelist())


def test_a_folder_with_nothing_compiled_serves_a_plugin(server, wheel, environment, tmp_path):
    folder = tmp_path / "libraries"
    pure = "--no-deps", "--platform", "any", "--python-version", "3.9", "--only-binary", ":all:"
    pip(sys.executable, "install", "--no-compile", "--target", folder, *pure, wheel, "protobuf")
    assert not list(folder.rglob("*.so"))
    plugin = shutil.copy(Path(__file__).with_name("plain_plugin.py"), tmp_path)
    command = environment / "python", plugin, f"http://{server.http_address}", "walk.bvh"
    said = json.loads(run(*command, cwd=tmp_path, env={"PYTHONPATH": str(folder)}))
    assert said["compiled"] == []
    assert said["results"]["evaluate"]["many"][0] == [50_001, 2, 3, 4]
