import numpy as np
import pytest
from skimage.measure import label as label_parts
from sklearn.cluster import MeanShift
from sklearn.metrics import adjusted_rand_score

import core
from benchmarks.bsds import Score, samples
from benchmarks.classic import noisy, three_shapes
from tests.core.clustering_scenes import blocks, clouds

WEIGHTS = {
    "epanechnikov": lambda offsets: (offsets**2).sum(1) < 1,
    "rectangular": lambda offsets: abs(offsets).max(1) < 1,
    "gaussian": lambda offsets: np.exp(-(offsets**2).sum(1) / 2) * ((offsets**2).sum(1) < 9),
}


def slow_modes(image, valid, spatial, bandwidth, kernel, path=0.0, basin=0.0):
    """Climb over all points, first from those of a lattice; a claim goes to the nearest path."""
    points = np.hstack([image[valid] / bandwidth, np.argwhere(valid) / spatial])
    modes, gaps = np.zeros_like(points), np.full(len(points), np.inf)
    pitch = int(1.3 * max(path, basin) * spatial) if path or basin else 1
    for start in np.argsort((np.argwhere(valid) % pitch).any(axis=1), kind="stable"):
        point = points[start]
        if gaps[start] < np.inf:
            continue
        owned = np.arange(len(points)) == start
        for _ in range(100):
            offsets = points - point
            shift = np.average(offsets, axis=0, weights=WEIGHTS[kernel](offsets))
            point, arrived = (
                point + shift,
                np.linalg.norm(shift) < (0.07 if path or basin else 0.01),
            )
            distances = np.linalg.norm(offsets, axis=1)
            near = distances < np.minimum(gaps, max(path, basin * arrived))
            gaps[near], owned[near] = distances[near], True
            if arrived:
                break
        modes[owned], gaps[start] = point, 0
    return modes[:, : image.shape[2]] * bandwidth


def grain(channels):
    random = np.random.default_rng(channels)
    image = clouds((13, 27), channels) / 255 + random.normal(0, 0.02, (13, 27, channels))
    return image, random.random((13, 27)) > 0.1


@pytest.mark.parametrize("kernel", WEIGHTS)
@pytest.mark.parametrize(("channels", "spatial"), [(1, 3.3), (2, 9.7), (5, 4.1), (2, np.inf)])
def test_without_shortcuts_it_is_the_textbook_procedure(kernel, channels, spatial):
    image, valid = grain(channels)
    where = {"space": "range"} if spatial == np.inf else {"spatial_bandwidth": spatial}
    options = {"range_bandwidth": 0.12, "kernel": kernel, "shortcuts": "none", **where}
    filtered = core.meanshift(image, mask=valid, **options).filtered
    errors = abs(filtered[:, valid].T - slow_modes(image, valid, spatial, 0.12, kernel)).max(1)
    # Rounding can put a sample on the other side of a window's rim.
    assert np.mean(errors < 1e-5) > 0.98
    assert np.isnan(filtered[:, ~valid]).all()


@pytest.mark.parametrize(
    ("shortcuts", "path", "basin"), [("path", 1 / 1.7, 0), ("basin", 0, 1), ("both", 1 / 1.7, 1)]
)
def test_shortcuts_claim_the_points_near_a_path(shortcuts, path, basin):
    image, valid = grain(2)
    options = {"spatial_bandwidth": 4.3, "range_bandwidth": 0.12, "path_divisor": 1.7}
    filtered = core.meanshift(image, mask=valid, shortcuts=shortcuts, **options).filtered
    expected = slow_modes(image, valid, 4.3, 0.12, "epanechnikov", path, basin)
    assert np.mean(abs(filtered[:, valid].T - expected).max(1) < 1e-5) > 0.98
    assert len(np.unique(expected[:, 0])) < valid.sum() / 2


def test_colour_alone_gives_the_classes_of_scikit_learn():
    image = blocks(3, 2, noise=0.04, side=8)[0]
    image = np.hstack([image, image[:, :8]])
    result = core.meanshift(image, space="range", range_bandwidth=0.2, min_size=0)
    theirs = MeanShift(bandwidth=0.2, bin_seeding=True).fit_predict(image.reshape(-1, 2))
    assert adjusted_rand_score(theirs, result.labels.ravel()) == 1
    assert result.labels[0, ::8].tolist() == [1, 2, 3, 1]
    assert result.mode_count == 3


@pytest.mark.parametrize("kernel", WEIGHTS)
@pytest.mark.parametrize("channels", [1, 3, 7])
def test_noisy_blocks_are_found_with_no_parameters(channels, kernel):
    image, truth = blocks(4, channels, noise=0.03, side=40)
    labels = core.meanshift(image, kernel=kernel).labels
    assert labels.max() == 4
    assert np.mean(labels == truth) > 0.995


def test_the_bandwidth_decides_whether_a_faint_step_is_a_border():
    image = np.zeros((60, 60))
    image[20:32, 20:32] = 0.1
    assert core.meanshift(image, range_bandwidth=0.08).region_count == 2
    assert core.meanshift(image, range_bandwidth=0.3).region_count == 1


@pytest.mark.parametrize("options", [{}, {"spatial_bandwidth": 8, "range_bandwidth": 0.12}])
def test_specks_of_noise_do_not_bridge_an_edge(options):
    image, truth = blocks(4, 1, noise=0.1, side=100)
    assert np.mean(core.meanshift(image.clip(0, 1), **options).labels == truth) > 0.99


@pytest.mark.parametrize(("graded", "variance"), [(False, 0.1), (True, 0.01)])
def test_no_shape_of_a_tiny_noisy_image_is_lost(graded, variance):
    image, truth = three_shapes()
    for seed in range(20):
        labels = core.meanshift(noisy(truth / 3 if graded else image, variance, seed)).labels
        assert len({np.bincount(labels[truth == shape]).argmax() for shape in range(4)}) == 4


@pytest.mark.parametrize("side", [60, 200])
def test_shading_is_not_cut_into_bands(side):
    ramp = np.tile(np.linspace(0, 1, side), (side, 1))
    assert core.meanshift(ramp).region_count == 1
    ramp[side // 2 :] += 0.3
    assert core.meanshift(ramp).region_count == 2


@pytest.mark.parametrize("max_nodes", [250_000, 2000])
def test_regions_are_connected_large_enough_and_in_reading_order(max_nodes):
    result = core.meanshift(clouds((90, 120), 3), min_size=40, max_nodes=max_nodes)
    assert result.mode_count >= result.region_count > 3
    assert np.array_equal(label_parts(result.labels, connectivity=1), result.labels)
    assert np.bincount(result.labels.ravel())[1:].min() >= 40


def test_filtered_is_in_the_units_of_the_image():
    image = np.full((20, 20, 3), (250, 3, 90), np.uint8)
    image[10:] = (0, 128, 255)
    assert abs(core.meanshift(image).filtered.transpose(1, 2, 0) - image).max() < 0.1


@pytest.mark.parametrize("space", ["joint", "range"])
@pytest.mark.parametrize(("square", "regions"), [(200, 1), (90, 2)])
def test_the_estimated_bandwidth_is_positive_on_flat_ground(square, regions, space):
    image = np.full((100, 100), 200, np.uint8)
    image[30:52, 30:52] = square
    result = core.meanshift(image, space=space)
    assert result.parameters.range_bandwidth > 0
    assert result.region_count == result.mode_count == regions


def test_photographs_are_segmented_as_people_do(data_folder):
    photos = samples("val", 25)
    total = sum((one.score_labels(core.meanshift(one.image).labels) for one in photos), Score())
    assert total.f > 0.62
    assert total.covering > 0.54
