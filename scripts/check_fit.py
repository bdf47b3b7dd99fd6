"""Fits recorded runs whose true values are known: python scripts/check_fit.py SIM.

Each fit sees only the thread and queue curves of one run. Its table is in maintainers/validation.md.
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES = Path(__file__).resolve().parent.parent / "tests/data/cases"
COUNT, RATE = "workload.0.arrivals.count", "workload.0.arrivals.rate"
# For each case, the true value of each free key. Those of steps are in seconds.
TRUTH: dict[str, dict[str, float]] = {
    "long-200x60s": {COUNT: 200, "workload.0.steps.0.block": 60},
    "burst-default": {COUNT: 200, "workload.0.steps.0.block": 2},
    "capped": {COUNT: 60, "workload.0.steps.0.block": 10},
    "cpu-long": {COUNT: 16, "workload.0.steps.0.cpu": 5},
    "sync-wait-burst": {COUNT: 150, "workload.0.steps.0.sync_wait": 1},
    "java-bounded": {COUNT: 200, "workload.0.steps.0.block": 2.5},
    "climb-open": {RATE: 300},
    "fan-out": {RATE: 10},
    "nested-collapse": {RATE: 5},
    "java-unbounded": {RATE: 40},
}


def flags(key: str, truth: float) -> list[str]:
    """A wrong start, and a range that does not have the truth in its middle."""
    low, start, high = (f"{round(truth * factor)}" for factor in (0.2, 3, 8))
    if "steps" in key:
        low, start, high = (f"{truth * factor}s" for factor in (0.1, 0.3, 4))
    return ["--set", f"{key}={start}", "--free", f"{key}={low}..{high}"]


def row(sim: str, case: str, truth: dict[str, float], folder: Path) -> str:
    with (CASES / case / "timeline.csv").open(newline="") as file:
        samples = list(csv.DictReader(file))
    errors, slowest, covered, fitting = [], 0.0, 0, 0
    runs = sorted({sample["run"] for sample in samples})
    for run in runs:
        lines = [f"{s['time_s']},{s['threads']},{s['pending']}" for s in samples if s["run"] == run]
        (folder / "run.csv").write_text("\n".join(["time_s,threads,pending", *lines]))
        command = [sim, "fit", str(CASES / case / "scenario.toml"), "--out", str(folder)]
        command += ["--observed", str(folder / "run.csv")]
        command += [word for key, value in truth.items() for word in flags(key, value)]
        start = time.perf_counter()
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        if finished.returncode not in (0, 3):
            sys.exit(finished.stderr)
        slowest = max(slowest, time.perf_counter() - start)
        fit = json.loads((folder / "fit.json").read_text())
        errors.append(max(abs(fit["best"][key] / value - 1) for key, value in truth.items()))
        covered += all(low <= truth[key] <= high for key, (low, high) in fit["ranges"].items())
        fitting += fit["fits"]
    what = "rate" if RATE in truth else "count and duration"
    within = sum(error <= 0.1 for error in errors)
    cells = [what, len(runs), fitting, within, covered, f"{max(errors):.1%}", f"{slowest:.1f} s"]
    return f"| `{case}` | {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for name, values in TRUTH.items():
            print(row(sys.argv[1], name, values, Path(temporary)), flush=True)
