"""Estimates of the graph's parameters, from the spread of values and the steps between pixels."""

import math
from dataclasses import dataclass

import numpy as np

from core.arrays import Floats1, Floats3, Mask2
from core.cues.noise import noise_level_of, spread_over
from core.spectral.parameters import SPREAD

SAMPLES = 8192
NOISY = 0.15  # noise over spread, from which denoising pays
DENOISING = 1.5  # its weight over the noise
EDGE = 0.1  # a step, over the spread
PLAIN_EDGES = 8  # a plain image has at most this many along a line across it
PLAIN_SIGNAL = 0.5  # and keeps this share of its spread when it is denoised
USUAL_CONTOUR_SIGMA = 0.135
CONTOUR_SIGMAS = (0.08, 0.16)  # when the number of classes is known
CLOSING = 4.0  # a contour of this many σ weakens an edge nearly to the floor


@dataclass(frozen=True)
class Variation:
    spread: float  # the root mean square distance of the values from their mean
    steps: Floats1  # distances between a sample of neighbours

    @classmethod
    def of(cls, planes: Floats3, valid: Mask2) -> "Variation":
        values, width = planes.reshape(len(planes), -1), valid.shape[1]
        steps = []
        for stride, pairs in ((1, valid[:, 1:] & valid[:, :-1]), (width, valid[1:] & valid[:-1])):
            rows, columns = np.divmod(spread_over(pairs, SAMPLES), max(pairs.shape[1], 1))
            first = rows * width + columns
            steps.append(np.linalg.norm(values[:, first] - values[:, first + stride], axis=0))
        known = values if valid.all() else planes[:, valid]
        # Measured from one of the values, so that a constant image has exactly no spread.
        variance = float((known - known[:, :1]).var(axis=1).sum()) if known.size else 0
        return cls(math.sqrt(variance), np.concatenate(steps))

    def sigma(self, per_step: float, per_spread: float) -> float:
        """Return a σ above the usual step, and well below the contrast."""
        usual = float(np.median(self.steps)) if len(self.steps) else 0.0
        sigma = max(min(per_step * usual, self.spread / 2), per_spread * self.spread, SPREAD["ge"])
        return rounded(sigma) if self.spread else 1.0

    def is_plain(self, raw: "Variation", nodes: int) -> bool:
        """Whether these denoised values are a few flat areas, with no texture."""
        edges = np.count_nonzero(self.steps > EDGE * self.spread) / max(len(self.steps), 1)
        few = edges * math.sqrt(nodes) <= PLAIN_EDGES
        return bool(few and self.spread >= PLAIN_SIGNAL * raw.spread)


def denoising(features: Floats3, valid: Mask2, spread: float) -> float:
    noise = noise_level_of(features, valid) * math.sqrt(len(features))
    return rounded(DENOISING * noise) if noise > NOISY * spread else 0.0


def contour_sigma(cracks: Floats3, classes: int | None) -> float:
    """Return a σ at which enough of the nested contours are closed to hold this many classes."""
    if not classes or classes < 2 or not len(heights := np.unique(cracks[cracks > 0])):
        return USUAL_CONTOUR_SIGMA
    return rounded(float(np.clip(heights[1 - classes :][0] / CLOSING, *CONTOUR_SIGMAS)))


def extent(valid: Mask2) -> list[int]:
    """Return the sides of the box around the pixels with data."""
    spans = (np.flatnonzero(valid.any(axis)) for axis in (0, 1))
    return [int(np.ptp(span)) + 1 if len(span) else 1 for span in spans]


def rounded(estimate: float) -> float:
    return float(f"{estimate:.3g}")
