"""Canny's edge detector: blur, differentiate, thin to ridges, and link them by hysteresis."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Bits2, Bytes2, Floats2
from core.edges.estimates import HIGH_OVER_LOW, estimate_high, estimate_sigma
from core.edges.field import LARGEST_SIGMA, EdgeParameters, Field, Slopes
from core.edges.hysteresis import Chains, draw, link_bands
from core.edges.ridges import Wanted, find_ridges, sort_grades
from core.edges.taps import OPERATORS
from core.errors import InputError
from core.image import Image
from core.method import method
from core.parameters import INTENSITY, PIXELS, parameter
from core.result import layer
from core.source import Layout
from core.threads import over_bands

SLOPE = f"{INTENSITY} per pixel"
NO_MASK, NO_GRADES = np.empty((0, 0), np.bool_), np.empty((0, 0), np.int16)


class CannyParameters(EdgeParameters):
    sigma: float | None = parameter(None, "Blur; 0 is none.", unit=PIXELS, ge=0, le=LARGEST_SIGMA)
    low: float | None = parameter(None, "Weak threshold.", unit=SLOPE, ge=0, le=1e18)
    high: float | None = parameter(None, "Strong threshold.", unit=SLOPE, ge=0, le=1e18)
    chroma_weight: float = parameter(2.0, "Multiplies CIELAB's a and b.", ge=0, le=10)

    def check(self, layout: Layout) -> None:
        super().check(layout)
        for name, value in (("low", self.low), ("high", self.high)):
            if value is not None:
                self.refuse_unreachable(name, value, layout)
        if self.low is not None and self.high is not None and self.low > self.high:
            raise InputError(f"`low` is above `high`.", "low", "high")


@dataclass(kw_only=True, eq=False, repr=False)
class CannyResult(Slopes[CannyParameters]):
    edge_bits: Bits2

    def _field(self) -> Field:
        return _field(self.image, self.parameters)

    @layer
    def edges(self) -> Bytes2:
        """255 on an edge, else 0."""
        return _drawn(self.edge_bits, self.image.shape)

    @layer
    def thinned(self) -> Floats2:
        """The magnitude where it peaks across the edge, else 0."""
        return self.magnitude * (_drawn(_trace(self.field, 0, 0), self.image.shape) > 0)


@method
def canny(image: Image, parameters: CannyParameters) -> CannyResult:
    """Find edges that are one pixel wide, by Canny's method."""
    if parameters.sigma is None:
        parameters = parameters.resolved(sigma=estimate_sigma(image))
    field, low, high = _field(image, parameters), parameters.low, parameters.high
    if high is None and low is None:
        bits, low, high = _trace_estimating(field)
    else:
        low = high / HIGH_OVER_LOW if low is None else low
        high = low * HIGH_OVER_LOW if high is None else high
        bits = _trace(field, low, high)
    return CannyResult(
        image=image, parameters=parameters.resolved(low=low, high=high), edge_bits=bits
    )


def _field(image: Image, parameters: CannyParameters) -> Field:
    return Field.of(image, OPERATORS["sobel"], parameters.sigma or 0, parameters.chroma_weight)


def _limit(threshold):
    return np.float32(max(threshold**2 * (1 + 1e-5), 2.0**-126))


def _trace(field: Field, low: float, high: float) -> Bits2:
    chains, valid = Chains.empty(*field.image.shape), field.image.valid
    field.sweep(
        find_ridges,
        Wanted(NO_MASK if valid is None else valid, _limit(low), _limit(high), chains, NO_GRADES),
    )
    link_bands(chains, np.array([top for top, _ in field.bands[1:]], np.int64))
    return chains.kept


def _trace_estimating(field):
    chains, valid = Chains.empty(*field.image.shape), field.image.valid
    grades = np.empty(field.image.shape, np.int16)
    peak = max(
        field.sweep(
            find_ridges,
            Wanted(NO_MASK if valid is None else valid, _limit(0), _limit(0), chains, grades),
        )
    )
    sample = ((grades.ravel()[::37].astype(np.int32) & 0x7FFF) << 16).view(np.float32)
    high = estimate_high(np.sqrt(sample), peak**0.5)
    low = high / HIGH_OVER_LOW
    return _trace(field, low, high), low, high


def _drawn(bits: Bits2, shape: tuple[int, int]) -> Bytes2:
    out = np.empty(shape, np.uint8)
    over_bands(draw, shape, bits, out)
    return out
