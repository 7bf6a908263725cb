"""Contour strength: the evidence that a border between two regions is a true one."""

from collections.abc import Iterable, Mapping

import numpy as np

from core.arrays import Floats1, Floats3, Mask2
from core.cues.survey import PALETTES, survey
from core.regions.patchwork import Patchwork

# Log-odds per unit of each cue's logarithm, from `python -m benchmarks.tune`.
WEIGHTS = {
    "step": 1.57,
    "turn": 1.09,
    "small": 2.48,
    "large": 1.23,
    "histogram": 2.46,
    "company": -0.58,
    "color": -0.95,
    "depth": 0.37,
    "bias": 12.21,
}

FLAT = 0.002  # a border across which pixels differ by much less than this is none
SLIVER_DEPTH = 1.5  # area over perimeter, in pixels
SLIVER_AREA = 500  # pixels
SLIVER_PENALTY = 3

Evidence = dict[str, Floats1]


def contour_strength(features: Floats3, valid: Mask2, rgb: bool) -> Floats3:
    """Return (2, height, width), from 0 to 1: the contour below each pixel, and to its right.

    At any level, the stronger contours are closed. They do not depend on units or contrast.
    """
    labels, patchwork = survey(features, valid, rgb, 0)
    return patchwork.reduced(local_strengths).tree().cracks(labels)


def local_strengths(patchwork: Patchwork, palettes: Iterable[str] = PALETTES) -> Floats1:
    return strengths(patchwork, log_odds(local_evidence(patchwork, palettes), WEIGHTS))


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


def strengths(patchwork: Patchwork, odds: Floats1) -> Floats1:
    """Turn log-odds into strengths, and discount what only shares in a nearby contour's glow."""
    jump = patchwork.along["jump"]
    odds = odds + np.log((jump + FLAT / 1000) / (jump + FLAT))
    odds -= SLIVER_PENALTY * _slivers(patchwork, odds)
    return np.asarray(1 / (1 + np.exp(-odds)))


def _slivers(patchwork: Patchwork, odds: Floats1) -> Floats1:
    """Return up to 1 for the weakest border of a thin region that is wedged between others."""
    owners, lengths = patchwork.pairs.ravel(), patchwork.lengths.repeat(2)
    perimeters = np.bincount(owners, lengths, len(patchwork.areas)).clip(1).astype(np.float32)
    longest, weakest = np.zeros_like(perimeters), np.full_like(perimeters, np.inf)
    np.maximum.at(longest, owners, lengths)
    np.minimum.at(weakest, owners, odds.repeat(2))
    wedged = np.minimum(4 * (1 - longest / perimeters), 1)
    bulk = np.hypot(patchwork.areas / perimeters / SLIVER_DEPTH, patchwork.areas / SLIVER_AREA)
    slivers = wedged * np.exp(-np.square(bulk))
    sides = zip(patchwork.sides(slivers), patchwork.sides(weakest), strict=True)
    return np.asarray(np.maximum(*(sliver * (least == odds) for sliver, least in sides)))


def _palette_evidence(patchwork: Patchwork, palette: str) -> Evidence:
    histograms, company = (patchwork.within[f"{palette} {one}"] for one in ("histogram", "company"))
    return {
        "small": np.log(patchwork.along[f"{palette} small"] + 0.06),
        "large": np.log(patchwork.along[f"{palette} large"] + 0.06),
        "histogram": np.log(patchwork.distances(np.sqrt(histograms)) + 0.1),
        "company": np.log(patchwork.products(histograms, company) + 0.05),
    }
