"""Kernels on blocks of vectors.

A panel is (nodes, 16): sixteen vectors side by side, so that an edge costs one vector instruction
for all of them. A block is a stack of panels.
"""

import numpy as np

from core.arrays import Array, Doubles2, Floats1, Floats2, Floats3, Indices1
from core.kernels import inline, kernel
from core.lanes import Lanes, fill, load, store
from core.spectral.graph import Graph
from core.spectral.pencil import Pencil

WIDTH = 16
CHUNK = 64  # nodes whose rows stay in the first cache, and whose sums float32 can hold
CACHE_LINE = 64


def new_panels(*shape: int) -> Array:
    """Allocate (*shape, 16), with each row on one cache line."""
    size = int(np.prod(shape)) * WIDTH
    memory = np.empty(size + WIDTH, np.float32)
    skipped = -memory.ctypes.data % CACHE_LINE // memory.itemsize
    return memory[skipped : skipped + size].reshape(*shape, WIDTH)


@inline
def row(panel: Floats2, node: int) -> Lanes:
    return load(panel, (node, 0), WIDTH)


@inline
def _apply(graph: Graph, ground: np.float32, panel: Floats2, node: int) -> Lanes:
    """Return a row of A · panel. Differences are exact where D x − W x would cancel."""
    own = row(panel, node)
    total = ground * own
    for edge in range(graph.begin[node], graph.end[node]):
        total += graph.weights[edge] * (own - row(panel, graph.neighbours[edge]))
    return total


@inline
def _add_to(sums: Doubles2, index: int, start: int, lanes: Lanes, spare: Floats2) -> None:
    store(spare, (0, 0), lanes)
    for lane in range(WIDTH):
        sums[index, start + lane] += spare[0, lane]


@kernel
def find_residuals(
    pencil: Pencil, panel: Floats2, values: Floats2, out: Floats2, first: int, last: int
) -> Doubles2:
    """Write r = A x − λ M x. Return each vector's xᵀr, rᵀM⁻¹r and xᵀMx."""
    graph, mass, ground = pencil
    sums, spare = np.zeros((3, WIDTH)), np.empty((1, WIDTH), np.float32)
    for start in range(first, last, CHUNK):
        along = squares = lengths = fill(0, WIDTH)
        for node in range(start, min(start + CHUNK, last)):
            own = row(panel, node)
            residual = _apply(graph, ground[node], panel, node) - mass[node] * own * row(values, 0)
            store(out, (node, 0), residual)
            along += own * residual
            lengths += own * (mass[node] * own)
            squares += residual * (residual * (np.float32(1) / mass[node]))
        _add_to(sums, 0, 0, along, spare)
        _add_to(sums, 1, 0, squares, spare)
        _add_to(sums, 2, 0, lengths, spare)
    return sums


@kernel
def begin_relaxing(steps: Floats1, target: Floats2, out: Floats2, first: int, last: int) -> None:
    """Take a Jacobi step from zero."""
    for node in range(first, last):
        store(out, (node, 0), steps[node] * row(target, node))


@kernel
def relax(
    pencil: Pencil,
    steps: Floats1,
    target: Floats2,
    guess: Floats2,
    out: Floats2,
    first: int,
    last: int,
) -> Doubles2:
    """Take a Jacobi step toward A x = target. Return each vector's xᵀtarget."""
    graph, _, ground = pencil
    sums, spare = np.zeros((1, WIDTH)), np.empty((1, WIDTH), np.float32)
    along = fill(0, WIDTH)
    for node in range(first, last):
        wanted = row(target, node)
        better = row(guess, node) + steps[node] * (
            wanted - _apply(graph, ground[node], guess, node)
        )
        store(out, (node, 0), better)
        along += better * wanted
    _add_to(sums, 0, 0, along, spare)
    return sums


@kernel
def find_remainder(
    pencil: Pencil, target: Floats2, guess: Floats2, out: Floats2, first: int, last: int
) -> None:
    """Write target − A · guess."""
    graph, _, ground = pencil
    for node in range(first, last):
        store(out, (node, 0), row(target, node) - _apply(graph, ground[node], guess, node))


@kernel
def sum_groups(parents: Indices1, fine: Floats2, coarse: Floats2) -> None:
    for group in range(len(coarse)):
        store(coarse, (group, 0), fill(0, WIDTH))
    for node in range(len(fine)):
        store(coarse, (parents[node], 0), row(coarse, parents[node]) + row(fine, node))


@kernel
def add_coarse(parents: Indices1, coarse: Floats2, fine: Floats2, first: int, last: int) -> None:
    for node in range(first, last):
        store(fine, (node, 0), row(fine, node) + row(coarse, parents[node]))


@kernel
def descend(pencil: Pencil, target: Floats2, direction: Floats2, out: Floats2) -> None:
    """Scale each direction to minimise its energy in A x = target; write what is left to solve."""
    graph, _, ground = pencil
    slope, curvature = fill(0, WIDTH), fill(1e-30, WIDTH)
    for node in range(len(target)):
        pushed = _apply(graph, ground[node], direction, node)
        store(out, (node, 0), pushed)
        slope += row(direction, node) * row(target, node)
        curvature += row(direction, node) * pushed
    length = slope / curvature
    for node in range(len(target)):
        store(direction, (node, 0), length * row(direction, node))
        store(out, (node, 0), row(target, node) - length * row(out, node))


