"""Whether a large photograph is divided as its small copy is."""

from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from app.files.reading import open_image
from benchmarks.scenes import accuracy
from core.arrays import Array

SIDES = (480, 640, 1000)
FILTERS = (Image.Resampling.LANCZOS, Image.Resampling.BOX)


def whole_photo(path: Path) -> Array:
    """Read a file as the service does."""
    return open_image(path.read_bytes(), max_pixels=20_000_000).source.pixels


def agreements(method: Callable[[Array], Any], photo: Array) -> list[float]:
    """Return, for six small copies, the share of pixels whose labels match the photograph's."""
    picture, shares = Image.fromarray(photo), []
    large = Image.fromarray(method(photo).labels.astype(np.int32))
    for side, resampling in product(SIDES, FILTERS):
        small = ImageOps.contain(picture, (side, side), resampling)
        shrunk = large.resize(small.size, Image.Resampling.NEAREST)
        shares.append(accuracy(np.asarray(shrunk), method(np.asarray(small)).labels))
    return shares
