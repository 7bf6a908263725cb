"""The few rows that a filter needs at a time, kept where the CPU's cache can hold them.

Beyond its border an image is mirrored (c b a | a b c), so the border is no edge.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Longs1
from core.kernels import inline, step, uncounted
from core.lanes import LANES, Lanes, fill, load, shifted, store

WIDE = 2 * LANES  # four registers, enough to hide the work of fetching each tap
BATCH = 4  # rows filtered down together, while the rows that they share are in the nearest cache
CACHE_LINE = 16  # floats
MARGIN = 2 * CACHE_LINE  # before pixel 0 of a row that is filtered no further than 3×3

unsigned = np.uint64  # such an index needs no check for counting from the end


class Ring(NamedTuple):
    """The latest rows of an image, each of which takes the slot of one that is done with."""

    rows: Floats3  # (slot, channel, margin + x)
    slots: Longs1  # the slot of row y is slots[y − first], also where y is mirrored
    first: int
    filled: Longs1  # one item: the next row to write


@inline
def mirrored(index: int, size: int) -> int:
    while not 0 <= index < size:
        index = -1 - index if index < 0 else 2 * size - 1 - index
    return index


@inline
def rounded_up(count: int, unit: int) -> int:
    return (count + unit - 1) // unit * unit


@inline
def margin_of(reach: int) -> int:
    return rounded_up(reach, CACHE_LINE) + CACHE_LINE


@step
def new_rows(count: int, channels: int, width: int, reach: int) -> Floats3:
    """Return zeros with room for whole vectors, and for `margin_of(reach)` on both sides.

    Each row starts on a cache line, and the spare line keeps rows out of each other's cache sets.
    """
    length = rounded_up(width + CACHE_LINE, WIDE) + 2 * margin_of(reach) + CACHE_LINE
    size = count * channels * length
    memory = np.zeros(size + CACHE_LINE, np.float32)
    start = -(np.int64(memory.ctypes.data) // 4) % CACHE_LINE
    return memory[start : start + size].reshape(count, channels, length)


@step
def new_ring(shape: tuple[int, ...], reach: int, ahead: int, top: int, bottom: int) -> Ring:
    """Return a ring to filter rows `top` to `bottom` of an image, up to `ahead` rows early."""
    height, width, channels = shape
    count = min(2 * reach + 1 + ahead, height)
    slots = np.empty(bottom - top + 2 * reach + ahead, np.int64)
    for index in range(len(slots)):
        slots[index] = mirrored(top - reach + index, height) % count
    filled = np.empty(1, np.int64)
    filled[0] = max(top - reach, 0)
    return Ring(new_rows(count, channels, width, 1), slots, top - reach, filled)


@uncounted
@inline
def missing_rows(ring: Ring, stop: int) -> range:
    """Return the rows before `stop` that the caller must now write."""
    start, ring.filled[0] = ring.filled[0], stop
    return range(start, stop)


@uncounted
@inline
def slot_of(ring: Ring, y: int) -> int:
    slot: int = ring.slots[unsigned(y - ring.first)]
    return slot


@uncounted
@inline
def ring_lanes(ring: Ring, channel: int, y: int, x: int) -> Lanes:
    return load(ring.rows, (slot_of(ring, y), channel, MARGIN + x), WIDE)


@uncounted
@inline
def mirror_ends(lines: Floats2, line: int, width: int, reach: int) -> None:
    row, start = unsigned(line), margin_of(reach)
    end = start + width
    # Both ends grow together, so a row shorter than the reach is mirrored again and again.
    for distance in range(reach):
        lines[row, unsigned(start - 1 - distance)] = lines[row, unsigned(start + distance)]
        lines[row, unsigned(end + distance)] = lines[row, unsigned(end - 1 - distance)]


@uncounted
@inline
def filter_down(ring: Ring, top: int, x: int, taps: Floats1, sign: int, batch: Floats3) -> None:
    """Filter the columns from `x` on, for a batch of rows. `sign` is −1 for antisymmetric taps.

    Rows are taken two at a time, so that each load serves both.
    """
    at = margin_of(len(taps) - 1) + x
    for channel in range(batch.shape[1]):
        for y in range(top, top + len(batch), 2):
            above, below = ring_lanes(ring, channel, y, x), ring_lanes(ring, channel, y + 1, x)
            first, second = taps[0] * above, taps[0] * below
            for distance in range(1, len(taps)):
                higher = ring_lanes(ring, channel, y - distance, x)
                lower = ring_lanes(ring, channel, y + 1 + distance, x)
                first += taps[unsigned(distance)] * (below + sign * higher)
                second += taps[unsigned(distance)] * (lower + sign * above)
                above, below = higher, lower
            store(batch, (y - top, channel, at), first)
            store(batch, (y - top + 1, channel, at), second)


@uncounted
@inline
def filter_across(lines: Floats2, taps: Floats1, sign: int, width: int, out: Floats2) -> None:
    """Filter one row of a batch across, into a row like a ring's.

    Unaligned loads set the pace, so only every other offset is loaded: it serves the even taps of
    one pixel and the odd taps of the next.
    """
    reach = len(taps) - 1
    for line in range(len(out)):
        mirror_ends(lines, line, width, reach)
        earlier = fill(0, WIDE)
        for x in range(-CACHE_LINE, width, WIDE):
            at = margin_of(reach) + x
            left = load(lines, (line, at), WIDE)
            even, odd = taps[0] * left, fill(0, WIDE)
            for distance in range(2, reach + 1, 2):
                right = load(lines, (line, at + distance), WIDE)
                odd += taps[unsigned(distance - 1)] * (right + sign * left)
                left = load(lines, (line, at - distance), WIDE)
                even += taps[unsigned(distance)] * (right + sign * left)
            if reach % 2:
                right = load(lines, (line, at + reach + 1), WIDE)
                odd += taps[unsigned(reach)] * (right + sign * left)
            store(out, (line, MARGIN + x), even + shifted(earlier, odd))
            earlier = odd
