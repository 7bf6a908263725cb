"""The extreme eigenpairs of a graph: dense when it is small, else multilevel LOBPCG."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Doubles1, Floats1, Floats2
from core.progress import report
from core.spectral.blocks import WIDTH
from core.spectral.graph import Graph
from core.spectral.lobpcg import NEGLIGIBLE, Search
from core.spectral.multilevel import Coarsest, Level
from core.spectral.pencil import Pencil
from core.threads import one_blas_thread

TOLERANCE = 1e-3  # on each eigenvalue's estimated relative error
MOST_ITERATIONS = 300
COARSE_TOLERANCE = 0.2
COARSE_ITERATIONS = 3
MOST_DENSE_NODES = 1024
COARSEST_NODES = 128
LANCZOS_NODES = range(64, 2049)
SHIFT = 0.1  # of the largest wanted eigenvalue


@dataclass(frozen=True)
class Eigenpairs:
    values: Doubles1
    vectors: Floats2  # (count, nodes), with xᵀMx = 1
    residuals: Doubles1  # ‖A x − λ M x‖ in the norm of M⁻¹
    converged: bool

    def peaked(self) -> Floats2:
        """Return the vectors, each scaled so that its largest entry by size is +1."""
        highest, lowest = self.vectors.max(axis=1, initial=0), self.vectors.min(axis=1, initial=0)
        scaled: Floats2 = self.vectors / np.where(highest >= -lowest, highest, lowest)[:, None]
        return scaled


def ncut_eigenpairs(graph: Graph, count: int, tolerance: float = TOLERANCE) -> Eigenpairs:
    """Return the smallest `count` pairs of (D − W) y = λ D y, the constant one first."""
    pencil = Pencil.of_ncut(graph)
    pairs = _smallest(pencil, count, tolerance, _climb)
    if nulls := int(np.count_nonzero(pairs.values < NEGLIGIBLE)):
        _put_constant_first(pairs.vectors[:nulls], pencil.mass)
        pairs.values[0], pairs.residuals[:nulls] = 0, pairs.residuals[:nulls].max()
    return pairs


def affinity_eigenpairs(graph: Graph, count: int, tolerance: float = TOLERANCE) -> Eigenpairs:
    """Return the largest `count` pairs of W x = λ x."""
    # These vectors are local, so coarse levels would miss some. Errors are judged against the
    # distance from the largest degree, which can dwarf λ itself.
    pairs = _smallest(Pencil.of_affinity(graph), count, tolerance / 10, _scatter)
    top = float(graph.degrees.max(initial=0))
    return replace(pairs, values=top * (1 - pairs.values))


def leading_vector(graph: Graph) -> tuple[Floats1, bool]:
    """Return W's leading eigenvector, and whether it converged."""
    if graph.size not in LANCZOS_NODES or not graph.degrees.any():
        pairs = affinity_eigenpairs(graph, 1, tolerance=0.1)
        return pairs.vectors[0], pairs.converged
    from scipy.sparse.linalg import LinearOperator, eigsh

    # For one vector of a small graph, Lanczos needs less time than the ladder takes to build.
    shape, top = (graph.size, graph.size), graph.degrees.max()
    matrix = LinearOperator(shape, lambda x: graph.times(x.ravel()) / top, dtype=np.float32)
    with one_blas_thread():
        value, vector = eigsh(matrix, 1, which="LA", v0=graph.degrees.clip(1e-9), tol=1e-5, rng=0)
        residual = np.linalg.norm(matrix @ vector - value * vector)
    return vector[:, 0], bool(residual < TOLERANCE)


def _smallest(
    pencil: Pencil, count: int, tolerance: float, start: Callable[[Level, int, int], Search]
) -> Eigenpairs:
    if not pencil.graph.size:
        return Eigenpairs(np.empty(0), np.empty((0, 0), np.float32), np.empty(0), True)
    with one_blas_thread():
        if pencil.graph.size <= MOST_DENSE_NODES:
            return _solve_dense(pencil, min(count, pencil.graph.size))
        report(0.0, "coarsening the graph")
        # Spare vectors speed the last wanted ones, and catch those that a coarse level ranks late.
        panels = math.ceil(count * 4 / 3 / WIDTH)
        search = start(Level(pencil, COARSEST_NODES + 2 * panels * WIDTH), panels, count)
        converged = _refine(search, count, tolerance)
    values, residuals = search.values[:count], search.residuals[:count]
    return Eigenpairs(values, search.vectors(count), residuals, converged)


def _refine(search: Search, count: int, tolerance: float) -> bool:
    for iteration in range(MOST_ITERATIONS):
        report(1 - 3 / (iteration + 5), "refining eigenvectors")
        search.level.shift(SHIFT * search.values[count - 1] + NEGLIGIBLE)
        if search.has_converged(count, tolerance):
            return True
        search.improve()
    return search.has_converged(count, tolerance)


def _solve_dense(pencil: Pencil, count: int) -> Eigenpairs:
    import scipy.linalg

    matrix, scale = pencil.symmetric()
    values, vectors = scipy.linalg.eigh(matrix, subset_by_index=(0, count - 1))
    residuals = np.linalg.norm(matrix @ vectors - vectors * values, axis=0)
    rows = np.ascontiguousarray(vectors.T * scale, np.float32)
    return Eigenpairs(np.maximum(values, 0), rows, residuals, bool(residuals.max() < 1e-6))


def _climb(level: Level, panels: int, count: int) -> Search:
    """Start a search on this level from rough eigenvectors of the next coarser."""
    if isinstance(level.coarser, Coarsest):
        if len(level.coarser.values) < panels * WIDTH:
            return _scatter(level, panels, count)
        known = level.coarser.vectors[:, : panels * WIDTH].astype(np.float32)
        coarse, top = np.stack(np.hsplit(known, panels)), level.coarser.values[count - 1]
    else:
        below = _climb(level.coarser, panels, count)
        for _ in range(COARSE_ITERATIONS):
            good_enough = below.has_converged(count, COARSE_TOLERANCE)
            below.improve()
            if good_enough:
                break
        coarse, top = below.basis[:panels], below.values[count - 1]
    level.shift(SHIFT * top + NEGLIGIBLE)

    def enlarge(index: int, out: Floats2) -> None:
        coarse[index].take(level.parents, axis=0, out=out, mode="clip")

    return Search(level, enlarge, panels)


def _scatter(level: Level, panels: int, count: int) -> Search:
    """Start a search from noise, which holds every mode."""
    random = np.random.default_rng(0)
    level.shift(SHIFT)
    return Search(level, lambda _, out: random.standard_normal(dtype=np.float32, out=out), panels)


def _put_constant_first(nulls: Floats2, mass: Floats1) -> None:
    """Turn a basis of null vectors, in place, so that all but the first are normal to constants."""
    if len(nulls) > 1:
        with one_blas_thread():
            turn = np.linalg.qr((nulls @ mass)[:, None], mode="complete")[0]
            nulls[:] = turn.T @ nulls
    nulls[0] = mass.sum(dtype=np.float64) ** -0.5
