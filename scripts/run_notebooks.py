"""Executes the notebooks without changing them: python scripts/run_notebooks.py SIM."""

import os
import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    notebooks = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
    environment = {**os.environ, "SIM": str(Path(sys.argv[1]).resolve())}
    jupyter = Path(sys.executable).with_name("jupyter-execute")
    subprocess.run([jupyter, *notebooks], check=True, env=environment)
