import itertools

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import core
from benchmarks.data import small_photos
from core.edges.tracing import drawn, trace

EIGHT = np.ones((3, 3), bool)


def clouds(shape, sigma=1.5, seed=0):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), sigma, axes=(0, 1))
    return np.uint8(255 * (field - field.min()) / (np.ptp(field) or 1))


def sent_back(result):
    return result.parameters.model_dump(exclude_none=True)


def linked(thinned, low, high):
    chains, _ = ndimage.label(thinned > low, EIGHT)
    return np.isin(chains, chains[thinned > high])


@pytest.mark.parametrize("shape", [(1, 90), (90, 1), (2, 2), (64, 64), (50, 129), (700, 900)])
def test_without_blur_the_edges_are_opencv_s(shape):
    image = clouds(shape)
    ours = core.canny(image, sigma=0, low=40 / 2040, high=110 / 2040).edges
    assert ours.dtype == np.uint8
    assert np.mean(ours != cv2.Canny(image, 40, 110, L2gradient=True)) < 2e-4


@pytest.mark.parametrize("sigma", [1, 2, 3])
def test_photographs_agree_with_opencv_on_a_blur_that_is_not_rounded(data_folder, sigma):
    for photo in small_photos(3, "L"):
        blurred = cv2.GaussianBlur(photo.astype(np.float32), (6 * sigma + 1,) * 2, sigma)
        slopes = [np.int16(np.rint(30 * cv2.Sobel(blurred, -1, *one))) for one in ((1, 0), (0, 1))]
        theirs = cv2.Canny(*slopes, 30 * 25, 30 * 60, L2gradient=True)[10:-10, 10:-10] > 0
        ours = core.canny(photo, sigma=sigma, low=25 / 2040, high=60 / 2040).edges[10:-10, 10:-10]
        assert np.sum(theirs != (ours > 0)) < 0.03 * theirs.sum()


@given(
    st.integers(1, 90),
    st.integers(1, 200),
    st.floats(0, 0.04),
    st.floats(0, 0.1),
    st.integers(0, 9),
)
def test_edges_are_the_chains_of_thinned_that_reach_high(height, width, low, rise, seed):
    image = clouds((height, width), seed=seed)
    result = core.canny(image, sigma=0.8, low=low, high=low + rise)
    above = 1 + 5e-6  # a threshold is not passed by rounding
    assert np.array_equal(
        result.edges > 0, linked(result.thinned, low * above, (low + rise) * above)
    )
    ridges = result.thinned > 0
    assert np.array_equal(result.thinned[ridges], result.magnitude[ridges])


def test_one_strong_spot_keeps_a_chain_that_winds_through_every_band():
    y, x = np.mgrid[:900, :900] - 450.0
    spiral = np.sin(np.hypot(x, y) / 4 + np.arctan2(y, x)) > 0
    image = spiral * (0.2 + 0.8 * np.exp(-(x**2 + y**2) / 200))
    result = core.canny(image, sigma=1.5, low=0.01, high=0.1)
    assert np.array_equal(result.edges > 0, linked(result.thinned, 0.01, 0.1))
    assert np.count_nonzero(result.edges) > 100 * np.sum(result.thinned > 0.1)


@given(st.sets(st.integers(1, 59), max_size=8), st.floats(0, 4))
def test_edges_do_not_depend_on_how_rows_are_shared_among_threads(cuts, sigma):
    result = core.canny(clouds((60, 100, 3)), sigma=sigma, low=0.005, high=0.04)
    limits = [0, *sorted(cuts), 60]
    field = result.field._replace(bands=list(itertools.pairwise(limits)))
    assert np.array_equal(drawn(trace(field, 0.005, 0.04).bits, (60, 100)), result.edges)


def test_magnitude_and_direction_are_those_of_sobel():
    image = clouds((50, 70))
    canny, sobel = core.canny(image, sigma=0), core.sobel(image)
    assert canny.magnitude == pytest.approx(sobel.magnitude, abs=1e-6)
    assert np.array_equal(canny.direction, sobel.direction)


def test_asking_for_edges_computes_no_other_layer():
    result = core.canny(clouds((20, 20)))
    assert result.edges.any()
    assert not {"magnitude", "direction", "thinned"} & set(vars(result))


@given(
    st.sampled_from(
        [(1, 1), (1, 30), (30, 1), (3, 3), (45, 70), (45, 70, 2), (45, 70, 3), (800, 700)]
    ),
    st.sampled_from([("u1", 1), ("u2", 16), ("i2", -3), ("f4", 1e-9), ("f8", 1e9)]),
    st.sampled_from([0, 1.5]),
    st.sampled_from([{}, {"sigma": 0}, {"low": 0.6}, {"contrast": "equalize"}, {"full_scale": 7}]),
    st.sampled_from([0, 100, 256]),
)
def test_parameters_sent_back_give_the_same_edges(shape, kind, smoothness, given_ones, hidden):
    image = clouds(shape, smoothness).astype(kind[0]) * kind[1]
    mask = clouds(shape[:2], 3, seed=1) >= hidden
    first = core.canny(image, mask=mask, **given_ones)
    again = core.canny(image, mask=mask, **sent_back(first))
    assert np.array_equal(first.edges, again.edges)
    assert again.parameters == first.parameters
    assert not first.edges[~mask].any()
    assert np.array_equal(np.isnan(first.thinned), ~mask)


def test_a_stored_result_gives_the_same_layers():
    first = core.canny(clouds((40, 70, 3)))
    again = type(first).restore(first.image, first.parameters, first.arrays(), first.figures())
    assert set(first.layers()) == {"edges", "thinned", "magnitude", "direction"}
    for name in first.layers():
        assert np.array_equal(getattr(first, name), getattr(again, name))


def test_one_threshold_sets_the_other():
    assert core.canny(clouds((9, 9)), high=0.1).parameters.low == 0.05
    assert core.canny(clouds((9, 9)), low=0.1).parameters.high == 0.2


@pytest.mark.parametrize(
    ("parameters", "advice"), [({"low": 0.2, "high": 0.1}, "Swap"), ({"high": 150}, "full_scale=1")]
)
def test_impossible_thresholds_are_refused(parameters, advice):
    with pytest.raises(core.InputError, match=advice):
        core.canny(clouds((9, 9)), **parameters)


def test_pixels_without_data_affect_nothing():
    image, mask = clouds((60, 80)) / np.float32(255), np.ones((60, 80), bool)
    mask[20:40, 30:50] = False
    results = [
        core.canny(np.where(mask, image, hidden), mask=given_mask)
        for hidden, given_mask in ((np.nan, None), (0, mask), (1e9, mask), (1e38, mask))
    ]
    assert results[0].edges.any()
    for other in results[1:]:
        assert np.array_equal(other.edges, results[0].edges)
        assert np.array_equal(other.magnitude, results[0].magnitude, equal_nan=True)
