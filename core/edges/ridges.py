"""Non-maximum suppression: the pixels at which the gradient peaks across the edge."""

from typing import NamedTuple

import numpy as np

from core.arrays import Bits3, Floats2, Mask2, ReadBytes3, Shorts2
from core.edges.gradient import Filter, Stream, advance, gradient_at, new_stream
from core.edges.hysteresis import Chains, link_rows, mark
from core.edges.rows import BATCH, MARGIN, WIDE, new_rows, unsigned
from core.kernels import inline, kernel
from core.lanes import (
    Lanes,
    at_least,
    fill,
    load,
    load_within,
    pack,
    store,
    store_upper_halves,
    store_within,
    uncounted,
    unpack,
    where,
)
from core.lanes.prefetch import prefetch

LEVEL, UPRIGHT, FALLING = range(3)  # which way the gradient points, if not up to the right
COS_22_SQUARED = 0.85355339  # halfway between an axis and a diagonal
# Squared magnitudes this close are equal, so that rounding never decides between them.
TIE = 1 + 5e-5


class Wanted(NamedTuple):
    """Where ridges go: sorted by two squared thresholds, or graded if those are not yet known."""

    valid: Mask2  # empty when every pixel has data
    low: np.float32
    high: np.float32
    chains: Chains
    grades: Shorts2  # empty, or the upper 16 bits of each squared magnitude, negated off ridges


class Thinner(NamedTuple):
    """The latest three rows of the gradient; row y is in slot y mod 3."""

    squares: Floats2  # (slot, margin + x); 0 outside the image
    sectors: Bits3  # (slot, word, LEVEL or UPRIGHT or FALLING)
    peaks: Floats2  # the largest square on a ridge, for each lane


@uncounted
@inline
def _measure_row(raw: ReadBytes3, recipe: Filter, stream: Stream, thinner: Thinner, y: int) -> None:
    """Store each pixel's squared magnitude, and the nearest of four directions."""
    slot, sectors = unsigned(y % 3), thinner.sectors
    _, width, depth = raw.shape
    coming = (y + len(recipe.blur) + BATCH + 1) * width
    for x in range(0, width, WIDE):
        # Pixels are read in bursts, which would otherwise wait for main memory.
        for line in range(depth):
            prefetch(raw, (coming + x) * depth + line * WIDE)
        gx, gy, squared = gradient_at(recipe, stream, False, y, x)
        store(thinner.squares, (slot, MARGIN + x), squared)
        word = unsigned(x // WIDE)
        sectors[slot, word, LEVEL] = pack(gx * gx > COS_22_SQUARED * squared)
        sectors[slot, word, UPRIGHT] = pack(gy * gy > COS_22_SQUARED * squared)
        sectors[slot, word, FALLING] = pack(gx * gy > 0)
    _clear(thinner, y, width, width + 1)


@uncounted
@inline
def _clear(thinner: Thinner, y: int, start: int, stop: int) -> None:
    for x in range(start, stop, WIDE):
        store_within(thinner.squares, (y % 3, MARGIN + x), fill(0, WIDE))


@uncounted
@inline
def _neighbours(thinner: Thinner, slots: tuple[int, int, int], x: int, side: int) -> Lanes:
    """Return the squares one step across the edge: before (side −1) or after (side 1)."""
    squares, here, other = thinner.squares, slots[1], slots[1 + side]
    sector, at = thinner.sectors[unsigned(here), unsigned(x // WIDE)], MARGIN + x
    falling, rising = (
        load(squares, (other, at + side), WIDE),
        load(squares, (other, at - side), WIDE),
    )
    near = where(unpack(sector[FALLING]), falling, rising)
    near = where(unpack(sector[UPRIGHT]), load(squares, (other, at), WIDE), near)
    return where(unpack(sector[LEVEL]), load(squares, (here, at + side), WIDE), near)


@uncounted
@inline
def _ridges(thinner: Thinner, slots: tuple[int, int, int], x: int, squared: Lanes) -> np.uint64:
    before, after = _neighbours(thinner, slots, x, -1), _neighbours(thinner, slots, x, 1)
    sector = thinner.sectors[unsigned(slots[1]), unsigned(x // WIDE)]
    clearly = squared * (1 / TIE)
    # A clean step along an axis has two equal sides, and the first is taken.
    tied = (sector[LEVEL] | sector[UPRIGHT]) & pack(squared * TIE > after)
    ridges: np.uint64 = pack(clearly > before) & (pack(clearly > after) | tied)
    return ridges


@uncounted
@inline
def _thin_row(thinner: Thinner, y: int, width: int, wanted: Wanted) -> None:
    valid, low, high, chains, grades = wanted
    slots = (y + 2) % 3, y % 3, (y + 1) % 3
    peak = load(thinner.peaks, (0, 0), WIDE)
    for x in range(0, width, WIDE):
        squared = load(thinner.squares, (slots[1], MARGIN + x), WIDE)
        ridges = pack(squared >= low)
        if len(valid):
            ridges &= pack(load_within(valid, (y, x), WIDE) > 0)
        if ridges:
            ridges &= _ridges(thinner, slots, x, squared)
        if len(grades):
            graded = where(unpack(ridges), squared, -squared)
            peak = where(graded > peak, graded, peak)
            store_upper_halves(grades, (y, x), graded)
        else:
            mark(chains, y, x, ridges, ridges & pack(squared >= high))
    store(thinner.peaks, (0, 0), peak)


@kernel
def find_ridges(raw: ReadBytes3, recipe: Filter, wanted: Wanted, top: int, bottom: int) -> float:
    """Mark and link, or else grade, the ridges of a band. Return the largest square graded."""
    height, width, _ = raw.shape
    first, last = max(top - 1, 0), min(bottom + 1, height)
    stream = new_stream(raw, recipe, first, last)
    sectors = np.empty((3, width // WIDE + 1, 3), np.uint64)
    thinner = Thinner(new_rows(1, 3, width, 1)[0], sectors, new_rows(1, 1, WIDE, 0)[0])
    for y in range(first, bottom + 1):
        if y < last:
            advance(raw, recipe, stream, y)
            _measure_row(raw, recipe, stream, thinner, y)
        else:
            _clear(thinner, y, 0, width)
        if y > top:
            _thin_row(thinner, y - 1, width, wanted)
    if not len(wanted.grades):
        link_rows(wanted.chains, top, bottom, top, bottom)
    peak = 0.0
    for lane in range(WIDE):
        peak = max(peak, thinner.peaks[0, lane])
    return peak


@kernel
def sort_grades(
    grades: Shorts2, low: int, high: int, chains: Chains, top: int, bottom: int
) -> None:
    """Mark and link the ridges of a band, as `find_ridges` does when it knows the thresholds."""
    for y in range(top, bottom):
        for x in range(0, grades.shape[1], WIDE):
            candidates = at_least(grades, (y, x), low, WIDE)
            mark(chains, y, x, pack(candidates), pack(at_least(grades, (y, x), high, WIDE)))
    link_rows(chains, top, bottom, top, bottom)
