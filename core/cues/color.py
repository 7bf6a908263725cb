"""Pixels as features: RGB as CIELAB / 100, and anything else as it is."""

from functools import cache
from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Pixels
from core.kernels import inline, kernel, step

LUMA = (0.299, 0.587, 0.114)  # Rec. 601
CURVE_STEPS = 65_535  # floats look the sRGB curve up at 16-bit precision


class Conversion(NamedTuple):
    """How to turn an image's pixels into features."""

    gain: np.float32  # multiplies each feature
    linear: Floats1  # linear light by table index; empty unless the image is RGB
    black: np.float32  # a value's table index is (value − black) · steps_per_unit
    steps_per_unit: np.float32


@cache
def linear_light(steps: int) -> Floats1:
    """Tabulate the sRGB decoding curve from 0 to 1."""
    coded = np.linspace(0, 1, steps + 1)
    light = np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
    return light.astype(np.float32)


@inline
def lab_curve(value: np.float32) -> np.float32:
    """CIELAB's cube root, with its linear foot. Newton's method vectorises; `**` does not."""
    bits = np.float32(value).view(np.int32)
    inverse = np.int32(0x54A2_1D2A - np.int32(np.float32(bits) * np.float32(1 / 3))).view(
        np.float32
    )
    for _ in range(3):
        inverse *= np.float32(4 / 3) - np.float32(1 / 3) * value * inverse * inverse * inverse
    foot = np.float32(7.787) * value + np.float32(16 / 116)
    return value * inverse * inverse if value > np.float32(0.008856) else foot


@step
def linear_to_lab(row: Floats2, gain: np.float32) -> None:
    """Turn (3, width) linear RGB into CIELAB / 100 (D65) times `gain`, in place."""
    first, second, third = row[0], row[1], row[2]
    f = np.float32
    for x in range(len(first)):
        # Differences from green, so that a gray has exactly no colour.
        green = second[x]
        red, blue = first[x] - green, third[x] - green
        fx = lab_curve(green + f(0.433953) * red + f(0.189828) * blue)
        fy = lab_curve(green + f(0.212671) * red + f(0.072169) * blue)
        fz = lab_curve(green + f(0.017758) * red + f(0.872766) * blue)
        first[x] = gain * (f(1.16) * fy - f(0.16))
        second[x] = gain * f(5) * (fx - fy)
        third[x] = gain * f(2) * (fy - fz)


@step
def feature_row(pixels: Pixels, y: int, conversion: Conversion, out: Floats2) -> None:
    """Write the features of row `y` to (channels, width)."""
    _, width, channels = pixels.shape
    gain, linear, black, steps_per_unit = conversion
    row = pixels[y].reshape(-1)
    for channel in range(channels):
        plane = out[channel]
        if len(linear):
            for x in range(width):
                index = (np.float32(row[3 * x + channel]) - black) * steps_per_unit
                plane[x] = linear[min(int(index + np.float32(0.5)), len(linear) - 1)]
        elif channels == 1:
            for x in range(width):
                plane[x] = gain * np.float32(row[x])
        else:
            for x in range(width):
                plane[x] = gain * np.float32(row[channels * x + channel])
    if len(linear):
        linear_to_lab(out, gain)


@kernel
def fill_features(
    pixels: Pixels, conversion: Conversion, out: Floats3, top: int, bottom: int
) -> None:
    channels, _, width = out.shape
    row = np.empty((channels, width), np.float32)
    for y in range(top, bottom):
        feature_row(pixels, y, conversion, row)
        for channel in range(channels):
            source, target = row[channel], out[channel, y]
            for x in range(width):
                target[x] = source[x]
