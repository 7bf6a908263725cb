"""Which regions touch."""

import numpy as np

from core.arrays import Labels1, Labels2, Longs1
from core.kernels import kernel
from core.regions.runs import Runs, touching


def adjacency(runs: Runs) -> Labels2:
    """Return each pair of 4-neighbouring labels once, as rows of (higher, lower); 0 is in none.

    The rows are in order of their higher label.
    """
    offsets = np.zeros(runs.highest + 1, np.int64)
    _sort_contacts(runs, offsets, np.empty(0, np.uint32))
    offsets = np.concatenate(([0], np.cumsum(offsets)))
    lower = np.empty(offsets[-1], np.uint32)
    _sort_contacts(runs, offsets[:-1].copy(), lower)
    pairs = np.empty((len(lower), 2), np.uint32)
    return pairs[: _drop_repeats(offsets, lower, pairs)]


@kernel
def _sort_contacts(runs: Runs, cursors: Longs1, lower: Labels1) -> None:
    """One pass of a counting sort by higher label: with an empty `lower`, it only counts."""
    pairs = np.empty((3 * runs.ends[-1], 2), np.uint32)
    for y in range(len(runs.rows) - 1):
        for pair in range(touching(runs, y, pairs)):
            one, other = runs.labels[pairs[pair, 0]], runs.labels[pairs[pair, 1]]
            low, high = min(one, other), max(one, other)
            if 0 < low < high:
                if len(lower):
                    lower[cursors[high]] = low
                cursors[high] += 1


@kernel
def _drop_repeats(offsets: Longs1, lower: Labels1, pairs: Labels2) -> int:
    last_seen_by = np.zeros(len(offsets), np.uint32)
    count = 0
    for high in range(len(offsets) - 1):
        for low in lower[offsets[high] : offsets[high + 1]]:
            if last_seen_by[low] != high:
                last_seen_by[low] = high
                pairs[count, 0], pairs[count, 1] = high, low
                count += 1
    return count
