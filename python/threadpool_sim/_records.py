"""Reading the tables that `sim` writes."""

import csv
import re
from pathlib import Path

Record = dict[str, str | int | float | bool | None]

# Users choose these, and a workload that is called "404" has no number for a name.
NAMES = {"scenario", "policy", "workload", "pool", "series", "reason"}
WORDS = {"": None, "true": True, "false": False, "inf": float("inf"), "-inf": float("-inf")}
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?")
# `sim` puts an apostrophe before text that a spreadsheet would take for a formula.
GUARD = re.compile(r"^'(?=\s*[-=+@])")


def read_records(path: Path) -> list[Record]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file)
        return [{column: _value(column, text) for column, text in row.items()} for row in rows]


def _value(column: str, text: str) -> str | int | float | bool | None:
    if column not in NAMES:
        if text in WORDS:
            return WORDS[text]
        if number := NUMBER.fullmatch(text):
            return float(text) if number.lastindex else int(text)
    return GUARD.sub("", text)
