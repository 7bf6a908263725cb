"""Bringing pixels of any type into one that kernels take, or saying why that would lose them."""

from typing import Any

import numpy as np

from core.arrays import Array, Mask2, Pixels
from core.channels import WORKING_TYPES
from core.errors import InputError
from core.masks import blanked

WIDEST = 1e15  # times the full scale, and its inverse: squares and their sums fit float32
FULL_SCALES = 1e-30, 1e30  # that the parameter allows
FEWEST_LEVELS = 64  # that float32 must leave between the darkest and the brightest value

Extent = tuple[Any, Any]  # in the pixels' own type, which a Python float may not hold


def extent_of(pixels: Array, valid: Mask2 | None = None) -> Extent:
    """Return the least and the greatest value; NaN if there is one, and 0 if there are none."""
    if valid is None:
        return pixels.min(), pixels.max()
    if not valid.any():
        return 0, 0
    first = pixels[np.unravel_index(valid.argmax(), valid.shape)][0]
    return extent_of(blanked(pixels, valid, first))


def working_pixels(pixels: Array, extent: Extent, full_scale: float, will_spread: bool) -> Pixels:
    """Return finite pixels as contiguous uint8, uint16 or float32.

    If contrast `will_spread` them anyway, their offset and scale are free to change.
    """
    darkest, brightest = map(np.longdouble, extent)
    refusal = _out_of_range(darkest, brightest, full_scale) or _too_fine(pixels, darkest, brightest)
    if refusal and not will_spread:
        raise refusal
    if refusal:
        middle = np.median(pixels[pixels != 0][::97].astype(np.longdouble))
        pixels = (pixels - middle) * (WIDEST / max(abs(brightest), abs(darkest)))
    return in_working_type(pixels)


def in_working_type(pixels: Array) -> Pixels:
    if pixels.dtype == np.bool_:
        pixels = pixels * np.uint8(255)
    native = pixels.dtype.newbyteorder("=")
    return np.ascontiguousarray(pixels, native if native in WORKING_TYPES else np.float32)


def _out_of_range(darkest: Any, brightest: Any, scale: float) -> InputError | None:
    peak = max(-darkest, brightest)
    if peak == 0 or (1 / WIDEST <= peak / scale <= WIDEST and peak < 1e37):
        return None
    remedy = "contrast=stretch"
    if FULL_SCALES[0] <= peak <= FULL_SCALES[1]:
        remedy = f"full_scale={peak:.3g} or {remedy}"
    return InputError(
        f"The values run from {darkest:.6g} to {brightest:.6g}, too far from the full scale, "
        f"{scale:g}, to compute with. Send {remedy}, or mask out values that mean no data.",
        "image",
        "full_scale",
    )


def _too_fine(pixels: Array, darkest: Any, brightest: Any) -> InputError | None:
    peak, span = max(-darkest, brightest), brightest - darkest
    rounding = 16 * np.finfo(np.float64).eps * peak if pixels.dtype.kind == "f" else 0
    if not rounding < span < FEWEST_LEVELS * np.finfo(np.float32).eps * peak:
        return None
    if (pixels.astype(np.float32).astype(np.longdouble) == pixels).all():
        return None
    return InputError(
        f"The values vary by only {span:.3g} around {darkest:.6g}, which 32-bit floats cannot "
        "hold. Subtract the offset, or send contrast=stretch.",
        "image",
    )
