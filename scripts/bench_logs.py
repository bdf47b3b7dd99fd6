"""Time the reading of large logs, with peak memory: python scripts/bench_logs.py SIM.

Prints the last table of maintainers/performance.md. Exits with 1 if plain text is read at under 100 MB/s.
"""

import argparse
import gzip
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

ROWS_A_SECOND = 1000
FIRST_SECOND = 1_741_944_600
ROUNDS = 3
AGENT = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/134.0.0.0"
ACCESS = f'192.0.2.7 - - [{{second}}] "GET /api/orders/{{milli}} HTTP/1.1" 200 512 "-" "{AGENT}" '
ACCESS_DATE = "%d/%b/%Y:%H:%M:%S +0000"
COMBINED = '%h %l %u %t "%r" %>s %b "%{Referer}i" "%{User-Agent}i"'
# For each format: its further keys, the header, how a second is spelled, and a row.
FORMATS = {
    "csv": (
        ', duration_column = "duration_ms"',
        "time,duration_ms,method,path,status\n",
        "%Y-%m-%d %H:%M:%S",
        "{second}.{milli:03},{taken},GET,/api/orders/{milli},200\n",
    ),
    "json": (
        ', duration_column = "duration_ms"',
        "",
        "%Y-%m-%dT%H:%M:%S",
        (
            '{{"timestamp":"{second}.{milli:03}Z","level":"info","method":"GET",'
            '"path":"/api/orders/{milli}","status":200,"duration_ms":{taken}}}\n'
        ),
    ),
    "iis": (
        "",
        (
            "#Software: Microsoft Internet Information Services 10.0\n#Fields: date time s-ip "
            "cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) sc-status time-taken\n"
        ),
        "%Y-%m-%d %H:%M:%S",
        "{second} 10.0.0.4 GET /api/orders/{milli} - 192.0.2.7 "
        + AGENT.replace(" ", "+")
        + " 200 {taken}\n",
    ),
    "nginx": ("", "", ACCESS_DATE, ACCESS + "0.{taken:03}\n"),
    "apache": (f", log_format = '{COMBINED} %D'", "", ACCESS_DATE, ACCESS + "{taken}000\n"),
    "tomcat": (f", log_format = '{COMBINED} %T'", "", ACCESS_DATE, ACCESS + "0.{taken:03}\n"),
    "alb": (
        "",
        "",
        "%Y-%m-%dT%H:%M:%S",
        (
            "https {second}.{milli:03}000Z app/shop/1 192.0.2.7:4000 10.0.0.4:80 0.000 0.{taken:03} "
            '0.000 200 200 34 512 "GET https://example.com:443/api/orders/{milli} HTTP/1.1" '
            f'"{AGENT}" - - arn "Root=1" "-" "-" 0 {{second}}.{{milli:03}}000Z "forward" "-"\n'
        ),
    ),
    "jmeter": (
        "",
        "timeStamp,elapsed,label,responseCode,responseMessage,threadName,dataType,success,URL\n",
        "",
        "{second}{milli:03},{taken},orders,200,OK,Users 1-1,text,true,https://example.com/orders\n",
    ),
    "k6": (
        "",
        "metric_name,timestamp,metric_value,method,name,proto,status\n",
        "",
        "http_req_duration,{second},{taken}.000000,GET,https://example.com/orders,HTTP/1.1,200\n",
    ),
}
SCENARIO = """
[[workload]]
arrivals = {{ kind = "trace", file = "log", format = "{name}"{keys} }}
steps = [{{ block = {{ dist = "logged" }} }}]
"""


def seconds_of_log(name: str, size: float) -> Iterator[str]:
    _, header, spelling, row = FORMATS[name]
    draw = random.Random(1)
    pattern = "".join(
        row.format(second="@", milli=draw.randrange(1000), taken=draw.randrange(5, 40))
        for _ in range(ROWS_A_SECOND)
    )
    yield header
    second = FIRST_SECOND
    while size > 0:
        date = datetime.fromtimestamp(second, UTC)
        text = pattern.replace("@", date.strftime(spelling) or str(second))
        size, second = size - len(text), second + 1
        yield text


def check(sim: Path, scenario: Path) -> tuple[float, float, int]:
    """The seconds, the peak megabytes and the requests of one `sim check`."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sim, "check", scenario], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:
        printed = " ".join(child.stdout.read().split()) if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    read = re.search(r"Requests read: (\d+)\. Rows skipped: 0\.", printed)
    if status or not read:
        sys.exit(f"the log was not read whole: {printed}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - start, peak, int(read[1])


def measure(sim: Path, name: str, size: float, folder: Path) -> tuple[float, float, int]:
    name, _, packing = name.partition(".")
    path = folder / "log"
    with gzip.open(path, "wt", compresslevel=1) if packing else path.open("w") as log:
        log.writelines(seconds_of_log(name, size))
    scenario = folder / "replay.toml"
    scenario.write_text(SCENARIO.format(name=name, keys=FORMATS[name][0]))
    return min(check(sim, scenario) for _ in range(ROUNDS))


def main() -> None:
    names = [*FORMATS, "nginx.gz"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sim", type=Path, help="the binary, built with --release")
    parser.add_argument("--megabytes", type=float, default=1000)
    parser.add_argument("--formats", nargs="+", choices=names, default=names)
    args = parser.parse_args()
    print("| Format | Million requests | MB a second | Peak MB |\n|---|--:|--:|--:|")
    missed = False
    for name in args.formats:
        with tempfile.TemporaryDirectory() as folder:
            seconds, peak, requests = measure(args.sim, name, args.megabytes * 1e6, Path(folder))
        pace = args.megabytes / seconds
        print(f"| `{name}` | {requests / 1e6:.1f} | {pace:.0f} | {peak:.0f} |", flush=True)
        missed |= pace < 100 and name in FORMATS
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
