"""The expectation step for Gaussian classes under a Potts prior, by mean field.

Each row is held as its even columns, then its odd ones. No two cells of such a half are
neighbours, so updating a half at once is the same as cell by cell, which cannot oscillate.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Doubles3, Floats1, Floats2, Floats3, Labels2, Mask2
from core.clustering.exponential import exp, log
from core.kernels import inline, kernel, uncounted
from core.lanes import LANES, Lanes, fill, lane_sum, load, pack, store, where
from core.threads import bands, in_parallel, over_bands

NEGLIGIBLE = 1e-7  # a posterior that adds nothing to its class's moments
ROWS_PER_TOTAL = 32  # float32 sums are moved to float64 this often
MARGIN = 16  # empty cells before a half: its first cell's neighbour, and a whole cache line


class Field(NamedTuple):
    """Arrays by half row: 2y is the even half of row y − 1. A row of zeros is at each end."""

    features: Floats3  # (halves, channels + 1, cells); the last is 1 where there is data
    posteriors: Floats3  # (halves, classes, cells)


class Gaussians(NamedTuple):
    """Class j's log of weight × density is heights[j] − |whiteners[j] (x − means[j])|²."""

    means: Floats2
    whiteners: Floats3  # lower triangular
    heights: Floats1


def field_of(features: Floats3, valid: Mask2, k: int) -> Field:
    """Lay out (channels, height, width), with no opinion yet on any cell's class."""
    channels, height, width = features.shape
    cells = MARGIN + -(-width // (2 * LANES)) * LANES + MARGIN
    planes = np.zeros((height + 2, 2, channels + 1, cells), np.float32)
    for side in range(2):
        half = planes[1:-1, side, :, MARGIN : MARGIN + (width + 1 - side) // 2]
        half[:, :-1], half[:, -1] = features[..., side::2].transpose(1, 0, 2), valid[:, side::2]
    halves = 2 * (height + 2)
    return Field(planes.reshape(halves, -1, cells), np.zeros((halves, k, cells), np.float32))


def sweep(field: Field, gaussians: Gaussians, beta: float) -> tuple[Doubles3, float]:
    """Update every posterior once; return each class's moments, and the total free energy.

    Moments are the lower triangle of Σ posterior · u uᵀ, where u is x − mean followed by 1.
    With `beta` 0, the free energy is the log-likelihood.
    """
    limits = bands(len(field.features) // 2 - 2, 2 * field.features.shape[2])
    # A band's last row waits for the next band's first, so no thread reads what another writes.
    parts = in_parallel(lambda b: _sweep(field, gaussians, beta, b[0], b[1] - 1), limits)
    parts += [_sweep(field, gaussians, beta, bottom - 1, bottom) for _, bottom in limits]
    moments, energies = zip(*parts, strict=True)
    return np.add.reduce(moments), sum(energies)


@kernel
def _sweep(
    field: Field, gaussians: Gaussians, beta: float, top: int, bottom: int
) -> tuple[Doubles3, float]:
    k, channels = gaussians.means.shape
    terms = (channels + 1) * (channels + 2) // 2
    scratch = np.empty((2 * k, LANES), np.float32)
    sums, moments = (
        np.zeros((k, terms, LANES), np.float32),
        np.zeros((k, channels + 1, channels + 1)),
    )
    energy = 0.0
    for y in range(top, bottom):
        for half in range(2 * y + 2, 2 * y + 4):
            if channels == 3:
                # Compiled apart, so that its loops over channels unroll.
                energy += _update_half(field, gaussians, 3, beta, half, scratch, sums)
            else:
                energy += _update_half(field, gaussians, channels, beta, half, scratch, sums)
        if y % ROWS_PER_TOTAL == 0 or y == bottom - 1:
            _move_sums(sums, moments)
    return moments, energy


@uncounted
@inline
def _update_half(
    field: Field,
    gaussians: Gaussians,
    channels: int,
    beta: float,
    half: int,
    scratch: Floats2,
    sums: Floats3,
) -> float:
    features, posteriors = field
    k, energy = len(gaussians.heights), fill(0)
    for x in range(MARGIN, features.shape[2] - MARGIN, LANES):
        peak = fill(-np.inf)
        for j in range(k):
            support = beta * _neighbours(posteriors, half, j, x)
            odds = support + _log_density(features, gaussians, channels, half, j, x)
            store(scratch, (j, 0), odds)
            store(scratch, (k + j, 0), support)
            peak = where(odds > peak, odds, peak)
        total = agreement = fill(0)
        for j in range(k):
            odds = exp(load(scratch, (j, 0)) - peak)
            store(scratch, (j, 0), odds)
            total += odds
            agreement += odds * load(scratch, (k + j, 0))
        present = load(features, (half, channels, x))
        share = present / total
        # Each agreeing pair would be counted from both of its ends.
        energy += present * (peak + log(total)) - 0.5 * share * agreement
        for j in range(k):
            posterior = share * load(scratch, (j, 0))
            store(posteriors, (half, j, x), posterior)
            if pack(posterior > NEGLIGIBLE):
                _add_moments(features, gaussians.means, channels, half, j, x, posterior, sums)
    return float(lane_sum(energy))


@uncounted
@inline
def _neighbours(posteriors: Floats3, half: int, j: int, x: int) -> Lanes:
    """Return how many of each cell's four neighbours are expected in class j."""
    beside = load(posteriors, (half ^ 1, j, x)) + load(
        posteriors, (half ^ 1, j, x + 2 * (half & 1) - 1)
    )
    return beside + load(posteriors, (half - 2, j, x)) + load(posteriors, (half + 2, j, x))


@uncounted
@inline
def _log_density(
    features: Floats3, gaussians: Gaussians, channels: int, half: int, j: int, x: int
) -> Lanes:
    means, whiteners, heights = gaussians
    density = fill(heights[j])
    for row in range(channels):
        white = fill(0)
        for column in range(row + 1):
            offset = load(features, (half, column, x)) - means[j, column]
            white += whiteners[j, row, column] * offset
        density -= white * white
    return density


@uncounted
@inline
def _add_moments(
    features: Floats3,
    means: Floats2,
    channels: int,
    half: int,
    j: int,
    x: int,
    posterior: Lanes,
    sums: Floats3,
) -> None:
    term = 0
    for row in range(channels + 1):
        weighted = posterior
        if row < channels:
            weighted = posterior * (load(features, (half, row, x)) - means[j, row])
        for column in range(row + 1):
            product = weighted
            if column < channels:
                product = weighted * (load(features, (half, column, x)) - means[j, column])
            store(sums, (j, term, 0), load(sums, (j, term, 0)) + product)
            term += 1


@uncounted
@inline
def _move_sums(sums: Floats3, moments: Doubles3) -> None:
    for j in range(len(sums)):
        term = 0
        for row in range(moments.shape[1]):
            for column in range(row + 1):
                moments[j, row, column] += lane_sum(load(sums, (j, term, 0)))
                store(sums, (j, term, 0), fill(0))
                term += 1


def read_out(field: Field, shape: tuple[int, int]) -> tuple[Floats3, Labels2]:
    """Return the posteriors as (classes, height, width), and the likeliest class, from 1."""
    posteriors = np.empty((field.posteriors.shape[1], *shape), np.float32)
    labels = np.empty(shape, np.uint32)
    over_bands(_read_rows, shape, field.posteriors, posteriors, labels)
    return posteriors, labels


@kernel
def _read_rows(halves: Floats3, out: Floats3, labels: Labels2, top: int, bottom: int) -> None:
    width = out.shape[2]
    best = np.empty(width, np.float32)
    for y in range(top, bottom):
        winners = labels[y]
        for x in range(width):
            best[x] = winners[x] = 0
        for j in range(len(out)):
            row, even, odd = out[j, y], halves[2 * y + 2, j, MARGIN:], halves[2 * y + 3, j, MARGIN:]
            for x in range(width // 2):
                row[2 * x], row[2 * x + 1] = even[x], odd[x]
            if width % 2:
                row[width - 1] = even[width // 2]
            for x in range(width):
                winners[x] = max(winners[x], np.uint32(j + 1 if row[x] > best[x] else 0))
                best[x] = max(best[x], row[x])
