"""Stored values as gray or RGB, for the formats that share a way of storing them."""

import numpy as np

from core.arrays import Array


def white_of(pixels: Array) -> float:
    return 1.0 if pixels.dtype.kind == "f" else int(np.iinfo(pixels.dtype).max)


def stretched(pixels: Array, highest: int) -> Array:
    """Scale integers from 0 to `highest` to the whole range of their type."""
    white = white_of(pixels)
    if highest == white:
        return pixels
    table = np.rint(np.minimum(np.arange(white + 1) * (white / highest), white))
    return np.asarray(table.astype(pixels.dtype)[pixels])


def rgb_of_unprinted(unprinted: Array) -> Array:
    """Convert CMYK in which 0 is full ink. Channels past the fourth are kept."""
    light = unprinted[..., 3:4] / np.float32(white_of(unprinted))
    rgb = _as_type_of(unprinted, unprinted[..., :3] * light)
    return np.dstack([rgb, unprinted[..., 4:]])


def unpremultiplied(pixels: Array) -> Array:
    """Undo the multiplication of colours by the last channel, their opacity."""
    colors, alpha = pixels[..., :-1], pixels[..., -1:]
    opacity = np.where(alpha > 0, alpha / np.float32(white_of(pixels)), 1)
    return np.dstack([_as_type_of(pixels, colors / opacity), alpha])


def _as_type_of(pixels: Array, values: Array) -> Array:
    if pixels.dtype.kind != "f":
        np.minimum(np.rint(values, out=values), white_of(pixels), out=values)
    return values.astype(pixels.dtype)
