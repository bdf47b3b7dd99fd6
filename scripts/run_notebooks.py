"""Executes the notebooks, and fails if a cell does."""

import argparse
import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).resolve().parent.parent / "notebooks"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sim", type=Path, help="the binary")
    parser.add_argument("--store", action="store_true", help="save the outputs in the notebooks")
    args = parser.parse_args()
    os.environ["THREADPOOL_SIM"] = str(args.sim.resolve())
    os.environ["PYTHONPATH"] = str(FOLDER.parent / "python")
    os.chdir(FOLDER)
    for path in sorted(FOLDER.glob("*.ipynb")):
        notebook = nbformat.read(path, as_version=4)  # type: ignore[no-untyped-call]
        NotebookClient(notebook, record_timing=False).execute()
        if args.store:
            nbformat.write(notebook, path)  # type: ignore[no-untyped-call]


if __name__ == "__main__":
    main()
