"""How many clusters a spectrum shows."""

from typing import NamedTuple

import numpy as np

from core.arrays import Doubles1

CLEAR_NCUT_RATIO = 6.0  # a featureless strip has 4, between its first two modes
VAST_RATIO = 1000.0
CHEAP = 0.55  # of the cost of halving a featureless image
VERY_CHEAP = 0.15  # a jump to below this leaves true borders uncut
ZERO = 1e-8
CLEAR_AFFINITY_RATIO = 1.5
AFFINITY_MARGIN = 0.1  # of the largest eigenvalue; it keeps ratios in the tail from counting


class Gap(NamedTuple):
    k: int
    clear: bool


def ncut_gap(values: Doubles1, featureless: float) -> Gap:
    """Find the last large ratio between successive eigenvalues.

    `featureless` is the second eigenvalue that the graph would have if all pixels were alike.
    """
    cheap = int(np.count_nonzero(values < CHEAP * featureless))
    if cheap < 2:
        return Gap(1, len(values) > 1)
    ratios = values[2:] / np.maximum(values[1:-1], ZERO)
    needed = np.where(values[2:] < VERY_CHEAP * featureless, VAST_RATIO, CLEAR_NCUT_RATIO)
    if len(large := np.flatnonzero(ratios >= needed)):
        return Gap(int(large[-1]) + 2, True)
    return Gap(cheap, False)


def affinity_gap(values: Doubles1) -> Gap:
    """Find the largest ratio between successive eigenvalues."""
    if len(values) < 2 or values[0] < ZERO:
        return Gap(1, len(values) < 2)
    raised = np.maximum(values, 0) + AFFINITY_MARGIN * values[0]
    ratios = raised[:-1] / raised[1:]
    return Gap(int(np.argmax(ratios)) + 1, bool(ratios.max() >= CLEAR_AFFINITY_RATIO))
