"""A ladder of ever coarser pencils, and the cycle through it that nearly solves A x = b."""

import numpy as np

from core.arrays import Doubles1, Floats2
from core.spectral import blocks
from core.spectral.blocks import new_panels
from core.spectral.coarsening import coarsen
from core.spectral.pencil import Pencil

DAMPING = 0.8  # of a Jacobi step
TWO_STEPS_FROM = 2.5  # a level this much smaller than the one above can be visited twice


class Coarsest:
    """A pencil that is small enough to solve exactly."""

    def __init__(self, pencil: Pencil) -> None:
        matrix, scale = pencil.symmetric()
        values, vectors = np.linalg.eigh(matrix)
        self.values, self.vectors = np.maximum(values, 0), vectors * scale[:, None]
        self.amount = 0.0

    def shift(self, amount: float) -> None:
        self.amount = amount

    def solve(self, target: Floats2, out: Floats2) -> None:
        out[:] = self.vectors @ (self.vectors.T @ target / (self.values[:, None] + self.amount))


class Level:
    """A pencil, with all that are coarser."""

    def __init__(self, pencil: Pencil, fewest: int, revisited: bool = False) -> None:
        graph = pencil.graph
        coarse, self.parents = coarsen(pencil, fewest)
        self.pencil, self.shifted, self.revisited = pencil, pencil, revisited
        self.amount = 0.0
        self.coarser: Level | Coarsest = (
            Level(coarse, fewest, graph.size > TWO_STEPS_FROM * coarse.graph.size)
            if coarse.graph.size > fewest
            else Coarsest(coarse)
        )
        self.guess, self.left, self.direction = new_panels(3, graph.size)
        self.coarse_target, self.correction = new_panels(2, coarse.graph.size)

    def shift(self, amount: float) -> None:
        """Solve with A + amount · M from now on, since A itself may be singular."""
        if self.amount / 2 < amount < self.amount * 2:
            return
        self.amount = amount
        graph, mass, ground = self.pencil
        self.shifted = Pencil(graph, mass, ground + np.float32(amount) * mass)
        self.steps = np.float32(DAMPING) / (graph.degrees + self.shifted.ground)
        self.coarser.shift(amount)

    def cycle(self, target: Floats2, out: Floats2) -> Doubles1:
        """Relax, correct on the coarser level, and relax again. Return each vector's outᵀtarget."""
        pencil, parents, guess = self.shifted, self.parents, self.guess
        over_nodes = pencil.graph.over_nodes
        over_nodes(blocks.begin_relaxing, self.steps, target, guess)
        over_nodes(blocks.find_remainder, pencil, target, guess, out)
        blocks.sum_groups(parents, out, self.coarse_target)
        self.coarser.solve(self.coarse_target, self.correction)
        over_nodes(blocks.add_coarse, parents, self.correction, guess)
        return self.relax(target, guess, out)

    def relax(self, target: Floats2, guess: Floats2, out: Floats2) -> Doubles1:
        arguments = (self.shifted, self.steps, target, guess, out)
        return self.pencil.graph.total(blocks.relax, *arguments).ravel()

    def solve(self, target: Floats2, out: Floats2) -> None:
        """Take one or two steps of conjugate gradients: Notay's K-cycle."""
        self.cycle(target, out)
        blocks.descend(self.shifted, target, out, self.left)
        if self.revisited:
            self.cycle(self.left, self.direction)
            blocks.conjugate(self.shifted, self.left, out, self.direction, target)
