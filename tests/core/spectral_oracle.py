"""The pixel graph and its spectra, written the slow and obvious way."""

import numpy as np
import scipy.linalg
import scipy.ndimage

# The graph of the textbooks, but for its sigmas and radius.
PLAIN = {"cues": ("distance", "intensity"), "denoise": 0}


def weights_of(
    image, sigma_distance=np.inf, sigma_intensity=np.inf, radius=0, floor=1e-4, mask=None
):
    places = np.argwhere(np.ones(image.shape[:2]) if mask is None else mask)
    values = np.atleast_3d(image)[tuple(places.T)].astype(float)
    squares = np.square(places[:, None] - places).sum(axis=2)
    likeness = np.exp(-np.square(values[:, None] - values).sum(axis=2) / (2 * sigma_intensity**2))
    weights = np.exp(-squares / (2 * sigma_distance**2)) * (floor + (1 - floor) * likeness)
    return weights * ((squares > 0) & (squares <= (radius or np.inf) ** 2))


def ncut_values(weights, count):
    scale = np.maximum(weights.sum(axis=1), 1e-300) ** -0.5
    laplacian = np.eye(len(weights)) - weights * scale * scale[:, None]
    return scipy.linalg.eigvalsh(laplacian)[:count]


def affinity_values(weights, count):
    return scipy.linalg.eigvalsh(weights)[::-1][:count]


def cost_of(weights, labels):
    sides = [labels.ravel() == label for label in np.unique(labels)]
    return sum(weights[side][:, ~side].sum() / weights[side].sum() for side in sides)


def blotches(shape, seed=0, noise=0.03):
    """Patches of four gray levels, of many sizes, under a little noise."""
    random = np.random.default_rng(seed)
    field = scipy.ndimage.gaussian_filter(random.standard_normal(shape), 3)
    levels = np.digitize(field, np.quantile(field, [0.25, 0.5, 0.75])) / 3
    return (levels + random.normal(0, noise, shape)).astype(np.float32)
