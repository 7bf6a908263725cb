import numpy as np
import pytest

import core
from benchmarks.data import read
from benchmarks.suites.spectral import shift_invert, sparse_weights
from core.spectral import eigensolver
from core.threads import available_cpus, one_blas_thread, use_threads
from tests.core.spectral_oracle import PLAIN, affinity_values, blotches, ncut_values, weights_of

SMALL, MULTILEVEL = (12, 16), (24, 30)
SIGMAS = {"sigma_distance": 4, "sigma_intensity": 0.08}


@pytest.fixture(autouse=True)
def _multilevel_on_small_graphs(monkeypatch):
    monkeypatch.setattr(eigensolver, "MOST_DENSE_NODES", 200)
    with one_blas_thread():
        yield


def solve(image, count=9, **parameters):
    result = core.spectrum(image, count=count, **{**PLAIN, **SIGMAS, **parameters})
    assert result.converged
    return result


def assert_close(result, expected):
    np.testing.assert_allclose(result.spectra[0].eigenvalues, expected, rtol=2e-3, atol=1e-8)


@pytest.mark.parametrize("shape", [SMALL, MULTILEVEL, (1, 700)])
@pytest.mark.parametrize("radius", [1, 3, 5, 0])
@pytest.mark.parametrize(
    ("matrix", "oracle"), [("ncut", ncut_values), ("affinity", affinity_values)]
)
def test_eigenvalues_match_a_dense_solver(shape, radius, matrix, oracle):
    image = blotches(shape)
    expected = oracle(weights_of(image, radius=radius, **SIGMAS), 9)
    assert_close(solve(image, radius=radius, matrix=matrix), expected)


@pytest.mark.parametrize("count", [1, 12, 13, 40])
def test_any_count_of_eigenvalues(count):
    image = blotches(MULTILEVEL, seed=1)
    expected = ncut_values(weights_of(image, radius=2, **SIGMAS), count)
    assert_close(solve(image, count, radius=2), expected)


@pytest.mark.parametrize("noise", [0, 0.1, 0.3])
@pytest.mark.parametrize("radius", [1, 3])
def test_a_graph_without_a_floor(noise, radius):
    image = blotches(MULTILEVEL, noise=noise).clip(0, 1)
    expected = ncut_values(weights_of(image, radius=radius, floor=0, **SIGMAS), 9)
    assert_close(solve(image, radius=radius, floor=0), expected)


@pytest.mark.parametrize("share", [0.3, 0.55, 0.7])
def test_a_mask_of_many_pieces(share):
    image = blotches((int(20 / share), 35))
    mask = np.random.default_rng(0).random(image.shape) < share
    expected = ncut_values(weights_of(image, radius=1, mask=mask, **SIGMAS), 9)
    assert_close(solve(image, radius=1, mask=mask), expected)


@pytest.mark.parametrize("radius", [5, 0])
def test_a_radius_far_beyond_sigma(radius):
    flat = np.zeros(MULTILEVEL)
    expected = ncut_values(weights_of(flat, 0.5, radius=radius), 9)
    assert_close(solve(flat, radius=radius, sigma_distance=0.5), expected)


def test_one_pixel_has_the_trivial_eigenvalue():
    assert core.spectrum([[0.5]]).spectra[0].eigenvalues == [0]


def test_a_square_has_its_repeated_eigenvalues():
    flat = np.zeros((26, 26))
    assert_close(solve(flat, radius=2), ncut_values(weights_of(flat, radius=2, **SIGMAS), 9))


def test_the_intensity_cue_alone_on_many_nodes():
    image = blotches(MULTILEVEL)
    result = core.spectrum(image, cues="intensity", sigma_intensity=0.1, denoise=0)
    assert result.converged
    assert_close(result, ncut_values(weights_of(image, sigma_intensity=0.1), 12))


@pytest.mark.parametrize("side", [6, 17, 60])
def test_four_separate_patches_have_four_zero_eigenvalues(side):
    line = np.abs(np.arange(2 * side + 4) - side - 1.5) > 2
    result = solve(np.ones((len(line),) * 2), mask=np.outer(line, line), radius=3, floor=0)
    (spectrum,) = result.spectra
    assert max(spectrum.eigenvalues[:4]) < 1e-10
    assert spectrum.eigenvalues[4] > 1e-3
    assert (spectrum.suggested_k, spectrum.gap_is_clear) == (4, True)
    assert np.nanmin(result.eigenvectors[0]) == 1


@pytest.mark.parametrize("shape", [SMALL, MULTILEVEL])
def test_reported_residuals_are_those_of_the_returned_vectors(shape):
    image = blotches(shape)
    result, weights = solve(image, radius=3), weights_of(image, radius=3, **SIGMAS)
    vectors, degrees = result.eigenvectors.reshape(9, -1).astype(float), weights.sum(axis=1)
    (spectrum,) = result.spectra
    left = (1 - np.array(spectrum.eigenvalues))[:, None] * vectors * degrees - vectors @ weights
    residuals = np.sqrt((left**2 / degrees).sum(axis=1) / (vectors**2 * degrees).sum(axis=1))
    np.testing.assert_allclose(spectrum.residuals, residuals, rtol=0.02, atol=1e-6)
    assert (vectors.max(axis=1) == 1).all()
    assert vectors.min() >= -1


def test_an_unfinished_solve_says_so(monkeypatch):
    monkeypatch.setattr(eigensolver, "MOST_ITERATIONS", 0)
    result = core.ncut(blotches((70, 70)), k=3, radius=1, **SIGMAS)
    assert not result.converged
    assert not result.spectrum_report()["spectra"][0]["converged"]
    assert [notice.code for notice in result.warnings] == ["not_converged"]


def test_results_do_not_depend_on_threads():
    image, results = blotches((150, 200)), []
    try:
        for threads in (1, 4):
            use_threads(threads)
            results.append(core.ncut(image, k=5))
    finally:
        use_threads(available_cpus())
    np.testing.assert_array_equal(results[0].eigenvectors, results[1].eigenvectors)
    np.testing.assert_array_equal(results[0].labels, results[1].labels)


@pytest.mark.parametrize("radius", [1, 3])
def test_a_photograph_matches_shift_invert(data_folder, radius):
    photo = read(data_folder / "bsds500/images/val/108082.jpg", "L")[::2, ::2]
    expected = shift_invert(sparse_weights(photo[None] / 255, radius), photo.shape, radius)
    assert_close(solve(photo, radius=radius), expected)
