"""Builds the wheel and an archive of the binary, and tests the wheel in a fresh environment."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
IS_WINDOWS = sys.platform == "win32"


def package(platform: str, out: Path, is_release: bool, scratch: Path) -> None:
    build = ["maturin", "build", f"--out={scratch}", *["--release"] * is_release]
    subprocess.run(build, cwd=ROOT, check=True)
    (wheel,) = scratch.glob("*.whl")

    venv.create(scratch / "venv", with_pip=True)
    programs = scratch / "venv" / ("Scripts" if IS_WINDOWS else "bin")
    install = ["pip", "install", "--quiet", "--no-index", str(wheel)]
    for module in (install, ["unittest", "discover", str(ROOT / "python/tests")]):
        subprocess.run([programs / "python", "-I", "-m", *module], cwd=scratch, check=True)

    # The archive gets the very binary that has just been tested.
    content = scratch / f"sim-{platform}"
    content.mkdir()
    binary = programs / ("sim.exe" if IS_WINDOWS else "sim")
    for file in (binary, ROOT / "README.md", ROOT / "LICENSE"):
        shutil.copy(file, content)
    out.mkdir(parents=True, exist_ok=True)
    kind = "zip" if IS_WINDOWS else "gztar"
    print("Wrote", shutil.make_archive(str(out / content.name), kind, scratch, content.name))
    print("Wrote", shutil.copy(wheel, out))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platform", help="for the name of the archive, such as linux-x86_64")
    parser.add_argument("out", type=Path, help="the folder for both files")
    parser.add_argument("--release", action="store_true", help="build an optimised binary")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        package(args.platform, args.out.resolve(), args.release, Path(temporary))
