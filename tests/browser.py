"""Drives the demo in headless Chromium. As a script, it takes the README's screenshot."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
DESKTOP, PHONE = {"width": 1100, "height": 800}, {"width": 375, "height": 740}


@contextmanager
def running_browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS) as browser:
        yield browser


def open_page(browser, address, viewport=DESKTOP, scheme="light"):
    """Its `refused` lists the requests for any other address, which are not sent."""
    page = browser.new_page(viewport=viewport, color_scheme=scheme)
    page.refused = []

    def refuse(route):
        page.refused.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(address), refuse)
    page.set_default_timeout(60_000)
    page.goto(address)
    page.get_by_role("button", name="Answer", exact=True).wait_for()
    return page


def open_tab(page, name):
    tab = page.get_by_role("tab", name=name)
    if tab.count():
        tab.click()
    else:  # A narrow screen keeps some in a menu.
        page.locator(".overflow-menu > button").click()
        page.locator(".overflow-dropdown").get_by_text(name).click()
    expect(tab).to_have_attribute("aria-selected", "true")


if __name__ == "__main__":
    from numeracy.space.demo import start

    with running_browser() as browser:
        page = open_page(browser, start(host="127.0.0.1")[1], {"width": 1000, "height": 535})
        page.get_by_role("button", name="Change from a bill").click()
        page.locator("#ask-result .expression").wait_for()
        page.screenshot(path=Path(__file__).resolve().parents[1] / "docs/demo.png", animations="disabled")
