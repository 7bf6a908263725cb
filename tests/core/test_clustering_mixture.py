import numpy as np
import pytest
import tifffile
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

import core
from benchmarks.classic import noisy, three_gray_layouts
from benchmarks.sweep.images import picture
from core.clustering.em import Mixture
from core.clustering.meanfield import field_of, read_out, sweep
from core.samples import shapes
from tests.core.clustering_scenes import blocks, clouds, three_shapes


def log_densities(points, weights, means, covariances):
    classes = zip(weights, means, covariances, strict=True)
    return np.stack([np.log(w) + multivariate_normal(m, c).logpdf(points) for w, m, c in classes])


@pytest.mark.parametrize(("channels", "width"), [(1, 2), (3, 67), (5, 64)])
def test_a_sweep_is_mean_field_cell_by_cell(channels, width):
    random = np.random.default_rng(0)
    features = random.normal(size=(channels, 6, width)).astype(np.float32)
    valid, roots = random.random((6, width)) > 0.2, random.normal(size=(3, channels, channels))
    covariances = roots @ roots.mT + np.eye(channels)
    mixture = Mixture(np.array([0.2, 0.3, 0.5]), random.normal(size=(3, channels)), covariances)
    points = features.reshape(channels, -1).T
    unary = log_densities(points, mixture.weights, mixture.means, covariances).reshape(3, 6, width)

    field, slow = field_of(features, valid, 3), np.zeros((3, 8, width + 2))
    for _ in range(2):
        moments, _ = sweep(field, mixture.gaussians(), 0.8)
        for y, x in sorted(np.argwhere(valid) + 1, key=lambda at: (at[0], (at[1] - 1) % 2)):
            near = slow[:, y - 1, x] + slow[:, y + 1, x] + slow[:, y, x - 1] + slow[:, y, x + 1]
            slow[:, y, x] = softmax(unary[:, y - 1, x - 1] + 0.8 * near)
    slow = slow[:, 1:-1, 1:-1]
    posteriors, labels = read_out(field, valid.shape)
    assert posteriors == pytest.approx(slow, abs=2e-5)
    assert np.array_equal(labels, (slow.argmax(axis=0) + 1) * valid)

    refitted, share = mixture.refitted(moments), slow[1].ravel()
    assert refitted.means[1] == pytest.approx(np.average(points, 0, share), abs=1e-4)
    expected = np.atleast_2d(np.cov(points.T, aweights=share, bias=True))
    assert refitted.covariances[1] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("channels", [1, 2, 5])
def test_without_the_prior_the_likelihood_matches_scikit_learn(channels):
    image = (clouds((60, 70), channels) / 255) ** 3
    image = (image - image.mean(axis=(0, 1))) / image.std(axis=(0, 1))
    result, points = core.mixture(image, k=4, beta=0), image.reshape(-1, channels)
    densities = log_densities(points, result.weights, result.means, result.covariances)
    assert result.log_likelihood == pytest.approx(logsumexp(densities, axis=0).mean(), abs=1e-4)
    assert result.posteriors.reshape(4, -1) == pytest.approx(softmax(densities, axis=0), abs=1e-3)
    theirs = GaussianMixture(4, random_state=0).fit(points).score(points)
    assert result.log_likelihood > theirs - 0.005 * abs(theirs)


def test_the_prior_recovers_three_gray_levels_from_heavy_noise():
    truth = three_shapes()
    images = (truth - 1) / 2 + np.random.default_rng(0).normal(0, 0.05**0.5, (10, 25, 25))

    def accuracy(images, **options):
        return np.mean([core.mixture(one, **options).labels == truth for one in images])

    assert accuracy(images, k=3) > 0.97
    assert accuracy(images) > 0.97
    assert accuracy(images[:3], k=3, beta=0) < 0.85


@pytest.mark.parametrize("as_bytes", [False, True])
@pytest.mark.parametrize("layout", three_gray_layouts())
def test_noise_that_was_clipped_is_no_harder(layout, as_bytes):
    truth = three_gray_layouts()[layout]
    images = [noisy(truth / 2, 0.05, seed) for seed in range(101)]
    results = [core.mixture(np.uint8(one * 255 + 0.5) if as_bytes else one, k=3) for one in images]
    assert np.median([np.mean(one.labels == truth + 1) for one in results]) >= 0.975


def test_clipped_classes_keep_their_true_means_and_a_likelihood_of_the_image():
    image = noisy(three_gray_layouts()["stripes"].repeat(4, 0).repeat(4, 1) / 2, 0.05, 0)
    result = core.mixture(image, k=3)
    assert np.ravel(result.means) == pytest.approx([0, 0.5, 1], abs=0.03)
    assert -1e-6 < np.min(result.centres) < np.max(result.centres) < 1 + 1e-6
    densities = log_densities(image.ravel(), result.weights, result.means, result.covariances)
    assert result.log_likelihood == pytest.approx(logsumexp(densities, axis=0).mean(), abs=1e-4)


def test_a_thin_ring_keeps_a_class_when_solved_very_small():
    labels = core.mixture(shapes(), k=4, max_nodes=1200).labels
    ground, hole, ring = labels[5, 5], labels[350, 335], labels[350, 397]
    assert ground == hole != ring


def test_classes_can_differ_in_their_covariances_alone():
    random = np.random.default_rng(0)
    along = random.normal(0, 1, (40, 80, 1)) * np.where(np.arange(80)[:, None] < 40, 1, [1, -1])
    labels = core.mixture(along + random.normal(0, 0.1, along.shape), k=2).labels
    assert np.mean(labels[:, :40] == labels[0, 0]) > 0.97
    assert np.mean(labels[:, 40:] != labels[0, 0]) > 0.97


@pytest.mark.parametrize("max_nodes", [10_000, 500])
@pytest.mark.parametrize("beta", [0, 1, 100])
def test_noise_free_halves_have_positive_variances_and_exact_labels(beta, max_nodes):
    image = np.zeros((53, 71), np.uint16)
    image[:, 35:] = 60_001
    result = core.mixture(image, beta=beta, max_nodes=max_nodes)
    assert np.isfinite(result.covariances).all()
    assert np.min(result.covariances) > 0
    assert np.array_equal(result.labels, 1 + (image > 0))


def test_layers_agree_with_the_labels():
    image = blocks(3, 3, noise=0.1)[0]
    image[:3, :5] = np.nan
    result, valid = core.mixture(image, k=3), np.isfinite(image[..., 0])
    posteriors = result.posteriors[:, valid]
    assert posteriors.sum(axis=0) == pytest.approx(1, abs=1e-5)
    assert np.array_equal(posteriors.argmax(axis=0) + 1, result.labels[valid])
    assert np.array_equal(result.confidence, result.posteriors.max(axis=0), equal_nan=True)
    assert np.array_equal(np.isnan(result.confidence), ~valid)


def test_nuclei_are_found(data_folder):
    image, truth = (tifffile.imread(data_folder / f"microscopy/{n}2d.tif") for n in ("img", "mask"))
    found = core.mixture(image, k=2).labels == 2
    assert 2 * np.count_nonzero(truth[found]) / (found.sum() + np.count_nonzero(truth)) > 0.86


def test_rounding_in_a_class_of_blended_colours_does_not_prolong_the_fit():
    result = core.mixture(picture("drawing", "1.5 MP").pixels)
    assert result.converged
    assert result.iterations < 12
