"""Opens each kind of report.html in Chromium, and uses them: python scripts/check_pages.py SIM."""

import csv
import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Locator, Page, expect, sync_playwright

HOSTILE = "</script><img src=x onerror=alert(1)> \"'&amp; `線`"
# Five threads serve five of the tasks each second.
BATCH = f"""
name = {json.dumps(HOSTILE)}
description = {json.dumps(HOSTILE)}
pool = {{ policy = "fixed", threads = 5 }}
[[workload]]
name = {json.dumps(HOSTILE)}
arrivals = {{ kind = "burst", count = 100 }}
steps = [{{ block = "1s" }}]
"""
# Each task needs a second thread, so a small pool deadlocks.
NESTED = """
name = "nested"
duration = "10s"
[[workload]]
arrivals = { kind = "steady", rate = 100 }
steps = [{ sync_wait = "200ms" }]
"""
# The pool grows between the samples. So many workloads and pools make the totals too wide for a sheet.
GROWING = 'duration = "10s"\npool = { policy = "dotnet", min_threads = 2 }\n' + "".join(
    f"""
[pools.background_pool_{n}]
policy = "fixed"
[[workload]]
name = "a_long_endpoint_name_{n}"
arrivals = {{ kind = "poisson", rate = 4 }}
steps = [{{ block = "1s" }}]
"""
    for n in range(6)
)
SCENARIOS = Path(__file__).resolve().parent.parent / "scenarios"
POLICIES = ["fixed:threads=5", "fixed:threads=100", "dotnet", "tomcat", "thread-per-task"]
UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "": 1.0}

LOWEST_CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (c) => ((c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  const luminance = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b);
  const ground = (element) => {
    const colour = channels(getComputedStyle(element).backgroundColor);
    return colour[3] === 0 ? ground(element.parentElement) : colour;
  };
  const hasText = (e) => [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
  const ratios = [...document.querySelectorAll("main *")].filter(hasText).map((element) => {
    const pair = [channels(getComputedStyle(element).color), ground(element)].map(luminance);
    return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
  });
  return Math.min(...ratios);
}"""
STICKING_OUT = """(width) => [...document.querySelectorAll("main :is(td, th, li, pre, canvas, button)")]
  .filter((element) => element.getBoundingClientRect().right > width + 1).map((e) => e.outerHTML)"""


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def figure(text: str) -> float:
    """The first number of a cell, in seconds if it is a time."""
    found = re.match(r"≥?([\d,.]+) ?(s|ms|us|)", text)
    assert found, text
    return float(found[1].replace(",", "")) * UNITS[found[2]]


def drawn(panel: Locator, label: str) -> dict[float, float]:
    """The points that a panel's chart has for one series."""
    points = panel.evaluate(
        """({ chart }, label) => {
          const values = chart.data[chart.series.findIndex((series) => series.label === label)];
          return chart.data[0].map((x, place) => [x, values[place]]).filter(([, y]) => y != null);
        }""",
        label,
    )
    return dict(points)


def span(panel: Locator) -> float:
    return float(panel.evaluate("({ chart }) => chart.scales.x.max - chart.scales.x.min"))


def check_run(page: Page, folder: Path) -> None:
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.locator("h2").first).to_have_text("What users saw")
    expect(page.locator("#try")).to_contain_text("pool.threads=")
    check_diagram(page)
    timeline, panels = rows(folder / "timeline.csv"), page.locator(".panel")
    for place, label, column in [
        (0, "Threads", "threads"),
        (0, "Running", "running"),
        (1, "Pending in the queue", "pending"),
        (2, "p99", "latency_p99_s"),
    ]:
        stored = {float(row["time_s"]): float(row[column]) for row in timeline if row[column]}
        shown = drawn(panels.nth(place), label)
        assert shown.keys() == stored.keys(), label
        assert all(math.isclose(shown[x], y, rel_tol=1e-3) for x, y in stored.items()), label
    totals = rows(folder / "runs.csv")[0]
    for label, column in [("completed", "completed"), ("latency p99", "latency_p99_s")]:
        cell = page.locator(f".figures tr:has(th:text-is('{label}')) td").first.inner_text()
        assert math.isclose(figure(cell), float(totals[column]), rel_tol=5e-3), label


