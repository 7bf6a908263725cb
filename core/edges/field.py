"""An image's gradient field, and what the three edge methods share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from core.arrays import Floats1, Floats2, ReadBytes3
from core.cues.color import Conversion
from core.edges.blur import Reader
from core.edges.gradient import DIRECTION, GX, GY, MAGNITUDE, Filter, fill_gradient
from core.edges.holes import filled
from core.edges.taps import Operator, reach_of
from core.image import Image
from core.lazy import lazy
from core.masks import blank
from core.parameters import Parameters
from core.result import Given, Result, layer
from core.source import Layout
from core.threads import bands, in_parallel

Returned = TypeVar("Returned")

LARGEST_SIGMA, LARGEST_ESTIMATE = 50.0, 6.0
ROWS_PER_REACH = 24  # in a band, which also has to convert the rows within reach on both sides
# Work is counted in taps applied to one pixel.
ROW_COST = 8  # all but the taps
HEAD_START = 330_000  # what a thread does while another wakes


class Field(NamedTuple):
    """The gradient of an image under one filter. Only what is asked for is computed."""

    image: Image
    raw: ReadBytes3  # the pixels, with any holes filled
    recipe: Filter
    bands: list[tuple[int, int]]

    @classmethod
    def of(
        cls, image: Image, blur: Floats1, operator: Operator, chroma_weight: float = 1
    ) -> "Field":
        conversion = image.conversion
        if not image.rgb and image.pixels.dtype != np.uint8:
            # Gradients ignore an offset, but float32 would spend its precision on it.
            conversion = Conversion.of(float(conversion.gain), _typical_value(image))
        reader = Reader(image.pixels.itemsize, conversion)
        recipe = Filter(reader, blur, *operator, np.float32(chroma_weight if image.rgb else 1))
        reach = len(blur) + len(operator.smooth) - 1  # thinning looks one pixel further
        pixels = image.pixels if image.valid is None else filled(image.pixels, image.valid, reach)
        return cls(image, pixels.view(np.uint8), recipe, _bands(pixels.shape, reach))

    def sweep(self, work: Callable[..., Returned], *arguments: Any) -> list[Returned]:
        """Call `work(raw, recipe, *arguments, top, bottom)` for each band, in parallel."""
        if len(self.bands) == 1:
            return [work(self.raw, self.recipe, *arguments, *self.bands[0])]
        return in_parallel(lambda band: work(self.raw, self.recipe, *arguments, *band), self.bands)

    def map(self, quantity: int) -> Floats2:
        out = np.empty(self.image.shape, np.float32)
        self.sweep(fill_gradient, quantity, out)
        if self.image.valid is not None:
            blank(out, self.image.valid, np.nan)
        return out


@lru_cache(maxsize=64)
def _bands(shape: tuple[int, int, int], reach: int) -> list[tuple[int, int]]:
    """Divide the rows among threads. Each row's result is the same in any band."""
    height, width, channels = shape
    count = len(bands(height, width))
    while count > 2 and height < count * reach * ROWS_PER_REACH:
        count //= 2
    head_start = HEAD_START / (height * width * channels * (ROW_COST + reach))
    if count == 1 or head_start > 0.75:
        return [(0, height)]
    if head_start > 0.1:
        # The caller starts before a helper has woken, and should end last, so as not to sleep.
        split = min(round(height * (1 + head_start) / 2), height - 1)
        return [(0, split), (split, height)]
    return [(height * band // count, height * (band + 1) // count) for band in range(count)]


def _typical_value(image: Image) -> float:
    """Return the median of a few valid pixels."""
    height, width = image.shape
    grid = np.s_[height // 8 :: height // 4 + 1, width // 8 :: width // 4 + 1]
    values = image.pixels[grid]
    if image.valid is not None:
        values = values[image.valid[grid]]
        if not values.size:
            values = image.pixels[np.unravel_index(image.valid.argmax(), image.shape)]
    return float(np.sort(values, axis=None)[values.size // 2])


class EdgeParameters(Parameters):
    def memory(self, layout: Layout) -> int:
        channels, reach = self.channel_count(layout), reach_of(self.largest_sigma()) + 2
        wide = layout.dtype.itemsize > 2 or layout.dtype.kind != "u" or self.contrast != "none"
        # The prepared pixels, two copies to fill its holes, masks, and two float maps.
        maps = layout.size * (3 * channels * (4 if wide else layout.dtype.itemsize) + 12)
        maps += 128 * layout.height  # bitmaps have whole words and a frame, however narrow
        # Each thread's rings.
        rows = min(2 * reach + 1, layout.height) + 12
        threads = len(bands(layout.height, layout.width))
        return maps + 4 * threads * rows * channels * (layout.width + 2 * reach + 128)

    def largest_sigma(self) -> float:
        sigma: float | None = getattr(self, "sigma")  # noqa: B009  (each subclass declares it)
        return LARGEST_ESTIMATE if sigma is None else sigma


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
