"""Take the playground's screenshot: python docs/figures/playground.py."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.servers import Server

TARGET = Path(__file__).parent.parent / "images/playground.png"

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder) as server,
        sync_playwright() as one,
    ):
        browser = one.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1360, "height": 660})
        page.goto(f"{server.url}/#hierarchy")
        page.wait_for_selector("#stage[aria-busy=false] #original img:not([hidden])")
        page.locator("#field-level-slider").fill("0.45")
        page.wait_for_selector("#stage[aria-busy=false]")
        page.locator("#field-level-slider").blur()
        page.screenshot(path=TARGET, animations="disabled")