def check_diagram(page: Page) -> None:
    """Of BATCH. Its queue shrinks by five a second, and is empty in the last."""
    threads = page.locator(".meter.limit")
    expect(threads).to_contain_text("Threads 5 of 5")
    expect(threads).to_have_class(re.compile("full"))
    expect(page.locator(".meter", has_text="Cores")).not_to_have_class(re.compile("full"))
    plot = page.locator(".u-over").first
    plot.hover(position={"x": 0.525 * plot.evaluate("(plot) => plot.clientWidth"), "y": 20})
    expect(threads).to_contain_text("45 waiting")
    page.locator(".diagram input").press("End")
    expect(threads).not_to_contain_text("waiting")


def readout(panel: Locator, label: str) -> str:
    return panel.locator(f".u-series:has(.u-label:text-is('{label}')) .u-value").inner_text()


def check_growing_run(page: Page, folder: Path) -> None:
    """The keyboard reads every point, and those between two samples have the nearer one's values."""
    assert "`" not in page.locator("main").inner_text()
    expect(page.locator(".explanation code").first).to_be_visible()
    panel = page.locator(".panel").first
    timeline = {float(row["time_s"]): row for row in rows(folder / "timeline.csv")}
    times = panel.evaluate("({ chart }) => chart.data[0]")
    assert set(times) - set(timeline), "the pool grows between samples"
    panel.locator("[role=slider]").press("Home")
    for time in times:
        sample = timeline[min(timeline, key=lambda sampled: abs(sampled - time))]
        assert math.isclose(figure(readout(panel, "Time (s)")), time, rel_tol=5e-3), time
        for label in ("Threads", "Running"):
            assert readout(panel, label) == sample[label.lower()], (time, label)
        spoken = page.locator(":focus").get_attribute("aria-valuetext") or ""
        assert f"Threads {sample['threads']}," in spoken, spoken
        page.keyboard.press("ArrowRight")


def check_replicas(page: Page, folder: Path) -> None:
    """At 20 s the first replicas still serve, and their threads add up to those of the fleet."""
    total = next(row for row in rows(folder / "timeline.csv") if row["time_s"] == "20")
    threads = 0
    for replica in page.locator("details.replica").all():
        replica.locator("summary").click()
        panel = replica.locator(".panel").first
        expect(panel.locator("canvas")).to_be_visible()
        threads += panel.evaluate("({ chart }) => chart.data[1][chart.data[0].indexOf(20)]")
    assert threads == int(total["threads"]), threads


def cell(page: Page, table: str, row: str, column: str) -> Locator:
    line = page.get_by_label(table, exact=True).locator(f"tr:has(th[scope=row]:has-text('{row}'))")
    return line.locator(f"[data-column='{column}']")


def curves(page: Page, label: str) -> dict[str, dict[float, float]]:
    """Each contender's points in the first panel with this axis, by its name without its mark."""
    panel = page.locator(f".panel:has(canvas[aria-label^='{label} against'])").first
    names = panel.locator("[role=button]").all_inner_texts()
    return {name.split(" (")[0]: drawn(panel, name) for name in names}


