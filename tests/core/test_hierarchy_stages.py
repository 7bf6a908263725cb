"""Each stage of the hierarchy, against a slow and obvious version."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, sparse
from skimage.transform import downscale_local_mean

from benchmarks import classic, scenes
from core.clustering.lloyd import cluster
from core.cues.contour import contour_strength
from core.cues.palette import association, memberships
from core.cues.pyramid import enlarged, halved, pooled, structure_tensor
from core.cues.texture import oriented_energy, texture_features
from core.regions.cracks import cracks_of
from core.regions.linkage import weakest_first
from core.regions.patchwork import Patchwork
from core.regions.tree import Tree, regions_after
from core.regions.watershed import STEP_COST, basins

seeds = st.integers(0, 1000)
shapes = st.tuples(st.integers(1, 3), st.integers(1, 20), st.integers(1, 20))


def noise(shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


def everywhere(planes):
    return np.ones(planes.shape[-2:], bool)


def random_borders(seed, regions=12):
    random = np.random.default_rng(seed)
    pairs = random.permutation([*combinations(range(1, regions + 1), 2)])[: random.integers(1, 40)]
    return pairs.astype(np.uint32), random.integers(1, 9, len(pairs)), random.random(len(pairs))


@given(shapes)
def test_halving_averages_blocks(shape):
    planes = noise(shape)
    even = np.pad(planes, ((0, 0), (0, shape[1] % 2), (0, shape[2] % 2)), "edge")
    np.testing.assert_allclose(halved(planes), downscale_local_mean(even, (1, 2, 2)), atol=1e-6)


@given(shapes)
def test_enlarging_interpolates_linearly(shape):
    planes = noise(shape)
    expected = ndimage.zoom(planes, (1, 4, 4), order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(enlarged(planes, 2, expected.shape[1:]), expected, atol=1e-6)


@given(shapes)
def test_the_structure_tensor_sums_products_of_gradients(shape):
    planes = noise(shape)
    gy, gx = (ndimage.correlate1d(planes, [-0.5, 0, 0.5], axis) for axis in (1, 2))
    expected = np.sum([gx * gx, gx * gy, gy * gy], axis=1)
    np.testing.assert_allclose(structure_tensor(planes), expected, atol=1e-6)


def test_pooling_ignores_hidden_pixels():
    valid = noise((40, 50)) > 0.5
    for means in pooled(np.where(valid, 3, 100).astype(np.float32)[None], valid, 3):
        np.testing.assert_allclose(means, 3, rtol=1e-5)


@pytest.mark.parametrize("direction", range(4))
def test_a_grating_excites_the_filter_across_it(direction):
    y, x = np.indices((40, 40))
    angle = direction * np.pi / 4
    grating = np.sin(x * np.cos(angle) + y * np.sin(angle), dtype=np.float32)
    energies = oriented_energy(grating[None])[:, 5:-5, 5:-5]
    assert (energies.argmax(axis=0) == direction).mean() > 0.7
    assert energies[(direction + 2) % 4].max() < 1e-4
    assert energies[direction].std() < 0.2 * energies[direction].mean()


def test_texture_features_separate_mosaics():
    scores = []
    for seed in range(1000, 1008):
        image, truth = scenes.mosaic(seed)
        features = texture_features(image[None].astype(np.float32), everywhere(image), False)
        labels = cluster(features.reshape(len(features), -1).T, int(truth.max())).labels
        scores.append(scenes.accuracy(labels.reshape(truth.shape), truth))
    assert np.mean(scores) > 0.95


@pytest.mark.parametrize("zoom", [1, 2, 4])
def test_contours_lie_on_shapes_and_not_on_flat_ground(zoom):
    image = np.kron(classic.three_shapes()[0], np.ones((zoom, zoom))).astype(np.float32)
    below, right = contour_strength(image[None], everywhere(image), False)
    for cracks, steps in ((below[:-1], np.diff(image, axis=0)), (right[:, :-1], np.diff(image))):
        assert np.quantile(cracks[steps != 0], 0.05) > 0.5
        assert cracks[steps == 0].max() < 0.2


def test_distinct_colours_get_palette_entries_of_their_own():
    planes = np.repeat(np.float32([0, 0.5, 1]), 20).reshape(1, 6, 10)
    shares = memberships(planes, everywhere(planes), 0).reshape(-1, 60)
    np.testing.assert_allclose(shares.T @ shares, planes.reshape(-1, 1) == planes.ravel())


def test_a_shade_changes_its_memberships_smoothly():
    shade = np.linspace(0, 1, 500, dtype=np.float32)[None, None]
    shares = memberships(shade, everywhere(shade), 0)
    np.testing.assert_allclose(shares.sum(axis=0), 1, rtol=1e-5)
    assert np.abs(np.diff(shares)).max() < 0.05


def test_association_is_the_ratio_to_chance():
    places = np.repeat(np.float32([[0.5, 0], [0.5, 0], [0, 1]]), 1000, axis=1)
    ratios = association(np.eye(3, dtype=np.float32), places[:, None])
    np.testing.assert_allclose(ratios, [[2, 2, 0], [2, 2, 0], [0, 0, 2]], atol=1e-3)


@given(shapes, seeds)
def test_basins_join_each_pixel_to_its_cheapest_neighbour(shape, seed):
    planes, relief = noise(shape, seed), noise(shape[1:], seed + 1)
    valid = noise(shape[1:], seed + 2) > 0.2
    places = [tuple(place) for place in np.argwhere(valid)]
    links = np.zeros((len(places), len(places)))
    for index, (y, x) in enumerate(places):
        costs = {
            other: relief[other] + STEP_COST * np.linalg.norm(planes[:, *other] - planes[:, y, x])
            for other in ((y - 1, x), (y, x - 1), (y, x + 1), (y + 1, x))
            if other in places
        }
        links[index, places.index(min(costs, key=costs.get, default=(y, x)))] = 1
    expected = np.zeros(valid.shape, int)
    expected[valid] = sparse.csgraph.connected_components(links, directed=False)[1] + 1
    np.testing.assert_array_equal(basins(relief, planes, valid), expected)


def test_cracks_measure_the_slope_across_them_and_not_along():
    y, x = np.indices((30, 30), np.float32)
    cracks = cracks_of((1 + (x + y > 29)).astype(np.uint32))
    assert len(cracks.pairs) == 58
    inner = (np.abs(cracks.places - 15) < 9).all(axis=1)
    for ramp, slope in ((x + y, 2**0.5), (x - y, 0)):
        for octave, planes in enumerate((ramp[None], halved(ramp[None]) / 2)):
            slopes = cracks.across(structure_tensor(planes), octave)
            np.testing.assert_allclose(slopes[inner], slope, atol=0.2)
    np.testing.assert_array_equal(cracks.jumps(np.stack([3 * (x + y), 4 * (x - y)])), 5)


@given(seeds)
def test_linkage_always_removes_the_weakest_mean_border(seed):
    pairs, lengths, strengths = random_borders(seed)
    merges, heights = weakest_first(pairs, lengths, strengths, 13, 12)
    owners = np.arange(13)
    for merge, height in zip(merges, heights, strict=True):
        sides = np.sort(owners[pairs], axis=1)
        means = {
            (one, other): np.average(strengths, weights=lengths * (sides == (one, other)).all(1))
            for one, other in sides
            if one != other
        }
        weakest = min(means, key=means.get)
        assert weakest == tuple(sorted(owners[merge]))
        assert height == pytest.approx(means[weakest])
        owners[owners == weakest[1]] = weakest[0]
    assert np.equal(*owners[pairs.T]).all()


@given(seeds)
def test_a_tree_knows_the_height_at_which_any_two_leaves_meet(seed):
    merges, _ = weakest_first(*random_borders(seed), 13, 12)
    tree = Tree.of(merges, noise(len(merges), seed), 12)
    pairs = np.uint32([*combinations(range(1, 13), 2)])
    expected = np.ones(len(pairs), np.float32)
    for count in range(len(merges), 0, -1):
        table = regions_after(tree.merges[:count], 12)
        expected[np.equal(*table[pairs.T])] = tree.heights[count - 1]
    np.testing.assert_array_equal(tree.heights_between(pairs), expected)

    def regions(order):
        tables = (regions_after(order[:count], 12) for count in range(len(order) + 1))
        return {tuple(table == region) for table in tables for region in table}

    assert regions(tree.merges) == regions(merges)


def test_a_merged_patchwork_keeps_true_means():
    cracks = np.uint32([[1, 2], [3, 1], [2, 3], [3, 2]])
    values, along = np.float32([[0], [1], [5], [9]]), np.float32([0, 3, 5, 7])
    patchwork = Patchwork.of_cracks(np.array([0, 3, 1, 2]), {"v": values}, cracks, {"s": along})
    merged = patchwork.merged(patchwork.along["s"], 2)
    assert (merged.pairs.tolist(), merged.lengths.tolist()) == ([[1, 2]], [3])
    means = merged.within["v"]
    assert (merged.areas.tolist(), means.ravel().tolist()) == ([0, 4, 2], [0, 2, 9])
    np.testing.assert_allclose(merged.along["s"], [5], rtol=1e-6)
    assert (merged.distances(means).item(), merged.products(means, means).item()) == (7, 18)
