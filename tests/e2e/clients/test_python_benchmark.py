"""The benchmark of the Python client runs and gets the right poses. Its times are not judged."""

import json
import sys

from deploy.running import run
from harness import PATIENCE, ROOT


def test_python_range_checks_its_poses_and_reports(shared, tmp_path):
    workload = tmp_path / "workload.bin"
    run(sys.executable, shared / "bench/workload.py", workload)
    command = ROOT / "tests/bench/python_range.py", ROOT / "build/tests/pegbar_bench", workload
    variables = {"PYTHONPATH": str(ROOT / "clients/python/src")}
    said = run(sys.executable, *command, "--check", "--json", env=variables, timeout=PATIENCE)
    report = json.loads(said)
    assert list(report) == ["python_range/same_bytes", "python_range/unread_poses"]
    for result in report.values():
        assert result.keys() == {"ours", "baseline", "baseline_name", "unit", "ratio"}
        assert result["ratio"] == result["baseline"] / result["ours"]
