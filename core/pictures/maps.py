"""Pictures of float maps and edge maps. NaN is black."""

import numpy as np

from core.arrays import Array, Bytes2, Bytes3, Floats2
from core.image import Image
from core.pictures.display import canvas
from core.pictures.painting import blank, inks_of, levels, paint

RAMP = np.arange(256)
CYAN, BLUE, MAGENTA = (0, 255, 255), (0, 0, 255), (255, 0, 255)
RED, YELLOW, GREEN = (255, 0, 0), (255, 255, 0), (0, 255, 0)


def _gradient(*stops: tuple[int, int, int]) -> Bytes2:
    """Return 256 opaque inks that pass through evenly spaced colours."""
    places = np.linspace(0, 255, len(stops))
    channels = [np.interp(RAMP, places, channel) for channel in zip(*stops, strict=True)]
    return inks_of(np.rint(np.stack(channels, axis=1)), 255)


EDGE_INKS = inks_of(MAGENTA, RAMP)
SHADE_INKS = inks_of((0, 0, 0), 255 - RAMP)
HUE_INKS = _gradient(CYAN, BLUE, MAGENTA, RED, YELLOW, GREEN, CYAN)  # from −π to π
SIGNED_INKS = _gradient(
    (24, 72, 160), (120, 176, 216), (246, 246, 246), (240, 152, 112), (168, 24, 40)
)


def strength(values: Floats2) -> Bytes2:
    """Black for 0, and white for the largest value."""
    return levels(values, 0, _largest(values))


def share(values: Floats2) -> Bytes2:
    """Black for 0, and white for 1."""
    return levels(values, 0, 1)


def signed(values: Floats2) -> Bytes2:
    """Mid-gray for 0, and black or white for the largest value by size."""
    reach = max(_largest(values), -float(np.fmin.reduce(values, axis=None, initial=0))) or 1.0
    # 0 falls on level 128 itself, or rounding errors would flicker between two levels.
    return levels(values, -reach * 128 / 127, reach)


def signed_in_color(values: Floats2) -> Bytes3:
    """Blue below 0, white at 0 and red above."""
    picture = paint(blank(values.shape), signed(values), SIGNED_INKS)
    picture[np.isnan(values)] = 0
    return picture


def hue_and_strength(direction: Floats2, magnitude: Floats2) -> Bytes3:
    picture = paint(blank(direction.shape), levels(direction, -np.pi, np.pi), HUE_INKS)
    return paint(picture, strength(magnitude), SHADE_INKS)


def drawn_over(image: Image, edges: Bytes2) -> Bytes3:
    """Paint the image magenta, in proportion to an edge map from 0 to 255."""
    return paint(canvas(image), edges, EDGE_INKS)


def _largest(values: Array) -> float:
    return float(np.fmax.reduce(values, axis=None, initial=0))
