"""k-means of weighted points: k-means++ or random starts, then Lloyd's iteration."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.arrays import Array, Doubles2, Floats1, Floats2, Labels1
from core.clustering.nearest import assign_points, distances_to, first_above
from core.kernels import kernel, step
from core.threads import in_parallel

Start = Literal["kmeans++", "random"]

SAME = 2e-12  # points of size 1 within this squared distance differ by rounding alone
MOST_ITERATIONS = 300
SUMMARY_POINTS = 2048
SUMMARY_POINTS_PER_CENTRE = 64
GROWING_TRIALS = 12
GROWING_TOLERANCE = 2e-3


@dataclass(frozen=True)
class Clusters:
    """No cluster is empty, so there are fewer than k if there are fewer distinct points."""

    centres: Floats2  # (clusters, dimensions)
    labels: Labels1  # from 1: label j belongs to centres[j - 1]
    error: float  # the weighted sum of squared distances to the centres
    reach: float  # the largest squared distance of a point from its centre
    iterations: int
    converged: bool


def cluster(
    points: Array,
    k: int,
    weights: Array | None = None,
    *,
    seed: int = 0,
    init: Start = "kmeans++",
    restarts: int = 8,
    tolerance: float = 1e-4,
) -> Clusters:
    """Cluster at least one point, (count, dimensions), of size 1 to 10⁸ and positive weight.

    The restarts run on a weighted summary of the points; the best goes on with all of them, until
    an iteration lowers the error by less than `tolerance` of it. Passing the transpose of a
    contiguous float32 array saves a copy.
    """
    planes = np.require(points.T, np.float32, ["C", "W"])
    mass = np.require(np.ones(len(points)) if weights is None else weights, np.float32, ["C", "W"])
    random = np.random.default_rng(seed)
    few = summary(planes, mass, max(SUMMARY_POINTS, SUMMARY_POINTS_PER_CENTRE * k))
    trials = 1 if init == "random" else 2 + int(math.log(k))

    def attempt(draws: Doubles2) -> tuple[float, Floats2, Doubles2]:
        centres = np.empty((k, len(planes)), np.float32)
        found = centres[: _seed(*few, centres, 0, draws, init == "kmeans++")]
        _iterate(*few, found, 5 * tolerance, MOST_ITERATIONS)
        # Judged on all the points: the summary's own error is too noisy to rank close rivals.
        return _iterate(planes, mass, found, 0.0, 0)[2], found, draws

    attempts = in_parallel(attempt, random.random((restarts, k, trials)))
    _, centres, draws = min(attempts, key=lambda one: one[0])
    if (known := len(centres)) < k:
        centres = np.resize(centres, (k, len(planes)))
        centres = centres[: _seed(planes, mass, centres, known, draws, True)]

    labels, distances, error, iterations = _iterate(
        planes, mass, centres, tolerance, MOST_ITERATIONS
    )
    used = np.bincount(labels, minlength=len(centres) + 1) > 0
    if not used[1:].all():
        centres, labels = centres[used[1:]], np.cumsum(used, dtype=np.uint32)[labels]
    converged = iterations < MOST_ITERATIONS
    return Clusters(centres, labels, error, float(distances.max()), iterations, converged)


def falling_errors(planes: Floats2, weights: Floats1, most: int) -> list[float]:
    """Return a low error with 1 to `most` centres; it is 0 once all points are centres.

    Each fit begins from the one before and one more centre, so it needs few iterations.
    """
    few = summary(planes, weights, SUMMARY_POINTS)
    draws = np.random.default_rng(0).random((most, GROWING_TRIALS))
    centres, errors = np.empty((most, len(planes)), np.float32), [0.0] * most
    for known in range(most):
        grown = centres[: known + 1]
        if _seed(*few, grown, known, draws, True) > known:
            _iterate(*few, grown, GROWING_TOLERANCE, MOST_ITERATIONS)
        else:
            _seed(planes, weights, grown, known, draws, True)  # a point that the summary missed
        _, distances, error, _ = _iterate(planes, weights, grown, 0.0, 0)
        if distances.max() <= SAME:
            break
        errors[known] = error
    return errors


def summary(planes: Floats2, weights: Floats1, size: int) -> tuple[Floats2, Floats1]:
    """Return about `size` weighted points on which any centres have nearly the same error.

    Half are drawn by weight and half by squared distance from the mean, so that a small, far
    cluster is kept: the lightweight coreset of Bachem, Lucic and Krause (2018).
    """
    if len(weights) <= size:
        return planes, weights
    mean = np.einsum("ij,j->i", planes, weights) / weights.sum()
    chosen, mass = _draw_summary(planes, weights, mean[None], size)
    return planes.take(chosen, axis=1), mass


@kernel
def _draw_summary(
    planes: Floats2, weights: Floats1, mean: Floats2, size: int
) -> tuple[Labels1, Floats1]:
    distances = np.empty(len(weights), np.float32)
    distances_to(planes, mean, 0, distances)
    total, spread = 0.0, 1e-300
    for i in range(len(weights)):
        total += weights[i]
        spread += weights[i] * distances[i]
    chosen, mass = np.empty(size + 1, np.uint32), np.empty(size + 1, np.float32)
    count, due = 0, 0.5
    for i in range(len(weights)):
        chance = min(size / 2 * weights[i] * (1 / total + distances[i] / spread), 1.0)
        due += chance
        if due >= count + 1:
            chosen[count], mass[count] = i, weights[i] / chance
            count += 1
    return chosen[:count], mass[:count]


@kernel
def _seed(
    planes: Floats2, weights: Floats1, centres: Floats2, known: int, draws: Doubles2, spread: bool
) -> int:
    """Fill the centres after the first `known` with distinct points; return how many there are.

    Each is the best of one row of `draws`. With `spread`, odds grow with squared distance.
    """
    count = len(weights)
    nearest, candidate = np.empty(count, np.float32), np.empty(count, np.float32)
    odds = np.empty(count)
    for i in range(count):
        nearest[i] = 1e24
    for index in range(len(centres)):
        if index >= known:
            total = 0.0
            for i in range(count):
                if nearest[i] > SAME:
                    total += weights[i] * (nearest[i] if spread else np.float32(1))
                odds[i] = total
            if total == 0:
                return index
            best, least = 0, np.inf
            for draw in draws[index]:
                point = first_above(odds, count - 1, draw * total)
                _move(centres, index, planes, point)
                distances_to(planes, centres, index, candidate)
                error = np.float32(0)
                for i in range(count):
                    error += weights[i] * min(nearest[i], candidate[i])
                if error < least:
                    best, least = point, float(error)
            _move(centres, index, planes, best)
        distances_to(planes, centres, index, candidate)
        for i in range(count):
            nearest[i] = min(nearest[i], candidate[i])
    return len(centres)


@step
def _move(centres: Floats2, index: int, planes: Floats2, point: int) -> None:
    for axis in range(len(planes)):
        centres[index, axis] = planes[axis, point]


@kernel
def _iterate(
    planes: Floats2, weights: Floats1, centres: Floats2, tolerance: float, most: int
) -> tuple[Labels1, Floats1, float, int]:
    """Move `centres` in place; return labels, squared distances, the error and the iterations."""
    labels, distances = np.empty(len(weights), np.uint32), np.empty(len(weights), np.float32)
    iterations, previous = 0, np.inf
    while True:
        sums = np.zeros((len(centres), len(planes) + 1))
        error = assign_points(planes, weights, centres, labels, distances, sums)
        if iterations == most:
            return labels, distances, error, iterations
        revived = _revive_empty(planes, distances, sums, centres)
        if not revived and previous - error <= tolerance * error:
            return labels, distances, error, iterations
        for index in range(len(centres)):
            for axis in range(len(planes) if sums[index, -1] else 0):
                centres[index, axis] += sums[index, axis] / sums[index, -1]
        iterations, previous = iterations + 1, error


@step
def _revive_empty(planes: Floats2, distances: Floats1, sums: Doubles2, centres: Floats2) -> bool:
    """Move each centre that has no points to the point that is worst served."""
    revived = False
    for index in range(len(centres)):
        if not sums[index, -1]:
            worst = 0
            for i in range(len(distances)):
                if distances[i] > distances[worst]:
                    worst = i
            if distances[worst] > SAME:
                _move(centres, index, planes, worst)
                distances[worst], revived = 0, True
    return revived
