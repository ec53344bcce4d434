"""What the benchmarks in Python share."""

import argparse
import json
import statistics

ROUNDS = 31


def summarize(times, baseline_name, unit):
    """`times` has ours and the baseline's for each round. The ratio is of speeds."""
    return {
        "ours": statistics.median(our for our, _ in times),
        "baseline": statistics.median(their for _, their in times),
        "baseline_name": baseline_name,
        "unit": unit,
        "ratio": statistics.median(their / our for our, their in times),
    }


def main(benchmark):
    """Prints what `benchmark(program, workload, rounds)` gives."""
    parser = argparse.ArgumentParser()
    parser.add_argument("program", help="pegbar_bench")
    parser.add_argument("workload")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--check", action="store_true", help="run once, and check the poses")
    args = parser.parse_args()
    report = benchmark(args.program, args.workload, 1 if args.check else ROUNDS)
    if args.json:
        print(json.dumps(report, indent=2))
        return
    for name, result in report.items():
        unit = result["unit"].replace("us", "µs")
        print(
            f"{name:34} {result['ours']:8.2f} {unit}  {result['ratio']:5.2f} times the speed of "
            f"{result['baseline_name']} ({result['baseline']:.2f} {unit})"
        )
