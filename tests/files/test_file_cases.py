"""Faults that users of similar tools meet with files, from the upload to the result."""

import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image

from app.errors import Problem
from app.pipeline import Order, Task
from tests.files.saving import animation, by_numpy, by_pillow, by_tifffile, exif_with, noise

SQUARE = np.zeros((32, 48), bool)
SQUARE[8:24, 8:24] = True
RIGHT = np.indices(SQUARE.shape)[1] >= 24
DARK_SQUARE = np.where(SQUARE, 20, 255).astype(np.uint8)


def solved(method, data, mask=None, **fields):
    texts = {name: list(map(str, np.atleast_1d(value))) for name, value in fields.items()}
    return Task(Order(method, data, texts, mask), 10**6).solve()


HALVES = np.where(RIGHT, 3000, 1000).astype(np.uint16)


@pytest.mark.parametrize(
    "data", [by_pillow(HALVES, "PNG"), by_tifffile(HALVES, byteorder=">")], ids=["PNG", "TIFF"]
)
def test_sixteen_bit_halves_have_one_edge_and_their_own_centres(data):
    rows, columns = np.nonzero(solved("canny", data).edges)
    assert len(rows) >= 30
    assert set(columns) in ({23}, {24})
    task = Task(Order("kmeans", data, {"k": ["2"]}), 10**6)
    summary = json.loads(task.render(task.solve(), ["result.json"])["result.json"])
    assert np.ravel(summary["centres"]) == pytest.approx([1000, 3000])


@pytest.mark.parametrize("method", ["threshold", "kmeans", "meanshift"])
def test_sixteen_bit_colour_tells_close_halves_apart(method):
    pixels = np.where(RIGHT[..., None], [4200] * 3, [4096] * 3).astype(np.uint16)
    assert np.array_equal(
        solved(method, cv2.imencode(".png", pixels)[1].tobytes()).labels, RIGHT + 1
    )


# How to store a picture so that each EXIF orientation shows it upright.
STORED = {
    2: np.fliplr,
    3: lambda shown: np.rot90(shown, 2),
    4: np.flipud,
    5: np.transpose,
    6: np.rot90,
    7: lambda shown: np.rot90(shown, 2).T,
    8: lambda shown: np.rot90(shown, -1),
}


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("name", ["JPEG", "PNG"])
def test_maps_line_up_with_the_displayed_image(orientation, name):
    shown = np.roll(DARK_SQUARE, 8, axis=0)
    data = by_pillow(STORED[orientation](shown), name, exif=exif_with(orientation))
    mask = by_pillow(STORED[orientation](~RIGHT), "PNG", exif=exif_with(orientation))
    assert np.array_equal(
        solved("canny", data).edges, solved("canny", by_pillow(shown, name)).edges
    )
    assert np.array_equal(solved("threshold", data, mask).labels, ~RIGHT * (1 + (shown > 128)))


