"""The Python client, installed as its users install it, outside the checkout."""

import json
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from deploy.running import BVH, do_the_main_job, run, serving
from harness import ROOT
from manual.pages import blocks

# Seconds after which an install is taken to hang.
INSTALL_PATIENCE = 900
# Without what would let Python find the checkout.
VARIABLES = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
IMPORT_ALL = """
import importlib, pkgutil, sys, numpy, pegbar
for module in pkgutil.walk_packages(pegbar.__path__, "pegbar."):
    # The readers of USD and FBX need their extras.
    skipped = ("pegbar.__main__", "pegbar.convert._usd", "pegbar.convert._fbx")
    if not module.name.startswith(skipped):
        importlib.import_module(module.name)
print("%d.%d" % sys.version_info[:2], numpy.__version__.rpartition(".")[0])
"""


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


@pytest.fixture(scope="module")
def oldest_python():
    """Python 3.9, which Debian 12 lacks and conda-forge has."""
    prefix = ROOT / "build/python-3.9"
    if not (prefix / "bin/python").exists():
        if not shutil.which("micromamba"):
            pytest.skip("there is no micromamba to install Python 3.9")
        run("micromamba", "create", "--yes", "--prefix", prefix, "-c", "conda-forge", "python=3.9")
    return prefix / "bin/python"


@pytest.fixture
def fresh(tmp_path):
    """Makes a virtual environment, and gives its folder of programs. Beside it is walk.bvh."""

    def make(python):
        run(python, "-m", "venv", "--without-pip", tmp_path / "venv")
        return tmp_path / "venv/bin"

    (tmp_path / "walk.bvh").write_text(BVH)
    yield make
    shutil.rmtree(tmp_path / "venv")


def by_git(repository):
    return f"git+{repository.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("source", ["wheel", "repository"])
def test_an_install_does_the_main_job(request, server, fresh, tmp_path, source):
    made, programs = request.getfixturevalue(source), fresh(sys.executable)
    pip(programs / "python", "install", "--no-compile", made if source == "wheel" else by_git(made))
    settings = {"cwd": tmp_path, "env": {"PEGBAR_SERVER": server.address}}
    do_the_main_job(lambda *words: run(programs / "pegbar", *words, **settings), "walk.bvh")
    code = "import pegbar; print(pegbar.__file__, type(pegbar.Client().evaluate('walk', 1).values))"
    said = run(programs / "python", "-c", code, **settings)
    assert said.startswith(str(programs.parent))
    assert "numpy.ndarray" in said


def test_it_works_in_the_oldest_python_with_the_oldest_libraries(
    server, oldest_python, fresh, repository, tmp_path
):
    programs = fresh(oldest_python)
    project = (repository / "clients/python/pyproject.toml").read_text()
    least = dict(re.findall(r'"(\w+)>=([\d.]+)"', project.partition("[project]")[2]))
    least["protobuf"] = "4.25"  # A wheel asks for that of its generator.
    pins = [f"{name}=={version}.*" for name, version in least.items()]
    pip(programs / "python", "install", "--no-compile", by_git(repository), *pins)

    def output(program, *words, address=server.address):
        return run(programs / program, *words, cwd=tmp_path, env={"PEGBAR_SERVER": address})

    assert output("python", "-c", IMPORT_ALL) == f"3.9 {least['numpy']}\n"
    do_the_main_job(lambda *words: output("pegbar", *words), "walk.bvh")
    (tmp_path / "take.bvh").write_text(BVH)
    manual = blocks("python.md", "python")
    with serving(tmp_path / "first") as first, serving(tmp_path / "second") as second:
        for address in (first.address, f"http://{second.http_address}"):
            assert "NOT_FOUND" in output("python", "-c", "\n".join(manual), address=address)


def test_the_wheel_has_every_source_file_and_the_apis_types(wheel, repository):
    source = repository / "clients/python/src"
    wanted = {str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()}
    for proto in (repository / "proto/pegbar/v1").glob("*.proto"):
        wanted |= {f"pegbar/v1/{proto.stem}_pb2.{suffix}" for suffix in ("py", "pyi")}
    with zipfile.ZipFile(wheel) as archive:
        assert {"pegbar/py.typed", *wanted} <= set(archive.namelist())


def test_a_folder_with_nothing_compiled_serves_a_plugin(
    server, wheel, oldest_python, fresh, tmp_path
):
    folder = tmp_path / "libraries"
    pure = "--no-deps", "--platform", "any", "--python-version", "3.9", "--only-binary", ":all:"
    pip(sys.executable, "install", "--no-compile", "--target", folder, *pure, wheel, "protobuf")
    assert not list(folder.rglob("*.so"))
    plugin = shutil.copy(Path(__file__).with_name("plain_plugin.py"), tmp_path)
    command = fresh(oldest_python) / "python", plugin, f"http://{server.http_address}", "walk.bvh"
    said = json.loads(run(*command, cwd=tmp_path, env={"PYTHONPATH": str(folder)}))
    assert said["compiled"] == []
    assert said["results"]["evaluate"]["many"][0] == [50_001, 2, 3, 4]
