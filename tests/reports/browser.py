"""Headless Chromium on a page that lies alone in a folder, so that it can lean on no other file."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.reports.programs import need_program

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PHONE = {"width": 360, "height": 740}
LAPTOP = {"width": 1280, "height": 720}


@contextmanager
def chromium():
    program = need_program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@contextmanager
def tab(browser, file, folder, viewport=LAPTOP, **options):
    """Fails on leaving if the page's script did, or if the page asked for anything."""
    page, problems = browser.new_page(viewport=viewport, **options), []
    address = (folder / "alone.html").as_uri()
    shutil.copy(file, folder / "alone.html")
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or problems.append(r.url))
    page.goto(address)
    yield page
    page.close()
    assert problems == []


def cut_off(page, selector):
    """The texts of the visible matches that reach past the right edge."""
    return page.locator(selector).evaluate_all(
        """(all) => all
          .filter((e) => e.getBoundingClientRect().right > document.documentElement.clientWidth + 1)
          .map((e) => e.textContent)"""
    )
