"""The eigenvalues of the pixel graph, for one σ_d or a sweep of them."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from core.image import Image
from core.method import method
from core.parameters import PIXELS, Several, parameter
from core.progress import portion
from core.spectral.parameters import DISTANCE, LENGTH, USUAL_COUNT, GraphParameters
from core.spectral.problem import pose
from core.spectral.result import GraphResult, Matrix, Spectrum, analyse, graph_fields

MOST_SWEPT = 16


class SpectrumParameters(GraphParameters):
    sigma_distance: Several[Annotated[float, Field(**LENGTH)]] | None = parameter(  # type: ignore[assignment]
        None, f"{DISTANCE} Several make a sweep.", unit=PIXELS, min_length=1, max_length=MOST_SWEPT
    )
    matrix: Matrix = parameter(
        "ncut", "Solve (D − W) y = λ D y, smallest first, or W x = λ x, largest first."
    )
    count: int = parameter(
        USUAL_COUNT, "How many eigenvalues, the trivial one included.", ge=1, le=128
    )

    @property
    def sweep(self) -> tuple[float | None, ...]:
        return self.sigma_distance or (None,)

    @property
    def eigenpairs(self) -> int:
        return self.count

    def resolved(self, **estimates: Any) -> Self:
        if "sigma_distance" in estimates:
            estimates["sigma_distance"] = tuple(np.atleast_1d(estimates["sigma_distance"]).tolist())
        return super().resolved(**estimates)


@dataclass(kw_only=True, eq=False, repr=False)
class SpectrumResult(GraphResult[SpectrumParameters]):
    @property
    def matrix_name(self) -> Matrix:
        return self.parameters.matrix


@method
def spectrum(image: Image, parameters: SpectrumParameters) -> SpectrumResult:
    """Find the eigenvalues and eigenvectors of the graph that joins like pixels.

    A gap after the k-th eigenvalue shows k clusters. Several values of `sigma_distance` show
    at which scales the gap is there.
    """
    problem = pose(image, parameters)
    sweep = problem.parameters.sweep
    spectra: list[Spectrum] = []
    for index, sigma in enumerate(sweep):
        with portion(index / len(sweep), (index + 1) / len(sweep)):
            found, pairs = analyse(problem, problem.graph(sigma), parameters.matrix, sigma)
        if not spectra:
            vectors = pairs.peaked()
        spectra.append(found)
    fields = graph_fields(problem, spectra, vectors)
    return SpectrumResult(image=image, parameters=problem.parameters, **fields)
