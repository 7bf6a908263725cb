"""What ncut, affinity and spectrum all return: eigenpairs of a graph, and its matrix."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeVar

import numpy as np

from core.arrays import Floats2, Floats3
from core.errors import Notice
from core.result import Result, layer
from core.scale import enlarge_values
from core.spectral.eigengap import Gap, affinity_gap, ncut_gap
from core.spectral.eigensolver import Eigenpairs, affinity_eigenpairs, ncut_eigenpairs
from core.spectral.graph import Graph
from core.spectral.parameters import GraphParameters
from core.spectral.problem import Problem, pose

Given = TypeVar("Given", bound=GraphParameters, covariant=True)
Matrix = Literal["ncut", "affinity"]

MATRIX_NODES = 1024


@dataclass(frozen=True)
class Spectrum:
    sigma_distance: float | None  # None without the distance cue
    eigenvalues: list[float]
    residuals: list[float]
    converged: bool
    suggested_k: int
    gap_is_clear: bool


@dataclass(kw_only=True, eq=False, repr=False)
class GraphResult(Result[Given]):
    spectra: list[Spectrum]
    converged: bool
    nodes: int
    solved_size: tuple[int, int]
    solved_eigenvectors: Floats3

    @property
    def matrix_name(self) -> Matrix:
        raise NotImplementedError

    def spectrum_report(self) -> dict[str, Any]:
        return {
            "matrix": self.matrix_name,
            "order": "ascending" if self.matrix_name == "ncut" else "descending",
            "nodes": self.nodes,
            "spectra": [asdict(spectrum) for spectrum in self.spectra],
        }

    @layer
    def eigenvectors(self) -> Floats3:
        """The eigenvectors of the first spectrum, each with +1 as its largest entry by size."""
        return enlarge_values(self.solved_eigenvectors, self.image)

    @layer
    def matrix(self) -> Floats2:
        """The weights W, in row-major pixel order, among at most 1,024 of the nodes."""
        problem = pose(self.image, self.parameters)
        places = np.argwhere(problem.grid.valid)
        if len(places) > MATRIX_NODES:
            chosen = np.linspace(0, len(places) - 1, MATRIX_NODES).astype(np.intp)
            if problem.radius:
                # Evenly spread nodes would all be out of each other's reach.
                centre = places[np.abs(places - places.mean(axis=0) - 0.5).sum(axis=1).argmin()]
                remoteness = np.abs(places - centre + 0.25).max(axis=1)
                chosen = np.sort(np.argsort(remoteness, kind="stable")[:MATRIX_NODES])
            places = places[chosen]
        sigma = problem.sigma_in_cells(self.parameters.sweep[0])
        return problem.cues.between(places, problem.radius, sigma)


def analyse(
    problem: Problem[Any], graph: Graph, matrix: Matrix, sigma_distance: float | None
) -> tuple[Spectrum, Eigenpairs]:
    """Solve for the eigenpairs that the parameters call for, and read their gap."""
    count = problem.parameters.eigenpairs
    if matrix == "ncut":
        pairs = ncut_eigenpairs(graph, count)
        gap = ncut_gap(pairs.values, problem.featureless(sigma_distance))
    else:
        pairs = affinity_eigenpairs(graph, count)
        gap = affinity_gap(pairs.values)
    gap = gap if graph.size else Gap(0, False)
    values, residuals = pairs.values.tolist(), pairs.residuals.tolist()
    return Spectrum(sigma_distance, values, residuals, pairs.converged, *gap), pairs


def graph_fields(
    problem: Problem[Any], spectra: list[Spectrum], vectors: Floats2, converged: bool = True
) -> dict[str, Any]:
    """Return the fields of a `GraphResult`. `converged` speaks for any solves beside `spectra`."""
    converged = converged and all(spectrum.converged for spectrum in spectra)
    detail = "The eigensolver stopped before it converged. See the residuals in spectrum.json."
    return {
        "spectra": spectra,
        "converged": converged,
        "nodes": problem.nodes,
        "solved_size": problem.grid.shape[::-1],
        "solved_eigenvectors": problem.on_grid(vectors, np.nan),
        "warnings": [] if converged else [Notice("not_converged", detail)],
    }
