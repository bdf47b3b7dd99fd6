"""From a form, from files or from an error to a line to paste, without any TOML."""

import re

from playwright.sync_api import Page, expect

from . import ROOT, CommandLine, text

# Each replica needs 100 * 0.12 = 12 connections, and has 10.
SPRING = {"replicas": 2, "cores": 2, "connections": 10, "rate": 200, "wait_ms": 120, "timeout_s": 5}
HIKARI_ERROR = (
    "HikariPool-1 - Connection is not available, request timed out after 3001ms "
    "(total=8, active=8, idle=0, waiting=36)"
)
DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  files.forEach(([name, bytes]) => dataTransfer.items.add(new File([new Uint8Array(bytes)], name)));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def fill(page: Page, **fields: object) -> None:
    for name, value in fields.items():
        field = page.locator(f"[name={name}]")
        field.select_option(value) if isinstance(value, str) else field.fill(str(value))
    page.click("#simulate")


def check_form_and_search(page: Page, shell: CommandLine) -> None:
    page.click("#own summary")
    page.click("#simulate")
    expect(page.locator("[name=rate]")).to_have_attribute("aria-invalid", "true")
    fill(page, stack="spring", way="block", **SPRING)
    expect(page.locator(".meter.limit")).to_contain_text("Connections 20 of 20")
    expect(page.locator("#tunables :checked + code")).to_have_text("resources.db.capacity")
    expect(page.locator("#threads")).to_have_attribute("aria-label", "Capacity of “db”")
    page.click("#search summary")
    page.click("#tune")
    expect(page.locator("#tuning-count")).to_have_text(re.compile("^[1-9]"))
    page.click("#stop-tuning")
    expect(page.locator("#tuned")).to_have_text("Cancelled.")
    page.click("#tune")
    line = page.locator("#tuned pre").first.inner_text().splitlines()[0]
    # With 20% more load, 14.4 are busy on average.
    assert 15 <= int(line.removeprefix("spring.datasource.hikari.maximum-pool-size=")) <= 20, line
    assert line in shell.repeat(page, page.locator("#tuned .command"))
    page.click("#tuned .apply")
    expect(page.locator(".lead").first).to_contain_text("Healthy")
    page.locator(".u-over").first.hover(position={"x": 1, "y": 20})
    expect(page.locator(".diagram output").last).to_contain_text("From 0 to")


def check_pasted_error(page: Page) -> None:
    page.click("#own summary")
    page.fill("#pasted", HIKARI_ERROR)
    page.click("#simulate")
    expect(page.locator("#service-said")).to_contain_text("pasted.txt: ")
    fill(page, way="block", cores=2, rate=100, wait_ms=100)
    expect(page.locator(".meter.limit")).to_contain_text("Connections 8 of 8")


def check_dropped_files(page: Page, shell: CommandLine) -> None:
    files = [ROOT / "scenarios/outage" / name for name in ("ingress.log.gz", "traces.json.gz")]
    page.evaluate(DROP, [[file.name, list(file.read_bytes())] for file in files])
    # Neither file tells the runtime.
    expect(page.locator("[name=stack]")).to_have_attribute("aria-invalid", "true")
    fill(page, stack="aspnet")
    expect(page.locator("#drafted")).to_contain_text("Your files")
    assert text(page) == shell.run(
        "new", *(f"--from={file}" for file in files), "--server=kestrel", "--out=-"
    )
    saved = 'duration = "1s" # 線\n'
    page.evaluate(DROP, [["mine.toml", list(saved.encode("utf-16"))]])
    expect(page.locator("#text")).to_have_value(saved)
    page.evaluate(DROP, [["notes.txt", list(b"Nothing of use\n")]])
    expect(page.locator("#service-said")).to_contain_text("notes.txt")


def check_log_without_a_unit(page: Page) -> None:
    line = '10.0.0.1 - - [04/Mar/2026:10:00:{:02} +0100] "GET /cart HTTP/1.1" 200 512 250000\n'
    page.evaluate(DROP, [["access.log", list("".join(map(line.format, range(60))).encode())]])
    expect(page.locator("#service-said")).to_contain_text("microseconds")
    fill(page, stack="spring", duration_unit="us")
    expect(page.locator("#drafted tr", has_text="Your files")).to_contain_text("250 ms")


def check_reload(page: Page) -> None:
    page.click("#own summary")
    fill(page, stack="spring", way="block", **SPRING)
    expect(page.locator("#example")).to_have_value("my-service")
    drafted = text(page)
    page.select_option("#example", "burst")
    page.fill("#text", "# Just typed")
    page.reload()
    expect(page.locator("#text")).to_have_value("# Just typed")
    expect(page.locator("[name=rate]")).to_have_value("200")
    page.select_option("#example", "my-service")
    expect(page.locator("#text")).to_have_value(drafted)


CHECKS = [check_pasted_error, check_log_without_a_unit, check_reload]
CHECKS_WITH_SHELL = [check_form_and_search, check_dropped_files]
