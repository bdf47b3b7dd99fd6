"""Builds the playground as one file, target/playground/index.html: python3 playground/build.py."""

import argparse
import base64
import gzip
import hashlib
import html
import os
import shutil
import subprocess
import sys
from pathlib import Path
from string import Template

ROOT = Path(__file__).resolve().parent.parent
PAGE, CHARTS, TARGET = ROOT / "playground/page", ROOT / "src/present/page", ROOT / "target"
PLATFORM = "wasm32-unknown-unknown"
STYLES = [CHARTS / "vendor/uPlot.min.css", CHARTS / "page.css", PAGE / "playground.css"]
SCRIPTS = [
    CHARTS / f"{part}.js" for part in ("vendor/uPlot.iife.min", "elements", "charts", "diagram")
]
SCRIPTS += sorted(PAGE.glob("*.js"), key=lambda path: (path.stem == "main", path.stem))


def rust_for_webassembly() -> dict[str, str]:
    """The environment of a Rust that has the platform: the usual one, or else conda-forge's."""
    query = ["rustc", "--print", "target-libdir", "--target", PLATFORM]
    if Path(subprocess.check_output(query, cwd=ROOT, text=True).strip()).is_dir():
        return dict(os.environ)
    folder = TARGET / "wasm-rust"
    if not (folder / "lib/rustlib" / PLATFORM).is_dir():
        if not shutil.which("micromamba"):
            sys.exit(f"Rust cannot build WebAssembly yet. Run: rustup target add {PLATFORM}")
        print(f"Installing Rust for WebAssembly from conda-forge into {folder}", flush=True)
        create = ["micromamba", "create", "-y", "-q", "-p", str(folder), "-c", "conda-forge"]
        subprocess.run([*create, "rust=1.96", f"rust-std-{PLATFORM}=1.96"], check=True)
    return os.environ | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def engine() -> bytes:
    build = ["cargo", "build", "--locked", "--package=playground", "--profile=web"]
    build += [f"--target={PLATFORM}", f"--target-dir={TARGET}"]
    if subprocess.run(build, cwd=ROOT, env=rust_for_webassembly(), check=False).returncode:
        sys.exit(1)
    return (TARGET / PLATFORM / "web/playground.wasm").read_bytes()


def join(paths: list[Path]) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def main(repository: str | None) -> None:
    source = f"--git {repository} threadpool-sim" if repository else "--path ."
    script = join(SCRIPTS)
    # The page allows this script and no other.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = Template(join([PAGE / "index.html"])).substitute(
        styles=join(STYLES),
        script=script,
        install=html.escape(f"cargo install --locked {source}"),
        install_where="" if repository else " in a clone of the project",
        script_hash=f"'sha256-{digest}'",
        uplot_licence=join([CHARTS / "vendor/uPlot.LICENSE"]),
        engine=base64.b64encode(gzip.compress(engine(), mtime=0)).decode(),
    )
    path = TARGET / "playground/index.html"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(page.encode())
    print(f"Wrote {path} ({path.stat().st_size / 1e6:.2f} MB). Open it, or serve it:")
    print("    python3 -m http.server --bind 127.0.0.1 --directory target/playground")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repository", metavar="URL", help="where the page says to get sim")
    main(parser.parse_args().repository)
