"""With no parameters, Canny finds the outline of a shape whatever the image's type and noise."""

import cv2
import numpy as np
import pytest
import tifffile
from scipy import ndimage

import core

EIGHT = np.ones((3, 3), bool)


def square(side=10, size=24):
    shape = np.zeros((size, size), bool)
    shape[6 : 6 + side, 8 : 8 + side] = True
    return shape


def disc(radius, size):
    y, x = np.mgrid[:size, :size] - (size - 1) / 2
    return np.hypot(x, y) < radius


def outline(shape):
    """The pixels on both sides of the border."""
    return ndimage.maximum_filter(shape, 3) != ndimage.minimum_filter(shape, 3)


def near(pixels, distance):
    return ndimage.maximum_filter(pixels, 2 * distance + 1)


def assert_thin_and_parting(edges, shape):
    found = edges > 0
    assert not (found & ~outline(shape)).any(), "more than a pixel from the truth"
    assert not (found[1:, 1:] & found[:-1, 1:] & found[1:, :-1] & found[:-1, :-1]).any(), "thick"
    assert ndimage.label(found, EIGHT)[1] == 1, "in pieces"
    sides, _ = ndimage.label(~found)
    away = ~outline(shape)
    assert not np.intersect1d(sides[shape & away], sides[~shape & away]).size, "not closed"


def assert_finds(edges, shape, distance=2, share=0.9):
    found, truth = edges > 0, outline(shape)
    assert near(found, distance)[truth].mean() > share, "missed"
    assert near(truth, distance)[found].mean() > share, "false"


def with_noise(image, deviation, seed=0):
    return image + np.random.default_rng(seed).normal(0, deviation, image.shape)


@pytest.mark.parametrize("sigma", [None, 0, 1.5])
@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("flip", [False, True])
def test_a_clean_square_is_closed_and_thin(flip, turns, dark, sigma):
    shape = np.rot90(square().T if flip else square(), turns)
    assert_thin_and_parting(core.canny(shape ^ dark, sigma=sigma).edges, shape)


@pytest.mark.parametrize("sigma", [None, 2])
@pytest.mark.parametrize("size", [64, 65])
@pytest.mark.parametrize("radius", [5, 8.5, 12, 15, 20, 25.3])
def test_a_clean_disc_is_closed_and_thin(radius, size, sigma):
    assert_thin_and_parting(core.canny(disc(radius, size), sigma=sigma).edges, disc(radius, size))


@pytest.mark.parametrize("sigma", [None, 2])
@pytest.mark.parametrize("degrees", range(0, 360, 15))
def test_a_clean_step_is_unbroken_and_thin(degrees, sigma):
    y, x = np.mgrid[:64, :64] - 31.4
    shape = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees)) > 0.1
    inner = np.s_[3:-3, 3:-3]
    assert_thin_and_parting(core.canny(shape, sigma=sigma).edges[inner], shape[inner])


@pytest.mark.parametrize("deviation", [0, 8])
def test_the_type_of_the_image_does_not_matter(deviation):
    image = with_noise(60 + 120.0 * square(30, 48), deviation).astype(np.uint8)
    edges, wide = core.canny(image).edges, image.astype(np.uint16)
    assert_finds(edges, square(30, 48))
    for other in (wide * 257, wide * 16, wide + 60_000, image / 255, image * 11.7, image * 1e-12):
        assert np.array_equal(core.canny(other).edges, edges)


@pytest.mark.parametrize("shape", [(16, 16), (1, 16), (16, 1), (1, 1)])
@pytest.mark.parametrize("masked", [False, True])
def test_a_constant_has_no_edges(shape, masked):
    mask = np.arange(np.prod(shape)).reshape(shape) % 5 < 3 if masked else np.ones(shape, bool)
    result = core.canny(np.full(shape, 200, np.uint8), mask=mask if masked else None)
    assert not result.edges.any()
    for layer in (result.magnitude, result.thinned, result.direction):
        assert not layer[mask].any()


