"""Finding and running the `sim` program."""

import os
import subprocess
import warnings
from importlib import metadata

FilePath = str | os.PathLike[str]
TARGET_MISSED = 3


class SimError(Exception):
    """`sim` refused its input or failed. The text is its own message."""


class SimWarning(UserWarning):
    """Something that `sim` says about a result, such as that one run of it misleads."""


def command(*arguments: FilePath) -> str:
    """Runs `sim` with these arguments, and returns what it prints.

    A target that is missed is a result, so it gives a warning and no error.
    """
    done = subprocess.run(
        [_program(), *arguments], capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode not in (0, TARGET_MISSED):
        raise SimError(done.stderr.strip() or f"sim ended with status {done.returncode}")
    said = [part.strip() for part in f"\n{done.stderr}".split("\nwarning: ")[1:]]
    for warning in said + ["a target was not met"] * (done.returncode == TARGET_MISSED):
        warnings.warn(warning, SimWarning, stacklevel=2)
    return done.stdout


def _program() -> str:
    """The wheel's own, since an environment that is not activated has none on its PATH."""
    if chosen := os.environ.get("THREADPOOL_SIM"):
        return chosen
    for file in metadata.files("threadpool-sim") or ():
        if file.name in ("sim", "sim.exe"):
            return str(file.locate())
    raise SimError("this install has no `sim` program: set THREADPOOL_SIM to the path of one")
