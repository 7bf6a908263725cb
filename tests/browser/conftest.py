import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A tab that must meet no script error, and fetch nothing from beyond loopback."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    tab, errors, urls = context.new_page(), [], []
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("request", lambda request: urls.append(request.url))
    yield tab
    context.close()
    assert not errors
    assert all(url.startswith(("http://127.0.0.1:", "blob:", "data:")) for url in urls)
