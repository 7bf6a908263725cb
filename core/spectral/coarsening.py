"""Smaller graphs that keep the low end of a spectrum: nodes merge along strong edges.

A node's pull is its heaviest edge over its mass. It is about the eigenvalue of a mode that is lost
when the node merges, so nodes whose pull is well below the usual wait for a coarser level.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Indices1, Ints1
from core.kernels import inline, kernel, step
from core.spectral.graph import Graph
from core.spectral.pencil import Pencil

LEAST_PULL = 0.25  # of the median pull
LEAST_PARTNER = 0.4  # of the node's heaviest edge
MANY_NEIGHBOURS = 10  # counted as a node's degree over its heaviest edge
GROWTH = 0.72  # the size of a group, as a power of that count
LARGEST_GROUP = 16
HEMMED_IN = 0.08  # a node with a smaller share of free neighbours joins a group, and starts none
SAMPLES = 1024


class Groups(NamedTuple):
    """A partition of nodes, both ways round."""

    parents: Indices1  # the group of each node
    members: Indices1  # the nodes, ordered by group
    starts: Indices1  # group g is members[starts[g] : starts[g + 1]]

    @classmethod
    def of(cls, parents: Indices1, count: int) -> "Groups":
        groups = cls(parents, np.empty_like(parents), np.zeros(count + 1, np.uint32))
        _sort_members(groups)
        return groups

    @property
    def size(self) -> int:
        return len(self.starts) - 1


def coarsen(fine: Pencil, fewest: int) -> tuple[Pencil, Indices1]:
    """Return a pencil of at most about a quarter the size, and each node's parent in it."""
    share = _usual(fine.graph, fine.graph.degrees)
    if 0 < share < 1 / MANY_NEIGHBOURS:
        groups = _group(fine, min(int(share**-GROWTH), LARGEST_GROUP))
        return contract(fine, groups), groups.parents
    # With few neighbours, pairs of pairs are more compact than a node's own neighbours.
    pairs = _group(fine, 2)
    halved = contract(fine, pairs)
    if pairs.size <= fewest:
        return halved, pairs.parents
    fours = _group(halved, 2)
    return contract(halved, fours), fours.parents[pairs.parents]


def contract(fine: Pencil, groups: Groups) -> Pencil:
    """Return the pencil for vectors that are constant on each group."""
    graph = Graph.empty(groups.size, 0)
    room = _reserve_rows(fine.graph, groups, graph)
    graph = graph._replace(neighbours=np.empty(room, np.uint32), weights=np.empty(room, np.float32))
    coarse = Pencil(graph, np.empty_like(graph.degrees), np.empty_like(graph.degrees))
    graph.over_nodes(_sum_rows, fine, groups, coarse)
    return coarse


def _group(pencil: Pencil, size: int) -> Groups:
    graph = pencil.graph
    parents = np.full(graph.size, -1, np.int32)
    count = _match(graph, pencil.mass, LEAST_PULL * _usual(graph, pencil.mass), size, parents)
    return Groups.of(parents.view(np.uint32), count)


def _usual(graph: Graph, scales: Floats1) -> float:
    """Return the median, over a sample of nodes, of a node's heaviest edge over its scale."""
    return float(np.median(_sample_ratios(graph, scales, min(SAMPLES, graph.size))))


@kernel
def _sample_ratios(graph: Graph, scales: Floats1, samples: int) -> Floats1:
    ratios = np.zeros(samples, np.float32)
    for sample in range(samples):
        node = sample * len(scales) // samples
        for edge in range(graph.begin[node], graph.end[node]):
            ratios[sample] = max(ratios[sample], graph.weights[edge] / scales[node])
    return ratios


