"""Contour strength: how likely it is that a border between two regions is a true one."""

import numpy as np

from core.arrays import Array, Floats1, Floats3, Mask2
from core.cues.survey import survey
from core.regions.patchwork import Patchwork

WEIGHTS = {
    "step": 1.29,
    "small": 2.55,
    "large": 1.44,
    "directions": 1.2,
    "touching": 1.71,
    "near": -2.41,
    "palette": 1.8,
    "color": -0.6,
    "grain": 0.3,
    "depth": 0.45,
}
BIAS = 14.0


def contour_strength(features: Floats3, valid: Mask2, rgb: bool) -> Floats3:
    """Return (2, height, width), from 0 to 1: the contour below each pixel, and to its right.

    At any level, the stronger contours are closed. They do not depend on units or contrast.
    """
    labels, patchwork = survey(features, valid, rgb, 0)
    return patchwork.reduced(strengths, 600, 0.35).reduced(strengths, 1, 0.55).tree().cracks(labels)


def strengths(patchwork: Patchwork) -> Floats1:
    cues = evidence(patchwork)
    odds = sum(weight * cues[name] for name, weight in WEIGHTS.items()) + BIAS
    return np.asarray(1 / (1 + np.exp(-odds)))


def evidence(patchwork: Patchwork) -> dict[str, Floats1]:
    """Return the logarithm of each cue, for each border."""
    along, within, sides = patchwork.along, patchwork.within, patchwork.sides
    palette, _ = sides(within["palette"])
    one, other = sides(patchwork.areas)
    size = float(np.sqrt(patchwork.areas[1:].sum()))
    cues = {
        "step": along["step"] + 0.015,
        "small": along["small"] + 0.06,
        "large": along["large"] + 0.06,
        "directions": along["directions"] + 0.012,
        "touching": np.vecdot(palette, sides(within["touching"])[1]) + 0.05,
        "near": np.vecdot(palette, sides(within["near"])[1]) + 0.05,
        "palette": distance(*sides(np.sqrt(within["palette"]))) + 0.1,
        "color": distance(*sides(within["color"])) + 0.03,
        "grain": distance(*sides(np.sqrt(within["directions"]))) + 0.05,
        "depth": one * other / (one + other) / patchwork.lengths / size,
    }
    return {name: np.log(values) for name, values in cues.items()}


def distance(one: Array, other: Array) -> Floats1:
    difference = one - other
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", difference, difference)))
