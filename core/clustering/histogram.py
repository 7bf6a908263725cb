"""The histogram of one channel, and its best division into intervals."""

from dataclasses import dataclass
from functools import reduce
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from core.arrays import (
    Array,
    Axes,
    Doubles1,
    Doubles2,
    Floats1,
    Ints1,
    Ints2,
    Labels2,
    Longs1,
    Mask2,
    Pixels,
)
from core.kernels import inline, kernel, step
from core.masks import blank
from core.threads import over_bands

Integers2 = Annotated[NDArray[np.uint8 | np.uint16], Axes(2, readonly=True)]

MOST_BINS = 65_536
BLOCK = 4096  # pixels, whose labels stay in the nearest cache from one cut to the next
LIGHTNESS = 8  # pixels counted or labelled in the time that one is filtered


@dataclass(frozen=True)
class Histogram:
    """Occupied bins, in rising order. Up to 65,536 distinct values each have their own."""

    means: Doubles1
    counts: Doubles1
    lowest: Doubles1
    highest: Doubles1
    scatter: float = 0.0  # the squared distances of values from the means of their bins

    def cuts(self, starts: Array) -> Floats1:
        """Return a value in the gap before each of these bins; those above it lie in the bin."""
        below, above = self.highest[starts - 1], self.lowest[starts]
        middle = ((below + above) / 2).astype(np.float32)
        cuts: Floats1 = np.where(middle < above, middle, below).astype(np.float32)
        return cuts

    def classes(self, starts: Array) -> tuple[Doubles1, float]:
        """Return the means of the intervals that begin at bin 0 and `starts`, and their error."""
        if not len(self.means):
            return self.means, 0.0
        limits = np.concatenate([[0], starts, [len(self.means)]])
        firsts, sizes = limits[:-1], limits[1:] - limits[:-1]
        totals = np.add.reduceat(self.means * self.counts, firsts)
        means = totals / np.add.reduceat(self.counts, firsts)
        offsets = self.means - means.repeat(sizes)
        return means, self.scatter + float((self.counts * offsets**2).sum())


def histogram(plane: Array, valid: Mask2 | None) -> Histogram:
    """Count the valid values of a contiguous map: uint8, uint16 or float32.

    Integers must be 0 where they are not valid, as an `Image`'s are.
    """
    if plane.dtype == np.float32:
        return _of_sorted(np.sort(plane if valid is None else plane[valid], axis=None))
    counts = reduce(np.add, over_bands(_count, _workload(plane), plane, 256**plane.itemsize))
    if valid is not None:
        counts[0] -= valid.size - np.count_nonzero(valid)
    (occupied,) = counts.nonzero()
    levels = occupied.astype(np.float64)
    return Histogram(levels, counts[occupied], levels, levels)


def _workload(plane: Array) -> tuple[int, int]:
    """Return a shape for `over_bands`, which expects more work on a pixel than a count or label."""
    return plane.shape[0], plane.shape[1] // LIGHTNESS


