"""Nested regions: a list of merges, each at least as high as those that it builds on."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats3, Labels1, Labels2, Longs1
from core.kernels import inline, kernel, step
from core.regions.linkage import weakest_first
from core.regions.union_find import find, flatten, union
from core.threads import over_bands


class Tree(NamedTuple):
    """Leaves are numbered from 1, and 0 is no data. Parts that never touch are never merged."""

    merges: Labels2  # (count, 2): a leaf from each side
    heights: Floats1  # ascending, from 0 to 1
    leaves: int

    @classmethod
    def of(cls, merges: Labels2, strengths: Floats1, leaves: int) -> "Tree":
        """Raise each merge to the height of those below it, and put them in order."""
        heights = strengths.astype(np.float32)
        _raise_above_parts(merges, heights, np.arange(leaves + 1, dtype=np.uint32))
        order = np.argsort(heights, kind="stable")
        return cls(merges[order], heights[order], leaves)

    def merges_up_to(self, level: float) -> int:
        return int(np.count_nonzero(self.heights <= np.float32(level)))

    def heights_between(self, pairs: Labels2) -> Floats1:
        """Return the height at which each pair of leaves first shares a region."""
        return self._all_heights.take(self._ranks(pairs))

    def carried_over(self, origins: Labels1, pairs: Labels2) -> "Tree":
        """Build the same tree on new leaves, from their old leaves and the pairs that touch."""
        ranks, leaves = self._ranks(origins[pairs]), len(origins) - 1
        merges, order = weakest_first(pairs, np.ones(len(pairs)), ranks, leaves + 1, leaves)
        return Tree.of(merges, self._all_heights[order.astype(np.intp)], leaves)

    def cracks(self, labels: Labels2) -> Floats3:
        """Return the height at which each pixel of a map of leaves joins two of its neighbours.

        That is (2, height, width): the one below, then the one to the right. 0 is beside no data.
        """
        cracks = np.zeros((2, *labels.shape), np.float32)
        heights = self._all_heights
        over_bands(_draw_cracks, labels.shape, *self._ancestry(), heights, labels, cracks)
        return cracks

    @property
    def _all_heights(self) -> Floats1:
        """The heights, and one more for leaves that never meet."""
        return np.append(self.heights, np.float32(1))

    def _ranks(self, pairs: Labels2) -> Longs1:
        ranks = np.empty(len(pairs), np.int64)
        _rank_pairs(*self._ancestry(), pairs, ranks)
        return ranks

    def _ancestry(self) -> tuple[Labels1, Longs1]:
        """Return each leaf's parent in a shallow forest, and the merge that gave it one."""
        parents = np.arange(self.leaves + 1, dtype=np.uint32)
        joined_at = np.full(len(parents), len(self.merges), np.int64)
        _hang_smaller(self.merges, parents, joined_at)
        return parents, joined_at


def regions_after(merges: Labels2, leaves: int) -> Labels1:
    """Return the table, leaf → region, with regions in the order of their first leaves."""
    roots = np.arange(leaves + 1, dtype=np.uint32)
    _join(merges, roots)
    numbers = np.cumsum(roots == np.arange(leaves + 1), dtype=np.uint32) - np.uint32(1)
    return numbers.take(roots)


@kernel
def _join(merges: Labels2, roots: Labels1) -> None:
    for merge in range(len(merges)):
        union(roots, merges[merge, 0], merges[merge, 1])
    flatten(roots)


@kernel
def _raise_above_parts(merges: Labels2, heights: Floats1, roots: Labels1) -> None:
    tops = np.zeros(len(roots), np.float32)
    for merge in range(len(merges)):
        one, other = find(roots, merges[merge, 0]), find(roots, merges[merge, 1])
        heights[merge] = max(heights[merge], tops[one], tops[other])
        tops[union(roots, one, other)] = heights[merge]


@inline
def root_of(parents: Labels1, leaf: int) -> int:
    while parents[leaf] != leaf:
        leaf = parents[leaf]
    return leaf


@kernel
def _hang_smaller(merges: Labels2, parents: Labels1, joined_at: Longs1) -> None:
    sizes = np.ones(len(parents), np.int64)
    for merge in range(len(merges)):
        one, other = root_of(parents, merges[merge, 0]), root_of(parents, merges[merge, 1])
        small, large = (one, other) if sizes[one] < sizes[other] else (other, one)
        parents[small], joined_at[small] = large, merge
        sizes[large] += sizes[small]


@step
def meeting(parents: Labels1, joined_at: Longs1, one: int, other: int) -> int:
    """Climb from two leaves, the earlier merge first, and return the last merge passed."""
    merge = 0
    while one != other:
        if joined_at[other] < joined_at[one]:
            one, other = other, one
        merge = joined_at[one]
        if parents[one] == one:
            break
        one = parents[one]
    return merge


@kernel
def _rank_pairs(parents: Labels1, joined_at: Longs1, pairs: Labels2, ranks: Longs1) -> None:
    for pair in range(len(pairs)):
        ranks[pair] = meeting(parents, joined_at, pairs[pair, 0], pairs[pair, 1])


@kernel
def _draw_cracks(
    parents: Labels1,
    joined_at: Longs1,
    heights: Floats1,
    labels: Labels2,
    cracks: Floats3,
    top: int,
    bottom: int,
) -> None:
    for y in range(top, bottom):
        row = labels[y]
        for side, others in enumerate((labels[min(y + 1, len(labels) - 1)], row[1:])):
            for x in range(len(others)):
                if row[x] != others[x] and row[x] and others[x]:
                    cracks[side, y, x] = heights[meeting(parents, joined_at, row[x], others[x])]
