#!/usr/bin/env python3
"""Measure `sim` beside its peers, and against its targets. Run it on a quiet machine.

It builds what it needs under target/, takes about ten minutes, and prints the tables of
maintainers/performance.md. A result that disagrees with queueing theory stops it.
"""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SIM = ROOT / "target/release/sim"
PEERS = ROOT / "benches/peers"
PEER_BUILD = ROOT / "target/peers"
TASKS = 10_000_000
SIMPY_TASKS = 1_000_000
ROUNDS = 7


@dataclass
class Result:
    seconds: float
    megabytes: float
    output: str
    tasks: float = 0.0
    latency_ms: float = 0.0

    @property
    def rate(self) -> float:
        return self.tasks / self.seconds


Work = dict[str, Callable[[], Result]]


def measure(command: Sequence[str | Path], threads: int = 1) -> Result:
    """One run of the whole process, start-up and output included."""
    start = time.perf_counter()
    environment = os.environ | {"RAYON_NUM_THREADS": str(threads)}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
    ) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed:\n{output}")
    return Result(time.perf_counter() - start, usage.ru_maxrss / 1024, output)


def quickest(work: Work) -> dict[str, Result]:
    """The best run of each. They take turns, so that a slow spell of the host falls on all."""
    rounds = [{name: run() for name, run in work.items()} for _ in range(ROUNDS)]
    return {name: min((one[name] for one in rounds), key=lambda r: r.seconds) for name in work}


def sim(
    scenario: str, *sets: str, flags: Sequence[str] = ("--no-charts",), threads: int = 1
) -> Result:
    with tempfile.TemporaryDirectory() as out:
        overrides = [f"--set={assignment}" for assignment in sets]
        result = measure([SIM, "run", ROOT / scenario, "--out", out, *overrides, *flags], threads)
        summary = json.loads(Path(out, "summary.json").read_text())
    result.tasks, result.latency_ms = summary["completed"], 1e3 * summary["latency_mean_s"]
    return result


def advise(command: str) -> Result:
    """`tune` or `capacity` on a service near its cliff, on two cores."""
    with tempfile.TemporaryDirectory() as out:
        scenario = ROOT / "tests/data/faults/api.toml"
        return measure([SIM, command, scenario, "--target=latency_p99<1s", "--out", out], 2)


def sim_queue(servers: int, *sets: str, service_s: float = 1e-3, tasks: int = TASKS) -> Result:
    """M/M/c at load 0.9."""
    rate = 0.9 * servers / service_s
    return sim(
        "benches/scenarios/mm1.toml",
        f"pool.threads={servers}",
        f"workload.tasks.arrivals.rate={rate}",
        f"workload.tasks.arrivals.until={tasks / rate}s",
        f"workload.tasks.steps.0.block.mean={service_s}s",
        *sets,
    )


def peer(command: Sequence[str | Path], tasks: int) -> Result:
    result = measure(command)
    result.tasks, result.latency_ms = tasks, float(re.findall(r"[\d.]+", result.output)[0])
    return result


def theory_ms(servers: int) -> float:
    """The mean latency of M/M/c at load 0.9 with 1 ms tasks, by Erlang's C formula."""
    load = 0.9 * servers
    all_busy = load**servers / math.factorial(servers) / 0.1
    waits = all_busy / (all_busy + sum(load**n / math.factorial(n) for n in range(servers)))
    return 1 + waits / (servers - load)


def compare_engines(servers: int) -> dict[str, Result]:
    python, model = str(PEER_BUILD / "venv/bin/python"), str(PEERS / "mmc_simpy.py")
    simpy = [python, model, str(servers), str(SIMPY_TASKS)]
    simcore = [str(PEER_BUILD / "release/examples/mmc_simcore"), str(servers), str(TASKS)]
    work: Work = {
        "sim": lambda: sim_queue(servers),
        "SimCore": lambda: peer(simcore, TASKS),
        "SimPy": lambda: peer(simpy, SIMPY_TASKS),
    }
    if servers == 1:
        work["bare loop"] = lambda: peer([PEER_BUILD / "release/examples/floor"], TASKS)
    results = quickest(work)
    for name, result in results.items():
        latencies = f"{result.latency_ms:.3f} | {theory_ms(servers):.3f}"
        print(f"| M/M/{servers} | {name} | {result.rate:,.0f} | {latencies} |", flush=True)
        if not math.isclose(result.latency_ms, theory_ms(servers), rel_tol=0.06):
            sys.exit(f"{name} disagrees with theory")
    return results


