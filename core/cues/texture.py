"""Texture: the local energy of oriented filters, in four directions at three scales."""

import numpy as np

from core.arrays import Floats3, Mask2
from core.cues.pyramid import SIGMA, enlarged, halved
from core.cues.standard import standardised
from core.edges.blur import blur
from core.kernels import kernel
from core.threads import over_bands

DIRECTIONS = 4
SCALES = 3
PRESMOOTHING = 0.6
FAINT = 0.03  # a total energy well below this has no direction


def texture_features(features: Floats3, valid: Mask2, rgb: bool) -> Floats3:
    """Return (12, height, width), whose Euclidean distances tell textures apart.

    They do not depend on the image's units or contrast.
    """
    planes, weights = standardised(features, valid, rgb), valid[None].astype(np.float32)
    energies = oriented_energy(planes)
    for _ in range(SCALES - 1):
        planes, weights = halved(planes), halved(weights)
        energies = np.concatenate([halved(energies), oriented_energy(planes)])
    means = blur(energies, SIGMA, None if valid.all() else weights[0] > 0)
    return enlarged(means, SCALES - 1, valid.shape)


def oriented_energy(planes: Floats3) -> Floats3:
    """Return the size of the slope and the curvature together, along each of four directions.

    One peaks where the other is 0, so a grating gives an even response.
    """
    smooth = np.pad(blur(planes, PRESMOOTHING, reach=2), ((0, 0), (1, 1), (1, 1)), "edge")
    energies = np.zeros((DIRECTIONS, *planes.shape[1:]), np.float32)
    over_bands(_fill_energies, planes.shape[1:], smooth, energies)
    return energies


def direction_shares(energies: Floats3) -> Floats3:
    """Return each filter's share of the energy, which does not change with the lighting."""
    return np.asarray(energies / (energies.sum(axis=0) + FAINT))


@kernel
def _fill_energies(padded: Floats3, energies: Floats3, top: int, bottom: int) -> None:
    for y in range(top, bottom):
        for direction, (dy, dx) in enumerate(((0, 1), (1, 1), (1, 0), (1, -1))):
            row, gain = energies[direction, y], np.float32(1 / (dy * dy + dx * dx) ** 0.75)
            for plane in padded:
                before, here = plane[y + 1 - dy, 1 - dx :], plane[y + 1, 1:]
                after = plane[y + 1 + dy, 1 + dx :]
                for x in range(len(row)):
                    slope = np.float32(0.5) * (after[x] - before[x])
                    curvature = (after[x] - here[x]) + (before[x] - here[x])
                    row[x] += slope * slope + curvature * curvature
            for x in range(len(row)):
                row[x] = gain * np.sqrt(row[x])
