"""The extreme eigenpairs of a graph: dense when it is small, else multilevel LOBPCG."""

import math
from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg

from core.arrays import Array, Doubles1, Doubles2, Floats2, Floats3
from core.progress import report
from core.spectral import blocks
from core.spectral.blocks import WIDTH, new_panels
from core.spectral.graph import Graph
from core.spectral.multilevel import Coarsest, Level
from core.spectral.pencil import Pencil
from core.threads import one_blas_thread

TOLERANCE = 1e-3  # on each eigenvalue's estimated relative error
NEGLIGIBLE = 1e-9  # an absolute error that is always accepted
MOST_DENSE_NODES = 700
COARSEST_NODES = 128
MOST_ITERATIONS = 200
COARSE_ITERATIONS = 3
COARSE_TOLERANCE = 0.2
CAUTION = 4  # true errors are two to three times their estimate
SHIFT = 0.02  # of the largest wanted eigenvalue
DEPENDENT = 1e-5  # a direction with less of its squared length outside the others is dropped


@dataclass(frozen=True)
class Eigenpairs:
    values: Doubles1
    vectors: Floats2  # (nodes, count), with xᵀMx = 1
    residuals: Doubles1  # ‖A x − λ M x‖ in the norm of M⁻¹
    converged: bool


def ncut_eigenpairs(graph: Graph, count: int, tolerance: float = TOLERANCE) -> Eigenpairs:
    """Return the smallest `count` pairs of (D − W) y = λ D y, the trivial one included."""
    return _smallest(Pencil.of_ncut(graph), count, tolerance)


def affinity_eigenpairs(graph: Graph, count: int, tolerance: float = TOLERANCE) -> Eigenpairs:
    """Return the largest `count` pairs of W x = λ x."""
    pairs = _smallest(Pencil.of_affinity(graph), count, tolerance)
    return replace(pairs, values=float(graph.degrees.max()) - pairs.values)


def _smallest(pencil: Pencil, count: int, tolerance: float) -> Eigenpairs:
    count = min(count, pencil.graph.size)
    with one_blas_thread():
        if pencil.graph.size <= MOST_DENSE_NODES:
            return _solve_dense(pencil, count)
        # Spare vectors speed the last wanted ones, and catch those that a coarse level ranks late.
        panels = math.ceil(count * 4 / 3 / WIDTH)
        finest = Level(pencil, COARSEST_NODES + 2 * panels * WIDTH)
        search = _climb(finest, panels, count)
        converged = search.refine(count, tolerance, MOST_ITERATIONS)
        return search.pairs(count, converged)


def _solve_dense(pencil: Pencil, count: int) -> Eigenpairs:
    matrix, scale = pencil.symmetric()
    values, vectors = scipy.linalg.eigh(matrix, subset_by_index=(0, count - 1))
    residuals = np.linalg.norm(matrix @ vectors - vectors * values, axis=0)
    scaled = np.ascontiguousarray(vectors * scale[:, None], np.float32)
    return Eigenpairs(np.maximum(values, 0), scaled, residuals, bool(residuals.max() < 1e-6))


def _climb(level: Level, panels: int, count: int) -> "Search":
    """Start a search on this level from the eigenvectors of the next coarser."""
    if isinstance(level.coarser, Coarsest):
        known = level.coarser.vectors[:, : panels * WIDTH].astype(np.float32)
        top = level.coarser.values[:count][-1]
        padded = np.pad(known, ((0, 0), (0, panels * WIDTH - known.shape[1])))
        coarse = np.stack(np.hsplit(padded, panels))
    else:
        below = _climb(level.coarser, panels, count)
        below.refine(count, COARSE_TOLERANCE, COARSE_ITERATIONS)
        coarse, top = below.basis[:panels], below.values[count - 1]
    level.shift(SHIFT * top + NEGLIGIBLE)
    return Search(level, coarse)