def judge(what: str, value: float, *, least: float = 0.0, most: float = math.inf) -> bool:
    met = least <= value <= most
    target = f"at least {least:g}" if least else f"at most {most:g}"
    print(f"| {what} | {value:.3g} | {target}{'' if met else ': **missed**'} |", flush=True)
    return met


def build() -> None:
    def call(*command: str | Path) -> None:
        subprocess.run(command, check=True, cwd=ROOT)

    call("cargo", "build", "--release", "--quiet")
    call(
        "cargo",
        "build",
        "--release",
        "--quiet",
        "--examples",
        "--manifest-path",
        PEERS / "Cargo.toml",
        "--target-dir",
        PEER_BUILD,
    )
    call(sys.executable, "-m", "venv", PEER_BUILD / "venv")
    call(
        PEER_BUILD / "venv/bin/pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "simpy==4.1.1",
    )


def main() -> int:
    build()
    print(
        "| Work | Engine | Tasks a second | Mean latency (ms) | Theory (ms) |\n|---|---|--:|--:|--:|"
    )
    one, many = compare_engines(1), compare_engines(64)
    floor = one["bare loop"].rate
    service, burst = "benches/scenarios/service.toml", "scenarios/burst.toml"
    thousand, myriad = ("--no-charts", "--runs=1000"), ("--no-charts", "--runs=10000")
    all_at_once = f"workload.tasks.arrivals={{kind='burst',count={TASKS}}}"
    published = [f"scenarios/{name}.toml" for name in ("long", "long-min200", "burst")]
    work: Work = {
        "hour": lambda: sim(service),
        "tenth": lambda: sim(service, "duration=6m"),
        "few": lambda: sim_queue(30),
        "crowd": lambda: sim_queue(30_000, service_s=1.0),
        "serial": lambda: sim(burst, flags=thousand),
        "parallel": lambda: sim(burst, flags=thousand, threads=2),
        "long serial": lambda: sim(burst, flags=myriad),
        "long parallel": lambda: sim(burst, flags=myriad, threads=2),
    }
    hour, tenth, few, crowd, serial, parallel, long_serial, long_parallel = quickest(work).values()
    waiting = sim("benches/scenarios/mm1.toml", all_at_once)
    charted = max(sim(scenario, flags=()).seconds for scenario in published)

    print("\n| Measure | Result | Target |\n|---|--:|---|")
    met = [
        judge("M/M/1: percent of the bare loop", 100 * one["sim"].rate / floor, least=50),
        judge("M/M/1: times SimCore", one["sim"].rate / one["SimCore"].rate, least=1),
        judge("M/M/1: times SimPy", one["sim"].rate / one["SimPy"].rate, least=70),
        judge("M/M/1: peak memory in MB", one["sim"].megabytes, most=50),
        judge("M/M/64: times SimCore", many["sim"].rate / many["SimCore"].rate, least=1),
        judge("M/M/64: times SimPy", many["sim"].rate / many["SimPy"].rate, least=50),
        judge("An hour of `dotnet`: percent of the bare loop", 100 * hour.rate / floor, least=20),
        judge(
            "That hour against a tenth of it: times the time", hour.seconds / tenth.seconds, most=11
        ),
        judge("That hour: peak memory in MB", hour.megabytes, most=50),
        judge("30,000 threads against 30: times the cost of a task", few.rate / crowd.rate, most=3),
        judge("10 million tasks waiting: bytes each", waiting.megabytes * 2**20 / TASKS, most=100),
        judge(
            "10,000 runs of `burst`: two cores against one",
            long_parallel.rate / long_serial.rate,
            least=1.8,
        ),
        judge(
            "1,000 runs of `burst`: two cores against one", parallel.rate / serial.rate, least=1.8
        ),
        judge("1,000 runs of `burst` on two cores: seconds", parallel.seconds, most=2),
        judge("The slowest published scenario, with charts: seconds", charted, most=0.5),
        judge("`sim tune` on `api`: seconds", advise("tune").seconds, most=60),
        judge("`sim capacity` on `api`: seconds", advise("capacity").seconds, most=15),
    ]
    return 0 if all(met) else 3


if __name__ == "__main__":
    sys.exit(main())