@pytest.mark.parametrize("size", [16, 200])
def test_even_shading_has_no_edges(size):
    y, x = np.mgrid[:size, :size]
    for ramp in (x.astype(np.uint8), (0.3 * x + 0.2 * y) / size):
        assert not core.canny(ramp).edges.any()


def test_curved_shading_has_no_edges_and_waves_have():
    x = np.indices((200, 200))[1]
    assert not core.canny((x / 200) ** 2).edges.any()
    assert_finds(core.canny(np.sin((x + 10) / 8)).edges, np.sin((x + 10) / 8) > 0)


@pytest.mark.parametrize("slope", [0.2, 0.3, 0.5])
def test_the_stairs_of_eight_bit_shading_are_no_edges(slope):
    y, x = np.mgrid[:300, :400]
    for ramp in (x, np.hypot(x, y), x**2 / 400):
        assert not core.canny(np.uint8(slope * ramp)).edges.any()


@pytest.mark.parametrize("size", [64, 400])
@pytest.mark.parametrize("channels", [1, 3])
def test_noise_alone_has_next_to_no_edges(size, channels):
    shares = [
        np.mean(core.canny(with_noise(np.full((size, size, channels), 0.5), 0.1, seed)).edges > 0)
        for seed in range(5)
    ]
    assert np.mean(shares) < 1e-3


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("step", "deviation"), [(2, 0), (10, 2), (10, 5), (10, 10), (20, 25)])
def test_a_faint_shape_is_found_and_the_noise_is_not(step, deviation, seed):
    shape = disc(40, 128)
    image = np.rint(with_noise(120.0 + step * shape, deviation, seed)).astype(np.uint8)
    assert_finds(core.canny(image).edges, shape, distance=3)


def test_a_small_shape_is_found_on_a_large_ground():
    shape = square(20, 900)
    for deviation in (0, 0.1):
        assert_finds(core.canny(with_noise(0.3 + 0.5 * shape, deviation)).edges, shape)


def test_a_drawing_keeps_its_faint_shapes_and_gains_none_from_jpeg():
    strong, faint = disc(50, 200), square(25, 200)
    drawing = np.uint8(255 - 255 * strong - 25 * faint)
    compressed = cv2.imdecode(cv2.imencode(".jpg", drawing, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], 0)
    for image in (drawing, compressed):
        assert_finds(core.canny(image).edges, strong | faint, share=0.97)


@pytest.mark.parametrize("cell", [4, 8, 16])
def test_a_pattern_that_fills_the_image_is_found(cell):
    y, x = np.mgrid[:128, :128] // cell
    for pattern in (x % 2 > 0, (x + y) % 2 > 0):
        assert_finds(core.canny(pattern).edges, pattern)


def test_a_hot_pixel_does_not_hide_a_dim_shape():
    shape = disc(80, 256)
    image = with_noise(100.0 + 60 * shape, 4).astype(np.uint16)
    image[20, 20] = 65_535
    edges = core.canny(image).edges
    edges[5:35, 5:35] = 0
    assert_finds(edges, shape)


def test_the_border_of_a_mask_is_no_edge_even_in_noise():
    shape, mask = disc(30, 200), disc(80, 200)
    assert_finds(
        core.canny(with_noise(0.5 + 0.2 * shape, 0.05), mask=mask).edges, shape, share=0.97
    )


def test_red_on_green_of_equal_brightness_is_found_in_colour_only():
    image = np.where(square()[..., None], np.uint8([200, 0, 0]), np.uint8([0, 102, 0]))
    assert_thin_and_parting(core.canny(image).edges, square())
    assert not core.canny(image, color="gray").edges.any()


def test_dim_sixteen_bit_nuclei_are_outlined(data_folder):
    image, labels = (
        tifffile.imread(data_folder / f"microscopy/{one}2d.tif") for one in ("img", "mask")
    )
    assert_finds(core.canny(image).edges, labels, share=0.85)
