"""Scores `adaptive` with one rule taken out at a time: python scripts/ablation.py SIM.

It prints the table of maintainers/adaptive.md.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import arena_variants

# No workload of this seed was in view when `adaptive` was designed.
UNSEEN_SEED = 2027

# Each rule, with the setting that takes it out.
RULES = {
    "None": "",
    "Growth during a silence (6)": "tuning.tick=1000h",
    "Slow growth in a stall (6)": "tuning.new_work=0",
    "Fast growth for new work (6)": "tuning.new_work=1e9",
    "Early exits of idle threads": "exits_early=false",
    "No growth on full cores (3)": "tuning.full_cores=1e6",
    "Probes (5)": "tuning.patience=4000000000",
    "A new base (4)": "tuning.wasteful_slope=-1e6",
    "A base that fades (4)": "tuning.fading=0",
    "Learning from failures (8)": "tuning.failures=1",
    "A fresh start (9)": "tuning.forget_after=1000h",
}


def regrets(sim: str, files: list[Path]) -> list[str]:
    policies = [f"--policy=adaptive:{setting}" for setting in RULES.values()]
    with tempfile.TemporaryDirectory() as out:
        command = [sim, "arena", *map(str, files), *policies, "--out", out]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        scores = json.loads(Path(out, "arena.json").read_text())["policies"]
    return [f"{score['regret']:.2f} ({score['worst_regret']:,.1f})" for score in scores]


def main(sim: str) -> None:
    with tempfile.TemporaryDirectory() as unseen:
        arena_variants.main(Path(unseen), UNSEEN_SEED, 2)
        columns = [regrets(sim, files) for files in ([], sorted(Path(unseen).iterdir()))]
    for cells in zip(RULES, *columns, strict=True):
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main(sys.argv[1])
