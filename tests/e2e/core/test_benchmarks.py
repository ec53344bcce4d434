"""The benchmarks run and compute the right poses. Their times are not judged here."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BENCH = ROOT / "build" / "tests" / "pegbar_bench"


def test_the_chart_shows_the_figures_of_the_manual():
    chart = runpy.run_path(ROOT / "tests/bench/chart.py")
    assert len(list(chart["rows"]())) == 7
    assert chart["draw"]() == chart["CHART"].read_text(), "run tests/bench/chart.py"


def test_every_benchmark_checks_its_poses_and_reports(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("PEGBAR_CAPTURE", str(shared / "files/bvh/cmu_02_01_walk.bvh"))
    workload = tmp_path / "workload.bin"
    subprocess.run([sys.executable, shared / "bench" / "workload.py", workload], check=True)
    output = subprocess.check_output([BENCH, workload, "--check", "--json"], timeout=600)
    report = json.loads(output)

    names = {name.split("/")[0] for name in report}
    assert names == {
        "pose_dense",
        "pose_thirds",
        "pose_free",
        "pose_mocap",
        "pose_shot",
        "pose_strips",
        "pose_rigged",
        "call_one_pose",
        "stream_range",
        "crowd",
        "crowd_threads",
        "crowd_call",
        "edit_then_pose",
        "mixed_load",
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
    for name, result in report.items():
        assert result.keys() == {"ours", "baseline", "baseline_name", "unit", "ratio"}
        assert (result["ratio"] is None) == (
            "absent" in result["baseline_name"]
            or name in ("mixed_load/calls", "mixed_load/imports")
        )
