"""Giving points to their nearest centres. Points are planes, (dimensions, count), to vectorise."""

import numpy as np

from core.arrays import Array, Doubles2, Floats1, Floats2, Labels1
from core.kernels import inline, kernel, step

BLOCK = 1024  # points that stay in the first-level cache while every centre visits them
MOST_SWEPT = 16  # up to this many centres, a vector sweep for each beats one scalar pass


@inline
def first_above(rising: Array, count: int, value: float) -> int:
    """Return the index of the first of `count` sorted elements above `value`, or `count`."""
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if rising[middle] > value else (middle + 1, high)
    return low


@step
def distances_to(planes: Floats2, start: int, centre: Floats1, out: Floats1) -> None:
    """Write the squared distances from `centre` of the points from `start` on."""
    if len(centre) == 3:
        first, second, third = planes[0, start:], planes[1, start:], planes[2, start:]
        a, b, c = centre[0], centre[1], centre[2]
        for i in range(len(out)):
            da, db, dc = first[i] - a, second[i] - b, third[i] - c
            out[i] = da * da + db * db + dc * dc
        return
    for i in range(len(out)):
        out[i] = 0
    for axis in range(len(centre)):
        values, middle = planes[axis, start:], centre[axis]
        for i in range(len(out)):
            out[i] += (values[i] - middle) * (values[i] - middle)


@step
def _keep_nearer(candidate: Floats1, label: np.uint32, best: Floats1, labels: Labels1) -> None:
    for i in range(len(best)):
        # Labels only rise, and a maximum needs no masked store, which is slow.
        labels[i] = max(labels[i], label if candidate[i] < best[i] else np.uint32(0))
        best[i] = min(best[i], candidate[i])


@step
def _sweep_offsets(
    planes: Floats2, start: int, weights: Floats1, labels: Labels1, centres: Floats2, sums: Doubles2
) -> None:
    zero = np.float32(0)
    for index in range(len(centres)):
        label, mass = np.uint32(index + 1), zero
        for i in range(len(labels)):
            weight = weights[i]
            mass += weight if labels[i] == label else zero
        sums[index, -1] += mass
        for axis in range(len(planes) if mass else 0):
            values, middle, total = planes[axis, start:], centres[index, axis], zero
            for i in range(len(labels)):
                offset = weights[i] * (values[i] - middle)
                total += offset if labels[i] == label else zero
            sums[index, axis] += total


@step
def _scatter_offsets(
    planes: Floats2, start: int, weights: Floats1, labels: Labels1, centres: Floats2, sums: Doubles2
) -> None:
    for i in range(len(labels)):
        index = labels[i] - 1
        sums[index, -1] += weights[i]
        for axis in range(len(planes)):
            sums[index, axis] += weights[i] * (planes[axis, start + i] - centres[index, axis])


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
    error, scratch = 0.0, np.empty(BLOCK, np.float32)
    for start in range(0, len(labels), BLOCK):
        own, best = labels[start : start + BLOCK], distances[start : start + BLOCK]
        mass, candidate = weights[start:], scratch[: len(own)]
        for i in range(len(own)):
            own[i] = 1
        distances_to(planes, start, centres[0], best)
        for index in range(1, len(centres)):
            distances_to(planes, start, centres[index], candidate)
            _keep_nearer(candidate, np.uint32(index + 1), best, own)
        if len(centres) <= MOST_SWEPT:
            _sweep_offsets(planes, start, mass, own, centres, sums)
        else:
            _scatter_offsets(planes, start, mass, own, centres, sums)
        part = np.float32(0)
        for i in range(len(own)):
            part += mass[i] * best[i]
        error += float(part)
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
