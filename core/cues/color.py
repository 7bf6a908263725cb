"""Pixels as features: RGB as CIELAB / 100, and anything else as it is."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats2, Floats3, Pixels
from core.kernels import inline, kernel, step, uncounted
from core.lanes import (
    LANES,
    Lanes,
    from_bits,
    load_triples,
    load_within,
    store_within,
    to_bits,
    where,
)

LUMA = (0.299, 0.587, 0.114)  # Rec. 601


class Conversion(NamedTuple):
    """How to turn an image's pixels into features."""

    gain: np.float32  # multiplies each feature
    black: np.float32  # is first subtracted from each value
    span: np.float32  # from black to white; 0 unless the image is RGB

    @classmethod
    def of(cls, gain: float = 1.0, black: float = 0.0, span: float = 0.0) -> "Conversion":
        return cls(np.float32(gain), np.float32(black), np.float32(span))


@inline
def linear_light(coded: Lanes) -> Lanes:
    """Decode sRGB. The polynomial fits ((v + 0.055) / 1.055)^2.4 to 0.0005 of a CIELAB unit."""
    curve = -0.8148034 + coded * (0.77117671 + coded * (-0.44721123 + coded * 0.112068))
    curve = 0.035400608 + coded * (0.48487861 + coded * (0.85765255 + coded * curve))
    return where(coded > 0.04045, 0.00085110034 + coded * curve, coded * (1 / 12.92))


@inline
def lab_curve(value: Lanes) -> Lanes:
    """CIELAB's cube root with its linear foot, less its value at black."""
    # A float's bits are nearly its logarithm, which gives value^(−1/3) to 3.5%.
    guess = from_bits(0x54A2_1D2A - to_bits(value) * (1 / 3))
    root = value * (guess * guess)
    error = 1 - root * guess
    # The true root is root · (1 − error)^(−2/3), as a series.
    series = 1 + error * (2 / 3 + error * (5 / 9 + error * (40 / 81 + error * (110 / 243))))
    return where(value > 0.008856, root * series - 16 / 116, 7.787 * value)


@inline
def to_lab(red: Lanes, green: Lanes, blue: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Turn sRGB from 0 to 1 into CIELAB / 100 (D65)."""
    # Differences from green, so that a gray has exactly no colour.
    green = linear_light(green)
    red, blue = linear_light(red) - green, linear_light(blue) - green
    fx = lab_curve(green + 0.433953 * red + 0.189828 * blue)
    fy = lab_curve(green + 0.212671 * red + 0.072169 * blue)
    fz = lab_curve(green + 0.017758 * red + 0.872766 * blue)
    return 1.16 * fy, 5 * (fx - fy), 2 * (fy - fz)


@uncounted
@step
def feature_row(pixels: Pixels, y: int, conversion: Conversion, out: Floats2, start: int) -> None:
    """Write the features of row `y` to (channels, width or more), from column `start` on."""
    _, width, channels = pixels.shape
    gain, black, span = conversion
    if span:
        scale = np.float32(1) / span
        for x in range(0, width, LANES):
            red, green, blue = load_triples(pixels, (y, x))
            lab = to_lab((red - black) * scale, (green - black) * scale, (blue - black) * scale)
            store_within(out, (0, start + x), gain * lab[0])
            store_within(out, (1, start + x), gain * lab[1])
            store_within(out, (2, start + x), gain * lab[2])
    elif channels == 1:
        for x in range(0, width, LANES):
            store_within(out, (0, start + x), (load_within(pixels, (y, x)) - black) * gain)
    else:
        for x in range(width):
            for channel in range(channels):
                out[channel, start + x] = (np.float32(pixels[y, x, channel]) - black) * gain


@uncounted
@step
def copy_row(row: Floats2, start: int, planes: Floats3, y: int) -> None:
    """Copy a row of each channel, from column `start` on, to row `y` of the planes."""
    channels, _, width = planes.shape
    for channel in range(channels):
        for x in range(0, width, LANES):
            store_within(planes, (channel, y, x), load_within(row, (channel, start + x)))


@kernel
def fill_features(
    pixels: Pixels, conversion: Conversion, out: Floats3, top: int, bottom: int
) -> None:
    channels, _, width = out.shape
    row = np.empty((channels, width), np.float32)
    for y in range(top, bottom):
        feature_row(pixels, y, conversion, row, 0)
        copy_row(row, 0, out, y)
