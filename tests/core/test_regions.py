import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import label

from core.regions.adjacency import adjacency
from core.regions.components import components
from core.regions.distance import depths
from core.regions.means import areas_of, means_of
from core.regions.merging import absorb_small
from core.regions.numbering import by_brightness, by_first_pixel
from core.regions.runs import runs_of
from tests.label_maps import label_maps, neighbours


@given(label_maps())
def test_runs_paint_back(labels):
    assert np.array_equal(runs_of(labels).painted(), labels)


@given(label_maps())
def test_components_are_scikit_images(labels):
    expected, count = label(labels, connectivity=1, return_num=True)
    parts, found = components(labels)
    assert found == count
    assert np.array_equal(parts, expected)


@given(label_maps())
def test_adjacency_lists_each_touching_pair_once(labels):
    parts = components(labels)[0]
    assert sorted(map(tuple, adjacency(runs_of(parts)).tolist())) == sorted(neighbours(parts))


@given(label_maps(), st.sampled_from([np.uint8, np.int16, np.float32, np.float64]))
def test_areas_and_means(labels, dtype):
    planes = np.random.default_rng(0).integers(0, 100, (2, *labels.shape)).astype(dtype)
    runs = runs_of(labels)
    assert np.array_equal(areas_of(runs), np.bincount(labels.ravel()))
    for one in np.unique(labels):
        expected = planes[:, labels == one].mean(axis=1, dtype=float)
        np.testing.assert_allclose(means_of(runs, planes)[one], expected)


@given(label_maps())
def test_depths_are_scipys(labels):
    found = depths(runs_of(labels), labels)
    assert not found[labels == 0].any()
    for one in np.unique(labels[labels > 0]):
        if (inside := labels == one).all():
            assert found.min() >= max(labels.shape)
        else:
            expected = ndimage.distance_transform_edt(inside)
            np.testing.assert_allclose(found[inside], expected[inside], rtol=1e-6)


def test_numbering():
    labels = np.array([[7, 0, 3], [5, 7, 3]], np.uint32)
    assert by_first_pixel(labels).tolist() == [[1, 0, 2], [3, 1, 2]]
    features = np.array([[[0.5, 0, 0.9], [0.1, 0.5, 0.9]]], np.float32)
    assert by_brightness(labels, features, False)[labels].tolist() == [[2, 0, 3], [1, 2, 3]]


def test_a_small_region_joins_the_most_similar_neighbour():
    labels = np.array([[1] * 9 + [2] + [3] * 4], np.uint32)
    for value, host in ((0.2, 1), (0.8, 2)):
        features = np.array([0, 0, value, 1], np.float32)[labels][None]
        assert absorb_small(labels, features, 3).tolist() == [[1] * 9 + [host] + [2] * 4]


@given(label_maps(), st.sampled_from([0, 2, 7, 50, 10**6]))
def test_absorbing_leaves_no_small_region_with_a_neighbour(labels, min_size):
    parts = components(labels)[0]
    features = np.random.default_rng(0).random((2, *labels.shape), np.float32)
    merged = absorb_small(parts, features, min_size)
    assert np.array_equal(merged, label(merged, connectivity=1))
    assert np.array_equal(merged > 0, parts > 0)
    areas = np.bincount(merged.ravel())
    assert all(areas[one] >= min_size for pair in neighbours(merged) for one in pair)

    large = np.flatnonzero(np.bincount(parts.ravel()) >= min_size)
    hosts = [np.unique(merged[parts == one]).item() for one in large[large > 0]]
    assert len(set(hosts)) == len(hosts)
