"""The graph of basins: patches of cells that climbed to one mode, and the borders between them."""

from typing import NamedTuple

import numpy as np

from core.arrays import Doubles2, Floats1, Floats2, Floats3, Labels1, Labels2
from core.kernels import inline, kernel, step
from core.lanes import uncounted
from core.regions.runs import Runs, touching
from core.regions.union_find import find, flatten, union

# In range bandwidths. One pair of cells can join two basins, so it has to be very close.
SAME_MODE = 0.3
LIKE_MODES = 0.4


class Regions(NamedTuple):
    sums: Doubles2  # by label: its weighted modes in bandwidths, summed, and then its area
    weights: Floats1  # by channel
    half_weight_area: float  # a border between regions of twice this area counts half


class Borders(NamedTuple):
    pairs: Labels2  # the two regions of each border
    totals: Floats2  # its length, and the sum of the steps across it


@kernel
def find_basins(
    paths: Runs, modes: Floats2, smooth: Floats3, scales: Floats1
) -> tuple[Labels1, Doubles2, Borders]:
    """Join touching runs of the same mode. `modes` is by path, and already times `scales`.

    Return each run's basin, from 1; the basins' `Regions.sums`; and a border wherever two runs
    differ, whose steps are measured in `smooth`.
    """
    rows, ends, labels = paths
    parent, contacts = np.empty(len(labels), np.uint32), np.empty((3 * ends[-1], 2), np.uint32)
    pairs, totals = (
        np.empty((3 * len(labels), 2), np.uint32),
        np.empty((3 * len(labels), 2), np.float32),
    )
    count = 0
    for y in range(len(rows) - 1):
        for run in range(rows[y], rows[y + 1]):
            parent[run] = run
        for contact in range(touching(paths, y, contacts)):
            earlier, run = contacts[contact, 0], contacts[contact, 1]
            if not (labels[earlier] and labels[run]):
                continue
            if _same_mode(modes, labels[earlier], labels[run]):
                if parent[earlier] != parent[run]:
                    parent[run] = union(parent, earlier, run)
            else:
                pairs[count, 0], pairs[count, 1] = earlier, run
                totals[count, 0], totals[count, 1] = _measure(
                    paths, smooth, scales, y, earlier, run
                )
                count += 1

    sums = _sum_modes(paths, parent, modes, _number(parent, labels))
    for border in range(count):
        pairs[border, 0], pairs[border, 1] = parent[pairs[border, 0]], parent[pairs[border, 1]]
    return parent, sums, Borders(pairs[:count], totals[:count])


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


@step
def _number(parent: Labels1, labels: Labels1) -> int:
    """Replace each parent by the number of its set. A parent comes first, so it has its number."""
    count = 0
    for run in range(len(parent)):
        is_root = parent[run] == run
        count += is_root and labels[run] > 0
        parent[run] = count * (labels[run] > 0) if is_root else parent[parent[run]]
    return count


@step
def _sum_modes(paths: Runs, basins: Labels1, modes: Floats2, count: int) -> Doubles2:
    rows, ends, labels = paths
    sums = np.zeros((count + 1, modes.shape[1] + 1))
    for y in range(len(rows) - 1):
        start = 0
        for run in range(rows[y], rows[y + 1]):
            length, start = ends[run] - start, ends[run]
            sums[basins[run], modes.shape[1]] += length
            for channel in range(modes.shape[1]):
                sums[basins[run], channel] += length * modes[labels[run], channel]
    return sums


@kernel
def merge_basins(regions: Regions, borders: Borders, levels: Floats1) -> Labels1:
    """Merge neighbours whose `_salience` is below each level in turn; return each one's host."""
    sums = regions.sums
    hosts, weakest = np.empty(len(sums), np.uint32), np.empty(len(sums), np.float32)
    for region in range(len(sums)):
        hosts[region] = region
    for level in levels:
        pairs, totals = borders = _joined(borders, hosts)
        saliences = np.empty(len(pairs), np.float32)
        for border in range(len(pairs)):
            weakest[pairs[border, 0]] = weakest[pairs[border, 1]] = level
        for border in range(len(pairs)):
            one, other = pairs[border, 0], pairs[border, 1]
            saliences[border] = _salience(regions, one, other, totals, border)
            weakest[one] = min(weakest[one], saliences[border])
            weakest[other] = min(weakest[other], saliences[border])
        for border in range(len(pairs)):
            if saliences[border] > max(weakest[pairs[border, 0]], weakest[pairs[border, 1]]):
                continue
            # Either may have grown since, so the border is judged again.
            one, other = find(hosts, pairs[border, 0]), find(hosts, pairs[border, 1])
            if one != other and _salience(regions, one, other, totals, border) <= level:
                host, guest = union(hosts, one, other), max(one, other)
                for column in range(sums.shape[1]):
                    sums[host, column] += sums[guest, column]
    flatten(hosts)
    return hosts


@uncounted
@inline
def _salience(regions: Regions, one: int, other: int, totals: Floats2, border: int) -> np.float32:
    """How much a border matters: its contrast, its sharpness, the areas, and how short it is.

    Between like modes it is 0.
    """
    sums, weights, half_weight_area = regions
    first, second = sums[one, len(weights)], sums[other, len(weights)]
    gap, contrast, share = 0.0, 0.0, 1 / (first * second)
    for channel in range(len(weights)):
        difference = (sums[one, channel] * second - sums[other, channel] * first) * share
        gap += (difference / weights[channel]) ** 2
        contrast += difference**2
    length, sharpness = totals[border, 0], totals[border, 1] / totals[border, 0]
    area = first * second / (first + second)
    size = area * np.sqrt(area) / ((area + half_weight_area) * length)
    return np.float32(contrast * sharpness**2 * size if gap > LIKE_MODES**2 else 0)


@step
def _joined(borders: Borders, hosts: Labels1) -> Borders:
    """Return one border for each two regions that still touch."""
    pairs, totals = borders
    # A list of borders for each region, linked through `earlier`; both count from 1.
    latest, earlier = np.zeros(len(hosts), np.uint32), np.empty(len(pairs), np.uint32)
    for border in range(len(pairs)):
        one, other = find(hosts, pairs[border, 0]), find(hosts, pairs[border, 1])
        if one != other:
            high, pairs[border, 1] = max(one, other), min(one, other)
            earlier[border], latest[high] = latest[high], border + 1

    kept, added = np.empty(pairs.shape, np.uint32), np.empty(totals.shape, np.float32)
    slots, count = np.zeros(len(hosts), np.uint32), 0
    for high in range(len(hosts)):
        first, border = count, int(latest[high]) - 1
        while border >= 0:
            low = pairs[border, 1]
            if slots[low] <= first:
                kept[count, 0], kept[count, 1], added[count, 0], added[count, 1] = high, low, 0, 0
                slots[low] = count = count + 1
            added[slots[low] - 1, 0] += totals[border, 0]
            added[slots[low] - 1, 1] += totals[border, 1]
            border = int(earlier[border]) - 1
    return Borders(kept[:count], added[:count])
