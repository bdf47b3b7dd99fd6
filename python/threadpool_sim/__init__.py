"""Simulate thread pools from Python. Each function runs the `sim` command of the same name.

    import pandas as pd
    import threadpool_sim as sim

    sim.command("new", "burst")
    pd.DataFrame(sim.run("burst.toml", set={"pool.min_threads": 50}, table="timeline"))

A function returns one of the command's CSV files as a list of dicts, and `table` says which.
It keeps no files, unless `out` names a folder. The charts and reports are then written too.
"""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from ._program import FilePath, SimError, SimWarning, command
from ._records import Record, read_records
from ._settings import assignments, axis

__all__ = ["Record", "SimError", "SimWarning", "arena", "command", "compare", "run", "sweep"]


def run(
    scenario: FilePath,
    *,
    policy: str | None = None,
    set: Mapping[str, object] | None = None,
    seed: int | None = None,
    runs: int | None = None,
    table: str = "runs",
    out: FilePath | None = None,
) -> list[Record]:
    """Simulates a scenario, and returns the totals of each run.

    The other tables are `timeline`, `tasks`, `decisions`, `hill-climbing`, `pools` and `series`.
    """
    flags = _each("policy", policy) + _common(set, seed, runs)
    flags += ["--tasks"] * (table == "tasks") + ["--no-charts"] * (out is None)
    return _table("run", [scenario], flags, table, out)


def compare(
    *scenarios: FilePath,
    policies: Iterable[str] = (),
    set: Mapping[str, object] | None = None,
    seed: int | None = None,
    runs: int | None = None,
    table: str = "compare",
    out: FilePath | None = None,
) -> list[Record]:
    """Returns a record for each scenario, policy and metric. The table `runs` has each run."""
    flags = _each("policy", policies) + _common(set, seed, runs)
    return _table("compare", scenarios, flags, table, out)


def sweep(
    scenario: FilePath,
    vary: Mapping[str, Iterable[object]],
    *,
    policies: Iterable[str] = (),
    set: Mapping[str, object] | None = None,
    seed: int | None = None,
    runs: int | None = None,
    table: str = "sweep",
    out: FilePath | None = None,
) -> list[Record]:
    """Returns a record for each point of a grid. The table `runs` has each run.

    `vary` gives each key its values, as a list or as a range such as "8..256:x2".
    """
    axes = [axis(key, values) for key, values in vary.items()]
    flags = _each("vary", axes) + _each("policy", policies) + _common(set, seed, runs)
    return _table("sweep", [scenario], flags + ["--no-charts"] * (out is None), table, out)


def arena(
    *scenarios: FilePath,
    policies: Iterable[str] = (),
    set: Mapping[str, object] | None = None,
    seed: int | None = None,
    runs: int | None = None,
    out: FilePath | None = None,
) -> list[Record]:
    """Returns each policy's regret on each scenario, or on the built-in workloads."""
    flags = _each("policy", policies) + _common(set, seed, runs)
    return _table("arena", scenarios, flags, "arena", out)


def _each(flag: str, values: Iterable[str] | None) -> list[str]:
    return [
        f"--{flag}={value}" for value in ([values] if isinstance(values, str) else values or ())
    ]


def _common(set: Mapping[str, object] | None, seed: int | None, runs: int | None) -> list[str]:
    numbers = [f"--{flag}={n}" for flag, n in [("seed", seed), ("runs", runs)] if n is not None]
    return _each("set", assignments(set or {})) + numbers


def _table(
    name: str, scenarios: Iterable[FilePath], flags: list[str], table: str, out: FilePath | None
) -> list[Record]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary if out is None else out).expanduser()
        command(name, *flags, f"--out={folder}", "--", *scenarios)
        tables = {path.stem: path for path in sorted(folder.glob("*.csv"))}
        if table not in tables:
            raise ValueError(f"this {name} has no table {table!r}, but has {', '.join(tables)}")
        return read_records(tables[table])
