"""Images with known classes, for the tests of clustering."""

import numpy as np
from scipy.ndimage import gaussian_filter


def clouds(shape, channels):
    """Return smooth random colours with a little grain, as uint8."""
    random = np.random.default_rng(1)
    smooth = gaussian_filter(random.normal(size=(*shape, channels)), (4, 4, 0))
    values = 128 + 40 * smooth / smooth.std() + random.normal(0, 3, smooth.shape)
    return values.clip(0, 255).astype(np.uint8)


def blocks(k, channels, noise=0.0, side=24):
    """Return squares in a row, each brighter than the last, and their labels."""
    labels = np.arange(1, k + 1).repeat(side)[None].repeat(side, axis=0)
    colours = np.linspace(0.15, 0.85, k)[:, None] + np.linspace(-0.05, 0.05, channels)
    image = colours[labels - 1]
    return image + np.random.default_rng(0).normal(0, noise, image.shape), labels


def three_shapes():
    labels = np.ones((25, 25), int)
    labels[3:11, 3:13], labels[13:22, 10:22] = 2, 3
    return labels
