"""One step of mean shift: the mean offset of the samples in a window, sixteen at a time.

Distances are squared, and in bandwidths. A point is its channels, then x and y in cells.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats2
from core.clustering.exponential import exp
from core.kernels import inline, uncounted
from core.lanes import Lanes, fill, lane_sum, load, load_within, store, store_within, where

WIDTH = 16  # lanes: one row of a window of radius 8
COUNTING = np.arange(WIDTH, dtype=np.float32)
EPANECHNIKOV, GAUSSIAN, RECTANGULAR = range(3)
GAUSSIAN_REACH = 3.0  # standard deviations
FUSED = 3  # channels whose sums stay in registers
FAR = 1e37  # the first channel of padding and of cells without data, which no window admits


class Samples(NamedTuple):
    """Planes of features in bandwidths, flattened, each row followed by WIDTH of padding."""

    values: Floats1
    channels: int  # at least FUSED; those that the image lacks are 0
    height: int
    width: int
    cell: np.float32  # a cell's side in bandwidths; 0 for one row, sorted by its first channel
    kernel: int


class Window(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int


@inline
def _combine(distance: Lanes, offset: Lanes, kernel: int) -> Lanes:
    """Add one more axis to a distance. In a box, the distance is the largest along any axis."""
    square = offset * offset
    if kernel == RECTANGULAR:
        return where(distance < square, square, distance)
    return distance + square


@inline
def _weight(distance: Lanes, kernel: int) -> Lanes:
    if kernel == GAUSSIAN:
        return where(distance < GAUSSIAN_REACH**2, exp(-0.5 * distance), 0.0)
    return where(distance < 1.0, 1.0, 0.0)


@uncounted
@inline
def mean_offset(
    samples: Samples, kernel: int, window: Window, point: Floats1, distances: Floats1, out: Floats1
) -> bool:
    """Write the shift of `point` to `out`, and each sample's distance; say if any had weight."""
    values, channels, height, width, cell, _ = samples
    stride = width + WIDTH
    plane = height * stride
    first, second, third = fill(point[0], WIDTH), fill(point[1], WIDTH), fill(point[2], WIDTH)
    mass = sum_first = sum_second = sum_third = sum_x = sum_y = fill(0.0, WIDTH)
    slot = 0
    for left in range(window.left, window.right, WIDTH):
        dx = load(COUNTING, (0,), WIDTH) + (np.float32(left) - point[channels])
        dy = fill(np.float32(window.top) - point[channels + 1], WIDTH)
        across, column_mass = (dx * cell) * (dx * cell), fill(0.0, WIDTH)
        for y in range(window.top, window.bottom):
            at = y * stride + left
            a = load(values, (at,), WIDTH) - first
            b = load(values, (at + plane,), WIDTH) - second
            c = load(values, (at + 2 * plane,), WIDTH) - third
            distance = _combine(_combine(across, dy * cell, kernel), a, kernel)
            distance = _combine(_combine(distance, b, kernel), c, kernel)
            for channel in range(FUSED, channels):
                offset = load(values, (at + channel * plane,), WIDTH) - point[channel]
                distance = _combine(distance, offset, kernel)
            store(distances, (slot,), distance)
            weight = _weight(distance, kernel)
            column_mass += weight
            sum_first += weight * a
            sum_second += weight * b
            sum_third += weight * c
            sum_y += weight * dy
            dy, slot = dy + 1.0, slot + WIDTH
        mass += column_mass
        sum_x += column_mass * dx

    whole = lane_sum(mass)
    share = np.float32(1) / whole
    out[0], out[1] = lane_sum(sum_first) * share, lane_sum(sum_second) * share
    out[2] = lane_sum(sum_third) * share
    out[channels], out[channels + 1] = lane_sum(sum_x) * share, lane_sum(sum_y) * share
    for channel in range(FUSED, channels):
        sums, slot = fill(0.0, WIDTH), 0
        for left in range(window.left, window.right, WIDTH):
            for y in range(window.top, window.bottom):
                offset = (
                    load(values, (channel * plane + y * stride + left,), WIDTH) - point[channel]
                )
                sums += _weight(load(distances, (slot,), WIDTH), kernel) * offset
                slot += WIDTH
        out[channel] = lane_sum(sums) * share
    return bool(whole > 0)


@uncounted
@inline
def claim(
    window: Window,
    distances: Floats1,
    rows: tuple[int, int],
    limit: np.float32,
    path: np.float32,
    owners: Floats2,
    gaps: Floats2,
) -> None:
    """Give to `path` the samples of these rows that are within `limit`, and nearest to it.

    Lanes hold floats, so `path` and `owners` are the bits of integers, which are only copied.
    """
    column = 0
    for left in range(window.left, window.right, WIDTH):
        for y in range(max(rows[0], window.top), min(rows[1], window.bottom)):
            distance = load(distances, (column + (y - window.top) * WIDTH,), WIDTH)
            gap, owner = load_within(gaps, (y, left), WIDTH), load_within(owners, (y, left), WIDTH)
            nearer = (distance < gap) & (distance < limit)
            store_within(owners, (y, left), where(nearer, path, owner))
            store_within(gaps, (y, left), where(nearer, distance, gap))
        column += (window.bottom - window.top) * WIDTH
