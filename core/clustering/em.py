"""Fitting a Gaussian mixture by expectation and maximisation, on standardised features."""

import math
from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Doubles1, Doubles2, Doubles3
from core.clustering.meanfield import Field, Gaussians, sweep
from core.progress import report

VARIANCE_FLOOR = 1e-6  # added to every variance; the data's own is 1
MOST_ITERATIONS = 300
STILL = 1e-5  # of the cells; fewer changing class is no movement
EMPTY = 1e-3  # cells; a class with fewer keeps its shape


@dataclass(frozen=True)
class Mixture:
    weights: Doubles1
    means: Doubles2
    covariances: Doubles3
    least_variance: float = 0.0  # in any direction

    @classmethod
    def around(cls, centres: Array, variances: Array | float) -> "Mixture":
        """Return classes of equal weight and spread, which divide the data as k-means does."""
        k, channels = centres.shape
        covariance = np.eye(channels) * (variances + VARIANCE_FLOOR)
        return cls(np.full(k, 1 / k), centres.astype(np.float64), np.tile(covariance, (k, 1, 1)))

    def gaussians(self, emphasis: float = 1.0) -> Gaussians:
        """Return the classes for `sweep`, with their weights raised to the power `emphasis`."""
        factors = np.linalg.cholesky(self.covariances)
        volumes = np.log(math.sqrt(2 * math.pi) * factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
        heights = emphasis * np.log(self.weights) - volumes
        whiteners = np.linalg.inv(factors) * math.sqrt(0.5)
        return Gaussians(*(one.astype(np.float32) for one in (self.means, whiteners, heights)))

    def refitted(self, moments: Doubles3) -> "Mixture":
        """The maximisation step, from the moments that `sweep` took about these means."""
        mass = np.maximum(moments[:, -1, -1], EMPTY)
        averages = moments / mass[:, None, None]
        shifts, lower = averages[:, -1, :-1], averages[:, :-1, :-1]
        variances, axes = np.linalg.eigh(lower - shifts[:, :, None] * shifts[:, None], "L")
        variances = np.maximum(variances, self.least_variance) + VARIANCE_FLOOR
        covariances = axes * variances[:, None] @ axes.mT
        covariances[mass == EMPTY] = self.covariances[mass == EMPTY]
        return Mixture(mass / mass.sum(), self.means + shifts, covariances, self.least_variance)


@dataclass(frozen=True)
class Fit:
    mixture: Mixture
    energy: float  # the free energy per cell
    iterations: int
    converged: bool


def fit(
    field: Field, mixture: Mixture, beta: float, tolerance: float, emphasis: float = 1.0
) -> Fit:
    """Iterate until the free energy per cell changes by less than `tolerance`, twice running.

    A class whose colours lie on a line or plane has a width that rounding decides, so the energy
    may jitter by more than that. It is then enough that it sets no record while no cells move.
    The field is left with the posteriors of the mixture that is returned.
    """
    previous, calm, progress = -math.inf, 0, 0.0
    record, shares = -math.inf, np.zeros_like(mixture.weights)
    for iteration in range(1, MOST_ITERATIONS + 1):
        moments, total = sweep(field, mixture.gaussians(emphasis), beta)
        masses = moments[:, -1, -1]
        energy = total / masses.sum()
        change, previous = abs(energy - previous), energy
        moved, shares = np.abs(masses / masses.sum() - shares).sum(), masses / masses.sum()
        stalled, record = moved < STILL and energy < record + tolerance, max(record, energy)
        calm = calm + 1 if change < tolerance or stalled else 0
        if calm == 2 or iteration == MOST_ITERATIONS:
            break
        mixture = mixture.refitted(moments)
        # The change falls about geometrically, from 1 to the tolerance.
        progress = max(progress, math.log(max(change, tolerance)) / math.log(tolerance))
        report(progress, "fitting the mixture")
    return Fit(mixture, energy, iteration, calm == 2)
