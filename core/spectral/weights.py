"""The weight between two pixels: exp(−d²/2σ_d²) · (floor + (1 − floor) · likeness)."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Floats2, Floats3, Ints2, Mask2
from core.kernels import inline, kernel, step
from core.spectral.graph import Graph, complete_graph, offsets_within, stencil_graph
from core.spectral.pencil import LIGHTEST
from core.threads import in_parallel, over_bands

# Weights stay above 0, so that an odd pixel still follows those around it.
LARGEST_EXPONENT = np.float32(-np.log(LIGHTEST))
WEAKEST = np.float32(1e-25)
NEGLIGIBLE_BEYOND = 5.5  # σ_d: all farther pixels together hold 3e-7 of the weight of a flat area


@dataclass(frozen=True)
class Cues:
    """Maps in units of √2 σ, so that likeness is exp(−‖Δ planes‖² − barrier²)."""

    planes: Floats3  # intensity and texture; there may be none
    cracks: Floats3  # contours below and to the right of each pixel, (2, height, width); or none
    valid: Mask2
    floor: float

    def graph(self, radius: float, sigma_distance: float) -> Graph:
        """Join pixels within `radius`, or all pairs if it is 0. Both lengths are in cells."""
        if not radius:
            return complete_graph(self.between(np.argwhere(self.valid), 0, sigma_distance))
        falloff = np.float32(0.5 / sigma_distance**2)
        offsets = offsets_within(radius, self.valid.shape)
        weights = np.empty((len(offsets), *self.valid.shape), np.float32)
        over_bands(
            _unlikeness_by_offset, self.valid.shape, self.planes, self.cracks, offsets, weights
        )
        squares = np.square(offsets, dtype=np.float32).sum(axis=1)
        in_parallel(lambda k: self._weigh(weights[k], falloff * squares[k]), range(len(offsets)))
        return stencil_graph(offsets, weights, self.valid)

    def sufficient_radius(self, sigma_distance: float) -> float:
        """Return a radius that joins all pairs but the negligible, or 0 if that saves nothing."""
        radius = max(NEGLIGIBLE_BEYOND * sigma_distance, 2)
        edges = np.pi * radius**2 * self.valid.size
        return radius if edges < np.count_nonzero(self.valid) ** 2 else 0

    def between(self, places: Array, radius: float, sigma_distance: float) -> Floats2:
        """Return the square matrix of weights between (y, x) places, given in row order."""
        falloff = np.float32(0.5 / sigma_distance**2)
        values = np.ascontiguousarray(self.planes[:, places[:, 0], places[:, 1]])
        coordinates = np.ascontiguousarray(places.T, np.int32)
        weights = np.empty((len(places), len(places)), np.float32)

        def weigh_rows(top: int, bottom: int) -> None:
            rows, squares = weights[top:bottom], np.empty_like(weights[top:bottom])
            _unlikeness_by_pair(values, self.cracks, coordinates, top, rows, squares)
            self._weigh(rows, falloff * squares)
            if radius:
                rows[squares > radius**2] = 0

        over_bands(weigh_rows, weights.shape)
        np.fill_diagonal(weights, 0)
        return weights

    def _weigh(self, unlikeness: Floats2, remoteness: Array | np.float32) -> None:
        """Turn exponents into weights, in place."""
        weights = _decay(unlikeness, unlikeness)
        weights *= np.float32(1 - self.floor)
        weights += np.float32(self.floor)
        weights *= _decay(remoteness)
        np.maximum(weights, WEAKEST, out=weights)


def _decay(exponents: Array | np.float32, out: Array | None = None) -> Array:
    bounded = np.minimum(exponents, LARGEST_EXPONENT, out=out)
    decayed: Array = np.exp(np.negative(bounded, out=out), out=out)
    return decayed


@inline
def _crossing(crack: int, along: int, aside: int, tie: float) -> int:
    """Return how far aside a straight line is, in whole pixels, where it crosses its n-th crack.

    `tie` is −½ for one axis and +½ for the other, so that a line cannot slip through a corner.
    """
    return int((aside * (2 * crack + 1) + along + tie) * (0.5 / along))


@kernel
def _unlikeness_by_offset(
    planes: Floats3, cracks: Floats3, offsets: Ints2, out: Floats3, top: int, bottom: int
) -> None:
    _, height, width = out.shape
    for y in range(top, bottom):
        for k in range(len(offsets)):
            dy, dx = int(offsets[k, 0]), int(offsets[k, 1])
            for x in range(width):
                out[k, y, x] = 0
            if y + dy >= height:
                continue
            left = max(-dx, 0)
            sums = out[k, y, left : width - max(dx, 0)]
            if len(cracks):
                _square_barriers(cracks, y, left, dy, dx, sums)
            for plane in range(len(planes)):
                own, other = planes[plane, y, left:], planes[plane, y + dy, left + dx :]
                for x in range(len(sums)):
                    sums[x] += (own[x] - other[x]) ** 2


@step
def _square_barriers(cracks: Floats3, top: int, left: int, dy: int, dx: int, out: Array) -> None:
    """For a run of pixels from (top, left), square the strongest crack on the way to (dy, dx)."""
    sign, width = (1, dx) if dx > 0 else (-1, -dx)
    for crack in range(dy + width):
        if crack < dy:
            crossed = cracks[0, top + crack, left + sign * _crossing(crack, dy, width, -0.5) :]
        else:
            row = top + _crossing(crack - dy, width, dy, 0.5)
            crossed = cracks[1, row, left + sign * (crack - dy) - (sign < 0) :]
        for i in range(len(out)):
            out[i] = max(out[i], crossed[i] * crossed[i])


@inline
def _barrier(cracks: Floats3, top: int, left: int, dy: int, dx: int) -> np.float32:
    """Return the strongest crack on the way from (top, left) to (dy, dx) beyond it."""
    sign, width = (1, dx) if dx > 0 else (-1, -dx)
    strongest = np.float32(0)
    for crack in range(dy):
        column = left + sign * _crossing(crack, dy, width, -0.5)
        strongest = max(strongest, cracks[0, np.uint32(top + crack), np.uint32(column)])
    for crack in range(width):
        row, column = top + _crossing(crack, width, dy, 0.5), left + sign * crack - (sign < 0)
        strongest = max(strongest, cracks[1, np.uint32(row), np.uint32(column)])
    return strongest


@kernel
def _unlikeness_by_pair(
    values: Floats2, cracks: Floats3, places: Ints2, top: int, out: Floats2, squares: Floats2
) -> None:
    """Fill rows from `top` on, and `squares` with squared distances. Places are in row order."""
    rows, columns = places[0], places[1]
    for i in range(top, top + len(out)):
        sums, square = out[i - top], squares[i - top]
        for j in range(len(sums)):
            square[j] = (
                np.float32(rows[j] - rows[i]) ** 2 + np.float32(columns[j] - columns[i]) ** 2
            )
            sums[j] = 0
        for j in range(len(sums) if len(cracks) else 0):
            a, b = min(i, j), max(i, j)
            dy, dx = rows[b] - rows[a], columns[b] - columns[a]
            sums[j] = _barrier(cracks, rows[a], columns[a], dy, dx) ** 2
        for plane in range(len(values)):
            others, own = values[plane], values[plane, i]
            for j in range(len(sums)):
                sums[j] += (own - others[j]) ** 2
