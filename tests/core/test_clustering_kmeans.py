import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab
from skimage.filters import threshold_multiotsu, threshold_otsu
from sklearn.cluster import KMeans

import core
from core.clustering.histogram import histogram, optimal_divisions, optimal_starts
from core.clustering.lloyd import cluster, falling_errors
from tests.core.clustering_scenes import blocks, clouds


def squared_error(points, labels):
    groups = (points[labels == label].astype(float) for label in np.unique(labels))
    return sum(((group - group.mean(axis=0)) ** 2).sum() for group in groups)


@given(st.integers(1, 300), st.integers(1, 6), st.integers(1, 20), st.booleans())
def test_points_go_to_their_nearest_centres_and_no_cluster_is_empty(count, axes, k, spread):
    random = np.random.default_rng(count)
    points, weights = random.integers(0, 4, (count, axes)), random.uniform(0.5, 9, count)
    found = cluster(points, k, weights, init="kmeans++" if spread else "random")
    distances = ((points[:, None] - found.centres) ** 2).sum(axis=2)
    assert distances[np.arange(count), found.labels - 1] == pytest.approx(distances.min(1), 1e-5)
    assert found.error == pytest.approx(weights @ distances.min(1), rel=1e-4, abs=1e-6)
    assert len(np.unique(found.labels)) == min(k, len(np.unique(points, axis=0)))


def test_weights_pull_a_centre():
    assert cluster(np.array([[0.0], [1.0]]), 1, np.array([1, 3])).centres[0, 0] == 0.75


@pytest.mark.parametrize("init", ["kmeans++", "random"])
def test_error_and_centres_are_true_and_as_good_as_scikit_learn(init):
    image = clouds((160, 200), 3)
    result = core.kmeans(image, k=8, init=init)
    points, labels = rgb2lab(image).reshape(-1, 3) / 100, result.labels.ravel()
    assert result.squared_error == pytest.approx(squared_error(points, labels), rel=1e-3)
    assert result.squared_error <= 1.01 * KMeans(8, random_state=0).fit(points).inertia_
    means = np.array([points[labels == label].mean(axis=0) for label in range(1, 9)])
    assert rgb2lab(np.array(result.centres) / 255) / 100 == pytest.approx(means, abs=2e-4)
    assert (np.diff(means[:, 0]) > 0).all()


def test_one_pixel_that_the_sample_misses_is_still_a_class():
    image = np.zeros((700, 700, 3), np.uint8)
    image[:, 350:], image[5, 7] = (200, 0, 0), (250, 250, 200)
    for given_k in (3, None):
        assert np.argwhere(core.kmeans(image, k=given_k).labels == 3).tolist() == [[5, 7]]


@pytest.mark.parametrize("outlier", [1e9, -1e9])
@pytest.mark.parametrize("channels", [1, 2])
def test_a_hot_pixel_does_not_hide_the_other_classes(channels, outlier):
    image = np.random.default_rng(0).normal(0, 0.01, (300, 300, channels)).astype(np.float32)
    image[150:] += 1
    image[0, 0] = outlier
    assert sorted(np.bincount(core.kmeans(image, k=3).labels.ravel())) == [0, 1, 44_999, 45_000]


@pytest.mark.parametrize("channels", [1, 2])
def test_centres_are_in_the_units_of_the_image(channels):
    image = np.full((8, 8, channels), 1000, np.uint16)
    image[4:] = 3000
    expected = [[1000] * channels, [3000] * channels]
    assert np.array(core.kmeans(image, k=2).centres) == pytest.approx(np.array(expected), 1e-6)


@pytest.mark.parametrize("channels", [1, 3, 7])
@pytest.mark.parametrize("k", [2, 3, 6])
def test_k_is_estimated_for_clear_classes(k, channels):
    for side in (24, 48):
        assert core.kmeans(blocks(k, channels, 0.015, side)[0]).parameters.k == k


def test_position_divides_a_flat_image_into_compact_parts():
    result = core.kmeans(np.zeros((20, 80)), k=2, spatial_weight=1)
    assert (result.labels[:, :39] == result.labels[0, 0]).all()
    assert (result.labels[:, 41:] == 3 - result.labels[0, 0]).all()
    assert np.sort(result.positions, axis=0) == pytest.approx(
        np.array([[19.5, 9.5], [59.5, 9.5]]), abs=0.6
    )


@given(st.lists(st.integers(0, 12), min_size=1, max_size=40), st.integers(1, 5))
def test_intervals_are_the_best_of_all(values, k):
    bins = histogram(np.array([values], np.uint8), None)
    every = itertools.combinations(range(1, len(bins.means)), min(k, len(bins.means)) - 1)
    points = np.array(values)
    least = min(
        squared_error(points, np.digitize(points, bins.means[list(starts)])) for starts in every
    )
    assert bins.classes(optimal_starts(bins.means, bins.counts, k))[1] == pytest.approx(least)


def test_one_pass_divides_as_well_as_one_for_each_k():
    bins = histogram(np.random.default_rng(0).integers(0, 900, (30, 30), np.uint16), None)
    for k, starts in enumerate(optimal_divisions(bins.means, bins.counts, 13), 1):
        assert np.array_equal(starts, optimal_starts(bins.means, bins.counts, k))


def test_growing_fits_are_nearly_as_good_as_restarted_ones():
    random = np.random.default_rng(0)
    points = random.uniform(0, 100, (7, 3)).repeat(1000, axis=0) + random.normal(0, 4, (7000, 3))
    errors = falling_errors(points.T.astype(np.float32, order="C"), np.ones(7000, np.float32), 13)
    restarted = [cluster(points, k).error for k in range(1, 14)]
    assert errors[6] == pytest.approx(restarted[6], rel=0.01)
    # With too few centres, growing may keep a poorer grouping of the clouds.
    assert errors == pytest.approx(restarted, rel=0.25)


def test_floats_too_many_to_bin_singly_keep_their_true_error():
    image = np.random.default_rng(0).gamma(2, size=(300, 300)).astype(np.float32)
    result = core.kmeans(image, k=4)
    assert result.squared_error == pytest.approx(squared_error(image, result.labels).sum())
    rival = KMeans(4, random_state=0, tol=0).fit(image.reshape(-1, 1).astype(float))
    assert result.squared_error <= 1.0001 * rival.inertia_


def test_thresholds_are_those_of_otsu():
    gray = clouds((120, 150), 1)[..., 0]
    assert np.array_equal(core.threshold(gray).labels == 2, gray > threshold_otsu(gray))
    theirs = np.digitize(gray, threshold_multiotsu(gray, 4), right=True)
    ours = core.threshold(gray, k=4).labels
    assert squared_error(gray, ours) <= squared_error(gray, theirs) * (1 + 1e-12)


def test_a_value_on_a_threshold_stays_below_it():
    ramp = np.arange(256, dtype=np.uint8)[None]
    for image in (ramp, ramp.astype(np.uint16) * 257, ramp / 255):
        labels = core.threshold(image, thresholds=np.arange(255) / 255).labels
        assert np.array_equal(labels, ramp + np.uint32(1))


def test_an_empty_interval_keeps_its_label():
    image = np.array([[0, 200]], np.uint8)
    options = {"thresholds": [50, 100], "full_scale": 1}
    assert core.threshold(image, **options).labels.tolist() == [[1, 3]]
    assert core.threshold(image, background="darkest", **options).labels.tolist() == [[0, 3]]


def test_found_thresholds_leave_no_gap_after_the_background():
    image = np.array([[0, 200]], np.uint8)
    assert core.threshold(image, background="darkest").labels.tolist() == [[0, 1]]
