import base64
import io
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import core
from app.forms import fields_of
from app.methods import ROUTES
from core.samples import shapes
from tests.files.saving import animation, by_pillow, by_tifffile
from tests.relay import THROUGH_A_PROXY, printed_key, relay
from tests.servers import eventually

SMALL = shapes()[::4, ::4]
PNG = by_pillow(SMALL, "PNG")


def settled(page):
    expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")


def pick(page, data, name="small.png"):
    page.set_input_files("#file", {"name": name, "mimeType": "image/png", "buffer": data})
    expect(page.locator("#file-name")).to_have_text(name)
    settled(page)


def choose(page, method):
    page.locator(f"#methods [value={method}]").check()


def enter(page, field, text):
    page.fill(f"#field-{field}", text)
    page.press(f"#field-{field}", "Enter")


def shown(page, pane="result"):
    """Return the first channel of the picture in a pane."""
    settled(page)
    image = page.locator(f"#{pane} img:not([hidden])")
    url = image.evaluate("""image => {
        const canvas = document.createElement("canvas");
        [canvas.width, canvas.height] = [image.naturalWidth, image.naturalHeight];
        canvas.getContext("2d").drawImage(image, 0, 0);
        return canvas.toDataURL();
    }""")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))))[..., 0]


@pytest.fixture
def playground(page, server):
    page.goto(server.url)
    settled(page)
    pick(page, PNG)
    return page


def test_it_opens_on_a_sample_under_a_path_prefix(page, server):
    with relay(server) as url:
        page.goto(f"{url}/")
        assert shown(page).shape == shown(page, "original").shape == (640, 960)
        page.get_by_role("button", name="Nuclei").click()
        expect(page.locator("#facts")).to_contain_text("uint16")
        assert shown(page, "original").max() > 200
        choose(page, "mixture")
        assert shown(page).shape == (512, 512)


def test_every_method_has_its_controls_and_every_layer_shows(playground):
    for name, route in ROUTES.items():
        choose(playground, name)
        controls = playground.locator(".field .title > label")
        ids = controls.evaluate_all("labels => labels.map(label => label.htmlFor)")
        assert set(ids) == {
            f"field-{one}" for one in [*fields_of(route), "mask"] if one != "output"
        }
        for tab in playground.get_by_role("tab").all():
            tab.dispatch_event("click")
            settled(playground)
            assert playground.is_hidden("#halted"), (name, tab.inner_text())
            assert playground.is_visible("#result img")
    tabs = playground.get_by_role("tab").all_inner_texts()
    assert (tabs[0], "Eigenvectors" in tabs) == ("Spectrum", True)


def test_estimates_show_and_a_slider_is_followed_by_keyboard(playground):
    estimate = playground.get_attribute("#field-sigma", "placeholder").removeprefix("auto: ")
    assert float(estimate) == pytest.approx(core.canny(SMALL).parameters.sigma, rel=0.01)
    for _ in range(12):
        playground.press("#field-sigma-slider", "ArrowRight")
    sigma = float(playground.input_value("#field-sigma"))
    assert sigma > float(estimate)
    assert np.array_equal(shown(playground), core.canny(SMALL, sigma=sigma).edges)
    playground.get_by_label("Reset sigma").click()
    assert np.array_equal(shown(playground), core.canny(SMALL).edges)


def test_a_stale_answer_is_dropped(playground):
    held = []
    playground.route("**/canny", lambda route: route.continue_() if held else held.append(route))
    enter(playground, "sigma", "0")
    enter(playground, "sigma", "6")
    newest = core.canny(SMALL, sigma=6).edges
    assert np.array_equal(shown(playground), newest)
    with playground.expect_event("requestfinished"):
        held[0].continue_()
    playground.wait_for_timeout(300)
    assert np.array_equal(shown(playground), newest)
    assert not np.array_equal(newest, core.canny(SMALL, sigma=0).edges)


@pytest.mark.parametrize("how", ["drop", "paste"])
def test_a_tiff_can_be_dropped_or_pasted(playground, how):
    playground.evaluate(
        """([bytes, how]) => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "<b>scan.tif"));
            const options = { dataTransfer: data, clipboardData: data, bubbles: true };
            const Kind = how === "drop" ? DragEvent : ClipboardEvent;
            document.body.dispatchEvent(new Kind(how, options));
        }""",
        [list(by_tifffile(SMALL[:40, :50])), how],
    )
    expect(playground.locator("#file-name")).to_have_text("<b>scan.tif")
    assert np.array_equal(shown(playground, "original"), SMALL[:40, :50, 0])


def test_a_heic_shows(playground, data_folder):
    pick(playground, (data_folder / "formats/heif/RGB_8__128x128.heif").read_bytes(), "a.heic")
    assert shown(playground, "original").shape == shown(playground).shape == (128, 128)


def test_errors_stand_beside_their_fields(playground):
    enter(playground, "sigma", "-3")
    expect(playground.locator("#field-sigma-error")).to_contain_text("greater than or equal to 0")
    expect(playground.locator("#field-sigma")).to_have_attribute("aria-invalid", "true")
    enter(playground, "sigma", "")
    expect(playground.locator("#field-sigma-error")).to_be_hidden()
    pick(playground, b"%PDF-1.7", "paper.pdf")
    expect(playground.locator("#image-error")).to_contain_text("not an image")
    pick(playground, animation([SMALL, SMALL[::-1]], "TIFF"), "stack.tif")
    expect(playground.locator("#field-page-error")).to_be_visible()
    enter(playground, "page", "1")
    assert np.array_equal(shown(playground, "original"), SMALL[::-1, :, 0])


