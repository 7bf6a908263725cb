"""Gradients from a 3×3 operator."""

from dataclasses import dataclass
from typing import Literal

from core.edges.field import LARGEST_SIGMA, EdgeParameters, Field, Gradient
from core.edges.taps import OPERATORS
from core.image import Image
from core.method import method
from core.parameters import PIXELS, gray_by_default, parameter


class SobelParameters(EdgeParameters):
    color: Literal["color", "gray"] = gray_by_default()
    operator: Literal["sobel", "scharr", "prewitt", "central"] = parameter(
        "sobel",
        "How the difference is smoothed along the edge: 1 2 1, 3 10 3 (the truest directions), "
        "1 1 1, or not at all.",
    )
    sigma: float = parameter(
        0.0, "Blur by this much first; 0 is no blur.", unit=PIXELS, ge=0, le=LARGEST_SIGMA
    )


@dataclass(kw_only=True, eq=False, repr=False)
class SobelResult(Gradient[SobelParameters]):
    def _field(self) -> Field:
        return Field.of(self.image, OPERATORS[self.parameters.operator], self.parameters.sigma)


@method
def sobel(image: Image, parameters: SobelParameters) -> SobelResult:
    """Measure the gradient with a 3×3 operator: Sobel, Scharr, Prewitt or central differences.

    A gradient is intensity per pixel, so a ramp gives its slope with any operator.
    """
    return SobelResult(image=image, parameters=parameters)
