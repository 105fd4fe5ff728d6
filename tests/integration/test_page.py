"""The HTML page, used with the mouse and the keyboard in headless Chromium."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from hostile import SHOWN, hostile_program
from toolkit import build, needs, record, run

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys
pytestmark = needs("chromium", "chromedriver")

QUIET = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"


@pytest.fixture(scope="module")
def browser():
    with tempfile.TemporaryDirectory(prefix="memcaller-browser-", ignore_cleanup_errors=True) as folder:
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        flags = ["headless", "window-size=1280,1000", "disable-dev-shm-usage", f"user-data-dir={folder}"]
        for flag in flags + QUIET.split() + (["no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(f"--{flag}")
        service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
        with webdriver.Chrome(service=service, options=options) as driver:
            yield driver


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, *arguments):
        run("memcaller", *arguments, "--format=html", "-o", "page.html")
        self.browser.get(Path("page.html").absolute().as_uri())

    def show(self, *command, kinds="copy,heap", options=()):
        self.open("report", record(*command, options=[f"--track={kinds}"]).trace, *options)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
        return self.browser.execute_script(script, selector)

    def named(self, selector, text):
        return self.browser.find_elements("css selector", selector)[self.texts(selector).index(text)]

    def share(self, name):
        """Of the graph's width."""
        return self.named(".box", name).rect["width"] / self.find(".box").rect["width"]

    def callers(self):
        return self.texts("#callers td.code")

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_the_ranking_is_the_text_reports(page):
    trace = record(build("two_lines.c"), options=["--track=copy,map"]).trace
    lines = run("memcaller", "report", trace).stdout.split("TIME")[1].split("\n\n")[0].splitlines()[1:]
    page.open("report", trace)
    assert len(lines) >= 2
    for line, label in zip(lines, page.texts("#ranking button")):
        assert f" {label} " in " ".join(line.split())
    page.named("#ranking button .code", "toggle").click()
    assert page.texts("#callers tr.chosen td.code") == ["toggle"]


def test_with_the_mouse(page):
    page.show(build("shop_day.c"))
    page.find("#kind-copy").click()
    assert page.share("load_pallets") == pytest.approx(3 / 4.25, abs=0.01)

    page.named(".box", "ship").click()
    assert page.share("load_pallets") == pytest.approx(3 / 4, abs=0.01)
    assert "print_labels" not in page.texts(".box")
    page.find("#reset").click()
    assert "print_labels" in page.texts(".box")

    page.named("#direction option", "the operation").click()
    assert page.texts(".box")[:4] == ["all", "memcpy", "load_pallets", "ship"]
    page.named("#metric option", "calls").click()
    assert page.share("print_labels") > 0.98

    assert page.callers() == ["print_labels", "pack_boxes", "load_pallets"]
    page.named("#callers th button", "bytes").click()
    assert page.callers() == ["load_pallets", "pack_boxes", "print_labels"]
    page.named("#callers th button", "bytes").click()
    assert page.callers() == ["print_labels", "pack_boxes", "load_pallets"]

    assert page.find("#sizes output").text == "32 B to under 64 B: 8,192"
    page.named("#callers button", "pack_boxes").click()
    assert page.find("#sizes output").text == "16 KiB to under 32 KiB: 64"

    page.find("#kind-heap").click()
    page.named("#metric option", "bytes live at the end").click()
    assert page.callers()[0] == "lose_receipts"
    assert "never-freed" in page.texts("#findings h3")
    assert page.find("#heap-size output").text.startswith("19.1 MiB at ")
    assert "B/s at" in page.find("#copy-rate output").text


def test_instances_of_a_template_are_told_apart(page):
    page.show(build("template_twice.cc"), options=["--kind=heap"])
    assert {"make<char>()", "make<int>()"} <= set(page.callers())


def test_with_the_keyboard(page):
    page.show(build("shop_day.c"), options=["--kind=copy"])
    page.press("/", "pack_b.xes|labels")
    assert sorted(page.texts(".box.match")) == ["pack_boxes", "print_labels"]
    assert page.callers() == ["pack_boxes", "print_labels"]
    assert page.find("#matched").text.startswith("1.3 MiB, 29.4%")

    page.press(Keys.ENTER)
    assert page.share("pack_boxes") == 1
    page.press(Keys.UP, Keys.ENTER, Keys.DOWN)
    assert page.find("#detail").text.startswith("3.0 MiB, 70.6% load_pallets shop_day.c:")
    page.press(Keys.RIGHT)
    assert page.texts(".box.current") == ["pack_boxes"]
    page.press(Keys.ESCAPE)
    assert "print_labels" in page.texts(".box")

    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    assert page.texts("th[aria-sort]") == ["caller"]
    page.press("/", "[")
    assert page.find("#matched").text == "no match"


def test_light_and_dark(page):
    def brightness():
        return int(re.search(r"\d+", page.find("body").value_of_css_property("background-color"))[0])

    for scheme, dark in (("dark", True), ("light", False)):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        page.show("true")
        assert (brightness() < 128) == dark
        page.find("#theme").click()
        assert (brightness() < 128) != dark


def test_an_empty_selection_says_so(page):
    page.show(build("shop_day.c"), options=["--focus=no_such_function"])
    assert page.find("#empty").is_displayed() and not page.find("#explorer").is_displayed()


def test_names_stay_text(page):
    page.show(hostile_program(), kinds="copy")
    assert SHOWN in [box.get_attribute("title") for box in page.browser.find_elements("css selector", ".box")]
    assert page.callers()[1].startswith(r"<b>app;\x0a\xfe+0x")
    assert page.texts("img, b") == [] and page.browser.title.startswith("memcaller ")


def test_many_stacks_draw_few_boxes(page):
    page.show(build("many_stacks.c"), 16, kinds="copy", options=["--metric=calls"])
    assert page.find("#detail").text.startswith("65,536, 100.0%")
    assert len(page.texts(".box")) < 2000
    page.find('.box[title="go_right"][style*="width: 50%"]').click()
    assert page.find("#detail").text.startswith("32,768, 50.0% go_right")


def test_differences(page):
    old = record(build("shop_day.c", name="old"), options=["--track=copy"]).trace
    new = record(build("shop_day.c", "-O1", name="new"), "later", options=["--track=copy"]).trace
    page.open("diff", old, new)
    assert {"load_pallets", "wrap_gifts"} <= set(page.texts(".box.grew"))
    assert page.texts(".box.shrank") == ["print_labels", "memcpy"]
    assert dict(zip(page.callers(), page.texts("#callers td:nth-child(4)"))) == {
        "load_pallets": "+3.0 MiB (+100.0%)",
        "wrap_gifts": "+256.0 KiB (appeared)",
        "print_labels": "−256.0 KiB (vanished)",
        "pack_boxes": "no change",
    }