def test_a_slow_method_shows_progress_and_can_be_canceled(playground, client):
    choose(playground, "meanshift")
    for field, text in [("spatial_bandwidth", "40"), ("range_bandwidth", "0.05")]:
        enter(playground, field, text)
    playground.select_option("#field-shortcuts", "none")
    settled(playground)
    with playground.expect_response(lambda response: response.status == 202) as accepted:
        playground.get_by_role("button", name="Still life").click()
    expect(playground.get_by_role("progressbar")).to_be_visible()
    playground.get_by_role("button", name="Cancel").click()
    expect(playground.locator("#halted")).to_contain_text("Canceled")
    eventually(lambda: client.get(accepted.value.headers["location"]).status_code == 404)
    assert playground.is_hidden("#result img")


def test_a_hierarchy_is_cut_again_without_solving_again(playground):
    choose(playground, "hierarchy")
    assert len(np.unique(shown(playground))) > 1
    verbs = []
    playground.on("request", lambda request: verbs.append(request.method))
    playground.locator("#field-level-slider").fill("1")
    assert len(np.unique(shown(playground))) == 1
    enter(playground, "k", "3")
    expect(playground.locator("#facts")).to_contain_text("Labels3")
    assert set(verbs) == {"GET"}


def test_views_and_zoom(playground):
    def boxes():
        return [
            playground.locator(f"#{pane} img").bounding_box() for pane in ("original", "result")
        ]

    assert shown(playground, "original").shape == SMALL.shape[:2]
    left, right = boxes()
    assert left["x"] + left["width"] < right["x"]
    playground.get_by_label("Overlaid").check()
    fitted = boxes()
    playground.press("#stage", "+")
    zoomed = boxes()
    playground.press("#stage", "ArrowDown")
    assert zoomed[0] == zoomed[1]
    assert zoomed[0]["width"] == pytest.approx(1.5 * fitted[0]["width"], abs=1)
    assert boxes()[0]["y"] < zoomed[0]["y"]
    playground.press("#stage", "0")
    assert boxes() == fitted


@pytest.mark.parametrize("method", ["kmeans", "mixture"])
def test_an_output_downloads(playground, method):
    choose(playground, method)
    enter(playground, "k", "3")
    settled(playground)
    playground.click("#open-downloads")
    with playground.expect_download() as download:
        playground.get_by_role("button", name="labels.npy").click()
    assert download.value.suggested_filename == "small.png.labels.npy"
    assert np.array_equal(np.load(download.value.path()), getattr(core, method)(SMALL, k=3).labels)


def test_the_key_is_asked_for_and_copied_code_gives_the_same_picture(page, server, tmp_path):
    name, key = """it's "$(odd)"; a,b.png""", printed_key(server)
    (tmp_path / name).write_bytes(PNG)
    page.context.grant_permissions(["clipboard-read"])
    with relay(server, THROUGH_A_PROXY) as url:
        page.goto(f"{url}/")
        enter_key = page.get_by_label("API key")
        for attempt in ("wrong", key):
            enter_key.fill(attempt)
            enter_key.press("Enter")
            if attempt != key:
                expect(page.get_by_text("That key was not accepted")).to_be_visible()
        pick(page, PNG, name)
        enter(page, "sigma", "3")
        expected = shown(page)
        page.click("#open-code")
        for language, runner in [("curl", "sh"), ("Python", sys.executable)]:
            page.get_by_role("button", name=f"Copy {language}").click()
            code = page.evaluate("navigator.clipboard.readText()")
            assert key not in code
            environment = os.environ | {"EDGECUT_API_KEY": key, "no_proxy": "127.0.0.1"}
            subprocess.run([runner, "-c", code], cwd=tmp_path, env=environment, check=True)
            result = io.BytesIO((tmp_path / "edges.png").read_bytes())
            assert np.array_equal(np.asarray(Image.open(result)), expected)
            (tmp_path / "edges.png").unlink()


def test_methods_and_layers_work_by_keyboard(playground):
    playground.press("#methods :checked", "ArrowRight")
    expect(playground.locator("#method-name")).to_have_text("Threshold")
    playground.get_by_role("tab", selected=True).press("ArrowRight")
    expect(playground.get_by_role("tab").nth(1)).to_be_focused()
    expect(playground.get_by_role("tab").nth(1)).to_have_attribute("aria-selected", "true")


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_it_fits_a_phone_in_light_and_dark(playground, scheme, is_dark):
    playground.set_viewport_size({"width": 340, "height": 700})
    playground.emulate_media(color_scheme=scheme)
    choose(playground, "ncut")
    settled(playground)
    assert playground.evaluate("document.documentElement.scrollWidth") == 340
    playground.locator("#field-radius").scroll_into_view_if_needed()
    expect(playground.locator("#result img")).to_be_in_viewport(ratio=1)
    ground = playground.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(re.findall(r"\d+", ground)[0]) < 64) == is_dark
