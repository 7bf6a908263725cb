"""Normalized cuts of the pixel graph."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from core.errors import InputError, Notice
from core.image import Image
from core.method import method
from core.parameters import Seeded, Several, parameter
from core.progress import portion, report
from core.source import Layout
from core.spectral import assignment
from core.spectral.classes import (
    K_BOUNDS,
    THRESHOLD_BOUNDS,
    ClassParameters,
    GraphSegmentation,
    class_fields,
)
from core.spectral.eigensolver import Eigenpairs
from core.spectral.problem import pose
from core.spectral.result import Matrix, analyse


class NcutParameters(Seeded, ClassParameters):
    k: int | None = parameter(
        None, "The number of classes. Left out, it is read from the eigengap.", **K_BOUNDS
    )
    thresholds: Several[Annotated[float, Field(ge=-1, le=1)]] | None = parameter(
        None,
        "One for each eigenvector from the second on, which claims the free pixels above it, or "
        "below it if it is negative. What is left is the last class.",
        unit="fraction of the eigenvector's peak",
        **THRESHOLD_BOUNDS,
    )
    assign: Literal["kmeans", "discretize", "recursive", "thresholds"] | None = parameter(
        None,
        "How eigenvectors become classes. Left out, by `thresholds` if they are given, else by "
        "k-means.",
    )

    @property
    def edge_bytes(self) -> int:
        """Recursion keeps the graphs of the parts as well."""
        return super().edge_bytes + 10 * (self.assign == "recursive")

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if self.thresholds and self.assign not in (None, "thresholds"):
            detail = f"`thresholds` go with assign=thresholds, not with assign={self.assign}."
            raise InputError(detail, "thresholds", "assign")


@dataclass(kw_only=True, eq=False, repr=False)
class NcutResult(GraphSegmentation[NcutParameters]):
    thresholds: list[float] | None  # given or found, with assign=thresholds

    @property
    def matrix_name(self) -> Matrix:
        return "ncut"


@method
def ncut(image: Image, parameters: NcutParameters) -> NcutResult:
    """Cut the graph of like pixels where it is weakest, relative to the size of the parts.

    It solves (D − W) y = λ D y on every pixel. With no parameters it follows contours and
    textures in a photograph, and removes the noise from a simple image first.
    """
    problem = pose(image, parameters)
    sigma = problem.parameters.sigma_distance
    graph = problem.graph(sigma)
    assign = parameters.assign or ("thresholds" if parameters.thresholds else "kmeans")
    with portion(0.2, 0.5 if assign == "recursive" else 0.9):
        spectrum, pairs = analyse(problem, graph, "ncut", sigma)
    vectors = pairs.peaked()
    wanted = parameters.classes or max(spectrum.suggested_k, 1)
    k = min(wanted, _meaningful(pairs))

    thresholds, converged = None, True
    if assign == "thresholds":
        thresholds = list(parameters.thresholds or assignment.find_thresholds(vectors[1:k]))
        labels = assignment.by_thresholds(vectors[1:], thresholds, signed=True)
    elif k < 2:
        labels = np.ones(graph.size, np.uint32)
    elif assign == "recursive":
        with portion(0.5, 1.0):
            labels, converged = assignment.by_recursion(graph, vectors[1], wanted)
    else:
        report(0.9, "assigning classes")
        by = assignment.by_kmeans if assign == "kmeans" else assignment.by_rotation
        labels = by(pairs.vectors[:k], parameters.seed)

    fields = class_fields(image, problem, graph, labels, spectrum, vectors, converged)
    if not parameters.classes and not spectrum.gap_is_clear and graph.size:
        detail = (
            f"The spectrum has no clear gap, so k={wanted} is a guess. Send `k` if you know it."
        )
        fields["warnings"].append(Notice("unclear_gap", detail))
    used = problem.parameters.resolved(assign=assign, k=None if parameters.thresholds else wanted)
    return NcutResult(parameters=used, thresholds=thresholds, **fields)


def _meaningful(pairs: Eigenpairs) -> int:
    """Count the eigenvectors that tell nodes apart by more than chance."""
    count, nodes = pairs.vectors.shape
    return count if count == nodes else int(np.count_nonzero(pairs.values < assignment.UNDIVIDED))
