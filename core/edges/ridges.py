"""Non-maximum suppression: the pixels at which the gradient peaks across the edge."""

from typing import NamedTuple

import numpy as np

from core.arrays import Array, Floats2, Mask2, ReadBytes3, Shorts2
from core.edges.gradient import (
    Filter,
    Stream,
    Three,
    advance,
    gradient_at,
    new_stream,
    slots_around,
)
from core.edges.hysteresis import PIECE, Chains, in_pieces, link_rows, mark
from core.edges.rows import BATCH, MARGIN, WIDE, new_rows
from core.kernels import inline, kernel, uncounted
from core.lanes import (
    Flags,
    Lanes,
    at_least,
    fill,
    load,
    load_within,
    pack,
    signed_like,
    store,
    store_upper_halves,
    store_within,
    unpack,
    where,
)
from core.lanes.prefetch import prefetch

COS_22_SQUARED = 0.85355339  # halfway between an axis and a diagonal
# Squared magnitudes this close are equal, so that rounding never decides between them.
TIE = 1 + 5e-5
LINE_BYTES = 64

Sector = tuple[Flags, Flags, Flags]  # the gradient is level, upright, or else falls to the right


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
    bearings: Floats2  # likewise: gx², negated unless the gradient falls to the right
    peaks: Floats2  # the largest square on a ridge, for each lane
    marks: tuple[Array, Array]


@uncounted
@inline
def _measure_row(raw: ReadBytes3, recipe: Filter, stream: Stream, thinner: Thinner, y: int) -> None:
    """Store each pixel's squared magnitude and its bearing."""
    slot, blurred = y % 3, slots_around(stream, y)
    _, width, depth = raw.shape
    coming = (y + len(recipe.blur) + BATCH + 1) * width
    for x in range(0, width, WIDE):
        # Pixels are read in bursts, which would otherwise wait for main memory.
        for line in range(0, depth * WIDE, LINE_BYTES):
            prefetch(raw, (coming + x) * depth + line)
        gx, gy, squared = gradient_at(recipe, stream, False, blurred, x)
        store(thinner.squares, (slot, MARGIN + x), squared)
        store(thinner.bearings, (slot, MARGIN + x), signed_like(gx * gx, gx * gy))
    _clear(thinner, y, width, width + 1)


@uncounted
@inline
def _clear(thinner: Thinner, y: int, start: int, stop: int) -> None:
    for x in range(start, stop, WIDE):
        store_within(thinner.squares, (y % 3, MARGIN + x), fill(0, WIDE))


@uncounted
@inline
def _neighbours(squares: Floats2, slots: Three, at: int, sector: Sector, side: int) -> Lanes:
    """Return the squares one step across the edge: before (side −1) or after (side 1)."""
    here, other = slots[1], slots[1 + side]
    level, upright, falling = sector
    near = load(squares, (other, at - side), WIDE)
    near = where(falling, load(squares, (other, at + side), WIDE), near)
    near = where(upright, load(squares, (other, at), WIDE), near)
    return where(level, load(squares, (here, at + side), WIDE), near)


@uncounted
@inline
def _ridges(thinner: Thinner, slots: Three, x: int, squared: Lanes) -> Flags:
    at = MARGIN + x
    bearing = load(thinner.bearings, (slots[1], at), WIDE)
    level = abs(bearing) > COS_22_SQUARED * squared
    upright = abs(bearing) < (1 - COS_22_SQUARED) * squared
    before = _neighbours(thinner.squares, slots, at, (level, upright, bearing > 0), -1)
    after = _neighbours(thinner.squares, slots, at, (level, upright, bearing > 0), 1)
    clearly = squared * (1 / TIE)
    # A clean step along an axis has two equal sides, and the first is taken.
    return (clearly > before) & (where(level | upright, squared * TIE, clearly) > after)


@uncounted
@inline
def _thin_row(thinner: Thinner, y: int, width: int, wanted: Wanted) -> None:
    valid, low, high, _, grades = wanted
    slots = (y + 2) % 3, y % 3, (y + 1) % 3
    peak = load(thinner.peaks, (0, 0), WIDE)
    for x in range(0, width, WIDE):
        squared = load(thinner.squares, (slots[1], MARGIN + x), WIDE)
        ridges = pack(squared >= low)
        if len(valid):
            ridges &= pack(load_within(valid, (y, x), WIDE) > 0)
        if ridges:
            ridges &= pack(_ridges(thinner, slots, x, squared))
        if len(grades):
            graded = where(unpack(PIECE(ridges)), squared, -squared)
            peak = where(graded > peak, graded, peak)
            store_upper_halves(grades, (y, x), graded)
        else:
            mark(thinner.marks, y, x, ridges, ridges & pack(squared >= high))
    store(thinner.peaks, (0, 0), peak)


@kernel
def find_ridges(raw: ReadBytes3, recipe: Filter, wanted: Wanted, top: int, bottom: int) -> float:
    """Mark and link, or else grade, the ridges of a band. Return the largest square graded."""
    height, width, _ = raw.shape
    first, last = max(top - 1, 0), min(bottom + 1, height)
    stream = new_stream(raw, recipe, first, last)
    rows, peaks = new_rows(2, 3, width, 1), new_rows(1, 1, WIDE, 0)[0]
    thinner = Thinner(rows[0], rows[1], peaks, in_pieces(wanted.chains))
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
    marks = in_pieces(chains)
    for y in range(top, bottom):
        for x in range(0, grades.shape[1], WIDE):
            candidates = at_least(grades, (y, x), low, WIDE)
            mark(marks, y, x, pack(candidates), pack(at_least(grades, (y, x), high, WIDE)))
    link_rows(chains, top, bottom, top, bottom)
