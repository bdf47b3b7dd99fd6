"""Uses the built playground in Chromium and Firefox: python scripts/check_playground.py SIM [--time]."""

import argparse
import functools
import gzip
import json
import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from check_pages import check_themes_and_phone
from playground_checks import (
    ROOT,
    CommandLine,
    choose,
    editing,
    examples,
    own_service,
    results,
    settle,
    text,
)
from playwright.sync_api import Browser, Page, expect, sync_playwright

BUILT = ROOT / "target/playground/index.html"
MOST_BYTES = 2e6
PATIENCE_MS = 180_000
# Moves a slider by some steps, and gives the milliseconds until the new curves are painted.
TIME_OF_MOVE = """async (slider, steps) => {
  const [runs, began] = [document.getElementById("runs"), performance.now()];
  const redrawn = new Promise((done) => new MutationObserver(done).observe(runs, { childList: true }));
  slider.stepUp(steps);
  slider.dispatchEvent(new Event("input"));
  await redrawn;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - began;
}"""


def check_download(page: Page) -> None:
    with page.expect_download() as saved:
        page.click("#download")
    assert saved.value.suggested_filename == "starving.toml"
    assert saved.value.path().read_text("utf-8") == text(page)


def check_phone(page: Page) -> None:
    choose(page, "two-services", "adaptive")
    page.click("#own summary")
    check_themes_and_phone(page)
    page.reload()
    expect(page.locator("#source summary")).to_be_in_viewport()


def time_sliders(page: Page) -> None:
    """A benchmark, and so no part of the check. Each slider goes three steps, since a run is remembered."""
    times = {}
    for example in examples(page):
        medians = []
        for slider in page.locator(".dial [type=range]").all():
            choose(page, example)
            if slider.is_enabled():
                step = -1 if int(slider.input_value()) >= 3 else 1
                medians += [
                    statistics.median(slider.evaluate(TIME_OF_MOVE, step) for _ in range(3))
                ]
        times[example] = round(max(medians))
    print("Milliseconds for the slowest slider:", json.dumps(times))


def visit(browser: Browser, check: Callable[[Page], None]) -> None:
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(PATIENCE_MS)
    complaints: list[str] = []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("request", lambda sent: complaints.extend([sent.url] * sent.url.startswith("http")))
    page.goto(BUILT.as_uri())
    settle(page)
    check(page)
    # Firefox logs a link that is cut off, although the page catches that error.
    assert not [one for one in complaints if "the stream end" not in one], complaints
    page.close()


def main(shell: CommandLine, is_timed: bool) -> None:
    size = len(gzip.compress(BUILT.read_bytes()))
    assert size < MOST_BYTES, size
    expect.set_options(timeout=PATIENCE_MS)
    with_shell = [*own_service.CHECKS_WITH_SHELL, results.check_against_command_line]
    checks: list[Callable[[Page], None]] = [*editing.CHECKS, *results.CHECKS, *own_service.CHECKS]
    checks += [functools.partial(check, shell=shell) for check in with_shell]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        if is_timed:
            return visit(chromium, time_sliders)
        # Playwright can neither catch a download nor change the theme in a Firefox that is not its own.
        for check in (*checks, check_download, check_phone):
            visit(chromium, check)
        program = shutil.which("firefox-esr") or shutil.which("firefox")
        firefox = playwright.firefox.launch(channel="moz-firefox", executable_path=program)
        for check in checks:
            visit(firefox, check)
    print(f"The playground works in both browsers, and has {size / 1e6:.2f} MB gzipped")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sim", type=Path, help="the binary")
    parser.add_argument(
        "--time", action="store_true", help="only measure how quick the sliders are"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(CommandLine(args.sim.resolve(), Path(temporary)), args.time)
