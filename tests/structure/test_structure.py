"""The tree keeps its shape, and dependencies run one way."""

import subprocess
from pathlib import Path

import pytest
from includes import violations

ROOT = Path(__file__).resolve().parents[2]
TOP_LEVEL = {
    *("CMakeLists.txt", "CMakePresets.json", "CONTRIBUTING.md", "README.md"),
    *("clients", "deploy", "docs", "proto", "server", "storage", "tests"),
}


def test_top_level():
    if (ROOT / ".git").exists():
        paths = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
        names = {path.partition("/")[0] for path in paths.split("\0") if path}
    else:
        names = {path.name for path in ROOT.iterdir()} - {"build"}
    assert {name for name in names if not name.startswith(".")} == TOP_LEVEL


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    pages = [page.name for page in (ROOT / "docs").glob("*.md")]
    assert [page for page in pages if f"](docs/{page})" not in readme] == []


def test_includes_run_one_way():
    assert list(violations(ROOT)) == []


def plant(root, source, header):
    (root / "server").mkdir()
    (root / "server/CMakeLists.txt").write_text("set(folders curve model library rpc app)\n")
    (root / source).parent.mkdir(parents=True, exist_ok=True)
    (root / source).write_text(f"#include <vector>\n#include {header}\n")
    return list(violations(root))


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("server/curve/a.cc", '"server/model/b.h"'),
        ("server/curve/deep/a.h", "<server/model/b.h>"),
        ("server/curve/a.cc", '"../model/b.h"'),
        ("server/app/a.cc", '"server/unlisted/b.h"'),
        ("server/unlisted/a.cc", '"server/curve/b.h"'),
        ("server/model/a.cc", '"storage/store.h"'),
        ("server/rpc/a.cc", '"storage/store.h"'),
        ("server/library/a.cc", "<grpcpp/grpcpp.h>"),
        ("server/model/a.cc", '"pegbar/v1/edit_service.grpc.pb.h"'),
        ("server/app/a.cc", '"pegbar/client/client.h"'),
        ("server/app/a.cc", '"tests/helper.h"'),
        ("storage/a.cc", '"server/curve/key.h"'),
        ("storage/sqlite/a.cc", '"pegbar/v1/edit.pb.h"'),
        ("clients/cpp/src/a.cc", '"server/model/error.h"'),
        ("clients/cpp/src/a.cc", '"storage/store.h"'),
        ("clients/cpp/include/a.h", "<grpcpp/channel.h>"),
        ("clients/cpp/include/a.h", '"clients/cpp/src/b.h"'),
    ],
)
def test_a_planted_violation_is_caught(tmp_path, source, header):
    assert any(f"{source} includes {header[1:-1]}:" in v for v in plant(tmp_path, source, header))


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("server/model/a.cc", '"server/curve/key.h"'),
        ("server/model/a.cc", '"server/model/a.h"'),
        ("server/model/a.cc", '"pegbar/v1/edit.pb.h"'),
        ("server/library/a.cc", '"storage/store.h"'),
        ("server/app/a.cc", '"storage/sqlite/sqlite_store.h"'),
        ("server/rpc/a.cc", "<grpcpp/grpcpp.h>"),
        ("clients/cpp/src/a.cc", "<grpcpp/channel.h>"),
    ],
)
def test_a_proper_include_passes(tmp_path, source, header):
    assert plant(tmp_path, source, header) == []
