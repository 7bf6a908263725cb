"""A label map as runs of equal labels along its rows.

Regions are far longer than a pixel, so most work on them is quicker in this form.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Ints1, Labels1, Labels2, Longs1
from core.kernels import kernel, step
from core.threads import over_bands

BLOCK = 32  # pixels compared at once, to skip the inside of a long run


class Runs(NamedTuple):
    """Runs in reading order. They cover every pixel, label 0 included."""

    rows: Longs1  # row y has the runs from rows[y] up to rows[y + 1]
    ends: Ints1  # the column after each run, where the next one starts
    labels: Labels1

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows) - 1, int(self.ends[-1])

    @property
    def highest(self) -> int:
        return int(self.labels.max())

    def relabelled(self, table: Labels1) -> "Runs":
        """Give each run the label that the table has for its own."""
        return self._replace(labels=table.take(self.labels))

    def painted(self) -> Labels2:
        labels = np.empty(self.shape, np.uint32)
        over_bands(_paint, self.shape, self, labels)
        return labels


def runs_of(labels: Labels2) -> Runs:
    labels = np.require(labels, np.uint32, ("C", "W"))
    rows = np.zeros(len(labels) + 1, np.int64)
    over_bands(_count, labels.shape, labels, rows[1:])
    np.cumsum(rows, out=rows)
    runs = Runs(rows, np.empty(rows[-1], np.int32), np.empty(rows[-1], np.uint32))
    over_bands(_fill, labels.shape, labels, runs)
    return runs


@step
def touching(runs: Runs, y: int, pairs: Labels2) -> int:
    """List each run of row y with the runs to its left and above it; return how many pairs.

    `pairs` is (3 · width, 2).
    """
    rows, ends, _ = runs
    count = 0
    for run in range(rows[y] + 1, rows[y + 1]):
        pairs[count, 0], pairs[count, 1] = run - 1, run
        count += 1
    above, run = rows[max(y - 1, 0)], rows[y]
    while above < rows[y]:
        pairs[count, 0], pairs[count, 1] = above, run
        count += 1
        above, run = above + (ends[above] <= ends[run]), run + (ends[run] <= ends[above])
    return count


@kernel
def _count(labels: Labels2, counts: Longs1, top: int, bottom: int) -> None:
    for y in range(top, bottom):
        row, following = labels[y], labels[y, 1:]
        count = 1
        for x in range(len(following)):
            count += row[x] != following[x]
        counts[y] = count


@kernel
def _fill(labels: Labels2, runs: Runs, top: int, bottom: int) -> None:
    width = labels.shape[1]
    for y in range(top, bottom):
        row, run = labels[y], runs.rows[y]
        for start in range(0, width - 1, BLOCK):
            block, following = row[start:], row[start + 1 : start + 1 + BLOCK]
            differences = np.uint32(0)
            for x in range(len(following)):
                differences |= block[x] ^ following[x]
            if differences:
                # Written every time and kept only at a change, which saves a branch.
                for x in range(len(following)):
                    runs.ends[run], runs.labels[run] = start + x + 1, block[x]
                    run += block[x] != following[x]
        runs.ends[run], runs.labels[run] = width, row[width - 1]


@kernel
def _paint(runs: Runs, labels: Labels2, top: int, bottom: int) -> None:
    for y in range(top, bottom):
        start = 0
        for run in range(runs.rows[y], runs.rows[y + 1]):
            stretch, label = labels[y, start : runs.ends[run]], runs.labels[run]
            for x in range(len(stretch)):
                stretch[x] = label
            start = runs.ends[run]
