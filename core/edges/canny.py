"""Canny's edge detector: blur, differentiate, thin to ridges, and link them by hysteresis."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from core.arrays import Bits2, Bytes2, Floats2
from core.edges.estimates import HIGH_OVER_LOW, estimate_high, estimate_sigma, glance
from core.edges.field import LARGEST_SIGMA, EdgeParameters, Field, Slopes
from core.edges.taps import OPERATORS, quick_taps
from core.edges.tracing import drawn, trace, trace_estimating
from core.errors import InputError
from core.image import Image
from core.method import method
from core.parameters import INTENSITY, PIXELS, parameter
from core.result import layer
from core.source import Layout

SLOPE = f"{INTENSITY} per pixel"
STEEPEST = 1e18


class CannyParameters(EdgeParameters):
    sigma: float | None = parameter(
        None,
        "Blur by this much first: larger ignores more noise and fine detail, and 0 is no blur. "
        "Left out, it is estimated from the image's size and noise.",
        unit=PIXELS,
        ge=0,
        le=LARGEST_SIGMA,
    )
    low: float | None = parameter(
        None,
        "An edge goes on for as long as its gradient is above this. Left out, half of `high`.",
        unit=SLOPE,
        ge=0,
        le=STEEPEST,
    )
    high: float | None = parameter(
        None,
        "An edge must somewhere have a gradient above this. Left out, twice `low`, or without "
        "that, estimated from the image's gradients and noise.",
        unit=SLOPE,
        ge=0,
        le=STEEPEST,
    )
    chroma_weight: float = parameter(
        1.7,
        "In RGB, how much a change of colour (CIELAB a and b) counts against one of lightness.",
        ge=0,
        le=10,
    )

    def check(self, layout: Layout) -> None:
        super().check(layout)
        for name, value in (("low", self.low), ("high", self.high)):
            if value is not None:
                self.refuse_unreachable(name, value, layout)
        if self.low is not None and self.high is not None and self.low > self.high:
            raise InputError(
                f"`low` ({self.low:g}) is above `high` ({self.high:g}). Swap them, or give one.",
                "low",
                "high",
            )


@dataclass(kw_only=True, eq=False, repr=False)
class CannyResult(Slopes[CannyParameters]):
    edge_bits: Bits2

    def _field(self) -> Field:
        assert self.parameters.sigma is not None
        return _field(self.image, self.parameters.sigma, self.parameters.chroma_weight)

    @layer
    def edges(self) -> Bytes2:
        """255 on an edge, else 0."""
        return drawn(self.edge_bits, self.image.shape)

    @layer
    def thinned(self) -> Floats2:
        """The magnitude where it peaks across the edge, else 0."""
        ridges = drawn(trace(self.field, 0, 0).bits, self.image.shape)
        return np.multiply(self.magnitude, ridges > 0)


@method
def canny(image: Image, parameters: CannyParameters) -> CannyResult:
    """Find edges that are one pixel wide, by Canny's method.

    The image is blurred and differentiated, and the gradient is thinned to its ridges. A chain of
    ridge pixels above `low` is an edge if any of them is above `high`.
    """
    sigma, low, high = parameters.sigma, parameters.low, parameters.high
    seen = None
    if sigma is None:
        seen = glance(image)
        sigma = estimate_sigma(image, seen)
    field, ceiling = _field(image, sigma, parameters.chroma_weight), _ceiling(image, parameters)
    if high is not None:
        traced = trace(field, high / HIGH_OVER_LOW if low is None else low, high)
    elif low is not None:
        traced = trace(field, low, min(low * HIGH_OVER_LOW, ceiling))
    else:
        choose = partial(estimate_high, field, sigma, seen or glance(image))
        traced = trace_estimating(field, lambda gradients: min(choose(gradients), ceiling))
    parameters = parameters.resolved(sigma=sigma, low=traced.low, high=traced.high)
    return CannyResult(image=image, parameters=parameters, edge_bits=traced.bits)


def _field(image: Image, sigma: float, chroma_weight: float) -> Field:
    return Field.of(image, quick_taps(sigma), OPERATORS["sobel"], chroma_weight)


def _ceiling(image: Image, parameters: CannyParameters) -> float:
    """Return the highest threshold that `check` accepts, so that estimates can be sent back."""
    type_scale = image.source.layout.type_scale
    if parameters.contrast != "none":
        return 1.0
    return min(type_scale / image.full_scale, STEEPEST) if type_scale > 1 else STEEPEST
