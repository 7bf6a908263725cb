"""LOBPCG (Knyazev 2001) on one level of the ladder."""

from collections.abc import Callable

import numpy as np

from core.arrays import Array, Doubles1, Doubles2, Floats2
from core.spectral import blocks
from core.spectral.blocks import WIDTH, new_panels
from core.spectral.multilevel import Level

NEGLIGIBLE = 1e-9  # an absolute error that is always accepted
CAUTION = 2  # a cycle finds at least half of the energy of an error
SKEW = 1e-4  # the error in a squared length at which the block is made orthonormal again
DEPENDENT = 1e-4  # a direction with less of its squared length outside the others is dropped


class Search:
    """The basis is three blocks: the vectors, their last steps, and new directions.

    The first two are kept M-orthonormal, so only products with the new directions are computed.
    """

    energies: Doubles2  # basisᵀ A basis, for the orthonormal blocks

    def __init__(self, level: Level, start: Callable[[int, Floats2], object], panels: int) -> None:
        """`start(index, panel)` fills a panel with rough vectors, which are then smoothed."""
        self.level, self.panels = level, panels
        self.graph = graph = level.pencil.graph
        self.basis = new_panels(3 * panels, graph.size)
        self.residual = new_panels(graph.size)
        zero = self.basis[-1]
        zero.fill(0)
        for index, panel in enumerate(self.basis[:panels]):
            start(index, panel)
            level.relax(zero, panel, self.residual)
            level.relax(zero, self.residual, panel)
        self._restart()

    def vectors(self, count: int) -> Floats2:
        """Return the first vectors as rows."""
        rows = np.empty((count, self.graph.size), np.float32)
        self.graph.over_nodes(blocks.transpose, self.basis, rows)
        return rows

    def has_converged(self, count: int, tolerance: float) -> bool:
        """Find new directions, and judge by them the relative error of the first eigenvalues."""
        energies, drifts, lengths = self._find_directions()
        if np.abs(lengths - 1).max() > SKEW:
            self._restart()
            energies, drifts, lengths = self._find_directions()
        # An error lies in modes beyond the block, and matters more the nearer they are.
        margins = np.maximum(1 - self.values / max(self.values[-1], NEGLIGIBLE), 1e-12)
        errors = (
            np.minimum(CAUTION * energies / margins, self.residuals)
            + drifts
            + np.abs(lengths - 1) * self.values
        )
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

    def _restart(self) -> None:
        """Forget the steps, and every product that was carried along with rounding errors."""
        self.energies = np.empty((0, 0))
        self.improve()

    def _find_directions(self) -> tuple[Doubles1, Doubles1, Doubles1]:
        """Precondition each residual r. Return rᵀA⁻¹r, and xᵀr and xᵀMx, which show drift."""
        pencil, known = self.level.pencil, len(self.energies) // WIDTH
        energies, sums = [], []
        for panel, values in enumerate(self.values.astype(np.float32).reshape(-1, 1, WIDTH)):
            arguments = (pencil, self.basis[panel], values, self.residual)
            sums.append(self.graph.total(blocks.find_residuals, *arguments))
            energies.append(self.level.cycle(self.residual, self.basis[known + panel]))
        drifts, squares, lengths = np.hstack(sums)
        self.residuals = np.sqrt(squares)
        return np.abs(np.concatenate(energies)), np.abs(drifts), lengths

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
