"""Regions as polygons on pixel corners."""

from typing import NamedTuple

import numpy as np

from core.arrays import Bytes1, Ints2, Labels1, Labels2, Longs1, Mask1, Mask2
from core.kernels import inline, kernel, uncounted
from core.regions.borders import label_at
from core.regions.components import connect
from core.regions.runs import Runs

OPEN, CLOSE, COMMA, ZERO = b"[],0"


class Rings(NamedTuple):
    """Closed lines, each with its part on the right. A part's first ring is its outer one."""

    corners: Ints2  # (x, y)
    starts: Longs1  # ring i has the corners from starts[i] up to starts[i + 1]
    parts: Labels1


def polygons_of(runs: Runs) -> list[tuple[int, bytes]]:
    """Return, for each label that occurs, how many polygons it has, and those as JSON arrays.

    A polygon is [outer ring, hole, …], a ring is [[x, y], …], and commas part the polygons.
    No ring touches itself, so the polygons are valid as simple features.
    """
    parts, owners = connect(runs)
    rings = _rings_of(parts)
    order = np.lexsort((rings.parts, owners[rings.parts]))
    outer = np.diff(rings.parts[order], prepend=0) != 0

    corner_size = len(f"[{runs.shape[1]},{runs.shape[0]}],")
    text = np.empty((len(rings.corners) + 2 * len(order)) * corner_size, np.uint8)
    offsets = np.zeros(len(order) + 1, np.int64)
    _write(rings, order, outer, text, offsets)

    firsts = np.flatnonzero(np.diff(owners[rings.parts[order]], prepend=0, append=0))
    limits, counts = offsets[firsts].tolist(), np.add.reduceat(outer, firsts[:-1]).tolist()
    return [
        (count, text[start : end - 1].tobytes())
        for count, start, end in zip(counts, limits, limits[1:], strict=False)
    ]


def _rings_of(parts: Runs) -> Rings:
    most = len(parts.labels)
    corners = np.empty((4 * most, 2), np.int32)
    rings = Rings(corners, np.zeros(most + 1, np.int64), np.empty(most, np.uint32))
    count = _trace(parts, parts.painted(), np.zeros(parts.shape, np.bool_), rings)
    return Rings(corners[: rings.starts[count]], rings.starts[: count + 1], rings.parts[:count])


@kernel
def _trace(runs: Runs, parts: Labels2, passed: Mask2, rings: Rings) -> int:
    """Follow a ring from the left side of every run that no ring has passed yet."""
    count = 0
    for y in range(len(parts)):
        x = 0
        for run in range(runs.rows[y], runs.rows[y + 1]):
            part = runs.labels[run]
            if part and not passed[y, x] and label_at(parts, y, x - 1) != part:
                found = _follow(parts, y, x, passed, rings.corners[rings.starts[count] :])
                rings.parts[count], rings.starts[count + 1] = part, rings.starts[count] + found
                count += 1
            x = runs.ends[run]
    return count


@uncounted
@inline
def _follow(parts: Labels2, y: int, x: int, passed: Mask2, corners: Ints2) -> int:
    """Walk up the left side of a pixel and on round the ring; return the number of corners."""
    part, count = parts[y, x], 0
    y, dx, dy = y + 1, 0, -1
    while dy >= 0 or not passed[y - 1, x]:
        x, y = x + dx, y + dy
        if dy < 0:
            passed[y, x] = True
        # Where a part touches itself at a corner, turning left keeps the two rings apart.
        if label_at(parts, y + (dy - dx - 1) // 2, x + (dx + dy - 1) // 2) == part:
            dx, dy = dy, -dx
        elif label_at(parts, y + (dy + dx - 1) // 2, x + (dx - dy - 1) // 2) != part:
            dx, dy = -dy, dx
        else:
            continue
        corners[count, 0], corners[count, 1] = x, y
        count += 1
    return count


@kernel
def _write(rings: Rings, order: Longs1, outer: Mask1, text: Bytes1, offsets: Longs1) -> None:
    """Write the rings in order, each followed by a comma. Python's own JSON is far slower."""
    at = 0
    for turn, ring in enumerate(order):
        if outer[turn]:
            at = _put(text, at, OPEN)
        at = _put(text, at, OPEN)
        first, last = rings.starts[ring], rings.starts[ring + 1]
        for corner in range(first, last):
            at = _put(text, _put_corner(text, at, rings.corners, corner), COMMA)
        at = _put(text, _put_corner(text, at, rings.corners, first), CLOSE)
        if turn + 1 == len(order) or outer[turn + 1]:
            at = _put(text, at, CLOSE)
        at = offsets[turn + 1] = _put(text, at, COMMA)


@uncounted
@inline
def _put_corner(text: Bytes1, at: int, corners: Ints2, corner: int) -> int:
    at = _put_number(text, _put(text, at, OPEN), corners[corner, 0])
    at = _put_number(text, _put(text, at, COMMA), corners[corner, 1])
    return _put(text, at, CLOSE)


@uncounted
@inline
def _put_number(text: Bytes1, at: int, number: int) -> int:
    end, power = at + 1, 10
    while power <= number:
        end, power = end + 1, power * 10
    rest = np.uint32(number)
    for place in range(end - 1, at - 1, -1):
        _put(text, place, ZERO + int(rest % np.uint32(10)))
        rest //= np.uint32(10)
    return end


@uncounted
@inline
def _put(text: Bytes1, at: int, character: int) -> int:
    text[np.uint64(at)] = character
    return at + 1
