"""The few rows that a filter needs at a time, kept where the CPU's cache can hold them.

Beyond its border an image is mirrored (c b a | a b c), so the border is no edge.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Longs1
from core.kernels import inline, step
from core.lanes import LANES, Lanes, load

CACHE_LINE = 16  # floats


class Ring(NamedTuple):
    """The latest rows of an image, each of which takes the slot of one that is done with."""

    rows: Floats3  # (slot, channel, x)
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


@step
def new_rows(count: int, channels: int, width: int) -> Floats3:
    """Return zeros that start on a cache line, with room for whole lanes in each row."""
    width = rounded_up(width, LANES)
    size = count * channels * width
    memory = np.zeros(size + CACHE_LINE, np.float32)
    start = -(np.int64(memory.ctypes.data) // 4) % CACHE_LINE
    return memory[start : start + size].reshape(count, channels, width)


@step
def new_line(count: int, width: int, reach: int) -> Floats2:
    """Return rows to filter across. Pixel x is at `margin_of(reach) + x`."""
    lines: Floats2 = new_rows(1, count, rounded_up(width, LANES) + 2 * margin_of(reach))[0]
    return lines


@inline
def margin_of(reach: int) -> int:
    return rounded_up(reach, CACHE_LINE)


@step
def new_ring(shape: tuple[int, ...], reach: int, top: int, bottom: int) -> Ring:
    """Return a ring for filtering rows `top` to `bottom` of a (height, width, channels) image."""
    height, width, channels = shape
    count = min(2 * reach + 1, height)
    slots = np.empty(bottom - top + 2 * reach, np.int64)
    for index in range(len(slots)):
        slots[index] = mirrored(top - reach + index, height) % count
    filled = np.empty(1, np.int64)
    filled[0] = max(top - reach, 0)
    return Ring(new_rows(count, channels, width), slots, top - reach, filled)


@inline
def missing_rows(ring: Ring, stop: int) -> range:
    """Return the rows before `stop` that the caller must now write."""
    start, ring.filled[0] = ring.filled[0], stop
    return range(start, stop)


@inline
def slot_of(ring: Ring, y: int) -> int:
    return ring.slots[np.uint64(y - ring.first)]  # type: ignore[no-any-return]


@inline
def ring_lanes(ring: Ring, channel: int, y: int, x: int) -> Lanes:
    return load(ring.rows, (slot_of(ring, y), channel, x))


@inline
def mirror_ends(lines: Floats2, line: int, width: int, reach: int) -> None:
    start = margin_of(reach)
    end = start + width
    # Both ends grow together, so a row shorter than the reach is mirrored again and again.
    for distance in range(reach):
        lines[line, start - 1 - distance] = lines[line, start + distance]
        lines[line, end + distance] = lines[line, end - 1 - distance]


@inline
def smooth_across(lines: Floats2, line: int, x: int, taps: Floats1) -> Lanes:
    total = taps[0] * load(lines, (line, x))
    for distance in range(1, len(taps)):
        total += taps[distance] * (
            load(lines, (line, x + distance)) + load(lines, (line, x - distance))
        )
    return total
