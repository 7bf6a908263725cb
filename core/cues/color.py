"""Pixels as features: RGB as CIELAB / 100, and anything else as it is."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats2, Floats3, Pixels
from core.kernels import inline, kernel, step
from core.lanes import LANES, Lanes, from_bits, load_within, store_within, to_bits, where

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


@step
def rgb_to_lab(row: Floats2, conversion: Conversion) -> None:
    """Turn (3, width) RGB values into CIELAB / 100 (D65), in place."""
    gain, black, span = conversion
    scale = np.float32(1) / span
    for x in range(0, row.shape[1], LANES):
        # Differences from green, so that a gray has exactly no colour.
        green = linear_light((load_within(row, (1, x)) - black) * scale)
        red = linear_light((load_within(row, (0, x)) - black) * scale) - green
        blue = linear_light((load_within(row, (2, x)) - black) * scale) - green
        fx = lab_curve(green + 0.433953 * red + 0.189828 * blue)
        fy = lab_curve(green + 0.212671 * red + 0.072169 * blue)
        fz = lab_curve(green + 0.017758 * red + 0.872766 * blue)
        store_within(row, (0, x), 1.16 * gain * fy)
        store_within(row, (1, x), 5 * gain * (fx - fy))
        store_within(row, (2, x), 2 * gain * (fy - fz))


@step
def feature_row(pixels: Pixels, y: int, conversion: Conversion, out: Floats2) -> None:
    """Write the features of row `y` to (channels, width or more)."""
    height, width, channels = pixels.shape
    gain, black, span = conversion
    rows = pixels.reshape(height, width * channels)
    if span:
        for x in range(width):
            out[0, x], out[1, x], out[2, x] = rows[y, 3 * x], rows[y, 3 * x + 1], rows[y, 3 * x + 2]
        rgb_to_lab(out, conversion)
    elif channels == 1:
        for x in range(0, width, LANES):
            store_within(out, (0, x), (load_within(rows, (y, x)) - black) * gain)
    else:
        for x in range(width):
            for channel in range(channels):
                out[channel, x] = (np.float32(pixels[y, x, channel]) - black) * gain


@step
def copy_row(row: Floats2, planes: Floats3, y: int) -> None:
    """Copy (channels, width or more) to row `y` of (channels, height, width)."""
    channels, _, width = planes.shape
    for channel in range(channels):
        for x in range(0, width, LANES):
            store_within(planes, (channel, y, x), load_within(row, (channel, x)))


@kernel
def fill_features(
    pixels: Pixels, conversion: Conversion, out: Floats3, top: int, bottom: int
) -> None:
    channels, _, width = out.shape
    row = np.empty((channels, width), np.float32)
    for y in range(top, bottom):
        feature_row(pixels, y, conversion, row)
        copy_row(row, out, y)
