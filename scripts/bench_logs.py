"""Time the replay of large logs, simulation and charts included, with peak memory.

Prints a Markdown table. Exits with 1 if 10 million rows take 15 s or 500 MB.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

ROWS_A_SECOND = 1000
FIRST_SECOND = 1_741_944_600
# For each format: the header, how a second is spelled, and a row.
FORMATS = {
    "csv": (
        "time,duration_ms,status\n",
        "%Y-%m-%d %H:%M:%S",
        "{second}.{milli:03},{taken},200\n",
    ),
    "iis": (
        "#Fields: date time cs-method cs-uri-stem c-ip sc-status time-taken\n",
        "%Y-%m-%d %H:%M:%S",
        "{second} GET /api/orders 192.0.2.7 200 {taken}\n",
    ),
    "nginx": (
        "",
        "%d/%b/%Y:%H:%M:%S +0000",
        '192.0.2.7 - - [{second}] "GET /api/orders HTTP/1.1" 200 512 "-" "curl/8.5.0" '
        + "0.{taken:03}\n",
    ),
    "jmeter": (
        "timeStamp,elapsed,label,responseCode,success\n",
        "",
        "{second}{milli:03},{taken},orders,200,true\n",
    ),
    "k6": (
        "metric_name,timestamp,metric_value,method,status\n",
        "",
        "http_req_duration,{second},{taken}.000000,GET,200\n",
    ),
}
SCENARIO = """
pool = {{ min_threads = 64 }}

[[workload]]
arrivals = {{ kind = "trace", file = "log", format = "{name}"{columns} }}
steps = [{{ block = {{ dist = "logged" }} }}]
"""


def seconds_of_log(name: str, rows: int) -> Iterator[str]:
    header, spelling, row = FORMATS[name]
    draw = random.Random(1)
    pattern = "".join(
        row.format(second="@", milli=draw.randrange(1000), taken=draw.randrange(5, 40))
        for _ in range(ROWS_A_SECOND)
    )
    yield header
    for second in range(FIRST_SECOND, FIRST_SECOND + rows // ROWS_A_SECOND):
        date = datetime.fromtimestamp(second, UTC)
        yield pattern.replace("@", date.strftime(spelling) or str(second))


def measure(sim: Path, name: str, rows: int, folder: Path) -> tuple[float, float]:
    """The seconds and the peak megabytes of one replay."""
    with (folder / "log").open("w") as log:
        log.writelines(seconds_of_log(name, rows))
    columns = ', duration_column = "duration_ms"' if name == "csv" else ""
    scenario = folder / "replay.toml"
    scenario.write_text(SCENARIO.format(name=name, columns=columns))
    with (folder / "messages").open("w") as messages:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sim, "run", scenario, "--out", folder], stdout=messages, stderr=messages
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status or json.loads((folder / "summary.json").read_text())["completed"] != rows:
        sys.exit(f"{name}: the replay failed\n{(folder / 'messages').read_text()}")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sim", type=Path, help="the binary, built with --release")
    parser.add_argument("--millions", type=int, nargs="+", default=[1, 3, 10])
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    args = parser.parse_args()
    print("| Format | Million rows | Seconds | Peak MB |\n|---|--:|--:|--:|")
    missed = False
    for name in args.formats:
        for millions in args.millions:
            with tempfile.TemporaryDirectory() as folder:
                seconds, peak = measure(args.sim, name, millions * 10**6, Path(folder))
            print(f"| {name} | {millions} | {seconds:.1f} | {peak:.0f} |", flush=True)
            missed |= millions <= 10 and (seconds >= 15 or peak >= 500)
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
