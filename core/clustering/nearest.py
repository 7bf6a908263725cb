"""Giving points to their nearest centres. Points are planes, (dimensions, count), to vectorise."""

import numpy as np

from core.arrays import Array, Doubles2, Floats1, Floats2, Floats3, Labels1
from core.kernels import inline, kernel, step, uncounted
from core.lanes import (
    LANES,
    Lanes,
    fill,
    lane_sum,
    load,
    load_within,
    pack,
    store,
    store_within,
    where,
)

BLOCK = 4096  # points summed in float32, before the sums move to float64


@inline
def first_above(rising: Array, count: int, value: float) -> int:
    """Return the index of the first of `count` sorted elements above `value`, or `count`."""
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if rising[middle] > value else (middle + 1, high)
    return low


@uncounted
@inline
def _distances(planes: Floats2, axes: int, at: int, centres: Floats2, index: int) -> Lanes:
    total = fill(0)
    for axis in range(axes):
        offset = load_within(planes, (axis, at)) - centres[index, axis]
        total += offset * offset
    return total


@uncounted
@step
def distances_to(planes: Floats2, centres: Floats2, index: int, out: Floats1) -> None:
    """Write the squared distances of the points from one centre."""
    for at in range(0, len(out), LANES):
        store_within(out, (at,), _distances(planes, len(planes), at, centres, index))


@uncounted
@inline
def _assign_lanes(
    planes: Floats2, axes: int, at: int, weight: Lanes, centres: Floats2, sums: Floats3
) -> tuple[Lanes, Lanes]:
    label, best = fill(0), fill(np.inf)
    for index in range(len(centres)):
        distance = _distances(planes, axes, at, centres, index)
        label, best = where(distance < best, index, label), where(distance < best, distance, best)
    for index in range(len(centres)):
        members = abs(label - index) < 0.5
        # Neighbouring pixels share few centres, so most are skipped.
        if pack(members):
            own = where(members, weight, 0.0)
            store(sums, (index, axes, 0), load(sums, (index, axes, 0)) + own)
            for axis in range(axes):
                offset = load_within(planes, (axis, at)) - centres[index, axis]
                store(sums, (index, axis, 0), load(sums, (index, axis, 0)) + own * offset)
    return label, best


@step
def assign_points(
    planes: Floats2,
    weights: Floats1,
    centres: Floats2,
    labels: Labels1,
    distances: Floats1,
    sums: Doubles2,
) -> float:
    """Write each point's nearest centre, from 1, and squared distance; return their weighted sum.

    Row j of `sums` gains the weighted offsets of its points from centre j, then their weight.
    """
    (k, axes), error = centres.shape, 0.0
    partial = np.zeros((k, axes + 1, LANES), np.float32)
    for start in range(0, len(labels), BLOCK):
        errors = fill(0)
        for at in range(start, min(start + BLOCK, len(labels)), LANES):
            weight = load_within(weights, (at,))
            if axes == 3 and at + LANES <= planes.shape[1]:
                # Compiled apart, so that the points stay in registers.
                label, best = _assign_lanes(planes, 3, at, weight, centres, partial)
            else:
                label, best = _assign_lanes(planes, axes, at, weight, centres, partial)
            store_within(labels, (at,), label + 1)
            store_within(distances, (at,), best)
            errors += weight * best
        error += lane_sum(errors)
        for index in range(k):
            for axis in range(axes + 1):
                sums[index, axis] += lane_sum(load(partial, (index, axis, 0)))
                store(partial, (index, axis, 0), fill(0))
    return error


@kernel
def assign(
    planes: Floats2,
    weights: Floats1,
    centres: Floats2,
    labels: Labels1,
    distances: Floats1,
    sums: Doubles2,
) -> float:
    """`assign_points`, for Python."""
    return assign_points(planes, weights, centres, labels, distances, sums)