@kernel
def conjugate(
    pencil: Pencil, left: Floats2, earlier: Floats2, direction: Floats2, target: Floats2
) -> None:
    """Take the second step of conjugate gradients, and add it to `earlier`, the first."""
    graph, _, ground = pencil
    slope, curvature, overlap, before = (
        fill(0, WIDTH),
        fill(1e-30, WIDTH),
        fill(0, WIDTH),
        fill(1e-30, WIDTH),
    )
    for node in range(len(left)):
        pushed = _apply(graph, ground[node], direction, node)
        slope += row(direction, node) * row(left, node)
        curvature += row(direction, node) * pushed
        overlap += row(earlier, node) * pushed
        before += row(earlier, node) * row(target, node)
    share = overlap / before
    # The margin keeps the step finite when the two directions are nearly the same.
    length = slope / (curvature - 0.9999 * share * overlap)
    for node in range(len(left)):
        turned = row(direction, node) - share * row(earlier, node)
        store(earlier, (node, 0), row(earlier, node) + length * turned)


@kernel
def products(pencil: Pencil, block: Floats3, panel: Floats2, first: int, last: int) -> Doubles2:
    """Return blockᵀ A panel and blockᵀ M panel, side by side."""
    graph, mass, ground = pencil
    sums, spare = np.zeros((len(block) * WIDTH, 2 * WIDTH)), np.empty((1, WIDTH), np.float32)
    pushed, weighed = np.empty((CHUNK, WIDTH), np.float32), np.empty((CHUNK, WIDTH), np.float32)
    for start in range(first, last, CHUNK):
        count = min(CHUNK, last - start)
        for i in range(count):
            store(pushed, (i, 0), _apply(graph, ground[start + i], panel, start + i))
            store(weighed, (i, 0), mass[start + i] * row(panel, start + i))
        for column in range(0, len(sums), 4):
            # Eight sums at once hide the time that each addition takes.
            a0 = a1 = a2 = a3 = m0 = m1 = m2 = m3 = fill(0, WIDTH)
            one, lane = np.uint32(column // WIDTH), np.uint32(column % WIDTH)
            for i in range(count):
                a, m, node = row(pushed, i), row(weighed, i), np.uint32(start + i)
                x0, x1 = block[one, node, lane], block[one, node, lane + 1]
                x2, x3 = block[one, node, lane + 2], block[one, node, lane + 3]
                a0, a1, a2, a3 = a0 + x0 * a, a1 + x1 * a, a2 + x2 * a, a3 + x3 * a
                m0, m1, m2, m3 = m0 + x0 * m, m1 + x1 * m, m2 + x2 * m, m3 + x3 * m
            for offset, (with_a, with_m) in enumerate(((a0, m0), (a1, m1), (a2, m2), (a3, m3))):
                _add_to(sums, column + offset, 0, with_a, spare)
                _add_to(sums, column + offset, WIDTH, with_m, spare)
    return sums


@kernel
def combine(block: Floats3, mixing: Floats2, first: int, last: int) -> None:
    """Replace the block's leading panels with block · mixing."""
    inputs, outputs = mixing.shape[0] // WIDTH, mixing.shape[1] // WIDTH
    mixed = np.empty((outputs, 4, WIDTH), np.float32)
    for start in range(first, last, 4):
        # Four nodes share each load of a row of `mixing`; a short last group repeats its end.
        n0, n1 = np.uint32(start), np.uint32(min(start + 1, last - 1))
        n2, n3 = np.uint32(min(start + 2, last - 1)), np.uint32(min(start + 3, last - 1))
        for out in range(outputs):
            s0 = s1 = s2 = s3 = fill(0, WIDTH)
            for one in range(inputs):
                for lane in range(WIDTH):
                    shares = load(mixing, (one * WIDTH + lane, out * WIDTH), WIDTH)
                    s0, s1 = s0 + block[one, n0, lane] * shares, s1 + block[one, n1, lane] * shares
                    s2, s3 = s2 + block[one, n2, lane] * shares, s3 + block[one, n3, lane] * shares
            for i, total in enumerate((s0, s1, s2, s3)):
                store(mixed, (out, i, 0), total)
        for out in range(outputs):
            for i in range(min(4, last - start)):
                store(block, (out, start + i, 0), load(mixed, (out, i, 0), WIDTH))


@kernel
def transpose(block: Floats3, rows: Floats2, first: int, last: int) -> None:
    """Copy the block's first vectors to rows."""
    for start in range(first, last, CHUNK):
        for vector in range(len(rows)):
            panel, lane = np.uint32(vector // WIDTH), np.uint32(vector % WIDTH)
            for node in range(np.uint32(start), np.uint32(min(start + CHUNK, last))):
                rows[vector, node] = block[panel, node, lane]
