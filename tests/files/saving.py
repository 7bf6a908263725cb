"""Image files made in memory, by other programs' writers, and opened as an upload is."""

import io

import numpy as np
import pytest
import tifffile
from PIL import Image

from app.errors import Problem
from app.files.reading import open_image


def opened(data, **options):
    return open_image(data, **{"max_pixels": 120_000_000, **options})


def decoded(data, **options):
    pixels = opened(data, **options).source.pixels
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels


def refusal(data, **options):
    with pytest.raises(Problem) as caught:
        decoded(data, **options)
    return caught.value


def by_pillow(picture, name, **options):
    file = io.BytesIO()
    if isinstance(picture, np.ndarray):
        picture = Image.fromarray(picture)
    picture.save(file, name, **options)
    return file.getvalue()


def animation(frames, name, **options):
    first, *rest = map(Image.fromarray, frames)
    return by_pillow(first, name, save_all=True, append_images=rest, **options)


def by_tifffile(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


def by_numpy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def exif_with(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def noise(shape, dtype=np.uint8):
    random = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        return random.normal(0, 1000, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def gradient(height=40, width=56):
    """Smooth RGB, which lossy formats keep well, and which no turn or flip leaves alike."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    return (40 + 170 * np.dstack([x, y, 1 - x * y])).astype(np.uint8)


def mean_error(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()
