"""Gradients from the derivative of a Gaussian."""

from dataclasses import dataclass
from typing import Literal

from core.edges.estimates import estimate_sigma, glance
from core.edges.field import LARGEST_SIGMA, EdgeParameters, Field, Gradient
from core.edges.taps import gaussian_derivative, gaussian_taps
from core.image import Image
from core.method import method
from core.parameters import PIXELS, gray_by_default, parameter


class GaussianParameters(EdgeParameters):
    color: Literal["color", "gray"] = gray_by_default()
    sigma: float | None = parameter(
        None,
        "The Gaussian's standard deviation: larger ignores more noise and fine detail. "
        "Left out, it is estimated from the image's size and noise.",
        unit=PIXELS,
        ge=0.3,
        le=LARGEST_SIGMA,
    )


@dataclass(kw_only=True, eq=False, repr=False)
class GaussianResult(Gradient[GaussianParameters]):
    def _field(self) -> Field:
        assert self.parameters.sigma is not None
        return Field.of(self.image, gaussian_taps(0), gaussian_derivative(self.parameters.sigma))


@method
def gaussian(image: Image, parameters: GaussianParameters) -> GaussianResult:
    """Measure the gradient at a chosen scale, with the derivative of a Gaussian.

    One kernel both blurs and differentiates, and it treats all directions alike.
    """
    if parameters.sigma is None:
        parameters = parameters.resolved(sigma=estimate_sigma(image, glance(image)))
    return GaussianResult(image=image, parameters=parameters)
