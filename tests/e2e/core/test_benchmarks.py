"""The benchmarks run and compute the right poses. Their times are not judged here."""

import json
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parents[3] / "build" / "tests" / "pegbar_bench"


def test_every_benchmark_checks_its_poses_and_reports(shared, tmp_path):
    workload = tmp_path / "workload.bin"
    subprocess.run([sys.executable, shared / "bench" / "workload.py", workload], check=True)
    output = subprocess.check_output([BENCH, workload, "--check", "--json"], timeout=600)
    report = json.loads(output)

    names = {name.split("/")[0] for name in report}
    assert names == {
        "pose_dense",
        "pose_thirds",
        "pose_free",
        "pose_shot",
        "pose_strips",
        "pose_rigged",
        "call_one_pose",
        "search_page",
        "start_up",
        "memory",
        "edit_large",
        "commits_32_writers",
        "read_under_write",
        "idle_streams",
        "ghost_scrub",
        "edit_to_ghost",
        "ghost_artists",
        "spacetime",
        "import_bvh",
        "reduce",
    }
    for result in report.values():
        assert result.keys() == {"ours", "baseline", "baseline_name", "unit", "ratio"}
        assert (result["ratio"] is None) == ("absent" in result["baseline_name"])
