"""Gradients from a 3×3 operator."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.arrays import Floats2, Pixels
from core.channels import over_large
from core.edges.field import LARGEST_SIGMA, EdgeParameters, Field, Gradient
from core.edges.gradient import MAGNITUDE, Three, three_by_three
from core.edges.taps import OPERATORS, gaussian_taps
from core.image import Image
from core.kernels import inline, kernel, uncounted
from core.lanes import LANES, Lanes, sqrt, store
from core.masks import blank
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
        image = self.image
        plain = image.channels == 1 and not self.parameters.sigma
        if not plain or image.shape[1] < LANES + 2:
            return self.field.map(MAGNITUDE)
        smooth, derive = OPERATORS[self.parameters.operator]
        centre, side = (weight * derive.item(1) / image.full_scale for weight in smooth.tolist())
        out = np.empty(image.shape, np.float32)
        pixels = image.pixels if image.valid is None else self.field.raw.view(image.pixels.dtype)
        over_large(_plain_magnitude, image.shape, pixels, centre, side, out)
        if image.valid is not None:
            blank(out, image.valid, np.nan)
        return out


@kernel
def _plain_magnitude(
    pixels: Pixels, centre: float, side: float, out: Floats2, top: int, bottom: int
) -> None:
    """The commonest request needs no rows kept, and takes half the time straight from pixels."""
    height, width = out.shape
    for y in range(top, bottom):
        rows = max(y - 1, 0), y, min(y + 1, height - 1)
        for start in range(1, width - 1, LANES):
            x = min(start, width - 1 - LANES)  # the last vector overlaps the one before
            store(out, (y, x), _length(pixels, rows, (x - 1, x, x + 1), centre, side, LANES))
        for x in (0, width - 1):
            columns = max(x - 1, 0), x, min(x + 1, width - 1)
            store(out, (y, x), _length(pixels, rows, columns, centre, side, 1))


@uncounted
@inline
def _length(
    pixels: Pixels, rows: Three, columns: Three, centre: float, side: float, count: int
) -> Lanes:
    gx, gy = three_by_three(pixels, rows, columns, centre, side, count)
    return sqrt(gx * gx + gy * gy)


@method
def sobel(image: Image, parameters: SobelParameters) -> SobelResult:
    """Measure the gradient with a 3×3 operator: Sobel, Scharr, Prewitt or central differences.

    A gradient is intensity per pixel, so a ramp gives its slope with any operator.
    """
    return SobelResult(image=image, parameters=parameters)
