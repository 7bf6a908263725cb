"""Merging neighbours in order of the mean strength along their border."""

import heapq
from typing import NamedTuple

import numpy as np

from core.arrays import Array, Doubles1, Labels1, Labels2, Longs1
from core.kernels import kernel, step

NONE = -1


class Borders(NamedTuple):
    """Border b has two sides, 2b and 2b + 1. Each region keeps a linked list of its sides."""

    owners: Labels1  # by side
    following: Longs1  # by side
    first: Longs1  # by region
    lengths: Doubles1  # 0 once a border is gone
    strengths: Doubles1


def weakest_first(
    pairs: Labels2, lengths: Array, strengths: Array, regions: int, most: int
) -> tuple[Labels2, Doubles1]:
    """Make up to `most` merges. Return a member of both sides of each, and its strength."""
    lists = np.empty(pairs.size, np.int64), np.full(regions, NONE, np.int64)
    borders = Borders(pairs.flatten(), *lists, lengths.astype(float), strengths.astype(float))
    merges, heights = np.empty((most, 2), np.uint32), np.empty(most)
    count = _merge(borders, merges, heights)
    return merges[:count], heights[:count]


@step
def absorb(
    borders: Borders, host: int, guest: int, seen: Longs1, queue: list[tuple[float, int]]
) -> None:
    """Give the host all sides of both regions. Two borders with one neighbour become one."""
    owners, following, first, lengths, strengths = borders
    kept = NONE
    for side in (first[host], first[guest]):
        while side != NONE:
            border, neighbour, after = side // 2, owners[side ^ 1], following[side]
            twin = seen[neighbour]
            if lengths[border] and twin == NONE:
                seen[neighbour], owners[side] = border, host
                following[side], kept = kept, side
            elif lengths[border]:
                lengths[twin] += lengths[border]
                share, lengths[border] = lengths[border] / lengths[twin], 0
                strengths[twin] += share * (strengths[border] - strengths[twin])
                heapq.heappush(queue, (strengths[twin], twin))
            side = after
    first[host] = kept
    while kept != NONE:
        seen[owners[kept ^ 1]], kept = NONE, following[kept]


@kernel
def _merge(borders: Borders, merges: Labels2, heights: Doubles1) -> int:
    owners, following, first, lengths, strengths = borders
    for side in range(len(owners)):
        following[side], first[owners[side]] = first[owners[side]], side
    queue = [(strengths[border], border) for border in range(len(lengths))]
    heapq.heapify(queue)
    seen = np.full(len(first), NONE, np.int64)
    count = 0
    while queue and count < len(merges):
        strength, border = heapq.heappop(queue)
        if lengths[border] and strength == strengths[border]:
            host, guest = owners[2 * border], owners[2 * border + 1]
            merges[count, 0], merges[count, 1], heights[count] = host, guest, strength
            lengths[border] = 0
            absorb(borders, host, guest, seen, queue)
            count += 1
    return count
