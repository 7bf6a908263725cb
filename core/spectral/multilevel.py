"""A ladder of ever coarser pencils, and the cycle through it that nearly solves A x = b."""

import numpy as np

from core.arrays import Doubles1, Floats2
from core.spectral import blocks
from core.spectral.blocks import new_panels
from core.spectral.coarsening import Groups, coarsen
from core.spectral.pencil import Pencil

DAMPING = 0.8  # of a Jacobi step
MANY_NEIGHBOURS = 16  # with more, smoothing reaches far enough for groups of eight
TWO_STEPS_FROM = 2.5  # a level this much smaller than the one above can be visited twice


class Coarsest:
    """A pencil that is small enough to solve exactly."""

    def __init__(self, pencil: Pencil) -> None:
        self.pencil = pencil
        matrix, scale = pencil.symmetric()
        values, vectors = np.linalg.eigh(matrix)
        self.values, self.vectors = np.maximum(values, 0), vectors * scale[:, None]
        self.shift(0.0)

    def shift(self, amount: float) -> None:
        self.amount = amount

    def solve(self, target: Floats2, out: Floats2) -> None:
        out[:] = self.vectors @ (self.vectors.T @ target / (self.values[:, None] + self.amount))


class Level:
    """A pencil, with all that are coarser."""

    def __init__(self, pencil: Pencil, fewest: int, revisited: bool = False) -> None:
        graph = pencil.graph
        dense = np.mean(graph.end - graph.begin) > MANY_NEIGHBOURS
        coarse, groups = coarsen(pencil, 3 if dense else 2, fewest)
        self.pencil, self.shifted, self.revisited = pencil, pencil, revisited
        self.groups: Groups = groups
        self.coarser: Level | Coarsest = (
            Level(coarse, fewest, graph.size > TWO_STEPS_FROM * groups.size)
            if groups.size > fewest
            else Coarsest(coarse)
        )
        self.guess, self.left, self.direction = new_panels(3, graph.size)
        self.coarse_target, self.correction = new_panels(2, groups.size)

    def shift(self, amount: float) -> None:
        """Solve with A + amount · M from now on, since A itself may be singular."""
        graph, mass, ground = self.pencil
        self.shifted = Pencil(graph, mass, ground + np.float32(amount) * mass)
        self.steps = np.float32(DAMPING) / (graph.degrees + self.shifted.ground)
        self.coarser.shift(amount)

    def cycle(self, target: Floats2, out: Floats2) -> Doubles1:
        """Relax, correct on the coarser level, and relax again. Return each vector's outᵀtarget."""
        pencil, groups, guess = self.shifted, self.groups, self.guess
        over_nodes, over_groups = pencil.graph.over_nodes, self.coarser.pencil.graph.over_nodes
        over_nodes(blocks.begin_relaxing, self.steps, target, guess)
        over_groups(blocks.restrict, pencil, groups, target, guess, self.coarse_target)
        self.coarser.solve(self.coarse_target, self.correction)
        over_nodes(blocks.add_coarse, groups.parents, self.correction, guess)
        return pencil.graph.total(blocks.relax, pencil, self.steps, target, guess, out).ravel()

    def solve(self, target: Floats2, out: Floats2) -> None:
        """Take one or two steps of conjugate gradients: Notay's K-cycle."""
        self.cycle(target, out)
        blocks.descend(self.shifted, target, out, self.left)
        if self.revisited:
            self.cycle(self.left, self.direction)
            blocks.conjugate(self.shifted, self.left, out, self.direction, target)
