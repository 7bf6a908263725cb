"""One-dimensional filters, each given from its centre outward."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from core.arrays import Floats1

TRUNCATE = 4.0  # standard deviations, as in scipy.ndimage
QUICK_TRUNCATE = 3.0  # as OpenCV blurs 8-bit images; it leaves out 0.3% of the weight


class Operator(NamedTuple):
    """A separable gradient operator, scaled so that a ramp gives its slope."""

    smooth: Floats1  # along the edge; symmetric
    derive: Floats1  # across it; antisymmetric, and as long


def _three_by_three(centre: float, side: float) -> Operator:
    smooth = np.array([centre, side]) / (centre + 2 * side)
    return Operator(smooth.astype(np.float32), np.array([0, 0.5], np.float32))


OPERATORS = {
    "sobel": _three_by_three(2, 1),
    "scharr": _three_by_three(10, 3),
    "prewitt": _three_by_three(1, 1),
    "central": _three_by_three(1, 0),
}


def reach_of(sigma: float, truncate: float = TRUNCATE) -> int:
    return int(truncate * sigma + 0.5)


@lru_cache(maxsize=64)
def gaussian_taps(sigma: float, reach: int | None = None) -> Floats1:
    """Return a Gaussian that sums to 1. A sigma too small to reach a neighbour gives [1]."""
    reach = reach_of(sigma) if reach is None else reach
    taps = np.exp(-0.5 * (np.arange(reach + 1) / sigma) ** 2) if reach else np.ones(1)
    return np.asarray(taps / (2 * taps.sum() - taps[0]), np.float32)


def quick_taps(sigma: float) -> Floats1:
    """Return the shorter Gaussian with which Canny blurs."""
    return gaussian_taps(sigma, reach_of(sigma, QUICK_TRUNCATE))


@lru_cache(maxsize=64)
def gaussian_derivative(sigma: float) -> Operator:
    """Return the derivative of a Gaussian. Unscaled, it would read low below a sigma of 0.7."""
    smooth = gaussian_taps(sigma)
    steps = np.arange(len(smooth))
    derive = steps * smooth
    return Operator(smooth, (derive / (2 * np.sum(steps * derive))).astype(np.float32))
