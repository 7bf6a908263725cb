"""Weighted graphs, and the two ways to join pixels: within a radius, or all pairs."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np

from core.arrays import (
    Array,
    Doubles2,
    Floats1,
    Floats2,
    Floats3,
    Indices1,
    Ints1,
    Ints2,
    Mask1,
    Mask2,
)
from core.kernels import kernel
from core.threads import over_bands

Returned = TypeVar("Returned")

EDGES_PER_NODE = 4  # work on this many edges costs about as much as the work on a node


class Graph(NamedTuple):
    """Symmetric weights as sparse rows. Gaps between rows let threads write them at once."""

    begin: Indices1  # node i's edges are begin[i] to end[i]
    end: Indices1
    neighbours: Indices1
    weights: Floats1
    degrees: Floats1  # the sum of each node's weights

    @classmethod
    def empty(cls, nodes: int, edges: int) -> "Graph":
        begin, end, neighbours = (np.empty(size, np.uint32) for size in (nodes, nodes, edges))
        return cls(begin, end, neighbours, np.empty(edges, np.float32), np.empty(nodes, np.float32))

    @property
    def size(self) -> int:
        return len(self.begin)

    def over_nodes(self, work: Callable[..., Returned], *arguments: Any) -> list[Returned]:
        """Call `work(*arguments, first, last)` for each range of nodes, in parallel."""
        middle = self.size // 2
        typical_edges = int(self.end[middle] - self.begin[middle]) if self.size else 0
        return over_bands(work, (self.size, 1 + typical_edges // EDGES_PER_NODE), *arguments)

    def total(self, work: Callable[..., Doubles2], *arguments: Any) -> Doubles2:
        """Add up what `over_nodes` returns."""
        return reduce(np.add, self.over_nodes(work, *arguments))

    def dense(self) -> Floats2:
        """Return the weights as a square matrix."""
        matrix = np.zeros((self.size, self.size), np.float32)
        _scatter_rows(self, matrix)
        return matrix

    def times(self, vector: Floats1) -> Floats1:
        """Return W · vector."""
        product = np.empty(self.size, np.float32)
        self.over_nodes(_multiply_rows, self, vector, product)
        return product

    def among(self, kept: Mask1) -> "Graph":
        """Return the graph of the kept nodes, and the edges between them."""
        nodes = np.flatnonzero(kept).astype(np.uint32)
        room = (self.end - self.begin)[nodes]
        part = Graph.empty(len(nodes), int(room.sum()))
        part.begin[:] = np.cumsum(room) - room
        part.end[:] = part.begin + room
        part.over_nodes(_copy_kept, self, nodes, node_numbers(kept), part)
        return part


def node_numbers(valid: Array) -> Array:
    """Count the true entries in row-major order, from 0; the others are −1."""
    return np.where(valid, np.cumsum(valid, dtype=np.int32).reshape(valid.shape) - 1, -1)


def offsets_within(radius: float, shape: tuple[int, ...] | None = None) -> Ints2:
    """Return each (dy, dx) with 0 < distance ≤ radius that leads to a later pixel of the shape."""
    down, across = (min(math.floor(radius), side - 1) for side in shape or (2**31, 2**31))
    dy, dx = np.mgrid[: down + 1, -across : across + 1].reshape(2, -1)
    kept = (dy**2 + dx**2 <= radius**2) & ((dy > 0) | (dx > 0))
    return np.stack([dy[kept], dx[kept]], axis=1).astype(np.int32)


def stencil_graph(offsets: Ints2, weights: Floats3, valid: Mask2) -> Graph:
    """Join pixel (y, x) to (y, x) + offsets[k], with weights[k, y, x].

    The nodes are the valid pixels, in row-major order. Give only one of each pair of opposite
    offsets. A weight that leads to an invalid pixel, or off the map, is not read.
    """
    nodes = int(np.count_nonzero(valid))
    graph = Graph.empty(nodes, nodes * 2 * len(offsets))
    over_bands(_gather_stencil, valid.shape, offsets, weights, node_numbers(valid), graph)
    return graph


def complete_graph(weights: Floats2) -> Graph:
    """Join all pairs of nodes. `weights` is symmetric, with a zero diagonal."""
    nodes = np.arange(len(weights), dtype=np.uint32)
    begin, end = nodes * len(nodes), (nodes + 1) * len(nodes)
    return Graph(begin, end, np.tile(nodes, len(nodes)), weights.ravel(), weights.sum(axis=1))


@kernel
def _gather_stencil(
    offsets: Ints2, planes: Floats3, numbers: Ints2, graph: Graph, top: int, bottom: int
) -> None:
    begin, end, neighbours, weights, degrees = graph
    height, width = numbers.shape
    for y in range(top, bottom):
        for x in range(width):
            node = numbers[y, x]
            if node < 0:
                continue
            edge = begin[node] = node * 2 * len(offsets)
            degree = np.float32(0)
            for k in range(len(offsets)):
                for sign in (-1, 1):
                    row, column = y + sign * offsets[k, 0], x + sign * offsets[k, 1]
                    if 0 <= row < height and 0 <= column < width and numbers[row, column] >= 0:
                        weight = planes[k, y, x] if sign > 0 else planes[k, row, column]
                        neighbours[edge], weights[edge] = numbers[row, column], weight
                        degree += weight
                        edge += 1
            end[node], degrees[node] = edge, degree


@kernel
def _scatter_rows(graph: Graph, matrix: Floats2) -> None:
    for node in range(len(matrix)):
        for edge in range(graph.begin[node], graph.end[node]):
            matrix[node, graph.neighbours[edge]] = graph.weights[edge]


@kernel
def _multiply_rows(graph: Graph, vector: Floats1, out: Floats1, first: int, last: int) -> None:
    begin, end, neighbours, weights, _ = graph
    for node in range(first, last):
        total = np.float32(0)
        for edge in range(begin[node], end[node]):
            total += weights[edge] * vector[neighbours[edge]]
        out[node] = total


@kernel
def _copy_kept(
    whole: Graph, nodes: Indices1, numbers: Ints1, part: Graph, first: int, last: int
) -> None:
    for node in range(first, last):
        free, degree = np.int64(part.begin[node]), np.float32(0)
        for edge in range(whole.begin[nodes[node]], whole.end[nodes[node]]):
            neighbour = numbers[whole.neighbours[edge]]
            if neighbour >= 0:
                part.neighbours[free], part.weights[free] = neighbour, whole.weights[edge]
                degree += whole.weights[edge]
                free += 1
        part.end[node], part.degrees[node] = free, degree
