"""What the page shows of a run, and that the command line agrees."""

import math

from check_pages import BATCH, check_diagram, drawn, rows, span
from playwright.sync_api import Page, expect

from . import CommandLine, choose, enter, examples, settle, slide_to, text, total

# A day at this rate takes minutes.
ENDLESS = """duration = "24h"
pool = { policy = "fixed", threads = 100 }
[[workload]]
arrivals = { kind = "poisson", rate = 10000 }
steps = [{ block = "1ms" }]
"""
TYPE_EACH = """(area, texts) => texts.forEach((text) => {
  area.value = text;
  area.dispatchEvent(new Event("input"));
})"""


def check_against_command_line(page: Page, shell: CommandLine) -> None:
    for example in examples(page):
        choose(page, example, "adaptive")
        expect(page.locator("article")).to_have_count(2)
        for side in page.locator("article").all():
            printed = shell.repeat(page, side.locator(".command"), "--no-charts")
            lines = [line.split() for line in printed.splitlines()]
            cells = "all => all.map((row) => [...row.children].map((cell) => cell.textContent))"
            for row in side.locator(".figures tbody tr").evaluate_all(cells):
                assert " ".join(row).split() in lines, (example, row)
            threads = drawn(side.locator(".panel").first, "Threads")
            for sample in rows(shell.folder / "out/timeline.csv"):
                shown = threads.get(float(sample["time_s"]), float(sample["threads"]))
                assert math.isclose(shown, float(sample["threads"])), (example, sample)


def check_cancelling(page: Page) -> None:
    enter(page, ENDLESS + "oops")
    page.fill("#text", ENDLESS)
    expect(page.locator("#error")).to_be_hidden()
    page.click("#stop:text-is('Cancel')")
    expect(page.locator("#status")).to_have_text("Cancelled.")
    expect(page.locator("#error")).to_be_hidden()
    # The second text comes before the endless run has even begun.
    page.locator("#text").evaluate(TYPE_EACH, [ENDLESS, BATCH])
    settle(page)
    assert total(page, "completed") == "100"


def check_diagram_and_zoom(page: Page) -> None:
    enter(page, BATCH)
    check_diagram(page)
    panel, reset = page.locator(".panel").first, page.locator(".zoom button:text-is('Reset')").first
    plot, whole = panel.locator(".u-over"), span(panel)
    expect(reset).to_be_hidden()
    plot.hover(position={"x": 200, "y": 50})
    page.mouse.down()
    plot.hover(position={"x": 300, "y": 50})
    page.mouse.up()
    reset.click()
    expect(reset).to_be_hidden()
    assert span(panel) == whole


def check_targets(page: Page) -> None:
    # The last of the tasks ends at 20 s.
    enter(page, 'targets = ["latency_max<21s", "latency_max<19s"]' + BATCH)
    expect(page.locator(".story")).to_contain_text("latency_max<21s is met")
    expect(page.locator(".story")).to_contain_text("latency_max<19s is missed")
    expect(page.locator("#targets")).to_have_value("latency_max<21s; latency_max<19s")


def check_second_policy(page: Page) -> None:
    enter(page, text(page).replace('"dotnet"', '"dotnet"\nversion = 8'))
    slide_to(page, "#threads", "30", "ArrowRight")
    second = page.locator("article").nth(1)
    page.select_option("#rival", "dotnet:governor=true")
    expect(second.locator("h2")).to_contain_text("dotnet 8")
    expect(second.locator("h2")).to_contain_text("min_threads 30")
    page.select_option("#rival", "tomcat")
    expect(second.locator(".command")).to_contain_text("tomcat:min_threads=30")
    expect(second).to_contain_text("does not take your version")


def check_remedies(page: Page) -> None:
    shipped = text(page)
    for place, change in enumerate(["min_threads = ", '{ await = "200ms" }, # a synchronous call']):
        page.locator(".story .apply:enabled").nth(place).click()
        now, before = page.locator("article").nth(0), page.locator("article").nth(1)
        expect(now.locator(".lead")).to_contain_text("Healthy")
        expect(before.locator(".lead")).to_contain_text("Degraded")
        assert change in text(page) and change not in shipped
        page.click("#undo")
        expect(page.locator("#text")).to_have_value(shipped)
        expect(page.locator("article")).to_have_count(1)


CHECKS = [
    check_cancelling,
    check_diagram_and_zoom,
    check_targets,
    check_second_policy,
    check_remedies,
]
