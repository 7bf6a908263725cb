import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.restoration import denoise_tv_chambolle

import core
from core.cues.denoise import denoise
from core.spectral.coarsening import coarsen
from core.spectral.cuts import cheapest_split, cut_cost
from core.spectral.pencil import Pencil
from core.spectral.weights import Cues
from tests.core.spectral_oracle import PLAIN, blotches, cost_of, weights_of

NO_PLANES = np.empty((0, 1, 1), np.float32)


def graph_of(image, radius, mask=None):
    valid = np.ones(image.shape, bool) if mask is None else mask
    planes = np.float32(image[None] / (0.2 * 2**0.5))
    return Cues(planes, NO_PLANES, valid, 1e-4).graph(radius, 3.0)


@given(st.integers(1, 12), st.integers(1, 12), st.sampled_from([0, 1, 1.5, 3, 20]), st.booleans())
def test_weights_follow_the_formula(height, width, radius, masked):
    random = np.random.default_rng(height * width)
    image = random.random((height, width))
    mask = random.random(image.shape) < 0.7 if masked else None
    graph, expected = graph_of(image, radius, mask), weights_of(image, 3, 0.2, radius, mask=mask)
    np.testing.assert_allclose(graph.dense(), expected, rtol=1e-4, atol=1e-12)
    np.testing.assert_allclose(graph.degrees, expected.sum(axis=1), rtol=1e-4)


@pytest.mark.parametrize("radius", [0, 4])
def test_a_contour_weakens_exactly_the_pairs_that_it_parts(radius):
    inside = np.zeros((9, 11), bool)
    inside[2:6, 3:8] = True
    cracks = np.zeros((2, 9, 11), np.float32)
    cracks[0, :-1], cracks[1, :, :-1] = np.diff(inside, axis=0), np.diff(inside, axis=1)
    cues = Cues(np.empty((0, 9, 11), np.float32), 2 * cracks, np.ones((9, 11), bool), 0)
    weights = cues.graph(radius, np.inf).dense()
    joined, flat = weights_of(inside, radius=radius) > 0, inside.ravel()
    np.testing.assert_allclose(weights[joined & (flat[:, None] != flat)], np.exp(-4), rtol=1e-5)
    assert (weights[joined & flat[:, None] & flat] == 1).all()
    np.testing.assert_array_equal(weights, cues.graph(0, np.inf).dense().T * joined)


def test_a_subgraph_keeps_the_edges_between_its_nodes():
    graph, kept = graph_of(blotches((12, 9)), 2), np.arange(108) % 3 > 0
    expected = graph.dense()[kept][:, kept]
    np.testing.assert_array_equal(graph.among(kept).dense(), expected)
    np.testing.assert_allclose(graph.among(kept).degrees, expected.sum(axis=1), rtol=1e-5)


@pytest.mark.parametrize("radius", [1, 3, 0])
def test_a_coarse_graph_sums_the_edges_between_groups(radius):
    fine = Pencil.of_ncut(graph_of(blotches((20, 24)), radius))
    coarse, parents = coarsen(fine, 10)
    members = np.eye(coarse.graph.size)[parents]
    expected = members.T @ fine.graph.dense() @ members
    np.fill_diagonal(expected, 0)
    assert coarse.graph.size < fine.graph.size / 3
    np.testing.assert_allclose(coarse.graph.dense(), expected, rtol=1e-4)
    np.testing.assert_allclose(coarse.mass, fine.mass @ members, rtol=1e-4)


@given(st.integers(0, 1000))
def test_the_cheapest_split_is_the_best_of_all_thresholds(seed):
    random = np.random.default_rng(seed)
    graph, vector = graph_of(random.random((5, 6)), 2), random.integers(0, 12, 30).astype("f4")
    weights, split = graph.dense().astype(float), cheapest_split(graph, vector)
    least = min(cost_of(weights, vector > level) for level in np.unique(vector)[:-1])
    assert split.cost == pytest.approx(least, rel=1e-4)
    assert cut_cost(graph, split.above.astype(np.uint32) + 1) == pytest.approx(least, rel=1e-4)


def test_the_matrix_layer_is_the_graph_in_row_major_order():
    image = np.dstack([blotches((14, 17)), blotches((14, 17), seed=1)])
    result = core.spectrum(image, sigma_distance=2, sigma_intensity=0.3, radius=3, **PLAIN)
    np.testing.assert_allclose(result.matrix, weights_of(image, 2, 0.3, 3), rtol=1e-4)


def test_the_matrix_of_a_large_graph_is_a_window_of_it():
    image = blotches((64, 80))
    matrix = core.spectrum(image, sigma_distance=2, sigma_intensity=0.3, radius=3, **PLAIN).matrix
    np.testing.assert_allclose(matrix, weights_of(image[16:48, 24:56], 2, 0.3, 3), rtol=1e-4)


def test_denoising_matches_scikit_image():
    image = blotches((30, 40), noise=0.2)
    expected = denoise_tv_chambolle(image.astype(float), 0.3, eps=1e-10, max_num_iter=5000)
    smooth = denoise(image[None], np.ones(image.shape, bool), 0.3)[0]
    assert np.abs(smooth - expected).mean() < 2e-3


def test_denoising_stops_at_pixels_without_data():
    image, valid = blotches((20, 30), noise=0.2)[None], np.ones((20, 30), bool)
    valid[:, 18:] = False
    alone = denoise(image[..., :18].copy(), valid[:, :18], 0.3)
    np.testing.assert_allclose(denoise(image, valid, 0.3)[..., :18], alone, atol=1e-5)
