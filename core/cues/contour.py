"""Contour strength: the evidence that a border between two regions is a true one."""

from collections.abc import Iterable, Mapping

import numpy as np

from core.arrays import Array, Floats1, Floats3, Mask2
from core.cues.survey import PALETTES, survey
from core.regions.patchwork import Patchwork

# Log-odds per unit of each cue's logarithm, from `python -m benchmarks.tune`.
WEIGHTS = {
    "step": 1.56,
    "turn": 1.17,
    "small": 2.43,
    "large": 1.09,
    "histogram": 2.41,
    "company": -0.61,
    "color": -1.02,
    "depth": 0.35,
    "bias": 12.03,
}

Evidence = dict[str, Floats1]


def contour_strength(features: Floats3, valid: Mask2, rgb: bool) -> Floats3:
    """Return (2, height, width), from 0 to 1: the contour below each pixel, and to its right.

    At any level, the stronger contours are closed. They do not depend on units or contrast.
    """
    labels, patchwork = survey(features, valid, rgb, 0)
    return patchwork.reduced(local_strengths).tree().cracks(labels)


def local_strengths(patchwork: Patchwork, palettes: Iterable[str] = PALETTES) -> Floats1:
    return logistic(log_odds(local_evidence(patchwork, palettes), WEIGHTS))


def local_evidence(patchwork: Patchwork, palettes: Iterable[str] = PALETTES) -> Evidence:
    """Return the logarithm of each cue at each border, averaged over the palettes.

    What is added to a cue is about the least that can be told from nothing.
    """
    one, other = patchwork.sides(patchwork.areas)
    size = float(np.sqrt(patchwork.areas[1:].sum()))
    evidence = {
        "step": np.log(patchwork.along["step"] + 0.015),
        "turn": np.log(patchwork.along["turn"] + 0.012),
        "color": np.log(patchwork.distances(patchwork.within["color"]) + 0.03),
        "depth": np.log(one * other / (one + other) / patchwork.lengths / size),
    }
    views = [_palette_evidence(patchwork, palette) for palette in palettes]
    return evidence | {cue: np.mean([view[cue] for view in views], axis=0) for cue in views[0]}


def log_odds(evidence: Evidence, weights: Mapping[str, float]) -> Floats1:
    return np.asarray(sum((weights[cue] * evidence[cue] for cue in evidence), weights["bias"]))


def logistic(odds: Array) -> Floats1:
    return np.asarray(1 / (1 + np.exp(-odds)))


def _palette_evidence(patchwork: Patchwork, palette: str) -> Evidence:
    histograms, company = (patchwork.within[f"{palette} {one}"] for one in ("histogram", "company"))
    return {
        "small": np.log(patchwork.along[f"{palette} small"] + 0.06),
        "large": np.log(patchwork.along[f"{palette} large"] + 0.06),
        "histogram": np.log(patchwork.distances(np.sqrt(histograms)) + 0.1),
        "company": np.log(patchwork.products(histograms, company) + 0.05),
    }
