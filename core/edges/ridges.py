"""Non-maximum suppression: the pixels at which the gradient peaks across the edge."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats2, Floats3, Mask2, Pixels, Shorts2
from core.edges.gradient import GX, GY, SQUARED, Filter, gradient_row, new_stream
from core.edges.hysteresis import Chains, link_rows, mark
from core.edges.rows import margin_of, new_rows, rounded_up
from core.kernels import inline, kernel, step
from core.lanes import (
    LANES,
    Flags,
    fill,
    load,
    load_within,
    pack,
    store,
    store_within,
    upper_half,
    where,
)

TAN_22 = 0.41421356  # halfway between an axis and a diagonal
# Squared magnitudes this close are equal, so that rounding never decides between them.
TIE = 1 + 5e-5


class Wanted(NamedTuple):
    """Where ridges go: sorted by two squared thresholds, or graded if those are not yet known."""

    valid: Mask2  # empty when every pixel has data
    low: np.float32
    high: np.float32
    chains: Chains
    grades: Shorts2  # empty, or the upper 16 bits of each squared magnitude, negated off ridges


@inline
def _is_ridge(rows: Floats3, above: int, here: int, below: int, x: int) -> Flags:
    """Compare each pixel with its two neighbours in the nearest of four directions."""
    gx, gy = load(rows, (here, GX, x)), load(rows, (here, GY, x))
    level, upright = abs(gy) < TAN_22 * abs(gx), abs(gx) < TAN_22 * abs(gy)
    falling = gx * gy > 0
    before = where(
        falling, load(rows, (above, SQUARED, x - 1)), load(rows, (above, SQUARED, x + 1))
    )
    after = where(falling, load(rows, (below, SQUARED, x + 1)), load(rows, (below, SQUARED, x - 1)))
    before = where(upright, load(rows, (above, SQUARED, x)), before)
    after = where(upright, load(rows, (below, SQUARED, x)), after)
    before = where(level, load(rows, (here, SQUARED, x - 1)), before)
    after = where(level, load(rows, (here, SQUARED, x + 1)), after)
    # A clean step along an axis has two equal sides, and the first is taken.
    after *= where(level | upright, 1 / TIE, TIE)
    squared = load(rows, (here, SQUARED, x))
    return (squared > TIE * before) & (squared > after)


@step
def _thin_row(rows: Floats3, y: int, width: int, wanted: Wanted, peaks: Floats2) -> None:
    valid, low, high, chains, grades = wanted
    above, here, below = (y + 2) % 3, y % 3, (y + 1) % 3
    start, peak = margin_of(1), load(peaks, (0, 0))
    for x in range(0, width, LANES):
        squared = load(rows, (here, SQUARED, start + x))
        ridge = _is_ridge(rows, above, here, below, start + x)
        if len(valid):
            ridge = ridge & (load_within(valid, (y, x)) > 0)
        if len(grades):
            graded = where(ridge, squared, -squared)
            peak = where(graded > peak, graded, peak)
            store_within(grades, (y, x), upper_half(graded))
        else:
            mark(chains, y, x, pack(ridge & (squared >= low)), pack(ridge & (squared >= high)))
    store(peaks, (0, 0), peak)


@inline
def _clear(rows: Floats3, slot: int, start: int, stop: int) -> None:
    for x in range(start, stop, LANES):
        store_within(rows, (slot, SQUARED, margin_of(1) + x), fill(0))


@kernel
def find_ridges(pixels: Pixels, recipe: Filter, wanted: Wanted, top: int, bottom: int) -> float:
    """Mark and link, or else grade, the ridges of a band. Return the largest square graded."""
    height, width, _ = pixels.shape
    stream = new_stream(pixels.shape, recipe, max(top - 1, 0), min(bottom + 1, height))
    rows = new_rows(3, 3, rounded_up(width, LANES) + 2 * margin_of(1))
    peaks = new_rows(1, 1, LANES)[0]
    for y in range(max(top - 1, 0), bottom + 1):
        if y < height:
            gradient_row(pixels, recipe, stream, y, rows[y % 3])
        # Outside the image there is no gradient.
        _clear(rows, y % 3, width if y < height else 0, width + 1)
        if y > top:
            _thin_row(rows, y - 1, width, wanted, peaks)
    if not len(wanted.grades):
        link_rows(wanted.chains, top, bottom, top, bottom)
    peak = 0.0
    for lane in range(LANES):
        peak = max(peak, peaks[0, lane])
    return peak


@kernel
def sort_grades(
    grades: Shorts2, low: int, high: int, chains: Chains, top: int, bottom: int
) -> None:
    """Mark and link the ridges of a band, as `find_ridges` does when it knows the thresholds."""
    for y in range(top, bottom):
        for x in range(0, grades.shape[1], LANES):
            lanes = load_within(grades, (y, x))
            mark(chains, y, x, pack(lanes >= low), pack(lanes >= high))
    link_rows(chains, top, bottom, top, bottom)
