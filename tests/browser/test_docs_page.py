import re

import pytest
from playwright.sync_api import expect

from core.samples import shapes
from tests.files.saving import by_pillow


@pytest.mark.parametrize("operation", ["edges/canny", "segments/ncut"])
def test_an_upload_with_nothing_else_filled_in_shows_the_returned_png(page, server, operation):
    page.goto(f"{server.url}/docs#/{operation}")
    page.get_by_role("button", name="Try it out").click()
    upload = {
        "name": "a.png",
        "mimeType": "image/png",
        "buffer": by_pillow(shapes()[::4, ::4], "PNG"),
    }
    page.locator("tr[data-property-name=image] input[type=file]").set_input_files(upload)
    page.get_by_role("button", name="Execute").click()
    answer = page.locator(".live-responses-table tbody")
    expect(answer.locator(".response-col_status")).to_have_text("200")
    expect(answer.locator("img")).to_have_js_property("naturalWidth", 160)
    # Made-up values would take the place of the estimates.
    command = page.locator(".curl-command pre").inner_text()
    assert "image=@" in command
    assert not re.search(r"'(sigma|low|k|radius|channel|page)=[^']", command)
