"""An image of any type and any channels, as 8-bit gray or RGB."""

import numpy as np

from core.arrays import Array, Bytes3
from core.image import Image, prepare
from core.parameters import Parameters
from core.pictures.painting import levels

SAMPLES = 100_000
CLIPPED_PERCENT = 0.1  # at each end, so that a few hot pixels do not darken the rest
DIM = 0.25  # an image that spans less of its full scale is stretched


def in_color(image: Image, parameters: Parameters) -> Image:
    """Return the image with the colours that `color=gray` took away."""
    if parameters.color == "color" or parameters.channel_count(image.source.layout) == 1:
        return image
    return prepare(image.source, parameters.resolved(color="color"), image.valid)


def displayed(image: Image, values: Array | None = None) -> Bytes3:
    """Return (height, width, 1 or 3), black where there is no data.

    `values` are other pixels in the image's units, to be shown on the image's scale.
    """
    pixels = image.pixels if values is None else values
    if image.rgb or image.channels == 1:
        shown = _scaled(pixels, image, slice(None))
    else:
        shown = _composite(pixels, image)
    return shown if image.valid is None else shown * image.valid[..., None]


def canvas(image: Image) -> Bytes3:
    """Return the image as RGB, to be painted on."""
    shown = displayed(image)
    return np.dstack([shown] * 3) if shown.shape[2] == 1 else shown.copy()


def _composite(pixels: Array, image: Image) -> Bytes3:
    """Show channels in red, green and blue in turn; two, in magenta and green."""
    shown = np.zeros((3, *image.shape, 1), np.uint8)
    for index in range(image.channels):
        channel, primary = slice(index, index + 1), shown[index % 3]
        np.maximum(primary, _scaled(pixels, image, channel), out=primary)
    return np.dstack([shown[0], shown[1], shown[2 if image.channels > 2 else 0]])


def _scaled(pixels: Array, image: Image, channels: slice) -> Bytes3:
    if pixels.dtype == np.uint8:
        return pixels[..., channels]
    return levels(pixels[..., channels], *_black_and_white(image, channels))


def _black_and_white(image: Image, channels: slice) -> tuple[float, float]:
    if image.pixels.dtype == np.uint8:
        return 0, 255
    known = image.pixels.reshape(-1, image.channels)[:, channels]
    if image.valid is not None:
        known = np.compress(image.valid.ravel(), known, axis=0)
    if not known.size:
        return 0, 1
    sample = known[:: len(known) // SAMPLES | 1].astype(np.float64)
    black, white = np.percentile(sample, [CLIPPED_PERCENT, 100 - CLIPPED_PERCENT]).tolist()
    if black == white:
        black, white = float(known.min()), float(known.max())
    if black == white:
        return min(black, 0), max(white, image.full_scale)
    fills_scale = black >= 0 and white <= image.full_scale < (white - black) / DIM
    return (0, image.full_scale) if fills_scale else (black, white)
