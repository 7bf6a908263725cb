"""The size, place and perimeter of each label, as scikit-image's `regionprops` defines them."""

import math
from dataclasses import dataclass

import numpy as np

from core.arrays import Doubles1, Labels1, Labels2, Longs1, Longs2, Mask1
from core.kernels import kernel
from core.regions.borders import rims
from core.regions.runs import Runs
from core.strips import strips

STRIP = 262_144  # pixels

# The length of outline through a rim pixel, by how many of its side and corner neighbours are
# on the same rim (Benkrid, Crookes and Benkrid 2000).
LENGTHS = np.zeros((5, 5))
LENGTHS[2:4, :3] = 1
LENGTHS[0, 2] = LENGTHS[1, 3] = math.sqrt(2)
LENGTHS[1, 1:3] = (1 + math.sqrt(2)) / 2


@dataclass(frozen=True)
class Extents:
    """One entry for each label that occurs, but 0, in order."""

    label: Labels1
    area: Longs1
    centroid_x: Doubles1
    centroid_y: Doubles1
    x: Longs1
    y: Longs1
    width: Longs1
    height: Longs1
    touches_border: Mask1


def extents_of(runs: Runs) -> Extents:
    totals = np.zeros((runs.highest + 1, 7), np.int64)
    _add_runs(runs, totals)
    present = np.flatnonzero(totals[1:, 0]).astype(np.uint32) + np.uint32(1)
    area, twice_sum_x, sum_y, left, top, right, bottom = totals[present].T
    height, width = runs.shape
    return Extents(
        label=present,
        area=area,
        centroid_x=twice_sum_x / (2 * area),
        centroid_y=sum_y / area,
        x=left,
        y=top,
        width=right - left,
        height=bottom - top,
        touches_border=(left == 0) | (top == 0) | (right == width) | (bottom == height),
    )


def perimeters_of(labels: Labels2) -> Doubles1:
    """Return, for each label from 0 up, the length of the line through its outermost pixels."""
    perimeters = np.zeros(int(labels.max()) + 1)
    for rows in strips(labels.shape, STRIP):
        # Two rows to either side tell which neighbours of the strip are on a rim.
        above = min(rows.start, 2)
        framed = np.pad(labels[rows.start - above : rows.stop + 2], 1)
        on_rim = rims(framed) & (framed > 0)
        framed *= on_rim
        on_rim[: 1 + above] = on_rim[1 + above + rows.stop - rows.start :] = False
        _add_rims(framed.ravel(), np.flatnonzero(on_rim), framed.shape[1], perimeters)
    return perimeters


@kernel
def _add_runs(runs: Runs, totals: Longs2) -> None:
    for y in range(len(runs.rows) - 1):
        start = 0
        for run in range(runs.rows[y], runs.rows[y + 1]):
            end, total = runs.ends[run], totals[runs.labels[run]]
            if total[0] == 0:
                total[3], total[4] = start, y
            total[0] += end - start
            total[1] += (end - start) * (start + end - 1)
            total[2] += (end - start) * y
            total[3], total[5], total[6] = min(total[3], start), max(total[5], end), y + 1
            start = end


@kernel
def _add_rims(rim: Labels1, places: Longs1, width: int, perimeters: Doubles1) -> None:
    for at in places:
        label, sides, corners = rim[at], 0, 0
        for offset in (-width, -1, 1, width):
            sides += rim[at + offset] == label
        for offset in (-width - 1, -width + 1, width - 1, width + 1):
            corners += rim[at + offset] == label
        perimeters[label] += LENGTHS[sides, corners]
