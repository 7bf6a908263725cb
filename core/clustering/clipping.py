"""Noise that was clipped at the ends of the range, as in crushed blacks and blown highlights.

A value at an end says only that the true one lay beyond it. Taken as it stands, a pile of them
makes its class narrow, and the rest of that class's noise then goes to the next class.
"""

import math

import numpy as np

from core.arrays import Array, Floats2, Floats3, Mask2
from core.cues.noise import noise_level_of

LEAST_PILE = 0.01  # of the cells, at exactly a channel's lowest or highest value
OVERSHOOT = math.sqrt(2 / math.pi)  # the mean of the half of unit noise that is cut off
ROUNDS = 3


def unclipped(features: Floats3, valid: Mask2) -> tuple[Floats3, float]:
    """Move piled values to where they are expected to have been, in a copy if there are any.

    Also return the share of the noise's variance that is still missing, since they do not scatter.
    """
    sides = np.stack([_sides(plane, valid) for plane in features])
    if not sides.any():
        return features, 0.0
    piled = np.count_nonzero(sides) / (len(sides) * np.count_nonzero(valid))
    restored, missing = features.copy(), float(piled * (1 - OVERSHOOT**2))
    for plane, side, given in zip(restored, sides, features, strict=True):
        # Clipping hides part of the noise too, and each round shows more of it.
        for _ in range(ROUNDS):
            noise = noise_level_of(plane[None], valid) / math.sqrt(1 - missing)
            plane[:] = given + side * np.float32(OVERSHOOT * noise)
    return restored, missing


def _sides(plane: Floats2, valid: Mask2) -> Array:
    """Return −1 in a pile at the lowest value, 1 in a pile at the highest, and otherwise 0."""
    known, sides = plane[valid], np.zeros(plane.shape, np.int8)
    for side, end in ((-1, known.min()), (1, known.max())):
        pile = (plane == end) & valid
        if np.count_nonzero(pile) > max(LEAST_PILE * len(known), 1):
            sides[pile] += side
    return sides
