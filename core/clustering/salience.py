"""Merging basins into regions, across their least salient borders first."""

from typing import NamedTuple

import numpy as np

from core.arrays import Doubles2, Floats1, Floats2, Labels1
from core.clustering.basins import Borders
from core.kernels import inline, kernel, step, uncounted
from core.regions.union_find import find, flatten, union

LIKE_MODES = 0.4  # range bandwidths


class Regions(NamedTuple):
    sums: Doubles2  # by label: its weighted modes in bandwidths, summed, and then its area
    weights: Floats1  # by channel
    half_weight_area: float  # a border between regions of twice this area counts half
    shading: float  # the steepest slope that is no edge, in range bandwidths per cell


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

    It is 0 between like modes, and where shading alone sets them apart.
    """
    sums, weights, half_weight_area, shading = regions
    first, second = sums[one, len(weights)], sums[other, len(weights)]
    gap, contrast, share = 0.0, 0.0, 1 / (first * second)
    for channel in range(len(weights)):
        difference = (sums[one, channel] * second - sums[other, channel] * first) * share
        gap += (difference / weights[channel]) ** 2
        contrast += difference**2
    length, sharpness = totals[border, 0], totals[border, 1] / totals[border, 0]
    area = first * second / (first + second)
    size = area * np.sqrt(area) / ((area + half_weight_area) * length)
    # A short border may be that of a speck on a true edge, which one side has just taken in.
    is_shading = sharpness**2 < shading**2 * min(contrast, 1.0) and length**2 > area / 2
    is_edge = gap > LIKE_MODES**2 and not is_shading
    return np.float32(contrast * sharpness**2 * size if is_edge else 0)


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
