"""Draws the README's picture from the stored curves: python scripts/draw_published.py."""

import csv
from pathlib import Path

import matplotlib.pyplot as plt

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = ROOT / "results/reference"
EXPERIMENTS = {
    "burst": "burst: 200 tasks of 2 s every 30 s, with a minimum of 200",
    "long": "long: 200 tasks of 60 s on the default pool",
}
CURVES = ["threads", "running", "pending"]


def main() -> None:
    figure, axes = plt.subplots(
        len(CURVES), len(EXPERIMENTS), figsize=(11, 6), sharex="col", layout="constrained"
    )
    for column, (name, title) in zip(axes.T, EXPERIMENTS.items(), strict=True):
        column[0].set_title(title, fontsize=11)
        column[-1].set_xlabel("Time (s)")
        for label, path, colour, width, dashes in [
            ("Simulated", REFERENCE / name / "timeline.csv", "#56b4e9", 4.0, "-"),
            ("Published, on Windows", ROOT / f"tests/data/published/{name}.csv", "#222", 1.3, "--"),
            (
                "Real .NET 10, on Linux",
                REFERENCE / f"real/{name}-dotnet/timeline.csv",
                "#d55e00",
                1.3,
                "-",
            ),
        ]:
            with path.open(newline="") as file:
                rows = list(csv.DictReader(file))
            for plot, curve in zip(column, CURVES, strict=True):
                points = [[float(row[key]) for row in rows] for key in ("time_s", curve)]
                plot.plot(*points, dashes, color=colour, linewidth=width, label=label)
                plot.set_ylabel(curve.title())
                plot.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes[0][0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(REFERENCE / "published.png", dpi=120)


if __name__ == "__main__":
    main()
