"""Where a mixture's fit begins, which decides the optimum that it reaches."""

import math
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Mask2
from core.clustering.classes import estimate_k
from core.clustering.clipping import unclipped
from core.clustering.em import Mixture, fit
from core.clustering.lloyd import cluster
from core.clustering.meanfield import Field, field_of, sweep
from core.clustering.sampled import SAMPLE, cluster_pixels
from core.clustering.space import Space, cells_as_image
from core.cues.denoise import denoise
from core.cues.noise import noise_level, noise_level_of, spread_over
from core.image import Image
from core.progress import portion
from core.scale import Grid

ROUNDING = 1e-5  # of the features' size: a smaller spread may be rounding alone
NOTICEABLE_NOISE = 0.1  # of the standard deviation
HEAVY_NOISE = 0.3
DENOISING = 1.5  # times the noise
CONFUSING_NOISE = 0.25  # of the gap between the two nearest classes
TRIAL_STARTS = 6
TRIAL_TOLERANCE = 3e-4


@dataclass(frozen=True)
class Start:
    k: int  # as given or estimated; the mixture has fewer classes if the image has fewer colours
    mixture: Mixture
    field: Field  # with first posteriors
    emphasis: float  # the power of the classes' weights
    clipped: bool  # whether the field holds some values moved beyond the ends of the range


def standardise(grid: Grid) -> tuple[Floats1, Floats1]:
    """Give each channel a mean of 0 and a variance of 1, in place; return what they were."""
    planes = grid.features.reshape(len(grid.features), -1)
    known = planes if grid.valid.all() else planes[:, grid.valid.ravel()]
    middle = known.mean(axis=1)
    planes -= middle[:, None]
    known = planes if known is planes else known - middle[:, None]
    variances = np.einsum("ij,ij->i", known, known) / known.shape[1]
    size = float(np.abs(middle).max() + np.sqrt(variances.max())) or 1.0
    scales = np.maximum(np.sqrt(variances), np.float32(ROUNDING * size))
    planes /= scales[:, None]
    return middle, scales


def start_of(
    image: Image,
    grid: Grid,
    middle: Floats1,
    scales: Floats1,
    k: int | None,
    beta: float,
    seed: int,
) -> Start:
    """Begin from k-means, for a grid that has been standardised."""
    noise = noise_level_of(grid.features, grid.valid) if beta else 0.0
    features, missing = grid.features, 0.0
    if noise > NOTICEABLE_NOISE:
        features, missing = unclipped(features, grid.valid)
        noise = noise_level_of(features, grid.valid)
    guide = features
    if noise > HEAVY_NOISE:
        # k-means would divide the noise, and the prior would then let one class swallow another.
        guide = denoise(guide, grid.valid, DENOISING * noise * math.sqrt(len(guide)))
        # What was removed tells the noise better where it differs between classes.
        noise = max(noise, float(_sample(features - guide, grid.valid).std()))
        k, mixture = _from_cells(_sample(guide, grid.valid), k, seed, noise)
    elif grid.scale > 1 and noise_level(image):
        # Averaging has removed grain that would mislead. A drawing has none, and would only blur.
        cells = cells_as_image(image, grid.features * scales[:, None, None], grid.valid)
        k, mixture = _from_pixels(cells, np.zeros_like(middle), scales, k, seed)
    else:
        k, mixture = _from_pixels(image, middle, scales, k, seed)
    if not beta:
        mixture = _best_without_prior(_sample(guide, grid.valid), mixture, seed)

    field = field_of(features, grid.valid, len(mixture.weights))
    first = field if guide is features else field_of(guide, grid.valid, len(mixture.weights))
    sweep(first._replace(posteriors=field.posteriors), mixture.gaussians(), 0.0)

    # Where noise confuses two classes the neighbours decide, and they already favour a common
    # class: its weight would count that twice. Nor may a class shrink onto a pile of values.
    noise /= math.sqrt(1 - missing)
    gaps = np.linalg.norm(mixture.means[:, None] - mixture.means, axis=2)
    confusion = noise / float(gaps.min(where=gaps > 0, initial=np.inf)) / CONFUSING_NOISE
    mixture = replace(mixture, least_variance=(noise * min(2 * confusion, 1)) ** 2)
    return Start(k, mixture, field, 1 / (1 + beta * confusion**4), clipped=missing > 0)


def _sample(features: Floats3, valid: Mask2) -> Floats2:
    return features.reshape(len(features), -1).take(spread_over(valid, SAMPLE), axis=1)


def _from_cells(points: Floats2, k: int | None, seed: int, noise: float) -> tuple[int, Mixture]:
    k = k or estimate_k(points, np.ones(points.shape[1], np.float32), noise)
    clusters = cluster(points.T, k, seed=seed)
    return k, Mixture.around(clusters.centres, clusters.error / points.size + noise**2)


def _from_pixels(
    image: Image, middle: Floats1, scales: Floats1, k: int | None, seed: int
) -> tuple[int, Mixture]:
    space = Space(image)
    k, clusters, survey = cluster_pixels(space, k, seed)
    variance = survey.error / survey.sums[:, -1].sum() / image.channels * space.unit**2
    centres = (clusters.centres * space.unit - middle) / scales
    return k, Mixture.around(centres, variance / scales.astype(np.float64) ** 2)


def _best_without_prior(points: Floats2, first: Mixture, seed: int) -> Mixture:
    """Fit `first` and other starts to a sample, which is enough to compare them."""
    k, starts = len(first.weights), [first]
    for trial in range(TRIAL_STARTS):
        clusters = cluster(points.T, k, seed=seed + trial, restarts=1)
        if len(clusters.centres) == k:
            starts.append(Mixture.around(clusters.centres, clusters.error / points.size))
    field = field_of(points[:, None], np.ones((1, points.shape[1]), np.bool_), k)
    with portion(0.1, 0.1):
        fits = [fit(field, one, 0.0, TRIAL_TOLERANCE) for one in starts]
    return max(fits, key=lambda one: one.energy).mixture
