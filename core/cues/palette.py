"""An image's own palette, and which of its entries are found side by side."""

import numpy as np

from core.arrays import Floats2, Floats3, Mask2
from core.clustering.lloyd import cluster
from core.cues.standard import sample
from core.kernels import kernel
from core.threads import one_blas_thread, over_bands

ENTRIES = 32
SOFTNESS = 0.04  # so that a smooth shade does not step from one entry to the next
TOLERANCE = 0.01
NEVER = 0.01  # the count of neighbourhoods for a pair that is in none


def memberships(planes: Floats3, valid: Mask2, seed: int) -> Floats3:
    """Return (entries, height, width): each pixel's shares in the nearest entries, summing to 1."""
    if not valid.any():
        return np.ones((1, *valid.shape), np.float32)
    points = sample(planes, valid, seed).T
    centres = cluster(points, ENTRIES, seed=seed, restarts=1, tolerance=TOLERANCE).centres
    shares = np.empty((len(centres), *valid.shape), np.float32)
    over_bands(_share_out, valid.shape, planes, np.require(centres, np.float32, "C"), shares)
    return shares


def association(histograms: Floats2, neighbourhoods: Floats3) -> Floats2:
    """Return, for each histogram and entry b, the mean of P(a, b) / P(a) P(b) over its entries a.

    P(a, b) is the chance of finding both in one neighbourhood. The ratio's logarithm is their
    pointwise mutual information (Isola et al., ECCV 2014).
    """
    places = neighbourhoods.reshape(len(neighbourhoods), -1)
    with one_blas_thread():
        together = places @ places.T + np.float32(NEVER)
        alone = together.sum(axis=0)
        return np.asarray(histograms @ (together * together.sum() / np.outer(alone, alone)))


@kernel
def _share_out(planes: Floats3, centres: Floats2, shares: Floats3, top: int, bottom: int) -> None:
    width, zero, one = planes.shape[2], np.float32(0), np.float32(1)
    nearest, total = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(top, bottom):
        for x in range(width):
            nearest[x], total[x] = np.inf, zero
        for entry in range(len(centres)):
            row = shares[entry, y]
            for x in range(width):
                row[x] = zero
            for channel in range(len(planes)):
                values, centre = planes[channel, y], centres[entry, channel]
                for x in range(width):
                    row[x] += (values[x] - centre) * (values[x] - centre)
            for x in range(width):
                nearest[x] = min(nearest[x], row[x])
        for entry in range(len(centres)):
            row = shares[entry, y]
            for x in range(width):
                # (1 − t / 4)⁴ stands in for exp(−t): it vectorises, and it reaches 0.
                root = max(one - (row[x] - nearest[x]) * np.float32(1 / 8 / SOFTNESS**2), zero)
                row[x] = (root * root) * (root * root)
                total[x] += row[x]
        for entry in range(len(centres)):
            row = shares[entry, y]
            for x in range(width):
                row[x] /= total[x]
