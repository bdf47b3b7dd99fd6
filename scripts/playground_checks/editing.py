"""The text, the sliders and the links: nothing that was typed is lost."""

import re

from check_pages import BATCH, HOSTILE, drawn
from playwright.sync_api import Page, expect

from . import ROOT, choose, enter, examples, settle, slide_to, text, total

STORED = ROOT / "tests/data/release-0.1.1"
SURGE = """duration = "9s"
[[workload]]
arrivals = { kind = "steady", rate = 10, changes = [{ at = "5s", rate = 30 }] }
steps = [{ block = "500ms" }, { await = "450ms" }] # two waits
"""


def check_opening(page: Page) -> None:
    # Twenty threads are needed and four are there, so a long queue forms. With 100 there is none.
    queue, before = page.locator(".panel").nth(1), text(page)
    assert max(drawn(queue, "Pending in the queue").values()) > 500
    advice = page.locator(".story pre", has_text="pool.min_threads=").inner_text()
    slide_to(page, "#threads", advice.rpartition("=")[2], "ArrowRight")
    slide_to(page, "#threads", "100", "ArrowRight")
    assert max(drawn(queue, "Pending in the queue").values()) < 5
    expect(page.locator(".story")).not_to_contain_text("Why")
    assert text(page).replace("min_threads = 100\n", "") == before
    expect(page.locator("#example option:checked")).to_have_text("starving, changed")
    page.click("#reset")
    expect(page.locator("#text")).to_have_value(before)


def check_keyboard(page: Page) -> None:
    page.locator("#example").focus()
    reached = set()
    for _ in range(25):
        page.keyboard.press("Tab")
        reached.add(page.evaluate("document.activeElement.id"))
    assert {"rival", "rate", "wait", "cores", "threads", "text", "share", "download"} <= reached


def check_sliders(page: Page) -> None:
    for example in examples(page):
        choose(page, example)
        for slider in page.locator(".dial [type=range]:enabled").all():
            before = text(page)
            slider.press("ArrowRight" if slider.input_value() == "0" else "ArrowLeft")
            settle(page)
            expect(page.locator("#error")).to_be_hidden()
            assert text(page) != before, (example, slider.get_attribute("id"))


def check_what_sliders_change(page: Page) -> None:
    enter(page, SURGE)
    slide_to(page, "#rate", "8 a second", "ArrowLeft")
    slide_to(page, "#wait", "250 ms", "ArrowLeft")
    dial = page.locator(".dial:has(#wait)")
    expect(dial.locator("option:checked")).to_have_text("The block of “workload1” (steps.0)")
    dial.locator("select").select_option(label="The await of “workload1” (steps.1)")
    dial.locator("[type=number]").press("Control+a")
    page.keyboard.type("1234\n")
    wanted = SURGE.replace("= 10,", "= 8,").replace("= 30 ", "= 24 ").replace("500ms", "250ms")
    expect(page.locator("#text")).to_have_value(wanted.replace("450ms", "1.234s"))


def check_equal_sliders_give_equal_text(page: Page) -> None:
    choose(page, "java-executor")
    before = text(page)
    slide_to(page, "#threads", "80", "ArrowRight")
    assert "max_threads = 80" in text(page)
    slide_to(page, "#threads", "10", "ArrowLeft")
    assert text(page) == before


def check_nothing_typed_is_lost(page: Page) -> None:
    area, shipped = page.locator("#text"), text(page)
    enter(page, SURGE)
    page.press("#rate", "ArrowLeft")
    slid = text(page)
    area.press("Control+z")
    expect(area).to_have_value(SURGE)
    area.press("Control+z")
    expect(area).to_have_value(shipped)
    page.click("#redo")
    page.click("#redo")
    expect(area).to_have_value(slid)

    def is_in_the_address() -> None:
        expect(page).to_have_url(re.compile("name=burst"))
        page.evaluate("history.back()")

    for way_back in (
        is_in_the_address,
        lambda: page.click("#undo"),
        lambda: page.select_option("#example", "starving, changed"),
    ):
        page.select_option("#example", "burst")
        way_back()
        expect(area).to_have_value(slid)
    # A second change of the same example leaves the first alone.
    choose(page, "starving")
    page.press("#rate", "ArrowLeft")
    page.select_option("#example", "starving, changed")
    expect(area).to_have_value(slid)


def check_errors(page: Page) -> None:
    enter(page, "# A long line. " * 40 + "\n" * 80 + BATCH.replace("count", "cuont"))
    expect(page.locator("#error")).to_contain_text("Did you mean count?")
    expect(page.locator("#error")).to_be_in_viewport()
    page.click("#error button:text-is('Line 87')")
    expect(page.locator("#lines .wrong")).to_be_in_viewport()
    area = page.locator("#text")
    assert "cuont" in area.evaluate("(a) => a.value.slice(a.selectionStart, a.selectionEnd)")
    assert area.evaluate(
        "(a) => a.scrollWidth <= a.clientWidth && a.scrollHeight <= a.clientHeight"
    )


def check_link(page: Page) -> None:
    page.select_option("#rival", "tomcat")
    enter(page, BATCH)
    page.click("#share")
    expect(page.locator("#said")).to_contain_text("link")
    link = page.evaluate("location.hash").replace("#name=", "#name=%3Cimg%3E")
    choose(page, "burst")
    expect(page).to_have_url(re.compile("name=burst"))
    page.evaluate("(link) => (location.hash = link)", link)
    expect(page.locator("#text")).to_have_value(BATCH)
    expect(page.locator("article")).to_have_count(2)
    expect(page.locator(".story").first).to_contain_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)
    page.evaluate("(link) => (location.hash = link)", link[:-9])
    expect(page.locator("#notice")).to_contain_text("cut off")
    expect(page.locator("#text")).to_have_value(BATCH)


def check_stored_link(page: Page) -> None:
    page.evaluate("(link) => (location.hash = link)", (STORED / "link.txt").read_text().strip())
    expect(page.locator("#text")).to_have_value((STORED / "linked.toml").read_text("utf-8"))
    expect(page.locator("#rival")).to_have_value("tomcat")
    expect(page.locator("article")).to_have_count(2)
    assert total(page, "completed") == "20"


def check_manual(page: Page) -> None:
    address = page.url
    page.click("a:text-is('other ways')")
    expect(page.locator("#manual h2:text-is('Install')")).to_be_in_viewport()
    page.click("#manual a:text-is('Contents')")
    page.locator("#manual section:not([hidden]) a[href^='#accuracy/']").first.click()
    expect(page.locator("#manual h1:visible")).to_have_text("Accuracy")
    page.click("#manual button")
    assert page.url == address


CHECKS = [
    check_opening,
    check_keyboard,
    check_sliders,
    check_what_sliders_change,
    check_equal_sliders_give_equal_text,
    check_nothing_typed_is_lost,
    check_errors,
    check_link,
    check_stored_link,
    check_manual,
]
