"""Four ways from ncut eigenvectors to labels. Each labels the nodes from 1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Floats1, Floats2, Labels1, Mask1
from core.clustering.histogram import histogram, optimal_starts
from core.clustering.lloyd import cluster
from core.progress import portion, report
from core.spectral.cuts import Split, cheapest_split
from core.spectral.eigensolver import ncut_eigenpairs
from core.spectral.graph import Graph
from core.threads import one_blas_thread

FARTHEST = 100  # times the usual distance from the origin
ROTATION_SAMPLES = 16_384
MOST_ROTATIONS = 50
UNDIVIDED = 0.99  # from this eigenvalue on, a cut is no cheaper than one at random


def by_kmeans(vectors: Floats2, seed: int) -> Labels1:
    """Cluster the nodes' places in the space of k eigenvectors."""
    # A nearly weightless cluster lies so far out that float32 would blur all the others.
    distances = np.abs(vectors).max(axis=0)
    points = vectors[1:] / np.maximum(distances, FARTHEST * np.median(distances) + 1e-30)
    return cluster(points.T, len(vectors), seed=seed).labels


def by_rotation(vectors: Floats2, seed: int) -> Labels1:
    """Turn the eigenvectors to lie nearest to indicator vectors (Yu and Shi)."""
    directions = vectors / np.abs(vectors).max(axis=0).clip(1e-30)
    directions /= np.linalg.norm(directions, axis=0).clip(1e-30)
    k, nodes = directions.shape
    random = np.random.default_rng(seed)
    with one_blas_thread():
        # The first axes are nodes at right angles, drawn from all so that no small class is missed.
        axes, overlaps = np.empty((k, k), np.float32), np.zeros(nodes, np.float32)
        for axis in range(k):
            axes[axis] = directions[:, np.argmin(overlaps) if axis else random.integers(nodes)]
            overlaps += np.abs(axes[axis] @ directions)
        drawn = random.choice(nodes, min(nodes, ROTATION_SAMPLES), replace=False)
        samples, fit = np.vstack([directions[:, drawn].T, axes]), 0.0
        for _ in range(MOST_ROTATIONS):
            indicators = np.eye(k, dtype=np.float32)[np.argmax(samples @ axes.T, axis=1)]
            left, sizes, right = np.linalg.svd(indicators.T @ samples)
            axes, previous, fit = left @ right, fit, float(sizes.sum())
            if fit - previous < 1e-6 * fit:
                break
        labels: Labels1 = np.argmax(directions.T @ axes.T, axis=1).astype(np.uint32) + 1
    return labels


@dataclass(frozen=True)
class _Part:
    nodes: Array
    graph: Graph
    split: Split


def by_recursion(graph: Graph, second: Floats1, k: int) -> tuple[Labels1, bool]:
    """Keep making the cheapest two-way cut of any part (Shi and Malik).

    `second` is the graph's second eigenvector. Also say whether every part's solve converged.
    """
    labels, converged = np.ones(graph.size, np.uint32), True
    parts = [_Part(np.arange(graph.size), graph, cheapest_split(graph, second))]
    for label in range(2, k + 1):
        if not parts:
            break
        part = parts.pop(int(np.argmin([one.split.cost for one in parts])))
        labels[part.nodes[part.split.above]] = label
        report(label / k, "cutting")
        for side in (part.split.above, ~part.split.above) if label < k else ():
            half = part.graph.among(side)
            with portion(label / k, label / k):
                pairs = ncut_eigenpairs(half, 2, tolerance=0.02)
            converged &= pairs.converged
            if half.size > 1 and pairs.values[1] < UNDIVIDED:
                parts.append(_Part(part.nodes[side], half, cheapest_split(half, pairs.vectors[1])))
    return labels, converged


def by_thresholds(vectors: Floats2, thresholds: Sequence[float], signed: bool) -> Labels1:
    """Let each vector in turn claim the free nodes beyond its threshold; the rest come last."""
    labels = np.full(vectors.shape[1], len(thresholds) + 1, np.uint32)
    for index in reversed(range(min(len(vectors), len(thresholds)))):
        vector = vectors[index] if signed else np.abs(vectors[index])
        labels[_beyond(vector, thresholds[index])] = index + 1
    return labels


def find_thresholds(vectors: Floats2) -> list[float]:
    """For each vector, group its free values, and part the end group that stands out more."""
    free, thresholds = np.ones(vectors.shape[1], np.bool_), []
    for index, vector in enumerate(vectors):
        bins = histogram(vector[free][None], None)
        starts = optimal_starts(bins.means, bins.counts, len(vectors) - index + 1)
        threshold = 1.0  # claims nothing
        if len(starts):
            limits = np.insert(starts, 0, 0)
            totals = np.add.reduceat(bins.means * bins.counts, limits)
            gaps, cuts = np.diff(totals / np.add.reduceat(bins.counts, limits)), bins.cuts(starts)
            lower = cuts[-1] < 0 or (cuts[0] < 0 and gaps[0] > gaps[-1])
            threshold = float(cuts[0 if lower else -1])
        thresholds.append(threshold)
        free &= ~_beyond(vector, threshold)
    return thresholds


def _beyond(vector: Floats1, threshold: float) -> Mask1:
    return vector < threshold if threshold < 0 else vector > threshold
