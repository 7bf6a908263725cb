"""From a slider's move to the new picture on the screen, in Chromium against a real server."""

import io
import shutil
import statistics
import tempfile
from collections.abc import Iterator

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks import data
from tests.servers import Server

SIZE = (1155, 866)  # 1 MP
MOVES = 15

# The second frame begins once the first, with the new picture in it, has been drawn.
TIME_ONE_MOVE = """([slider, value]) => new Promise((resolve) => {
    const start = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        const finish = () => resolve(performance.now() - start);
        requestAnimationFrame(() => requestAnimationFrame(finish));
    }).observe(document.getElementById("result"), { childList: true });
    const input = document.getElementById(slider);
    input.value = value;
    input.dispatchEvent(new Event("input", { bubbles: true }));
})"""


def _upload(page: Page, name: str) -> None:
    file = io.BytesIO()
    Image.fromarray(data.large_photo()).resize(SIZE).save(file, name)
    upload = {"name": "photo", "mimeType": f"image/{name.lower()}", "buffer": file.getvalue()}
    page.set_input_files("#file", upload)
    page.wait_for_selector("#stage[aria-busy=false] #original img:not([hidden])")


def rows() -> Iterator[str]:
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        raise data.NoDataError("Chromium is not on PATH")
    lines = ["| Slider, on 1 MP | Median | Slowest |", "|---|--:|--:|"]
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder) as server,
        sync_playwright() as one,
    ):
        page = one.chromium.launch(executable_path=chromium).new_page()
        page.goto(server.url)
        page.wait_for_selector("#stage[aria-busy=false]")
        for method, field, name, step in [
            ("canny", "sigma", "JPEG", 0.2),
            ("canny", "sigma", "PNG", 0.2),
            ("hierarchy", "level", "JPEG", 0.04),
        ]:
            page.check(f"#methods [value={method}]")
            _upload(page, name)
            moves = [[f"field-{field}-slider", step * (move + 3)] for move in range(MOVES)]
            times = [page.evaluate(TIME_ONE_MOVE, move) for move in moves]
            cells = f"{statistics.median(times):.0f} ms | {max(times):.0f} ms"
            lines.append(f"| {method} `{field}`, {name} upload | {cells} |")
    yield "\n".join(lines)