def hiding(colors, form):
    """The dark square, whose right half is transparent and holds `colors`."""
    gray = np.where(RIGHT, colors, DARK_SQUARE)
    alpha = np.where(RIGHT, 0, 255).astype(np.uint8)
    if form != "palette":
        return by_pillow(np.dstack([gray] * (3 if form == "RGBA" else 1) + [alpha]), "PNG")
    picture = Image.fromarray(np.where(RIGHT, 2 + colors // 2, ~SQUARE).astype(np.uint8))
    picture.putpalette([20] * 3 + [255] * 3 + noise(3 * 128).tolist())
    return by_pillow(picture, "PNG", transparency=bytes([255, 255] + [0] * 128))


@pytest.mark.parametrize("form", ["RGBA", "gray and alpha", "palette"])
def test_hidden_colours_change_nothing(form):
    plain, random = hiding(np.zeros_like(DARK_SQUARE), form), hiding(noise(SQUARE.shape), form)
    assert np.array_equal(solved("canny", random).edges, solved("canny", plain).edges)
    assert np.array_equal(solved("kmeans", random).labels, ~RIGHT * (2 - SQUARE))


def test_a_black_logo_has_its_outline_in_alpha():
    logo = by_pillow(np.dstack([np.zeros((*SQUARE.shape, 3)), SQUARE * 255]).astype("u1"), "PNG")
    (warning,) = solved("canny", logo).warnings
    assert "channel=3" in warning.detail
    assert np.count_nonzero(solved("canny", logo, channel=3).edges) > 50


CMYK = Image.fromarray(DARK_SQUARE).convert("CMYK")
DARK_SQUARES = {
    "RGB": by_pillow(np.dstack([DARK_SQUARE] * 3), "PNG"),
    "CMYK JPEG": by_pillow(CMYK, "JPEG"),
    "CMYK TIFF": by_pillow(CMYK, "TIFF"),
    "white is zero": by_tifffile(~DARK_SQUARE, photometric="miniswhite"),
    "16-bit white is zero": by_tifffile(~(DARK_SQUARE * np.uint16(257)), photometric="miniswhite"),
}


@pytest.mark.parametrize("name", DARK_SQUARES)
def test_the_square_is_the_dark_class_in_every_colour_model(name):
    assert np.array_equal(solved("kmeans", DARK_SQUARES[name], k=2).labels, 2 - SQUARE)


def planes(count):
    stack = np.full((count, *SQUARE.shape), 255, np.uint8)
    stack[2] = DARK_SQUARE
    return stack


SEVEN_LAST = np.moveaxis(planes(7), 0, 2)
SEVERAL = {
    "pages": (animation(planes(4), "TIFF"), "page", 4),
    "samples": (by_tifffile(SEVEN_LAST, planarconfig="contig"), "channel", 7),
    "planar samples": (by_tifffile(planes(7), planarconfig="separate"), "channel", 7),
    "tifffile's default": (by_tifffile(SEVEN_LAST), "channel", 7),
    "ImageJ": (by_tifffile(planes(7), imagej=True), "channel", 7),
    "OME": (by_tifffile(planes(7), ome=True, metadata={"axes": "CYX"}), "channel", 7),
    "NumPy": (by_numpy(SEVEN_LAST), "channel", 7),
}


@pytest.mark.parametrize("name", SEVERAL)
def test_a_page_or_channel_is_picked_or_asked_for(name):
    data, field, count = SEVERAL[name]
    assert np.array_equal(solved("threshold", data, **{field: 2}).labels, 2 - SQUARE)
    with pytest.raises(Problem, match=f"{count} {field}s.*`{field}`") as caught:
        solved("threshold", data)
    assert caught.value.status == 422


@pytest.mark.parametrize(("method", "layer"), [("canny", "magnitude"), ("kmeans", "labels")])
def test_nan_is_as_if_masked(method, layer):
    values = (DARK_SQUARE / 255 + noise(SQUARE.shape, "f4") / 50_000).astype(np.float32)
    first, *others = (
        getattr(solved(method, by_tifffile(np.where(RIGHT, np.float32(fill), values)), mask), layer)
        for fill, mask in [(np.nan, None), *((one, by_pillow(~RIGHT, "PNG")) for one in (0, 1e9))]
    )
    assert np.nanmax(first) > 0
    assert all(np.array_equal(first, other, equal_nan=True) for other in others)


def test_an_upload_is_judged_by_its_content(client):
    def post(data):
        return client.post("/v1/edges/canny", files={"image": ("a.jpg", data, "text/plain")})

    png = DARK_SQUARES["RGB"]
    assert Image.open(io.BytesIO(post(png).content)).size == (48, 32)
    assert post(png[:-30]).status_code == 422
    assert post(b"%PDF-1.7").status_code == 415
    assert "HEIC" in post(b"%PDF-1.7").json()["detail"]
