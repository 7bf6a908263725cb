"""What a cut costs, and the cheapest cut along a vector."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Doubles1, Doubles2, Floats1, Indices1, Labels1, Mask1
from core.kernels import kernel
from core.spectral.graph import Graph
from core.spectral.pencil import LIGHTEST

TIE = 1e-12


@dataclass(frozen=True)
class Split:
    cost: float  # infinite if the vector is constant
    above: Mask1


def cut_cost(graph: Graph, labels: Labels1) -> float:
    """Return Σ cut(Aᵢ, V∖Aᵢ) / assoc(Aᵢ, V)."""
    links = links_between(graph, labels)
    volumes = np.maximum(links.sum(axis=1), LIGHTEST)
    np.fill_diagonal(links, 0)
    return float(np.sum(links.sum(axis=1) / volumes))


def links_between(graph: Graph, labels: Labels1) -> Doubles2:
    """Sum the weights from each label, from 0 up, to each other and to itself."""
    size = int(labels.max(initial=0)) + 1
    return graph.total(_sum_links, graph, labels, size)


def cheapest_split(graph: Graph, vector: Floats1) -> Split:
    """Try every threshold on the vector, for the two-way cut of least cost."""
    order = np.argsort(-vector, kind="stable")
    ranks = np.empty(graph.size, np.uint32)
    ranks[order] = np.arange(graph.size)
    changes = np.empty(graph.size)
    graph.over_nodes(_changes_of_cut, graph, ranks, changes)
    masses = np.maximum(graph.degrees, LIGHTEST, dtype=np.float64)[order]
    above, below = np.cumsum(masses)[:-1], np.cumsum(masses[::-1])[-2::-1]
    # Summed from the lighter side, so that rounding on the other cannot swamp a faint cut.
    steps = changes[order]
    cuts = np.where(above < below, np.cumsum(steps)[:-1], -np.cumsum(steps[::-1])[-2::-1])
    costs: Array = np.maximum(cuts, 0) * (1 / above + 1 / below)
    gaps = -np.diff(vector[order])
    if not gaps.any():
        return Split(np.inf, np.ones(graph.size, np.bool_))
    # Of equally cheap cuts take the widest gap, so that a weightless node keeps its own side.
    best = int(np.argmax(gaps * (costs <= costs[gaps > 0].min() + TIE)))
    return Split(float(costs[best]), ranks <= best)


@kernel
def _sum_links(graph: Graph, labels: Labels1, size: int, first: int, last: int) -> Doubles2:
    begin, end, neighbours, weights, _ = graph
    links = np.zeros((size, size))
    for node in range(first, last):
        own, inside = labels[node], np.float32(0)
        for edge in range(begin[node], end[node]):
            if labels[neighbours[edge]] == own:
                inside += weights[edge]
            else:
                links[own, labels[neighbours[edge]]] += weights[edge]
        links[own, own] += inside
    return links


@kernel
def _changes_of_cut(graph: Graph, ranks: Indices1, out: Doubles1, first: int, last: int) -> None:
    """How the cut changes as each node crosses it, in order of rank."""
    begin, end, neighbours, weights, _ = graph
    for node in range(first, last):
        change = 0.0
        for edge in range(begin[node], end[node]):
            change += weights[edge] if ranks[neighbours[edge]] > ranks[node] else -weights[edge]
        out[node] = change
