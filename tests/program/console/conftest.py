"""Playwright in the Chromium on PATH. Every test also fails on a script error or an outside request."""

import os
import shutil
import site
from urllib.parse import urlsplit

import pytest
from harness import python_env

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 120_000


@pytest.fixture(scope="session")
def playwright_api():
    site.addsitedir(str(next(python_env("console").parent.glob("lib/python*/site-packages"))))
    from playwright import sync_api

    sync_api.expect.set_options(timeout=PATIENCE_MS)
    return sync_api


@pytest.fixture
def expect(playwright_api):
    return playwright_api.expect


# Not for the whole session: Playwright keeps an event loop running in the thread that other tests use.
@pytest.fixture(scope="module")
def browser(playwright_api):
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install Chromium, or name it in CHROMIUM"
    with playwright_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(params=[(1280, 900), (390, 720)], ids=["desktop", "phone"])
def screen(request, page):
    """Runs a test at both sizes, and ends it by checking that nothing sticks out sideways."""
    width, height = request.param
    page.set_viewport_size({"width": width, "height": height})
    yield
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.fixture
def page(browser):
    faults = []

    def on_console(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def on_request(request):
        if urlsplit(request.url.removeprefix("blob:")).hostname != "127.0.0.1":
            faults.append(f"requested {request.url}")

    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        opened = context.new_page()
        opened.on("console", on_console)
        opened.on("request", on_request)
        opened.on("pageerror", lambda error: faults.append(str(error)))
        yield opened
    assert faults == []
