"""From a gradient field to linked edges, with thresholds that are given or chosen on the way.

To choose them costs no second pass over the image: the first keeps 16 bits of each squared
magnitude, its grade. A threshold that lies on a grade sorts grades exactly as it sorts squares.
"""

import math
import struct
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from core.arrays import Bits2, Bytes2, Mask2, Shorts2
from core.channels import NO_MASK, QUICKER_ALONE, over_large
from core.cues.noise import lattice, spread_over
from core.edges.estimates import HIGH_OVER_LOW, SHARES, Gradients, sample_size
from core.edges.field import Field
from core.edges.hysteresis import Chains, draw, link_bands
from core.edges.ridges import Wanted, find_ridges, sort_grades
from core.image import Image
from core.threads import in_parallel

NO_GRADES = np.empty((0, 0), np.int16)
SMALLEST, LARGEST = 2.0**-126, 2.0**127  # squares that float32 holds
ABOVE = 1 + 1e-5  # an edge must exceed its threshold, and not just by rounding


class Traced(NamedTuple):
    bits: Bits2
    low: float
    high: float


def trace(field: Field, low: float, high: float) -> Traced:
    chains = Chains.empty(*field.image.shape)
    field.sweep(find_ridges, Wanted(_valid(field), _square(low), _square(high), chains, NO_GRADES))
    return Traced(_joined(chains, field.bands), low, high)


def trace_estimating(field: Field, choose_high: Callable[[Gradients], float]) -> Traced:
    height, width = field.image.shape
    chains, grades = Chains.empty(height, width), np.empty((height, width), np.int16)
    any_slope = _square(0)
    peaks = field.sweep(find_ridges, Wanted(_valid(field), any_slope, any_slope, chains, grades))

    wanted = choose_high(_gradients(grades, math.sqrt(max(peaks)), field.image))
    low, high = _grade(wanted / HIGH_OVER_LOW), _grade(wanted)
    bands = field.bands if height * width >= QUICKER_ALONE else [(0, height)]
    in_parallel(lambda band: sort_grades(grades, low, high, chains, *band), bands)
    return Traced(_joined(chains, bands), _threshold(low), _threshold(high))


def drawn(bits: Bits2, shape: tuple[int, int]) -> Bytes2:
    out = np.empty(shape, np.uint8)
    over_large(draw, shape, bits, out)
    return out


def _gradients(grades: Shorts2, peak: float, image: Image) -> Gradients:
    (height, width), valid, size = image.shape, image.valid, 2 * sample_size(image)
    chosen = lattice(height, width, width, size) if valid is None else spread_over(valid, size)
    ranked = grades.take(chosen).astype(np.int32)  # NumPy sorts 16 bits quickly only with AVX-512
    count, ridges = len(ranked), np.count_nonzero(ranked > 0)
    if not count:
        return Gradients([0.0] * len(SHARES), 0.0, 0.0)
    ranked &= 0x7FFF  # without the sign
    ranked.sort()
    quantiles = [_threshold(ranked.item(int(share * count))) for share in SHARES]
    return Gradients(quantiles, peak, int(ridges) / count)


def _valid(field: Field) -> Mask2:
    return NO_MASK if field.image.valid is None else field.image.valid


def _joined(chains: Chains, bands: list[tuple[int, int]]) -> Bits2:
    if len(bands) > 1:
        link_bands(chains, np.array([top for top, _ in bands[1:]], np.int64))
    return chains.kept


def _square(threshold: float) -> np.float32:
    """Return the least squared magnitude that passes a threshold."""
    return np.float32(min(max(ABOVE * threshold**2, SMALLEST), LARGEST))


def _grade(threshold: float) -> int:
    return int(struct.unpack(">hh", struct.pack(">f", _square(threshold)))[0])


def _threshold(grade: int) -> float:
    (square,) = struct.unpack(">f", struct.pack(">hh", grade, 0))
    return math.sqrt(square / ABOVE) if square > SMALLEST else 0.0
