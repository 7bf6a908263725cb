"""The graph of basins: patches of cells that climbed to one mode, and the borders between them."""

from typing import NamedTuple

import numpy as np

from core.arrays import Doubles2, Floats1, Floats2, Floats3, Labels1, Labels2, Mask2
from core.kernels import inline, kernel, step
from core.lanes import uncounted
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
    modes: Floats3, smooth: Floats3, scales: Floats1, valid: Mask2
) -> tuple[Labels2, Doubles2, Borders]:
    """Join neighbours with the same mode. Differences are first multiplied by `scales`.

    Return labels from 1 by first cell, their `Regions.sums`, and a border for every two cells
    that differ, whose step is measured in `smooth`.
    """
    _, height, width = modes.shape
    # Set 0 holds the cells without data, so a cell's own set is its index + 1.
    parent = np.empty(height * width + 1, np.uint32)
    pairs = np.empty((2 * height * width, 2), np.uint32)
    totals = np.empty((2 * height * width, 2), np.float32)
    gaps, steps = np.empty((2, width), np.float32), np.empty((2, width), np.float32)
    parent[0] = count = 0
    for y in range(height):
        _differences(modes, scales, y, gaps)
        _differences(smooth, scales, y, steps)
        for x in range(width):
            cell = y * width + x + 1
            parent[cell] = cell if valid[y, x] else 0
            for side, other in ((0, cell - 1 if x else 0), (1, cell - width if y else 0)):
                if not (parent[cell] and parent[other]) or parent[cell] == parent[other]:
                    continue
                if gaps[side, x] < SAME_MODE:
                    parent[cell] = union(parent, cell, other)
                else:
                    pairs[count, 0], pairs[count, 1] = cell, other
                    totals[count, 0], totals[count, 1] = 1, steps[side, x]
                    count += 1

    basins = _number(parent)
    for border in range(count):
        pairs[border, 0], pairs[border, 1] = parent[pairs[border, 0]], parent[pairs[border, 1]]
    labels = parent[1:].reshape(height, width)
    return labels, _sum_modes(labels, modes, scales, basins), Borders(pairs[:count], totals[:count])


@step
def _differences(planes: Floats3, scales: Floats1, y: int, out: Floats2) -> None:
    """Write each cell's distance from the cell to its left, and from the cell above."""
    across, down = out[0, 1:], out[1]
    for x in range(len(down)):
        out[0, x] = down[x] = 0
    for channel in range(len(planes)):
        row, above, scale = planes[channel, y], planes[channel, max(y - 1, 0)], scales[channel]
        for x in range(len(across)):
            across[x] += ((row[x + 1] - row[x]) * scale) ** 2
        for x in range(len(down)):
            down[x] += ((row[x] - above[x]) * scale) ** 2
    for x in range(len(down)):
        out[0, x], down[x] = np.sqrt(out[0, x]), np.sqrt(down[x])


@step
def _number(parent: Labels1) -> int:
    """Replace each parent by the number of its set. A parent comes first, so it has its number."""
    count = 0
    for cell in range(1, len(parent)):
        is_root = parent[cell] == cell
        count += is_root
        parent[cell] = count if is_root else parent[parent[cell]]
    return count


@step
def _sum_modes(labels: Labels2, modes: Floats3, scales: Floats1, basins: int) -> Doubles2:
    sums = np.zeros((basins + 1, len(modes) + 1))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            sums[labels[y, x], len(modes)] += 1
            for channel in range(len(modes)):
                sums[labels[y, x], channel] += modes[channel, y, x] * scales[channel]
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
