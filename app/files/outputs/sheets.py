"""A stack of maps as a contact sheet, with a caption under each."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from app.files.outputs.png import encode_png
from app.files.outputs.subject import Subject
from core.arrays import Array, Floats2, Floats3
from core.pictures import maps

TILE = 320  # pixels along a map's longer side
NARROWEST = 200  # room for a caption
MARGIN, CAPTION, FONT_SIZE = 10, 24, 14


def eigenvectors(subject: Subject) -> bytes:
    values = subject.spectrum()["spectra"][0]["eigenvalues"]
    captions = [f"{number}: eigenvalue {value:.4g}" for number, value in enumerate(values, 1)]
    return _sheet(subject.layer("solved_eigenvectors"), captions, maps.signed_in_color)


def posteriors(subject: Subject) -> bytes:
    stack = subject.layer("solved_posteriors")
    return _sheet(stack, [f"class {index + 1}" for index in range(len(stack))], maps.share)


def _sheet(stack: Floats3, captions: Sequence[str], draw: Callable[[Floats2], Array]) -> bytes:
    from PIL import Image, ImageDraw, ImageFont  # slow to import

    zoom = TILE / max(stack.shape[1:])
    height, width = (max(round(side * zoom), 1) for side in stack.shape[1:])
    across, down = max(width, NARROWEST) + MARGIN, height + CAPTION + MARGIN
    columns = math.ceil(math.sqrt(len(stack))) or 1
    rows = math.ceil(len(stack) / columns) or 1

    sheet = Image.new("RGB", (MARGIN + columns * across, MARGIN + rows * down), (225, 227, 230))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(FONT_SIZE)
    ys, xs = _sampled(stack.shape[1], height), _sampled(stack.shape[2], width)
    for index, (values, caption) in enumerate(zip(stack, captions, strict=False)):
        left, top = MARGIN + index % columns * across, MARGIN + index // columns * down
        sheet.paste(Image.fromarray(draw(values.take(ys, 0).take(xs, 1))), (left, top))
        pen.text((left, top + height + 4), caption, "black", font)
    return encode_png(np.asarray(sheet))


def _sampled(length: int, count: int) -> Array:
    """Return evenly spaced indices, which repeat if there are too few."""
    return (2 * np.arange(count) + 1) * length // (2 * count)