def check_typical_runs(page: Page, folder: Path) -> None:
    """A contender collapses on most seeds, but not on the first."""
    runs = rows(folder / "runs.csv")
    names = {run["policy"] for run in runs}
    ends = {name: [r["collapsed"] == "true" for r in runs if r["policy"] == name] for name in names}
    (name,) = (name for name, own in ends.items() if not own[0] and sum(own) > len(own) / 2)
    moments = json.loads(page.locator("figure").first.get_attribute("data-figure") or "")["moments"]
    assert f"{name} collapses" in [moment["label"] for moment in moments], moments
    # Each dot stands where the table says.
    dots = page.locator("figure").last.locator(".panel")
    for mark in dots.locator("[role=button]").all_inner_texts():
        ((cost, p99),) = drawn(dots, mark).items()
        for value, column in [(cost, "thread-seconds"), (p99, "p99 latency")]:
            shown = figure(cell(page, "Results", mark, column).inner_text())
            assert math.isclose(shown, value, rel_tol=5e-3), (mark, column)
    expect(cell(page, "Results", "as written", "p99 latency")).to_have_text("deadlock")
    expect(page.get_by_label("Paired differences")).not_to_contain_text("deadlock")


def check_server(page: Page, folder: Path) -> None:
    for label in ("Hidden in the server", "Tasks lost so far"):
        peaks = {name: max(points.values()) for name, points in curves(page, label).items()}
        assert peaks["dotnet as written"] > 100 > peaks["go async"], (label, peaks)
    for row in rows(folder / "compare.csv"):
        if row["metric"] == "health.incomplete_percent":
            shown = cell(page, "Each workload", "health: % not", row["policy"]).inner_text()
            assert 0.99 * float(row["min"]) <= figure(shown) <= 1.01 * float(row["max"]), row
    expect(page.locator(".settings").first).to_have_text("pool.min_threads=40")
    assert "max_threads" not in page.locator("main").inner_text()
    page.locator("summary").first.click()
    expect(page.locator("details code").first).to_contain_text("max_threads", use_inner_text=True)


def check_comparison(page: Page, folder: Path) -> None:
    expect(page.locator(".verdict li").first).to_contain_text("overall")
    names = ["overall", HOSTILE, "nested"]
    for row in rows(folder / "compare.csv"):
        section = page.locator("section").nth(names.index(row["scenario"]))
        mark = f"{row['policy']} ({row['failure']})" if row["failure"] else row["policy"]
        line = section.locator(".figures").first.locator(f"tr:has(th:text-is('{mark}'))")
        if row["metric"] == "peak_threads":
            expect(line.locator("[data-column=rank]")).to_have_text(row["rank"])
            shown = figure(line.locator("[data-column='peak threads']").inner_text())
            assert float(row["min"]) <= shown <= float(row["max"]), row
            expect(section.locator(".u-legend").first).to_contain_text(mark)
    # Five tasks, 10 ms apart, take the five threads.
    stuck = page.locator("section").last.locator(".figures tr", has_text="threads=5 (deadlocks at")
    expect(stuck.first.locator("[data-column='p99 latency']")).to_have_text("deadlock")
    expect(stuck.first.locator("[data-column=rank]")).not_to_have_text("1")


def check_arena(page: Page, folder: Path) -> None:
    for row in rows(folder / "arena.csv"):
        line = (
            page.locator(".figures").first.locator("tbody tr").nth(int(row["scenario"] == "nested"))
        )
        shown = line.locator(f"[data-column='{row['policy']}']").inner_text()
        assert math.isclose(figure(shown), float(row["regret"]), rel_tol=5e-3), row
        assert ("(" in shown) == bool(row["failure"]), row
        if row["failure"]:
            sentence = page.locator(".verdict li", has_text=f"“{row['policy']}”")
            expect(sentence).to_contain_text(row["failure"])
            expect(sentence).to_have_css("font-weight", "400")
    expect(cell(page, "Regret", "nested", "fixed:threads=5")).to_contain_text("(deadlocks)")


def check_mouse(page: Page) -> None:
    panel = page.locator(".panel").first
    plot, whole = panel.locator(".u-over"), span(panel)
    plot.hover(position={"x": 200, "y": 50})
    expect(panel.locator(".u-value").nth(1)).to_have_text("5")
    page.mouse.down()
    plot.hover(position={"x": 300, "y": 50})
    page.mouse.up()
    assert span(page.locator(".panel").nth(1)) < whole / 2, "dragging zooms all the panels"
    plot.dblclick()
    assert span(panel) == whole, "a double click zooms out"


