"""EXIF orientation: how stored pixels are turned for display."""

import struct
from contextlib import suppress
from itertools import product

import numpy as np

from core.arrays import Array
from core.threads import in_parallel

ORIENTATION_TAG = 0x0112
TILE = 256  # a tile's rows stay in the cache while its columns are read


def exif_orientation(exif: bytes) -> int:
    """Return 1 to 8. As in viewers, metadata that cannot be read means upright."""
    exif = exif.removeprefix(b"Exif\0\0")
    order = "<" if exif.startswith(b"II") else ">"
    with suppress(struct.error):
        (directory,) = struct.unpack_from(f"{order}I", exif, 4)
        (count,) = struct.unpack_from(f"{order}H", exif, directory)
        for entry in range(directory + 2, directory + 2 + 12 * count, 12):
            tag, kind = struct.unpack_from(f"{order}HH", exif, entry)
            if tag == ORIENTATION_TAG:
                (value,) = struct.unpack_from(order + ("H" if kind == 3 else "I"), exif, entry + 8)
                return int(value) if 1 <= value <= 8 else 1
    return 1


def is_sideways(orientation: int) -> bool:
    return orientation > 4


def upright(pixels: Array, orientation: int) -> Array:
    """Turn (height, width, channels) as a viewer would. The result is contiguous."""
    if orientation == 1:
        return np.ascontiguousarray(pixels)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    turned = (pixels.swapaxes(0, 1) if is_sideways(orientation) else pixels)[::down, ::across]
    height, width, channels = turned.shape
    result = np.empty(turned.shape, turned.dtype)

    def copy_rows(top: int) -> None:
        # Channel by channel: NumPy is slow when its innermost loop is over a few items.
        for left, channel in product(range(0, width, TILE), range(channels)):
            tile = np.s_[top : top + TILE, left : left + TILE, channel]
            result[tile] = turned[tile]

    in_parallel(copy_rows, range(0, height, TILE))
    return result
