"""What the checks of the playground share. Each check is given a page that has just been opened."""

import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Locator, Page, expect

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class CommandLine:
    sim: Path
    folder: Path

    def repeat(self, page: Page, command: Locator, *flags: str) -> str:
        """Saves the page's text, runs a command as the page shows it, and returns what it prints."""
        _, *words = shlex.split(command.inner_text())
        (self.folder / words[1]).write_text(text(page), encoding="utf-8")
        for data in (ROOT / "scenarios").glob("incident-*"):
            shutil.copy(data, self.folder)
        return self.run(*words, *flags, "--out=out")

    def run(self, *words: str) -> str:
        done = subprocess.run([self.sim, *words], cwd=self.folder, capture_output=True, check=False)
        assert done.returncode in (0, 3), done.stderr
        return done.stdout.decode()


def settle(page: Page) -> None:
    expect(page.locator("#runs")).to_have_attribute("aria-busy", "false")


def choose(page: Page, example: str, rival: str = "") -> None:
    page.select_option("#example", example)
    page.select_option("#rival", rival)
    settle(page)


def enter(page: Page, scenario: str) -> None:
    page.fill("#text", scenario)
    settle(page)


def text(page: Page) -> str:
    return page.input_value("#text")


def examples(page: Page) -> list[str]:
    options = page.locator("#example [label=Examples] option")
    return list(options.evaluate_all("all => all.map((option) => option.value)"))


def total(side: Page | Locator, label: str) -> str | None:
    return side.locator(f"article .figures tr:has(th:text-is('{label}')) td").first.text_content()


def slide_to(page: Page, slider: str, reading: str, key: str) -> None:
    for _ in range(60):
        if page.get_attribute(slider, "aria-valuetext") == reading:
            return settle(page)
        page.press(slider, key)
    raise AssertionError(f"{slider} does not reach {reading}")