@kernel
def _match(graph: Graph, mass: Floats1, least_pull: float, size: int, parents: Ints1) -> int:
    """Let each free node take its heaviest free neighbours, or else join its heaviest of all."""
    begin, end, neighbours, weights, degrees = graph
    partners, bonds = np.empty(size, np.uint32), np.empty(size, np.float32)
    count, lonely = 0, -1
    for node in range(len(mass)):
        if parents[node] >= 0:
            continue
        heaviest, most, found = node, np.float32(0), 0
        for edge in range(begin[node], end[node]):
            other, weight = neighbours[edge], weights[edge]
            if weight > most:
                heaviest, most = other, weight
            # A light node may lean on one heavy node, but must not tie two together.
            if parents[other] < 0 and (size == 2 or weight >= least_pull * mass[other]):
                found = _insert(partners, bonds, found, other, weight)
        if most < least_pull * mass[node]:
            continue
        while found and bonds[found - 1] < LEAST_PARTNER * most:
            found -= 1
        if most == 0:
            # Most nodes are whole components by now, so there are null vectors to spare.
            partners[0], found, lonely = (node, 0, node) if lonely < 0 else (lonely, 1, -1)
        elif found < min(HEMMED_IN * degrees[node] / most, size / 4) and parents[heaviest] >= 0:
            parents[node] = parents[heaviest]
            continue
        elif not found:
            partners[0], found = heaviest, 1
        for partner in range(found):
            parents[node] = parents[partners[partner]] = count
        count += 1
    return _renumber(parents)


@inline
def _insert(nodes: Indices1, weights: Floats1, count: int, node: int, weight: np.float32) -> int:
    """Keep the heaviest in falling order; the last place is for the one that drops out."""
    place = count
    while place and weights[place - 1] < weight:
        nodes[place], weights[place] = nodes[place - 1], weights[place - 1]
        place -= 1
    nodes[place], weights[place] = node, weight
    return min(count + 1, len(nodes) - 1)


@step
def _renumber(parents: Ints1) -> int:
    """Number groups by their first node, which keeps neighbours close in memory."""
    numbers = np.full(len(parents), -1, np.int32)
    count = 0
    for node in range(len(parents)):
        group = parents[node]
        if group >= 0 and numbers[group] >= 0:
            parents[node] = numbers[group]
            continue
        if group >= 0:
            numbers[group] = count
        parents[node] = count
        count += 1
    return count


@kernel
def _sort_members(groups: Groups) -> None:
    parents, members, starts = groups
    for group in parents:
        starts[group] += 1
    for group in range(1, len(starts)):
        starts[group] += starts[group - 1]
    for node in range(len(parents) - 1, -1, -1):
        starts[parents[node]] -= 1
        members[starts[parents[node]]] = node


@kernel
def _reserve_rows(fine: Graph, groups: Groups, coarse: Graph) -> int:
    """Give each group room for all its members' edges; return the room for all."""
    room = 0
    for group in range(len(coarse.begin)):
        coarse.begin[group] = room
        for place in range(groups.starts[group], groups.starts[group + 1]):
            node = groups.members[place]
            room += int(fine.end[node] - fine.begin[node])
        coarse.end[group] = room
    return room


@kernel
def _sum_rows(fine: Pencil, groups: Groups, coarse: Pencil, first: int, last: int) -> None:
    """Write the groups' rows one after another, from the start of the first one's room."""
    fine_begin, fine_end, fine_neighbours, fine_weights, _ = fine.graph
    begin, end, neighbours, weights, degrees = coarse.graph
    parents, members, starts = groups
    sums = np.zeros(len(begin), np.float32)
    free = np.uint64(begin[first])
    for group in range(first, last):
        begin[group] = free
        mass, ground, degree = np.float32(0), np.float32(0), np.float32(0)
        sums[group] = 1  # as if already listed, which drops the edges inside the group
        for place in range(starts[group], starts[group + 1]):
            node = members[place]
            mass, ground = mass + fine.mass[node], ground + fine.ground[node]
            for edge in range(fine_begin[node], fine_end[node]):
                # Always write, and move on only for a new neighbour: a branch would mispredict.
                other, weight = parents[fine_neighbours[edge]], fine_weights[edge]
                neighbours[free] = other
                free += np.uint64((sums[other] == 0) & (weight > 0))
                sums[other] += weight
        for edge in range(begin[group], free):
            weights[edge] = sums[neighbours[edge]]
            degree += weights[edge]
            sums[neighbours[edge]] = 0
        sums[group] = 0
        end[group], degrees[group] = free, degree
        coarse.mass[group], coarse.ground[group] = mass, ground
