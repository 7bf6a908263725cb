"""LOBPCG (Knyazev 2001) on one level of the ladder."""

import numpy as np

from core.arrays import Array, Doubles1, Doubles2, Floats2, Floats3
from core.spectral import blocks
from core.spectral.blocks import WIDTH, new_panels
from core.spectral.multilevel import Level

NEGLIGIBLE = 1e-9  # an absolute error that is always accepted
CAUTION = 2  # a cycle finds at least half of the energy of an error
DEPENDENT = 1e-5  # a direction with less of its squared length outside the others is dropped


class Search:
    """The basis is three blocks: the vectors, their last steps, and new directions.

    The first two are kept M-orthonormal, so only products with the new directions are computed.
    """

    def __init__(self, level: Level, coarse: Floats3) -> None:
        """Start from the vectors of the next coarser level, with their steps smoothed away."""
        self.level, self.panels = level, len(coarse)
        self.graph = graph = level.pencil.graph
        self.basis = new_panels(3 * self.panels, graph.size)
        self.residual = new_panels(graph.size)
        for source, panel in zip(coarse, self.basis, strict=False):
            np.take(source, level.parents, axis=0, out=panel, mode="clip")
            graph.over_nodes(blocks.smooth, level.pencil, level.steps, panel, self.residual)
            graph.over_nodes(blocks.smooth, level.pencil, level.steps, self.residual, panel)
        self.energies = np.empty((0, 0))  # basisᵀ A basis, for the orthonormal blocks
        self.improve()

    def vectors(self, count: int) -> Floats2:
        """Return the first vectors as rows."""
        rows = np.empty((count, self.graph.size), np.float32)
        self.graph.over_nodes(blocks.transpose, self.basis, rows)
        return rows

    def has_converged(self, count: int, tolerance: float) -> bool:
        """Find new directions, and judge by them the relative error of the first eigenvalues."""
        energies, drifts = self._find_directions()
        # An error lies in modes beyond the block, and matters more the nearer they are.
        margins = np.maximum(1 - self.values / max(self.values[-1], NEGLIGIBLE), 1e-12)
        errors = np.minimum(CAUTION * energies / margins, self.residuals) + drifts
        self.errors = errors
        return bool((errors <= tolerance * self.values + NEGLIGIBLE)[:count].all())

    def improve(self) -> None:
        """Find the best vectors in the span of the basis (Rayleigh–Ritz), and the steps to them."""
        width, known = self.panels * WIDTH, len(self.energies)
        energies, overlaps = self._gram_matrices()
        frame = _orthonormal_frame(overlaps, known)
        values, axes = np.linalg.eigh(frame.T @ energies @ frame)
        # Null vectors of high energy stand in for dropped directions, so blocks keep their size.
        missing = len(frame) - len(values)
        values = np.append(values, np.full(missing, 2 * values[-1] + 1))
        best = np.pad(frame @ axes, ((0, 0), (0, missing)))
        kept = np.eye(len(values), 2 * width if known else width)
        if known:
            earlier = np.pad(axes[:width, width:], ((0, 0), (0, missing)))
            kept[width:, width:] = np.linalg.qr(earlier.T)[0]
        self.graph.over_nodes(blocks.combine, self.basis, (best @ kept).astype(np.float32))
        self.values = np.maximum(values[:width], 0)
        self.energies = kept.T * values @ kept

    def _find_directions(self) -> tuple[Doubles1, Doubles1]:
        """Precondition each residual r. Return rᵀA⁻¹r, and how far rounding has moved each λ."""
        pencil, known = self.level.pencil, len(self.energies) // WIDTH
        energies, sums = [], []
        for panel, values in enumerate(self.values.astype(np.float32).reshape(-1, 1, WIDTH)):
            arguments = (pencil, self.basis[panel], values, self.residual)
            sums.append(self.graph.total(blocks.find_residuals, *arguments))
            energies.append(self.level.cycle(self.residual, self.basis[known + panel]))
        drifts, squares = np.hstack(sums)
        self.residuals = np.sqrt(squares)
        return np.abs(np.concatenate(energies)), np.abs(drifts)

    def _gram_matrices(self) -> tuple[Doubles2, Doubles2]:
        known = len(self.energies)
        size = known + self.panels * WIDTH
        energies, overlaps = np.zeros((size, size)), np.eye(size)
        energies[:known, :known] = self.energies
        for start in range(known, size, WIDTH):
            end = start + WIDTH
            block = self.basis[: end // WIDTH]
            sums = self.graph.total(blocks.products, self.level.pencil, block, block[-1])
            for matrix, columns in zip((energies, overlaps), np.hsplit(sums, 2), strict=True):
                matrix[:end, start:end], matrix[start:end, :end] = columns, columns.T
        return energies, overlaps


def _orthonormal_frame(overlaps: Doubles2, known: int) -> Array:
    """Return F with Fᵀ overlaps F = I, which leaves the first `known` vectors as they are."""
    scale = 1 / np.sqrt(np.maximum(overlaps.diagonal()[known:], 1e-30))
    shared = overlaps[:known, known:] * scale
    outside = overlaps[known:, known:] * np.outer(scale, scale) - shared.T @ shared
    lengths, axes = np.linalg.eigh(outside)
    fresh = axes[:, lengths > DEPENDENT] / np.sqrt(lengths[lengths > DEPENDENT])
    frame = np.eye(len(overlaps), known + fresh.shape[1])
    frame[:known, known:], frame[known:, known:] = -shared @ fresh, scale[:, None] * fresh
    return frame