def check_keyboard(page: Page) -> None:
    def press(name: str) -> None:
        focused = page.locator(":focus")
        for _ in range(30):
            page.keyboard.press("Tab")
            if focused.inner_text().startswith(name):
                expect(focused).to_have_css("outline-style", "solid")
                return page.keyboard.press("Enter")
        raise AssertionError(f"the keyboard does not reach {name}")

    page.reload()
    panel = page.locator(".panel").first
    whole = span(panel)
    press("Zoom in")
    assert math.isclose(span(panel), whole / 2)
    press("Right")
    assert math.isclose(panel.evaluate("({ chart }) => chart.scales.x.min"), whole / 2)
    press("Reset")
    assert span(panel) == whole
    press(panel.locator("[role=button]").first.inner_text())
    assert not panel.evaluate("({ chart }) => chart.series[1].show"), "Enter hides a series"


def check_themes_and_phone(page: Page) -> None:
    page.emulate_media(color_scheme="light")
    assert page.evaluate(LOWEST_CONTRAST) >= 4.5
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 21, 21)")
    assert page.evaluate(LOWEST_CONTRAST) >= 4.5
    page.set_viewport_size({"width": 375, "height": 667})
    page.wait_for_function(
        "() => [...document.querySelectorAll('canvas')].every((c) => c.clientWidth < 375)"
    )
    assert not (lost := page.evaluate(STICKING_OUT, 375)), lost


def check_print(page: Page) -> None:
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert not (lost := page.evaluate(STICKING_OUT, 700)), lost
    # Whatever may not be split must fit a page.
    heights = (
        "all => all.map((e) => getComputedStyle(e).breakInside === 'avoid' ? e.offsetHeight : 1e9)"
    )
    assert max(page.locator(".panel, .figures tr").evaluate_all(heights)) < 900
    assert page.pdf().startswith(b"%PDF")


def visit(
    folder: Path, check_values: Callable[[Page, Path], None], *uses: Callable[[Page], None]
) -> None:
    address = (folder / "report.html").as_uri()
    requests: set[str] = set()
    complaints: list[str] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        page.on("request", lambda request: requests.add(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.goto(address)
        expect(page.locator("img")).to_have_count(0)
        check_values(page, folder)
        for check in (*uses, check_themes_and_phone, check_print):
            check(page)
    assert requests == {address}, requests
    assert not complaints, complaints


def main(sim: Path, folder: Path) -> None:
    (folder / "batch.toml").write_text(BATCH, encoding="utf-8")
    (folder / "nested.toml").write_text(NESTED, encoding="utf-8")
    (folder / "growing.toml").write_text(GROWING, encoding="utf-8")

    def results(name: str, *command: str | Path) -> Path:
        subprocess.run([sim, *command, "--out", name], cwd=folder, check=True, capture_output=True)
        return folder / name

    both = ["batch.toml", "nested.toml", *(word for p in POLICIES for word in ("--policy", p))]
    visit(results("run", "run", "batch.toml"), check_run, check_mouse, check_keyboard)
    visit(results("growing", "run", "growing.toml"), check_growing_run)
    visit(results("fleet", "run", SCENARIOS / "deploy.toml"), check_replicas)
    visit(results("compare", "compare", *both), check_comparison, check_mouse, check_keyboard)
    visit(results("typical", "compare", SCENARIOS / "deadlock.toml"), check_typical_runs)
    visit(results("server", "compare", SCENARIOS / "aspnet.toml", "--runs", "5"), check_server)
    visit(results("arena", "arena", *both, "--runs", "2"), check_arena)
    print("The pages agree with their tables: offline, by keyboard, on a phone, dark and in print")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
