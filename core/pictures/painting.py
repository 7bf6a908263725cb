"""The two operations that every picture is made with."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from core.arrays import Array, Axes, Bytes1, Bytes2, Bytes3, Floats1
from core.kernels import kernel
from core.strips import strips
from core.threads import in_parallel, over_bands

Indices = Annotated[NDArray[np.uint8 | np.uint32], Axes(2, readonly=True)]

STRIP = 262_144  # values


def levels(values: Array, black: float, white: float) -> Array:
    """Return values as bytes, `black` and below as 0, `white` and above as 255, and NaN as 0."""
    found = np.empty(values.shape, np.uint8)
    span = np.float32(white - black) or np.float32(1)

    def fill(rows: slice) -> None:
        shares = np.subtract(values[rows], np.float32(black), dtype=np.float32)
        _to_bytes(shares.reshape(-1), span, found[rows].reshape(-1))

    in_parallel(fill, strips(values.shape, STRIP))
    return found


def paint(picture: Bytes3, indices: Indices, inks: Bytes2) -> Bytes3:
    """Lay on each pixel of an RGB picture the ink (red, green, blue, opacity) at its index."""
    over_bands(_paint, indices.shape, picture, indices, inks)
    return picture


def blank(shape: tuple[int, ...]) -> Bytes3:
    return np.zeros((*shape, 3), np.uint8)


def inks_of(colors: Array | tuple[int, int, int], opacity: Array | int) -> Bytes2:
    """Pair colours with opacities from 0 to 255; either may be one for all."""
    inks = np.empty((max(np.size(colors) // 3, np.size(opacity)), 4), np.uint8)
    inks[:, :3], inks[:, 3] = colors, opacity
    return inks


@kernel
def _to_bytes(values: Floats1, span: np.float32, found: Bytes1) -> None:
    for at in range(len(values)):
        level = values[at] / span * np.float32(255) + np.float32(0.5)
        found[at] = np.int32(min(level, np.float32(255)) if level > 0 else np.float32(0))


@kernel
def _paint(picture: Bytes3, indices: Indices, inks: Bytes2, top: int, bottom: int) -> None:
    ink = inks.reshape(-1)
    for y in range(top, bottom):
        row, chosen = picture[y].reshape(-1), indices[y]
        for x in range(len(chosen)):
            at = 4 * np.int64(chosen[x])
            opacity = np.int64(ink[at + 3])
            if opacity == 255:
                for channel in range(3):
                    row[3 * x + channel] = ink[at + channel]
            elif opacity:
                for channel in range(3):
                    mixed = opacity * ink[at + channel] + (255 - opacity) * row[3 * x + channel]
                    row[3 * x + channel] = (mixed * 257 + 32_896) >> 16  # rounds mixed / 255
