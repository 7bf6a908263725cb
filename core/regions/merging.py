"""Merging small regions into their most similar neighbours."""

from typing import NamedTuple

import numpy as np

from core.arrays import Doubles1, Doubles2, Floats3, Labels1, Labels2, Longs1
from core.image import Image
from core.kernels import kernel, step
from core.regions.adjacency import adjacency
from core.regions.components import connect
from core.regions.means import areas_of, mean_features, means_of
from core.regions.numbering import in_reading_order, table_for
from core.regions.runs import Runs, runs_of
from core.regions.union_find import find


class Regions(NamedTuple):
    """Regions as they grow. Areas and means are up to date for those that are their own hosts."""

    hosts: Labels1  # the region that took each one in
    areas: Longs1
    means: Doubles2


def absorb_small(labels: Labels2, features: Floats3, min_size: int) -> Labels2:
    """Merge each label of smaller area into the neighbour of nearest mean features.

    The result is numbered by first pixel. Label 0 takes no part.
    """
    runs = runs_of(labels)
    runs = runs.relabelled(hosts_of_small(runs, means_of(runs, features), min_size))
    return runs.relabelled(table_for(in_reading_order(runs), runs.highest)).painted()


def hosts_of_small(runs: Runs, means: Doubles2, min_size: int) -> Labels1:
    """Return the table, label → the label that absorbs it, or itself.

    The smallest go first, in rounds of doubling size, so that specks can add up to a region.
    """
    return _hosts(runs, areas_of(runs), means, min_size)


def absorb_strays(labels: Labels2, image: Image, min_size: int) -> Labels2:
    """Merge small parts that lie apart from the largest of their label; labels keep their names."""
    parts, owners = connect(runs_of(labels))
    areas = areas_of(parts)
    largest_first = np.argsort(-areas, kind="stable")
    main = largest_first[np.unique(owners[largest_first], return_index=True)[1]]
    areas[main] = np.maximum(areas[main], min_size)
    hosts = _hosts(parts, areas, mean_features(parts, image), min_size)
    return parts.relabelled(owners[hosts]).painted()


def _hosts(runs: Runs, areas: Longs1, means: Doubles2, min_size: int) -> Labels1:
    hosts = np.arange(len(areas), dtype=np.uint32)
    _absorb(Regions(hosts, areas, means.copy()), adjacency(runs), min_size)
    return hosts


@kernel
def _absorb(regions: Regions, pairs: Labels2, min_size: int) -> None:
    hosts = regions.hosts
    nearest, gaps = np.zeros(len(hosts), np.uint32), np.zeros(len(hosts), np.float64)
    limit = min(2, min_size)
    while len(pairs):
        pairs = pairs[: _choose_neighbours(regions, pairs, limit, min_size, nearest, gaps)]
        if not _join_chosen(regions, pairs, limit, nearest):
            limit = min(2 * limit, min_size)
    for region in range(len(hosts)):
        hosts[region] = find(hosts, region)


@step
def _choose_neighbours(
    regions: Regions, pairs: Labels2, limit: int, min_size: int, nearest: Labels1, gaps: Doubles1
) -> int:
    """Find the nearest neighbour of each region under `limit`; keep the pairs still of use."""
    hosts, areas, means = regions
    kept = 0
    for pair in range(len(pairs)):
        one, other = find(hosts, pairs[pair, 0]), find(hosts, pairs[pair, 1])
        smaller = min(areas[one], areas[other])
        if one == other or smaller >= min_size:
            continue
        pairs[kept, 0], pairs[kept, 1] = one, other
        kept += 1
        if smaller < limit:
            gap = 0.0
            for channel in range(means.shape[1]):
                gap += (means[one, channel] - means[other, channel]) ** 2
            for region, neighbour in ((one, other), (other, one)):
                if areas[region] < limit and (not nearest[region] or gap < gaps[region]):
                    nearest[region], gaps[region] = neighbour, gap
    return kept


@step
def _join_chosen(regions: Regions, pairs: Labels2, limit: int, nearest: Labels1) -> bool:
    """Merge the regions that chose, unless they have since grown. Say whether any did."""
    hosts, areas, means = regions
    merged = False
    for region in pairs.reshape(-1):
        if not nearest[region]:
            continue
        guest, host = int(region), find(hosts, nearest[region])
        nearest[region] = 0
        if hosts[guest] != guest or guest == host or areas[guest] >= limit:
            continue
        # The larger keeps its label, and so its class.
        if areas[guest] > areas[host]:
            guest, host = host, guest
        hosts[guest] = host
        areas[host] += areas[guest]
        share = areas[guest] / areas[host]
        for channel in range(means.shape[1]):
            means[host, channel] += share * (means[guest, channel] - means[host, channel])
        merged = True
    return merged
