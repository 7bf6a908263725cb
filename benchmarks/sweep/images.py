"""The sweep's images. No constant was tuned on any of them."""

import io
import statistics
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.data import folder, read
from benchmarks.harness import timed
from core.arrays import Array
from tests.calls import encoded

SIZES = {"64×64": (64, 64), "0.15 MP": (474, 316), "1.5 MP": (1500, 1000), "15 MP": (4743, 3162)}
KINDS = ("photograph", "noise", "drawing", "16-bit", "masked")


@dataclass(frozen=True)
class Picture:
    pixels: Array
    mask: Array | None = None


def picture(kind: str, size: str) -> Picture:
    width, height = SIZES[size]
    chance = np.random.default_rng(0)
    if kind == "noise":
        return Picture(chance.integers(0, 256, (height, width, 3), np.uint8))
    if kind == "drawing":
        return Picture(_drawing(width, height, chance))
    photo = _photograph(size)
    if kind == "16-bit":  # twelve bits of gray, with a sensor's noise
        return Picture(
            photo[..., 1] * np.uint16(16) + chance.integers(0, 16, (height, width), np.uint16)
        )
    if kind == "masked":
        y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
        return Picture(photo, x * x + y * y < 1)
    return Picture(photo)


@cache
def jpeg(size: str) -> bytes:
    return encoded(_photograph(size), "JPEG")


@cache
def reading_seconds(size: str) -> float:
    """The cost of reading so many pixels: Pillow's decode of the photograph's JPEG."""
    return statistics.median(
        timed(lambda: np.asarray(Image.open(io.BytesIO(jpeg(size)))))[0] for _ in range(5)
    )


@cache
def _photograph(size: str) -> Array:
    whole = Image.fromarray(read(folder() / "photos/clic_28d24b9c.png"))
    return np.array(whole.resize(SIZES[size], Image.Resampling.LANCZOS))


def _drawing(width: int, height: int, chance: np.random.Generator) -> Array:
    sheet = Image.new("RGB", (width, height), "white")
    pen = ImageDraw.Draw(sheet)
    for number in range(24):
        corner = chance.random(2) * 0.8
        box = np.array([corner, corner + 0.05 + chance.random(2) * 0.15]) * (width, height)
        draw = pen.ellipse if number % 2 else pen.rectangle
        draw(box.ravel().tolist(), fill=tuple(chance.integers(0, 256, 3).tolist()))
    return np.array(sheet)