class Search:
    """LOBPCG on one level. The basis is the vectors, their last steps, and new directions.

    The first two are kept M-orthonormal, so only products with the new directions are computed.
    """

    def __init__(self, level: Level, coarse: Floats3) -> None:
        self.level, self.panels = level, len(coarse)
        graph = level.pencil.graph
        self.over_nodes = graph.over_nodes
        self.basis = new_panels(3 * self.panels, graph.size)
        self.residual = new_panels(graph.size)
        for source, panel in zip(coarse, self.basis, strict=False):
            np.take(source, level.groups.parents, axis=0, out=panel, mode="clip")
            self.over_nodes(blocks.smooth, level.pencil, level.steps, panel, self.residual)
            self.over_nodes(blocks.smooth, level.pencil, level.steps, self.residual, panel)
        self.energies = np.empty((0, 0))  # basisᵀ A basis, for the orthonormal panels
        self._project()

    def refine(self, count: int, tolerance: float, most_iterations: int) -> bool:
        """Iterate until the first `count` eigenvalues are within `tolerance`; say if they are."""
        for iteration in range(most_iterations):
            errors = self._find_directions()[:count]
            if (errors <= tolerance * self.values[:count] + NEGLIGIBLE).all():
                return True
            self._project()
        self._find_directions() if most_iterations == MOST_ITERATIONS else None
        return False

    def pairs(self, count: int, converged: bool) -> Eigenpairs:
        vectors = np.hstack(self.basis[: self.panels])[:, :count]
        return Eigenpairs(self.values[:count], vectors, self.residuals[:count], converged)

    def _find_directions(self) -> Doubles1:
        """Precondition the residuals. Return rᵀA⁻¹r, which estimates each eigenvalue's error."""
        pencil, known = self.level.pencil, len(self.energies) // WIDTH
        errors, sums = [], []
        for panel, values in enumerate(self.values.astype(np.float32).reshape(-1, 1, WIDTH)):
            arguments = (pencil, self.basis[panel], values, self.residual)
            sums.append(sum(self.over_nodes(blocks.find_residuals, *arguments)))
            errors.append(self.level.cycle(self.residual, self.basis[known + panel]))
        drift, squares = np.hstack(sums)
        self.residuals = np.sqrt(squares)
        return CAUTION * np.abs(np.concatenate(errors)) + np.abs(drift)

    def _project(self) -> None:
        """Find the best vectors in the span of the basis (Rayleigh–Ritz), and the steps to them."""
        width, known = self.panels * WIDTH, len(self.energies)
        energies, overlaps = self._gram_matrices()
        frame = _orthonormal_frame(overlaps, known)
        projected = frame.T @ energies @ frame
        values, best = np.linalg.eigh(projected)
        kept = best[:, :width]
        if known:
            rest = best[:, width:]
            steps = np.linalg.qr(rest[:width].T)[0]
            kept = np.hstack([kept, rest @ steps])
        wanted = 2 * width if known else width
        mixing = np.zeros((len(frame), wanted), np.float32)
        mixing[:, : kept.shape[1]] = frame @ kept
        self.over_nodes(blocks.combine, self.basis, mixing)
        self.values = np.maximum(values[:width], 0)
        self.energies = np.zeros((wanted, wanted))
        self.energies[: kept.shape[1], : kept.shape[1]] = kept.T @ projected @ kept

    def _gram_matrices(self) -> tuple[Doubles2, Doubles2]:
        known = len(self.energies)
        size = known + self.panels * WIDTH
        energies, overlaps = np.zeros((size, size)), np.eye(size)
        energies[:known, :known] = self.energies
        for start in range(known, size, WIDTH):
            end = start + WIDTH
            block = self.basis[: end // WIDTH]
            sums = sum(self.over_nodes(blocks.products, self.level.pencil, block, block[-1]))
            for matrix, columns in zip((energies, overlaps), np.hsplit(sums, 2), strict=True):
                matrix[:end, start:end], matrix[start:end, :end] = columns, columns.T
        return energies, overlaps


def _orthonormal_frame(overlaps: Doubles2, known: int) -> Array:
    """Return F with Fᵀ overlaps F = I, which leaves the first `known` vectors as they are."""
    scale = 1 / np.sqrt(np.maximum(overlaps.diagonal()[known:], 1e-300))
    shared = overlaps[:known, known:] * scale
    lengths, axes = np.linalg.eigh(
        overlaps[known:, known:] * np.outer(scale, scale) - shared.T @ shared
    )
    fresh = axes[:, lengths > DEPENDENT] / np.sqrt(lengths[lengths > DEPENDENT])
    frame = np.eye(len(overlaps), known + fresh.shape[1])
    frame[:known, known:], frame[known:, known:] = -shared @ fresh, scale[:, None] * fresh
    return frame
