"""An image as it was given, with every channel, in its own type."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Array
from core.errors import InputError
from core.lazy import lazy


@dataclass(frozen=True)
class Layout:
    """What is known of an image without its pixels, as from a file's header."""

    height: int
    width: int
    channels: int
    dtype: np.dtype[Any]
    rgb: bool = False  # the first three channels are red, green and blue
    alpha: bool = False  # the last channel is opacity

    @classmethod
    def of_array(cls, shape: tuple[int, ...], dtype: np.dtype[Any]) -> "Layout":
        """Read an array's shape by convention: three channels are RGB, and four are RGBA."""
        if len(shape) not in (2, 3) or 0 in shape:
            raise InputError(
                f"An image is (height, width) or (height, width, channels), not {shape}.", "image"
            )
        if dtype.kind not in "buif":
            raise InputError(f"Pixels must be real numbers, not {dtype}.", "image")
        height, width, channels = (*shape, 1)[:3]
        return cls(height, width, channels, dtype, rgb=channels in (3, 4), alpha=channels == 4)

    @property
    def size(self) -> int:
        return self.height * self.width

    @property
    def type_scale(self) -> float:
        """The default `full_scale`. Floats and wide integers are measured in their own units."""
        narrow = self.dtype.kind != "f" and self.dtype.itemsize <= 2
        return 256.0**self.dtype.itemsize - 1 if narrow else 1.0


@dataclass(frozen=True)
class Source:
    """Pixels that are loaded when first needed."""

    layout: Layout
    load: Callable[[], Array]
    # A JPEG stores its luma, which is much quicker to read than its colours.
    load_luma: Callable[[], Array] | None = None

    @classmethod
    def of_array(cls, image: ArrayLike) -> "Source":
        array = np.asarray(image)
        return cls(Layout.of_array(array.shape, array.dtype), lambda: array)

    @lazy
    def pixels(self) -> Array:
        """(height, width, channels), in the layout's type."""
        return np.atleast_3d(self.load())
