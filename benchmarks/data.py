"""The public images that benchmarks read, from the folder named by EDGECUT_TEST_DATA."""

import os
from pathlib import Path

import numpy as np
from PIL import Image

from core.arrays import Array


class NoDataError(Exception):
    """The benchmark needs images that are not on this machine."""


def folder() -> Path:
    path = os.environ.get("EDGECUT_TEST_DATA", "")
    if not path or not Path(path).is_dir():
        raise NoDataError("set EDGECUT_TEST_DATA to the folder of public images")
    return Path(path)


def read(path: Path, mode: str = "RGB") -> Array:
    with Image.open(path) as picture:
        return np.array(picture.convert(mode))


def small_photos(count: int = 10, mode: str = "RGB", split: str = "val") -> list[Array]:
    """Return BSDS500 photographs, 481×321, spread evenly over the split."""
    paths = sorted((folder() / "bsds500/images" / split).glob("*.jpg"))
    return [read(path, mode) for path in paths[:: len(paths) // count][:count]]


def large_photo(mode: str = "RGB") -> Array:
    """Return a photograph of 8 MP."""
    return read(folder() / "photos/jolla.jpg", mode)
