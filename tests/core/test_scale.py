import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import label

from core.image import prepare
from core.machine import available_cpus
from core.parameters import Parameters
from core.scale import enlarge_labels, enlarge_values, reduce, reduced_shape
from core.source import Source
from core.threads import use_threads


def image_of(pixels, mask=None):
    return prepare(Source.of_array(pixels), Parameters(), mask)


def cell_indices(shape, small):
    rows, columns = (np.arange(n) * cells // n for n, cells in zip(shape, small, strict=True))
    return rows[:, None] * small[1] + columns


def shapes(height, width):
    y, x = np.mgrid[:height, :width]
    truth = np.ones((height, width), np.uint32)
    truth[np.hypot(x - 0.3 * width, y - 0.3 * height) < 0.2 * min(height, width)] = 2
    truth[int(0.62 * height) : int(0.9 * height), int(0.15 * width) : int(0.53 * width)] = 3
    truth[x > 0.7 * width + 0.13 * y] = 4
    return truth


def majority(truth, small):
    votes = np.zeros((small[0] * small[1], truth.max() + 1))
    np.add.at(votes, (cell_indices(truth.shape, small), truth), 1)
    return votes.argmax(axis=1).astype(np.uint32).reshape(small)


@given(st.integers(1, 5000), st.integers(1, 5000), st.integers(16, 300_000))
def test_reduced_shape_fits(height, width, max_nodes):
    rows, columns = reduced_shape((height, width), max_nodes)
    assert 1 <= rows <= height
    assert 1 <= columns <= width
    assert rows * columns <= max_nodes


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_reduce_averages_the_valid_pixels(dtype):
    random = np.random.default_rng(0)
    pixels, mask = (
        random.integers(0, 256, (97, 131, 2)).astype(dtype),
        random.random((97, 131)) < 0.7,
    )
    mask[:30, :30] = False
    image = image_of(pixels, mask)
    grid = reduce(image, 400)
    cells = cell_indices(image.shape, grid.shape)[mask]
    counts = np.bincount(cells, minlength=grid.valid.size)
    assert np.array_equal(grid.valid.ravel(), counts > 0)
    for small, full in zip(grid.features, image.features(), strict=True):
        means = np.bincount(cells, full[mask], len(counts)) / np.maximum(counts, 1)
        np.testing.assert_allclose(small.ravel(), means, rtol=1e-5)


def test_reduced_colors_are_those_of_a_small_copy():
    small = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    grid = reduce(image_of(small.repeat(3, 0).repeat(3, 1)), 600)
    assert grid.scale == 3
    np.testing.assert_allclose(grid.features, image_of(small).features(), atol=1e-6)


@pytest.mark.parametrize("connected", [False, True])
@pytest.mark.parametrize(
    ("size", "nodes"), [((767, 641), 2000), ((767, 641), 250_000), ((53, 37), 300)]
)
def test_clean_edges_come_back_exactly(size, nodes, connected):
    truth = shapes(*size)
    image = image_of(np.array([0, 20, 250, 120, 180], np.uint8)[truth])
    coarse = majority(truth, reduced_shape(size, nodes))
    assert np.array_equal(enlarge_labels(coarse, image, connected=connected), truth)


def test_noisy_edges_come_back_close_and_without_specks():
    truth = shapes(600, 800)
    pixels = truth % 2 + np.random.default_rng(0).normal(0, 0.4, truth.shape) + (truth == 3)
    coarse = majority(truth, (60, 80))
    labels = enlarge_labels(coarse, image_of(pixels))
    blocky = coarse.repeat(10, 0).repeat(10, 1)
    assert np.count_nonzero(labels != truth) < 0.5 * np.count_nonzero(blocky != truth)
    assert label(labels, connectivity=1).max() == 4


@given(st.integers(1, 70), st.integers(1, 70), st.integers(16, 900), st.integers(0, 99))
def test_no_label_is_lost_invented_or_cut(height, width, nodes, seed):
    random = np.random.default_rng(seed)
    pixels = ndimage.uniform_filter(random.random((height, width)), 1 + seed % 4)
    coarse = label(random.integers(1, 4, reduced_shape((height, width), nodes)), connectivity=1)
    labels = enlarge_labels(coarse.astype(np.uint32), image_of(pixels), connected=True)
    assert labels.shape == (height, width)
    assert np.array_equal(np.unique(labels), np.unique(coarse))
    assert label(labels, connectivity=1).max() == coarse.max()
    as_classes = enlarge_labels(coarse.astype(np.uint32), image_of(pixels > 0.5))
    assert np.array_equal(np.unique(as_classes), np.unique(coarse))


def test_a_class_that_only_mixed_cells_took_leaves_the_border():
    truth = shapes(300, 400)
    pixels = np.array([0, 20, 250, 120, 180], np.uint8)[truth]
    coarse = majority(truth, (30, 40))
    means = pixels.reshape(30, 10, 40, 10).mean(axis=(1, 3))
    coarse[:16, :22][np.abs(means[:16, :22] - 135) < 40] = 3
    assert np.array_equal(enlarge_labels(coarse, image_of(pixels)), truth)


def test_a_class_without_support_keeps_a_pixel():
    coarse = np.repeat(np.array([[1, 1, 3, 2, 2]], np.uint32), 5, axis=0)
    labels = enlarge_labels(coarse, image_of(np.indices((50, 50))[1] >= 25))
    assert np.bincount(labels.ravel())[3] == 1


def test_a_thin_gap_in_the_data_strands_no_pixels():
    truth = np.where(np.indices((200, 200))[1] < 93, 1, 2).astype(np.uint32)
    mask = np.indices(truth.shape)[1] != 93
    coarse = majority(truth, (20, 20))
    labels = enlarge_labels(coarse, image_of(truth, mask), connected=True)
    assert np.array_equal(labels, truth * mask)


def test_pixels_without_data_stay_empty():
    random = np.random.default_rng(0)
    mask = ndimage.uniform_filter(random.random((90, 70)), 5) > 0.5
    image = image_of(random.random(mask.shape), mask)
    grid = reduce(image, 300)
    coarse = random.integers(1, 9, grid.shape, np.uint32) * grid.valid
    labels = enlarge_labels(coarse, image)
    assert np.array_equal(labels > 0, mask)
    assert np.array_equal(np.unique(labels), np.unique(coarse))

    values = enlarge_values(grid.features, image)[0]
    expected = grid.features.ravel()[cell_indices(mask.shape, grid.shape)]
    assert np.array_equal(values, np.where(mask, expected, np.nan), equal_nan=True)


def test_threads_do_not_change_the_labels():
    random = np.random.default_rng(0)
    image = image_of(ndimage.uniform_filter(random.random((800, 700)), 5))
    coarse = random.integers(1, 4, (100, 90), np.uint32)
    found = []
    for count in (1, 4, available_cpus()):
        use_threads(count)
        found.append(enlarge_labels(coarse, image))
    assert np.array_equal(found[0], found[1])
