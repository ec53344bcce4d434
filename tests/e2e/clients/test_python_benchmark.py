"""The benchmarks in Python run and get the right poses. Their times are not judged."""

import json
import sys

import pytest

from clients.blender_process import blender_python
from deploy.running import run
from harness import PATIENCE, ROOT


@pytest.mark.parametrize(
    ("name", "variants"),
    [
        ("python_range", ["same_bytes", "unread_poses"]),
        ("pose_blender", ["in_order", "usd_in_order", "random", "usd_random"]),
    ],
)
def test_a_benchmark_checks_its_poses_and_reports(shared, tmp_path, name, variants):
    if name == "pose_blender":
        blender_python()
    workload = tmp_path / "workload.bin"
    run(sys.executable, shared / "bench/workload.py", workload)
    command = ROOT / f"tests/bench/{name}.py", ROOT / "build/tests/pegbar_bench", workload
    variables = {"PYTHONPATH": str(ROOT / "clients/python/src")}
    said = run(sys.executable, *command, "--check", "--json", env=variables, timeout=PATIENCE)
    report = json.loads(said)
    assert list(report) == [f"{name}/{variant}" for variant in variants]
    for result in report.values():
        assert result.keys() == {"ours", "baseline", "baseline_name", "unit", "ratio"}
        assert result["ratio"] == result["baseline"] / result["ours"]
