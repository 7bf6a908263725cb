"""Clusters from the leading eigenvectors of the affinity matrix."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from core.arrays import Floats1, Labels1, Mask1
from core.image import Image
from core.kernels import kernel
from core.method import method
from core.parameters import Several, parameter
from core.progress import portion, report
from core.spectral.assignment import by_thresholds
from core.spectral.classes import (
    K_BOUNDS,
    THRESHOLD_BOUNDS,
    ClassParameters,
    GraphSegmentation,
    class_fields,
)
from core.spectral.cuts import cheapest_split
from core.spectral.eigensolver import leading_vector
from core.spectral.graph import Graph
from core.spectral.parameters import USUAL_COUNT
from core.spectral.problem import pose
from core.spectral.result import Matrix, analyse

MOST_ESTIMATED = 16
CHEAP_CUT = 0.1  # a dearer cut would halve one cluster
PLAIN_THRESHOLD = 0.05  # of the peak, when no cut is cheap
STRONG_EDGE = 0.01  # of the heaviest at the peak


class AffinityParameters(ClassParameters):
    MOST_PAIRED: ClassVar[int] = 2048
    PAIRS_BY_DEFAULT: ClassVar[bool] = True

    k: int | None = parameter(
        None,
        f"The number of classes. Left out, until all pixels are claimed, or {MOST_ESTIMATED}.",
        **K_BOUNDS,
    )
    thresholds: Several[Annotated[float, Field(ge=0, le=1)]] | None = parameter(
        None,
        "One for each eigenvector from the first on, which claims the free pixels where its size "
        "is above it. What is left is the last class.",
        unit="fraction of the eigenvector's peak",
        **THRESHOLD_BOUNDS,
    )

    @property
    def eigenpairs(self) -> int:
        return max(USUAL_COUNT, len(self.thresholds or ()))


@dataclass(kw_only=True, eq=False, repr=False)
class AffinityResult(GraphSegmentation[AffinityParameters]):
    @property
    def matrix_name(self) -> Matrix:
        return "affinity"


@method
def affinity(image: Image, parameters: AffinityParameters) -> AffinityResult:
    """Take the tightest cluster of like pixels, then the tightest of the rest, and so on.

    The tightest maximises wᵀWw with wᵀw = 1, so it is the leading eigenvector of the affinity
    matrix. Unless `radius` is given, all pairs of pixels are joined, on a reduced image.
    """
    problem = pose(image, parameters)
    used = problem.parameters
    # W's largest eigenvalues cannot feel the faintest edges, as ncut's smallest can.
    sigma = problem.sigma_in_cells(used.sigma_distance)
    graph = problem.cues.graph(problem.radius or problem.cues.sufficient_radius(sigma), sigma)
    with portion(0.1, 0.5):
        spectrum, pairs = analyse(problem, graph, "affinity", used.sigma_distance)
    vectors, converged = pairs.peaked(), True
    if used.thresholds:
        labels = by_thresholds(vectors, used.thresholds, signed=False)
    else:
        with portion(0.5, 1.0):
            labels, converged = _peel(graph, used.k or MOST_ESTIMATED)
        used = used.resolved(k=used.k or int(labels.max(initial=1)))
    fields = class_fields(image, problem, graph, labels, spectrum, vectors, converged)
    return AffinityResult(parameters=used, **fields)


def _peel(graph: Graph, k: int) -> tuple[Labels1, bool]:
    """Claim k − 1 clusters, solving again on the free nodes. Say whether every solve converged."""
    labels, free, converged = np.full(graph.size, k, np.uint32), np.arange(graph.size), True
    for label in range(1, k):
        if not len(free):
            break
        report(label / k, "claiming clusters")
        with portion(label / k, label / k):
            vector, solved = leading_vector(graph)
        claimed = _cluster(graph, np.abs(vector))
        rest = graph.among(~claimed)
        # A speck that is tied more to the cluster than to all that is left would be a class alone.
        stays = 2 * rest.degrees >= graph.degrees[~claimed]
        claimed[~claimed] = ~stays
        labels[free[claimed]], converged = label, converged and solved
        graph, free = (rest if stays.all() else rest.among(stays)), free[~claimed]
    return labels, converged


def _cluster(graph: Graph, sizes: Floats1) -> Mask1:
    """Threshold the vector at its cheapest cut, and keep the piece that holds its peak."""
    split = cheapest_split(graph, sizes)
    above = split.above if split.cost < CHEAP_CUT else sizes > PLAIN_THRESHOLD * sizes.max()
    piece = np.zeros_like(above)
    _flood(graph, above, int(np.argmax(sizes)), piece)
    return piece


@kernel
def _flood(graph: Graph, allowed: Mask1, start: int, reached: Mask1) -> None:
    """Follow strong edges. Twin clusters share one eigenvalue, so one vector can hold both."""
    begin, end, neighbours, weights, _ = graph
    least = 0.0
    for edge in range(begin[start], end[start]):
        least = max(least, STRONG_EDGE * weights[edge])
    pending = np.empty(len(allowed), np.uint32)
    pending[0], reached[start], count = start, True, 1
    while count:
        count -= 1
        node = pending[count]
        for edge in range(begin[node], end[node]):
            other = neighbours[edge]
            if not reached[other] and allowed[other] and weights[edge] >= least:
                pending[count], reached[other] = other, True
                count += 1
