"""Draw the pictures of docs/methods/edges.md: `python docs/figures/edges.py`."""

from pathlib import Path

import numpy as np
from PIL import Image

import core
from core.arrays import Array
from core.pictures.maps import hue_and_strength, strength
from core.samples import nuclei, shapes, still_life

IMAGES = Path(__file__).parent.parent / "images"
CROP = 240


def save(name: str, rows: list[list[Array]]) -> None:
    def framed(tile: Array) -> Array:
        rgb = np.broadcast_to(np.atleast_3d(tile), (CROP, CROP, 3))
        return np.pad(rgb, ((2, 2), (2, 2), (0, 0)), constant_values=255)

    sheet = np.vstack([np.hstack([framed(tile) for tile in row]) for row in rows])
    Image.fromarray(sheet).save(IMAGES / name, optimize=True)


def reduced(image: Array, left: int, top: int, side: int) -> Array:
    box = left, top, left + side, top + side
    return np.array(Image.fromarray(image).resize((CROP, CROP), Image.Resampling.BOX, box))


def stages() -> None:
    image = reduced(still_life(), 320, 80, 540)
    result = core.canny(image)
    direction = hue_and_strength(result.direction, result.magnitude)
    layers = [strength(result.magnitude), direction, strength(result.thinned), result.edges]
    save("edges-stages.png", [[image, *layers]])


def defaults() -> None:
    drawing, dim = reduced(shapes(), 0, 0, 480), nuclei()[:CROP, :CROP]
    faint = 110 + drawing.mean(2) / 4 + np.random.default_rng(0).normal(0, 12, (CROP, CROP))
    scan = faint.clip(0, 255).astype(np.uint8)
    shown = [drawing, scan, (255 * (dim / dim.max())).astype(np.uint8)]
    save("edges-defaults.png", [shown, [core.canny(one).edges for one in (drawing, scan, dim)]])


if __name__ == "__main__":
    stages()
    defaults()
