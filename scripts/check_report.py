"""Opens a comparison's report.html in Chromium and uses it: python scripts/check_report.py SIM."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

HOSTILE = "</script><img src=x onerror=alert(1)> \"'&amp; 線"
SCENARIO = f"""
name = {json.dumps(HOSTILE)}
description = {json.dumps(HOSTILE)}
[[workload]]
arrivals = {{ kind = "burst", count = 100 }}
steps = [{{ block = "5s" }}]
[[variant]]
name = {json.dumps(HOSTILE)}
set.pool.min_threads = 100
"""


def check_text(page: Page) -> None:
    expect(page.locator("h1")).to_contain_text(HOSTILE)
    expect(page.locator(".verdict")).to_contain_text(HOSTILE)
    expect(page.locator(".u-legend").first).to_contain_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("canvas")).to_have_count(4)


def check_hover_and_zoom(page: Page) -> None:
    chart = page.locator(".charts > div").first
    plot = chart.locator(".u-over")

    def span() -> float:
        return float(chart.evaluate("box => box.chart.scales.x.max - box.chart.scales.x.min"))

    plot.hover(position={"x": 20, "y": 50})
    expect(chart.locator(".u-value").last).to_have_text("100")
    whole = span()
    page.mouse.down()
    plot.hover(position={"x": 150, "y": 50})
    page.mouse.up()
    assert span() < whole / 2, "dragging zooms in"
    plot.dblclick()
    assert span() == whole, "a double click zooms out"


def main(sim: str, folder: Path) -> None:
    scenario = folder / "hostile.toml"
    scenario.write_text(SCENARIO, encoding="utf-8")
    subprocess.run([sim, "compare", scenario, "--out", folder], check=True, stdout=subprocess.PIPE)
    address = (folder / "report.html").as_uri()
    requests: list[str] = []
    complaints: list[str] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.goto(address)
        check_text(page)
        check_hover_and_zoom(page)
    assert requests == [address], requests
    assert not complaints, complaints
    print("report.html works offline, with zoom and hover, and names stay text")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
