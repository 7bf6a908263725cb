"""Undoing cuts that left pieces too close together, or ran through one rounded object."""

import numpy as np

from core.arrays import Doubles1, Doubles2, Labels1
from core.kernels import kernel
from core.regions.adjacency import adjacency
from core.regions.runs import Runs

LEAST_GAIN = 0.03  # of misfit; half an ellipse has about 0.035


def rejoined(pieces: Runs, owners: Labels1, distance: float) -> Labels1:
    """Return the table that joins pieces of one owner.

    Two join if their centroids are nearer than `distance`, or if they are more like an ellipse
    together than apart.
    """
    hosts = np.arange(len(owners), dtype=np.uint32)
    moments = np.zeros((len(owners), 6))
    _add_moments(pieces, moments)
    pairs = adjacency(pieces)
    pairs = pairs[owners[pairs[:, 0]] == owners[pairs[:, 1]]]
    while True:
        one, other = moments[pairs[:, 0]], moments[pairs[:, 1]]
        apart = one[:, 0] * _misfit(one) + other[:, 0] * _misfit(other)
        gains = apart / (one[:, 0] + other[:, 0]) - _misfit(one + other)
        gaps = np.hypot(*(one[:, 1:3] / one[:, :1] - other[:, 1:3] / other[:, :1]).T)
        joinable = (gains > LEAST_GAIN) | (gaps < distance)
        wanted = pairs[joinable][np.argsort(-gains[joinable], kind="stable")]
        if not len(wanted):
            return hosts

        # A round joins the pairs that are the best of both their pieces.
        is_best = np.zeros(wanted.size, np.bool_)
        is_best[np.unique(wanted, return_index=True)[1]] = True
        guests, takers = wanted[is_best.reshape(-1, 2).all(axis=1)].T
        moments[takers] += moments[guests]
        hosts[guests] = takers
        hosts = hosts[hosts]
        pairs = hosts[pairs]
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]


def _misfit(moments: Doubles2) -> Doubles1:
    """Return log(area of the ellipse with a shape's moments / its area): 0 for an ellipse."""
    area = moments[:, 0]
    x, y, xx, yy, xy = moments[:, 1:].T / area
    determinant = (xx - x * x) * (yy - y * y) - (xy - x * y) ** 2
    misfit: Doubles1 = np.log(4 * np.pi * np.sqrt(np.maximum(determinant, 1 / 144)) / area)
    return misfit


@kernel
def _add_moments(runs: Runs, moments: Doubles2) -> None:
    """Integrate 1, x, y, x², y² and xy over each label, whose pixels are unit squares."""
    for y in range(len(runs.rows) - 1):
        start = 0
        for run in range(runs.rows[y], runs.rows[y + 1]):
            end, sums = runs.ends[run], moments[runs.labels[run]]
            length, x = float(end - start), (start + end - 1) / 2
            terms = (1.0, x, float(y), x * x + length**2 / 12, y * y + 1 / 12, x * y)
            for index in range(6):
                sums[index] += length * terms[index]
            start = end
