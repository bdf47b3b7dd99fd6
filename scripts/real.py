#!/usr/bin/env python3
"""Measure how far predictions are from real threads, .NET and Java.

Keeps each run's overlay, errors and curves, and a table of them all, in results/reference/real.
It takes about six minutes, and wants a quiet machine. Exit status 3 means a missed target.
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
# The thread curve's mean error, as a share of its peak.
TARGET = 0.05


class Case(NamedTuple):
    scenario: str
    backend: str
    speed: int = 1


CASES = [
    Case("long", "threads", speed=20),
    Case("burst", "threads", speed=10),
    Case("long", "dotnet"),
    Case("burst", "dotnet"),
    Case("java-executor", "java"),
]


def measure(sim: Path, case: Case, kept: Path) -> dict[str, object]:
    """Run one case, copy what is worth keeping to `kept`, and return its row of the table."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        scenario = ROOT / "scenarios" / f"{case.scenario}.toml"
        flags = ["--backend", case.backend, "--speed", str(case.speed), "--out", folder]
        subprocess.run([sim, "real", scenario, *flags], check=True)
        kept.mkdir(parents=True, exist_ok=True)
        for name in ("overlay.png", "errors.csv", "real/timeline.csv"):
            shutil.copy(out / name, kept)
        host = json.loads((out / "real" / "summary.json").read_bytes())["real"]
    with (kept / "errors.csv").open(newline="") as file:
        errors = {row["quantity"]: row for row in csv.DictReader(file)}["threads_curve"]
    # A real runtime's starvation rate belongs to the host, so it is judged at the one measured.
    judged = float(errors["error_at_measured_rate"] or errors["error"])
    return {
        **case._asdict(),
        "runtime": host["runtime"],
        "threads_error": errors["error"],
        "measured_starvation_rate": host["starvation_rate"],
        "threads_error_at_measured_rate": errors["error_at_measured_rate"],
        "timer_lateness_mean_s": host["timer_lateness_mean_s"],
        "met": judged <= TARGET,
    }


def main() -> int:
    backends = sorted({case.backend for case in CASES})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sim", type=Path, default=ROOT / "target/release/sim")
    parser.add_argument("--out", type=Path, default=ROOT / "results/reference/real")
    parser.add_argument("--backends", nargs="+", choices=backends, default=backends)
    args = parser.parse_args()

    rows = [
        measure(args.sim, case, args.out / f"{case.scenario}-{case.backend}")
        for case in CASES
        if case.backend in args.backends
    ]
    with (args.out / "accuracy.csv").open("w", newline="") as file:
        for stream in (file, sys.stdout):
            writer = csv.DictWriter(stream, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
    return 0 if all(row["met"] for row in rows) else 3


if __name__ == "__main__":
    sys.exit(main())
