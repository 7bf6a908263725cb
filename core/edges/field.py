"""An image's gradient field, and what the three edge methods share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from core.arrays import Floats2, Pixels
from core.edges.gradient import DIRECTION, GX, GY, MAGNITUDE, Filter, fill_gradient
from core.edges.holes import filled
from core.edges.taps import Operator, gaussian_taps, reach_of
from core.image import Image
from core.lazy import lazy
from core.parameters import Parameters
from core.result import Given, Result, layer
from core.source import Layout
from core.threads import bands, in_parallel

Returned = TypeVar("Returned")

LARGEST_SIGMA = 50.0
ROWS_PER_REACH = 12  # in a band, which also has to convert the rows within reach on both sides


@dataclass(frozen=True)
class Field:
    """The gradient of an image under one filter. Only what is asked for is computed."""

    image: Image
    pixels: Pixels  # with any holes filled
    recipe: Filter
    reach: int

    @classmethod
    def of(
        cls, image: Image, operator: Operator, sigma: float = 0, chroma_weight: float = 1
    ) -> "Field":
        """Blur by `sigma`, then apply `operator`."""
        conversion = image.conversion
        if not image.rgb and image.pixels.dtype != np.uint8:
            # Gradients ignore an offset, but float32 would spend its precision on it.
            conversion = conversion._replace(black=_typical_value(image))
        weight = np.float32(chroma_weight if image.rgb else 1)
        recipe = Filter(conversion, gaussian_taps(sigma), *operator, weight)
        reach = reach_of(sigma) + len(operator.smooth)  # thinning looks one pixel further
        pixels = image.pixels if image.valid is None else filled(image.pixels, image.valid, reach)
        return cls(image, pixels, recipe, reach)

    @property
    def bands(self) -> list[tuple[int, int]]:
        height, width = self.image.shape
        usual = bands(height, width)
        while len(usual) > 2 and height < len(usual) * self.reach * ROWS_PER_REACH:
            usual = [(one[0], next_one[1]) for one, next_one in zip(usual[::2], usual[1::2])]
        return usual

    def sweep(self, work: Callable[..., Returned], *arguments: Any) -> list[Returned]:
        """Call `work(pixels, recipe, *arguments, top, bottom)` for each band, in parallel."""
        return in_parallel(
            lambda band: work(self.pixels, self.recipe, *arguments, *band), self.bands
        )

    def map(self, quantity: int) -> Floats2:
        out = np.empty(self.image.shape, np.float32)
        self.sweep(fill_gradient, quantity, out)
        if self.image.valid is not None:
            np.copyto(out, np.nan, where=~self.image.valid)
        return out


def _typical_value(image: Image) -> np.float32:
    """Return the median of a few valid pixels."""
    height, width = image.shape
    grid = np.s_[height // 8 :: height // 4 + 1, width // 8 :: width // 4 + 1]
    values = image.pixels[grid]
    if image.valid is not None:
        values = values[image.valid[grid]]
        if not values.size:
            values = image.pixels[np.unravel_index(image.valid.argmax(), image.shape)]
    return np.float32(np.sort(values, axis=None)[values.size // 2])


class EdgeParameters(Parameters):
    def memory(self, layout: Layout) -> int:
        return layout.size * (16 + 8 * self.channel_count(layout))


@dataclass(kw_only=True, eq=False, repr=False)
class Slopes(Result[Given]):
    """A result with the strength and direction of the gradient."""

    def _field(self) -> Field:
        raise NotImplementedError

    @lazy
    def field(self) -> Field:
        return self._field()

    @layer
    def magnitude(self) -> Floats2:
        """The gradient's length, in fractions of the full scale per pixel."""
        return self.field.map(MAGNITUDE)

    @layer
    def direction(self) -> Floats2:
        """`atan2(gy, gx)` in radians: the way in which brightness rises."""
        return self.field.map(DIRECTION)


@dataclass(kw_only=True, eq=False, repr=False)
class Gradient(Slopes[Given]):
    """A result with the gradient's components too."""

    @layer
    def gx(self) -> Floats2:
        """The slope to the right."""
        return self.field.map(GX)

    @layer
    def gy(self) -> Floats2:
        """The slope downward."""
        return self.field.map(GY)
