import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from skimage.color import deltaE_ciede2000, rgb2hsv, rgb2lab
from skimage.measure import label

import core
from core.pictures.label_colors import PALETTE
from core.pictures.regions import tinted
from tests.files.rendering import picture, render, segmentation_of
from tests.label_maps import label_maps, neighbours

MAGENTA = [255, 0, 255]


def halves(left, right, dtype):
    return np.array([[left] * 20 + [right] * 20] * 30, dtype)


def test_the_palette_is_well_spread():
    for one, other in itertools.combinations(rgb2lab([*PALETTE / 255, [0, 0, 0]]), 2):
        assert deltaE_ciede2000(one, other) > 17
    assert len(np.unique(PALETTE >> 6, axis=0)) == len(PALETTE)


@given(label_maps())
def test_label_colours_are_distinct_stable_and_unlike_their_neighbours(classes):
    labels = label(classes, connectivity=1)
    shown = picture(segmentation_of(labels), "segments.png")
    colors = np.zeros((labels.max() + 1, 3), int)
    colors[labels] = shown
    assert np.array_equal(colors[labels], shown)
    assert len(np.unique(colors, axis=0)) == len(colors)
    assert not colors[0].any()
    assert np.array_equal(colors[1:25], PALETTE[: labels.max()])
    assert all(np.linalg.norm(colors[a] - colors[b]) > 45 for a, b in neighbours(labels))


@pytest.mark.parametrize(
    "image",
    [halves(100, 235, np.uint16), halves(-4e6, 3000, np.float32), halves(1e-6, 2e-6, np.float64)],
)
def test_dim_and_float_images_are_visible(image):
    edges = core.canny(image)
    assert picture(edges, "image.png")[0, [0, -1]].tolist() == [0, 255]
    assert picture(edges, "overlay.png")[15, [0, -1], 1].tolist() == [0, 255]
    dark, bright = picture(core.threshold(image), "overlay.png")[15, [0, -1]].mean(axis=1)
    assert bright - dark > 120


def test_an_image_that_fills_its_scale_is_shown_as_it_is():
    pixels = np.random.default_rng(0).integers(30, 220, (9, 11, 3), np.uint8)
    for image in (pixels, pixels * np.uint16(257), pixels / 255):
        assert np.array_equal(picture(core.sobel(image), "image.png"), pixels)


def test_other_channels_are_shown_in_colour():
    pixels = np.dstack([halves(900, 0, np.uint16), halves(0, 50, np.uint16)])
    assert picture(core.sobel(pixels), "image.png")[0, [0, -1]].tolist() == [MAGENTA, [0, 255, 0]]


def test_edges_are_drawn_on_the_colour_image():
    image = halves((200, 30, 30), (240, 240, 90), np.uint8)
    result = core.canny(image, color="gray")
    assert result.edges.any()
    assert np.array_equal(picture(result, "edges.png"), result.edges)
    expected = np.where(result.edges[..., None], MAGENTA, image)
    assert np.array_equal(picture(result, "overlay.png"), expected)
    assert np.array_equal(image, halves((200, 30, 30), (240, 240, 90), np.uint8))


def test_direction_is_hue_and_strength_is_brightness():
    y, x = np.indices((61, 61)) - 30
    result = core.gaussian(np.exp(-(x**2 + y**2) / 200), sigma=1)
    hue, _, value = np.moveaxis(rgb2hsv(picture(result, "direction.png")), 2, 0)
    strength = result.magnitude / result.magnitude.max()
    np.testing.assert_allclose(value, strength, atol=0.02)
    turns = hue - result.direction / (2 * np.pi)
    assert np.abs(turns - np.rint(turns))[strength > 0.3].max() < 0.01
    assert np.abs(picture(result, "magnitude.png") - 255 * strength).max() <= 0.501


def test_signed_maps_are_gray_at_zero():
    image = np.zeros((5, 30), np.uint8)
    image[:, 10:20] = 90
    result = core.sobel(image)
    assert picture(result, "gx.png")[2, [0, 10, 15, 20]].tolist() == [128, 255, 128, 1]
    assert (picture(result, "gy.png") == 128).all()


def test_means_and_boundaries_ignore_pixels_without_data():
    image, mask = halves((10, 20, 30), (200, 150, 100), np.uint8), np.ones((30, 40), bool)
    mask[:10, :30] = False
    noisy = image + np.uint8(4) * (np.arange(30) % 2 == 0)[:, None, None]
    result = core.kmeans(noisy, k=2, mask=mask, background="darkest")
    assert np.array_equal(picture(result, "mean.png"), (image + 2) * mask[..., None])
    expected = np.zeros((30, 40))
    expected[10:, 19] = 255
    assert np.array_equal(picture(result, "boundaries.png"), expected)
    assert np.array_equal(picture(result, "image.png")[..., 3], 255 * mask)


@pytest.mark.parametrize("name", ["image.png", "overlay.png", "mean.png", "regions.csv"])
def test_hidden_values_change_nothing(name):
    image, mask = halves(5, 9, np.float32), np.indices((30, 40))[0] > 9
    results = [
        core.threshold(np.where(mask, image, hidden), mask=mask) for hidden in (0, 1e9, np.nan)
    ]
    assert len({render(result, name) for result in results}) == 1


def test_the_filtered_image_is_one_picture_in_colour():
    image = halves((200, 30, 30), (20, 90, 240), np.uint8)
    assert np.abs(picture(core.meanshift(image), "filtered.png") - image.astype(int)).max() <= 1


def test_a_sheet_has_a_captioned_tile_for_each_map():
    sheet = picture(core.mixture(halves(0, 200, np.uint8), k=2), "posteriors.png")
    assert sheet.shape == (284, 670, 3)
    assert sheet[100, [50, 300, 380, 620], 0].tolist() == [255, 0, 0, 255]
    first, second = sheet[252:274, 10:330], sheet[252:274, 340:660]
    assert first.min() < 80
    assert not np.array_equal(first, second)


def test_the_spectrum_has_a_panel_for_each_sigma_on_any_thread():
    result = core.spectrum(halves(0, 200, np.uint8), sigma_distance=[1, 2], count=5)
    plot = picture(result, "spectrum.png")
    assert plot.shape == (380, 1040, 3)
    for panel in np.hsplit(plot, 2):
        assert (panel == (0x28, 0x68, 0xD8)).all(axis=2).sum() > 100
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(render, [result] * 3, ["spectrum.png"] * 3))) == 1


def test_scattered_classes_do_not_white_out_their_overlay():
    speckle = np.random.default_rng(0).integers(0, 100, (64, 64), np.uint8)
    result = core.kmeans(speckle, k=4)
    assert tinted(result.image, result.labels, result.runs).mean() < 160
