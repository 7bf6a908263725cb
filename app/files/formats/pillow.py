"""Pixels from Pillow. Readers name their own plugin, so no other decoder sees an upload."""

import numpy as np
from PIL.Image import Image

from core.arrays import Array
from core.source import Layout


def pixels_of(picture: Image, layout: Layout, frame: int = 0) -> Array:
    """Return a frame as it is shown, in the 8-bit channels that `layout` promises."""
    picture.seek(frame)
    return np.asarray(picture.convert(("RGB" if layout.rgb else "L") + "A" * layout.alpha))
