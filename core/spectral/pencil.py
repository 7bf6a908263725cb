"""The eigenproblem A x = λ M x that both spectra come down to."""

from typing import NamedTuple

import numpy as np

from core.arrays import Doubles1, Doubles2, Floats1
from core.spectral.graph import Graph

LIGHTEST = np.float32(1e-20)  # the least weight or mass; its square root is still well resolved


class Pencil(NamedTuple):
    """(A x)ᵢ = groundᵢ xᵢ + Σ wᵢⱼ (xᵢ − xⱼ), and M = diag(mass)."""

    graph: Graph
    mass: Floats1
    ground: Floats1

    @classmethod
    def of_ncut(cls, graph: Graph) -> "Pencil":
        """(D − W) y = λ D y. A node without edges has λ = 1, the limit as its edges weaken."""
        mass = np.maximum(graph.degrees, LIGHTEST)
        return cls(graph, mass, (mass - graph.degrees) * (graph.size > 1))

    @classmethod
    def of_affinity(cls, graph: Graph) -> "Pencil":
        """(c − W) x = λ c x, where c is the largest degree: W's spectrum, upside down."""
        mass = np.full_like(graph.degrees, graph.degrees.max(initial=LIGHTEST))
        return cls(graph, mass, mass - graph.degrees)

    def symmetric(self) -> tuple[Doubles2, Doubles1]:
        """Return S A S as a dense matrix, and the diagonal of S = M^−½."""
        matrix = -self.graph.dense().astype(np.float64)
        np.fill_diagonal(matrix, self.ground - matrix.sum(axis=1))
        scale = 1 / np.sqrt(self.mass, dtype=np.float64)
        matrix *= scale
        matrix *= scale[:, None]
        return matrix, scale
