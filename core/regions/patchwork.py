"""Regions and the borders between them, with what was measured on each, as they merge."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Array, Floats1, Floats2, Labels1, Labels2
from core.kernels import kernel
from core.regions.linkage import weakest_first
from core.regions.tree import Tree, regions_after

MANY = 1000
KEPT_OF_MANY, KEPT_OF_FEW = 0.3, 0.55  # the share of the regions that one round leaves


@dataclass(frozen=True)
class Patchwork:
    """Region 0 is no data, and has no borders."""

    areas: Floats1
    within: dict[str, Floats2]  # (regions, n): means over each region
    pairs: Labels2  # (borders, 2)
    lengths: Floats1
    along: dict[str, Floats1]  # means along each border
    leaves: Labels1  # one of the first regions, for each of the present ones
    merges: Labels2  # those made so far, between leaves
    strengths: Floats1  # of those merges

    @classmethod
    def of_cracks(
        cls, areas: Array, within: dict[str, Floats2], pairs: Labels2, along: dict[str, Floats1]
    ) -> "Patchwork":
        """Gather the cracks between each pair of regions into one border."""
        leaves = np.arange(len(areas), dtype=np.uint32)
        lengths, history = np.ones(len(pairs), np.float32), (pairs[:0], np.empty(0, np.float32))
        loose = cls(areas.astype(np.float32), within, pairs, lengths, along, leaves, *history)
        return loose._with_borders(pairs)

    @property
    def count(self) -> int:
        return len(self.areas) - 1

    def sides(self, values: Array) -> tuple[Array, Array]:
        """Look up a value of each region, on the two sides of each border."""
        return values.take(self.pairs[:, 0], axis=0), values.take(self.pairs[:, 1], axis=0)

    def distances(self, rows: Floats2) -> Floats1:
        """Return the Euclidean distance between the rows of each border's two regions."""
        return np.asarray(np.sqrt(_compare(self.pairs, rows, rows, True)))

    def products(self, rows: Floats2, others: Floats2) -> Floats1:
        """Return the dot product of one region's row with the other's, at each border."""
        return _compare(self.pairs, rows, others, False)

    def merged(self, strengths: Floats1, remaining: int) -> "Patchwork":
        """Remove the weakest borders, until this many regions or no borders remain."""
        merges, heights = weakest_first(
            self.pairs, self.lengths, strengths, len(self.areas), self.count - remaining
        )
        table = regions_after(merges, self.count)
        areas = np.bincount(table, self.areas).astype(np.float32)
        shares = np.divide(self.areas, areas.clip(1).take(table), dtype=np.float32)
        leaves = np.empty(len(areas), np.uint32)
        leaves[table] = self.leaves
        return replace(
            self._with_borders(table.take(self.pairs)),
            areas=areas,
            within={name: mix(one, table, shares, len(areas)) for name, one in self.within.items()},
            leaves=leaves,
            merges=np.concatenate([self.merges, self.leaves.take(merges)]),
            strengths=np.concatenate([self.strengths, heights], dtype=np.float32),
        )

    def reduced(self, judge: Callable[["Patchwork"], Floats1], remaining: int = 1) -> "Patchwork":
        """Merge in rounds, judging the borders anew for each, as larger regions say more."""
        patchwork = self
        while patchwork.count > remaining and len(patchwork.pairs):
            kept = KEPT_OF_MANY if patchwork.count > MANY else KEPT_OF_FEW
            target = max(int(patchwork.count * kept), remaining)
            patchwork = patchwork.merged(judge(patchwork), target)
        return patchwork

    def afresh(self) -> "Patchwork":
        """Forget the merges so far: the present regions become the leaves."""
        leaves = np.arange(len(self.areas), dtype=np.uint32)
        return replace(self, leaves=leaves, merges=self.merges[:0], strengths=self.strengths[:0])

    def among(self, borders: Array) -> "Patchwork":
        """Keep only the chosen borders."""
        along = {name: one[borders] for name, one in self.along.items()}
        return replace(self, pairs=self.pairs[borders], lengths=self.lengths[borders], along=along)

    def tree(self) -> Tree:
        return Tree.of(self.merges, self.strengths, self.count + len(self.merges))

    def _with_borders(self, pairs: Labels2) -> "Patchwork":
        """Give the borders new sides: those inside a region go, and repeated ones become one."""
        keys, table = np.unique(pair_keys(pairs), return_inverse=True)
        lengths = np.bincount(table, self.lengths).astype(np.float32)
        shares = self.lengths / lengths.take(table)
        groups = table.astype(np.uint32)
        along = {
            name: mix(one[:, None], groups, shares, len(keys))[:, 0]
            for name, one in self.along.items()
        }
        sides = np.stack(np.divmod(keys, 2**32), axis=1).astype(np.uint32)
        joined = replace(self, pairs=sides, lengths=lengths, along=along)
        return joined.among(sides[:, 0] != sides[:, 1])


def pair_keys(pairs: Labels2) -> Array:
    """Return one number for each pair, the same in either order."""
    one, other = pairs.T.astype(np.int64)
    return np.asarray(np.minimum(one, other) << 32 | np.maximum(one, other))


def mix(rows: Floats2, groups: Labels1, shares: Floats1, count: int) -> Floats2:
    """Sum the rows of each group, each times its share."""
    sums = np.zeros((count, rows.shape[1]), np.float32)
    _add_rows(rows, groups, shares, sums)
    return sums


@kernel
def _compare(pairs: Labels2, rows: Floats2, others: Floats2, differences: bool) -> Floats1:
    """Sum the products, or the squared differences, of each pair's two rows."""
    totals = np.empty(len(pairs), np.float32)
    for pair in range(len(pairs)):
        one, other, total = pairs[pair, 0], pairs[pair, 1], np.float32(0)
        for column in range(rows.shape[1]):
            left, right = rows[one, column], others[other, column]
            total += (left - right) * (left - right) if differences else left * right
        totals[pair] = total
    return totals


@kernel
def _add_rows(rows: Floats2, groups: Labels1, shares: Floats1, sums: Floats2) -> None:
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            sums[groups[row], column] += shares[row] * rows[row, column]
