"""Gradients from a 3×3 operator."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.arrays import Floats2, ReadBytes3
from core.channels import over_large
from core.edges.field import LARGEST_SIGMA, EdgeParameters, Field, Gradient
from core.edges.gradient import MAGNITUDE
from core.edges.taps import OPERATORS, WEIGHTS, gaussian_taps
from core.image import Image
from core.kernels import kernel
from core.method import method
from core.parameters import PIXELS, gray_by_default, parameter
from core.result import layer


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
        blur = gaussian_taps(self.parameters.sigma)
        return Field.of(self.image, blur, OPERATORS[self.parameters.operator])

    @layer
    def magnitude(self) -> Floats2:
        """The gradient's length, in fractions of the full scale per pixel."""
        image, parameters = self.image, self.parameters
        plain = image.pixels.dtype == np.uint8 and image.channels == 1 and image.valid is None
        if not plain or parameters.sigma:
            return self.field.map(MAGNITUDE)
        centre, side = WEIGHTS[parameters.operator]
        scale = 1 / (2 * (centre + 2 * side) * image.full_scale)
        out = np.empty(image.shape, np.float32)
        over_large(_magnitude_of_bytes, image.shape, image.pixels, centre, side, scale, out)
        return out


@kernel
def _magnitude_of_bytes(
    pixels: ReadBytes3, centre: int, side: int, scale: float, out: Floats2, top: int, bottom: int
) -> None:
    """The commonest request, in 16-bit integers: twice the pixels in each instruction."""
    height, width = out.shape
    short = np.int16
    smoothed, derived = np.empty(width + 2, short), np.empty(width + 2, short)
    for y in range(top, bottom):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        rows = pixels.reshape(height, width)
        for x in range(width):
            first, last = short(rows[above, x]), short(rows[below, x])
            smoothed[x + 1] = centre * short(rows[y, x]) + side * (first + last)
            derived[x + 1] = last - first
        smoothed[0], smoothed[width + 1] = smoothed[1], smoothed[width]
        derived[0], derived[width + 1] = derived[1], derived[width]
        for x in range(width):
            gx = np.float32(short(smoothed[x + 2] - smoothed[x]))
            gy = np.float32(short(centre * derived[x + 1] + side * (derived[x] + derived[x + 2])))
            out[y, x] = np.float32(scale) * np.sqrt(gx * gx + gy * gy)


@method
def sobel(image: Image, parameters: SobelParameters) -> SobelResult:
    """Measure the gradient with a 3×3 operator: Sobel, Scharr, Prewitt or central differences.

    A gradient is intensity per pixel, so a ramp gives its slope with any operator.
    """
    return SobelResult(image=image, parameters=parameters)