def _of_sorted(values: Floats1) -> Histogram:
    rises = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=rises[1:])
    if np.count_nonzero(rises) <= MOST_BINS:
        starts = np.flatnonzero(rises)
    else:
        # Even steps resolve the sparse tails; quantiles resolve the bulk, whatever the outliers.
        even = np.linspace(float(values[0]), float(values[-1]), MOST_BINS // 8, dtype=np.float32)
        quantiles = values[:: len(values) // (MOST_BINS // 8)]
        starts = np.unique(np.searchsorted(values, np.concatenate([even, quantiles])))
    limits = np.append(starts, len(values))
    means, scatter = _bin_means(values, limits)
    lowest, highest = values[starts].astype(np.float64), values[limits[1:] - 1].astype(np.float64)
    return Histogram(means, np.diff(limits).astype(np.float64), lowest, highest, scatter)


@kernel
def _bin_means(values: Floats1, limits: Longs1) -> tuple[Doubles1, float]:
    means, scatter = np.empty(len(limits) - 1), 0.0
    for index in range(len(means)):
        own = values[limits[index] : limits[index + 1]]
        total, squares = 0.0, 0.0
        for i in range(len(own)):
            offset = np.float64(own[i]) - own[0]
            total, squares = total + offset, squares + offset * offset
        means[index] = own[0] + total / len(own)
        scatter += squares - total * total / len(own)
    return means, scatter


@kernel
def _count(values: Integers2, levels: int, top: int, bottom: int) -> Doubles1:
    # Four tallies, so that a run of one value does not wait on one counter.
    tallies, flat = np.zeros((levels, 4), np.int32), values[top:bottom].reshape(-1)
    for group in range(len(flat) // 4):
        for tally in range(4):
            tallies[flat[4 * group + tally], tally] += np.int32(1)
    for value in flat[len(flat) // 4 * 4 :]:
        tallies[value, 0] += 1
    counts = np.zeros(levels)
    for level in range(levels):
        for tally in range(4):
            counts[level] += tallies[level, tally]
    return counts


def optimal_starts(levels: Array, counts: Array, k: int) -> Ints1:
    """Divide rising levels with positive counts into k intervals of the least squared error.

    Return the index at which each interval but the first begins; with fewer than k levels, each
    is an interval. This is k-means in one dimension, and Otsu's method for any k.
    """
    k = min(k, len(levels))
    return optimal_divisions(levels, counts, k)[-1] if k > 1 else np.empty(0, np.int32)


def optimal_divisions(levels: Array, counts: Array, most: int) -> list[Ints1]:
    """Return `optimal_starts` for each k from 1 to `most`, which is at most the count of levels."""
    if most < 1:
        return []
    table = _divide(np.ascontiguousarray(levels, float), np.ascontiguousarray(counts, float), most)
    return [table[cuts, :cuts] for cuts in range(most)]


@step
def _running_totals(levels: Doubles1, counts: Doubles1) -> Doubles2:
    """Total count, value and square outward from the median, so an outlier rounds only itself."""
    median, remaining = 0, counts.sum() / 2
    while remaining > counts[median]:
        median, remaining = median + 1, remaining - counts[median]
    totals = np.zeros((3, len(levels) + 1))
    for power in range(3):
        row = totals[power]
        for i in range(median, len(levels)):
            row[i + 1] = row[i] + counts[i] * (levels[i] - levels[median]) ** power
        for i in range(median - 1, -1, -1):
            row[i] = row[i + 1] - counts[i] * (levels[i] - levels[median]) ** power
    return totals


@inline
def _scatter(totals: Doubles2, start: int, end: int) -> float:
    """Return an interval's squared error, from running totals of count, value and square."""
    moment = totals[1, end] - totals[1, start]
    squares = totals[2, end] - totals[2, start]
    return float(squares - moment * moment / (totals[0, end] - totals[0, start]))


@kernel
def _divide(levels: Doubles1, counts: Doubles1, k: int) -> Ints2:
    """Minimise the intervals' errors by dynamic programming. Row j has the starts for j cuts."""
    totals, size = _running_totals(levels, counts), len(levels)
    errors, last_start = np.zeros((2, size + 1)), np.zeros((k, size + 1), np.int32)
    for end in range(1, size + 1):
        errors[0, end] = _scatter(totals, 0, end)
    for cuts in range(1, k):
        first_end = size if cuts == k - 1 else cuts + 1
        before, after = errors[(cuts - 1) % 2], errors[cuts % 2]
        _add_interval(totals, before, after, last_start[cuts], cuts, first_end)
    starts = np.zeros((k, k), np.int32)
    for row in range(k):
        end = size
        for cuts in range(row, 0, -1):
            end = starts[row, cuts - 1] = last_start[cuts, end]
    return starts


@step
def _add_interval(
    totals: Doubles2,
    before: Doubles1,
    after: Doubles1,
    last_start: Ints1,
    first_start: int,
    first_end: int,
) -> None:
    """Find the best start of one more interval, for every end from `first_end` on.

    It never falls as the end rises, so ends are visited in halving strides, each searching only
    between the answers of its two neighbours.
    """
    size, stride = totals.shape[1] - 1, 1
    while 2 * stride <= size - first_end + 1:
        stride *= 2
    while stride:
        for end in range(first_end + stride - 1, size + 1, 2 * stride):
            low = last_start[end - stride] if end - stride >= first_end else first_start
            high = last_start[end + stride] if end + stride <= size else size
            after[end] = np.inf
            for start in range(low, min(high + 1, end)):
                error = before[start] + _scatter(totals, start, end)
                if error < after[end]:
                    after[end], last_start[end] = error, start
        stride //= 2


def interval_labels(plane: Array, valid: Mask2 | None, cuts: Floats1) -> Labels2:
    """Label each value 1 + the number of cuts that it exceeds, and 0 where there is no data."""
    labels = np.empty(plane.shape, np.uint32)
    over_bands(_label_intervals, _workload(plane), plane[..., None], cuts, labels)
    if valid is not None:
        blank(labels.view(np.float32), valid)  # 0 has the same bits in both types
    return labels


@kernel
def _label_intervals(pixels: Pixels, cuts: Floats1, labels: Labels2, top: int, bottom: int) -> None:
    plane, out = pixels[top:bottom].reshape(-1), labels[top:bottom].reshape(-1)
    first = cuts[0] if len(cuts) else np.float32(np.inf)
    for start in range(0, len(out), BLOCK):
        values, row = plane[start : start + BLOCK], out[start : start + BLOCK]
        for x in range(len(row)):
            row[x] = 2 if np.float32(values[x]) > first else 1
        for cut in cuts[1:]:
            for x in range(len(row)):
                row[x] += np.uint32(np.float32(values[x]) > cut)
