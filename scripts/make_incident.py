"""Write the synthetic log and counters of docs/incident.md from a simulated run.

Usage: python3 scripts/make_incident.py PATH_TO_SIM
"""

import csv
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

SCENARIOS = Path(__file__).resolve().parent.parent / "scenarios"
START = datetime(2025, 3, 14, 9, 30, tzinfo=UTC)
SERVICE = """
seed = 14
machine = { cores = 4, clock_tick = "15.625ms" }

[[workload]]
steps = [{ cpu = "3ms" }, { block = { dist = "uniform", min = "600ms", max = "1s" } }]

[workload.arrivals]
kind = "poisson"
rate = 3
changes = [{ at = "30s", rate = 30 }, { at = "70s", rate = 3 }]
until = "140s"
"""


def read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def iis_log(tasks: list[dict[str, str]]) -> list[str]:
    lines = [
        "#Remark: Synthetic. Written by scripts/make_incident.py",
        "#Fields: date time cs-uri-stem sc-status time-taken",
    ]
    for task in sorted(tasks, key=lambda task: float(task["ended_s"])):
        end = START + timedelta(seconds=float(task["ended_s"]))
        taken_ms = float(task["latency_s"]) * 1000
        lines.append(f"{end:%Y-%m-%d %H:%M:%S} /cart 200 {taken_ms:.0f}")
    return lines


def counters(timeline: list[dict[str, str]]) -> list[str]:
    lines = ["Timestamp,Provider,Counter Name,Counter Type,Mean/Increment"]
    for row in timeline[1:]:
        time = START + timedelta(seconds=float(row["time_s"]))
        start = f"{time:%m/%d/%Y %H:%M:%S},System.Runtime,ThreadPool"
        lines.append(f"{start} Thread Count,Metric,{row['threads']}")
        lines.append(f"{start} Queue Length,Metric,{row['pending']}")
    return lines


def main(sim: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scenario = folder / "service.toml"
        scenario.write_text(SERVICE)
        subprocess.run([sim, "run", scenario, "--tasks", "--out", folder], check=True)
        files = {
            "incident-iis.log": iis_log(read(folder / "tasks.csv")),
            "incident-counters.csv": counters(read(folder / "timeline.csv")),
        }
    for file_name, lines in files.items():
        (SCENARIOS / file_name).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
