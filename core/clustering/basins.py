"""The graph of basins: patches of cells that climbed to one mode, and the borders between them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from core.arrays import Doubles2, Floats1, Floats2, Floats3, Labels1, Labels2
from core.kernels import inline, kernel, uncounted
from core.regions.runs import Runs, touching
from core.regions.union_find import union
from core.threads import bands, in_parallel

# In range bandwidths. One pair of cells can join two basins, so it has to be very close.
SAME_MODE = 0.3
RECENT = 8192  # borders remembered while looking for repeats


class Borders(NamedTuple):
    pairs: Labels2  # the two regions of each border
    totals: Floats2  # its length, and the sum of the steps across it


def find_basins(
    paths: Runs, modes: Floats2, smooth: Floats3, scales: Floats1
) -> tuple[Labels1, Doubles2, Borders]:
    """Join touching runs of the same mode. `modes` is by path, and already times `scales`.

    Return each run's basin, from 1; each basin's summed modes, and then its area; and the borders
    between basins, whose steps are measured in `smooth`. Two basins may have several.
    """
    basins, limits = np.arange(len(paths.labels), dtype=np.uint32), bands(*paths.shape)
    link = partial(_link, paths, modes, smooth, scales, basins)
    # A band's first row touches the band above, so it waits until the threads are done.
    pieces = in_parallel(lambda band: link(band[0] + 1, band[1]), limits)
    pieces += [link(top, top + 1) for top, _ in limits]
    sums = _number(paths, modes, basins)
    pieces = in_parallel(partial(_between_basins, basins), pieces)
    return basins, sums, Borders(*map(np.concatenate, zip(*pieces, strict=True)))


@kernel
def _link(
    paths: Runs,
    modes: Floats2,
    smooth: Floats3,
    scales: Floats1,
    parent: Labels1,
    top: int,
    bottom: int,
) -> Borders:
    """Unite these rows' runs with those to their left and above; return the borders that stay."""
    rows, ends, labels = paths
    contacts, count = np.empty((3 * ends[-1], 2), np.uint32), 0
    most = 3 * (rows[bottom] - rows[max(top - 1, 0)])
    pairs, totals = np.empty((most, 2), np.uint32), np.empty((most, 2), np.float32)
    for y in range(top, bottom):
        for contact in range(touching(paths, y, contacts)):
            earlier, run = contacts[contact, 0], contacts[contact, 1]
            if parent[earlier] == parent[run] or not (labels[earlier] and labels[run]):
                continue
            if _same_mode(modes, labels[earlier], labels[run]):
                parent[run] = union(parent, earlier, run)
            else:
                pairs[count, 0], pairs[count, 1] = earlier, run
                length, steps = _measure(paths, smooth, scales, y, earlier, run)
                totals[count, 0], totals[count, 1] = length, steps
                count += 1
    return Borders(pairs[:count], totals[:count])


@kernel
def _between_basins(basins: Labels1, borders: Borders) -> Borders:
    """Turn borders of runs into borders of basins, in place, adding up most of the repeats."""
    pairs, totals = borders
    recent, count = np.zeros(RECENT, np.uint32), 0
    for border in range(len(pairs)):
        one, other = basins[pairs[border, 0]], basins[pairs[border, 1]]
        if one == other:
            continue
        high, low = max(one, other), min(one, other)
        key = (high * 67 + low) % RECENT
        slot = recent[key]
        if slot < count and pairs[slot, 0] == high and pairs[slot, 1] == low:
            totals[slot, 0] += totals[border, 0]
            totals[slot, 1] += totals[border, 1]
        else:
            pairs[count, 0], pairs[count, 1] = high, low
            totals[count, 0], totals[count, 1] = totals[border, 0], totals[border, 1]
            recent[key], count = count, count + 1
    return Borders(pairs[:count], totals[:count])


@uncounted
@inline
def _same_mode(modes: Floats2, one: int, other: int) -> bool:
    gap = np.float32(0)
    for channel in range(modes.shape[1]):
        gap += (modes[one, channel] - modes[other, channel]) ** 2
    return bool(gap < SAME_MODE**2)


@uncounted
@inline
def _measure(
    paths: Runs, smooth: Floats3, scales: Floats1, y: int, earlier: int, run: int
) -> tuple[int, np.float32]:
    """Return the length of the border between a run of row y and one before it, and its steps."""
    rows, ends, _ = paths
    left = ends[run - 1] if run > rows[y] else 0
    up, back, right = 0, 1, left + 1
    if earlier < rows[y]:
        up, back, right = 1, 0, min(ends[earlier], ends[run])
        left = max(left, ends[earlier - 1] if earlier > rows[y - 1] else 0)
    steps = np.float32(0)
    for x in range(left, right):
        square = np.float32(0)
        for channel in range(len(scales)):
            square += (
                (smooth[channel, y, x] - smooth[channel, y - up, x - back]) * scales[channel]
            ) ** 2
        steps += np.sqrt(square)
    return right - left, steps


@kernel
def _number(paths: Runs, modes: Floats2, parent: Labels1) -> Doubles2:
    """Replace each parent by the number of its set; return each set's summed modes and area."""
    rows, ends, labels = paths
    count = 0
    for run in range(len(parent)):
        count += parent[run] == run and labels[run] > 0
    sums, count = np.zeros((count + 1, modes.shape[1] + 1)), 0
    for y in range(len(rows) - 1):
        start = 0
        for run in range(rows[y], rows[y + 1]):
            length, start = ends[run] - start, ends[run]
            if not labels[run]:
                parent[run] = 0
                continue
            # A parent comes before its run, so it has its number already.
            is_root = parent[run] == run
            count += is_root
            basin = parent[run] = count if is_root else parent[parent[run]]
            sums[basin, modes.shape[1]] += length
            for channel in range(modes.shape[1]):
                sums[basin, channel] += length * modes[labels[run], channel]
    return sums


@kernel
def coalesce(runs: Runs, table: Labels1) -> Runs:
    """Relabel runs by a table, and join those that then continue each other; all in place."""
    rows, ends, labels = runs
    count = first = 0
    for y in range(len(rows) - 1):
        previous = -1
        for run in range(first, rows[y + 1]):
            label = np.int64(table[labels[run]]).item()
            count += label != previous
            ends[count - 1], labels[count - 1], previous = ends[run], label, label
        first, rows[y + 1] = rows[y + 1], count
    return Runs(rows, ends[:count], labels[:count])
