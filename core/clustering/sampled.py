"""k-means of all the pixels of an image, at the cost of a sample and one pass."""

import math
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Doubles2, Floats2, Labels1, Longs1
from core.clustering.classes import estimate_k
from core.clustering.lloyd import SAME, Clusters, Start, cluster
from core.clustering.nearest import assign
from core.clustering.space import Space
from core.threads import in_parallel

SAMPLE = 16_384
STRIP = 40_000  # pixels whose features exist at one time, in each thread
TOLERATED_MISS = 0.02  # of the error, from pixels unlike any in the sample
MOST_ROUNDS = 4


@dataclass(frozen=True)
class Survey:
    """How centres serve every pixel."""

    labels: Labels1
    sums: Doubles2  # by centre: the total offset of its pixels, then their count
    error: float
    strays: Longs1  # pixels farther from their centre than any of the sample was
    stray_error: float


def cluster_pixels(
    space: Space, k: int | None, seed: int, init: Start = "kmeans++", restarts: int = 8
) -> tuple[int, Clusters, Survey]:
    """Cluster a sample and label every pixel; return k too, which is estimated if None.

    A rare colour that the sample missed shows in the survey, and joins the sample.
    """
    planes, weight = space.sample(SAMPLE, seed)
    weights = np.full(planes.shape[1], weight, np.float32)
    for rounds in range(1, MOST_ROUNDS + 1):
        count = k or estimate_k(planes, weights)
        fit = cluster(planes.T, count, weights, seed=seed, init=init, restarts=restarts)
        # In order already, so that the labels seldom need another pass.
        order = np.argsort(space.brightness(fit.centres.T), kind="stable")
        fit = replace(fit, centres=fit.centres[order])
        survey = _survey(space, fit.centres, max(1.001 * fit.reach, SAME))
        if survey.stray_error <= TOLERATED_MISS * survey.error or rounds == MOST_ROUNDS:
            break
        stride = math.ceil(len(survey.strays) / SAMPLE)
        strays = space.points(survey.strays[::stride])
        planes = np.hstack([planes, strays])
        weights = np.append(weights, np.full(strays.shape[1], stride, np.float32))
    if k is None and rounds > 1:
        # The estimate, sent back, must give the same result, and it would take other rounds.
        return cluster_pixels(space, count, seed, init, restarts)
    return count, fit, survey


def _survey(space: Space, centres: Floats2, reach: float) -> Survey:
    labels = np.empty(math.prod(space.image.shape), np.uint32)
    valid = None if space.image.valid is None else space.image.valid.ravel()
    ones = np.ones(STRIP, np.float32)

    def label_strip(start: int) -> tuple[Doubles2, float, Longs1, float]:
        strip = slice(start, start + STRIP)
        own, sums = labels[strip], np.zeros((len(centres), centres.shape[1] + 1))
        weights = ones[: len(own)] if valid is None else valid[strip].astype(np.float32)
        distances = np.empty(len(own), np.float32)
        error = assign(space.points(strip), weights, centres, own, distances, sums)
        if valid is not None:
            own *= valid[strip]
            distances *= weights
        strays = (distances > reach).nonzero()[0]
        return sums, error, strays + start, float(distances[strays].sum())

    strips = in_parallel(label_strip, range(0, len(labels), STRIP))
    sums, errors, strays, stray_errors = zip(*strips, strict=True)
    return Survey(labels, np.sum(sums, 0), sum(errors), np.concatenate(strays), sum(stray_errors))
